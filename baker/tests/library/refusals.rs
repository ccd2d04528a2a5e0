//! Broken, foreign and oversized input.

use serde_json::{Value, json};
use wsg_bake::{Baker, Model, Options};
use wsg_formats::BakedFile;
use wsg_tests::{Gltf, features, models, shapes};

use crate::{assert_says, import, try_import, with_file};

fn refusal(bytes: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    std::fs::write(&path, bytes).unwrap();
    Baker::new(&Options::default())
        .bake_file(path)
        .unwrap_err()
        .to_string()
}

#[test]
fn other_kinds_of_file_are_named() {
    for (bytes, phrase) in [
        (
            &b"version https://git-lfs.github.com/spec/v1\n"[..],
            "Git LFS pointer",
        ),
        (
            br#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#,
            "glTF 1.0",
        ),
        (b"glTF\x01\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0", "glTF 1.0"),
        (
            br#"{"asset": {"version": "3.0"}}"#,
            "\"3.0\" is not supported",
        ),
        (b"Kaydara FBX Binary  \0\x1a\0", "FBX"),
        (b"; FBX 7.4.0 project file\n", "FBX"),
        (b"# Blender\r\no Cube\r\nv 1 1 1\r\n", "OBJ"),
        (br#"{"name": "package"}"#, "not glTF"),
        (b"", "empty"),
        (
            br#"{"asset": {"version": "2.0"}, "extensionsRequired": ["ACME_gizmo"]}"#,
            "ACME_gizmo",
        ),
        (
            br#"{"asset": {"version": "2.0"}, "nodes": [{}, {"mesh": 1.5}]}"#,
            "nodes[1].mesh",
        ),
        (
            br#"{"asset": {"version": "2.0"}, "nodes": [{"scale": [1e39, 1, 1]}]}"#,
            "nodes[0].scale",
        ),
    ] {
        assert_says(refusal(bytes), &["model.glb", phrase]);
    }
}

#[test]
fn every_truncation_is_refused() {
    let gltf = Gltf::of(&shapes::square(1));
    for bytes in [gltf.to_glb(), gltf.to_text(None).into_bytes()] {
        for length in (4..bytes.len()).step_by(3) {
            assert_says(refusal(&bytes[..length]), &["model.glb", "export"]);
        }
    }
}

#[test]
fn a_broken_part_is_named() {
    for (pointer, value, phrases) in [
        (
            "/accessors/0/count",
            json!(3),
            &["mesh 0 \"mesh\", primitive 0", "index 3 is out of range"][..],
        ),
        (
            "/accessors/0/count",
            json!(5),
            &["POSITION", "accessor 0", "overrun"],
        ),
        (
            "/accessors/1/count",
            json!(2),
            &["NORMAL", "2 elements where 4"],
        ),
        (
            "/accessors/0/type",
            json!("VEC2"),
            &["POSITION", "2 components where 3"],
        ),
        (
            "/accessors/0/componentType",
            json!(1),
            &["not a component type"],
        ),
        (
            "/bufferViews/0/byteLength",
            json!(9000),
            &["buffer view 0", "buffer 0"],
        ),
        (
            "/meshes/0/primitives/0/indices",
            json!(77),
            &["no accessor 77"],
        ),
        (
            "/meshes/0/primitives/0/mode",
            json!(7),
            &["not a primitive mode"],
        ),
        ("/nodes/0", json!({"mesh": 4}), &["node 0", "no mesh 4"]),
        (
            "/nodes",
            json!([{"children": [1]}, {"children": [0]}]),
            &["cycle"],
        ),
        (
            "/nodes",
            json!([{"children": [1, 2]}, {"children": [2]}, {}]),
            &["node 2", "one parent"],
        ),
        (
            "/nodes",
            json!([{"children": [1], "scale": [1e30, 1, 1]}, {"scale": [1e30, 1, 1]}]),
            &["node 1", "not finite"],
        ),
        ("/scene", json!(2), &["no scene 2"]),
    ] {
        let mut gltf = Gltf::of(&shapes::square(1));
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_says(refusal(&gltf.to_glb()), phrases);
    }
    let mut square = shapes::square(1);
    square.positions[2][1] = f32::NAN;
    assert_says(
        refusal(&Gltf::of(&square).to_glb()),
        &["model.glb", "\"mesh\"", "not finite"],
    );
}

#[test]
fn a_tiny_file_cannot_claim_much() {
    let zeros = |count: u64| json!({"componentType": 5126, "type": "VEC3", "count": count});
    for count in [4_000_000_000, 100_000_000] {
        let mut gltf = Gltf::default();
        gltf.add("accessors", zeros(count));
        gltf.add(
            "meshes",
            json!({"primitives": [{"attributes": {"POSITION": 0}}]}),
        );
        gltf.place(json!({"mesh": 0}));
        assert_says(try_import(&gltf).unwrap_err(), &["mesh 0", "limit"]);

        let mut gltf = Gltf::of(&shapes::square(1));
        let scales = gltf.add("accessors", zeros(count));
        gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] =
            json!({"attributes": {"SCALE": scales}});
        assert_says(try_import(&gltf).unwrap_err(), &["node 0", "limit"]);
    }
}

