//! Levels that the artist made.

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use wsg_bake::Model;
use wsg_formats::{Aabb, Geometry, NONE};
use wsg_tests::{Gltf, features, shapes};

use crate::{assert_says, import};

/// Spheres of 108, 48 and 12 triangles, as meshes with these names, and the given nodes.
fn spheres(names: [&str; 3], nodes: Value, tops: &[usize]) -> Gltf {
    let mut gltf = Gltf::default();
    for (name, side) in names.into_iter().zip([3, 2, 1]) {
        gltf.mesh(name, &[shapes::sphere(side)]);
    }
    (gltf.json["nodes"], gltf.json["scenes"][0]["nodes"]) = (nodes, tops.into());
    gltf
}

/// The triangles in each level of each placement.
fn placed(model: &Model) -> Vec<Vec<usize>> {
    let levels = |mesh: u32| {
        let mesh = &model.meshes[mesh as usize];
        let levels = [&mesh.primitives].into_iter().chain(&mesh.authored_levels);
        levels
            .map(|level| level.iter().map(Geometry::triangle_count).sum())
            .collect()
    };
    model
        .scene
        .nodes
        .iter()
        .filter(|node| node.mesh != NONE)
        .map(|node| levels(node.mesh))
        .collect()
}

fn center(level: &[Geometry]) -> Vec3 {
    let bounds = Aabb::of(level.iter().flat_map(|geometry| geometry.positions.clone())).unwrap();
    Vec3::from(bounds.min).midpoint(bounds.max.into())
}

#[test]
fn levels_are_found_however_they_are_marked() {
    let plain = ["a", "b", "c"];
    let named = |names: [&str; 3]| {
        (0..3)
            .map(|mesh| json!({"name": names[mesh], "mesh": mesh}))
            .collect::<Value>()
    };
    let lod = json!({"mesh": 0, "extensions": {"MSFT_lod": {"ids": [1, 2]}}});
    for (case, gltf) in [
        (
            "node names",
            spheres(
                plain,
                named(["Rock_LOD0", "rock_lod1", "ROCK_Lod2"]),
                &[2, 0, 1],
            ),
        ),
        (
            "mesh names",
            spheres(["r_LOD0", "r_LOD1", "r_LOD2"], named(plain), &[0, 1, 2]),
        ),
        (
            "unplaced meshes",
            spheres(["r_LOD0", "r_LOD1", "r_LOD2"], named(plain), &[0]),
        ),
        (
            "a bare level 0 and a gap",
            spheres(plain, named(["rock", "rock_LOD1", "rock_LOD3"]), &[0, 1, 2]),
        ),
        (
            "a copy",
            spheres(
                plain,
                named(["r_LOD0.001", "r_LOD1.001", "r_LOD2.001"]),
                &[0, 1, 2],
            ),
        ),
        (
            "MSFT_lod",
            spheres(plain, json!([lod, {"mesh": 1}, {"mesh": 2}]), &[0]),
        ),
        (
            "MSFT_lod within the scene",
            spheres(plain, json!([lod, {"mesh": 1}, {"mesh": 2}]), &[0, 1, 2]),
        ),
        (
            "children",
            spheres(
                plain,
                json!([
                    {"name": "r_LOD0", "mesh": 0, "children": [1, 2]}, {"name": "r_LOD1", "mesh": 1}, {"name": "r_LOD2", "mesh": 2},
                ]),
                &[0],
            ),
        ),
        (
            "groups",
            spheres(
                plain,
                json!([
                    {"mesh": 0}, {"mesh": 1}, {"mesh": 2},
                    {"name": "r_LOD0", "children": [0]}, {"name": "r_LOD1", "children": [1]}, {"name": "r_LOD2", "children": [2]},
                ]),
                &[3, 4, 5],
            ),
        ),
    ] {
        let model = import(&gltf);
        assert_eq!(placed(&model), [[108, 48, 12]], "{case}");
        assert_eq!(
            (model.meshes.len(), &model.warnings[..]),
            (1, &[][..]),
            "{case}"
        );
    }
    assert_eq!(import(&features::levels()).meshes[0].label.name, "rock");
    let unrelated = spheres(plain, named(["a_LOD0", "b_LOD1", "c_LOD2"]), &[0, 1, 2]);
    assert_eq!(placed(&import(&unrelated)), [[108], [48], [12]]);
}

#[test]
fn copies_of_a_prefab_share_one_mesh() {
    let mut gltf = spheres(["r_LOD0", "r_LOD1", "r_LOD2"], json!([]), &[]);
    for copy in 0..5 {
        let children = [0, 1, 2].map(|mesh| gltf.add("nodes", json!({"mesh": mesh})));
        let turn = Quat::from_rotation_y(copy as f32).to_array();
        gltf.place(json!({"children": children, "translation": [copy as f32 * 100.1, 0, 0], "rotation": turn}));
    }
    let model = import(&gltf);
    assert_eq!(
        (model.meshes.len(), placed(&model)),
        (1, vec![vec![108, 48, 12]; 5])
    );
}

