//! Models of one material.

use wsg_runtime::formats::{
    Asset, Filter, Geometry, ImageData, ImageFormat, Material, Sampler, Slot, TextureSlot,
};

use crate::shapes::*;

pub const NEAREST: Sampler = Sampler {
    mag_filter: Filter::Nearest as u32,
    min_filter: Filter::Nearest as u32,
    mip_filter: 0,
    wrap: [0; 2],
};
pub const MAP: TextureSlot = TextureSlot {
    image: 0,
    sampler: 0,
    ..TextureSlot::EMPTY
};

pub fn one(geometry: Geometry, material: Material) -> Asset<'static> {
    asset(vec![mesh(&[with_material(geometry, 0)])], vec![material])
}

pub fn mapped(
    geometry: Geometry,
    mut material: Material,
    slot: Slot,
    image: ImageData<'static>,
) -> Asset<'static> {
    material.textures[slot as usize] = MAP;
    Asset {
        images: vec![image],
        samplers: vec![NEAREST],
        ..one(geometry, material)
    }
}

/// Red, green, blue and see-through white, in reading order.
pub fn flag(geometry: Geometry) -> Asset<'static> {
    let texels = [
        [255, 0, 0, 255],
        [0, 255, 0, 255],
        [0, 0, 255, 255],
        [255, 255, 255, 60],
    ];
    mapped(
        geometry,
        unlit([1.0; 4]),
        Slot::BaseColor,
        image(ImageFormat::Rgba8Srgb, 2, texels.as_flattened()),
    )
}

pub fn solid(format: ImageFormat, [r, g, b]: [u8; 3]) -> ImageData<'static> {
    let channel = |value| [value, value, 0, 0, 0, 0, 0, 0];
    // BC7's mode 6: the mode's bit, then seven bits for each end of each channel.
    let ends = [r, r, g, g, b, b, 255, 255]
        .into_iter()
        .zip((7..).step_by(7));
    let bc7 = ends.fold(1u128 << 6, |block, (value, shift)| {
        block | u128::from(value >> 1) << shift
    });
    match format {
        ImageFormat::Rgba8 | ImageFormat::Rgba8Srgb => image(format, 1, &[r, g, b, 255]),
        ImageFormat::Bc7 | ImageFormat::Bc7Srgb => image(format, 4, &bc7.to_le_bytes()),
        ImageFormat::Bc5 => image(format, 4, [channel(r), channel(g)].as_flattened()),
        ImageFormat::Bc4 => image(format, 4, &channel(r)),
    }
}
