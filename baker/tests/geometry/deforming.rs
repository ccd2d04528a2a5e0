//! Levels keep what bends.

use glam::{Mat4, Vec3};
use wsg_bake::{Model, Options};
use wsg_formats::Geometry;
use wsg_tests::{Gltf, models};

use crate::{Level, bake, eighths, oracle};

/// Checks every level of `gltf` against its stored error, with the vertices posed by `pose`.
fn assert_holds(gltf: Gltf, limit: f32, pose: impl Fn(&Geometry, usize) -> Vec3) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    gltf.write(&path);
    let model = Model::import(path, &Options::default()).unwrap();
    let levels = Level::all(&bake(model, eighths()).asset.meshes[0]);
    let posed = |level: &Level| {
        let geometry = &level.primitives[0];
        let vertices = 0..geometry.positions.len();
        oracle::triangles(&[Geometry {
            positions: vertices.map(|index| pose(geometry, index).into()).collect(),
            ..geometry.clone()
        }])
    };
    assert!(levels.len() == 4 && levels[3].error < limit);
    for level in &levels[1..] {
        let worst = oracle::assert_covers(level.error, &posed(&levels[0]), &posed(level));
        assert!(worst <= f64::from(level.error));
    }
}

#[test]
fn a_cylinder_bent_a_right_angle_stays_within_each_error() {
    let about = |height: f32, turn: Mat4| {
        Mat4::from_translation(Vec3::Y * height) * turn * Mat4::from_translation(Vec3::Y * -height)
    };
    let (right, still) = (std::f32::consts::FRAC_PI_2, Mat4::IDENTITY);
    let elbow = about(1.0, Mat4::from_rotation_z(right));
    let askew = Mat4::from_axis_angle(Vec3::new(0.6, 0.0, -0.8), right);
    for joints in [[still, elbow, elbow], [still, still, about(2.0, askew)]] {
        assert_holds(models::bending_cylinder(32), 0.2, |geometry, vertex| {
            let (position, of) = (geometry.positions[vertex], geometry.influences[vertex]);
            let by = |i: usize| joints[usize::from(of.joints[i])].transform_point3(position.into());
            (0..4).map(|i| by(i) * of.weights[i]).sum()
        });
    }
}

#[test]
fn a_bump_raised_on_a_flat_face_stays_within_each_error() {
    for weight in [0.5, 1.0] {
        assert_holds(models::rising_bump(32), 0.06, |geometry, vertex| {
            Vec3::from(geometry.positions[vertex])
                + Vec3::from(geometry.targets[0].positions[vertex]) * weight
        });
    }
}
