//! A view: one camera's history and draw list.

mod cpu;
mod draw;
mod gpu;
mod lod;
mod mode;

use bytemuck::Zeroable;
use cpu::CpuLists;
pub use draw::Phase;
use glam::Vec4;
use gpu::GpuLists;
pub use lod::{LodPolicy, LodSettings};
pub use mode::VisibilityMode;
use wsg_formats::MAX_LEVELS;

use crate::{
    Camera, Gpu, InstanceId, NodeId, Result, Scene, ViewStats,
    bindings::BufferGroup,
    error::{require, within_limit},
    records::{CullRecord, ViewRecord},
    stats::Timers,
};

/// What a view is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ViewKind {
    /// A picture.
    #[default]
    Camera,
    /// A shadow map. It lists no blended parts, and whatever the policy and bias, uses a coarser
    /// level only where the error is under one of its texels.
    Shadow,
}

/// A placement that a view drew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Drawn {
    /// The instance.
    pub instance: InstanceId,
    /// The node, if the instance is a prefab.
    pub node: Option<NodeId>,
    /// The level.
    pub level: u32,
}

/// The visibility and level history of one camera or shadow cascade, and its draw list. Keep one
/// for each, and give it to [`Frame::cull`](crate::Frame::cull) once a frame.
pub struct View {
    kind: ViewKind,
    gpu: Gpu,
    pub(crate) uniform: wgpu::Buffer,
    /// What the uniform buffer holds.
    record: CullRecord,
    group: BufferGroup,
    cpu_lists: CpuLists,
    gpu_lists: Option<GpuLists>,
    pub(crate) mode: VisibilityMode,
    /// The camera and size of the last cull that was not frozen.
    culled_with: Option<(Camera, [u32; 2])>,
    is_frozen: bool,
    /// The serial number of the frame that last culled it.
    pub(crate) frame: Option<u32>,
    pub(crate) is_late_due: bool,
    has_late: bool,
}

impl View {
    /// A view with no history.
    pub fn new(gpu: &Gpu, kind: ViewKind) -> Result<Self> {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Ok(Self {
            kind,
            gpu: gpu.clone(),
            uniform: gpu.create_buffer("bytes of a view", size_of::<CullRecord>() as u64, usage)?,
            record: CullRecord::zeroed(),
            group: BufferGroup::default(),
            cpu_lists: CpuLists::new(gpu)?,
            gpu_lists: gpu
                .capabilities()
                .gpu_culling
                .then(|| GpuLists::new(gpu))
                .transpose()?,
            mode: VisibilityMode::Direct,
            culled_with: None,
            is_frozen: false,
            frame: None,
            is_late_due: false,
            has_late: false,
        })
    }

    /// While frozen, the view culls and chooses levels as it last did, but draws from the camera
    /// that it is given. So one can walk round what was culled.
    pub fn set_frozen(&mut self, frozen: bool) {
        self.is_frozen = frozen;
    }

    /// Waits for the GPU, and lists what the view drew in the last frame, in order of instance.
    /// Call it after the submit, and before changing the scene.
    pub fn read_back(&self, scene: &Scene) -> Result<Vec<Drawn>> {
        let entries = match self.gpu_lists() {
            Some(lists) => lists.read_back(scene)?,
            None => self.cpu_lists.visible.clone(),
        };
        let owners = scene.owners(entries.iter().map(|&(slot, _)| slot));
        let describe = |(owner, &(_, bucket)): (Option<_>, &(u32, u32))| {
            owner.map(|(instance, node)| Drawn {
                instance,
                node,
                level: bucket % MAX_LEVELS as u32,
            })
        };
        let mut drawn: Vec<_> = owners
            .into_iter()
            .zip(&entries)
            .filter_map(describe)
            .collect();
        drawn.sort_unstable();
        Ok(drawn)
    }

    /// What the GPU listed, if the last cull ran there.
    pub(crate) fn gpu_lists(&self) -> Option<&GpuLists> {
        (self.gpu_lists.as_ref()).filter(|_| self.mode != VisibilityMode::Direct)
    }

