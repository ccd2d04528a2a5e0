//! Which levels a mesh gets.

use wsg_bake::{MeshOptions, SourceMesh};
use wsg_tests::shapes;

use crate::{Level, bake, eighths, levels_with, model, oracle};

fn counts(side: u32, options: MeshOptions) -> Vec<usize> {
    let levels = levels_with(&[shapes::rock(side)], options);
    levels.iter().map(Level::count).collect()
}

#[track_caller]
fn assert_near(counts: &[usize], wanted: &[usize]) {
    let is_near = |(count, wanted): (&usize, &usize)| count.abs_diff(*wanted) <= wanted / 50;
    assert!(
        counts.len() == wanted.len() && counts.iter().zip(wanted).all(is_near),
        "{counts:?}"
    );
}

#[test]
fn default_steps_halve_and_widen_for_large_meshes() {
    assert_near(&counts(10, MeshOptions::default()), &[1200, 600, 300, 150]);
    let large = counts(80, MeshOptions::default());
    assert_near(&large, &[76_800, 22_765, 6748, 2000]);
}

#[test]
fn levels_limits_the_count() {
    let options = |levels| MeshOptions {
        levels,
        ..eighths()
    };
    assert_near(&counts(10, options(1)), &[1200]);
    assert_near(&counts(10, options(2)), &[1200, 600]);
}

#[test]
fn a_cube_is_not_wrecked_and_the_miss_has_a_reason() {
    let asset = bake(model(&[shapes::cube()]), eighths()).asset;
    assert_eq!(asset.meshes[0].levels.len(), 1);
    let miss = &asset.provenance.shortfalls[0];
    assert_eq!((miss.level, miss.wanted, miss.reached), (1, 6, 12));
    assert!(miss.reason.contains("shape"), "{}", miss.reason);
}

#[test]
fn a_locked_border_is_named_as_the_reason() {
    let options = MeshOptions {
        lock_border: true,
        ..eighths()
    };
    let asset = bake(model(&[shapes::terrain(6)]), options).asset;
    let miss = asset.provenance.shortfalls.last().unwrap();
    assert!(miss.reason.contains("locked"), "{}", miss.reason);
}

#[test]
fn max_error_is_kept_and_used() {
    for limits in [vec![0.06], vec![0.012, 0.03, 0.08]] {
        let options = MeshOptions {
            max_error: limits.clone(),
            ..MeshOptions::default()
        };
        let levels = levels_with(&[shapes::rock(30)], options);
        assert_eq!(levels.len(), 4);
        for (level, &limit) in levels.iter().rev().zip(limits.iter().rev()) {
            assert!((limit / 2.0..=limit).contains(&level.error));
        }
    }
}

#[test]
fn authored_levels_are_used_as_they_are_with_their_error_measured() {
    let mesh = SourceMesh {
        primitives: vec![shapes::rock(12)],
        authored_levels: vec![vec![shapes::rock(5)], vec![shapes::rock(2)]],
        ..SourceMesh::default()
    };
    let levels = Level::all(&bake(mesh.into(), eighths()).asset.meshes[0]);
    assert_near(
        &levels.iter().map(Level::count).collect::<Vec<_>>(),
        &[1728, 300, 48],
    );
    for level in &levels[1..] {
        let worst = oracle::assert_covers(level.error, &levels[0].triangles(), &level.triangles());
        assert!(f64::from(level.error) < worst * 2.0);
    }
}
