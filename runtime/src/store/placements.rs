//! Placements, and the way a change of transform reaches their world matrices and bounds.
//!
//! A frame uploads only the transforms that changed, and a compute pass derives the rest. The CPU
//! derives bounds too, but only for the placements that it culls itself.

use glam::{Affine3A, Vec3, Vec4};
use wsg_formats::NONE;

use super::Variants;
use crate::{
    Gpu, Result,
    asset::posed_bounds,
    bindings,
    memory::{Buffer, Mirror, Span, Upload, indices},
    records::{Bound, Move, Placement, Row, from_rows, to_rows},
    stats::Timers,
    transform::largest_stretch,
};

/// The most placements that one thread derives.
const MOVE_SPAN: u32 = 8;
const WORLD_BYTES: u64 = size_of::<[Row; 3]>() as u64;

/// A placement's bounds, for the CPU.
#[derive(Clone, Copy, Default)]
pub(crate) struct WorldSphere {
    pub center: Vec3,
    pub radius: f32,
    pub stretch: f32,
}

pub(crate) struct Placements {
    pub table: Mirror<Placement>,
    pub poses: Mirror<Row>,
    pub worlds: Buffer,
    pub bounds: Buffer,
    /// Valid for the blended placements, and for all while `has_all_spheres`.
    pub spheres: Vec<WorldSphere>,
    pub has_all_spheres: bool,
    /// A bit for each placement that may have blended parts.
    pub blended: Vec<u64>,
    /// This frame's.
    pub moves: Vec<Move>,
    moves_buffer: Buffer,
    has_held_large: bool,
}

