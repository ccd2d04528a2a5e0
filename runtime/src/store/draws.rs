//! Every part of every bucket, sorted into batches that share a pipeline and textures.
//!
//! The table follows the assets, not the instances, and is listed again only when they change.

use wsg_formats::{AlphaMode, MAX_LEVELS, Material, NONE, Topology};

use super::{Loaded, Materials, Override, Variants, geometry::ResidentPart};
use crate::{
    DrawClass, Gpu, MaterialId, Result,
    handle::Pool,
    memory::{Buffer, Mirror, Span},
    records::{Draw, Row},
};

/// What must be bound to draw a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BatchKey {
    pub class: DrawClass,
    pub set: u32,
}

pub(crate) struct Draws {
    /// Opaque and cut-out parts, in order of batch.
    pub solid: Vec<Draw>,
    pub buffer: Buffer,
    pub batches: Vec<(BatchKey, Span)>,
    /// Blended parts, in order of bucket, and each bucket's range of them.
    pub blended: Vec<(BatchKey, Draw)>,
    pub blended_of: Vec<Span>,
    /// The table of overrides, within the poses. A variant's row gives its range of rows that
    /// pair a material with its replacement.
    pub override_rows: Span,
    /// A variant in use gained or lost its blended parts.
    pub has_blending_changed: bool,
}

impl Draws {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            solid: Vec::new(),
            buffer: Buffer::storage(gpu, "bytes of draws")?,
            batches: Vec::new(),
            blended: Vec::new(),
            blended_of: Vec::new(),
            override_rows: 0..0,
            has_blending_changed: false,
        })
    }

    pub fn rebuild(
        &mut self,
        gpu: &Gpu,
        variants: &mut Variants,
        assets: &Pool<Loaded>,
        materials: &Materials,
        poses: &mut Mirror<Row>,
    ) -> Result<()> {
        let mut solid = Vec::new();
        let mut rows = vec![[0; 4]; variants.items.len()];
        self.blended.clear();
        self.blended_of = vec![0..0; variants.bucket_count() as usize];
        for (index, variant) in variants.items.iter_mut().enumerate() {
            let Some(variant) = variant else { continue };
            let loaded = assets
                .get(variant.asset.0)
                .expect("an asset outlives its variants");
            let look = Look::new(
                assets,
                loaded,
                variant.key.overrides.as_deref().unwrap_or_default(),
            );
            let (first_blended, mut pairs) = (self.blended.len(), Vec::new());
            let levels = loaded.asset.rig.meshes[variant.key.mesh as usize].levels();
            for (bucket, level) in (index * MAX_LEVELS..).zip(levels) {
                let start = self.blended.len() as u32;
                for part in &loaded.geometry.parts[level.parts()] {
                    let shown = look.material_for(part.material);
                    pairs.push([part.material, shown, 0, 0]);
                    let entry = &materials.entries[shown as usize];
                    let class = class_of(part.topology, &entry.material, variant.key.is_mirrored);
                    let list = if class.alpha_mode == AlphaMode::Blend {
                        &mut self.blended
                    } else {
                        &mut solid
                    };
                    list.push((
                        BatchKey {
                            class,
                            set: entry.set,
                        },
                        draw_of(part, bucket as u32),
                    ));
                }
                self.blended_of[bucket] = start..self.blended.len() as u32;
            }
            // Both phases' commands take 40 bytes a draw.
            self.buffer
                .check_fits((solid.len() + self.blended.len()) as u64 * 48)?;
            let is_blended = self.blended.len() > first_blended;
            self.has_blending_changed |=
                variant.is_blended.replace(is_blended) == Some(!is_blended);
            let start = rows.len() as u32;
            rows.extend(fewest_pairs(pairs));
            rows[index] = [start, rows.len() as u32, 0, 0];
        }
        poses.arena.free(std::mem::take(&mut self.override_rows));
        self.override_rows = poses.allocate(gpu, rows.len() as u64)?;
        poses.edit(&self.override_rows).copy_from_slice(&rows);
        self.sort(solid);
        self.buffer.fill(gpu, &self.solid)
    }

    /// Parts keep their order within a batch, so a later one still covers an earlier one.
    fn sort(&mut self, mut solid: Vec<(BatchKey, Draw)>) {
        solid.sort_by_key(|(key, _)| *key);
        self.solid.clear();
        self.batches.clear();
        for (batch, run) in (0..).zip(solid.chunk_by(|a, b| a.0 == b.0)) {
            let batch_start = self.solid.len() as u32;
            let batch_end = batch_start + run.len() as u32;
            self.solid.extend(run.iter().map(|&(_, draw)| Draw {
                batch,
                batch_start,
                batch_end,
                ..draw
            }));
            self.batches.push((run[0].0, batch_start..batch_end));
        }
    }
}

/// A variant's materials as slots. An override whose material is gone is left out.
struct Look {
    in_place_of_default: u32,
    overrides: Vec<(Option<u32>, u32)>,
}

impl Look {
    fn new(assets: &Pool<Loaded>, loaded: &Loaded, overrides: &[Override]) -> Self {
        let slot =
            |material: MaterialId| assets.get(material.asset.0)?.material_slot(material).ok();
        let resolve = |item: &Override| {
            let original = match item.original {
                Some(original) => Some(slot(original)?),
                None => None,
            };
            Some((original, slot(item.replacement)?))
        };
        Self {
            in_place_of_default: loaded.material.and_then(slot).unwrap_or(0),
            overrides: overrides.iter().filter_map(resolve).collect(),
        }
    }

    fn material_for(&self, own: u32) -> u32 {
        let own = if own == 0 {
            self.in_place_of_default
        } else {
            own
        };
        let latest = self
            .overrides
            .iter()
            .rfind(|(original, _)| original.is_none_or(|original| original == own));
        latest.map_or(own, |&(_, replacement)| replacement)
    }
}

/// The shortest list that turns each part's own material into the one shown.
fn fewest_pairs(mut pairs: Vec<Row>) -> Vec<Row> {
    let is_uniform = pairs.iter().all(|pair| pair[1] == pairs[0][1]);
    pairs.retain(|pair| pair[0] != pair[1]);
    if is_uniform && !pairs.is_empty() {
        return vec![[NONE, pairs[0][1], 0, 0]];
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

fn class_of(topology: Topology, material: &Material, is_mirrored: bool) -> DrawClass {
    let has_sides = topology == Topology::Triangles;
    DrawClass {
        alpha_mode: material.alpha_mode(),
        topology,
        double_sided: !has_sides || material.flags & Material::DOUBLE_SIDED != 0,
        mirrored: has_sides && is_mirrored,
    }
}

fn draw_of(part: &ResidentPart, bucket: u32) -> Draw {
    Draw {
        index_count: part.index_count,
        first_index: part.first_index,
        base_vertex: part.base_vertex,
        triangles: part.triangles,
        bucket,
        batch: 0,
        batch_start: 0,
        batch_end: 0,
    }
}
