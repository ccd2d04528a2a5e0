//! From the end of a save to the new output, beside a full bake.

use std::{
    fs,
    io::{BufRead, BufReader, Lines},
    path::Path,
    process::{Child, ChildStdout, Stdio},
    time::Instant,
};

use serde_json::{Value, json};
use wsg_formats::Geometry;
use wsg_tests::{Gltf, pictures, shapes, timing::median};

use crate::{baker, milliseconds};

/// A running `--watch`.
pub struct Watch {
    child: Child,
    passes: Lines<BufReader<ChildStdout>>,
}

impl Watch {
    /// Watches a model or a folder. Returns after the first pass.
    pub fn start(input: &Path) -> Self {
        let mut command = baker(input.parent().unwrap(), ["--watch", "--json"]);
        let mut child = command.arg(input).stdout(Stdio::piped()).spawn().unwrap();
        let mut passes = BufReader::new(child.stdout.take().unwrap()).lines();
        passes.next();
        Self { child, passes }
    }

    /// Moves a vertex of the first mesh. Gives the milliseconds until the new output, and how many
    /// of them passed before the work began.
    pub fn edit(&mut self, model: &Path) -> (f64, f64) {
        let gltf: Value = serde_json::from_slice(&fs::read(model).unwrap()).unwrap();
        let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
        let accessor = &gltf["accessors"]
            [number(&gltf["meshes"][0]["primitives"][0]["attributes"]["POSITION"])];
        let view = &gltf["bufferViews"][number(&accessor["bufferView"])];
        let buffer = model.with_file_name(
            gltf["buffers"][number(&view["buffer"])]["uri"]
                .as_str()
                .unwrap(),
        );
        let mut bytes = fs::read(&buffer).unwrap();
        let x = &mut bytes[number(&view["byteOffset"]) + number(&accessor["byteOffset"])..][..4];
        let moved = bytemuck::pod_read_unaligned::<f32>(x) + 1e-4;
        x.copy_from_slice(&moved.to_le_bytes());

        // By rename, so that a large file's save ends at one moment.
        let saved = buffer.with_extension("saving");
        fs::write(&saved, bytes).unwrap();
        fs::rename(saved, buffer).unwrap();
        let start = Instant::now();
        let line = self.passes.next().unwrap().unwrap();
        let whole = start.elapsed().as_secs_f64();
        let pass: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(pass["baked"], 1, "{pass}");
        (
            whole * 1e3,
            (whole - pass["seconds"].as_f64().unwrap()) * 1e3,
        )
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub fn table(original: Option<&Path>, runs: usize) {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join(
        original
            .and_then(Path::file_name)
            .unwrap_or("generated.gltf".as_ref()),
    );
    match original {
        Some(original) => copy_folder(original.parent().unwrap(), folder.path()),
        None => generate(&model),
    }
    let full = |_| milliseconds(baker(folder.path(), ["--force"]).arg(&model));
    let full = median((0..runs).map(full));
    let mut watch = Watch::start(&model);
    let (rebakes, waits): (Vec<_>, Vec<_>) = (0..runs).map(|_| watch.edit(&model)).unzip();
    let (rebake, wait) = (median(rebakes), median(waits));
    println!(
        "| Model | Full bake, ms | Save to output, ms | Share | Of it waiting, ms |\n|---|--:|--:|--:|--:|"
    );
    let name = model.file_stem().unwrap().display();
    println!(
        "| {name} | {full:.0} | {rebake:.0} | {:.2} | {wait:.0} |\n",
        rebake / full
    );
}

/// Four meshes, each with a texture of 2048².
fn generate(model: &Path) {
    let mut gltf = Gltf::default();
    for material in 0..4 {
        let name = format!("{material}.png");
        fs::write(
            model.with_file_name(&name),
            pictures::png(&pictures::marble(2048, 2048, material.into())),
        )
        .unwrap();
        let texture = gltf.external_texture(&name);
        gltf.add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}),
        );
        let mesh = gltf.mesh(
            &name,
            &[Geometry {
                material,
                ..shapes::terrain(100)
            }],
        );
        gltf.place(json!({"mesh": mesh, "translation": [0, 3 * material, 0]}));
    }
    gltf.write(model);
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}
