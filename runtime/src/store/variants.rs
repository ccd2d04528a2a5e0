//! Variants: a mesh with one choice of materials and handedness.
//!
//! Placements of one variant can share an instanced draw. Each of its levels is a bucket with a
//! fixed range of a view's list, so that one pass can both cull and append.

use std::{collections::HashMap, sync::Arc};

use bytemuck::Zeroable;
use glam::Vec3;
use wsg_formats::{MAX_LEVELS, Mesh};

use super::{Loaded, Override};
use crate::{Asset, AssetId, Gpu, Result, handle::Pool, memory::Buffer, records::VariantRecord};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct VariantKey {
    pub mesh: u32,
    pub is_mirrored: bool,
    pub overrides: Option<Arc<[Override]>>,
}

pub(crate) struct Variant {
    pub asset: AssetId,
    pub key: VariantKey,
    pub count: u32,
    /// Whether it has blended parts, once its draws have been listed.
    pub is_blended: Option<bool>,
}

pub(crate) struct Variants {
    pub items: Vec<Option<Variant>>,
    pub records: Vec<VariantRecord>,
    pub buffer: Buffer,
    /// The entries that a view's list needs.
    pub list_len: u64,
    /// The placements that are shown.
    pub shown: u32,
    /// The draws must be listed again.
    pub have_changed: bool,
    free: Vec<u32>,
    are_ranges_stale: bool,
}

impl Variants {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            items: Vec::new(),
            records: Vec::new(),
            buffer: Buffer::storage(gpu, "bytes of mesh variants")?,
            list_len: 0,
            shown: 0,
            have_changed: false,
            free: Vec::new(),
            are_ranges_stale: false,
        })
    }

    pub fn bucket_count(&self) -> u32 {
        (self.items.len() * MAX_LEVELS) as u32
    }

    /// Counts a placement into a variant of `asset`, whose variants so far are `known`.
    pub fn join(
        &mut self,
        asset: &Asset,
        known: &mut HashMap<VariantKey, u32>,
        key: VariantKey,
    ) -> u32 {
        let index = *known.entry(key).or_insert_with_key(|key| {
            let variant = Variant {
                asset: asset.id(),
                key: key.clone(),
                count: 0,
                is_blended: None,
            };
            self.add(variant, &asset.rig.meshes[key.mesh as usize])
        });
        let variant = self.items[index as usize]
            .as_mut()
            .expect("an asset lists only live variants");
        variant.count += 1;
        self.shown += 1;
        self.are_ranges_stale |= variant.count > self.records[index as usize].capacity;
        index
    }

    /// Counts a placement out. The variant stays for now, as another is likely to come.
    pub fn leave(&mut self, index: u32) {
        if let Some(Some(variant)) = self.items.get_mut(index as usize) {
            variant.count -= 1;
            self.shown -= 1;
        }
    }

    fn add(&mut self, variant: Variant, mesh: &Mesh) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            self.records.push(VariantRecord::zeroed());
            self.items.len() as u32 - 1
        });
        let center = Vec3::from(mesh.sphere.center);
        self.records[index as usize] = VariantRecord {
            errors: mesh.level_table.map(|level| level.error),
            center: mesh.sphere.center,
            radius: mesh.sphere.radius,
            half_size: (Vec3::from(mesh.aabb.max) - center)
                .max(center - Vec3::from(mesh.aabb.min))
                .into(),
            level_count: mesh.level_count,
            ..VariantRecord::zeroed()
        };
        self.items[index as usize] = Some(variant);
        self.have_changed = true;
        index
    }

    /// Drops a variant that has no placements.
    pub fn remove(&mut self, index: u32) -> Option<Variant> {
        self.free.push(index);
        self.records[index as usize] = VariantRecord::zeroed();
        self.have_changed = true;
        self.items[index as usize].take()
    }

    /// Drops every variant that has no placements.
    pub fn sweep(&mut self, assets: &mut Pool<Loaded>) {
        for index in 0..self.items.len() {
            if self.items[index]
                .as_ref()
                .is_some_and(|variant| variant.count == 0)
                && let Some(variant) = self.remove(index as u32)
                && let Some(loaded) = assets.get_mut(variant.asset.0)
            {
                loaded.variants.remove(&variant.key);
            }
        }
        let len = self
            .items
            .iter()
            .rposition(Option::is_some)
            .map_or(0, |last| last + 1);
        self.items.truncate(len);
        self.records.truncate(len);
        self.free.retain(|&index| (index as usize) < len);
        self.are_ranges_stale = true;
    }

    /// Shares out the list again if a variant has outgrown its range.
    pub fn flush(&mut self, gpu: &Gpu) -> Result<()> {
        if !self.are_ranges_stale {
            return Ok(());
        }
        self.list_len = 0;
        for (variant, record) in self.items.iter().zip(&mut self.records) {
            let count = variant.as_ref().map_or(0, |variant| variant.count);
            if !(count..=count * 2 + 1).contains(&record.capacity) {
                record.capacity = count + count / 2 + 1;
            }
            record.first = self.list_len as u32;
            self.list_len += u64::from(record.capacity * record.level_count);
        }
        self.buffer.fill(gpu, &self.records)?;
        self.are_ranges_stale = false;
        Ok(())
    }
}
