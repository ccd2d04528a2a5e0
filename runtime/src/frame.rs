//! One frame: cull each view, draw its list, finish.

use std::cell::Cell;

use crate::{
    Camera, Phase, Pipelines, Result, Scene, View,
    error::require,
    handle::next_serial,
    stats::{CulledView, Timers},
};

/// A frame being recorded into the game's encoder. The scene cannot change while it lasts.
///
/// Without occlusion, call [`Frame::cull`] and then [`Frame::draw`] with [`Phase::All`]. To allow
/// it, call [`Frame::cull_early`], draw [`Phase::Early`], end the pass, call [`Frame::cull_late`],
/// and draw [`Phase::Late`] and [`Phase::Blended`]. That order is right in every mode.
#[must_use = "a frame reports nothing until it is finished"]
pub struct Frame<'a> {
    scene: &'a mut Scene,
    serial: u32,
    timers: Timers,
    views: Vec<CulledView>,
    late_culls_due: usize,
    draw_calls: Cell<u32>,
}

impl<'a> Frame<'a> {
    pub(crate) fn new(scene: &'a mut Scene, timers: Timers) -> Self {
        Self {
            scene,
            serial: next_serial(),
            timers,
            views: Vec::new(),
            late_culls_due: 0,
            draw_calls: Cell::new(0),
        }
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        self.scene
    }

    /// Culls by frustum and chooses levels, for a target of `size` pixels.
    pub fn cull(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
        size: [u32; 2],
    ) -> Result<()> {
        self.start(encoder, view, camera, size, false)
    }

    /// The same, but in the occlusion mode it lists only what was visible last frame. Tells
    /// whether [`Frame::cull_late`] has anything to do; if not, one pass can draw [`Phase::All`].
    pub fn cull_early(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
        size: [u32; 2],
    ) -> Result<bool> {
        self.start(encoder, view, camera, size, true)?;
        Ok(view.is_late_due)
    }

    /// Lists what `depth` shows to be visible and not yet drawn. `depth` is what the early draws
    /// left: of the view's size, cleared to zero, with the `TEXTURE_BINDING` usage, and a view of
    /// the depth aspect alone.
    pub fn cull_late(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        depth: &wgpu::TextureView,
    ) -> Result<()> {
        self.check_culled(view)?;
        let was_due = view.is_late_due;
        view.cull_late(self.scene, (encoder, &mut self.timers), depth)?;
        self.late_culls_due -= usize::from(was_due);
        Ok(())
    }

    /// Begins a render pass whose GPU time is reported under `name`. Any other pass serves as
    /// well for drawing.
    pub fn render_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
        descriptor: &wgpu::RenderPassDescriptor,
    ) -> wgpu::RenderPass<'e> {
        self.timers.render_pass(encoder, name, descriptor)
    }

    /// Draws a share of a view's list. It sets the pipeline, bind groups 0 and 1, vertex buffers 0
    /// and 1, and the index buffer; the game's own groups must be set before.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        view: &View,
        phase: Phase,
        pipelines: &Pipelines,
    ) -> Result<()> {
        self.check_culled(view)?;
        require(
            !(phase.has_late() && view.is_late_due),
            "cull_late must come before the late draws",
        )?;
        self.draw_calls
            .set(self.draw_calls.get() + view.draw(self.scene, pass, phase, pipelines));
        Ok(())
    }

    /// Has the frame's statistics read back once `encoder` is submitted, which is left to the game.
    pub fn finish(self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        require(
            self.late_culls_due == 0,
            "a view had cull_early and no cull_late, so things are missing from it",
        )?;
        let Scene {
            recorder,
            gpu,
            variants,
            ..
        } = self.scene;
        recorder.finish(
            gpu,
            encoder,
            self.timers,
            self.views,
            variants.shown,
            self.draw_calls.get(),
        )
    }

    fn start(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &mut View,
        camera: &Camera,
        size: [u32; 2],
        can_occlude: bool,
    ) -> Result<()> {
        require(
            view.frame != Some(self.serial),
            "a view can be culled once in a frame; make another for another camera",
        )?;
        let stats = view.cull(
            self.scene,
            (encoder, &mut self.timers),
            camera,
            size,
            can_occlude,
        )?;
        view.frame = Some(self.serial);
        self.late_culls_due += usize::from(view.is_late_due);
        self.views.push(CulledView {
            stats,
            counters: view.gpu_lists().map(|lists| lists.counters.raw.clone()),
        });
        Ok(())
    }

    fn check_culled(&self, view: &View) -> Result<()> {
        require(
            view.frame == Some(self.serial),
            "the view has not been culled in this frame",
        )
    }
}
