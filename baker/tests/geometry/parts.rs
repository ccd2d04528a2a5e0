//! Small separate parts.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use wsg_tests::shapes;

use crate::{Level, levels, moved, oracle};

#[test]
fn foliage_keeps_its_area_in_every_octant() {
    let areas = |level: &Level| {
        let mut areas = [0.0; 8];
        for triangle in level.triangles() {
            let octant = triangle[0].cmpgt(DVec3::ZERO).bitmask() as usize;
            areas[octant] += oracle::area(&[triangle]);
        }
        areas
    };
    let levels = levels(&[shapes::leaf_cards(6000)]);
    for level in &levels[1..] {
        for (kept, whole) in areas(level).into_iter().zip(areas(&levels[0])) {
            assert!((kept / whole - 1.0).abs() < 0.15, "{kept} of {whole}");
        }
    }
    let [fine, coarse] = [0, 3].map(|level| levels[level].triangles());
    oracle::assert_covers(levels[3].error, &fine, &coarse);
}

#[test]
fn rivets_drop_out_for_good_and_the_error_says_so() {
    let mut wall = shapes::square(4);
    for rivet in 0..400 {
        let place = Vec3::new((rivet % 20) as f32, (rivet / 20) as f32, 0.0) * 0.1;
        let place = place + Vec3::new(-0.95, -0.95, 0.004);
        wall.append(&moved(shapes::cube(), |p| place + p * 0.004));
    }
    let rivets = |level: &Level| -> BTreeSet<[i32; 2]> {
        let raised = level.primitives[0].positions.iter().filter(|p| p[2] > 1e-3);
        raised
            .map(|p| [p[0], p[1]].map(|at| (at * 10.0).floor() as i32))
            .collect()
    };
    let levels = levels(&[wall]);
    assert!((levels.windows(2)).all(|pair| rivets(&pair[1]).is_subset(&rivets(&pair[0]))));
    assert!(rivets(&levels[3]).len() < 200);
    assert!((0.006..0.04).contains(&levels[3].error));
    assert!(oracle::area(&levels[3].triangles()) >= 3.999);
}
