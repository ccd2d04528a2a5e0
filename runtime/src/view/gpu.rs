//! Culling on the GPU: a view's buffers, and the dispatches that fill them.

use wgpu::{BufferUsages, util::DrawIndexedIndirectArgs};
use wsg_formats::MAX_LEVELS;

use crate::{
    Gpu, Result, Scene,
    bindings::{self, BufferGroup},
    memory::Buffer,
    records::{Counters, GROUP, PYRAMID_LEVELS},
};

pub(crate) const COMMAND_BYTES: u64 = size_of::<DrawIndexedIndirectArgs>() as u64;
/// The side of the square of texels that a group of the pyramid pass reduces.
const PYRAMID_TILE: u32 = 16;

/// By level: the first texel, the width and the height. Also the number of texels in all.
pub(super) fn pyramid_shape(size: [u32; 2]) -> ([[u32; 4]; PYRAMID_LEVELS], u64) {
    let mut end = 0;
    let levels = std::array::from_fn(|level| {
        let [width, height] = size.map(|side| side.div_ceil(2 << level));
        end += width * height;
        [end - width * height, width, height, 0]
    });
    (levels, end.into())
}

pub(crate) struct GpuLists {
    pub list: Buffer,
    pub commands: Buffer,
    pub counters: Buffer,
    pub pyramid: Buffer,
    history: Buffer,
    marks: Buffer,
    cull_group: BufferGroup,
    commands_group: BufferGroup,
    pyramid_group: Option<((wgpu::TextureView, wgpu::Buffer), wgpu::BindGroup)>,
}

fn counter_bytes(scene: &Scene) -> u64 {
    size_of::<Counters>() as u64 + u64::from(scene.variants.bucket_count()) * 8
}

/// Where a phase's count for each batch starts in the commands, and where its commands do.
pub(crate) fn command_offsets(scene: &Scene, phase: usize) -> (u64, u64) {
    let counts = scene.draws.batches.len() as u64 * 4;
    let start = phase as u64 * (counts + scene.draws.solid.len() as u64 * COMMAND_BYTES);
    (start, start + counts)
}

impl GpuLists {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            list: Buffer::new(
                gpu,
                "bytes of a view's list",
                BufferUsages::STORAGE | BufferUsages::VERTEX,
            )?,
            commands: Buffer::new(
                gpu,
                "bytes of commands",
                BufferUsages::STORAGE | BufferUsages::INDIRECT,
            )?,
            counters: Buffer::storage(gpu, "bytes of a view's counters")?,
            pyramid: Buffer::storage(gpu, "bytes of the depth pyramid")?,
            history: Buffer::storage(gpu, "bytes of a view's history")?,
            marks: Buffer::storage(gpu, "bytes of commands")?,
            cull_group: BufferGroup::default(),
            commands_group: BufferGroup::default(),
            pyramid_group: None,
        })
    }

    /// Fits the buffers to the scene, and clears the counters.
    pub fn prepare(
        &mut self,
        scene: &Scene,
        encoder: &mut wgpu::CommandEncoder,
        pyramid_texels: u64,
    ) -> Result<()> {
        let gpu = &scene.gpu;
        self.list.reserve(gpu, scene.variants.list_len * 4)?;
        self.commands.reserve(gpu, command_offsets(scene, 2).0)?;
        self.counters.reserve(gpu, counter_bytes(scene))?;
        self.pyramid.reserve(gpu, pyramid_texels * 4)?;
        self.history
            .grow(gpu, scene.placements.table.items().len() as u64 * 4)?;
        let groups = scene.draws.solid.len().div_ceil(GROUP as usize) as u64;
        self.marks.reserve(gpu, groups * u64::from(GROUP / 8 + 4))?;
        encoder.clear_buffer(&self.counters.raw, 0, Some(counter_bytes(scene)));
        Ok(())
    }

    /// Culls into the buckets, and writes their commands. Phase 0 is early and 1 is late.
    pub fn cull(
        &mut self,
        scene: &Scene,
        pass: &mut wgpu::ComputePass,
        uniform: &wgpu::Buffer,
        phase: usize,
    ) {
        let (gpu, placements, variants) =
            (&scene.gpu, &scene.placements, &scene.variants.buffer.raw);
        let kernel = gpu.cull_kernel();
        let buffers = [
            uniform,
            placements.table.raw(),
            &placements.bounds.raw,
            variants,
            &self.pyramid.raw,
            &self.history.raw,
            &self.counters.raw,
            &self.list.raw,
        ];
        pass.set_bind_group(
            0,
            self.cull_group
                .update(gpu.device(), &kernel.layout, &buffers),
            &[],
        );
        kernel.run(pass, phase, placements.table.items().len() as u32);

        let kernel = gpu.commands_kernel();
        let buffers = [
            uniform,
            &scene.draws.buffer.raw,
            variants,
            &self.counters.raw,
            &self.marks.raw,
            &self.commands.raw,
        ];
        pass.set_bind_group(
            0,
            self.commands_group
                .update(gpu.device(), &kernel.layout, &buffers),
            &[],
        );
        let draw_count = scene.draws.solid.len() as u32;
        kernel.run(pass, phase, draw_count.max(scene.variants.bucket_count()));
        kernel.run(pass, 2 + phase, draw_count);
    }

    pub fn build_pyramid(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass,
        uniform: &wgpu::Buffer,
        depth: &wgpu::TextureView,
    ) {
        let texture = depth.texture();
        let kernel = gpu.pyramid_kernel(texture.sample_count() > 1);
        let bound = (depth.clone(), self.pyramid.raw.clone());
        self.pyramid_group.take_if(|(before, _)| *before != bound);
        let (_, group) = self.pyramid_group.get_or_insert_with(|| {
            let resources = [
                uniform.as_entire_binding(),
                self.pyramid.raw.as_entire_binding(),
                wgpu::BindingResource::TextureView(depth),
            ];
            (
                bound,
                bindings::group(gpu.device(), &kernel.layout, resources),
            )
        });
        pass.set_bind_group(0, &*group, &[]);
        let (levels, _) = pyramid_shape([texture.width(), texture.height()]);
        for (entry, [_, width, height, _]) in
            levels.into_iter().step_by(PYRAMID_LEVELS / 2).enumerate()
        {
            pass.set_pipeline(kernel.pipeline(entry));
            pass.dispatch_workgroups(
                width.div_ceil(PYRAMID_TILE),
                height.div_ceil(PYRAMID_TILE),
                1,
            );
        }
    }

    /// Waits for each placement in the buckets, with its bucket.
    pub fn read_back(&self, scene: &Scene) -> Result<Vec<(u32, u32)>> {
        let [counters, list] = [&self.counters.raw, &self.list.raw].map(|source| {
            let bytes = scene.gpu.read(source.size(), |encoder, to| {
                encoder.copy_buffer_to_buffer(source, 0, to, 0, None)
            });
            bytes.map(|bytes| bytemuck::pod_collect_to_vec::<u8, u32>(&bytes))
        });
        let (counters, list) = (counters?, list?);
        let sizes = counters[size_of::<Counters>() / 4..].chunks_exact(2);
        let entries = (0..scene.variants.bucket_count())
            .zip(sizes)
            .flat_map(|(bucket, sizes)| {
                let variant = &scene.variants.records[bucket as usize / MAX_LEVELS];
                let first = variant.first + bucket % MAX_LEVELS as u32 * variant.capacity;
                let slots = list
                    .iter()
                    .skip(first as usize)
                    .take((sizes[0] + sizes[1]) as usize);
                slots.map(move |&slot| (slot, bucket))
            });
        Ok(entries.collect())
    }
}
