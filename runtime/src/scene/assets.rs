//! Loading, reloading and unloading.

use std::path::Path;

use super::Scene;
use crate::{
    Asset, AssetFile, AssetId, Error, Result, memory::Upload, records::Row, store::Loaded,
};

impl Scene {
    /// Maps a `.wsgmesh`, checks it, copies it to the GPU and drops the map. Nothing is drawn
    /// until [`Scene::spawn_prefab`] or [`Scene::spawn`].
    pub fn load_baked(&mut self, path: impl AsRef<Path>) -> Result<AssetId> {
        self.load(&AssetFile::open(path)?)
    }

    /// Loads a `.wsgmesh` from memory.
    pub fn load_bytes(
        &mut self,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<AssetId> {
        self.load(&AssetFile::from_bytes(bytes)?)
    }

    /// Loads a file that was opened before, perhaps on another thread.
    pub fn load(&mut self, file: &AssetFile) -> Result<AssetId> {
        let id = AssetId(self.assets.vacant());
        let loaded = self.upload(id, file, None)?;
        self.assets.insert(id.0, loaded);
        self.asset_changes += 1;
        Ok(id)
    }

    /// Reads an asset's file again. See [`Scene::reload_from`].
    pub fn reload(&mut self, asset: AssetId) -> Result<()> {
        let path = self
            .asset(asset)?
            .path()
            .ok_or(Error::Invalid("the asset was not loaded from a path"))?;
        // A file that has just changed may be changing still, which a map would not survive.
        self.reload_from(asset, &AssetFile::read(path)?)
    }

    /// Replaces an asset's contents. Its handles survive, as do its instances with their
    /// transforms, visibility and overrides; poses go back to rest. An instance of a mesh that the
    /// file has lost draws nothing until the mesh is back. On an error the old contents stay.
    pub fn reload_from(&mut self, asset: AssetId, file: &AssetFile) -> Result<()> {
        let before = self.loaded(asset)?.asset.clone();
        let mut new = self.upload(asset, file, Some(&before))?;
        let instances = self.loaded(asset)?.instances.clone();
        let spaces = match self.reserve_spaces(&instances, &new) {
            Ok(spaces) => spaces,
            Err(error) => {
                self.release(new);
                return Err(error);
            }
        };
        let slot = self.loaded_mut(asset)?;
        (new.instances, new.material) = (instances.clone(), slot.material);
        let old = std::mem::replace(slot, new);
        instances
            .into_iter()
            .zip(spaces)
            .try_for_each(|(id, space)| self.resettle(id, space))?;
        self.release(old);
        Ok(())
    }

    /// Removes an asset and its instances, and frees its space for reuse. Wherever its materials
    /// were borrowed, meshes show their own again.
    pub fn unload(&mut self, asset: AssetId) -> Result<()> {
        while let Some(&instance) = self.loaded(asset)?.instances.last() {
            self.remove(instance)?;
        }
        let loaded = self.assets.remove(asset.0).ok_or(Error::Stale("asset"))?;
        self.release(loaded);
        Ok(())
    }

    /// An asset's meshes, nodes, materials, clips and metadata.
    pub fn asset(&self, asset: AssetId) -> Result<&Asset> {
        Ok(&self.loaded(asset)?.asset)
    }

    /// Everything that is loaded.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.assets.iter().map(|(_, loaded)| &*loaded.asset)
    }

    pub(super) fn loaded(&self, asset: AssetId) -> Result<&Loaded> {
        self.assets.get(asset.0).ok_or(Error::Stale("asset"))
    }

    pub(super) fn loaded_mut(&mut self, asset: AssetId) -> Result<&mut Loaded> {
        self.assets.get_mut(asset.0).ok_or(Error::Stale("asset"))
    }

    fn upload(&mut self, id: AssetId, file: &AssetFile, before: Option<&Asset>) -> Result<Loaded> {
        self.gpu.check()?;
        let most_rows = self.placements.poses.arena.most_elements();
        let (asset, rest) = Asset::new(id, file, before, most_rows)?;
        let mut loaded = Loaded::new(asset);
        match self.fill(file, &rest, &mut loaded) {
            Ok(()) => Ok(loaded),
            Err(error) => {
                self.release(loaded);
                Err(error)
            }
        }
    }

    fn fill(&mut self, file: &AssetFile, rest: &[Row], loaded: &mut Loaded) -> Result<()> {
        let gpu = self.gpu.clone();
        loaded.rest = self.placements.poses.allocate(&gpu, rest.len() as u64)?;
        self.placements
            .poses
            .edit(&loaded.rest)
            .copy_from_slice(rest);
        let mut upload = Upload::new(&gpu);
        self.materials.load(&gpu, file, loaded, &mut upload)?;
        self.geometry.load(
            &gpu,
            file,
            loaded.materials.start,
            &mut loaded.geometry,
            &mut upload,
        )?;
        upload.finish()
    }

    /// Frees the space of an asset that has no placements.
    fn release(&mut self, loaded: Loaded) {
        self.materials.release(&loaded);
        self.geometry.release(loaded.geometry);
        self.placements.poses.arena.free(loaded.rest);
        for &variant in loaded.variants.values() {
            self.variants.remove(variant);
        }
        // Other assets' variants may have borrowed its materials.
        self.variants.have_changed = true;
        self.asset_changes += 1;
    }
}
