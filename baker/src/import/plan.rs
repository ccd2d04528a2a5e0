//! Which meshes to bake: those that the scene places, each with the levels that its artist made.

use std::collections::{BTreeMap, HashMap};

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use wsg_formats::{MAX_LEVELS, NONE};

use super::{authored, buffers::Source, hierarchy::Tree, level_names};
use crate::{Model, schema::Root};

/// What one baked mesh is made of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MeshPlan {
    /// Finest first.
    pub levels: Vec<LevelPlan>,
}

/// Floats are held as bits, so that equal plans can be found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LevelPlan {
    pub pieces: Vec<Piece>,
    offset: [u32; 3],
}

/// One of the file's meshes, within a level.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Piece {
    pub mesh: usize,
    baked_from_piece: [u32; 12],
}

impl MeshPlan {
    /// The file's meshes, as often as `plans` use them.
    pub fn sources(plans: &[Self]) -> impl Iterator<Item = u32> {
        let levels = plans.iter().flat_map(|plan| &plan.levels);
        levels
            .flat_map(|level| &level.pieces)
            .map(|piece| piece.mesh as u32)
    }
}

impl LevelPlan {
    pub fn new(pieces: Vec<Piece>, offset: DVec3) -> Self {
        let offset = offset.to_array().map(snap);
        Self { pieces, offset }
    }

    fn of(mesh: usize) -> Self {
        Self::new(vec![Piece::new(mesh, DAffine3::IDENTITY)], DVec3::ZERO)
    }

    /// How far the level's node stands from that of level 0, in the baked mesh's space.
    pub fn offset(&self) -> Vec3 {
        self.offset.map(f32::from_bits).into()
    }
}

impl Piece {
    pub fn new(mesh: usize, baked_from_piece: DAffine3) -> Self {
        Self {
            mesh,
            baked_from_piece: baked_from_piece.to_cols_array().map(snap),
        }
    }

    pub fn baked_from_piece(&self) -> Affine3A {
        Affine3A::from_cols_array(&self.baked_from_piece.map(f32::from_bits))
    }
}

/// Rounds away what is left when a transform is multiplied by its inverse.
fn snap(value: f64) -> u32 {
    const GRID: f64 = (1u64 << 32) as f64;
    ((value * GRID).round() as f32 / GRID as f32 + 0.0).to_bits()
}

/// Plans each mesh once, in the file's order, and points the nodes at the plans.
pub(super) fn meshes(source: &Source, tree: &mut Tree, model: &mut Model) -> Vec<MeshPlan> {
    let root = source.root;
    let node_names = root.nodes.iter().map(|node| &node.name);
    let mut names = node_names
        .chain(root.meshes.iter().map(|mesh| &mesh.name))
        .flatten();
    let mut authored = HashMap::new();
    if !tree.level_roots.is_empty() || names.any(|name| level_names::split(name).is_some()) {
        authored = authored::merge(root, tree, model);
        tree.discard_coarser_levels(model);
    }

    let mut plain: Vec<Option<MeshPlan>> = vec![None; root.meshes.len()];
    let unplaced = levels_by_mesh_name(root);
    for (place, node) in model.scene.nodes.iter().enumerate() {
        if node.mesh != NONE && !authored.contains_key(&place) {
            let mesh = node.mesh as usize;
            plain[mesh].get_or_insert_with(|| {
                let meshes = unplaced
                    .get(&mesh)
                    .map_or(std::slice::from_ref(&mesh), Vec::as_slice);
                let levels = meshes.iter().copied().map(LevelPlan::of).collect();
                MeshPlan { levels }
            });
        }
    }
    let mut plans: Vec<MeshPlan> = plain
        .iter()
        .flatten()
        .chain(authored.values())
        .cloned()
        .collect();
    plans.sort();
    plans.dedup();
    let number = |plan: &MeshPlan| plans.partition_point(|other| other < plan) as u32;
    let plain: Vec<u32> = plain
        .iter()
        .map(|plan| plan.as_ref().map_or(NONE, number))
        .collect();
    for (place, node) in model.scene.nodes.iter_mut().enumerate() {
        let unauthored = plain.get(node.mesh as usize).copied().unwrap_or(NONE);
        node.mesh = authored.get(&place).map_or(unauthored, number);
    }
    plans
}

/// For each mesh named as a level 0, its levels among all meshes, which no node need place.
fn levels_by_mesh_name(root: &Root) -> HashMap<usize, Vec<usize>> {
    let mut families: BTreeMap<String, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, mesh) in root.meshes.iter().enumerate() {
        if let Some((base, level)) = mesh.name.as_deref().and_then(level_names::split) {
            families
                .entry(base.to_lowercase())
                .or_default()
                .push((level, index));
        }
    }
    let levels = |mut family: Vec<(usize, usize)>| {
        family.sort();
        let is_clear = family[0].0 == 0 && family.is_sorted_by(|a, b| a.0 < b.0);
        let meshes = family.iter().take(MAX_LEVELS).map(|&(_, mesh)| mesh);
        is_clear.then(|| (family[0].1, meshes.collect()))
    };
    families.into_values().filter_map(levels).collect()
}
