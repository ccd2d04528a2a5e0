//! The scene: what is loaded, what is placed, and how it is culled.

mod assets;
mod create;
mod dump;
mod instances;
mod placing;
mod posing;

pub use dump::MemoryUsage;
use instances::Instance;

use crate::{
    Frame, FrameStats, Gpu, LodSettings, Result, VisibilityMode,
    handle::Pool,
    stats::{Recorder, Timers},
    store::{Draws, GeometryBuffers, Loaded, Materials, Motions, Placements, Variants},
};

/// Assets and instances on one device.
///
/// Changes are cheap, and reach the GPU together in [`Scene::begin_frame`].
pub struct Scene {
    pub(crate) gpu: Gpu,
    pub(crate) assets: Pool<Loaded>,
    motions: Motions,
    instances: Vec<Option<Instance>>,
    pub(crate) geometry: GeometryBuffers,
    pub(crate) materials: Materials,
    pub(crate) placements: Placements,
    pub(crate) variants: Variants,
    pub(crate) draws: Draws,
    pub(crate) recorder: Recorder,
    pub(crate) lod: LodSettings,
    pub(crate) is_lod_enabled: bool,
    pub(crate) is_culling: bool,
    mode: VisibilityMode,
    /// Rises whenever an asset is loaded, reloaded or unloaded.
    pub(crate) asset_changes: u64,
}

impl Scene {
    /// An empty scene.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            assets: Pool::default(),
            motions: Motions::default(),
            instances: Vec::new(),
            geometry: GeometryBuffers::new(gpu)?,
            materials: Materials::new(gpu)?,
            placements: Placements::new(gpu)?,
            variants: Variants::new(gpu)?,
            draws: Draws::new(gpu)?,
            recorder: Recorder::new(),
            lod: LodSettings::default(),
            is_lod_enabled: true,
            is_culling: true,
            mode: VisibilityMode::default(),
            asset_changes: 0,
        })
    }

    /// The device that it is on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Asks for a way to find what is visible. [`FrameStats::mode`] tells which one ran.
    pub fn set_visibility_mode(&mut self, mode: VisibilityMode) {
        self.mode = mode;
    }

    /// The mode that was asked for.
    pub fn visibility_mode(&self) -> VisibilityMode {
        self.mode
    }

    /// With culling off, everything is drawn.
    pub fn set_culling(&mut self, enabled: bool) {
        self.is_culling = enabled;
    }

    /// With levels off, everything is drawn at level 0.
    pub fn set_lod_enabled(&mut self, enabled: bool) {
        self.is_lod_enabled = enabled;
    }

    /// Sets how levels are chosen.
    pub fn set_lod(&mut self, settings: LodSettings) {
        self.lod = settings;
    }

    /// How levels are chosen.
    pub fn lod(&self) -> LodSettings {
        self.lod
    }

    /// Sets whether passes are timed, where the device can. They are by default.
    pub fn set_gpu_timing(&mut self, enabled: bool) {
        self.recorder.is_timing = enabled;
    }

    /// The latest frame that the GPU has finished, which is usually a frame or two behind. It
    /// never waits; for the very last frame, call [`Gpu::wait`] first.
    pub fn stats(&mut self) -> Option<&FrameStats> {
        self.recorder.collect(&self.gpu);
        self.recorder.latest.as_ref()
    }

    /// Every frame finished since the last call, oldest first, up to the latest 256.
    pub fn take_stats(&mut self) -> Vec<FrameStats> {
        self.recorder.collect(&self.gpu);
        self.recorder.finished.drain(..).collect()
    }

    /// Uploads what changed, and starts a frame. Submit one frame before beginning the next.
    pub fn begin_frame(&mut self) -> Result<Frame<'_>> {
        self.gpu.poll(wgpu::PollType::Poll)?;
        self.recorder.collect(&self.gpu);
        let mut timers = self.recorder.begin(&self.gpu)?;
        self.flush(&mut timers)?;
        Ok(Frame::new(self, timers))
    }

    /// The mode that the device and the settings allow.
    pub(crate) fn possible_mode(&self) -> VisibilityMode {
        match self.mode {
            _ if !self.gpu.capabilities().gpu_culling => VisibilityMode::Direct,
            VisibilityMode::GpuOcclusion if !self.is_culling => VisibilityMode::GpuFrustum,
            mode => mode,
        }
    }

    /// Each step leaves its work marked as undone if it fails.
    fn flush(&mut self, timers: &mut Timers) -> Result<()> {
        let is_direct = self.possible_mode() == VisibilityMode::Direct;
        let Self {
            gpu,
            assets,
            materials,
            placements,
            variants,
            draws,
            ..
        } = self;
        variants.have_changed |= materials.flush(gpu)?;
        if variants.have_changed {
            variants.sweep(assets);
            draws.rebuild(gpu, variants, assets, materials, &mut placements.poses)?;
            variants.have_changed = false;
        }
        variants.flush(gpu)?;

        self.motions.gather(&mut placements.moves);
        let needs_all = std::mem::take(&mut draws.has_blending_changed)
            || is_direct && !placements.has_all_spheres;
        placements.has_all_spheres = is_direct;
        if is_direct || !draws.blended.is_empty() {
            let everything =
                needs_all.then(|| self.motions.iter().map(|(_, record)| *record).collect());
            placements.derive_spheres(variants, everything);
        }
        placements.flush(gpu, variants, timers)?;
        self.motions.settle();
        Ok(())
    }
}
