//! Nodes, scenes and metadata, in and out.

use glam::{Mat4, Vec3};
use serde_json::json;
use wsg_bake::{Model, Options};
use wsg_formats::{Label, LightKind, NONE, Projection, world_transforms};
use wsg_tests::{Gltf, features, shapes};

use crate::{assert_says, bake, export, import, with_file};

fn names(labels: &[Label]) -> Vec<&str> {
    labels.iter().map(|label| &label.name[..]).collect()
}

/// Nodes `a`, `b` and `c`, of which `c` is a child of `b`.
fn three_nodes(scenes: serde_json::Value) -> Gltf {
    let nodes = json!([{"name": "c"}, {"name": "a"}, {"name": "b", "children": [0]}]);
    Gltf {
        json: json!({"asset": {"version": "2.0"}, "nodes": nodes, "scenes": scenes}),
        binary: Vec::new(),
    }
}

#[test]
fn the_scene_is_the_chosen_one_or_the_default_or_the_first_or_all_roots() {
    let mut gltf = three_nodes(json!([{"nodes": [1]}, {"name": "cave", "nodes": [2]}, {}]));
    let nodes = |gltf: &Gltf, scene: Option<&str>| {
        let options = Options {
            scene: scene.map(String::from),
            ..Options::default()
        };
        with_file(gltf, |path| Model::import(path, &options))
            .map(|model| names(&model.scene.metadata.nodes).concat())
    };
    assert_eq!(nodes(&gltf, None).unwrap(), "a");
    assert_says(&import(&gltf).warnings[0], &["\"cave\"", "--scene"]);
    assert_eq!(nodes(&gltf, Some("cave")).unwrap(), "bc");
    assert_eq!(nodes(&gltf, Some("2")).unwrap(), "");
    assert_says(
        nodes(&gltf, Some("3")).unwrap_err(),
        &["no scene \"3\"", "cave"],
    );
    gltf.json["scene"] = 1.into();
    assert_eq!(nodes(&gltf, None).unwrap(), "bc");
    assert_eq!(nodes(&three_nodes(json!([])), None).unwrap(), "abc");
    assert_eq!(
        nodes(&three_nodes(json!([{"nodes": [0]}])), None).unwrap(),
        "c"
    );
    assert_eq!(
        nodes(&three_nodes(json!([{"nodes": [0, 2, 2]}])), None).unwrap(),
        "bc"
    );
}

#[test]
fn a_file_with_nothing_to_draw_bakes_and_exports() {
    let mut gltf = Gltf::default();
    gltf.mesh("unplaced", &[shapes::cube()]);
    let baked = bake(&gltf);
    assert!(baked.asset.meshes.is_empty());
    assert_says(baked.warnings.join("\n"), &["unplaced"]);
    assert!(export(&baked, 0).placements().is_empty());
}

#[test]
fn a_chain_of_100_000_nodes_works() {
    let mut gltf = Gltf::of(&shapes::square(1));
    for child in 0..100_000 {
        gltf.add(
            "nodes",
            json!({"children": [child], "translation": [1, 0, 0]}),
        );
    }
    gltf.json["scenes"][0]["nodes"][0] = 100_000.into();
    assert_eq!(
        export(&bake(&gltf), 0).placements(),
        [(0, Mat4::from_translation(Vec3::X * 1e5))]
    );
}

#[test]
fn mirrored_sheared_and_instanced_placements_survive() {
    let source = features::scene();
    let mut expected: Vec<Mat4> = source
        .placements()
        .iter()
        .map(|placement| placement.1)
        .collect();
    let row = expected.pop().unwrap();
    expected.extend([1.0, 2.0].map(|z| row * Mat4::from_translation(Vec3::Z * z)));

    let baked = bake(&source);
    let (asset, exported) = (&baked.asset, export(&baked, 0));
    assert_eq!(asset.meshes.len(), 1);
    let worlds = asset
        .nodes
        .iter()
        .zip(world_transforms(&asset.nodes, &asset.floats));
    let in_file: Vec<Mat4> = worlds
        .filter(|(node, _)| node.mesh != NONE)
        .map(|(_, world)| world.into())
        .collect();
    for found in [
        in_file,
        exported
            .placements()
            .iter()
            .map(|placement| placement.1)
            .collect(),
    ] {
        assert_eq!(found.len(), expected.len());
        assert!(
            found
                .iter()
                .zip(&expected)
                .all(|(a, b)| a.abs_diff_eq(*b, 1e-5)),
            "{found:?}"
        );
    }
    // glTF does not allow a sheared matrix.
    assert!(
        exported.json["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .all(|node| node.get("matrix").is_none())
    );
}

#[test]
fn cameras_lights_extras_and_unknown_extensions_are_kept() {
    let mut source = features::scene();
    source.json["extensionsUsed"] = json!(["KHR_lights_punctual", "ACME_physics"]);
    source.json["nodes"][1]["extensions"]["ACME_physics"] = json!({"mass": 2});
    let baked = bake(&source);
    let metadata = &baked.asset.metadata;
    assert_eq!(
        names(&metadata.nodes),
        ["root", "mirrored", "sheared", "row", "", "", "eye", "plan"]
    );
    assert_eq!(metadata.nodes[0].extras, r#"{"spawn":true}"#);
    assert_eq!(
        metadata.nodes[1].extensions,
        r#"{"ACME_physics":{"mass":2}}"#
    );
    assert_eq!(metadata.primitives[0].2.extras, r#"{"solid":1}"#);
    let lens = Projection::Perspective {
        y_fov: 1.25,
        aspect: None,
        near: 0.5,
        far: Some(100.0),
    };
    assert_eq!(
        (metadata.cameras[0].node, metadata.cameras[0].projection),
        (6, lens)
    );
    assert_eq!(
        metadata.lights[0].kind,
        LightKind::Spot {
            inner_angle: 0.0,
            outer_angle: 0.5
        }
    );
    assert_eq!(baked.warnings.len(), 1);
    assert_says(&baked.warnings[0], &["ACME_physics"]);

    let again = import(&export(&bake(&features::scene()), 0)).scene.metadata;
    let kept = |metadata: &wsg_formats::Metadata| {
        let cameras: Vec<_> = metadata
            .cameras
            .iter()
            .map(|camera| camera.projection)
            .collect();
        let lights: Vec<_> = metadata
            .lights
            .iter()
            .map(|light| (light.kind, light.color, light.range))
            .collect();
        (
            cameras,
            lights,
            metadata.asset.clone(),
            metadata.scene.clone(),
            metadata.primitives.clone(),
        )
    };
    assert_eq!(kept(&again), kept(metadata));
}

#[test]
fn a_hidden_node_keeps_its_place_but_draws_and_lights_nothing() {
    let mut gltf = features::scene();
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    for (node, placements, lights) in [(1, 3, 2), (4, 3, 1), (0, 0, 0)] {
        gltf.json["nodes"][node]["extensions"]["KHR_node_visibility"] = json!({"visible": false});
        let scene = import(&gltf).scene;
        let drawn = scene.nodes.iter().filter(|node| node.mesh != NONE);
        assert_eq!(
            (drawn.count(), scene.metadata.lights.len()),
            (placements, lights)
        );
        assert_eq!(scene.metadata.cameras.len(), 2);
    }
}
