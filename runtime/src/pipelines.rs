//! The pipelines that draw a view's list, and all that a game needs to make its own.

use std::sync::OnceLock;

use wsg_formats::{AlphaMode, Topology};

use crate::{
    Capabilities, Gpu,
    bindings::{self, READ, UNIFORM},
    store::texture_layout,
};

/// The depth format that [`PipelineOptions`] assumes. Depth is reversed, so clear it to zero.
pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// The vertex buffers: positions, and for each instance the index of its placement.
pub const VERTEX_BUFFERS: [Option<wgpu::VertexBufferLayout<'static>>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: 12,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: 4,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![1 => Uint32],
    }),
];

pub(crate) struct Layouts {
    pub scene: wgpu::BindGroupLayout,
    pub textures: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device, capabilities: Capabilities) -> Self {
        let types = [UNIFORM, READ, READ, READ, READ, READ, READ, READ];
        Self {
            scene: bindings::layout(device, wgpu::ShaderStages::VERTEX_FRAGMENT, &types),
            textures: texture_layout(device, capabilities),
        }
    }
}

impl Gpu {
    /// The layouts of bind groups 0 (the view and the scene) and 1 (textures).
    pub fn bind_group_layouts(&self) -> [&wgpu::BindGroupLayout; 2] {
        [&self.0.layouts.scene, &self.0.layouts.textures]
    }

    /// The WGSL that declares those groups and decodes vertices and materials on this device. It
    /// goes before the game's own.
    pub fn shader_prelude(&self) -> &'static str {
        match self.capabilities().image_array {
            Some(_) => wsg_shaders::PRELUDE_ARRAYS,
            None => wsg_shaders::PRELUDE_SETS,
        }
    }

    /// Compiles `source` after the prelude.
    pub fn create_shader(&self, label: &str, source: &str) -> wgpu::ShaderModule {
        bindings::module(
            self.device(),
            label,
            &[self.shader_prelude(), source].concat(),
        )
    }
}

/// What sets apart the parts that need different pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct DrawClass {
    /// Opaque, cut-out or blended.
    pub alpha_mode: AlphaMode,
    /// Triangles, lines or points.
    pub topology: Topology,
    /// Back faces are drawn too.
    pub double_sided: bool,
    /// The transform turns the winding round.
    pub mirrored: bool,
}

impl DrawClass {
    const COUNT: usize = 3 * 3 * 2 * 2;

    /// The topology, winding and face culling.
    pub fn primitive_state(self) -> wgpu::PrimitiveState {
        wgpu::PrimitiveState {
            topology: match self.topology {
                Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
                Topology::Lines => wgpu::PrimitiveTopology::LineList,
                Topology::Points => wgpu::PrimitiveTopology::PointList,
            },
            front_face: if self.mirrored {
                wgpu::FrontFace::Cw
            } else {
                wgpu::FrontFace::Ccw
            },
            cull_mode: (!self.double_sided).then_some(wgpu::Face::Back),
            ..Default::default()
        }
    }

    /// The values of the prelude's `override` constants.
    pub fn constants(self) -> [(&'static str, f64); 2] {
        [
            ("WSG_ALPHA_MODE", f64::from(self.alpha_mode as u32)),
            ("WSG_TOPOLOGY", f64::from(self.topology as u32)),
        ]
    }

    fn index(self) -> usize {
        (self.alpha_mode as usize * 3 + self.topology as usize) * 4
            + usize::from(self.double_sided) * 2
            + usize::from(self.mirrored)
    }
}

/// The usual choices for drawing with a shader from [`Gpu::create_shader`].
#[derive(Clone, Debug)]
pub struct PipelineOptions {
    /// The shader.
    pub shader: wgpu::ShaderModule,
    /// Its vertex entry point.
    pub vertex: &'static str,
    /// Its fragment entry point, if it has one.
    pub fragment: Option<&'static str>,
    /// The colour targets. Blended parts are blended into them by their alpha.
    pub targets: Vec<wgpu::TextureFormat>,
    /// The depth target.
    pub depth_format: wgpu::TextureFormat,
    /// Whether solid parts write depth. Blended ones never do.
    pub write_depth: bool,
    /// Samples in a pixel.
    pub sample_count: u32,
    /// The layouts of the game's own bind groups, from 2 on.
    pub own_groups: Vec<wgpu::BindGroupLayout>,
}

impl PipelineOptions {
    /// Entry points called `vertex` and `fragment`, and depth in [`DEPTH_FORMAT`].
    pub fn new(shader: wgpu::ShaderModule, targets: &[wgpu::TextureFormat]) -> Self {
        Self {
            shader,
            vertex: "vertex",
            fragment: Some("fragment"),
            targets: targets.to_vec(),
            depth_format: DEPTH_FORMAT,
            write_depth: true,
            sample_count: 1,
            own_groups: Vec::new(),
        }
    }

