//! Levels keep the surface sound, and near where it was.

use glam::Vec3;
use wsg_formats::Geometry;
use wsg_tests::{recipe, shapes};

use crate::{Level, levels, moved, oracle, portion};

#[track_caller]
fn assert_closed_manifolds(levels: &[Level]) {
    for level in levels {
        let uses = oracle::edge_uses(&level.triangles());
        assert!(uses.values().all(|&uses| uses == [1, 1]));
    }
}

#[test]
fn a_surface_of_many_tiles_stays_closed() {
    assert_closed_manifolds(&levels(&[shapes::rock(60)]));
}

#[test]
fn no_hole_opens_between_materials() {
    let rock = shapes::rock(16);
    let halves = [true, false].map(|top| portion(&rock, |center| (center.y > 0.2) == top));
    let levels = levels(&halves);
    assert_closed_manifolds(&levels);
    let is_top = |position: &[f32; 3]| position[1] > 0.0;
    assert!(levels[3].primitives[0].positions.iter().all(is_top));
}

#[test]
fn a_gap_of_rounding_does_not_open() {
    let rock = shapes::rock(16);
    let top = moved(portion(&rock, |center| center.y > 0.0), |p| p * 1.000_000_2);
    assert_closed_manifolds(&levels(&[top, portion(&rock, |center| center.y <= 0.0)])[1..]);
}

#[test]
fn terrain_neither_folds_nor_loses_its_outline() {
    for level in levels(&[shapes::terrain(90)]) {
        let ups = level.triangles().into_iter();
        let ups: Vec<f64> = ups.map(|t| oracle::area_normal(&t).y).collect();
        assert!(ups.iter().all(|&up| up > 0.0));
        assert!((ups.iter().sum::<f64>() - 4.0).abs() < 1e-3);
    }
}

#[test]
fn stored_errors_rise_and_are_near_the_real_distance_at_any_scale() {
    for (scale, offset) in [(1.0, 0.0), (1e-6, 0.0), (1e7, 0.0), (1.0, 3e3)] {
        let levels = levels(&[moved(shapes::rock(14), |p| p * scale + offset)]);
        for pair in levels.windows(2) {
            let (fine, coarse) = (levels[0].triangles(), pair[1].triangles());
            let worst = oracle::assert_covers(pair[1].error, &fine, &coarse);
            assert!(pair[0].error < pair[1].error && f64::from(pair[1].error) < worst * 4.0);
        }
    }
}

#[test]
fn the_distance_is_well_under_the_recipes() {
    let rock = shapes::rock(24);
    let ours = levels(std::slice::from_ref(&rock))[3].triangles();
    let theirs = oracle::triangles(&[Geometry {
        indices: recipe::levels(&rock).remove(3),
        ..rock.clone()
    }]);
    let fine = oracle::triangles(&[rock]);
    let [ours, theirs] = [ours, theirs].map(|level| {
        let distances = oracle::distances(&fine, &level);
        distances.iter().map(|d| d * d).sum::<f64>().sqrt()
    });
    assert!(ours < theirs * 0.6, "{}", ours / theirs);
}

#[test]
fn deviation_measures_a_known_distance() {
    let raised = moved(shapes::square(3), |p| p + Vec3::Z * 0.25);
    let deviation = wsg_bake::measure::deviation(&[shapes::square(8)], &[raised]);
    assert!((deviation.rms - 0.25).abs() < 1e-5 && (deviation.max - 0.25).abs() < 1e-5);
}

#[test]
fn a_fan_round_one_vertex_reduces() {
    let levels = levels(&[shapes::fan(4000)]);
    oracle::assert_covers(
        levels[3].error,
        &levels[0].triangles(),
        &levels[3].triangles(),
    );
}
