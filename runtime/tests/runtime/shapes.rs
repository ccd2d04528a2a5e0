//! Generated meshes, images and files.

use std::f32::consts::{PI, TAU};

use wsg_runtime::{
    formats::{
        AlignedBytes, AlphaMode, Asset, Geometry, Image, ImageData, ImageFormat, Label, LevelData,
        Material, MeshData, Node,
    },
    glam::Vec3,
};

/// A square from -1 to 1 that faces +z, with UV (0, 0) at its top left.
pub fn quad() -> Geometry {
    Geometry {
        positions: vec![
            [-1.0, -1.0, 0.0],
            [1.0, -1.0, 0.0],
            [1.0, 1.0, 0.0],
            [-1.0, 1.0, 0.0],
        ],
        normals: vec![[0.0, 0.0, 1.0]; 4],
        uvs: [
            vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]],
            Vec::new(),
        ],
        indices: vec![0, 1, 2, 0, 2, 3],
        ..Geometry::default()
    }
}

/// A cube from -1 to 1, without normals.
pub fn cube() -> Geometry {
    let corner = |index: u32| [0, 1, 2].map(|axis| (index >> axis & 1) as f32 * 2.0 - 1.0);
    let faces = [
        [0, 2, 3, 1],
        [4, 5, 7, 6],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 4, 6, 2],
        [1, 3, 7, 5],
    ];
    Geometry {
        positions: (0..8).map(corner).collect(),
        indices: faces
            .into_iter()
            .flat_map(|[a, b, c, d]| [a, b, c, a, c, d])
            .collect(),
        ..Geometry::default()
    }
}

/// A sphere of radius 1, with `4 * rings * rings` triangles.
pub fn sphere(rings: u32) -> Geometry {
    let columns = rings * 2;
    let point = |index: u32| {
        let (down, round) = (
            (index / columns) as f32 / rings as f32 * PI,
            (index % columns) as f32 / columns as f32 * TAU,
        );
        [
            down.sin() * round.cos(),
            down.cos(),
            down.sin() * round.sin(),
        ]
    };
    let cell = |a: u32| {
        let b = a / columns * columns + (a + 1) % columns;
        [a, b, b + columns, a, b + columns, a + columns]
    };
    let positions: Vec<_> = (0..(rings + 1) * columns).map(point).collect();
    Geometry {
        normals: positions.clone(),
        positions,
        indices: (0..rings * columns).flat_map(cell).collect(),
        ..Geometry::default()
    }
}

pub fn moved(mut geometry: Geometry, by: Vec3) -> Geometry {
    geometry
        .positions
        .iter_mut()
        .for_each(|position| *position = (Vec3::from(*position) + by).into());
    geometry
}

pub fn with_material(geometry: Geometry, material: u32) -> Geometry {
    Geometry {
        material,
        ..geometry
    }
}

/// A mesh of one level.
pub fn mesh(primitives: &[Geometry]) -> MeshData<'static> {
    MeshData::new(vec![LevelData::pack(primitives, 0.0).unwrap()], &[])
}

pub const BALL_ERRORS: [f32; 4] = [0.0, 0.05, 0.15, 0.4];
pub const BALL_TRIANGLES: [u64; 4] = [256, 100, 36, 16];

/// A sphere with four levels.
pub fn ball(center: Vec3, material: u32) -> MeshData<'static> {
    let level = |(rings, error)| {
        LevelData::pack(
            &[with_material(moved(sphere(rings), center), material)],
            error,
        )
        .unwrap()
    };
    MeshData::new(
        [8, 5, 3, 2]
            .into_iter()
            .zip(BALL_ERRORS)
            .map(level)
            .collect(),
        &[],
    )
}

pub fn unlit(color: [f32; 4]) -> Material {
    let alpha_mode = if color[3] < 1.0 {
        AlphaMode::Blend
    } else {
        AlphaMode::Opaque
    };
    Material {
        base_color: color,
        flags: Material::UNLIT,
        alpha_mode: alpha_mode as u32,
        ..Material::default()
    }
}

pub fn matte([r, g, b]: [f32; 3]) -> Material {
    Material {
        base_color: [r, g, b, 1.0],
        metallic: 0.0,
        ..Material::default()
    }
}

/// An image of one mip.
pub fn image(format: ImageFormat, side: u32, texels: &[u8]) -> ImageData<'static> {
    ImageData {
        image: Image {
            mip_count: 1,
            ..Image::new(format, side, side)
        },
        texels: texels.to_vec().into(),
    }
}

/// An asset that places each mesh once.
pub fn asset(meshes: Vec<MeshData<'static>>, materials: Vec<Material>) -> Asset<'static> {
    let nodes = (0..meshes.len() as u32)
        .map(|mesh| Node {
            mesh,
            ..Node::IDENTITY
        })
        .collect();
    Asset {
        meshes,
        nodes,
        materials,
        ..Asset::default()
    }
}

pub fn labels(names: &[&str]) -> Vec<Label> {
    names.iter().copied().map(Label::named).collect()
}

pub fn bytes(asset: &Asset) -> AlignedBytes {
    asset.encode().to_bytes()
}
