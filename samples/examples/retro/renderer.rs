//! The frame: the sky and the culled world into a small picture, then that onto the window.

use anyhow::Result;
use wgpu::{BindingResource, BindingType, FilterMode, TextureFormat, TextureView};
use wsg_runtime::{
    Camera, DEPTH_FORMAT, Frame, Gpu, LodSettings, Phase, PipelineOptions, Pipelines, Scene, View,
    ViewKind, color_attachment, depth_attachment,
    glam::{Mat4, Vec2, Vec3},
    wgpu,
};

use crate::config::{Filtering, RenderConfig};

const COMMON: &str = include_str!("common.wgsl");
/// It holds display values, and so blends them, as the console did.
const PICTURE_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// `Retro` in common.wgsl.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Uniforms {
    relative_from_clip: Mat4,
    corner: Vec2,
    scale: f32,
    time: f32,
    vertex_snap: f32,
    affine_textures: f32,
    flat_lighting: f32,
    fog: f32,
    color_steps: f32,
    dither: f32,
    is_linear: f32,
    padding: f32,
}

pub struct Renderer {
    gpu: Gpu,
    view: View,
    world: Pipelines,
    sky: wgpu::RenderPipeline,
    post: wgpu::RenderPipeline,
    uniforms: wgpu::Buffer,
    nearest: wgpu::BindGroup,
    linear: wgpu::BindGroup,
    picture: Option<Picture>,
}

/// The targets at the internal resolution.
struct Picture {
    size: [u32; 2],
    color: TextureView,
    depth: TextureView,
    group: wgpu::BindGroup,
}

impl Renderer {
    pub fn new(gpu: &Gpu, format: TextureFormat) -> Result<Self> {
        let device = gpu.device();
        let uniforms = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("retro"),
            size: size_of::<Uniforms>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let buffer = BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = BindingType::Texture {
            sample_type: Default::default(),
            view_dimension: Default::default(),
            multisampled: false,
        };
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let (shared, picture) = (layout(gpu, &[buffer, sampler]), layout(gpu, &[texture]));
        let [nearest, linear] = [FilterMode::Nearest, FilterMode::Linear].map(|filter| {
            let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: wgpu::AddressMode::Repeat,
                address_mode_v: wgpu::AddressMode::Repeat,
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            });
            group(
                gpu,
                &shared,
                [
                    uniforms.as_entire_binding(),
                    BindingResource::Sampler(&sampler),
                ],
            )
        });
        let shader = gpu.create_shader("world", &[COMMON, include_str!("world.wgsl")].concat());
        let world = PipelineOptions {
            own_groups: vec![shared.clone()],
            ..PipelineOptions::new(shader, &[PICTURE_FORMAT])
        };
        let (sky, post) = (include_str!("sky.wgsl"), include_str!("post.wgsl"));
        Ok(Self {
            gpu: gpu.clone(),
            view: View::new(gpu, ViewKind::Camera)?,
            world: Pipelines::new(gpu, world),
            sky: covering(gpu, sky, [None, None, Some(&shared)], PICTURE_FORMAT),
            post: covering(gpu, post, [Some(&picture), None, Some(&shared)], format),
            uniforms,
            nearest,
            linear,
            picture: None,
        })
    }

    pub fn render(
        &mut self,
        scene: &mut Scene,
        config: &RenderConfig,
        (camera, time): (&Camera, f32),
        target: &TextureView,
    ) -> Result<()> {
        let picture = match self.picture.take() {
            Some(picture) if picture.size == config.resolution => picture,
            _ => self.create_picture(config.resolution)?,
        };
        let uniforms = Uniforms::new(config, camera, time, target.texture());
        (self.gpu.queue()).write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&uniforms));
        let shared = match config.filtering {
            Filtering::Nearest => &self.nearest,
            Filtering::Linear => &self.linear,
        };
        scene.set_lod(LodSettings {
            bias: -config.lod_distance.log2(),
            ..Default::default()
        });

        let mut frame = scene.begin_frame()?;
        let mut encoder = (self.gpu.device()).create_command_encoder(&Default::default());
        frame.cull(&mut encoder, &mut self.view, camera, picture.size)?;
        let mut pass = begin(&mut frame, &mut encoder, "sky", &picture.color, None);
        cover(&mut pass, &self.sky, shared);
        drop(pass);

        let depth = Some(&picture.depth);
        let mut pass = begin(&mut frame, &mut encoder, "world", &picture.color, depth);
        pass.set_bind_group(2, shared, &[]);
        frame.draw(&mut pass, &self.view, Phase::All, &self.world)?;
        drop(pass);

        let mut pass = begin(&mut frame, &mut encoder, "post", target, None);
        pass.set_bind_group(0, &picture.group, &[]);
        cover(&mut pass, &self.post, shared);
        drop(pass);

        frame.finish(&mut encoder)?;
        self.gpu.queue().submit([encoder.finish()]);
        self.picture = Some(picture);
        Ok(())
    }

    fn create_picture(&self, size: [u32; 2]) -> Result<Picture> {
        let color = self.gpu.create_target(size, PICTURE_FORMAT)?;
        let layout = self.post.get_bind_group_layout(0);
        Ok(Picture {
            size,
            group: group(&self.gpu, &layout, [BindingResource::TextureView(&color)]),
            color,
            depth: self.gpu.create_target(size, DEPTH_FORMAT)?,
        })
    }
}

