//! Records a view's lists into a render pass.

use super::{
    View,
    cpu::Commands,
    gpu::{COMMAND_BYTES, GpuLists, command_offsets},
};
use crate::{
    Pipelines, Scene,
    memory::{Span, indices},
    store::BatchKey,
};

/// A share of a view's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The opaque and cut-out parts that the first cull listed. Without occlusion, that is all.
    Early,
    /// Those that [`Frame::cull_late`](crate::Frame::cull_late) added.
    Late,
    /// Both.
    Solid,
    /// Blended parts, back to front.
    Blended,
    /// Solid, then blended.
    All,
}

impl Phase {
    pub(crate) fn has_late(self) -> bool {
        matches!(self, Self::Late | Self::Solid | Self::All)
    }
}

/// Binds only what changes, and counts the calls.
struct Recording<'a, 'pass> {
    scene: &'a Scene,
    pass: &'a mut wgpu::RenderPass<'pass>,
    pipelines: &'a Pipelines,
    bound: Option<BatchKey>,
    calls: u32,
}

impl View {
    /// Gives the number of draw calls.
    pub(crate) fn draw(
        &self,
        scene: &Scene,
        pass: &mut wgpu::RenderPass,
        phase: Phase,
        pipelines: &Pipelines,
    ) -> u32 {
        pass.set_bind_group(0, self.group.get(), &[]);
        pass.set_vertex_buffer(0, scene.geometry.positions.buffer.raw.slice(..));
        pass.set_index_buffer(
            scene.geometry.indices.buffer.raw.slice(..),
            wgpu::IndexFormat::Uint16,
        );
        let mut recording = Recording {
            scene,
            pass,
            pipelines,
            bound: None,
            calls: 0,
        };
        let (cpu, gpu) = (&self.cpu_lists, self.gpu_lists());
        if matches!(phase, Phase::Early | Phase::Solid | Phase::All) {
            match gpu {
                Some(lists) => recording.culled_on_gpu(lists, 0),
                None => recording.culled_on_cpu(&cpu.list.raw, &cpu.solid, None),
            }
        }
        if let Some(lists) = gpu.filter(|_| self.has_late && phase.has_late()) {
            recording.culled_on_gpu(lists, 1);
        }
        if matches!(phase, Phase::Blended | Phase::All) {
            let indirect = gpu.and(cpu.indirect.as_ref()).map(|buffer| &buffer.raw);
            recording.culled_on_cpu(&cpu.list.raw, &cpu.blended, indirect);
        }
        recording.calls
    }
}

impl Recording<'_, '_> {
    fn culled_on_gpu(&mut self, lists: &GpuLists, phase: usize) {
        self.pass.set_vertex_buffer(1, lists.list.raw.slice(..));
        self.multi_draw(
            &lists.commands.raw,
            &self.scene.draws.batches,
            command_offsets(self.scene, phase),
        );
    }

    fn culled_on_cpu(
        &mut self,
        list: &wgpu::Buffer,
        commands: &Commands,
        indirect: Option<&wgpu::Buffer>,
    ) {
        if commands.items.is_empty() {
            return;
        }
        self.pass.set_vertex_buffer(1, list.slice(..));
        if let Some(indirect) = indirect {
            return self.multi_draw(
                indirect,
                &commands.runs,
                (commands.items.len() as u64 * COMMAND_BYTES, 0),
            );
        }
        for (key, run) in &commands.runs {
            if self.bind(*key) {
                for command in &commands.items[indices(run)] {
                    let instances =
                        command.first_instance..command.first_instance + command.instance_count;
                    self.pass.draw_indexed(
                        command.first_index..command.first_index + command.index_count,
                        command.base_vertex,
                        instances,
                    );
                }
                self.calls += run.len() as u32;
            }
        }
    }

    /// One call for each batch. Their counts and their commands start at the given offsets.
    fn multi_draw(
        &mut self,
        buffer: &wgpu::Buffer,
        batches: &[(BatchKey, Span)],
        (counts, commands): (u64, u64),
    ) {
        for (index, (key, batch)) in (0..).zip(batches) {
            if self.bind(*key) {
                let (offset, most) = (
                    commands + u64::from(batch.start) * COMMAND_BYTES,
                    batch.len() as u32,
                );
                match self.scene.gpu.capabilities().draw_count {
                    true => self.pass.multi_draw_indexed_indirect_count(
                        buffer,
                        offset,
                        buffer,
                        counts + index * 4,
                        most,
                    ),
                    false => self.pass.multi_draw_indexed_indirect(buffer, offset, most),
                }
                self.calls += 1;
            }
        }
    }

    /// Tells whether there is a pipeline for the key.
    fn bind(&mut self, key: BatchKey) -> bool {
        if self.bound.is_none_or(|bound| bound.class != key.class) {
            let Some(pipeline) = self.pipelines.get(key.class) else {
                return false;
            };
            self.pass.set_pipeline(pipeline);
        }
        if self.bound.is_none_or(|bound| bound.set != key.set) {
            self.pass.set_bind_group(
                1,
                &self.scene.materials.textures.groups[key.set as usize],
                &[],
            );
        }
        self.bound = Some(key);
        true
    }
}
