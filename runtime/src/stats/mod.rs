//! What a frame did.

mod recorder;

pub(crate) use recorder::{CulledView, Recorder, Timers};
use wsg_formats::MAX_LEVELS;

use crate::{ViewKind, VisibilityMode};

/// What one view drew. The counts are of placements: a prefab counts once for each of its meshes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ViewStats {
    /// What the view is for.
    pub kind: ViewKind,
    /// The mode that really ran.
    pub mode: VisibilityMode,
    /// Those drawn.
    pub visible: u32,
    /// Those outside the frustum.
    pub culled_by_frustum: u32,
    /// Those inside it, but behind others.
    pub culled_by_occlusion: u32,
    /// Those drawn, by level.
    pub lod_counts: [u32; MAX_LEVELS],
    /// The triangles in its list.
    pub triangles: u64,
}

/// The GPU time of a frame's passes of one name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassTime {
    /// The runtime's own are `derive`, `cull`, `shadow_cull`, `pyramid` and `late_cull`.
    pub name: &'static str,
    /// Microseconds.
    pub gpu_us: f32,
}

/// What a frame did. The counts that [`ViewStats`] has too are of the first camera view.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The frames that the scene finished before this one.
    pub frame: u64,
    /// The mode that really ran.
    pub mode: VisibilityMode,
    /// Placements that were not hidden: a prefab counts once for each of its meshes.
    pub instances: u32,
    /// Those drawn.
    pub visible: u32,
    /// Those outside the frustum.
    pub culled_by_frustum: u32,
    /// Those inside it, but behind others.
    pub culled_by_occlusion: u32,
    /// Those drawn, by level.
    pub lod_counts: [u32; MAX_LEVELS],
    /// The triangles in the view's list.
    pub triangles: u64,
    /// The draw calls of all views. A multi-draw is one.
    pub draw_calls: u32,
    /// In order of first use; empty without timestamps.
    pub passes: Vec<PassTime>,
    /// Every view, in the order in which they were culled.
    pub views: Vec<ViewStats>,
}

impl FrameStats {
    /// The GPU time of the passes called `name`, in microseconds.
    pub fn gpu_us(&self, name: &str) -> Option<f32> {
        self.passes
            .iter()
            .find(|pass| pass.name == name)
            .map(|pass| pass.gpu_us)
    }
}
