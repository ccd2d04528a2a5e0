//! The nodes of the chosen scene, parents first, with a node for each GPU instance.

use std::ops::Range;

use glam::{Affine3A, Mat4, Quat, Vec4};
use wsg_formats::{NONE, Node, world_transforms};

use super::{buffers::Source, describe, extension, lookup};
use crate::{
    Model,
    error::{Fault, Within, bail, ensure},
    limits,
    schema::{
        self, Int, Root,
        extension::{INSTANCING, Instancing, LOD, Lod, VISIBILITY, Visibility},
    },
};

/// How the model's nodes, which are in depth-first order, relate to the file's. Until later stages
/// renumber them, their meshes and skins are the file's.
pub(super) struct Tree {
    /// The scene that was chosen, if the file has any.
    pub scene: Option<usize>,
    /// By node of the model, the file's node; [`NONE`] for a GPU instance.
    pub origins: Vec<u32>,
    /// By node of the file, the model's node or [`NONE`].
    pub places: Vec<u32>,
    /// For each node with `MSFT_lod`: its place in the model, then those of its coarser levels.
    pub level_roots: Vec<Vec<usize>>,
    /// The number of nodes in the scene. Coarser levels follow them until they are discarded.
    pub scene_size: usize,
    /// By node of the file, whether it or an ancestor is marked invisible.
    pub hidden: Vec<bool>,
    /// By node of the file, its parent or [`NONE`].
    parents: Vec<u32>,
}

pub(super) fn read(
    source: &Source,
    choice: Option<&str>,
    model: &mut Model,
) -> Result<Tree, Fault> {
    let root = source.root;
    limits::check(root.nodes.len() as u64, limits::NODES, "nodes")?;
    let mut tree = Tree {
        scene: choose_scene(root, choice)?,
        origins: Vec::with_capacity(root.nodes.len()),
        places: vec![NONE; root.nodes.len()],
        level_roots: Vec::new(),
        scene_size: 0,
        hidden: vec![false; root.nodes.len()],
        parents: parents(root)?,
    };
    model.scene.nodes.reserve(root.nodes.len());
    for top in tree.tops(root)? {
        tree.add_subtree(source, top, NONE, model)?;
    }
    tree.scene_size = tree.origins.len();
    for place in 0..tree.scene_size {
        let Some(node) = root.nodes.get(tree.origins[place] as usize) else {
            continue;
        };
        let mut levels = Vec::new();
        for Int(id) in coarser_levels(root, node).within(|| tree.describe(root, place))? {
            if (tree.places[id] as usize) >= tree.scene_size {
                // Nodes may share their coarser levels, so each takes a copy.
                tree.add_subtree(source, id, model.scene.nodes[place].parent, model)?;
            }
            levels.push(tree.places[id] as usize);
        }
        if !levels.is_empty() {
            tree.level_roots.push([vec![place], levels].concat());
        }
    }
    Ok(tree)
}

fn coarser_levels(root: &Root, node: &schema::Node) -> Result<Vec<Int>, Fault> {
    let ids = extension::<Lod>(&node.extensions, LOD)?
        .unwrap_or_default()
        .ids;
    for &id in &ids {
        lookup(&root.nodes, Some(id), "node")?;
    }
    Ok(ids)
}

fn choose_scene(root: &Root, choice: Option<&str>) -> Result<Option<usize>, Fault> {
    let scenes = &root.scenes;
    let Some(choice) = choice else {
        if root.scene.is_some() {
            lookup(scenes, root.scene, "scene").within(|| "the default scene")?;
        }
        return Ok((!scenes.is_empty()).then_some(root.scene.unwrap_or_default().0));
    };
    let by_index = choice.parse().ok().filter(|&index| index < scenes.len());
    let by_name = || {
        scenes
            .iter()
            .position(|scene| scene.name.as_deref() == Some(choice))
    };
    if let Some(index) = by_index.or_else(by_name) {
        return Ok(Some(index));
    }
    let names = scenes
        .iter()
        .enumerate()
        .map(|(index, scene)| describe("scene", index, scene));
    match super::some_of(names) {
        Some(names) => bail!("there is no scene {choice:?}; choose among {names}"),
        None => bail!("there is no scene {choice:?}, as the file has none; leave out the option"),
    }
}

