//! What the files of format version 1 hold. A change that fails here breaks files that games ship.

use wsg_formats::{
    AlphaMode, Asset, BakedFile, Filter, Geometry, ImageFormat, Interpolation, LightKind, Material,
    NONE, Projection, Property, Slot, Topology, Wrap, world_transforms,
};

use crate::{FIXTURES, fixture};

fn asset(name: &str) -> Asset<'static> {
    BakedFile::parse(Box::leak(Box::new(fixture(name))))
        .unwrap()
        .to_asset()
        .unwrap()
}

fn finest(asset: &Asset) -> Vec<Geometry> {
    asset.meshes[0].levels[0].unpack(asset.meshes[0].targets.len())
}

fn vertex_at(geometry: &Geometry, position: [f32; 3]) -> usize {
    geometry
        .positions
        .iter()
        .position(|&other| other == position)
        .unwrap()
}

#[test]
fn the_writer_gives_back_the_same_bytes() {
    for name in FIXTURES.into_iter().filter(|&name| name != "compressed") {
        assert!(asset(name).encode().to_bytes() == fixture(name), "{name}");
    }
}

#[test]
fn empty() {
    let Asset {
        meshes,
        nodes,
        provenance,
        ..
    } = asset("empty");
    assert!(meshes.is_empty() && nodes.is_empty());
    assert_eq!(provenance.baker, "0.1.0");
}

#[test]
fn levels_plain_and_compressed() {
    let plain = asset("levels");
    let mesh = &plain.meshes[0];
    let counts: Vec<_> = mesh
        .levels
        .iter()
        .map(|level| (level.triangle_count(), level.vertex_count()))
        .collect();
    assert_eq!(counts, [(108, 56), (48, 26), (12, 8)]);
    assert!(mesh.levels[0].error == 0.0 && mesh.levels.is_sorted_by(|a, b| a.error < b.error));
    assert!((0.9..1.2).contains(&mesh.sphere.radius));
    assert_eq!(plain.metadata.meshes[0].name, "rock");
    assert!(
        BakedFile::parse(&fixture("compressed"))
            .unwrap()
            .is_compressed()
    );
    assert_eq!(asset("compressed").meshes, plain.meshes);
}

#[test]
fn attributes() {
    let [narrow, wide, points] = &finest(&asset("attributes"))[..] else {
        panic!("three primitives")
    };
    let at = vertex_at(narrow, [1.0, -1.0, 0.0]);
    assert_eq!(
        (narrow.normals[at], narrow.tangents[at]),
        ([0.0, 0.0, 1.0], [1.0, 0.0, 0.0, -1.0])
    );
    assert_eq!(
        (narrow.uvs[0][at], narrow.uvs[1][at], narrow.colors[at]),
        ([1.0, 1.0], [0.5, 1.5], [1.0, 0.2, 0.0, 1.0])
    );
    let at = vertex_at(wide, [1.0, -1.0, 0.0]);
    assert_eq!((wide.topology, wide.indices.len()), (Topology::Lines, 6));
    assert_eq!([wide.uvs[0][at], wide.uvs[1][at]], [[100.5, -300.25]; 2]);
    assert_eq!(wide.colors[at][0], 66.0 / 65535.0);
    assert_eq!(
        (points.topology, points.indices.len()),
        (Topology::Points, 3)
    );
}