#[test]
fn a_level_is_brought_into_the_space_of_level_0() {
    // The coarse level is stored mirrored, in other units and off centre; its node makes up for it.
    let node = Mat4::from_scale_rotation_translation(
        Vec3::new(-0.5, 0.5, 0.5),
        Quat::from_rotation_x(1.0),
        Vec3::X * 7.0,
    );
    let (sphere, mut stored) = (shapes::sphere(2), shapes::sphere(2));
    stored
        .positions
        .iter_mut()
        .for_each(|p| *p = node.inverse().transform_point3((*p).into()).into());
    stored.normals.iter_mut().for_each(|n| {
        *n = node
            .inverse()
            .transform_vector3((*n).into())
            .normalize()
            .into()
    });
    stored
        .indices
        .chunks_mut(3)
        .for_each(|triangle| triangle.swap(1, 2));
    let mut gltf = spheres(
        ["r_LOD0", "b", "r_LOD2"],
        json!([{"mesh": 0}, {"mesh": 2, "translation": [5, 0, 0]}]),
        &[0, 1],
    );
    let mesh = gltf.mesh("r_LOD1", &[stored]);
    gltf.place(json!({"mesh": mesh, "matrix": node.to_cols_array()}));

    let levels = import(&gltf).meshes.remove(0).authored_levels;
    let near = |a: &[[f32; 3]], b: &[[f32; 3]]| {
        a.iter()
            .zip(b)
            .all(|(a, b)| Vec3::from(*a).distance((*b).into()) < 1e-4)
    };
    assert!(
        near(&levels[0][0].positions, &sphere.positions)
            && near(&levels[0][0].normals, &sphere.normals)
    );
    assert_eq!(levels[0][0].indices, sphere.indices);
    // The last level only stood to one side.
    assert!(center(&levels[1]).length() < 1e-5);
}

#[test]
fn groups_of_several_meshes_merge_unless_their_parts_move() {
    let nodes = json!([
        {"name": "car_LOD0", "children": [2, 3]}, {"name": "car_LOD1", "children": [4, 5]},
        {"mesh": 0}, {"mesh": 1, "translation": [4, 0, 0]}, {"mesh": 2}, {"mesh": 2, "translation": [4, 0, 0]},
    ]);
    let mut gltf = spheres(["a", "b", "c"], nodes, &[0, 1]);
    let model = import(&gltf);
    assert_eq!(placed(&model), [[156, 24]]);
    assert_eq!(center(&model.meshes[0].authored_levels[0]), Vec3::X * 2.0);

    gltf.clip("spin", (3, "scale"), "LINEAR", &[0.0], &[[1.0; 3]]);
    assert_eq!(placed(&import(&gltf)), [[108, 12], [48, 12]]);
    gltf.json["nodes"][1]["children"] = json!([4]);
    let model = import(&gltf);
    assert_eq!(placed(&model), [[108], [48]]);
    assert_says(model.warnings.join("\n"), &["car_LOD0", "left out"]);
}

#[test]
fn levels_past_the_fourth_are_not_drawn() {
    let nodes = (0..6)
        .map(|level| json!({"name": format!("r_LOD{level}"), "mesh": level / 2}))
        .collect();
    let model = import(&spheres(["a", "b", "c"], nodes, &[0, 1, 2, 3, 4, 5]));
    assert_eq!(placed(&model), [[108, 108, 48, 48]]);
    assert_says(&model.warnings[0], &["r_LOD0", "past the fourth"]);
}

#[test]
fn many_instances_with_too_many_levels_give_one_mesh_and_name_their_node_once() {
    const INSTANCES: usize = 50_000;
    let mut gltf = spheres(["a", "b", "c"], json!([]), &[]);
    let zeros = json!({"componentType": 5126, "type": "VEC3", "count": INSTANCES});
    let instancing = json!({"attributes": {"TRANSLATION": gltf.add("accessors", zeros)}});
    for level in 0..5 {
        gltf.place(json!({
            "name": format!("r_LOD{level}"), "mesh": level / 2,
            "extensions": {"EXT_mesh_gpu_instancing": instancing},
        }));
    }
    let model = import(&gltf);
    assert_eq!(model.meshes.len(), 1);
    assert!(placed(&model) == vec![[108, 108, 48, 48]; INSTANCES]);
    assert_says(&model.warnings[0], &["node 0 \"r_LOD0\": levels past"]);
    assert_eq!(model.warnings[0].matches("node").count(), 1);

    // Only level 0 has a skin, so the others cannot be its levels.
    gltf.json["nodes"][0]["skin"] = gltf.add("skins", json!({"joints": [0]})).into();
    let model = import(&gltf);
    assert!(placed(&model) == vec![[108]; INSTANCES]);
    assert_says(&model.warnings[0], &["node 0 \"r_LOD0\": the authored"]);
    assert_eq!(model.warnings[0].matches("node").count(), 1);
}
