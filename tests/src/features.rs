//! A tiny model for each feature of the baked format.

use serde_json::json;
use wsg_formats::{Geometry, Topology};

use crate::{Gltf, models, pictures, shapes};

/// Each model with its name.
pub fn all() -> Vec<(&'static str, Gltf)> {
    vec![
        ("empty", Gltf::default()),
        ("levels", levels()),
        ("attributes", attributes()),
        ("materials", materials()),
        ("scene", scene()),
        ("skin", models::bending_cylinder(2)),
        ("morph", morph()),
    ]
}

/// A rock with three authored levels.
pub fn levels() -> Gltf {
    let mut gltf = Gltf::default();
    for (level, side) in [3, 2, 1].into_iter().enumerate() {
        let name = format!("rock_LOD{level}");
        let mesh = gltf.mesh(&name, &[shapes::rock(side)]);
        gltf.place(json!({"name": name, "mesh": mesh}));
    }
    gltf
}

/// Triangles with narrow attributes, lines with wide ones, and bare points.
pub fn attributes() -> Gltf {
    let square = shapes::square(1);
    let narrow = Geometry {
        tangents: vec![[1.0, 0.0, 0.0, -1.0]; 4],
        uvs: [
            square.uvs[0].clone(),
            vec![[0.25, -0.5], [0.5, -0.5], [0.25, 1.5], [0.5, 1.5]],
        ],
        colors: vec![[1.0, 0.2, 0.0, 1.0]; 4],
        ..square.clone()
    };
    let far = vec![[0.0, 0.0], [100.5, 0.0], [0.0, -300.25], [100.5, -300.25]];
    let wide = Geometry {
        topology: Topology::Lines,
        normals: Vec::new(),
        uvs: [far.clone(), far],
        colors: vec![[0.001, 0.5, 0.75, 0.3]; 4],
        indices: vec![0, 1, 1, 3, 3, 2],
        ..square.clone()
    };
    let points = Geometry {
        topology: Topology::Points,
        positions: square.positions,
        indices: vec![0, 1, 2],
        ..Geometry::default()
    };
    let mut gltf = Gltf::default();
    let mesh = gltf.mesh("mixed", &[narrow, wide, points]);
    gltf.place(json!({"mesh": mesh}));
    gltf
}

/// Every slot, image format, alpha mode and flag.
pub fn materials() -> Gltf {
    let mut gltf = Gltf::default();
    let marble = |side, seed| pictures::marble(side, side, seed);
    let maps = [
        pictures::grass(8),
        pictures::bumps(8, 8),
        marble(4, 1),
        marble(4, 2),
        marble(4, 3),
        marble(3, 4),
        marble(2, 5),
    ];
    let [mut color, normal, surface, occlusion, packed, odd, odd_data] =
        maps.map(|picture| json!({"index": gltf.texture(&pictures::png(&picture))}));
    let sampler = json!({"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648});
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", sampler).into();
    color["extensions"]["KHR_texture_transform"] =
        json!({"offset": [0.5, 0.25], "rotation": 1.5, "scale": [2, 3]});
    gltf.json["materials"] = json!([
        {
            "name": "leaf", "alphaMode": "MASK", "alphaCutoff": 0.25, "doubleSided": true,
            "pbrMetallicRoughness": {"baseColorTexture": color, "metallicRoughnessTexture": surface},
            "normalTexture": normal, "occlusionTexture": occlusion,
        },
        {
            "name": "lamp", "alphaMode": "BLEND", "emissiveFactor": [1, 0.5, 0],
            "pbrMetallicRoughness": {
                "baseColorFactor": [0.25, 0.5, 0.75, 0.5], "metallicFactor": 0.25, "roughnessFactor": 0.75,
                "metallicRoughnessTexture": packed,
            },
            "occlusionTexture": packed, "emissiveTexture": odd,
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}, "KHR_materials_ior": {"ior": 1.25}},
        },
        {"name": "sign", "occlusionTexture": odd_data, "extensions": {"KHR_materials_unlit": {}}},
    ]);
    let squares = [0, 1, 2].map(|material| Geometry {
        material,
        ..shapes::square(1)
    });
    let mesh = gltf.mesh("squares", &squares);
    gltf.place(json!({"mesh": mesh}));
    gltf
}

/// A hierarchy with mirrored, sheared and instanced nodes, cameras, lights and extras.
pub fn scene() -> Gltf {
    let mut gltf = Gltf::default();
    let mesh = gltf.mesh("square", &[shapes::square(1)]);
    let places = gltf.floats(&[[0.0, 0.0, 1.0], [0.0, 0.0, 2.0]]);
    let light = |index: usize| json!({"KHR_lights_punctual": {"light": index}});
    gltf.place(json!({"name": "root", "translation": [1, 2, 3], "children": [1, 2, 3, 4, 5], "extras": {"spawn": true}}));
    for node in [
        json!({"name": "mirrored", "mesh": mesh, "scale": [-1, 1, 2], "rotation": [0, 0.6, 0, 0.8]}),
        json!({"name": "sheared", "mesh": mesh, "matrix": [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1]}),
        json!({"name": "row", "mesh": mesh, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}}),
        json!({"name": "eye", "camera": 0, "extensions": light(0)}),
        json!({"name": "plan", "camera": 1, "extensions": light(1)}),
    ] {
        gltf.add("nodes", node);
    }
    gltf.json["cameras"] = json!([
        {"name": "wide", "type": "perspective", "perspective": {"yfov": 1.25, "znear": 0.5, "zfar": 100}},
        {"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 3, "znear": 0, "zfar": 10}},
    ]);
    gltf.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([
        {"name": "torch", "type": "spot", "intensity": 20, "range": 8, "spot": {"outerConeAngle": 0.5}},
        {"type": "directional", "color": [1, 0.5, 0.25]},
    ]);
    gltf.json["meshes"][0]["primitives"][0]["extras"] = json!({"solid": 1});
    gltf.json["scenes"][0]["name"] = "yard".into();
    gltf.json["asset"]["copyright"] = "CC0".into();
    gltf
}

/// A morph target, a node's own weights, and a clip for each interpolation.
pub fn morph() -> Gltf {
    let mut gltf = models::rising_bump(2);
    gltf.json["meshes"][0]["weights"] = json!([0.25]);
    gltf.json["nodes"][0]["weights"] = json!([0.75]);
    gltf.clip(
        "hop",
        (0, "translation"),
        "STEP",
        &[0.0, 0.5],
        &[[0.0; 3], [0.0, 1.0, 0.0]],
    );
    let keys = [[0.0; 3], [1.0; 3], [0.5; 3], [0.0; 3], [2.0; 3], [0.0; 3]];
    gltf.clip("grow", (0, "scale"), "CUBICSPLINE", &[0.0, 2.0], &keys);
    gltf
}
