//! Finds the nodes that are an artist's levels of one thing, and makes one mesh of them.

use std::collections::{BTreeSet, HashMap};

use glam::DAffine3;
use wsg_formats::{MAX_LEVELS, NONE, Node};

use super::{
    hierarchy::Tree,
    level_names::{self, Candidate},
    plan::{LevelPlan, MeshPlan, Piece},
    some_of,
};
use crate::{Model, schema::Root};

/// The plan of each node that now draws such a mesh. The nodes of its other levels draw nothing.
pub(super) fn merge(root: &Root, tree: &Tree, model: &mut Model) -> HashMap<usize, MeshPlan> {
    Planner::new(root, tree, model).run()
}

/// A level in the scene: the node that stands for it, and the nodes that place its meshes.
struct PlacedLevel {
    root: usize,
    members: Vec<usize>,
}

struct Planner<'a> {
    root: &'a Root,
    tree: &'a Tree,
    nodes: &'a mut [Node],
    warnings: &'a mut Vec<String>,
    worlds: Vec<DAffine3>,
    /// By node of the model.
    plans: HashMap<usize, MeshPlan>,
    /// The nodes with too many levels, and those whose levels do not fit together.
    surplus: BTreeSet<usize>,
    unusable: BTreeSet<usize>,
}

impl<'a> Planner<'a> {
    fn new(root: &'a Root, tree: &'a Tree, model: &'a mut Model) -> Self {
        let mut worlds: Vec<DAffine3> = Vec::new();
        for node in &model.scene.nodes {
            let local = node.parent_from_local(&model.scene.floats).as_daffine3();
            worlds.push(
                worlds
                    .get(node.parent as usize)
                    .map_or(local, |&parent| parent * local),
            );
        }
        Self {
            root,
            tree,
            nodes: &mut model.scene.nodes,
            warnings: &mut model.warnings,
            worlds,
            plans: HashMap::new(),
            surplus: BTreeSet::new(),
            unusable: BTreeSet::new(),
        }
    }

    fn run(mut self) -> HashMap<usize, MeshPlan> {
        self.adopt_subtrees(&self.tree.level_roots);
        for group in self.named_groups(|planner, place| planner.is_free(place)) {
            let level = |&place| PlacedLevel {
                root: place,
                members: vec![place],
            };
            self.adopt(group.iter().map(level).collect());
        }
        let is_empty = |planner: &Self, place: usize| {
            let origin = planner.root.nodes.get(planner.tree.origins[place] as usize);
            origin.is_some_and(|node| node.mesh.is_none())
        };
        self.adopt_subtrees(&self.named_groups(is_empty));

        for (places, warning) in [
            (self.surplus, "levels past the fourth are left out"),
            (
                self.unusable,
                "the authored levels are left out and others are generated, as their skins or \
                 moving parts are not those of level 0",
            ),
        ] {
            let describe = |place| self.tree.describe(self.root, place);
            let names = some_of(places.into_iter().map(describe));
            self.warnings
                .extend(names.map(|names| format!("{names}: {warning}")));
        }
        self.plans
    }

    /// Whether the node places a mesh that is not yet a level of anything.
    fn is_free(&self, place: usize) -> bool {
        self.nodes[place].mesh != NONE && !self.plans.contains_key(&place)
    }

    /// The node whose name `place` goes by: a GPU instance's parent, or itself.
    fn named(&self, place: usize) -> usize {
        let is_instance = self.tree.origins[place] == NONE;
        if is_instance {
            self.nodes[place].parent as usize
        } else {
            place
        }
    }

    fn named_groups(&self, admit: impl Fn(&Self, usize) -> bool) -> Vec<Vec<usize>> {
        let candidate = |place: usize| {
            let named = self.named(place);
            let node = &self.root.nodes[self.tree.origins[named] as usize];
            let mesh_name = node
                .mesh
                .and_then(|mesh| self.root.meshes[mesh.0].name.as_deref());
            Candidate {
                place,
                parent: self.nodes[named].parent,
                names: [node.name.as_deref(), mesh_name],
            }
        };
        let places = (0..self.tree.scene_size).filter(|&place| admit(self, place));
        level_names::group(&places.map(candidate).collect::<Vec<_>>(), &self.worlds)
    }

