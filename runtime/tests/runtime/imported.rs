//! A picture of each glTF feature, through the baker with its default options.

use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};
use wsg_runtime::formats::Geometry;
use wsg_tests::{Gltf, pictures};

use crate::{shapes::*, support::*};

fn show(stage: &mut Stage, gltf: &Gltf) -> Picture {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.glb");
    gltf.write(&path);
    let baked = wsg_bake::Baker::new(&Default::default()).bake_file(path);
    stage.show(&baked.unwrap().asset)
}

fn square(geometry: Geometry, material: Value) -> Gltf {
    let mut gltf = Gltf::of(&with_material(geometry, 0));
    gltf.add("materials", material);
    gltf
}

/// Red, green, blue and see-through white, in reading order, and of a size that blocks do not fit.
fn flag(geometry: Geometry, format: ImageFormat) -> Gltf {
    let picture = RgbaImage::from_fn(62, 70, |x, y| {
        let quarter = (x / 31 + y / 35 * 2) as usize;
        let [r, g, b] = [RED, GREEN, BLUE, WHITE][quarter];
        Rgba([r, g, b, if quarter == 3 { 64 } else { 255 }])
    });
    let material = json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
        "extensions": {"KHR_materials_unlit": {}},
    });
    let mut gltf = square(geometry, material);
    gltf.texture(&pictures::encode(&picture, format));
    gltf
}

/// A flag with `value` as the `key` of the object at `pointer`.
fn flag_with(pointer: &str, key: &str, value: Value) -> Gltf {
    let mut gltf = flag(quad(), ImageFormat::Png);
    gltf.json.pointer_mut(pointer).unwrap()[key] = value;
    gltf
}

#[track_caller]
fn assert_quarters(stage: &mut Stage, gltf: &Gltf, expected: [[u8; 3]; 4]) {
    let quarters = show(stage, gltf).quarters().into_iter().zip(expected);
    quarters.for_each(|(found, expected)| assert_near(found, expected));
}

#[test]
fn images_uv_sets_transforms_and_vertex_colours() {
    const MAP: &str = "/materials/0/pbrMetallicRoughness/baseColorTexture";
    let stage = &mut Stage::new(&full());
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        assert_quarters(stage, &flag(quad(), format), [RED, GREEN, BLUE, WHITE]);
    }
    let shift = json!({"KHR_texture_transform": {"offset": [0.5, 0]}});
    let mut shifted = flag_with(MAP, "extensions", shift);
    assert_quarters(stage, &shifted, [GREEN, RED, WHITE, BLUE]);
    let clamped = shifted.add("samplers", json!({"wrapS": 33071}));
    shifted.json["textures"][0]["sampler"] = clamped.into();
    assert_quarters(stage, &shifted, [GREEN, GREEN, WHITE, WHITE]);

    let mut geometry = quad();
    geometry.uvs[1] = (geometry.uvs[0].iter().map(|&[u, v]| [u, 1.0 - v])).collect();
    geometry.colors = vec![[1.0, 0.0, 1.0, 1.0]; 4];
    let mut second = flag(geometry, ImageFormat::Png);
    second.json.pointer_mut(MAP).unwrap()["texCoord"] = 1.into();
    assert_quarters(stage, &second, [BLUE, [255, 0, 255], RED, BLACK]);
}

#[test]
fn alpha_modes_and_sides() {
    let stage = &mut Stage::new(&full());
    let mut masked = flag_with("/materials/0", "alphaMode", "MASK".into());
    assert_quarters(stage, &masked, [RED, GREEN, BLUE, BLACK]);
    masked.json["materials"][0]["alphaCutoff"] = 0.2.into();
    assert_quarters(stage, &masked, [RED, GREEN, BLUE, WHITE]);
    let blended = flag_with("/materials/0", "alphaMode", "BLEND".into());
    assert_quarters(stage, &blended, [RED, GREEN, BLUE, [137; 3]]);

    let mut turned = flag_with("/nodes/0", "rotation", json!([0, 1, 0, 0]));
    assert_quarters(stage, &turned, [BLACK; 4]);
    turned.json["materials"][0]["doubleSided"] = true.into();
    assert_quarters(stage, &turned, [GREEN, RED, WHITE, BLUE]);
}

#[test]
fn mirrors_instances_strips_and_fans() {
    let stage = &mut Stage::new(&full());
    let mirrored = flag_with("/nodes/0", "scale", json!([-1, 1, 1]));
    assert_quarters(stage, &mirrored, [GREEN, RED, WHITE, BLUE]);

    let mut twice = flag(quad(), ImageFormat::Png);
    let places = twice.floats(&[[-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]]);
    twice.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"] =
        json!({"attributes": {"TRANSLATION": places}});
    assert_quarters(stage, &twice, [BLACK, BLUE, GREEN, BLACK]);

    let corner = |x: f32, y: f32| quad().positions.iter().position(|&p| p == [x, y, 0.0]);
    let [a, b, c, d] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|(x, y)| corner(x, y).unwrap() as u32);
    for (mode, indices) in [(5, vec![a, b, d, c]), (6, vec![a, b, c, d])] {
        let mut gltf = flag(Geometry { indices, ..quad() }, ImageFormat::Png);
        gltf.json["meshes"][0]["primitives"][0]["mode"] = mode.into();
        assert_quarters(stage, &gltf, [RED, GREEN, BLUE, WHITE]);
    }
}

#[test]
fn each_map_and_material_extension_looks_like_its_plain_equal() {
    let stage = &mut Stage::new(&full());
    let map = json!({"index": 0});
    let clay =
        json!({"baseColorFactor": [0.6, 0.3, 0.1, 1], "metallicFactor": 0, "roughnessFactor": 0.6});
    let mut look = |geometry: Geometry, mut material: Value, texel: [u8; 4]| {
        let factors = material.as_object_mut().unwrap();
        factors
            .entry("pbrMetallicRoughness")
            .or_insert(clay.clone());
        let mut gltf = square(geometry, material);
        gltf.texture(&pictures::png(&pictures::solid(8, 8, texel)));
        show(stage, &gltf).center()
    };
    let plain = look(quad(), json!({}), [0; 4]);
    let packed = json!({"baseColorFactor": [0.6, 0.3, 0.1, 1], "metallicRoughnessTexture": map});
    let glossy = json!({"KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [0.6, 0.3, 0.1, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.4,
    }});
    for material in [
        json!({"pbrMetallicRoughness": packed}),
        json!({"pbrMetallicRoughness": {}, "extensions": glossy}),
    ] {
        assert_near(look(quad(), material, [0, 153, 0, 255]), plain);
    }
    let occluded = look(quad(), json!({"occlusionTexture": map}), [0, 255, 255, 255]);
    assert!(occluded[0] + 15 < plain[0]);

    let glowing = look(quad(), json!({"emissiveFactor": [0, 0, 0.4]}), [0; 4]);
    let strong = json!({
        "emissiveFactor": [0.1, 0.1, 0.1], "emissiveTexture": map,
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    });
    assert_near(look(quad(), strong, [0, 0, 255, 255]), glowing);
    assert!(glowing[2] > plain[2] + 50);

    let tilted = Geometry {
        normals: vec![[0.48, 0.6, 0.64]; 4],
        ..quad()
    };
    let tilted = look(tilted, json!({}), [0; 4]);
    let bumpy = json!({"normalTexture": map});
    assert_near(look(quad(), bumpy, [189, 204, 209, 255]), tilted);
    assert!(tilted[0] > plain[0] + 20);
}
