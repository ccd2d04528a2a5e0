//! The examples, as `cargo test` builds them, and the sample model.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use wsg_runtime::glam::Vec3;
use wsg_tests::{Gltf, pictures::psnr};

use crate::support::*;

fn example(name: &str) -> PathBuf {
    let viewer = Path::new(env!("CARGO_BIN_EXE_wsg-view"));
    let path = viewer.with_file_name("examples").join(name);
    let path = path.with_extension(env::consts::EXE_EXTENSION);
    assert!(
        path.exists(),
        "run `cargo build -p wsg-view --examples` first"
    );
    path
}

fn sample() -> Gltf {
    Gltf::from_glb(include_bytes!("../../model.glb"))
}

/// Sines differ in their last bits between systems, so the bytes may too.
#[test]
fn the_sample_model_is_what_its_generator_makes() {
    let folder = Folder::new();
    Run::of(&mut folder.command(example("model"), "new.glb")).succeeded();
    let (new, old) = (
        Gltf::from_glb(&fs::read(folder.path("new.glb")).unwrap()),
        sample(),
    );
    let advice = "run `cargo run -p wsg-view --example model -- samples/model.glb`";
    for list in ["meshes", "nodes", "materials", "textures", "samplers"] {
        assert!(
            new.json[list] == old.json[list],
            "the {list} differ; {advice}"
        );
    }
    for index in 0..old.json["materials"].as_array().unwrap().len() {
        let [new, old] = [&new, &old].map(|gltf| gltf.geometry(0, index));
        assert!(new.indices == old.indices && new.uvs == old.uvs, "{advice}");
        let [new, old] = [new, old].map(|shape| [shape.positions, shape.normals].concat());
        let is_near = |(a, b)| Vec3::from(a).abs_diff_eq(Vec3::from(b), 2e-3);
        assert!(new.into_iter().zip(old).all(is_near), "{advice}");
    }
    for index in 0..old.json["textures"].as_array().unwrap().len() {
        let [new, old] = [&new, &old].map(|gltf| gltf.picture(&json!({"index": index})));
        assert!(psnr(&new, &old) > 45.0, "{advice}");
    }
}

#[test]
fn the_sample_model_has_four_levels_that_look_alike() {
    let folder = Folder::with(&sample());
    let [finest, coarsest] = [0, 3].map(|level| {
        let picture = folder.render(&format!("a.wsgmesh --level {level}"));
        assert_eq!(folder.profile()["frames"][0]["lod_counts"][level], 1);
        picture
    });
    assert!(share_of(&finest, RED) > 0.001, "the tower's stripes");
    assert!((coverage(&coarsest) / coverage(&finest) - 1.0).abs() < 0.05);
}

#[test]
fn the_headless_example_draws_a_file() {
    let folder = Folder::with(&rock(RED));
    let run = Run::of(&mut folder.command(example("headless"), "a.wsgmesh out.ppm")).succeeded();
    let file = fs::read(folder.path("out.ppm")).unwrap();
    let texels = file.strip_prefix(b"P6 640 360 255\n").unwrap().to_vec();
    assert!(share_of(&image::RgbImage::from_raw(640, 360, texels).unwrap(), RED) > 0.05);
    assert_eq!(run.stdout, "drew 768 triangles\n");
}

#[test]
fn the_minimal_game_catches_what_it_runs_into() {
    let folder = Folder::with(&rock(RED));
    let args = "a.wsgmesh --headless --size 64x48 --frames 20 --screenshot out.png";
    let run = Run::of(&mut folder.command(example("minimal"), args)).succeeded();
    assert_eq!(run.stdout, "98 to go\n");
    assert!(share_of(&folder.picture(), RED) > 0.05);
}

#[test]
fn the_own_shader_draws_a_few_bands_of_colour_after_occlusion() {
    let folder = Folder::with(&rock(GREEN));
    let args =
        "a.wsgmesh --headless --size 160x120 --frames 2 --screenshot out.png --profile out.json";
    Run::of(&mut folder.command(example("own_shader"), args)).succeeded();
    let (picture, profile) = (folder.picture(), folder.profile());
    let colors: std::collections::HashSet<_> = picture.pixels().collect();
    assert!(share_of(&picture, GREEN) > 0.2);
    assert!(
        (5..=11).contains(&colors.len()),
        "three tints in three bands, ink and paper"
    );
    assert_eq!(profile["visibility_active"], "gpu-occlusion");
}