/// Each node's parent, once the nodes are known to form trees.
fn parents(root: &Root) -> Result<Vec<u32>, Fault> {
    let name = |index: usize| describe("node", index, &root.nodes[index]);
    let mut parents = vec![NONE; root.nodes.len()];
    for (index, node) in root.nodes.iter().enumerate() {
        for &child in &node.children {
            lookup(&root.nodes, Some(child), "node").within(|| name(index))?;
            let other = std::mem::replace(&mut parents[child.0], index as u32);
            ensure!(
                other == NONE || other as usize == index,
                "{} is a child of both node {other} and node {index}, which is a cycle or a shared \
                 subtree; give each node one parent",
                name(child.0)
            );
        }
    }
    // A climb ends at a root, on an earlier climb's path or, in a cycle, on its own.
    let mut climbs = vec![NONE; parents.len()];
    for start in 0..parents.len() as u32 {
        let mut at = start;
        while climbs.get(at as usize) == Some(&NONE) {
            climbs[at as usize] = start;
            at = parents[at as usize];
        }
        ensure!(
            climbs.get(at as usize) != Some(&start),
            "{} is its own ancestor; break the cycle",
            name(at as usize)
        );
    }
    Ok(parents)
}

impl Tree {
    /// How a message names one of the model's nodes.
    pub fn describe(&self, root: &Root, place: usize) -> String {
        let origin = self.origins[..=place]
            .iter()
            .rfind(|&&origin| origin != NONE);
        let origin = origin.map_or(0, |&origin| origin as usize);
        describe("node", origin, &root.nodes[origin])
    }

    /// Refuses a transform that is not finite, by itself or with those of its ancestors.
    pub fn check_transforms(&self, root: &Root, model: &Model) -> Result<(), Fault> {
        let worlds = world_transforms(&model.scene.nodes, &model.scene.floats);
        match worlds.iter().position(|world| !world.is_finite()) {
            Some(place) => bail!(
                "{}: its transform is not finite; reset it",
                self.describe(root, place)
            ),
            None => Ok(()),
        }
    }

    /// Removes the nodes that were added only as coarser levels.
    pub fn discard_coarser_levels(&mut self, model: &mut Model) {
        if self.origins.len() > self.scene_size {
            model.scene.nodes.truncate(self.scene_size);
            self.origins.truncate(self.scene_size);
            self.places.fill(NONE);
            for (place, &origin) in (0..)
                .zip(&self.origins)
                .filter(|(_, origin)| **origin != NONE)
            {
                self.places[origin as usize] = place;
            }
        }
    }

    /// The model's nodes that draw the mesh of its node `place`: its GPU instances, or itself.
    pub fn placements(&self, place: usize) -> Range<usize> {
        let followers = self.origins[place + 1..].iter();
        match followers.take_while(|&&origin| origin == NONE).count() {
            0 => place..place + 1,
            instances => place + 1..place + 1 + instances,
        }
    }

    /// The model's node for the file's node `index`. One outside the scene, as a joint may be, is
    /// added with its ancestors, and draws nothing.
    pub fn place_or_add(&mut self, root: &Root, index: usize, model: &mut Model) -> u32 {
        let mut missing = Vec::new();
        let mut at = index as u32;
        while self.places.get(at as usize) == Some(&NONE) {
            missing.push(at as usize);
            at = self.parents[at as usize];
        }
        let mut parent = self.places.get(at as usize).copied().unwrap_or(NONE);
        for index in missing.into_iter().rev() {
            parent = self.add(root, index, parent, model);
        }
        parent
    }

    /// The nodes from which the scene starts. Some exporters list nodes that have a parent: those
    /// start a tree of their own, unless the scene reaches them anyway.
    fn tops(&self, root: &Root) -> Result<Vec<usize>, Fault> {
        let mut skipped = vec![false; root.nodes.len()];
        let Some(scene) = self.scene else {
            for (index, node) in root.nodes.iter().enumerate() {
                let ids = coarser_levels(root, node).within(|| describe("node", index, node))?;
                ids.iter().for_each(|id| skipped[id.0] = true);
            }
            let is_top = |&index: &usize| self.parents[index] == NONE && !skipped[index];
            return Ok((0..root.nodes.len()).filter(is_top).collect());
        };
        let listed = &root.scenes[scene].nodes;
        let mut below: Vec<Int> = Vec::new();
        for &top in listed {
            let node =
                lookup(&root.nodes, Some(top), "node").within(|| format!("scene {scene}"))?;
            if !skipped[top.0] {
                below.extend(&node.children);
            }
            while let Some(Int(index)) = below.pop() {
                if !std::mem::replace(&mut skipped[index], true) {
                    below.extend(&root.nodes[index].children);
                }
            }
        }
        let is_new = |&index: &usize| !std::mem::replace(&mut skipped[index], true);
        Ok(listed.iter().map(|top| top.0).filter(is_new).collect())
    }

