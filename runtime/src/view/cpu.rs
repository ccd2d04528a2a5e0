//! Culling on the CPU: of everything in the direct mode, and of blended placements in all modes,
//! since their order breaks up any multi-draw.

use glam::Vec3;
use rayon::prelude::*;
use wgpu::{BufferUsages, util::DrawIndexedIndirectArgs};
use wsg_formats::MAX_LEVELS;

use super::lod::choose_level;
use crate::{
    Gpu, Result, Scene, ViewStats,
    memory::{Buffer, Span, indices},
    records::{CullRecord, Draw, Placement},
    store::BatchKey,
};

/// A word of history has these below the placement's serial number.
const LEVEL: u32 = 3;
const KNOWN: u32 = 4;
const INSIDE: u32 = 8;
/// The placements that one task judges.
const TASK: usize = 1 << 14;

/// Commands, in runs that share a pipeline and textures.
#[derive(Default)]
pub(crate) struct Commands {
    pub items: Vec<DrawIndexedIndirectArgs>,
    pub runs: Vec<(BatchKey, Span)>,
    triangles: u64,
}

impl Commands {
    fn clear(&mut self) {
        self.items.clear();
        self.runs.clear();
        self.triangles = 0;
    }

    /// Draws a part for a range of the list, in the last command if that draws it just before.
    fn push(&mut self, key: BatchKey, draw: &Draw, range: Span) {
        self.triangles += range.len() as u64 * u64::from(draw.triangles);
        if self.runs.last().is_none_or(|run| run.0 != key) {
            self.runs
                .push((key, self.items.len() as u32..self.items.len() as u32));
        } else if let Some(last) = self.items.last_mut()
            && last.first_index == draw.first_index
            && last.first_instance + last.instance_count == range.start
        {
            last.instance_count += range.len() as u32;
            return;
        }
        self.items.push(DrawIndexedIndirectArgs {
            index_count: draw.index_count,
            instance_count: range.len() as u32,
            first_index: draw.first_index,
            base_vertex: draw.base_vertex as i32,
            first_instance: range.start,
        });
        self.runs.last_mut().expect("one was just made").1.end += 1;
    }
}

pub(crate) struct CpuLists {
    pub solid: Commands,
    pub blended: Commands,
    /// The placements that the commands draw.
    pub list: Buffer,
    /// The blended commands, and then the length of each run, for the GPU modes.
    pub indirect: Option<Buffer>,
    /// In the direct mode: each visible placement and its bucket.
    pub visible: Vec<(u32, u32)>,
    history: Vec<u32>,
    ids: Vec<u32>,
}

