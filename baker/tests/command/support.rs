//! A scratch project folder in which the command runs.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use tempfile::TempDir;
use wsg_formats::{AlignedBytes, Asset, BakedFile, Geometry};
use wsg_tests::{Gltf, pictures, shapes};

pub const BINARY: &str = env!("CARGO_BIN_EXE_wsg-bake");

pub struct Project(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:#?}"))
    }
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path());
        command
    }

    /// `wsg-bake` with the words of `line`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.run(line).exits(0)
    }

    #[track_caller]
    pub fn inspect(&self, name: &str) -> Value {
        self.ok(&format!("inspect {name} --json")).json()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// The names in a folder, sorted.
    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Writes a rock of `12 side²` triangles.
    pub fn rock(&self, name: &str, side: u32) {
        Gltf::of(&shapes::rock(side)).write(self.path(name));
    }

    /// Writes a terrain of `2 side²` triangles whose image is at `uri`.
    pub fn textured(&self, name: &str, side: u32, uri: &str) {
        let mut gltf = Gltf::of(&Geometry {
            material: 0,
            ..shapes::terrain(side)
        });
        let texture = gltf.external_texture(uri);
        gltf.add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}),
        );
        gltf.write(self.path(name));
    }

    /// Writes a PNG of 32 texels a side that differs for each `seed`.
    pub fn picture(&self, name: &str, seed: u64) {
        self.write(name, pictures::png(&pictures::marble(32, 32, seed)));
    }

    /// The bytes of a bake of `source` that reuses nothing.
    #[track_caller]
    pub fn fresh(&self, source: &str) -> Vec<u8> {
        let elsewhere = Self::new();
        Ran::of(
            self.command(source)
                .arg("-o")
                .arg(elsewhere.path("fresh.wsgmesh")),
        )
        .exits(0);
        elsewhere.read("fresh.wsgmesh")
    }

    /// Changes a baked file, and gives it valid checksums.
    pub fn edit_baked(&self, name: &str, edit: impl FnOnce(&mut Asset)) {
        let bytes = AlignedBytes::read(self.path(name)).unwrap();
        let mut asset = BakedFile::parse(&bytes).unwrap().to_asset().unwrap();
        edit(&mut asset);
        self.write(name, asset.encode().to_bytes());
    }
}

/// The first block of `language` in a page of the manual.
pub fn example(page: &str, language: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../docs")
        .join(page);
    let text = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (_, rest) = text.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.into()
}
