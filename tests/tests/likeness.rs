//! At the distance where the runtime first chooses a level, it looks like level 0.

#[path = "../benches/levels/likeness.rs"]
mod likeness;

use likeness::{Studio, ssim, with_recipe_levels};
use wsg_bake::{Baker, Options, SourceMesh};
use wsg_tests::shapes;

#[test]
fn levels_look_like_level_0_and_no_worse_than_the_recipes() {
    let mut studio = Studio::new([256, 144]).unwrap();
    // The rock's normals ripple from pixel to pixel, which no coarser level can follow.
    for (shape, least) in [(shapes::terrain(80), 0.97), (shapes::rock(32), 0.91)] {
        let mesh = SourceMesh {
            primitives: vec![shape],
            ..SourceMesh::default()
        };
        let baked = Baker::new(&Options::default()).bake(mesh.into()).unwrap();
        let peer = with_recipe_levels(&baked.asset).unwrap();
        for level in 1..4 {
            let [full, ours, theirs] = studio.compare(&baked.asset, &peer, level).unwrap();
            let [ours, theirs] = [ours, theirs].map(|picture| ssim(&full, &picture));
            assert!(
                ours >= (theirs - 0.001).max(least) && ours < 1.0,
                "level {level}: {ours} beside {theirs}"
            );
        }
    }
}