impl CpuLists {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let indirect = gpu
            .capabilities()
            .gpu_culling
            .then(|| Buffer::new(gpu, "bytes of blended commands", BufferUsages::INDIRECT));
        Ok(Self {
            solid: Commands::default(),
            blended: Commands::default(),
            list: Buffer::new(gpu, "bytes of a view's list", BufferUsages::VERTEX)?,
            indirect: indirect.transpose()?,
            visible: Vec::new(),
            history: Vec::new(),
            ids: Vec::new(),
        })
    }

    /// Lists all that is visible if `is_direct`, and what is blended if there is a direction to
    /// sort it along. It counts only what the GPU will not.
    pub fn cull(
        &mut self,
        scene: &Scene,
        cull: &CullRecord,
        is_direct: bool,
        sort_along: Option<Vec3>,
    ) -> Result<ViewStats> {
        self.solid.clear();
        self.blended.clear();
        self.visible.clear();
        self.ids.clear();
        let mut stats = ViewStats::default();
        let sort_along = sort_along.filter(|_| !scene.draws.blended.is_empty());
        if is_direct || sort_along.is_some() {
            self.judge(scene, cull, is_direct);
        }
        if is_direct {
            self.list_solid(scene);
            self.visible
                .iter()
                .for_each(|&(_, bucket)| stats.lod_counts[bucket as usize % MAX_LEVELS] += 1);
        }
        if let Some(forward) = sort_along {
            self.list_blended(scene, cull.view.eye.into(), forward);
        }
        self.list.fill(&scene.gpu, &self.ids)?;
        if let Some(indirect) = self.indirect.as_mut().filter(|_| !is_direct) {
            let mut words: Vec<u32> = bytemuck::cast_slice(&self.blended.items).to_vec();
            words.extend(self.blended.runs.iter().map(|(_, run)| run.len() as u32));
            indirect.fill(&scene.gpu, &words)?;
        }
        stats.triangles = self.solid.triangles + self.blended.triangles;
        Ok(stats)
    }

    fn judge(&mut self, scene: &Scene, cull: &CullRecord, everything: bool) {
        let placements = &scene.placements;
        self.history.resize(placements.table.items().len(), 0);
        let task = |(task, history): (usize, &mut [u32])| {
            let mut visible = Vec::new();
            for (word, history) in (task * TASK / 64..).zip(history.chunks_mut(64)) {
                let mut wanted = if everything {
                    !0
                } else {
                    placements.blended[word]
                } & !0 >> (64 - history.len());
                while wanted != 0 {
                    let bit = wanted.trailing_zeros() as usize;
                    let slot = word * 64 + bit;
                    wanted &= wanted - 1;
                    history[bit] = verdict(scene, cull, slot, history[bit]);
                    if history[bit] & INSIDE != 0 {
                        let first_bucket =
                            placements.table.items()[slot].variant * MAX_LEVELS as u32;
                        visible.push((slot as u32, first_bucket + (history[bit] & LEVEL)));
                    }
                }
            }
            visible
        };
        let work = match everything {
            true => self.history.len(),
            false => placements
                .blended
                .iter()
                .map(|word| word.count_ones() as usize)
                .sum(),
        };
        if work > 2 * TASK {
            self.visible.par_extend(
                self.history
                    .par_chunks_mut(TASK)
                    .enumerate()
                    .flat_map_iter(task),
            );
        } else {
            self.visible
                .extend(self.history.chunks_mut(TASK).enumerate().flat_map(task));
        }
    }

    /// Sorts the visible placements into their buckets, and draws each bucket's parts.
    fn list_solid(&mut self, scene: &Scene) {
        let mut starts = vec![0; scene.variants.bucket_count() as usize + 1];
        self.visible
            .iter()
            .for_each(|&(_, bucket)| starts[bucket as usize] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        self.ids.resize(self.visible.len(), 0);
        for &(slot, bucket) in self.visible.iter().rev() {
            starts[bucket as usize] -= 1;
            self.ids[starts[bucket as usize] as usize] = slot;
        }
        for (key, draws) in &scene.draws.batches {
            for draw in &scene.draws.solid[indices(draws)] {
                let range = starts[draw.bucket as usize]..starts[draw.bucket as usize + 1];
                if !range.is_empty() {
                    self.solid.push(*key, draw, range);
                }
            }
        }
    }

    /// Draws blended parts from the farthest placement to the nearest.
    fn list_blended(&mut self, scene: &Scene, eye: Vec3, forward: Vec3) {
        let parts_of =
            |bucket: u32| &scene.draws.blended[indices(&scene.draws.blended_of[bucket as usize])];
        let blended = self
            .visible
            .iter()
            .filter(|&&(_, bucket)| !parts_of(bucket).is_empty());
        let depth = |slot: u32| (scene.placements.spheres[slot as usize].center - eye).dot(forward);
        let mut order: Vec<_> = blended
            .map(|&(slot, bucket)| (depth(slot), slot, bucket))
            .collect();
        order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (_, slot, bucket) in order {
            let at = self.ids.len() as u32;
            self.ids.push(slot);
            parts_of(bucket)
                .iter()
                .for_each(|(key, draw)| self.blended.push(*key, draw, at..at + 1));
        }
    }
}

/// A placement's new word of history. `cull_early` in the shaders does the same.
#[inline]
fn verdict(scene: &Scene, cull: &CullRecord, slot: usize, stored: u32) -> u32 {
    let placement = scene.placements.table.items()[slot];
    let Some(variant) = scene.variants.records.get(placement.variant as usize) else {
        return 0;
    };
    let serial = placement.flags & Placement::SERIAL;
    let is_remembered =
        stored & (Placement::SERIAL | KNOWN) == serial | KNOWN && cull.flags & CullRecord::CUT == 0;
    let sphere = &scene.placements.spheres[slot];
    let offset = sphere.center - Vec3::from(cull.eye);
    let level = choose_level(
        cull,
        variant,
        sphere,
        offset.length(),
        is_remembered.then_some(stored & LEVEL),
    );
    let is_outside = cull
        .planes
        .iter()
        .any(|plane| plane.dot(offset.extend(1.0)) < -sphere.radius);
    serial | KNOWN | level | if is_outside { 0 } else { INSIDE }
}
