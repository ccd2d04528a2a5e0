//! The reference renderer.

mod pyramid_view;
mod shadows;

use bytemuck::Zeroable;
use glam::Vec3;
use pyramid_view::PyramidView;
pub use shadows::ShadowSettings;
use shadows::Shadows;

use crate::{
    Camera, DEPTH_FORMAT, Frame, Gpu, Phase, PipelineOptions, Pipelines, Result, Scene, View,
    ViewKind, bindings, color_attachment, depth_attachment, error::require, records::Lighting,
};

/// What the renderer shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugView {
    /// The shaded scene.
    #[default]
    Off,
    /// Levels 0 to 3 in green, blue, yellow and red.
    Levels,
    /// One level of the depth pyramid, from 0 to 9, brighter where nearer. Only the occlusion mode
    /// has one.
    Pyramid(u32),
}

/// The renderer's settings. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderSettings {
    /// The direction from the scene to the sun.
    pub to_sun: Vec3,
    /// The light that falls on a surface that faces the sun.
    pub sun: Vec3,
    /// The ambient light from above.
    pub sky: Vec3,
    /// The ambient light from below.
    pub ground: Vec3,
    /// Multiplies all light before tone mapping.
    pub exposure: f32,
    /// What shows where nothing is drawn.
    pub background: wgpu::Color,
    /// The sun's shadows. Blended parts cast none.
    pub shadows: Option<ShadowSettings>,
    /// Draws the main list's depth first, so that each pixel is shaded once.
    pub depth_prepass: bool,
    /// See [`View::set_frozen`].
    pub freeze_culling: bool,
    /// What to show.
    pub debug: DebugView,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            to_sun: Vec3::new(0.45, 0.75, 0.5),
            sun: Vec3::new(2.7, 2.55, 2.3),
            sky: Vec3::new(0.45, 0.52, 0.65),
            ground: Vec3::new(0.2, 0.17, 0.15),
            exposure: 1.0,
            background: wgpu::Color {
                r: 0.16,
                g: 0.2,
                b: 0.27,
                a: 1.0,
            },
            shadows: Some(ShadowSettings::default()),
            depth_prepass: false,
            freeze_culling: false,
            debug: DebugView::Off,
        }
    }
}

/// Draws a scene from one camera with glTF's materials, a sun with cascaded shadows, and ambient
/// light. Its passes are timed as `shadows`, `prepass` and `main`.
pub struct Renderer {
    /// They may be changed at any time.
    pub settings: RenderSettings,
    gpu: Gpu,
    format: wgpu::TextureFormat,
    view: View,
    depth: wgpu::TextureView,
    shadows: Shadows,
    shading: Pipelines,
    depth_only: Pipelines,
    lighting: Lighting,
    lighting_buffer: wgpu::Buffer,
    lighting_layout: wgpu::BindGroupLayout,
    lighting_group: wgpu::BindGroup,
    pyramid_view: Option<PyramidView>,
}

