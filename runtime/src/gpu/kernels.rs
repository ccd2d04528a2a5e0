//! The compute pipelines, each compiled when it is first needed.

use std::sync::OnceLock;

use crate::{
    Gpu,
    bindings::{self, READ, UNIFORM, WRITE},
    records::GROUP,
};

/// A shader's entry points, which share one bind group.
pub(crate) struct Kernel {
    pub layout: wgpu::BindGroupLayout,
    device: wgpu::Device,
    module: wgpu::ShaderModule,
    entries: Vec<(&'static str, OnceLock<wgpu::ComputePipeline>)>,
    row_groups: u32,
}

impl Kernel {
    fn new(gpu: &Gpu, source: &str, types: &[wgpu::BindingType], entries: &[&'static str]) -> Self {
        let device = gpu.device();
        Self {
            layout: bindings::layout(device, wgpu::ShaderStages::COMPUTE, types),
            module: bindings::module(device, entries[0], source),
            entries: entries
                .iter()
                .map(|&name| (name, OnceLock::new()))
                .collect(),
            device: device.clone(),
            row_groups: gpu.0.limits.max_compute_workgroups_per_dimension,
        }
    }

    /// The pipeline of the `entry`th entry point.
    pub fn pipeline(&self, entry: usize) -> &wgpu::ComputePipeline {
        let (name, pipeline) = &self.entries[entry];
        pipeline.get_or_init(|| {
            self.device
                .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(name),
                    layout: Some(&bindings::pipeline_layout(&self.device, &[&self.layout])),
                    module: &self.module,
                    entry_point: Some(name),
                    compilation_options: Default::default(),
                    cache: None,
                })
        })
    }

    /// Runs an entry point on at least `threads` threads.
    pub fn run(&self, pass: &mut wgpu::ComputePass, entry: usize, threads: u32) {
        let groups = threads.div_ceil(GROUP);
        if groups > 0 {
            let rows = groups.div_ceil(self.row_groups);
            pass.set_pipeline(self.pipeline(entry));
            pass.dispatch_workgroups(groups.div_ceil(rows), rows, 1);
        }
    }
}

#[derive(Default)]
pub(super) struct Kernels {
    derive: OnceLock<Kernel>,
    cull: OnceLock<Kernel>,
    commands: OnceLock<Kernel>,
    pyramids: [OnceLock<Kernel>; 2],
}

impl Gpu {
    pub(crate) fn derive_kernel(&self) -> &Kernel {
        let types = [READ, READ, READ, READ, WRITE, WRITE];
        (self.0.kernels.derive)
            .get_or_init(|| Kernel::new(self, wsg_shaders::DERIVE, &types, &["derive"]))
    }

    pub(crate) fn cull_kernel(&self) -> &Kernel {
        let types = [UNIFORM, READ, READ, READ, READ, WRITE, WRITE, WRITE];
        (self.0.kernels.cull)
            .get_or_init(|| Kernel::new(self, wsg_shaders::CULL, &types, &["early", "late"]))
    }

    pub(crate) fn commands_kernel(&self) -> &Kernel {
        let types = [UNIFORM, READ, READ, WRITE, WRITE, WRITE];
        let entries = ["tally_early", "tally_late", "write_early", "write_late"];
        (self.0.kernels.commands)
            .get_or_init(|| Kernel::new(self, wsg_shaders::COMMANDS, &types, &entries))
    }

    pub(crate) fn pyramid_kernel(&self, multisampled: bool) -> &Kernel {
        let depth = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled,
        };
        let source = if multisampled {
            wsg_shaders::PYRAMID_MULTISAMPLED
        } else {
            wsg_shaders::PYRAMID
        };
        self.0.kernels.pyramids[usize::from(multisampled)].get_or_init(|| {
            Kernel::new(self, source, &[UNIFORM, WRITE, depth], &["lower", "upper"])
        })
    }
}