#[test]
fn materials() {
    use ImageFormat::*;
    let asset = asset("materials");
    let [leaf, lamp, sign] = asset.materials[..] else {
        panic!("three materials")
    };
    assert_eq!(
        (leaf.alpha_mode(), leaf.alpha_cutoff, leaf.flags),
        (AlphaMode::Mask, 0.25, Material::DOUBLE_SIDED)
    );
    assert_eq!(leaf.textures.map(|map| map.image), [0, 1, 2, 3, NONE]);
    let map = leaf.textures[Slot::BaseColor as usize];
    assert_eq!(
        (map.sampler, map.offset, map.rotation, map.scale),
        (0, [0.5, 0.25], 1.5, [2.0, 3.0])
    );
    assert_eq!(
        (asset.samplers[0].mip_filter, asset.samplers[0].wrap[1]),
        (Filter::Off as u32, Wrap::Mirror as u32)
    );
    assert_eq!(
        (lamp.base_color, lamp.metallic, lamp.roughness),
        ([0.25, 0.5, 0.75, 0.5], 0.25, 0.75)
    );
    assert_eq!(
        (lamp.emissive, lamp.emissive_strength, sign.flags),
        ([1.0, 0.5, 0.0], 4.0, Material::UNLIT)
    );
    assert_eq!(
        asset.metadata.materials[1].extensions,
        r#"{"KHR_materials_ior":{"ior":1.25}}"#
    );

    let summary = |data: &wsg_formats::ImageData| {
        let last = data.decode(&data.image.mips().last().unwrap());
        (
            data.image.format(),
            data.image.width,
            data.image.mip_count,
            last,
        )
    };
    let expected = [
        (Bc7Srgb, 8, 4, [40, 180, 60, 67]),
        (Bc5, 4, 3, [48, 51, 0, 255]),
        (Bc5, 8, 4, [128, 128, 0, 255]),
        (Bc4, 4, 3, [142, 0, 0, 255]),
        (Bc7, 4, 3, [208, 123, 195, 255]),
        (Rgba8Srgb, 3, 2, [73, 191, 118, 255]),
        (Rgba8, 2, 2, [71, 200, 118, 255]),
    ];
    let expected = expected.map(|(format, side, mips, texel)| (format, side, mips, texel.to_vec()));
    assert_eq!(
        asset.images.iter().map(summary).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn scene() {
    let Asset {
        nodes,
        floats,
        metadata,
        ..
    } = asset("scene");
    assert_eq!(
        nodes.iter().map(|node| node.parent).collect::<Vec<_>>(),
        [NONE, 0, 0, 0, 3, 3, 0, 0]
    );
    assert_eq!(
        (nodes[1].mesh, nodes[1].rotation, nodes[1].scale),
        (0, [0.0, 0.6, 0.0, 0.8], [-1.0, 1.0, 2.0])
    );
    let sheared = world_transforms(&nodes, &floats)[2].to_cols_array();
    assert_eq!(
        sheared,
        [1.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0, 1.0, 5.0, 7.0, 9.0]
    );
    assert_eq!(
        [
            &metadata.asset.name,
            &metadata.scene.name,
            &metadata.nodes[7].name
        ],
        ["CC0", "yard", "plan"]
    );
    assert_eq!(
        [&metadata.nodes[0].extras, &metadata.primitives[0].2.extras],
        [r#"{"spawn":true}"#, r#"{"solid":1}"#]
    );
    let lens = Projection::Perspective {
        y_fov: 1.25,
        aspect: None,
        near: 0.5,
        far: Some(100.0),
    };
    let plan = Projection::Orthographic {
        half_size: [2.0, 3.0],
        near: 0.0,
        far: 10.0,
    };
    assert_eq!(
        [0, 1].map(|index| metadata.cameras[index].projection),
        [lens, plan]
    );
    let [torch, sun] = &metadata.lights[..] else {
        panic!("two lights")
    };
    assert_eq!(
        (torch.node, torch.intensity, torch.range),
        (6, 20.0, Some(8.0))
    );
    assert_eq!(
        torch.kind,
        LightKind::Spot {
            inner_angle: 0.0,
            outer_angle: 0.5
        }
    );
    assert_eq!(
        (sun.kind, sun.color),
        (LightKind::Directional, [1.0, 0.5, 0.25])
    );
}

#[test]
fn skin() {
    let asset = asset("skin");
    assert_eq!(
        (
            asset.nodes[0].skin,
            asset.skins[0].joints(),
            asset.meshes[0].joint_bounds.len()
        ),
        (0, 0..3, 3)
    );
    assert_eq!(
        (asset.joints[2].node, &asset.joints[2].joint_from_mesh[9..]),
        (3, &[0.0, -2.0, 0.0][..])
    );
    let tube = &finest(&asset)[0];
    let middle = tube.influences[vertex_at(tube, [0.0, 1.5, 0.25])];
    assert_eq!(
        (middle.joints[0], middle.weights),
        (1, [1.0, 0.0, 0.0, 0.0])
    );
    let channel = asset.channels[0];
    assert_eq!(
        (channel.node, channel.property(), channel.width),
        (2, Property::Rotation, 4)
    );
    assert_eq!(
        (
            &asset.metadata.clips[0].name[..],
            &asset.floats[channel.times()]
        ),
        ("bend", &[0.0, 1.0][..])
    );
}

#[test]
fn morph() {
    let asset = asset("morph");
    let (target, square) = (asset.meshes[0].targets[0], &finest(&asset)[0]);
    assert_eq!(
        (
            target.weight,
            target.reach,
            asset.floats[asset.nodes[0].weights as usize]
        ),
        (0.25, 0.5, 0.75)
    );
    assert_eq!(
        square.targets[0].positions[vertex_at(square, [0.0; 3])],
        [0.0, 0.0, 0.5]
    );
    let kinds: Vec<_> = asset
        .channels
        .iter()
        .map(|channel| (channel.property(), channel.interpolation()))
        .collect();
    use {Interpolation::*, Property::*};
    assert_eq!(
        kinds,
        [(Weights, Linear), (Translation, Step), (Scale, Cubic)]
    );
    assert_eq!(
        (
            asset.clips[2].duration,
            &asset.floats[asset.channels[2].values()][12..15]
        ),
        (2.0, &[2.0; 3][..])
    );
}
