//! The debug picture of the depth pyramid.

use crate::{
    Gpu, View, VisibilityMode,
    bindings::{self, BufferGroup, READ, UNIFORM},
    color_attachment,
    records::PYRAMID_LEVELS,
};

pub(super) struct PyramidView {
    layout: wgpu::BindGroupLayout,
    group: BufferGroup,
    pipeline: wgpu::RenderPipeline,
}

impl PyramidView {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let device = gpu.device();
        let layout = bindings::layout(device, wgpu::ShaderStages::FRAGMENT, &[UNIFORM, READ]);
        let module = &bindings::module(device, "pyramid view", wsg_shaders::PYRAMID_VIEW);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("pyramid view"),
            layout: Some(&bindings::pipeline_layout(device, &[&layout])),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            multiview_mask: None,
            cache: None,
        });
        Self {
            layout,
            group: BufferGroup::default(),
            pipeline,
        }
    }

    /// Covers `target` with a level of the view's pyramid, if it has one.
    pub fn draw(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: &wgpu::TextureView,
        level: u32,
    ) {
        let Some(lists) = view
            .gpu_lists()
            .filter(|_| view.mode == VisibilityMode::GpuOcclusion)
        else {
            return;
        };
        let level = level.min(PYRAMID_LEVELS as u32 - 1);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[color_attachment(target, None)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(
            0,
            self.group.update(
                gpu.device(),
                &self.layout,
                &[&view.uniform, &lists.pyramid.raw],
            ),
            &[],
        );
        pass.draw(0..3, level..level + 1);
    }
}
