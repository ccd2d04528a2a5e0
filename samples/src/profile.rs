//! What `--profile` writes.

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::Serialize;
use wsg_runtime::{FrameStats, formats::MAX_LEVELS};

/// The counts and times of a run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The mode that was asked for.
    pub visibility_mode: &'static str,
    /// The mode that really ran in the last frame.
    pub visibility_active: &'static str,
    /// The adapter's name.
    pub adapter: String,
    /// The graphics API.
    pub backend: &'static str,
    /// Whether the adapter is a software one.
    pub software: bool,
    /// The width and height of the last frame.
    pub size: [u32; 2],
    /// Every frame, oldest first.
    pub frames: Vec<FrameRecord>,
}

/// One frame. The counts are those of [`FrameStats`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FrameRecord {
    /// The mode that ran.
    pub visibility_active: &'static str,
    /// Placements: a prefab counts once for each of its meshes.
    pub instances: u32,
    /// Those drawn.
    pub visible: u32,
    /// Those outside the frustum.
    pub culled_by_frustum: u32,
    /// Those behind others.
    pub culled_by_occlusion: u32,
    /// Those drawn, by level.
    pub lod_counts: [u32; MAX_LEVELS],
    /// The triangles in the camera's list.
    pub triangles: u64,
    /// The draw calls of all views.
    pub draw_calls: u32,
    /// Microseconds to update, record and submit the frame.
    pub cpu_us: f32,
    /// Microseconds for the whole frame: without a window, until the GPU has finished it; with one,
    /// since the frame before.
    pub frame_us: f32,
    /// Microseconds on the GPU, by pass; empty on a device without timestamps.
    pub gpu_us: BTreeMap<&'static str, f32>,
}

/// What the CPU knows of a frame before its statistics arrive.
pub(crate) struct Times {
    pub cpu: Duration,
    pub whole: Duration,
}

impl FrameRecord {
    pub(crate) fn new(stats: &FrameStats, times: &Times) -> Self {
        let passes = stats.passes.iter();
        Self {
            visibility_active: stats.mode.name(),
            instances: stats.instances,
            visible: stats.visible,
            culled_by_frustum: stats.culled_by_frustum,
            culled_by_occlusion: stats.culled_by_occlusion,
            lod_counts: stats.lod_counts,
            triangles: stats.triangles,
            draw_calls: stats.draw_calls,
            cpu_us: times.cpu.as_secs_f32() * 1e6,
            frame_us: times.whole.as_secs_f32() * 1e6,
            gpu_us: passes.map(|pass| (pass.name, pass.gpu_us)).collect(),
        }
    }
}

impl fmt::Display for FrameRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{}: {} of {} visible, levels {:?}, {} triangles, {} draw calls, {:.1} ms",
            self.visibility_active,
            self.visible,
            self.instances,
            self.lod_counts,
            self.triangles,
            self.draw_calls,
            self.frame_us / 1000.0
        )
    }
}
