//! Bind groups whose entries are numbered in order.

use wgpu::{BindingType, BufferBindingType};

const fn buffer(ty: BufferBindingType) -> BindingType {
    BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

pub(crate) const UNIFORM: BindingType = buffer(BufferBindingType::Uniform);
pub(crate) const READ: BindingType = buffer(BufferBindingType::Storage { read_only: true });
pub(crate) const WRITE: BindingType = buffer(BufferBindingType::Storage { read_only: false });

pub(crate) fn layout(
    device: &wgpu::Device,
    visibility: wgpu::ShaderStages,
    types: &[BindingType],
) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility,
        ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

pub(crate) fn pipeline_layout(
    device: &wgpu::Device,
    groups: &[&wgpu::BindGroupLayout],
) -> wgpu::PipelineLayout {
    let groups: Vec<_> = groups.iter().copied().map(Some).collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: 0,
    })
}

pub(crate) fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

pub(crate) fn module(device: &wgpu::Device, label: &str, source: &str) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

/// A bind group of whole buffers, made again when one of them has been replaced.
#[derive(Default)]
pub(crate) struct BufferGroup {
    buffers: Vec<wgpu::Buffer>,
    group: Option<wgpu::BindGroup>,
}

impl BufferGroup {
    pub fn update(
        &mut self,
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        buffers: &[&wgpu::Buffer],
    ) -> &wgpu::BindGroup {
        if !self.buffers.iter().eq(buffers.iter().copied()) {
            self.buffers = buffers.iter().copied().cloned().collect();
            self.group = None;
        }
        let resources = buffers.iter().map(|buffer| buffer.as_entire_binding());
        self.group
            .get_or_insert_with(|| group(device, layout, resources))
    }

    pub fn get(&self) -> Option<&wgpu::BindGroup> {
        self.group.as_ref()
    }
}
