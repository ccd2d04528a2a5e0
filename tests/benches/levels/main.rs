//! The quality of levels beside the recipe's and gltfpack's of the same size:
//! `tests/bench levels [--pictures FOLDER] [--default-ratios] MODEL...`.

mod likeness;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use clap::Parser;
use glam::Vec3;
use image::{RgbaImage, imageops};
use likeness::{Outcome, Studio, level_of, placements, ssim, with_recipe_levels};
use wsg_bake::{Baker, Options, measure::deviation};
use wsg_formats::{AlignedBytes, Asset, BakedFile, Geometry};

#[derive(Parser)]
struct Arguments {
    /// glTF files, or baked ones.
    models: Vec<PathBuf>,
    /// Saves level 0, the level and the recipe's side by side in this folder.
    #[arg(long)]
    pictures: Option<PathBuf>,
    /// Bakes with the default ratios, not 0.5, 0.25 and 0.125.
    #[arg(long)]
    default_ratios: bool,
    /// Leaves gltfpack out.
    #[arg(long)]
    no_gltfpack: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Outcome<()> {
    let arguments = Arguments::parse();
    let mut options = Options::default();
    if !arguments.default_ratios {
        options.mesh.ratios = vec![0.5, 0.25, 0.125];
    }
    let mut studio = Studio::new([640, 360])?;
    println!(
        "| Model | Last level keeps | Its RMS distance / recipe's | Normals / recipe's | gltfpack keeps | RMS distance / gltfpack's | SSIM by level | Recipe's SSIM |"
    );
    println!("|---|--:|--:|--:|--:|--:|---|---|");
    for model in &arguments.models {
        let bytes = match model
            .extension()
            .is_some_and(|extension| extension == "wsgmesh")
        {
            true => AlignedBytes::read(model)?,
            false => Baker::new(&options).bake_file(model)?.encode().to_bytes(),
        };
        let asset = BakedFile::parse(&bytes)?.to_asset()?;
        let peer = with_recipe_levels(&asset)?;
        let name = model.file_stem().unwrap_or_default().display();
        let last = asset
            .meshes
            .iter()
            .map(|mesh| mesh.levels.len() - 1)
            .max()
            .unwrap_or_default();
        let mut scores = [Vec::new(), Vec::new()];
        for level in 1..=last {
            let pictures = studio.compare(&asset, &peer, level)?;
            for (scores, picture) in scores.iter_mut().zip(&pictures[1..]) {
                scores.push(format!("{:.3}", ssim(&pictures[0], picture)));
            }
            if let Some(folder) = &arguments.pictures {
                side_by_side(&pictures).save(folder.join(format!("{name}-{level}.png")))?;
            }
        }

        let (full, level) = (flatten(&asset, 0), flatten(&asset, last));
        let kept = |level: &[Geometry]| triangles(level) / triangles(&full);
        let (ours, recipe) = (
            deviation(&full, &level),
            deviation(&full, &flatten(&peer, last)),
        );
        let packed = (!arguments.no_gltfpack)
            .then(|| gltfpack(model, kept(&level)).ok())
            .flatten();
        let packed = packed.map_or("- | -".into(), |packed| {
            format!(
                "{:.1}% | {}",
                kept(&packed) * 100.0,
                ratio(ours.rms, deviation(&full, &packed).rms)
            )
        });
        let (distance, normals) = (
            ratio(ours.rms, recipe.rms),
            ratio(ours.normal_degrees, recipe.normal_degrees),
        );
        let [own_scores, peer_scores] = scores.map(|scores| scores.join(", "));
        println!(
            "| {name} | {:.1}% | {distance} | {normals} | {packed} | {own_scores} | {peer_scores} |",
            kept(&level) * 100.0
        );
    }
    Ok(())
}

fn ratio(ours: f32, theirs: f32) -> String {
    if theirs > 0.0 {
        format!("{:.2}", ours / theirs)
    } else {
        "-".into()
    }
}

fn triangles(primitives: &[Geometry]) -> f64 {
    primitives
        .iter()
        .map(Geometry::triangle_count)
        .sum::<usize>() as f64
}

/// All that the scene draws at one level, in world space.
fn flatten(asset: &Asset, level: usize) -> Vec<Geometry> {
    let mut primitives = Vec::new();
    for (mesh, world) in placements(asset) {
        for mut geometry in level_of(mesh, level).unpack(mesh.targets.len()) {
            geometry.positions.iter_mut().for_each(|position| {
                *position = world.transform_point3(Vec3::from(*position)).into()
            });
            geometry.normals.iter_mut().for_each(|normal| {
                *normal = world
                    .transform_vector3(Vec3::from(*normal))
                    .normalize_or_zero()
                    .into()
            });
            primitives.push(geometry);
        }
    }
    primitives
}

/// What gltfpack makes of `model` when asked to keep `share` of its triangles.
fn gltfpack(model: &Path, share: f64) -> Outcome<Vec<Geometry>> {
    let work = tempfile::tempdir()?;
    let output = work.path().join("packed.glb");
    Command::new("gltfpack")
        .args(["-noq", "-si", &share.to_string(), "-i"])
        .arg(model)
        .arg("-o")
        .arg(&output)
        .output()?;
    let mut options = Options {
        textures: wsg_bake::TextureMode::None,
        ..Options::default()
    };
    options.mesh.levels = 1;
    Ok(flatten(&Baker::new(&options).bake_file(&output)?.asset, 0))
}

fn side_by_side(pictures: &[RgbaImage]) -> RgbaImage {
    let (width, height) = pictures[0].dimensions();
    let mut sheet = RgbaImage::new(width * pictures.len() as u32, height);
    (0..).zip(pictures).for_each(|(place, picture)| {
        imageops::replace(&mut sheet, picture, place * i64::from(width), 0)
    });
    sheet
}