#[test]
fn channels_that_move_nothing_still_count_for_each_instance() {
    let mut gltf = Gltf::of(&shapes::square(1));
    let zeros = json!({"componentType": 5126, "type": "VEC3", "count": 100_000});
    let instancing = json!({"attributes": {"TRANSLATION": gltf.add("accessors", zeros)}});
    gltf.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] = instancing;
    gltf.clip("idle", (0, "weights"), "STEP", &[0.0], &[[0.0]]);
    gltf.json["animations"] = vec![gltf.json["animations"][0].clone(); 200].into();
    assert_says(try_import(&gltf).unwrap_err(), &["channel 0", "limit"]);
}

#[test]
fn corrupt_json_is_called_so_however_deep_it_is() {
    let nested = "[".repeat(200_000);
    for (rest, phrase) in [
        (r#""nodes": [{"mesh" 0}]}"#.into(), "corrupt"),
        (r#""nodes": [{}}]}"#.into(), "corrupt"),
        (format!(r#""extras": {nested}}}"#), "corrupt"),
        (format!(r#""unknown": {nested}}}"#), "corrupt"),
        (format!(r#""extras": {nested}"#), "truncated"),
        (
            format!(r#""nodes": [{{"mesh": true, "a": {nested}}}]}}"#),
            "nodes[0].mesh",
        ),
    ] {
        let text = format!(r#"{{"asset": {{"version": "2.0"}}, {rest}"#);
        assert_says(refusal(text.as_bytes()), &[phrase, "line 1"]);
    }
    assert_says(refusal(&[0; 64]), &["only padding"]);
}

#[test]
fn a_model_in_memory_with_an_index_to_nowhere_is_refused() {
    type Change = fn(&mut Model);
    let cases: [(Change, &str); 6] = [
        (|model| model.scene.nodes[0].mesh = 1, "node 0: its mesh"),
        (
            |model| model.scene.nodes[1].matrix = 9999,
            "node 1: its floats",
        ),
        (|model| model.scene.joints[2].node = 9, "joint 2: its node"),
        (
            |model| model.scene.channels[0].key_count = 9999,
            "channel 0: its keys",
        ),
        (
            |model| model.meshes[0].primitives[0].material = 0,
            "no material 0",
        ),
        (
            |model| model.meshes[0].primitives[0].influences[0].joints = [7; 4],
            "too few joints",
        ),
    ];
    let (clean, options) = (import(&models::bending_cylinder(2)), Options::default());
    Baker::new(&options).bake(clean.clone()).unwrap();
    for (change, phrase) in cases {
        let mut model = clean.clone();
        change(&mut model);
        assert_says(Baker::new(&options).bake(model).unwrap_err(), &[phrase]);
    }
}

/// Replaces about one value in `odds` with another that a broken exporter might write.
fn mutate(value: &mut Value, rng: &mut fastrand::Rng, odds: u32) {
    if rng.u32(..odds) == 0 {
        let choices = [
            json!(0),
            json!(1),
            json!(2),
            json!(5),
            json!(-1),
            json!(1e30),
            json!(5121),
            json!([]),
            json!({}),
            json!(null),
        ];
        *value = rng.choice(choices).unwrap();
    } else if let Value::Array(items) = value {
        items.iter_mut().for_each(|item| mutate(item, rng, odds));
    } else if let Value::Object(fields) = value {
        fields
            .values_mut()
            .for_each(|field| mutate(field, rng, odds));
    }
}

#[test]
fn a_damaged_model_is_refused_or_bakes_to_a_readable_file() {
    let (mut rng, mut baked_count) = (fastrand::Rng::with_seed(5), 0);
    for (name, clean) in features::all() {
        for _ in 0..200 {
            let mut gltf = clean.clone();
            gltf.json
                .as_object_mut()
                .unwrap()
                .values_mut()
                .for_each(|list| mutate(list, &mut rng, 150));
            if let Ok(baked) = with_file(&gltf, |path| {
                Baker::new(&Options::default()).bake_file(path)
            }) {
                let bytes = baked.encode().to_bytes();
                let file = BakedFile::parse(&bytes)
                    .unwrap_or_else(|error| panic!("{name}: {error}: {}", gltf.json));
                wsg_bake::export_glb(&file, 1).unwrap();
                baked_count += 1;
            }
        }
    }
    assert!(baked_count > 300);
}
