//! Metallic-roughness materials and their samplers.

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Vec2};

use crate::NONE;

crate::coded_enum! {
    /// What alpha does.
    AlphaMode {
        /// Nothing.
        #[default]
        Opaque = 0,
        /// The surface is cut away where alpha is under the cutoff.
        Mask = 1,
        /// The surface is blended over what lies behind it.
        Blend = 2,
    }
}

crate::coded_enum! {
    /// A material's maps, as indices into [`Material::textures`].
    Slot {
        /// sRGB colour, and alpha.
        #[default]
        BaseColor = 0,
        /// Roughness and metalness: red and green in a BC5 image, else green and blue.
        MetallicRoughness = 1,
        /// Tangent-space x and y in red and green; z follows from them.
        Normal = 2,
        /// Ambient occlusion in red.
        Occlusion = 3,
        /// sRGB colour.
        Emissive = 4,
    }
}

impl Slot {
    /// Every slot, in order.
    pub const ALL: [Self; 5] = [
        Self::BaseColor,
        Self::MetallicRoughness,
        Self::Normal,
        Self::Occlusion,
        Self::Emissive,
    ];
}

/// One map of a material.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TextureSlot {
    /// An index into the images, or [`NONE`] for no map.
    pub image: u32,
    /// An index into the samplers, or [`NONE`] for the default one.
    pub sampler: u32,
    /// The UV set, 0 or 1.
    pub uv_set: u32,
    /// Added to UVs last.
    pub offset: [f32; 2],
    /// Radians, as in `KHR_texture_transform`.
    pub rotation: f32,
    /// Multiplies UVs first.
    pub scale: [f32; 2],
}

impl TextureSlot {
    /// No map.
    pub const EMPTY: Self = Self {
        image: NONE,
        sampler: NONE,
        uv_set: 0,
        offset: [0.0; 2],
        rotation: 0.0,
        scale: [1.0; 2],
    };

    /// The transform from a vertex's UV to the place in the image.
    pub fn image_from_uv(&self) -> Affine2 {
        Affine2::from_scale_angle_translation(
            Vec2::from(self.scale),
            -self.rotation,
            self.offset.into(),
        )
    }
}

/// A material, with the meanings that glTF gives its fields.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// Linear RGBA.
    pub base_color: [f32; 4],
    /// Linear RGB.
    pub emissive: [f32; 3],
    /// Multiplies the emissive colour.
    pub emissive_strength: f32,
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// Multiplies the normal map's x and y.
    pub normal_scale: f32,
    /// How much of the occlusion map applies.
    pub occlusion_strength: f32,
    /// The threshold of [`AlphaMode::Mask`].
    pub alpha_cutoff: f32,
    /// An [`AlphaMode`].
    pub alpha_mode: u32,
    /// [`Self::DOUBLE_SIDED`] and [`Self::UNLIT`].
    pub flags: u32,
    /// The maps, by [`Slot`].
    pub textures: [TextureSlot; 5],
}

impl Material {
    /// Flag: back faces are drawn too.
    pub const DOUBLE_SIDED: u32 = 1;
    /// Flag: the base colour is shown without lighting.
    pub const UNLIT: u32 = 2;

    /// What alpha does.
    pub fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::from_code(self.alpha_mode).unwrap_or_default()
    }

    /// The map in `slot`, if there is one.
    pub fn texture(&self, slot: Slot) -> Option<&TextureSlot> {
        Some(&self.textures[slot as usize]).filter(|texture| texture.image != NONE)
    }
}

impl Default for Material {
    /// glTF's default material.
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            emissive: [0.0; 3],
            emissive_strength: 1.0,
            metallic: 1.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_cutoff: 0.5,
            alpha_mode: AlphaMode::Opaque as u32,
            flags: 0,
            textures: [TextureSlot::EMPTY; 5],
        }
    }
}

crate::coded_enum! {
    /// How texels or mips are blended.
    Filter {
        /// Smoothly.
        #[default]
        Linear = 0,
        /// Not at all.
        Nearest = 1,
        /// For mips only: the largest is always used.
        Off = 2,
    }
}

crate::coded_enum! {
    /// What lies outside an image.
    Wrap {
        /// The image again.
        #[default]
        Repeat = 0,
        /// Its edge.
        Clamp = 1,
        /// Its mirror image.
        Mirror = 2,
    }
}

/// How an image is sampled. The default is trilinear and repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct Sampler {
    /// A [`Filter`].
    pub mag_filter: u32,
    /// A [`Filter`].
    pub min_filter: u32,
    /// A [`Filter`].
    pub mip_filter: u32,
    /// A [`Wrap`] for u, and one for v.
    pub wrap: [u32; 2],
}