    fn add_subtree(
        &mut self,
        source: &Source,
        top: usize,
        parent: u32,
        model: &mut Model,
    ) -> Result<(), Fault> {
        let root = source.root;
        let start = model.scene.nodes.len() as u32;
        let mut stack = vec![(top, parent)];
        while let Some((index, parent)) = stack.pop() {
            if (start..NONE).contains(&self.places[index]) {
                continue;
            }
            let node = &root.nodes[index];
            let place = self.add(root, index, parent, model);
            self.attach_mesh(source, index, model)
                .within(|| describe("node", index, node))?;
            stack.extend(node.children.iter().rev().map(|child| (child.0, place)));
        }
        Ok(())
    }

    fn add(&mut self, root: &Root, index: usize, parent: u32, model: &mut Model) -> u32 {
        let source = &root.nodes[index];
        let mut node = Node {
            parent,
            ..Node::IDENTITY
        };
        let matrix = source.matrix.as_deref().map(Mat4::from_cols_array);
        if let Some(matrix) = matrix.filter(|&matrix| matrix != Mat4::IDENTITY) {
            node.matrix = model.scene.floats.len() as u32;
            model
                .scene
                .floats
                .extend(Affine3A::from_mat4(matrix).to_cols_array());
        } else {
            node.translation = source.translation.unwrap_or(node.translation);
            node.rotation = source.rotation.map_or(node.rotation, unit_quaternion);
            node.scale = source.scale.unwrap_or(node.scale);
        }
        self.places[index] = model.scene.nodes.len() as u32;
        self.origins.push(index as u32);
        model.scene.nodes.push(node);
        self.places[index]
    }

    /// Gives the last node the mesh and skin of the file's node `index`, or a child with them for
    /// each GPU instance.
    fn attach_mesh(
        &mut self,
        source: &Source,
        index: usize,
        model: &mut Model,
    ) -> Result<(), Fault> {
        let (root, nodes) = (source.root, &mut model.scene.nodes);
        source.budget.charge(1, size_of::<Node>())?;
        let node = &root.nodes[index];
        let visibility: Visibility = extension(&node.extensions, VISIBILITY)?.unwrap_or_default();
        self.hidden[index] = visibility.visible == Some(false)
            || self.hidden.get(self.parents[index] as usize) == Some(&true);
        let Some(Int(mesh)) = node.mesh.filter(|_| !self.hidden[index]) else {
            return Ok(());
        };
        lookup(&root.meshes, node.mesh, "mesh")?;
        if node.skin.is_some() {
            lookup(&root.skins, node.skin, "skin")?;
        }
        let (mesh, skin) = (mesh as u32, node.skin.map_or(NONE, |Int(skin)| skin as u32));
        let parent = nodes.len() - 1;
        let instancing: Option<Instancing> = extension(&node.extensions, INSTANCING)?;
        let attributes = instancing.unwrap_or_default().attributes;
        let Some(&any) = attributes.values().next() else {
            (nodes[parent].mesh, nodes[parent].skin) = (mesh, skin);
            return Ok(());
        };

        let count = source.declared_count(any)?;
        limits::check(
            (nodes.len() + count) as u64,
            limits::NODES,
            "nodes and instances",
        )?;
        source.budget.charge(count, size_of::<Node>())?;
        let instance = Node {
            parent: parent as u32,
            mesh,
            skin,
            ..Node::IDENTITY
        };
        nodes.resize(nodes.len() + count, instance);
        self.origins.resize(nodes.len(), NONE);
        let instances = &mut nodes[parent + 1..];
        for (name, &accessor) in &attributes {
            let elements = || source.accessor(Some(accessor))?.first(count);
            let each = instances.iter_mut();
            let set = || {
                match name.as_str() {
                    "TRANSLATION" => each
                        .zip(elements()?.floats()?)
                        .for_each(|(node, t)| node.translation = t),
                    "SCALE" => each
                        .zip(elements()?.floats()?)
                        .for_each(|(node, s)| node.scale = s),
                    "ROTATION" => each
                        .zip(elements()?.floats()?)
                        .for_each(|(node, r)| node.rotation = unit_quaternion(r)),
                    _ => model
                        .warnings
                        .push(format!("the instance attribute {name:?} is left out")),
                }
                Ok(())
            };
            set().within(|| format!("instance {name}"))?;
        }
        Ok(())
    }
}

/// The same bits for a quaternion that is of unit length already.
pub(super) fn unit_quaternion(xyzw: [f32; 4]) -> [f32; 4] {
    let quaternion = Vec4::from(xyzw);
    if (quaternion.length_squared() - 1.0).abs() < 1e-6 {
        xyzw
    } else {
        quaternion.normalize_or(Quat::IDENTITY.into()).into()
    }
}
