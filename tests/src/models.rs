//! Whole generated models.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use wsg_formats::Geometry;

use crate::{Gltf, pictures, shapes};

/// A [`shapes::cube`] with a base colour, a normal and a metallic-roughness map of `side` texels.
pub fn textured_cube(side: u32) -> Gltf {
    let mut gltf = Gltf::of(&Geometry {
        material: 0,
        ..shapes::cube()
    });
    let maps = [
        pictures::marble(side, side, 1),
        pictures::bumps(side, 16),
        pictures::marble(side, side, 2),
    ];
    let [color, normal, surface] =
        maps.map(|picture| json!({"index": gltf.texture(&pictures::png(&picture))}));
    let pbr = json!({"baseColorTexture": color, "metallicRoughnessTexture": surface});
    gltf.add(
        "materials",
        json!({"name": "marble", "pbrMetallicRoughness": pbr, "normalTexture": normal}),
    );
    gltf
}

/// A [`shapes::skinned_cylinder`] on nodes 1 to 3. In one second the clip `bend` turns the middle
/// joint 90° about z.
pub fn bending_cylinder(rings: u32) -> Gltf {
    let mut gltf = Gltf::of(&shapes::skinned_cylinder(rings));
    gltf.place(json!({"name": "root", "children": [2]}));
    gltf.add(
        "nodes",
        json!({"name": "middle", "translation": [0, 1, 0], "children": [3]}),
    );
    gltf.add("nodes", json!({"name": "tip", "translation": [0, 1, 0]}));
    let matrices = [0.0, -1.0, -2.0].map(|y| Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let matrices = gltf.floats(&matrices);
    gltf.json["nodes"][0]["skin"] = gltf
        .add(
            "skins",
            json!({"joints": [1, 2, 3], "inverseBindMatrices": matrices}),
        )
        .into();
    let turns =
        [0.0f32, 90.0].map(|degrees| Quat::from_rotation_z(degrees.to_radians()).to_array());
    gltf.clip("bend", (2, "rotation"), "LINEAR", &[0.0, 1.0], &turns);
    gltf
}

/// A [`shapes::morphing_square`]. In one second the clip `rise` takes its weight from 0 to 1.
pub fn rising_bump(side: u32) -> Gltf {
    let mut gltf = Gltf::of(&shapes::morphing_square(side));
    gltf.clip(
        "rise",
        (0, "weights"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0], [1.0]],
    );
    gltf
}

/// `count` different meshes of 192 triangles, on a grid.
pub fn many_meshes(count: u32) -> Gltf {
    let (mut gltf, mut rock) = (Gltf::default(), shapes::rock(4));
    for index in 0..count {
        rock.positions
            .iter_mut()
            .for_each(|position| position[1] *= 1.0 - 0.5 / count as f32);
        let mesh = gltf.mesh(&format!("rock {index}"), std::slice::from_ref(&rock));
        gltf.place(json!({"mesh": mesh, "translation": grid_place(index, count)}));
    }
    gltf
}

/// One small mesh on `count` ordinary nodes.
pub fn many_placements(count: u32) -> Gltf {
    let mut gltf = Gltf::default();
    let mesh = gltf.mesh("rock", &[shapes::rock(4)]);
    for index in 0..count {
        gltf.place(json!({"mesh": mesh, "translation": grid_place(index, count)}));
    }
    gltf
}

/// `count` squares, each with a different JPEG of `side` texels.
pub fn many_textures(count: u32, side: u32) -> Gltf {
    let mut gltf = Gltf::default();
    for index in 0..count {
        let jpeg = pictures::encode(
            &pictures::marble(side, side, index.into()),
            image::ImageFormat::Jpeg,
        );
        let texture = gltf.texture(&jpeg);
        gltf.add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}}),
        );
        let mesh = gltf.mesh(
            "square",
            &[Geometry {
                material: index,
                ..shapes::square(1)
            }],
        );
        gltf.place(json!({"mesh": mesh, "translation": grid_place(index, count)}));
    }
    gltf
}

/// `count` meshes that are each a row of one terrain, and all share its vertex accessors.
pub fn shared_accessors(count: u32) -> Gltf {
    let (mut gltf, mut terrain) = (Gltf::default(), shapes::terrain(count));
    let indices = std::mem::take(&mut terrain.indices);
    let mut primitive = gltf.primitive(&terrain);
    for row in indices.chunks(6 * count as usize) {
        primitive["indices"] = gltf.accessor(5125, row.as_chunks::<1>().0).into();
        let mesh = gltf.add("meshes", json!({"primitives": [primitive]}));
        gltf.place(json!({"mesh": mesh}));
    }
    gltf
}

/// Makes an input at a share of its full size.
pub type Generator = fn(f64) -> Gltf;

/// The inputs that find slow corners, by name.
pub const STRESS: [(&str, Generator); 9] = [
    ("one-mesh", |share| {
        Gltf::of(&shapes::rock(scaled(913, share.sqrt())))
    }),
    ("many-meshes", |share| many_meshes(scaled(20_000, share))),
    ("many-placements", |share| {
        many_placements(scaled(1_000_000, share))
    }),
    ("soup", |share| {
        Gltf::of(&Geometry {
            indices: Vec::new(),
            ..shapes::soup(&shapes::rock(scaled(289, share.sqrt())))
        })
    }),
    ("leaf-cards", |share| {
        Gltf::of(&shapes::leaf_cards(scaled(200_000, share)))
    }),
    ("fan", |share| {
        Gltf::of(&shapes::fan(scaled(100_000, share)))
    }),
    ("pile", |share| {
        Gltf::of(&shapes::pile(scaled(1_000_000, share)))
    }),
    ("many-textures", |share| {
        many_textures(scaled(100, share), 4096)
    }),
    ("shared-accessors", |share| {
        shared_accessors(scaled(1000, share.sqrt()))
    }),
];

fn scaled(full: u32, share: f64) -> u32 {
    ((f64::from(full) * share).round() as u32).max(1)
}

fn grid_place(index: u32, count: u32) -> [u32; 3] {
    let side = count.isqrt();
    [index % side * 3, 0, index / side * 3]
}
