//! The command-per-instance baseline, on plain wgpu.

use std::time::Instant;

use bytemuck::cast_slice;
use glam::Mat4;
use wgpu::{BufferUsages as Usage, util::DeviceExt};
use wsg_formats::{BakedFile, MAX_LEVELS};
use wsg_runtime::{Camera, DEPTH_FORMAT, Gpu, Transform, VERTEX_BUFFERS, wgpu};

use crate::{
    methods::{FORMAT, SIZE, Sample, Targets, microseconds, spin},
    worlds::World,
};

pub struct Baseline {
    cull: (wgpu::ComputePipeline, wgpu::BindGroup),
    draw: (wgpu::RenderPipeline, wgpu::BindGroup),
    eye: wgpu::Buffer,
    positions: wgpu::Buffer,
    indices: wgpu::Buffer,
    commands: wgpu::Buffer,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    results: wgpu::Buffer,
    count: u32,
}

impl Baseline {
    /// The world's levels have one part each.
    pub fn new(gpu: &Gpu, world: &World) -> Self {
        let (device, bytes) = (gpu.device(), world.asset.encode().to_bytes());
        let file = BakedFile::parse(&bytes).expect("it was just written");
        let streams = file.streams().expect("it is not compressed");
        let levels = file
            .meshes()
            .iter()
            .flat_map(|mesh| (0..MAX_LEVELS).map(|level| mesh.level_or_coarsest(level)));
        let levels = levels.map(|level| (file.parts()[level.first_part as usize], level.error));
        let levels: Vec<_> = levels
            .map(|(part, error)| {
                [
                    part.index_count,
                    part.index_offset,
                    part.vertex_offset,
                    error.to_bits(),
                ]
            })
            .collect();
        let instance = |&(mesh, transform): &(usize, Transform)| {
            let (matrix, sphere, stretch) = (
                transform.to_affine(),
                file.meshes()[mesh].sphere,
                transform.scale.max_element(),
            );
            let mut record = [0.0; 20];
            record[..16].copy_from_slice(&Mat4::from(matrix).transpose().to_cols_array());
            matrix
                .transform_point3(sphere.center.into())
                .extend(sphere.radius * stretch)
                .write_to_slice(&mut record[12..]);
            record[16..18].copy_from_slice(&[f32::from_bits(mesh as u32), stretch]);
            record
        };
        let instances: Vec<_> = world.instances.iter().map(instance).collect();
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let eye = buffer(&[0; 80], Usage::UNIFORM | Usage::COPY_DST);
        let commands = buffer(
            &vec![0; 4 + instances.len() * 20],
            Usage::STORAGE | Usage::INDIRECT | Usage::COPY_DST,
        );
        let bound = [
            &eye,
            &buffer(cast_slice(&instances), Usage::STORAGE),
            &buffer(cast_slice(&levels), Usage::STORAGE),
            &commands,
        ];
        let group = |layout: wgpu::BindGroupLayout, count: usize| {
            let entry = |(binding, buffer): (u32, &'_ &wgpu::Buffer)| (binding, (*buffer).clone());
            let buffers: Vec<_> = (0..).zip(&bound[..count]).map(entry).collect();
            let entries: Vec<_> = buffers
                .iter()
                .map(|(binding, buffer)| wgpu::BindGroupEntry {
                    binding: *binding,
                    resource: buffer.as_entire_binding(),
                })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout,
                entries: &entries,
            })
        };
        let (cull, draw) = pipelines(device);
        Self {
            cull: (cull.clone(), group(cull.get_bind_group_layout(0), 4)),
            draw: (draw.clone(), group(draw.get_bind_group_layout(0), 2)),
            positions: buffer(cast_slice(streams.positions), Usage::VERTEX),
            indices: buffer(cast_slice(streams.indices), Usage::INDEX),
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 4,
            }),
            resolved: buffer(&[0; 32], Usage::QUERY_RESOLVE | Usage::COPY_SRC),
            results: buffer(&[0; 32], Usage::MAP_READ | Usage::COPY_DST),
            count: instances.len() as u32,
            eye,
            commands,
        }
    }

    pub fn frame(&self, gpu: &Gpu, camera: &Camera, targets: &Targets) -> Sample {
        let start = Instant::now();
        let px_per_unit = SIZE[1] as f32 / (2.0 * 30f32.to_radians().tan());
        let clip_from_world = camera
            .clip_from_world(SIZE[0] as f32 / SIZE[1] as f32)
            .to_cols_array();
        gpu.queue().write_buffer(
            &self.eye,
            0,
            cast_slice(
                &[
                    &clip_from_world[..],
                    &camera.position.extend(px_per_unit).to_array(),
                ]
                .concat(),
            ),
        );
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        encoder.clear_buffer(&self.commands, 0, Some(4));
        let query_set = &self.queries;
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: None,
            timestamp_writes,
        });
        pass.set_pipeline(&self.cull.0);
        pass.set_bind_group(0, &self.cull.1, &[]);
        pass.dispatch_workgroups(self.count.div_ceil(256), 1, 1);
        drop(pass);
        let timestamp_writes = Some(wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(2),
            end_of_pass_write_index: Some(3),
        });
        let mut pass = targets.with_pass(true, |descriptor| {
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                timestamp_writes,
                ..descriptor
            })
        });
        pass.set_pipeline(&self.draw.0);
        pass.set_bind_group(0, &self.draw.1, &[]);
        pass.set_vertex_buffer(0, self.positions.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.multi_draw_indexed_indirect_count(&self.commands, 4, &self.commands, 0, self.count);
        drop(pass);
        encoder.resolve_query_set(query_set, 0..4, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.results, 0, None);
        encoder.map_buffer_on_submit(&self.results, wgpu::MapMode::Read, .., drop);
        gpu.queue().submit([encoder.finish()]);
        let cpu = microseconds(start);
        spin(gpu);
        let frame = microseconds(start);
        let ticks: [u64; 4] = bytemuck::pod_read_unaligned(
            &self.results.get_mapped_range(..).expect("the GPU is done"),
        );
        self.results.unmap();
        let [cull, draw] = [0, 2].map(|first| {
            (ticks[first + 1] - ticks[first]) as f32 * gpu.queue().get_timestamp_period() / 1000.0
        });
        Sample {
            cpu: Some(cpu),
            frame: Some(frame),
            cull: Some(cull),
            draw: Some(draw),
            ..Sample::default()
        }
    }
}

fn pipelines(device: &wgpu::Device) -> (wgpu::ComputePipeline, wgpu::RenderPipeline) {
    let source = wgpu::ShaderSource::Wgsl(
        concat!(include_str!("flat.wgsl"), include_str!("baseline.wgsl")).into(),
    );
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source,
    });
    let cull = wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    };
    let draw = wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &VERTEX_BUFFERS[..1],
        },
        primitive: wgpu::PrimitiveState {
            cull_mode: Some(wgpu::Face::Back),
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    };
    (
        device.create_compute_pipeline(&cull),
        device.create_render_pipeline(&draw),
    )
}
