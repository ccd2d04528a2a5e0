//! Animation: clips, poses, and the game's own joint matrices and morph weights.

use glam::Affine3A;
use rayon::prelude::*;

use super::Scene;
use crate::{
    AssetId, ClipId, Error, InstanceId, Pose, Result,
    asset::{Layout, Locals, Rig},
    error::require,
    memory::Span,
    records::Row,
    store::Source,
};

const NOT_FINITE: &str = "a pose must be finite";

impl Scene {
    /// An asset's rest pose, to change and give to [`Scene::set_pose`].
    pub fn rest_pose(&self, asset: AssetId) -> Result<Pose> {
        let asset = self.loaded(asset)?.asset.clone();
        Ok(Pose {
            locals: asset.rig.rest().clone(),
            asset,
        })
    }

    /// Poses a prefab. A pose from before a reload that changed the nodes is stale.
    pub fn set_pose(&mut self, id: InstanceId, pose: &Pose) -> Result<()> {
        let asset = self.prefab_asset(id)?;
        if !pose.fits(self.asset(asset)?) {
            return Err(Error::Stale("pose"));
        }
        let Locals { nodes, weights } = &pose.locals;
        require(
            nodes.iter().all(|node| node.is_finite())
                && weights.iter().all(|weight| weight.is_finite()),
            NOT_FINITE,
        )?;
        self.edit_pose(id, |rig, _, block| {
            rig.evaluate(&pose.locals, &mut Vec::new(), block)
        })
    }

    /// Poses each prefab as its clip has it at a time in seconds, on all cores. To loop, wrap the
    /// time at [`Asset::clip_duration`](crate::Asset::clip_duration).
    pub fn animate(&mut self, playing: &[(InstanceId, ClipId, f32)]) -> Result<()> {
        let mut jobs = Vec::with_capacity(playing.len());
        for &(id, clip, time) in playing.iter().rev() {
            require(time.is_finite(), "a clip's time must be finite")?;
            let asset = self.prefab_asset(id)?;
            let clip = self.asset(asset)?.clip_index(clip)?;
            jobs.push((self.own_block(id)?, id, asset, clip, time));
        }
        // Of two entries for one instance, the later stays.
        jobs.retain(|(block, ..)| !block.is_empty());
        jobs.sort_by_key(|(block, ..)| block.start);
        jobs.dedup_by_key(|(block, ..)| block.start);
        let spans: Vec<Span> = jobs.iter().map(|(block, ..)| block.clone()).collect();
        let blocks = self
            .placements
            .poses
            .edit_many(&spans)
            .into_par_iter()
            .zip(&jobs)
            .with_min_len(16);
        let flipped: Vec<bool> = blocks
            .map_init(
                <(Locals, Vec<Affine3A>)>::default,
                |(locals, worlds), (block, &(_, _, asset, clip, time))| {
                    let rig = &self
                        .assets
                        .get(asset.0)
                        .expect("it was checked above")
                        .asset
                        .rig;
                    locals.reset(rig.rest());
                    rig.sample(clip, time, locals);
                    flips(rig, rig.prefab(), block, |block| {
                        rig.evaluate(locals, worlds, block)
                    })
                },
            )
            .collect();
        jobs.iter()
            .zip(flipped)
            .try_for_each(|(job, flipped)| self.posed(job.1, flipped))
    }

    /// Sets the matrices from the bind pose to the instance's space, one for each of a prefab's
    /// [`Asset::joints`](crate::Asset::joints), or for each joint of a mesh on its own.
    pub fn set_joint_matrices(&mut self, id: InstanceId, matrices: &[Affine3A]) -> Result<()> {
        let (_, layout) = self.instance(id)?.rig(&self.assets)?;
        require(
            matrices.len() == layout.joints as usize,
            "there must be one matrix for each joint",
        )?;
        require(matrices.iter().all(Affine3A::is_finite), NOT_FINITE)?;
        self.edit_pose(id, |rig, layout, block| {
            rig.override_joints(layout, matrices, block)
        })
    }

    /// Sets the morph weights of each of an instance's meshes. Targets past the end get zero. For
    /// one node alone, use [`Pose::weights_mut`].
    pub fn set_morph_weights(&mut self, id: InstanceId, weights: &[f32]) -> Result<()> {
        require(weights.iter().all(|weight| weight.is_finite()), NOT_FINITE)?;
        self.edit_pose(id, |rig, layout, block| {
            rig.override_weights(layout, weights, block)
        })
    }

    fn prefab_asset(&self, id: InstanceId) -> Result<AssetId> {
        let instance = self.instance(id)?;
        require(
            matches!(instance.source, Source::Prefab),
            "only a prefab has nodes to pose",
        )?;
        Ok(instance.asset)
    }

    /// An instance's own block, which for a prefab starts as a copy of the shared one.
    fn own_block(&mut self, id: InstanceId) -> Result<Span> {
        let instance = self.instance(id)?;
        if !instance.pose.is_empty() || !matches!(instance.source, Source::Prefab) {
            return Ok(instance.pose.clone());
        }
        let rest = self.loaded(instance.asset)?.rest.clone();
        let own = self
            .placements
            .poses
            .allocate(&self.gpu, rest.len() as u64)?;
        self.placements.poses.copy(&rest, &own);
        self.instance_mut(id)?.pose = own.clone();
        self.refresh(id)?;
        Ok(own)
    }

    fn edit_pose(
        &mut self,
        id: InstanceId,
        edit: impl FnOnce(&Rig, Layout, &mut [Row]),
    ) -> Result<()> {
        let block = self.own_block(id)?;
        let (rig, layout) = self.instance(id)?.rig(&self.assets)?;
        let block = self.placements.poses.edit(&block);
        let flipped = flips(rig, layout, block, |block| edit(rig, layout, block));
        self.posed(id, flipped)
    }

    fn posed(&mut self, id: InstanceId, flipped: bool) -> Result<()> {
        match flipped {
            true => self.refresh(id),
            false => self.motions.touch(id).map(drop),
        }
    }
}

/// Edits a block, and tells whether that changed the handedness of any placement.
fn flips(rig: &Rig, layout: Layout, block: &mut [Row], edit: impl FnOnce(&mut [Row])) -> bool {
    let mirrored = |block: &[Row]| -> Vec<usize> {
        (0..layout.members.len())
            .filter(|&index| rig.is_mirrored(&layout.members[index], block))
            .collect()
    };
    let before = mirrored(block);
    edit(block);
    before != mirrored(block)
}
