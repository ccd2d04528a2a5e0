//! Level 0: what is merged, what is kept apart, and what is generated.

use glam::{Vec3, Vec4};
use serde_json::json;
use wsg_bake::{Baker, MeshOptions, Options};
use wsg_formats::Geometry;
use wsg_tests::{Gltf, pictures, shapes};

use crate::{levels_with, oracle};

fn first_level(geometry: Geometry, smooth_normals: Option<f32>) -> Geometry {
    let options = MeshOptions {
        levels: 1,
        smooth_normals,
        ..MeshOptions::default()
    };
    levels_with(&[geometry], options)[0].primitives[0].clone()
}

fn vertices(geometry: Geometry) -> usize {
    first_level(geometry, None).positions.len()
}

#[test]
fn a_soup_gets_its_shared_vertices_back() {
    let rock = shapes::rock(9);
    assert_eq!(vertices(shapes::soup(&rock)), rock.positions.len());
}

#[test]
fn minus_zero_is_zero() {
    let mut square = shapes::soup(&shapes::square(1));
    square.positions[..3].iter_mut().for_each(|p| p[2] = -0.0);
    assert_eq!(vertices(square), 4);
}

#[test]
fn a_slight_crease_or_uv_jump_is_kept() {
    let square = shapes::soup(&shapes::square(1));
    let (mut creased, mut cut) = (square.clone(), square);
    creased.normals[..3].fill(Vec3::new(0.01, 0.0, 1.0).normalize().into());
    cut.uvs[0][..3].iter_mut().for_each(|uv| uv[0] += 2e-4);
    assert_eq!([creased, cut].map(vertices), [6, 6]);
}

#[test]
fn vertices_that_deform_differently_stay_apart() {
    let mut morphing = shapes::soup(&shapes::morphing_square(1));
    assert_eq!(vertices(morphing.clone()), 4);
    morphing.targets[0].positions[..3].fill([0.0, 0.0, 1.0]);
    assert_eq!(vertices(morphing), 6);

    let mut skinned = shapes::soup(&shapes::skinned_cylinder(4));
    let shared = vertices(skinned.clone());
    skinned.influences[1].joints = [0, 0, 0, 0];
    assert_eq!(vertices(skinned), shared + 1);
}

#[test]
fn a_primitive_of_many_parts_keeps_every_triangle() {
    let terrain = shapes::terrain(270);
    let baked = first_level(terrain.clone(), None);
    let uses = |geometry| oracle::edge_uses(&oracle::triangles(&[geometry]));
    assert!(uses(baked) == uses(terrain));
}

#[test]
fn normals_are_smoothed_up_to_the_angle() {
    let bare = Geometry {
        normals: Vec::new(),
        uvs: Default::default(),
        ..shapes::cube()
    };
    let count = |degrees| first_level(bare.clone(), degrees).positions.len();
    assert_eq!([Some(80.0), Some(100.0)].map(count), [24, 8]);
}

#[test]
fn a_normal_of_no_length_takes_that_of_its_faces() {
    let mut square = shapes::square(2);
    (square.normals[0], square.normals[1]) = ([0.0; 3], [0.0, 0.0, 7.0]);
    let baked = first_level(square, None);
    assert!(baked.normals.iter().all(|normal| normal[2] > 0.9999));
}

/// In glTF, green in a normal map points up the image, where v falls.
#[test]
fn tangents_follow_u_and_bitangents_point_up_the_image() {
    for mirror in [1.0, -1.0] {
        let mut square = shapes::square(3);
        square.material = 0;
        square.uvs[0].iter_mut().for_each(|uv| uv[0] *= mirror);
        let mut gltf = Gltf::of(&square);
        let texture = gltf.texture(&pictures::png(&pictures::bumps(8, 2)));
        gltf.add("materials", json!({"normalTexture": {"index": texture}}));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("square.glb");
        gltf.write(&path);
        let baked = Baker::new(&Options::default()).bake_file(path).unwrap();
        for level in &baked.asset.meshes[0].levels {
            let tangents = level.unpack(0).remove(0).tangents;
            assert!(!tangents.is_empty());
            for tangent in tangents.into_iter().map(Vec4::from) {
                let bitangent = Vec3::Z.cross(tangent.truncate()) * tangent.w;
                assert!(tangent.x * mirror > 0.999 && bitangent.y > 0.999);
            }
        }
    }
}
