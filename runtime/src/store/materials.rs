//! The table of materials. Slot 0 is the default material.

use glam::Vec3;
use wsg_formats::{Material, NONE, Slot};

use super::{
    Loaded,
    images::upload_image,
    textures::{Maps, TextureSets},
};
use crate::{
    AssetFile, Gpu, Result,
    error::within_limit,
    memory::{Mirror, Span, Upload, indices},
    records::{MapRecord, MaterialRecord},
};

#[derive(Clone, Default)]
pub(crate) struct Entry {
    pub material: Material,
    maps: Maps,
    /// The bind group that holds its maps.
    pub set: u32,
}

pub(crate) struct Materials {
    pub records: Mirror<MaterialRecord>,
    pub entries: Vec<Entry>,
    pub textures: TextureSets,
    pub image_count: u64,
    /// The bind groups and all records must be made again.
    is_stale: bool,
}

impl Materials {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut materials = Self {
            records: Mirror::new(gpu, "bytes of materials")?,
            entries: Vec::new(),
            textures: TextureSets::new(gpu)?,
            image_count: 0,
            is_stale: true,
        };
        materials.allocate(gpu, 1)?;
        Ok(materials)
    }

    fn allocate(&mut self, gpu: &Gpu, count: usize) -> Result<Span> {
        let span = self.records.allocate(gpu, count as u64)?;
        self.entries
            .resize(self.entries.len().max(span.end as usize), Entry::default());
        Ok(span)
    }

    /// Fills `loaded` as it goes, so that it can be released after a failure too.
    pub fn load<'a>(
        &mut self,
        gpu: &Gpu,
        file: &'a AssetFile,
        loaded: &mut Loaded,
        upload: &mut Upload<'a>,
    ) -> Result<()> {
        let file = file.contents();
        self.check_room(gpu, file.images().len())?;
        loaded.samplers = file.samplers().to_vec();
        loaded.materials = self.allocate(gpu, file.materials().len())?;
        for index in 0..file.images().len() {
            loaded
                .images
                .push(upload_image(gpu, file.image_data(index), upload)?);
            self.image_count += 1;
        }
        for (slot, material) in loaded.materials.clone().zip(file.materials()) {
            self.set(slot, material, loaded);
        }
        Ok(())
    }

    /// Fails unless `count` more images can be bound.
    pub fn check_room(&self, gpu: &Gpu, count: usize) -> Result<()> {
        let limit = gpu.capabilities().image_array.map_or(u64::MAX, u64::from);
        within_limit(
            "images in the binding array",
            self.image_count + count as u64,
            limit,
        )
    }

    /// The material's maps index the images and samplers of `owner`.
    pub fn set(&mut self, slot: u32, material: &Material, owner: &Loaded) {
        let maps = material.textures.map(|map| {
            let sampler = owner
                .samplers
                .get(map.sampler as usize)
                .copied()
                .unwrap_or_default();
            Some((owner.images.get(map.image as usize)?.clone(), sampler))
        });
        let entry = &mut self.entries[slot as usize];
        self.is_stale |= entry.maps != maps;
        (entry.material, entry.maps) = (*material, maps);
        self.write(slot);
    }

    pub fn release(&mut self, loaded: &Loaded) {
        self.entries[indices(&loaded.materials)].fill(Entry::default());
        self.records.arena.free(loaded.materials.clone());
        self.image_count -= loaded.images.len() as u64;
        if !loaded.images.is_empty() {
            self.textures.clear();
            self.is_stale = true;
        }
    }

    /// Uploads what changed. Tells whether the bind groups were numbered again.
    pub fn flush(&mut self, gpu: &Gpu) -> Result<bool> {
        let was_stale = self.is_stale;
        if was_stale {
            self.entries.truncate(self.records.items().len());
            self.textures
                .rebuild(gpu, self.entries.iter().map(|entry| &entry.maps));
            (0..self.entries.len() as u32).for_each(|slot| self.write(slot));
        }
        self.records.flush(gpu)?;
        self.is_stale = false;
        Ok(was_stale)
    }

    fn write(&mut self, slot: u32) {
        let entry = &mut self.entries[slot as usize];
        entry.set = self.textures.set_of(&entry.maps);
        let Entry { material, maps, .. } = &*entry;
        let map = |index: usize| {
            let (image, sampler) = maps[index]
                .as_ref()
                .map_or((NONE, 0), |map| self.textures.slots_of(map));
            let map = &material.textures[index];
            MapRecord {
                image_from_uv: map.image_from_uv().to_cols_array(),
                image,
                sampler_and_set: sampler << 1 | map.uv_set & 1,
            }
        };
        let packed = &maps[Slot::MetallicRoughness as usize];
        let is_two_channel = packed
            .as_ref()
            .is_some_and(|(image, _)| image.texture().format().components() == 2);
        self.records.edit(&(slot..slot + 1))[0] = MaterialRecord {
            base_color: material.base_color,
            emissive: (Vec3::from(material.emissive) * material.emissive_strength).into(),
            flags: material.flags & (Material::DOUBLE_SIDED | Material::UNLIT)
                | if is_two_channel {
                    MaterialRecord::TWO_CHANNEL
                } else {
                    0
                },
            metallic: material.metallic,
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            alpha_cutoff: material.alpha_cutoff,
            alpha_mode: material.alpha_mode() as u32,
            maps: std::array::from_fn(map),
            padding: [0; 2],
        };
    }
}