    /// The pipeline for one class.
    pub fn create_pipeline(&self, gpu: &Gpu, class: DrawClass) -> wgpu::RenderPipeline {
        let groups: Vec<_> = gpu
            .bind_group_layouts()
            .into_iter()
            .chain(&self.own_groups)
            .collect();
        let is_blended = class.alpha_mode == AlphaMode::Blend;
        let blend = is_blended.then_some(wgpu::BlendState::ALPHA_BLENDING);
        let targets: Vec<_> = self
            .targets
            .iter()
            .map(|&format| {
                Some(wgpu::ColorTargetState {
                    blend,
                    ..format.into()
                })
            })
            .collect();
        let constants = class.constants();
        let compilation_options = wgpu::PipelineCompilationOptions {
            constants: &constants,
            ..Default::default()
        };
        gpu.device()
            .create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(&format!("{class:?}")),
                layout: Some(&bindings::pipeline_layout(gpu.device(), &groups)),
                vertex: wgpu::VertexState {
                    module: &self.shader,
                    entry_point: Some(self.vertex),
                    compilation_options: compilation_options.clone(),
                    buffers: &VERTEX_BUFFERS,
                },
                primitive: class.primitive_state(),
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: self.depth_format,
                    depth_write_enabled: Some(self.write_depth && !is_blended),
                    depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: self.sample_count,
                    ..Default::default()
                },
                fragment: self.fragment.map(|entry| wgpu::FragmentState {
                    module: &self.shader,
                    entry_point: Some(entry),
                    compilation_options,
                    targets: &targets,
                }),
                multiview_mask: None,
                cache: None,
            })
    }
}

type Build = dyn Fn(DrawClass) -> Option<wgpu::RenderPipeline> + Send + Sync;

/// A pipeline for each class of part, each made when it is first drawn.
pub struct Pipelines {
    build: Box<Build>,
    built: [OnceLock<Option<wgpu::RenderPipeline>>; DrawClass::COUNT],
}

impl Pipelines {
    /// Draws every class with `options`.
    pub fn new(gpu: &Gpu, options: PipelineOptions) -> Self {
        let gpu = gpu.clone();
        Self::from_fn(move |class| Some(options.create_pipeline(&gpu, class)))
    }

    /// Draws each class with the game's own pipeline, or not at all. Such a pipeline takes
    /// [`VERTEX_BUFFERS`], and its layout starts with [`Gpu::bind_group_layouts`].
    pub fn from_fn(
        build: impl Fn(DrawClass) -> Option<wgpu::RenderPipeline> + Send + Sync + 'static,
    ) -> Self {
        Self {
            build: Box::new(build),
            built: std::array::from_fn(|_| OnceLock::new()),
        }
    }

    /// Writes depth alone, for a prepass or a shadow map. Cut-outs keep their holes.
    pub fn depth_only(gpu: &Gpu) -> Self {
        let options = PipelineOptions::new(gpu.create_shader("depth", wsg_shaders::DEPTH), &[]);
        let opaque = PipelineOptions {
            fragment: None,
            ..options.clone()
        };
        let cut_out = PipelineOptions {
            vertex: "cut_out_vertex",
            fragment: Some("cut_out_fragment"),
            ..options
        };
        let gpu = gpu.clone();
        Self::from_fn(move |class| match class.alpha_mode {
            AlphaMode::Opaque => Some(opaque.create_pipeline(&gpu, class)),
            AlphaMode::Mask => Some(cut_out.create_pipeline(&gpu, class)),
            AlphaMode::Blend => None,
        })
    }

    pub(crate) fn get(&self, class: DrawClass) -> Option<&wgpu::RenderPipeline> {
        self.built[class.index()]
            .get_or_init(|| (self.build)(class))
            .as_ref()
    }
}

/// An attachment for a colour target, which is cleared first or else kept.
pub fn color_attachment(
    target: &wgpu::TextureView,
    clear: Option<wgpu::Color>,
) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    Some(wgpu::RenderPassColorAttachment {
        view: target,
        depth_slice: None,
        resolve_target: None,
        ops: operations(clear),
    })
}

/// An attachment for a reversed depth buffer, which is cleared first or else kept.
pub fn depth_attachment(
    target: &wgpu::TextureView,
    clear: bool,
) -> Option<wgpu::RenderPassDepthStencilAttachment<'_>> {
    Some(wgpu::RenderPassDepthStencilAttachment {
        view: target,
        depth_ops: Some(operations(clear.then_some(0.0))),
        stencil_ops: None,
    })
}

fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
    wgpu::Operations {
        load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
        store: wgpu::StoreOp::Store,
    }
}