    /// Adopts groups of nodes that each stand for all the meshes at and below them.
    fn adopt_subtrees(&mut self, groups: &[Vec<usize>]) {
        let mut owners = vec![NONE; self.nodes.len()];
        groups
            .iter()
            .flatten()
            .for_each(|&root| owners[root] = root as u32);
        let mut members: HashMap<usize, Vec<usize>> = HashMap::new();
        for (place, node) in self.nodes.iter().enumerate() {
            if owners[place] == NONE && node.parent != NONE {
                owners[place] = owners[node.parent as usize];
            }
            if owners[place] != NONE && self.is_free(place) {
                members
                    .entry(owners[place] as usize)
                    .or_default()
                    .push(place);
            }
        }
        let moves = self.moving_within(&owners);
        for group in groups {
            let level = |&root| PlacedLevel {
                root,
                members: members.remove(&root).unwrap_or_default(),
            };
            let mut levels: Vec<PlacedLevel> = group.iter().map(level).collect();
            levels.retain(|level| level.root == group[0] || !level.members.is_empty());
            let count = levels[0].members.len();
            if levels.len() == 1 || count == 0 {
                self.refuse(&levels);
            } else if count == 1 || !levels[0].members.iter().any(|&place| moves[place]) {
                self.adopt(levels);
            } else if levels.iter().all(|level| level.members.len() == count) {
                for part in 0..count {
                    let part_of = |level: &PlacedLevel| PlacedLevel {
                        root: level.root,
                        members: vec![level.members[part]],
                    };
                    self.adopt(levels.iter().map(part_of).collect());
                }
            } else {
                self.refuse(&levels);
            }
        }
    }

    /// By node, whether its mesh must stay apart from others below the same owner.
    fn moving_within(&self, owners: &[u32]) -> Vec<bool> {
        let mut moves = vec![false; self.nodes.len()];
        let channels = self.root.animations.iter().flat_map(|clip| &clip.channels);
        let targets =
            channels.filter_map(|channel| self.tree.places.get(channel.target.as_ref()?.node?.0));
        for &place in targets.filter(|&&place| place != NONE) {
            moves[place as usize] = owners[place as usize] != place;
        }
        for (place, node) in self.nodes.iter().enumerate() {
            let primitives = self
                .root
                .meshes
                .get(node.mesh as usize)
                .map(|mesh| &mesh.primitives);
            let morphs = primitives
                .and_then(|all| all.first())
                .is_some_and(|first| !first.targets.is_empty());
            let inherits =
                owners[place] != place as u32 && moves.get(node.parent as usize) == Some(&true);
            moves[place] |=
                inherits || morphs || node.skin != NONE || self.tree.origins[place] == NONE;
        }
        moves
    }

    /// Makes one mesh of `levels`, in the space of level 0.
    fn adopt(&mut self, mut levels: Vec<PlacedLevel>) {
        let finest = &levels[0];
        let anchor = if let [only] = finest.members[..] {
            only
        } else {
            finest.root
        };
        let joints = |place: usize| {
            self.root
                .skins
                .get(self.nodes[place].skin as usize)
                .map(|skin| &skin.joints)
        };
        let same_skin = |&place: &usize| {
            self.nodes[place].skin == self.nodes[anchor].skin || joints(place) == joints(anchor)
        };
        if !levels
            .iter()
            .flat_map(|level| &level.members)
            .all(same_skin)
        {
            return self.refuse(&levels);
        }
        // Joints alone place a skinned mesh, and a scale of zero leaves nothing to relate to.
        let baked_from_world = Some(self.worlds[anchor].inverse())
            .filter(|inverse| inverse.is_finite() && self.nodes[anchor].skin == NONE);
        let relative = |place: usize| match baked_from_world {
            Some(inverse) if self.worlds[place] != self.worlds[anchor] => {
                inverse * self.worlds[place]
            }
            _ => DAffine3::IDENTITY,
        };
        let piece = |&place: &usize| Piece::new(self.nodes[place].mesh as usize, relative(place));
        let plan = |level: &PlacedLevel| {
            let offset = relative(level.root).translation - relative(finest.root).translation;
            LevelPlan::new(level.members.iter().map(piece).collect(), offset)
        };
        let plan = MeshPlan {
            levels: levels.iter().take(MAX_LEVELS).map(plan).collect(),
        };
        if levels.len() > MAX_LEVELS {
            self.surplus.insert(self.named(anchor));
        }
        levels[0].members.retain(|&place| place != anchor);
        self.hide(&levels);
        self.plans.insert(anchor, plan);
    }

    /// Keeps level 0 as it is, with no coarser level drawn on top of it.
    fn refuse(&mut self, levels: &[PlacedLevel]) {
        if levels.len() > 1 {
            self.unusable.insert(self.named(levels[0].root));
            self.hide(&levels[1..]);
        }
    }

    fn hide(&mut self, levels: &[PlacedLevel]) {
        for &place in levels.iter().flat_map(|level| &level.members) {
            (self.nodes[place].mesh, self.nodes[place].skin) = (NONE, NONE);
        }
    }
}
