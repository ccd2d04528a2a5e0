//! A folder of 1,000 assets: baked, and then confirmed.

use std::{fs, path::Path};

use wsg_tests::{Gltf, shapes, timing::median};

use crate::{baker, milliseconds};

pub const FILES: u32 = 1000;

pub fn table(runs: usize) {
    println!("| 1,000 files of | First bake, ms | Unchanged, ms | Ratio |\n|---|--:|--:|--:|");
    for side in [4, 10, 20] {
        let folder = tempfile::tempdir().unwrap();
        generate(folder.path(), FILES, side);
        let bake = || milliseconds(&mut baker(folder.path(), ["assets", "-o", "baked"]));
        let run = |_| {
            let times = (bake(), bake());
            fs::remove_dir_all(folder.path().join("baked")).unwrap();
            times
        };
        let (first, again): (Vec<_>, Vec<_>) = (0..runs).map(run).unzip();
        let (first, again) = (median(first), median(again));
        let (triangles, ratio) = (shapes::rock(side).triangle_count(), first / again);
        println!("| {triangles} triangles | {first:.0} | {again:.1} | {ratio:.0}× |");
    }
    println!();
}

/// Writes `count` different rocks under `assets`.
pub fn generate(folder: &Path, count: u32, side: u32) {
    let mut rock = shapes::rock(side);
    for file in 0..count {
        rock.positions[0][0] += 1e-5;
        Gltf::of(&rock).write(folder.join(format!("assets/{}/{file}.glb", file % 20)));
    }
}
