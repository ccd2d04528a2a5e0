//! Materials, in and out.

use serde_json::{Value, json};
use wsg_formats::{AlphaMode, Filter, Geometry, Material, Sampler, Slot, Wrap};
use wsg_tests::{Gltf, features, pictures, shapes};

use crate::{assert_says, bake, export, import};

/// A square with the material that `build` gives.
pub fn square_with(build: impl FnOnce(&mut Gltf) -> Value) -> Gltf {
    let mut gltf = Gltf::of(&Geometry {
        material: 0,
        ..shapes::square(1)
    });
    let material = build(&mut gltf);
    gltf.add("materials", material);
    gltf
}

#[test]
fn every_field_is_baked_and_exported() {
    let baked = bake(&features::materials());
    let [leaf, lamp, sign] = baked.asset.materials[..] else {
        panic!("three materials")
    };
    assert_eq!(
        (leaf.alpha_mode(), leaf.alpha_cutoff, leaf.flags),
        (AlphaMode::Mask, 0.25, Material::DOUBLE_SIDED)
    );
    let map = leaf.texture(Slot::BaseColor).unwrap();
    assert_eq!(
        (map.offset, map.rotation, map.scale),
        ([0.5, 0.25], 1.5, [2.0, 3.0])
    );
    let sampler = Sampler {
        mag_filter: Filter::Nearest as u32,
        min_filter: Filter::Linear as u32,
        mip_filter: Filter::Off as u32,
        wrap: [Wrap::Clamp as u32, Wrap::Mirror as u32],
    };
    assert_eq!(baked.asset.samplers[map.sampler as usize], sampler);
    assert_eq!(
        (lamp.base_color, lamp.metallic, lamp.roughness),
        ([0.25, 0.5, 0.75, 0.5], 0.25, 0.75)
    );
    assert_eq!(
        (lamp.alpha_mode(), lamp.emissive, lamp.emissive_strength),
        (AlphaMode::Blend, [1.0, 0.5, 0.0], 4.0)
    );
    assert_eq!(sign.flags, Material::UNLIT);
    assert_eq!(
        baked.asset.metadata.materials[1].extensions,
        r#"{"KHR_materials_ior":{"ior":1.25}}"#
    );

    let again = bake(&export(&baked, 0)).asset;
    assert_eq!(
        (again.materials, again.samplers),
        (baked.asset.materials, baked.asset.samplers)
    );
    assert_eq!(again.metadata.materials, baked.asset.metadata.materials);
}

#[test]
fn exported_maps_have_their_channels_where_gltf_expects_them() {
    let source = wsg_tests::models::textured_cube(64);
    let exported = export(&bake(&source), 0);
    for (pointer, channels) in [
        ("/materials/0/pbrMetallicRoughness/baseColorTexture", 0..4),
        (
            "/materials/0/pbrMetallicRoughness/metallicRoughnessTexture",
            1..3,
        ),
        ("/materials/0/normalTexture", 0..3),
    ] {
        let [before, after] =
            [&source, &exported].map(|gltf| gltf.picture(gltf.json.pointer(pointer).unwrap()));
        let gaps = before
            .pixels()
            .zip(after.pixels())
            .flat_map(|(a, b)| channels.clone().map(|i| a[i].abs_diff(b[i])));
        assert!(gaps.max().unwrap() <= 8, "{pointer}");
    }
}

#[test]
fn a_third_uv_set_takes_a_free_place() {
    let mut gltf = square_with(|gltf| {
        let texture = gltf.texture(&pictures::png(&pictures::solid(4, 4, [9; 4])));
        json!({"emissiveTexture": {"index": texture}, "occlusionTexture": {"index": texture, "texCoord": 2}})
    });
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_2"] =
        gltf.floats(&[[0.5, 0.75]; 4]).into();
    let model = import(&gltf);
    assert_eq!(
        model.scene.materials[0]
            .texture(Slot::Occlusion)
            .unwrap()
            .uv_set,
        1
    );
    assert_eq!(model.meshes[0].primitives[0].uvs[1], [[0.5, 0.75]; 4]);
}

#[test]
fn specular_glossiness_factors_are_converted() {
    let convert = |factors: Value| {
        let gltf = square_with(
            |_| json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": factors}}),
        );
        import(&gltf).scene.materials[0]
    };
    let paint = convert(
        json!({"diffuseFactor": [0.5, 0, 0, 0.5], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75}),
    );
    assert_eq!(
        (paint.base_color, paint.metallic, paint.roughness),
        ([0.5, 0.0, 0.0, 0.5], 0.0, 0.25)
    );
    let gold = convert(json!({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25]}));
    assert!(
        gold.metallic > 0.999 && (gold.base_color[1] - 0.75).abs() < 1e-3,
        "{gold:?}"
    );
}

#[test]
fn specular_glossiness_maps_are_converted_texel_by_texel() {
    let gltf = square_with(|gltf| {
        let diffuse = pictures::checker(8, 4, [[200, 0, 0, 255], [0, 0, 0, 255]]);
        let specular = pictures::checker(16, 8, [[56, 56, 56, 55], [250, 200, 100, 255]]);
        let [diffuse, specular] = [diffuse, specular]
            .map(|picture| json!({"index": gltf.texture(&pictures::png(&picture))}));
        let maps = json!({"diffuseTexture": diffuse, "specularGlossinessTexture": specular});
        json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": maps}})
    });
    let exported = export(&bake(&gltf), 0);
    let pbr = &exported.json["materials"][0]["pbrMetallicRoughness"];
    for (map, paint, gold) in [
        ("baseColorTexture", [200, 0, 0], [250, 200, 100]),
        ("metallicRoughnessTexture", [255, 200, 0], [255, 0, 255]),
    ] {
        let picture = exported.picture(&pbr[map]);
        for (found, expected) in [(picture[(1, 1)], paint), (picture[(14, 1)], gold)] {
            assert!(
                found
                    .0
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| a.abs_diff(b) <= 3),
                "{map}: {found:?}"
            );
        }
    }
}

#[test]
fn what_the_scene_does_not_use_is_neither_read_nor_kept() {
    let mut gltf = square_with(|_| json!({"name": "used"}));
    let texture = gltf.external_texture("absent.png");
    gltf.add(
        "materials",
        json!({"name": "spare", "emissiveTexture": {"index": texture}}),
    );
    let baked = bake(&gltf);
    assert_eq!(baked.asset.materials.len(), 1);
    assert_says(&baked.warnings[0], &["spare", "left out"]);
}
