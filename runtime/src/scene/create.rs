//! Meshes and materials from code. Each is an asset of its own, which takes the same checked path
//! as a file.

use wsg_formats::{
    self as formats, Geometry, ImageData, LevelData, MAX_LEVELS, Material, MeshData, NONE, Node,
    Sampler, TextureSlot,
};

use super::Scene;
use crate::{
    AssetFile, Error, MaterialId, MeshId, Result,
    error::{require, within_limit},
};

impl Scene {
    /// Makes a mesh of one level, as it is given. `material` takes the place of
    /// [`Geometry::material`]. To free it, unload [`MeshId::asset`].
    pub fn create_mesh(
        &mut self,
        geometry: &Geometry,
        material: Option<MaterialId>,
    ) -> Result<MeshId> {
        self.create_from_levels(vec![pack(geometry, 0.0)?], material)
    }

    /// Adds a coarser level to a mesh from code. `error` is how far it strays from level 0, in the
    /// mesh's units, and is more than that of the level before.
    pub fn add_mesh_lod(&mut self, mesh: MeshId, geometry: &Geometry, error: f32) -> Result<()> {
        let mut levels = self
            .loaded(mesh.asset)
            .or(Err(Error::Stale("mesh")))?
            .levels
            .clone();
        let last = levels.last().ok_or(Error::Invalid(
            "only a mesh from code can be given more levels",
        ))?;
        require(
            error.is_finite() && error > last.error,
            "a level's error must be finite, and above that of the level before",
        )?;
        within_limit(
            "levels in a mesh",
            levels.len() as u64 + 1,
            MAX_LEVELS as u64,
        )?;
        levels.push(pack(geometry, error)?);
        let (file, levels) = mesh_file(levels)?;
        self.reload_from(mesh.asset, &file)?;
        self.loaded_mut(mesh.asset)?.levels = levels;
        Ok(())
    }

    /// Makes a mesh with the levels that `wsg-bake` builds by default.
    #[cfg(feature = "bake")]
    pub fn create_mesh_with_lod(
        &mut self,
        geometry: &Geometry,
        material: Option<MaterialId>,
    ) -> Result<MeshId> {
        geometry.validate()?;
        let primitives = vec![Geometry {
            material: NONE,
            ..geometry.clone()
        }];
        let source = wsg_bake::SourceMesh {
            primitives,
            ..Default::default()
        };
        let baked = wsg_bake::Baker::new(&wsg_bake::Options::default()).bake(source.into())?;
        let levels = baked.asset.meshes.into_iter().flat_map(|mesh| mesh.levels);
        self.create_from_levels(levels.collect(), material)
    }

    fn create_from_levels(
        &mut self,
        levels: Vec<LevelData<'static>>,
        material: Option<MaterialId>,
    ) -> Result<MeshId> {
        material
            .map(|material| self.material(material))
            .transpose()?;
        let (file, levels) = mesh_file(levels)?;
        let asset = self.load(&file)?;
        let loaded = self.loaded_mut(asset)?;
        (loaded.material, loaded.levels) = (material, levels);
        Ok(MeshId { asset, key: 0 })
    }

    /// Makes a material whose maps index `images` and `samplers`. To free it, unload
    /// [`MaterialId::asset`].
    pub fn create_material(
        &mut self,
        material: &Material,
        images: &[ImageData],
        samplers: &[Sampler],
    ) -> Result<MaterialId> {
        let contents = formats::Asset {
            materials: vec![*material],
            images: images.to_vec(),
            samplers: samplers.to_vec(),
            ..Default::default()
        };
        let asset = self.load_bytes(contents.encode().to_bytes())?;
        Ok(MaterialId { asset, key: 0 })
    }

    /// Makes a material like `original` that shares its images, to be changed on its own. Its maps
    /// index the images that it uses, in order of slot.
    pub fn copy_material(&mut self, original: MaterialId) -> Result<MaterialId> {
        let mut material = self.material(original)?;
        let owner = self.loaded(original.asset)?;
        let (mut images, samplers) = (Vec::new(), owner.samplers.clone());
        for map in material.textures.iter_mut().filter(|map| map.image != NONE) {
            images.push(owner.images[map.image as usize].clone());
            map.image = images.len() as u32 - 1;
        }
        self.materials.check_room(&self.gpu, images.len())?;
        let copy = self.create_material(&Material::default(), &[], &samplers)?;
        self.materials.image_count += images.len() as u64;
        self.loaded_mut(copy.asset)?.images = images;
        self.set_material(copy, &material)?;
        Ok(copy)
    }

    /// A material's factors and maps.
    pub fn material(&self, material: MaterialId) -> Result<Material> {
        let owner = self
            .loaded(material.asset)
            .or(Err(Error::Stale("material")))?;
        Ok(self.materials.entries[owner.material_slot(material)? as usize].material)
    }

    /// Changes a material wherever it is used. Its maps index its asset's images and samplers.
    pub fn set_material(&mut self, id: MaterialId, material: &Material) -> Result<()> {
        let before = self.material(id)?;
        let owner = self
            .assets
            .get(id.asset.0)
            .ok_or(Error::Stale("material"))?;
        let within = |index: u32, len: usize| index == NONE || (index as usize) < len;
        let is_valid = |map: &TextureSlot| {
            within(map.image, owner.images.len())
                && within(map.sampler, owner.samplers.len())
                && map.uv_set < 2
        };
        require(
            material.textures.iter().all(is_valid),
            "a map's image, sampler or UV set is out of range",
        )?;
        self.materials
            .set(owner.material_slot(id)?, material, owner);
        self.variants.have_changed |=
            (before.alpha_mode, before.flags) != (material.alpha_mode, material.flags);
        Ok(())
    }
}

fn pack(geometry: &Geometry, error: f32) -> Result<LevelData<'static>> {
    let mut level = LevelData::pack(std::slice::from_ref(geometry), error)?;
    level
        .parts
        .iter_mut()
        .for_each(|data| data.part.material = NONE);
    Ok(level)
}

/// A file that places one mesh once, and its levels back.
fn mesh_file(levels: Vec<LevelData<'static>>) -> Result<(AssetFile, Vec<LevelData<'static>>)> {
    let mut contents = formats::Asset {
        meshes: vec![MeshData::new(levels, &[])],
        nodes: vec![Node {
            mesh: 0,
            ..Node::IDENTITY
        }],
        ..Default::default()
    };
    let file = AssetFile::from_bytes(contents.encode().to_bytes())?;
    Ok((file, contents.meshes.remove(0).levels))
}
