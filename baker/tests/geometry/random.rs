//! The promises, on seeded meshes that are degenerate, non-manifold, duplicated, huge or tiny.
//! `WSG_TEST_SEEDS` sets how many.

use fastrand::Rng;
use glam::Vec3;
use wsg_formats::Geometry;
use wsg_tests::shapes;

use crate::{Level, bake, eighths, model, moved, oracle, portion};

fn vector(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Damages a shape in one way. All but the holes leave a closed surface closed.
fn damage(mut shape: Geometry, rng: &mut Rng) -> Geometry {
    let vertices = shape.positions.len();
    match rng.u32(0..9) {
        0 => shape.append(&shape.clone()),
        1 => shape.indices.extend(shape.indices.clone().iter().rev()),
        2 => {
            for _ in 0..rng.u32(1..20) {
                let [a, b] = [0; 2].map(|_| rng.u32(0..vertices as u32));
                shape.indices.extend([a, b, b]);
            }
        }
        3 => {
            let cells = rng.u32(3..30) as f32;
            shape = moved(shape, |p| (p * cells).round() / cells);
        }
        4 => {
            for triangle in shape.indices.clone().chunks(3).step_by(rng.usize(5..50)) {
                let [a, b, c] = [triangle[0], triangle[1], rng.u32(0..vertices as u32)];
                shape.indices.extend([a, b, c, c, b, a]);
            }
        }
        5 => shape = moved(shape, |p| p * Vec3::new(1.0, 1e-3, 1.0)),
        6 => {
            shape = shapes::soup(&shape);
            let uvs = shape.positions.iter().map(|_| [rng.f32(), rng.f32()]);
            shape.uvs[0] = uvs.collect();
        }
        7 => shape.normals.clear(),
        _ => {
            shape = portion(&shape, |center| {
                (center.x * 37.0 + center.y * 11.0).sin() < 0.8
            })
        }
    }
    shape
}

fn random_mesh(rng: &mut Rng) -> Vec<Geometry> {
    let scale = 10f32.powi([0, 0, -18, -6, 6, 18][rng.usize(0..6)]);
    let offset = vector(rng) * [0.0, 300.0][rng.usize(0..2)];
    let count = rng.u32(1..4);
    let primitive = |_| {
        let mut shape = match rng.u32(0..7) {
            0 => shapes::terrain(rng.u32(1..20)),
            1 => shapes::leaf_cards(rng.u32(1..200)),
            2 => shapes::fan(rng.u32(3..300)),
            3 => shapes::cube(),
            _ => shapes::rock(rng.u32(1..9)),
        };
        for _ in 0..rng.u32(0..4) {
            shape = damage(shape, rng);
        }
        let (size, place) = (0.1 + rng.f32(), vector(rng));
        moved(shape, |p| (p * size + place + offset) * scale)
    };
    (0..count).map(primitive).collect()
}

/// The triangles with three different corners, each from its lowest, in order.
fn sorted(triangles: &[oracle::Triangle]) -> Vec<[oracle::Point; 3]> {
    let points = triangles.iter().map(|triangle| triangle.map(oracle::point));
    let mut sorted: Vec<_> = points
        .filter(|[a, b, c]| a != b && b != c && c != a)
        .map(|[a, b, c]| [a, b, c].min([b, c, a]).min([c, a, b]))
        .collect();
    sorted.sort_unstable();
    sorted
}

#[test]
fn level_0_is_exact_closed_stays_closed_and_errors_cover() {
    let seeds = std::env::var("WSG_TEST_SEEDS").map_or(150, |count| count.parse().unwrap());
    let holds = |seed: u64| {
        let primitives = random_mesh(&mut Rng::with_seed(seed));
        let levels = Level::all(&bake(model(&primitives), eighths()).asset.meshes[0]);
        let source = oracle::triangles(&primitives);
        assert!(sorted(&levels[0].triangles()) == sorted(&source));
        let is_closed = oracle::open_edges(&source).is_empty();
        for pair in levels.windows(2) {
            let level = pair[1].triangles();
            assert!(pair[0].error < pair[1].error && pair[0].count() > pair[1].count());
            assert!(!is_closed || oracle::open_edges(&level).is_empty());
            oracle::assert_covers(pair[1].error, &source, &level);
        }
    };
    let fails = |&seed: &u64| std::panic::catch_unwind(|| holds(seed)).is_err();
    assert_eq!((0..seeds).filter(fails).collect::<Vec<_>>(), [0; 0]);
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let mut meshes: Vec<_> = (0..12)
        .map(|seed| random_mesh(&mut Rng::with_seed(seed)))
        .collect();
    meshes.push(vec![shapes::rock(110)]);
    meshes.push(vec![shapes::leaf_cards(12_000), shapes::terrain(70)]);
    for primitives in meshes {
        let bytes = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
            let baked = (pool.build().unwrap()).install(|| bake(model(&primitives), eighths()));
            baked.encode().to_bytes().to_vec()
        });
        assert!(bytes[0] == bytes[1] && bytes[0] == bytes[2]);
    }
}

#[test]
fn a_hub_with_a_uv_for_each_triangle_keeps_them_apart() {
    let pile = shapes::pile(3000);
    for level in crate::levels(&[pile]) {
        assert_eq!(level.primitives[0].positions.len(), level.count() * 3);
    }
}