impl Uniforms {
    fn new(config: &RenderConfig, camera: &Camera, time: f32, window: &wgpu::Texture) -> Self {
        let size = Vec2::from(config.resolution.map(|side| side as f32));
        let room = Vec2::new(window.width() as f32, window.height() as f32);
        let scale = (room / size).min_element().floor().max(1.0);
        let lens = Camera {
            position: Vec3::ZERO,
            ..*camera
        };
        Self {
            relative_from_clip: lens.clip_from_world(size.x / size.y).inverse(),
            corner: ((room - size * scale) / 2.0).floor(),
            scale,
            time,
            vertex_snap: config.vertex_snap,
            affine_textures: config.affine_textures.into(),
            flat_lighting: config.flat_lighting.into(),
            fog: config.fog.map_or(0.0, f32::recip),
            color_steps: ((1 << config.color_depth.clamp(1, 8)) - 1) as f32,
            dither: config.dither.into(),
            is_linear: window.format().has_srgb_suffix().into(),
            padding: 0.0,
        }
    }
}

/// A timed pass that draws over what `color` holds.
fn begin<'e>(
    frame: &mut Frame,
    encoder: &'e mut wgpu::CommandEncoder,
    name: &'static str,
    color: &TextureView,
    depth: Option<&TextureView>,
) -> wgpu::RenderPass<'e> {
    let descriptor = wgpu::RenderPassDescriptor {
        color_attachments: &[color_attachment(color, None)],
        depth_stencil_attachment: depth.and_then(|depth| depth_attachment(depth, true)),
        ..Default::default()
    };
    frame.render_pass(encoder, name, &descriptor)
}

fn cover(pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, shared: &wgpu::BindGroup) {
    pass.set_pipeline(pipeline);
    pass.set_bind_group(2, shared, &[]);
    pass.draw(0..3, 0..1);
}

fn layout(gpu: &Gpu, types: &[BindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
        ty,
        count: None,
    };
    gpu.device()
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &(0..).zip(types).map(entry).collect::<Vec<_>>(),
        })
}

fn group<const N: usize>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: [BindingResource; N],
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &(0..).zip(resources).map(entry).collect::<Vec<_>>(),
    })
}

/// A pipeline that runs the one fragment shader in `source` on every pixel.
fn covering(
    gpu: &Gpu,
    source: &str,
    groups: [Option<&wgpu::BindGroupLayout>; 3],
    format: TextureFormat,
) -> wgpu::RenderPipeline {
    let device = gpu.device();
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl([COMMON, source].concat().into()),
    });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &groups,
        ..Default::default()
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            buffers: &[],
            compilation_options: Default::default(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            targets: &[Some(format.into())],
            compilation_options: Default::default(),
        }),
        primitive: Default::default(),
        multisample: Default::default(),
        depth_stencil: None,
        multiview_mask: None,
        cache: None,
    })
}