    /// Culls in one phase, or in the first of two if `can_occlude`. Gives what the CPU counted.
    pub(crate) fn cull(
        &mut self,
        scene: &Scene,
        (encoder, timers): (&mut wgpu::CommandEncoder, &mut Timers),
        camera: &Camera,
        size: [u32; 2],
        can_occlude: bool,
    ) -> Result<ViewStats> {
        let gpu = &scene.gpu;
        require(gpu.is(&self.gpu), "the view is of another device")?;
        require(
            camera.is_valid(),
            "a camera needs finite values, a unit rotation, and a near plane before the far one",
        )?;
        require(
            size[0].min(size[1]) > 0,
            "a view's sides must be at least 1",
        )?;
        within_limit(
            "pixels on a view's side",
            size[0].max(size[1]).into(),
            1 << 16,
        )?;
        let mode = match scene.possible_mode() {
            VisibilityMode::GpuOcclusion if !can_occlude => VisibilityMode::GpuFrustum,
            mode => mode,
        };
        // The CPU and the GPU each keep their own history.
        let is_direct = mode == VisibilityMode::Direct;
        let has_history = is_direct == (self.mode == VisibilityMode::Direct);
        let frozen = self.culled_with.filter(|_| self.is_frozen);
        let (cull_camera, cull_size) = *self.culled_with.insert(frozen.unwrap_or((*camera, size)));

        let mut record = self.cull_record(scene, &cull_camera, cull_size);
        record.view = view_record(scene, camera, size);
        let (levels, pyramid_texels) = gpu::pyramid_shape(size);
        record.pyramid = levels;
        self.has_late = mode == VisibilityMode::GpuOcclusion && frozen.is_none();
        if !has_history || camera.cut && frozen.is_none() {
            record.flags |= CullRecord::CUT;
        }
        // A frozen view goes on drawing what it last found visible.
        if self.has_late || mode == VisibilityMode::GpuOcclusion && has_history {
            record.flags |= CullRecord::TWO_PHASE;
        }
        if record != self.record {
            gpu.queue()
                .write_buffer(&self.uniform, 0, bytemuck::bytes_of(&record));
        }
        (self.record, self.mode, self.is_late_due) = (record, mode, self.has_late);

        let sort_along = (self.kind == ViewKind::Camera).then(|| camera.forward());
        let counted = self.cpu_lists.cull(scene, &record, is_direct, sort_along)?;
        if let Some(lists) = self.gpu_lists.as_mut().filter(|_| !is_direct) {
            lists.prepare(
                scene,
                encoder,
                if mode == VisibilityMode::GpuOcclusion {
                    pyramid_texels
                } else {
                    0
                },
            )?;
            let name = if self.kind == ViewKind::Shadow {
                "shadow_cull"
            } else {
                "cull"
            };
            lists.cull(
                scene,
                &mut timers.compute_pass(encoder, name),
                &self.uniform,
                0,
            );
        }
        self.bind(scene);
        Ok(ViewStats {
            kind: self.kind,
            mode,
            ..counted
        })
    }

    /// Builds the pyramid from `depth`, and lists what it shows to be new.
    pub(crate) fn cull_late(
        &mut self,
        scene: &Scene,
        (encoder, timers): (&mut wgpu::CommandEncoder, &mut Timers),
        depth: &wgpu::TextureView,
    ) -> Result<()> {
        let Some(lists) = self.gpu_lists.as_mut().filter(|_| self.is_late_due) else {
            return Ok(());
        };
        let texture = depth.texture();
        let fits = [texture.width() as f32, texture.height() as f32] == self.record.view.size
            && texture.format().has_depth_aspect()
            && texture
                .usage()
                .contains(wgpu::TextureUsages::TEXTURE_BINDING);
        require(
            fits,
            "the depth buffer must be of the view's size, with the TEXTURE_BINDING usage",
        )?;
        lists.build_pyramid(
            &scene.gpu,
            &mut timers.compute_pass(encoder, "pyramid"),
            &self.uniform,
            depth,
        );
        lists.cull(
            scene,
            &mut timers.compute_pass(encoder, "late_cull"),
            &self.uniform,
            1,
        );
        self.is_late_due = false;
        Ok(())
    }

    fn cull_record(&self, scene: &Scene, camera: &Camera, size: [u32; 2]) -> CullRecord {
        let mut record = CullRecord {
            planes: if scene.is_culling {
                camera.planes(aspect(size))
            } else {
                [Vec4::W; 6]
            },
            eye: camera.position.into(),
            flags: if scene.gpu.capabilities().draw_count {
                CullRecord::COMPACT
            } else {
                0
            },
            placement_count: scene.placements.table.items().len() as u32,
            bucket_count: scene.variants.bucket_count(),
            draw_count: scene.draws.solid.len() as u32,
            batch_count: scene.draws.batches.len() as u32,
            ..CullRecord::zeroed()
        };
        let lod = match self.kind {
            ViewKind::Camera => scene.lod,
            ViewKind::Shadow => LodSettings::default(),
        };
        let forced_level = if scene.is_lod_enabled {
            scene.lod.forced_level
        } else {
            Some(0)
        };
        LodSettings {
            forced_level,
            ..lod
        }
        .apply(camera, size[1], &mut record);
        record
    }

    /// Brings bind group 0 up to date. `vertex.wgsl` gives the order.
    fn bind(&mut self, scene: &Scene) {
        let (placements, geometry) = (&scene.placements, &scene.geometry);
        let buffers = [
            &self.uniform,
            placements.table.raw(),
            &placements.worlds.raw,
            placements.poses.raw(),
            &geometry.parts.buffer.raw,
            &geometry.blocks.raw,
            &geometry.words.buffer.raw,
            scene.materials.records.raw(),
        ];
        self.group
            .update(scene.gpu.device(), &scene.gpu.0.layouts.scene, &buffers);
    }
}

fn aspect([width, height]: [u32; 2]) -> f32 {
    width as f32 / height as f32
}

fn view_record(scene: &Scene, camera: &Camera, size: [u32; 2]) -> ViewRecord {
    ViewRecord {
        clip_from_world: camera.clip_from_world(aspect(size)),
        clip_from_relative: camera.clip_from_relative(aspect(size)),
        eye: camera.position.into(),
        orthographic: camera.is_orthographic().into(),
        forward: camera.forward().into(),
        overrides: scene.draws.override_rows.start,
        size: size.map(|side| side as f32),
        padding: [0; 2],
    }
}
