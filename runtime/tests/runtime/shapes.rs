//! Generated meshes, images and files.

use wsg_runtime::{
    formats::{
        AlignedBytes, AlphaMode, Asset, Geometry, Image, ImageData, ImageFormat, Label, LevelData,
        Material, MeshData, Node,
    },
    glam::Vec3,
};

pub use wsg_tests::shapes::{cube, sphere};

/// A square from -1 to 1 that faces +z, with UV (0, 0) at its top left.
pub fn quad() -> Geometry {
    wsg_tests::shapes::square(1)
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
pub const BALL_TRIANGLES: [u64; 4] = [192, 108, 48, 12];

/// A sphere with four levels.
pub fn ball(center: Vec3, material: u32) -> MeshData<'static> {
    let level = |(side, error)| {
        LevelData::pack(
            &[with_material(moved(sphere(side), center), material)],
            error,
        )
        .unwrap()
    };
    MeshData::new(
        [4, 3, 2, 1]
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
