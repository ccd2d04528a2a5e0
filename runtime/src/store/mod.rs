//! The scene's tables on the GPU.

mod draws;
mod geometry;
mod images;
mod loaded;
mod materials;
mod motions;
mod placements;
mod textures;
mod variants;

pub(crate) use draws::{BatchKey, Draws};
pub(crate) use geometry::GeometryBuffers;
pub(crate) use loaded::{Loaded, Override, Source};
pub(crate) use materials::Materials;
pub(crate) use motions::{Motions, STALE_INSTANCE, check_finite};
pub(crate) use placements::{Placements, WorldSphere};
pub(crate) use textures::texture_layout;
pub(crate) use variants::{VariantKey, Variants};
