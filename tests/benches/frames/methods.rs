//! The ways to draw a frame, and what is measured of one.

use std::time::Instant;

use wsg_runtime::{
    Camera, DEPTH_FORMAT, FrameStats, Gpu, Phase, PipelineOptions, Pipelines, Renderer, Result,
    Scene, View, ViewKind, VisibilityMode, color_attachment, depth_attachment, wgpu,
};

use crate::{baseline::Baseline, worlds::World};

pub const SIZE: [u32; 2] = [1920, 1080];
pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

const VERTEX: &str = "
@vertex fn vertex(in: WsgVertexInput) -> Varyings {
    let v = wsg_vertex(in);
    return Varyings(v.clip_position, v.relative_position);
}";

/// Times in microseconds.
#[derive(Clone, Default)]
pub struct Sample {
    /// From the frame's start until its submit returns.
    pub cpu: Option<f32>,
    /// Recording the main pass into an encoder of its own, and finishing that.
    pub main_cpu: Option<f32>,
    /// From the frame's start until the GPU is done.
    pub frame: Option<f32>,
    /// On the GPU: every compute pass, and every render pass.
    pub cull: Option<f32>,
    pub draw: Option<f32>,
    pub stats: Option<FrameStats>,
}

pub fn microseconds(since: Instant) -> f32 {
    since.elapsed().as_secs_f32() * 1e6
}

/// Waits for the GPU without sleeping, which would slow the core for the next frame.
pub fn spin(gpu: &Gpu) {
    let is_busy = |status: wgpu::PollStatus| !status.is_queue_empty();
    while gpu.device().poll(wgpu::PollType::Poll).is_ok_and(is_busy) {}
}

pub struct Targets {
    pub color: wgpu::TextureView,
    depth: wgpu::TextureView,
}

impl Targets {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            color: gpu.create_target(SIZE, FORMAT)?,
            depth: gpu.create_target(SIZE, DEPTH_FORMAT)?,
        })
    }

    pub fn with_pass<T>(
        &self,
        clear: bool,
        begin: impl FnOnce(wgpu::RenderPassDescriptor) -> T,
    ) -> T {
        begin(wgpu::RenderPassDescriptor {
            color_attachments: &[color_attachment(
                &self.color,
                clear.then_some(wgpu::Color::BLACK),
            )],
            depth_stencil_attachment: depth_attachment(&self.depth, clear),
            ..Default::default()
        })
    }
}

/// A way to draw.
#[derive(Clone, Copy)]
pub enum Way {
    /// The runtime's list, with the baseline's flat shading.
    Flat(VisibilityMode),
    /// The reference renderer, with or without its four shadow cascades.
    Forward {
        shadows: bool,
    },
    Baseline,
}

impl Way {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flat(mode) => mode.name(),
            Self::Forward { shadows: false } => "gpu-frustum, PBR",
            Self::Forward { shadows: true } => "gpu-frustum, PBR, 4 cascades",
            Self::Baseline => "command per instance",
        }
    }
}

pub enum Method {
    Flat(VisibilityMode, Box<(View, Pipelines)>),
    Forward(Box<Renderer>),
    Baseline(Box<Baseline>),
}

impl Method {
    pub fn new(gpu: &Gpu, way: Way, world: &World) -> Result<Self> {
        Ok(match way {
            Way::Flat(mode) => {
                let shader =
                    gpu.create_shader("flat", &[include_str!("flat.wgsl"), VERTEX].concat());
                Self::Flat(
                    mode,
                    Box::new((
                        View::new(gpu, ViewKind::Camera)?,
                        Pipelines::new(gpu, PipelineOptions::new(shader, &[FORMAT])),
                    )),
                )
            }
            Way::Forward { shadows } => {
                let mut renderer = Renderer::new(gpu, FORMAT)?;
                renderer.settings.shadows.take_if(|_| !shadows);
                Self::Forward(Box::new(renderer))
            }
            Way::Baseline => Self::Baseline(Box::new(Baseline::new(gpu, world))),
        })
    }

    /// Draws a frame, after `change` has had its turn. With `apart`, the main pass is timed on its
    /// own, and the whole frame is not.
    pub fn frame(
        &mut self,
        scene: &mut Scene,
        (camera, targets): (&Camera, &Targets),
        apart: bool,
        change: impl FnOnce(&mut Scene) -> Result<()>,
    ) -> Result<Sample> {
        let (gpu, start) = (scene.gpu().clone(), Instant::now());
        let main_cpu = match self {
            Self::Baseline(baseline) => return Ok(baseline.frame(&gpu, camera, targets)),
            Self::Flat(mode, parts) => {
                scene.set_visibility_mode(*mode);
                change(scene)?;
                flat_frame(scene, parts, camera, targets, apart)?
            }
            Self::Forward(renderer) => {
                scene.set_visibility_mode(VisibilityMode::GpuFrustum);
                change(scene)?;
                renderer
                    .render(scene, camera, &targets.color)
                    .map(|()| None)?
            }
        };
        let cpu = main_cpu.is_none().then(|| microseconds(start));
        spin(&gpu);
        let frame = main_cpu.is_none().then(|| microseconds(start));
        let stats = scene.take_stats().pop();
        let total = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| stats.as_ref()?.gpu_us(name))
                .reduce(|a, b| a + b)
        };
        let (cull, draw) = (
            total(&["derive", "cull", "shadow_cull", "pyramid", "late_cull"]),
            total(&["main", "shadows"]),
        );
        Ok(Sample {
            cpu,
            main_cpu,
            frame,
            cull,
            draw,
            stats,
        })
    }
}

fn flat_frame(
    scene: &mut Scene,
    (view, pipelines): &mut (View, Pipelines),
    camera: &Camera,
    targets: &Targets,
    apart: bool,
) -> Result<Option<f32>> {
    let gpu = scene.gpu().clone();
    let (mut frame, mut finished) = (scene.begin_frame()?, Vec::new());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut cut = |encoder: &mut wgpu::CommandEncoder| {
        if apart {
            finished.push(
                std::mem::replace(
                    encoder,
                    gpu.device().create_command_encoder(&Default::default()),
                )
                .finish(),
            );
        }
    };
    let has_late = frame.cull_early(&mut encoder, view, camera, SIZE)?;
    let mut main_cpu = 0.0;
    for &phase in if has_late {
        &[Phase::Early, Phase::Late][..]
    } else {
        &[Phase::All]
    } {
        if phase == Phase::Late {
            frame.cull_late(&mut encoder, view, &targets.depth)?;
        }
        cut(&mut encoder);
        let start = Instant::now();
        let mut pass = targets.with_pass(phase != Phase::Late, |descriptor| {
            frame.render_pass(&mut encoder, "main", &descriptor)
        });
        frame.draw(&mut pass, view, phase, pipelines)?;
        drop(pass);
        cut(&mut encoder);
        main_cpu += microseconds(start);
    }
    frame.finish(&mut encoder)?;
    gpu.queue()
        .submit(finished.into_iter().chain([encoder.finish()]));
    Ok(apart.then_some(main_cpu))
}