impl Renderer {
    /// A renderer for targets of `format`. A floating-point target gets linear colour, and any
    /// other sRGB.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Self> {
        let shadow_map = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Depth,
            view_dimension: wgpu::TextureViewDimension::D2Array,
            multisampled: false,
        };
        let types = [
            bindings::UNIFORM,
            shadow_map,
            wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ];
        let lighting_layout = bindings::layout(gpu.device(), wgpu::ShaderStages::FRAGMENT, &types);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let lighting_buffer =
            gpu.create_buffer("bytes of lighting", size_of::<Lighting>() as u64, usage)?;
        let shadows = Shadows::new(gpu, None)?;
        let options = PipelineOptions {
            own_groups: vec![lighting_layout.clone()],
            ..PipelineOptions::new(
                gpu.create_shader("forward", wsg_shaders::FORWARD),
                &[format],
            )
        };
        Ok(Self {
            settings: RenderSettings::default(),
            gpu: gpu.clone(),
            format,
            view: View::new(gpu, ViewKind::Camera)?,
            depth: gpu.create_target([1, 1], DEPTH_FORMAT)?,
            shading: Pipelines::new(gpu, options),
            depth_only: Pipelines::depth_only(gpu),
            lighting: Lighting::zeroed(),
            lighting_group: bind_lighting(gpu, &lighting_layout, &lighting_buffer, &shadows),
            lighting_buffer,
            lighting_layout,
            shadows,
            pyramid_view: None,
        })
    }

    /// Its main view.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The depth buffer of the last frame, for the game to draw more with.
    pub fn depth(&self) -> &wgpu::TextureView {
        &self.depth
    }

    /// Draws a whole frame to `target`, and submits it.
    pub fn render(
        &mut self,
        scene: &mut Scene,
        camera: &Camera,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let mut frame = scene.begin_frame()?;
        let mut encoder = self.gpu.encoder();
        self.record(&mut frame, &mut encoder, camera, target)?;
        frame.finish(&mut encoder)?;
        self.gpu.queue().submit([encoder.finish()]);
        Ok(())
    }

    /// Records the drawing into a frame of the game's, once a frame.
    pub fn record(
        &mut self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        camera: &Camera,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let size = [target.texture().width(), target.texture().height()];
        self.fit_targets(size)?;
        self.view.set_frozen(self.settings.freeze_culling);
        let has_late = frame.cull_early(encoder, &mut self.view, camera, size)?;
        self.light(frame, encoder, camera, size)?;
        self.shadows.draw(
            frame,
            encoder,
            self.lighting.cascade_count,
            &self.depth_only,
        )?;

        if self.settings.depth_prepass {
            self.draw_depth(frame, encoder, Phase::Early)?;
            if has_late {
                frame.cull_late(encoder, &mut self.view, &self.depth)?;
                self.draw_depth(frame, encoder, Phase::Late)?;
            }
            self.shade(frame, encoder, target, &[Phase::All])?;
        } else if has_late {
            self.shade(frame, encoder, target, &[Phase::Early])?;
            frame.cull_late(encoder, &mut self.view, &self.depth)?;
            self.shade(frame, encoder, target, &[Phase::Late, Phase::Blended])?;
        } else {
            self.shade(frame, encoder, target, &[Phase::All])?;
        }

        if let DebugView::Pyramid(level) = self.settings.debug {
            let shown = self
                .pyramid_view
                .get_or_insert_with(|| PyramidView::new(&self.gpu, self.format));
            shown.draw(&self.gpu, encoder, &self.view, target, level);
        }
        Ok(())
    }

    fn fit_targets(&mut self, size: [u32; 2]) -> Result<()> {
        if size != [self.depth.texture().width(), self.depth.texture().height()] {
            self.depth = self.gpu.create_target(size, DEPTH_FORMAT)?;
        }
        if !self.shadows.suits(self.settings.shadows) {
            self.shadows = Shadows::new(&self.gpu, self.settings.shadows)?;
            self.lighting_group = bind_lighting(
                &self.gpu,
                &self.lighting_layout,
                &self.lighting_buffer,
                &self.shadows,
            );
        }
        Ok(())
    }

    /// Culls the shadow cascades, and uploads the lighting.
    fn light(
        &mut self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        camera: &Camera,
        size: [u32; 2],
    ) -> Result<()> {
        let settings = &self.settings;
        require(
            settings.to_sun.try_normalize().is_some(),
            "the sun needs a direction",
        )?;
        let mut lighting = Lighting {
            to_sun: settings.to_sun.normalize().into(),
            sun: settings.sun.into(),
            sky: settings.sky.into(),
            ground: settings.ground.into(),
            exposure: settings.exposure,
            color_by_level: (settings.debug == DebugView::Levels).into(),
            encode_srgb: self.must_encode_srgb().into(),
            ..Lighting::zeroed()
        };
        if let Some(shadows) = settings.shadows {
            self.shadows.cull(
                frame,
                encoder,
                (camera, size[0] as f32 / size[1] as f32),
                shadows.distance,
                &mut lighting,
            )?;
        }
        if std::mem::replace(&mut self.lighting, lighting) != lighting {
            self.gpu
                .queue()
                .write_buffer(&self.lighting_buffer, 0, bytemuck::bytes_of(&lighting));
        }
        Ok(())
    }

    fn must_encode_srgb(&self) -> bool {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgb10a2Unorm, Rgba8Unorm};
        matches!(self.format, Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
    }

    fn draw_depth(
        &self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        phase: Phase,
    ) -> Result<()> {
        let descriptor = wgpu::RenderPassDescriptor {
            depth_stencil_attachment: depth_attachment(&self.depth, phase == Phase::Early),
            ..Default::default()
        };
        let mut pass = frame.render_pass(encoder, "prepass", &descriptor);
        frame.draw(&mut pass, &self.view, phase, &self.depth_only)
    }

    fn shade(
        &self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        phases: &[Phase],
    ) -> Result<()> {
        let is_first = phases[0] != Phase::Late;
        let mut background = self.settings.background;
        if self.must_encode_srgb() {
            [background.r, background.g, background.b] =
                [background.r, background.g, background.b].map(encode_srgb);
        }
        let descriptor = wgpu::RenderPassDescriptor {
            color_attachments: &[color_attachment(target, is_first.then_some(background))],
            depth_stencil_attachment: depth_attachment(
                &self.depth,
                is_first && !self.settings.depth_prepass,
            ),
            ..Default::default()
        };
        let mut pass = frame.render_pass(encoder, "main", &descriptor);
        pass.set_bind_group(2, &self.lighting_group, &[]);
        phases
            .iter()
            .try_for_each(|&phase| frame.draw(&mut pass, &self.view, phase, &self.shading))
    }
}

fn encode_srgb(linear: f64) -> f64 {
    if linear < 0.0031308 {
        linear * 12.92
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }
}

fn bind_lighting(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    buffer: &wgpu::Buffer,
    shadows: &Shadows,
) -> wgpu::BindGroup {
    let sampler = gpu.device().create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        compare: Some(wgpu::CompareFunction::GreaterEqual),
        ..Default::default()
    });
    let resources = [
        buffer.as_entire_binding(),
        wgpu::BindingResource::TextureView(&shadows.map),
        wgpu::BindingResource::Sampler(&sampler),
    ];
    bindings::group(gpu.device(), layout, resources)
}
