//! A folder of baked models to run the viewer in, and ways to measure its pictures.

use std::{fs, path::PathBuf, process::Command};

use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use tempfile::TempDir;
use wsg_bake::{Baker, Options};
use wsg_runtime::formats::Geometry;
use wsg_tests::{Gltf, shapes};

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];

pub struct Folder(TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(self, code: i32, words: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{}",
            self.stderr
        );
        assert_eq!(self.stdout, "");
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with `gltf` baked as `a.wsgmesh`.
    pub fn with(gltf: &Gltf) -> Self {
        let folder = Self::new();
        folder.bake("a.wsgmesh", gltf, &Options::default());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The file appears by rename, as from `wsg-bake`.
    pub fn bake(&self, name: &str, gltf: &Gltf, options: &Options) {
        gltf.write(self.path("source.glb"));
        let baked = Baker::new(options).bake_file(self.path("source.glb"));
        fs::write(self.path("new"), baked.unwrap().encode().to_bytes()).unwrap();
        fs::rename(self.path("new"), self.path(name)).unwrap();
    }

    /// `program`, in this folder and with no display.
    pub fn command(&self, program: impl Into<PathBuf>, args: &str) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(&self.0).args(args.split_whitespace());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn viewer(&self, args: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_wsg-view"), args)
    }

    /// The viewer, set to write a small `out.png` and `out.json`.
    pub fn headless(&self, args: &str) -> Command {
        let outputs = "--headless --size 128x96 --screenshot out.png --profile out.json";
        self.viewer(&format!("{args} {outputs}"))
    }

    /// The picture that the viewer draws.
    #[track_caller]
    pub fn render(&self, args: &str) -> RgbImage {
        Run::of(&mut self.headless(args)).succeeded();
        self.picture()
    }

    pub fn picture(&self) -> RgbImage {
        image::open(self.path("out.png")).unwrap().into_rgb8()
    }

    pub fn profile(&self) -> Value {
        serde_json::from_slice(&fs::read(self.path("out.json")).unwrap()).unwrap()
    }
}

/// A rock about two units wide, of one unlit colour.
pub fn rock([r, g, b]: [f32; 3]) -> Gltf {
    let mut gltf = Gltf::of(&Geometry {
        material: 0,
        ..shapes::rock(8)
    });
    let material = json!({
        "pbrMetallicRoughness": {"baseColorFactor": [r, g, b, 1]},
        "extensions": {"KHR_materials_unlit": {}},
    });
    gltf.add("materials", material);
    gltf
}

/// The share of the pixels in which one channel is far above the others.
pub fn share_of(picture: &RgbImage, color: [f32; 3]) -> f32 {
    let is_it = |Rgb(pixel): &&Rgb<u8>| {
        let own = pixel[color.iter().position(|&value| value == 1.0).unwrap()];
        pixel.iter().filter(|&&other| other < own / 2).count() == 2
    };
    picture.pixels().filter(is_it).count() as f32 / picture.pixels().len() as f32
}

/// The share of the pixels that differ by more than rounding.
pub fn difference(a: &RgbImage, b: &RgbImage) -> f32 {
    let differs = |(a, b): &(&Rgb<u8>, &Rgb<u8>)| (0..3).any(|n| a[n].abs_diff(b[n]) > 8);
    a.pixels().zip(b.pixels()).filter(differs).count() as f32 / a.pixels().len() as f32
}

/// The share of the pixels that are unlike the top left corner.
pub fn coverage(picture: &RgbImage) -> f32 {
    let (width, height) = picture.dimensions();
    difference(
        picture,
        &RgbImage::from_pixel(width, height, picture[(0, 0)]),
    )
}

/// Whether the edges of the picture are all background.
pub fn is_uncropped(picture: &RgbImage) -> bool {
    let (right, bottom) = (picture.width() - 1, picture.height() - 1);
    let is_inner = |x, y| (1..right).contains(&x) && (1..bottom).contains(&y);
    (picture.enumerate_pixels()).all(|(x, y, &pixel)| is_inner(x, y) || pixel == picture[(0, 0)])
}
