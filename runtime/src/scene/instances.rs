//! Spawning, moving, hiding and removing.

use std::sync::Arc;

use wsg_formats::NONE;

use super::Scene;
use crate::{
    AssetId, Error, InstanceId, MaterialId, MeshId, NodeId, Result, Transform,
    error::require,
    memory::{Span, indices},
    records::Placement,
    store::{Loaded, Override, STALE_INSTANCE, Source, VariantKey, check_finite},
};

pub(super) struct Instance {
    pub asset: AssetId,
    pub source: Source,
    /// Its own block of poses. A prefab has none until it is posed.
    pub pose: Span,
    /// Its place in its asset's list.
    position: u32,
    user_data: u32,
    is_visible: bool,
    /// In order.
    hidden_nodes: Vec<NodeId>,
    overrides: Option<Arc<[Override]>>,
}

/// Room for an instance. Without `slots`, it keeps those that it has.
pub(super) struct Space {
    slots: Option<Span>,
    pose: Span,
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

    fn reserve(&mut self, needs: Needs, slots_held: Option<usize>) -> Result<Space> {
        let pose = self
            .placements
            .poses
            .allocate(&self.gpu, needs.rows.into())?;
        if slots_held == Some(needs.slots) {
            return Ok(Space { slots: None, pose });
        }
        match self.placements.allocate(&self.gpu, needs.slots) {
            Ok(slots) => Ok(Space {
                slots: Some(slots),
                pose,
            }),
            Err(error) => {
                self.placements.poses.arena.free(pose);
                Err(error)
            }
        }
    }

    fn free(&mut self, space: Space) {
        self.placements
            .free(space.slots.unwrap_or_default(), &mut self.variants);
        self.placements.poses.arena.free(space.pose);
    }

    /// Finds room for all of `instances` as instances of `new`, or for none.
    pub(super) fn reserve_spaces(
        &mut self,
        instances: &[InstanceId],
        new: &Loaded,
    ) -> Result<Vec<Space>> {
        let mut spaces = Vec::with_capacity(instances.len());
        let reserved = instances.iter().try_for_each(|&id| {
            let held = Some(self.motions.get(id)?.count as usize);
            spaces.push(self.reserve(Needs::of(new, self.instance(id)?.source), held)?);
            Ok(())
        });
        if reserved.is_err() {
            spaces.drain(..).for_each(|space| self.free(space));
        }
        reserved.map(|()| spaces)
    }

    /// Moves an instance into `space`, in its rest pose.
    pub(super) fn resettle(&mut self, id: InstanceId, space: Space) -> Result<()> {
        let slots = space
            .slots
            .map(|slots| self.motions.replace_slots(id, slots))
            .transpose()?;
        let pose = std::mem::replace(&mut self.instance_mut(id)?.pose, space.pose.clone());
        self.free(Space { slots, pose });
        if !space.pose.is_empty() {
            let instance = self.instance(id)?;
            let asset = &self
                .assets
                .get(instance.asset.0)
                .ok_or(STALE_INSTANCE)?
                .asset;
            let layout = instance.source.layout(asset);
            asset
                .rig
                .evaluate_alone(layout, self.placements.poses.edit(&space.pose));
        }
        self.refresh(id)
    }

    /// Writes an instance's placements from its state.
    pub(super) fn refresh(&mut self, id: InstanceId) -> Result<()> {
        let motion = self.motions.touch(id)?;
        let instance = self.instances[id.0.index as usize]
            .as_ref()
            .ok_or(STALE_INSTANCE)?;
        let loaded = self
            .assets
            .get_mut(instance.asset.0)
            .ok_or(STALE_INSTANCE)?;
        let block = if instance.pose.is_empty() {
            &loaded.rest
        } else {
            &instance.pose
        };
        let (first_row, block) = (block.start, &self.placements.poses.items()[indices(block)]);
        let is_overridden = instance.overrides.is_some() || loaded.material.is_some();
        let flags = id.0.serial << Placement::SERIAL.trailing_zeros()
            | if is_overridden {
                Placement::OVERRIDDEN
            } else {
                0
            };
        let asset = &loaded.asset;
        let hidden = asset.rig.under(
            instance
                .hidden_nodes
                .iter()
                .filter_map(|&node| asset.node_index(node).ok()),
        );
        let placements = self.placements.table.edit(&motion.slots());
        for (placement, member) in placements
            .iter_mut()
            .zip(instance.source.layout(asset).members)
        {
            self.variants.leave(placement.variant);
            let is_shown = instance.is_visible && hidden.get(member.node as usize) != Some(&true);
            let key = VariantKey {
                mesh: member.mesh,
                is_mirrored: motion.is_mirrored() != asset.rig.is_mirrored(member, block),
                overrides: instance.overrides.clone(),
            };
            *placement = Placement {
                variant: if is_shown {
                    self.variants.join(asset, &mut loaded.variants, key)
                } else {
                    NONE
                },
                pose: if member.row == NONE {
                    NONE
                } else {
                    first_row + member.row
                },
                user_data: instance.user_data,
                flags: flags
                    | if member.is_deformed {
                        Placement::DEFORMED
                    } else {
                        0
                    },
            };
        }
        Ok(())
    }

    /// The instance and node of each of `slots`.
    pub(crate) fn owners(
        &self,
        slots: impl Iterator<Item = u32>,
    ) -> Vec<Option<(InstanceId, Option<NodeId>)>> {
        let placed = self.motions.iter().filter(|(_, motion)| motion.count > 0);
        let mut starts: Vec<_> = placed.map(|(id, motion)| (motion.first, id)).collect();
        starts.sort_unstable();
        let owner = |slot: u32| {
            let &(first, id) =
                starts[..starts.partition_point(|&(first, _)| first <= slot)].last()?;
            let instance = self.instance(id).ok()?;
            let asset = self.asset(instance.asset).ok()?;
            let member = instance
                .source
                .layout(asset)
                .members
                .get((slot - first) as usize)?;
            Some((
                id,
                (member.node != NONE).then(|| asset.node_at(member.node)),
            ))
        };
        slots.map(owner).collect()
    }
}

/// The room that an instance starts with.
struct Needs {
    slots: usize,
    rows: u32,
}

impl Needs {
    fn of(loaded: &Loaded, source: Source) -> Self {
        let layout = source.layout(&loaded.asset);
        Self {
            slots: layout.members.len(),
            rows: if matches!(source, Source::Prefab) {
                0
            } else {
                layout.rows
            },
        }
    }
}
