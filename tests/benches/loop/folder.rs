//! A folder of 1,000 assets: baked, and then confirmed.

use std::fs;

use wsg_tests::{Gltf, shapes};

use crate::{baker, median, milliseconds};

const FILES: u32 = 1000;

pub fn table(runs: usize) {
    println!("| 1,000 files of | First bake, ms | Unchanged, ms | Ratio |\n|---|--:|--:|--:|");
    for side in [4, 10, 20] {
        let folder = tempfile::tempdir().unwrap();
        let mut rock = shapes::rock(side);
        for file in 0..FILES {
            rock.positions[0][0] += 1e-5;
            Gltf::of(&rock).write(
                folder
                    .path()
                    .join(format!("assets/{}/{file}.glb", file % 20)),
            );
        }
        let bake = || milliseconds(&mut baker(folder.path(), ["assets", "-o", "baked"]));
        let run = |_| {
            let times = (bake(), bake());
            fs::remove_dir_all(folder.path().join("baked")).unwrap();
            times
        };
        let (first, again) = (0..runs).map(run).unzip();
        let (first, again) = (median(first), median(again));
        let triangles = rock.triangle_count();
        println!(
            "| {triangles} triangles | {first:.0} | {again:.1} | {:.0}× |",
            first / again
        );
    }
    println!();
}
