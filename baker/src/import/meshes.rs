//! From plans to source meshes, decoded in parallel once their size is known to be within limits.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use wsg_formats::{Aabb, Geometry, Influences, Label, NONE, TargetDeltas};

use super::{
    buffers::Source,
    describe,
    influences::Reduction,
    level_names, map_all,
    materials::Bindings,
    metadata::label,
    plan::{LevelPlan, MeshPlan},
    primitive::{self, Remarks},
    renumber, some_of,
    transform::transform,
    unused,
};
use crate::{
    Model, SourceMesh,
    error::{Fault, Within},
    limits,
};

pub(super) fn read(
    source: &Source,
    plans: &[MeshPlan],
    bindings: &Bindings,
    model: &mut Model,
) -> Result<(), Fault> {
    check_size(source, plans)?;
    let mut skinned = vec![false; plans.len()];
    for node in model.scene.nodes.iter().filter(|node| node.skin != NONE) {
        skinned[node.mesh as usize] = true;
    }
    let meshes = map_all(0..plans.len(), |index| {
        let mut decoder = Decoder {
            source,
            bindings,
            remarks: Remarks::default(),
            labels: Vec::new(),
        };
        Ok((decoder.mesh(&plans[index], skinned[index])?, decoder))
    })?;

    let mut findings: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (index, (mesh, decoder)) in meshes.into_iter().enumerate() {
        let origin = plans[index].levels[0].pieces[0].mesh;
        let name = || describe("mesh", origin, &source.root.meshes[origin]);
        let Reduction {
            vertices,
            largest_share,
        } = decoder.remarks.reduction;
        let reduction = (vertices > 0).then(|| {
            let percent = largest_share * 100.0;
            format!(
                "{vertices} vertices have more than four joint influences; the best four are kept, \
                 which deviates by up to {percent:.2}% of a vertex's weight"
            )
        });
        for finding in decoder.remarks.findings.into_iter().chain(reduction) {
            findings.entry(finding).or_default().push(name());
        }
        let labels = decoder
            .labels
            .into_iter()
            .map(|(primitive, label)| (index as u32, primitive, label));
        model.scene.metadata.primitives.extend(labels);
        model.meshes.push(mesh);
    }
    for (finding, names) in findings {
        model
            .warnings
            .extend(some_of(names).map(|names| format!("{names}: {finding}")));
    }
    let meshes = &source.root.meshes;
    let (_, numbers) = renumber(meshes.len(), MeshPlan::sources(plans));
    model.warnings.extend(unused("mesh", meshes, &numbers));
    Ok(())
}

fn check_size(source: &Source, plans: &[MeshPlan]) -> Result<(), Fault> {
    let (mut vertices, mut indices) = (0, 0);
    for origin in MeshPlan::sources(plans) {
        let mesh = &source.root.meshes[origin as usize];
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            let mut count = || {
                let size = primitive::size(source, primitive)?;
                vertices += size.vertices as u64;
                indices += size.indices as u64;
                limits::check(vertices, limits::VERTICES, "vertices")?;
                limits::check(indices, limits::INDICES, "indices")?;
                limits::check(
                    primitive.targets.len() as u64,
                    limits::MORPH_TARGETS,
                    "morph targets",
                )?;
                source.budget.charge(1, size_of::<Geometry>())?;
                source.budget.charge(size.vertices, size.bytes_per_vertex)?;
                source.budget.charge(size.indices, size_of::<u32>())
            };
            count().within(|| describe_primitive(source, origin as usize, index))?;
        }
    }
    Ok(())
}

fn describe_primitive(source: &Source, mesh: usize, index: usize) -> String {
    format!(
        "{}, primitive {index}",
        describe("mesh", mesh, &source.root.meshes[mesh])
    )
}

/// Decodes one planned mesh.
struct Decoder<'a> {
    source: &'a Source<'a>,
    bindings: &'a Bindings,
    remarks: Remarks,
    /// Of the primitives of level 0 that have one.
    labels: Vec<(u32, Label)>,
}

