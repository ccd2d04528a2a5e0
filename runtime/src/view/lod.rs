//! The choice of level.

use glam::Vec4;
use wsg_formats::{MAX_LEVELS, NONE};

use crate::{
    Camera,
    records::{CullRecord, VariantRecord},
    store::WorldSphere,
};

/// What decides when a coarser level will do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LodPolicy {
    /// Its error, times the instance's largest stretch, covers fewer pixels than this.
    PixelError(f32),
    /// The bounding sphere is fewer pixels across than these, for levels 1, 2 and 3.
    ScreenSize([f32; MAX_LEVELS - 1]),
}

impl LodPolicy {
    /// A screen-size policy that suits levels which each halve the triangles.
    pub const HALVING_SCREEN_SIZE: Self = Self::ScreenSize([192.0, 96.0, 48.0]);
}

/// How levels are chosen. Going finer is immediate; going coarser waits for a 20% margin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LodSettings {
    /// One pixel of error by default.
    pub policy: LodPolicy,
    /// Each step up halves the distances at which levels change.
    pub bias: f32,
    /// A level for everything, or each mesh's coarsest if it has fewer.
    pub forced_level: Option<u32>,
}

impl Default for LodSettings {
    fn default() -> Self {
        Self {
            policy: LodPolicy::PixelError(1.0),
            bias: 0.0,
            forced_level: None,
        }
    }
}

impl LodSettings {
    /// Sets the fields of `cull` that choose levels.
    pub(super) fn apply(&self, camera: &Camera, height_px: u32, cull: &mut CullRecord) {
        let px_per_unit = height_px as f32 / (2.0 * camera.half_height()) / self.bias.exp2();
        let limits_px = match self.policy {
            LodPolicy::PixelError(limit) => Vec4::splat(limit),
            LodPolicy::ScreenSize([a, b, c]) => {
                cull.flags |= CullRecord::BY_SCREEN_SIZE;
                Vec4::new(a, a, b, c) / 2.0
            }
        };
        cull.level_reach = (px_per_unit / limits_px.max(Vec4::ZERO)).min(Vec4::MAX);
        cull.forced_level = self
            .forced_level
            .map_or(NONE, |level| level.min(MAX_LEVELS as u32));
        cull.flags |= if camera.is_orthographic() {
            CullRecord::ORTHOGRAPHIC
        } else {
            0
        };
    }
}

/// Going coarser waits until the error is this share of the limit.
const MARGIN: f32 = 0.8;

/// The level of a placement whose centre is `center_distance` from the eye. Only distance counts,
/// so turning the camera changes nothing.
#[inline]
pub(super) fn choose_level(
    cull: &CullRecord,
    variant: &VariantRecord,
    sphere: &WorldSphere,
    center_distance: f32,
    before: Option<u32>,
) -> u32 {
    if cull.forced_level != NONE {
        return cull.forced_level.min(variant.level_count - 1);
    }
    let distance = match cull.flags & CullRecord::ORTHOGRAPHIC {
        0 => (center_distance - sphere.radius).max(0.0),
        _ => 1.0,
    };
    let size = match cull.flags & CullRecord::BY_SCREEN_SIZE {
        0 => Vec4::from(variant.errors) * sphere.stretch,
        _ => Vec4::splat(sphere.radius),
    };
    let coarsest_within = |distance: f32| {
        let within = (size * cull.level_reach)
            .cmplt(Vec4::splat(distance))
            .bitmask();
        (within & ((1 << variant.level_count) - 1) | 1).ilog2()
    };
    let allowed = coarsest_within(distance);
    before.map_or(allowed, |before| {
        before.max(coarsest_within(distance * MARGIN)).min(allowed)
    })
}
