//! From instances to placements: finding room for them, and writing them.

use wsg_formats::NONE;

use super::Scene;
use crate::{
    InstanceId, NodeId, Result,
    memory::{Span, indices},
    records::Placement,
    store::{Loaded, STALE_INSTANCE, Source, VariantKey},
};

/// Room for an instance. Without `slots`, it keeps those that it has.
pub(super) struct Space {
    pub slots: Option<Span>,
    pub pose: Span,
}

/// The room that an instance starts with.
pub(super) struct Needs {
    slots: usize,
    rows: u32,
}

impl Needs {
    pub fn of(loaded: &Loaded, source: Source) -> Self {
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

impl Scene {
    pub(super) fn reserve(&mut self, needs: Needs, slots_held: Option<usize>) -> Result<Space> {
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

    pub(super) fn free(&mut self, space: Space) {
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
            let (rig, layout) = self.instance(id)?.rig(&self.assets)?;
            rig.evaluate_alone(layout, self.placements.poses.edit(&space.pose));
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
