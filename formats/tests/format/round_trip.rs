//! Geometry through the writer and back, to the precision that the format promises.

use fastrand::Rng;
use glam::Vec3;
use wsg_formats::{
    Asset, BakedFile, Geometry, Influences, LevelData, MAX_PART_VERTICES, MeshData, TargetDeltas,
    Topology,
};
use wsg_tests::shapes;

fn asset_of(geometry: &Geometry) -> Asset<'static> {
    let level = LevelData::pack(std::slice::from_ref(geometry), 0.0).unwrap();
    let weights = vec![0.0; geometry.targets.len()];
    Asset {
        meshes: vec![MeshData::new(vec![level], &weights)],
        ..Asset::default()
    }
}

/// Checks that both encodings hold the same, and gives that.
fn round_trip(geometry: &Geometry) -> Geometry {
    let asset = asset_of(geometry);
    let [plain, compressed] =
        [asset.encode(), asset.encode_compressed()].map(|encoded| encoded.to_bytes());
    let mut written = Vec::new();
    asset.encode().write_to(&mut written).unwrap();
    assert!(written == *plain);
    let [read, decoded] =
        [&plain, &compressed].map(|bytes| BakedFile::parse(bytes).unwrap().to_asset().unwrap());
    assert!(read == decoded && read.encode().to_bytes() == plain);
    read.meshes[0].levels[0]
        .unpack(geometry.targets.len())
        .remove(0)
}

fn random_points(rng: &mut Rng, count: usize, uv_range: f32) -> Geometry {
    fn values<const N: usize>(rng: &mut Rng, count: usize, low: f32, range: f32) -> Vec<[f32; N]> {
        (0..count)
            .map(|_| std::array::from_fn(|_| low + rng.f32() * range))
            .collect()
    }
    let unit = |value: [f32; 3]| Vec3::from(value).normalize();
    let tangent = |[x, y, z, w]: [f32; 4]| unit([x, y, z]).extend(w.signum()).into();
    let influences = |weights: [f32; 4]| Influences {
        joints: [0, 1, 2, 300],
        weights: weights.map(|weight| weight / weights.iter().sum::<f32>()),
    };
    let deltas = TargetDeltas {
        positions: values(rng, count, -5.0, 10.0),
        normals: values(rng, count, -1.9, 3.8),
        tangents: values(rng, count, -1.0, 2.0),
    };
    Geometry {
        topology: Topology::Points,
        positions: values(rng, count, -1e6, 2e6),
        normals: values(rng, count, -1.0, 2.0)
            .into_iter()
            .map(|value| unit(value).into())
            .collect(),
        tangents: values(rng, count, -1.0, 2.0)
            .into_iter()
            .map(tangent)
            .collect(),
        uvs: [
            values(rng, count, -uv_range / 3.0, uv_range),
            values(rng, count, 700.0, uv_range),
        ],
        colors: values(rng, count, 0.0, 1.0),
        influences: values(rng, count, 0.01, 1.0)
            .into_iter()
            .map(influences)
            .collect(),
        targets: vec![deltas],
        indices: (0..count as u32).collect(),
        ..Geometry::default()
    }
}

fn largest_gap<const N: usize>(a: &[[f32; N]], b: &[[f32; N]]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.as_flattened()
        .iter()
        .zip(b.as_flattened())
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f32::max)
}

#[test]
fn attributes_keep_their_precision() {
    let mut rng = Rng::with_seed(4);
    for uv_range in [0.01, 1.0, 3.99, 4.0, 50.0, 1e5] {
        let source = random_points(&mut rng, 3001, uv_range);
        let back = round_trip(&source);
        assert!(
            back.positions == source.positions
                && back.targets[0].positions == source.targets[0].positions
        );
        let degrees = |a: &[f32], b: &[f32]| {
            Vec3::from_slice(a)
                .distance(Vec3::from_slice(b))
                .to_degrees()
        };
        assert!(
            back.normals
                .iter()
                .zip(&source.normals)
                .all(|(a, b)| degrees(a, b) < 0.05)
        );
        assert!(
            back.tangents
                .iter()
                .zip(&source.tangents)
                .all(|(a, b)| degrees(a, b) < 0.05 && a[3] == b[3])
        );
        for set in 0..2 {
            assert!(
                largest_gap(&back.uvs[set], &source.uvs[set]) <= 1.01 / 32768.0,
                "{uv_range}"
            );
        }
        assert!(largest_gap(&back.colors, &source.colors) < 1.0 / 65535.0);
        assert!(largest_gap(&back.targets[0].normals, &source.targets[0].normals) < 1.0 / 16384.0);
        for (found, expected) in back.influences.iter().zip(&source.influences) {
            for (joint, weight) in expected.joints.iter().zip(expected.weights) {
                let slot = found
                    .joints
                    .iter()
                    .position(|other| other == joint)
                    .unwrap();
                assert!((found.weights[slot] - weight).abs() < 2.0 / 65535.0);
            }
        }
    }
}

#[test]
fn a_large_primitive_is_split_into_parts_and_loses_no_triangle() {
    let rock = shapes::rock(120);
    let parts = asset_of(&rock).meshes.remove(0).levels.remove(0).parts;
    assert!(
        parts.len() == 2
            && parts
                .iter()
                .all(|data| data.positions.len() <= MAX_PART_VERTICES)
    );
    let [before, after] =
        [&rock, &round_trip(&rock)].map(|geometry| shapes::soup(geometry).positions);
    assert_eq!(before.len(), after.len());
    for (&[a, b, c], found) in before.as_chunks().0.iter().zip(after.as_chunks().0) {
        assert!([[a, b, c], [b, c, a], [c, a, b]].contains(found));
    }
}

#[test]
fn a_mesh_pays_only_for_the_attributes_that_it_has() {
    let words = |geometry: &Geometry| {
        asset_of(geometry).meshes[0].levels[0].parts[0]
            .part
            .layout
            .attributes
            .stride()
    };
    let byte_colors = Geometry {
        colors: vec![[0.2, 0.4, 1.0, 1.0]; 4],
        ..shapes::square(1)
    };
    assert_eq!(
        [
            &shapes::fan(3),
            &shapes::sphere(1),
            &shapes::square(1),
            &byte_colors
        ]
        .map(words),
        [0, 1, 2, 3]
    );
}