impl Placements {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            table: Mirror::new(gpu, "bytes of placements")?,
            poses: Mirror::new(gpu, "bytes of poses")?,
            worlds: Buffer::storage(gpu, "bytes of world matrices")?,
            bounds: Buffer::storage(gpu, "bytes of bounds")?,
            spheres: Vec::new(),
            has_all_spheres: false,
            blended: Vec::new(),
            moves: Vec::new(),
            has_held_large: false,
            moves_buffer: Buffer::storage(gpu, "bytes of moves")?,
        })
    }

    pub fn allocate(&mut self, gpu: &Gpu, count: usize) -> Result<Span> {
        let end = self.table.arena.end_after(count as u64);
        self.worlds.grow(gpu, end * WORLD_BYTES)?;
        self.bounds.grow(gpu, end * size_of::<Bound>() as u64)?;
        let span = self.table.allocate(gpu, count as u64)?;
        self.table.edit(&span).fill(Placement::VACANT);
        self.has_held_large |= count > MOVE_SPAN as usize;
        Ok(span)
    }

    /// Empties and frees `slots`.
    pub fn free(&mut self, slots: Span, variants: &mut Variants) {
        for placement in self.table.edit(&slots) {
            variants.leave(std::mem::replace(placement, Placement::VACANT).variant);
        }
        self.table.arena.free(slots);
    }

    /// Brings the CPU's bounds up to date with the moves, or with `everything` if it is given.
    pub fn derive_spheres(&mut self, variants: &Variants, everything: Option<Vec<Move>>) {
        let placements = self.table.items();
        self.spheres
            .resize(placements.len(), WorldSphere::default());
        self.blended.resize(placements.len().div_ceil(64), 0);
        for moved in everything.as_ref().unwrap_or(&self.moves) {
            for slot in indices(&moved.slots()) {
                let placement = placements[slot];
                let variant = variants
                    .items
                    .get(placement.variant as usize)
                    .and_then(Option::as_ref);
                let is_blended = variant.is_some_and(|variant| variant.is_blended == Some(true));
                self.blended[slot / 64] = self.blended[slot / 64] & !(1 << (slot % 64))
                    | u64::from(is_blended) << (slot % 64);
                if is_blended || self.has_all_spheres && variant.is_some() {
                    let record = &variants.records[placement.variant as usize];
                    let (sphere, posed_stretch) = match placement.flags & Placement::DEFORMED {
                        0 => (Vec4::from((Vec3::from(record.center), record.radius)), 1.0),
                        _ => posed_bounds(&self.poses.items()[placement.pose as usize..]),
                    };
                    let world = self.world_from_mesh(moved, placement);
                    let stretch = largest_stretch(world.matrix3);
                    self.spheres[slot] = WorldSphere {
                        center: world.transform_point3(sphere.truncate()),
                        radius: sphere.w * stretch,
                        stretch: stretch * posed_stretch,
                    };
                }
            }
        }
    }

    fn world_from_mesh(&self, moved: &Move, placement: Placement) -> Affine3A {
        match placement.pose {
            NONE => moved.transform().to_affine(),
            row => moved.transform().to_affine() * from_rows(&self.poses.items()[row as usize..]),
        }
    }

    /// Uploads what changed, and derives the world matrices in a submission of its own, so that
    /// they are right whatever becomes of the game's encoder.
    pub fn flush(&mut self, gpu: &Gpu, variants: &Variants, timers: &mut Timers) -> Result<()> {
        self.table.flush(gpu)?;
        self.poses.flush(gpu)?;
        if !gpu.capabilities().compute {
            return self.derive_on_cpu(gpu);
        }
        // Large prefabs are shared among threads, and removed instances take no room.
        let is_long = |moved: &Move| moved.count > MOVE_SPAN;
        if self.has_held_large && self.moves.iter().any(is_long)
            || self.moves.len() > self.table.items().len()
        {
            let pieces = self.moves.iter().flat_map(|&whole| {
                let end = whole.slots().end;
                let piece = move |first| Move {
                    first,
                    count: MOVE_SPAN.min(end - first),
                    ..whole
                };
                whole.slots().step_by(MOVE_SPAN as usize).map(piece)
            });
            self.moves = pieces.collect();
        }
        self.derive_on_gpu(gpu, variants, timers)
    }

    fn derive_on_gpu(&mut self, gpu: &Gpu, variants: &Variants, timers: &mut Timers) -> Result<()> {
        let moves = &self.moves[..];
        let Some(size) = wgpu::BufferSize::new(size_of_val(moves) as u64) else {
            return Ok(());
        };
        self.moves_buffer.fill(gpu, moves)?;
        let kernel = gpu.derive_kernel();
        let filled = wgpu::BufferBinding {
            buffer: &self.moves_buffer.raw,
            offset: 0,
            size: Some(size),
        };
        let tables = [
            self.table.raw(),
            &variants.buffer.raw,
            self.poses.raw(),
            &self.worlds.raw,
            &self.bounds.raw,
        ];
        let resources = [wgpu::BindingResource::Buffer(filled)]
            .into_iter()
            .chain(tables.map(wgpu::Buffer::as_entire_binding));
        let mut encoder = gpu.encoder();
        let mut pass = timers.compute_pass(&mut encoder, "derive");
        pass.set_bind_group(
            0,
            &bindings::group(gpu.device(), &kernel.layout, resources),
            &[],
        );
        kernel.run(&mut pass, 0, moves.len() as u32);
        drop(pass);
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }

    fn derive_on_cpu(&self, gpu: &Gpu) -> Result<()> {
        let mut moves: Vec<&Move> = self.moves.iter().filter(|moved| moved.count > 0).collect();
        moves.sort_unstable_by_key(|moved| moved.first);
        let mut upload = Upload::new(gpu);
        for run in moves.chunk_by(|a, b| a.slots().end == b.first) {
            let worlds = run.iter().flat_map(|moved| {
                let placements = self.table.items()[indices(&moved.slots())].iter();
                placements.map(|&placement| to_rows(self.world_from_mesh(moved, placement)))
            });
            let bytes = bytemuck::cast_slice(&worlds.collect::<Vec<_>>()).to_vec();
            upload.buffer(
                &self.worlds.raw,
                u64::from(run[0].first) * WORLD_BYTES,
                bytes.into(),
            )?;
        }
        upload.finish()
    }
}
