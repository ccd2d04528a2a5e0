//! Spawning, moving, hiding and removing.

use std::sync::Arc;

use super::{
    Scene,
    placing::{Needs, Space},
};
use crate::{
    AssetId, Error, InstanceId, MaterialId, MeshId, NodeId, Result, Transform,
    asset::{Layout, Rig},
    error::require,
    handle::Pool,
    memory::Span,
    store::{Loaded, Override, STALE_INSTANCE, Source, check_finite},
};

pub(super) struct Instance {
    pub asset: AssetId,
    pub source: Source,
    /// Its own block of poses. A prefab has none until it is posed.
    pub pose: Span,
    /// Its place in its asset's list.
    position: u32,
    pub user_data: u32,
    pub is_visible: bool,
    /// In order.
    pub hidden_nodes: Vec<NodeId>,
    pub overrides: Option<Arc<[Override]>>,
}

impl Instance {
    /// Its asset's rig, and what it places of that.
    pub fn rig<'a>(&self, assets: &'a Pool<Loaded>) -> Result<(&'a Rig, Layout<'a>)> {
        let asset = &assets.get(self.asset.0).ok_or(STALE_INSTANCE)?.asset;
        Ok((&asset.rig, self.source.layout(asset)))
    }
}

impl Scene {
    /// Places one mesh.
    pub fn spawn(&mut self, mesh: MeshId, transform: Transform) -> Result<InstanceId> {
        self.loaded(mesh.asset)
            .or(Err(Error::Stale("mesh")))?
            .asset
            .mesh_index(mesh)?;
        self.spawn_source(mesh.asset, Source::Mesh(mesh), transform)
    }

    /// Places an asset's whole scene, as one instance.
    pub fn spawn_prefab(&mut self, asset: AssetId, transform: Transform) -> Result<InstanceId> {
        self.spawn_source(asset, Source::Prefab, transform)
    }

    fn spawn_source(
        &mut self,
        asset: AssetId,
        source: Source,
        transform: Transform,
    ) -> Result<InstanceId> {
        check_finite(&transform)?;
        let space = self.reserve(Needs::of(self.loaded(asset)?, source), None)?;
        let id = self.motions.insert(&transform);
        let siblings = &mut self.loaded_mut(asset)?.instances;
        let position = siblings.len() as u32;
        siblings.push(id);
        self.instances
            .resize_with(self.instances.len().max(id.0.index as usize + 1), || None);
        self.instances[id.0.index as usize] = Some(Instance {
            asset,
            source,
            pose: 0..0,
            position,
            user_data: 0,
            is_visible: true,
            hidden_nodes: Vec::new(),
            overrides: None,
        });
        self.resettle(id, space)?;
        Ok(id)
    }

    /// Removes an instance. Its handle goes stale.
    pub fn remove(&mut self, id: InstanceId) -> Result<()> {
        let slots = self.motions.remove(id)?.slots();
        let instance = self.instances[id.0.index as usize]
            .take()
            .ok_or(STALE_INSTANCE)?;
        self.free(Space {
            slots: Some(slots),
            pose: instance.pose,
        });
        let siblings = &mut self.loaded_mut(instance.asset)?.instances;
        siblings.swap_remove(instance.position as usize);
        if let Some(&moved) = siblings.get(instance.position as usize) {
            self.instance_mut(moved)?.position = instance.position;
        }
        Ok(())
    }

    /// How many instances there are. A prefab counts once.
    pub fn instance_count(&self) -> usize {
        self.motions.len()
    }

    /// Moves an instance.
    #[inline]
    pub fn set_transform(&mut self, id: InstanceId, transform: Transform) -> Result<()> {
        if self.motions.set(id, &transform)? {
            self.refresh(id)?;
        }
        Ok(())
    }

    /// Moves many instances, on all cores. Of two entries for one instance, the later stays.
    pub fn set_transforms(&mut self, changes: &[(InstanceId, Transform)]) -> Result<()> {
        self.motions
            .set_many(changes)?
            .into_iter()
            .try_for_each(|id| self.refresh(id))
    }

    /// Where an instance is.
    pub fn transform(&self, id: InstanceId) -> Result<Transform> {
        Ok(self.motions.get(id)?.transform())
    }

    /// Shows or hides an instance, in every view.
    pub fn set_visible(&mut self, id: InstanceId, visible: bool) -> Result<()> {
        if self.instance(id)?.is_visible == visible {
            return Ok(());
        }
        self.change(id, |instance| instance.is_visible = visible)
    }

    /// Shows or hides one node of a prefab, with the nodes under it.
    pub fn set_node_visible(&mut self, id: InstanceId, node: NodeId, visible: bool) -> Result<()> {
        let instance = self.instance(id)?;
        require(
            matches!(instance.source, Source::Prefab),
            "only a prefab has nodes",
        )?;
        self.asset(instance.asset)?.node_index(node)?;
        match (instance.hidden_nodes.binary_search(&node), visible) {
            (Ok(at), true) => self.change(id, |instance| _ = instance.hidden_nodes.remove(at)),
            (Err(at), false) => self.change(id, |instance| instance.hidden_nodes.insert(at, node)),
            _ => Ok(()),
        }
    }

    /// Shows `replacement` on one instance in place of `original`, or of every material.
    pub fn override_material(
        &mut self,
        id: InstanceId,
        original: Option<MaterialId>,
        replacement: MaterialId,
    ) -> Result<()> {
        original
            .into_iter()
            .chain([replacement])
            .try_for_each(|material| self.material(material).map(drop))?;
        self.change(id, |instance| {
            let earlier = instance
                .overrides
                .as_deref()
                .unwrap_or_default()
                .iter()
                .copied();
            let kept = earlier.filter(|earlier| original.is_some() && earlier.original != original);
            instance.overrides = Some(
                kept.chain([Override {
                    original,
                    replacement,
                }])
                .collect(),
            );
        })
    }

    /// Shows an instance's own materials again.
    pub fn clear_overrides(&mut self, id: InstanceId) -> Result<()> {
        self.change(id, |instance| instance.overrides = None)
    }

    /// Sets the number that the game's shaders read as `WsgVertex::user_data`. It starts at zero.
    pub fn set_user_data(&mut self, id: InstanceId, value: u32) -> Result<()> {
        self.instance_mut(id)?.user_data = value;
        let slots = self.motions.get(id)?.slots();
        self.placements
            .table
            .edit(&slots)
            .iter_mut()
            .for_each(|placement| placement.user_data = value);
        Ok(())
    }

    pub(super) fn instance(&self, id: InstanceId) -> Result<&Instance> {
        self.motions.get(id)?;
        self.instances[id.0.index as usize]
            .as_ref()
            .ok_or(STALE_INSTANCE)
    }

    pub(super) fn instance_mut(&mut self, id: InstanceId) -> Result<&mut Instance> {
        self.motions.get(id)?;
        self.instances[id.0.index as usize]
            .as_mut()
            .ok_or(STALE_INSTANCE)
    }

    fn change(&mut self, id: InstanceId, change: impl FnOnce(&mut Instance)) -> Result<()> {
        change(self.instance_mut(id)?);
        self.refresh(id)
    }
}