impl Decoder<'_> {
    fn mesh(&mut self, plan: &MeshPlan, skinned: bool) -> Result<SourceMesh, Fault> {
        let origin = &self.source.root.meshes[plan.levels[0].pieces[0].mesh];
        let mut label = label(self.source, origin)?;
        if let Some((base, _)) = level_names::split(&label.name).filter(|_| plan.levels.len() > 1) {
            label.name = base;
        }
        let primitives = self.level(&plan.levels[0], true)?;
        let mut authored_levels = Vec::new();
        for level in &plan.levels[1..] {
            let mut coarser = self.level(level, false)?;
            if stands_aside(&primitives, &coarser, level.offset()) {
                let back = Affine3A::from_translation(-level.offset());
                coarser
                    .iter_mut()
                    .for_each(|geometry| transform(geometry, back));
            }
            authored_levels
                .extend((!coarser.is_empty() && !primitives.is_empty()).then_some(coarser));
        }
        let mut weights = origin.weights.clone();
        weights.resize(
            primitives
                .iter()
                .map(|geometry| geometry.targets.len())
                .max()
                .unwrap_or(0),
            0.0,
        );
        let mut mesh = SourceMesh {
            label,
            primitives,
            authored_levels,
            weights,
        };
        self.make_uniform(&mut mesh, skinned);
        Ok(mesh)
    }

    fn level(&mut self, plan: &LevelPlan, is_finest: bool) -> Result<Vec<Geometry>, Fault> {
        let (source, bindings) = (self.source, self.bindings);
        let mut level = Vec::new();
        for piece in &plan.pieces {
            let mesh = &source.root.meshes[piece.mesh];
            let decoded = map_all(0..mesh.primitives.len(), |index| {
                let (primitive, mut remarks) = (&mesh.primitives[index], Remarks::default());
                let geometry =
                    primitive::read(source, primitive, bindings.of(primitive), &mut remarks);
                let part = || describe_primitive(source, piece.mesh, index);
                Ok((geometry.within(part)?, remarks))
            })?;
            for ((geometry, remarks), primitive) in decoded.into_iter().zip(&mesh.primitives) {
                self.remarks.findings.extend(remarks.findings);
                self.remarks.reduction.add(remarks.reduction);
                let Some(mut geometry) = geometry else {
                    continue;
                };
                let label = label(source, primitive)?;
                if is_finest && label != Label::default() {
                    self.labels.push((level.len() as u32, label));
                }
                transform(&mut geometry, piece.baked_from_piece());
                level.push(geometry);
            }
        }
        Ok(level)
    }

    /// Gives every primitive that morphs the same targets, and joints to all or none.
    fn make_uniform(&mut self, mesh: &mut SourceMesh, skinned: bool) {
        let skinned = skinned
            && mesh
                .primitives
                .iter()
                .any(|geometry| !geometry.influences.is_empty());
        let coarser = mesh.authored_levels.iter_mut().flatten();
        for geometry in mesh.primitives.iter_mut().chain(coarser) {
            if !geometry.targets.is_empty() {
                geometry
                    .targets
                    .resize_with(mesh.weights.len(), TargetDeltas::default);
            }
            if !skinned {
                geometry.influences = Vec::new();
            } else if geometry.influences.is_empty() {
                let rigid = Influences {
                    joints: [0; 4],
                    weights: [1.0, 0.0, 0.0, 0.0],
                };
                geometry.influences = vec![rigid; geometry.positions.len()];
                self.remarks
                    .findings
                    .insert("a primitive with no joints follows the skin's first".into());
            }
        }
    }
}

/// Whether a level's node stands `offset` away only so that the artist could see the levels side by
/// side. Otherwise the offset makes up for a different origin, and is a part of the level's shape.
fn stands_aside(finest: &[Geometry], coarser: &[Geometry], offset: Vec3) -> bool {
    let center = |level: &[Geometry]| {
        let points = level
            .iter()
            .flat_map(|geometry| geometry.positions.iter().copied());
        let bounds = Aabb::of(points).unwrap_or_default();
        Vec3::from(bounds.min).midpoint(bounds.max.into())
    };
    offset != Vec3::ZERO && {
        let gap = center(coarser) - center(finest);
        (gap - offset).length() < gap.length() / 2.0
    }
}
