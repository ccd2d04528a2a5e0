//! Pins the borders at which placed meshes meet, so that neighbours fit at any two levels.

use glam::{DVec3, Vec3};
use wsg_formats::{Asset, world_transforms};

use super::{
    equal::first_near,
    source::{NEARNESS, Source},
};

/// The rim points, over all its placements, at which a mesh is tried. Past this a mesh is being
/// scattered or tiled, and its first placements show which.
const POINTS_PER_MESH: usize = 1 << 18;
const FEWEST_PLACEMENTS: usize = 16;

struct Candidate {
    node: u32,
    point: u32,
}

/// Pins each rim point that meets a rim point of another placement.
pub fn pin(sources: &mut [&mut Source], scene: &Asset) {
    let is_open = |mesh: u32| {
        sources
            .get(mesh as usize)
            .is_some_and(|source| !source.rim.is_empty())
    };
    if scene
        .nodes
        .iter()
        .filter(|node| is_open(node.mesh))
        .nth(1)
        .is_none()
    {
        return;
    }
    let worlds = world_transforms(&scene.nodes, &scene.floats);
    let mut placements = vec![0; sources.len()];
    let allowed =
        |source: &Source| (POINTS_PER_MESH / source.rim.len().max(1)).max(FEWEST_PLACEMENTS);
    let (mut candidates, mut positions, mut tolerances) = (Vec::new(), Vec::new(), Vec::new());
    for ((index, node), world) in (0..)
        .zip(&scene.nodes)
        .zip(worlds)
        .filter(|((_, node), _)| is_open(node.mesh))
    {
        let source = &*sources[node.mesh as usize];
        placements[node.mesh as usize] += 1;
        if placements[node.mesh as usize] > allowed(source) || !world.is_finite() {
            continue;
        }
        // Skinned meshes meet in the space that they were bound in.
        let world = if node.skin == wsg_formats::NONE {
            world.as_daffine3()
        } else {
            glam::DAffine3::IDENTITY
        };
        let corners = source
            .bounds
            .corners()
            .map(|corner| world.transform_point3(Vec3::from(corner).as_dvec3()));
        let rounding =
            corners[0].abs().max(corners[7].abs()).max_element() * f64::from(f32::EPSILON);
        tolerances.push(corners[0].distance(corners[7]) * NEARNESS * 4.0 + rounding);
        candidates.extend(
            source
                .rim
                .iter()
                .map(|&point| Candidate { node: index, point }),
        );
        positions.extend(
            source
                .rim
                .iter()
                .map(|&point| world.transform_point3(source.position(point).as_dvec3())),
        );
    }
    tolerances.sort_unstable_by(f64::total_cmp);
    let Some(&tolerance) = tolerances.get(tolerances.len() * 3 / 4) else {
        return;
    };

    let mut touched = vec![false; sources.len()];
    for candidate in meeting(&candidates, &positions, tolerance) {
        let mesh = scene.nodes[candidate.node as usize].mesh as usize;
        sources[mesh].pinned[candidate.point as usize] = true;
        touched[mesh] = true;
    }
    for ((source, placements), touched) in sources.iter_mut().zip(placements).zip(touched) {
        if touched && placements > allowed(source) {
            pin_rim(source);
        }
    }
}

/// Pins all open borders.
pub fn pin_rim(source: &mut Source) {
    source
        .rim
        .iter()
        .for_each(|&point| source.pinned[point as usize] = true);
}

/// The candidates that lie with one from another node.
fn meeting<'a>(
    candidates: &'a [Candidate],
    positions: &[DVec3],
    tolerance: f64,
) -> impl Iterator<Item = &'a Candidate> + use<'a> {
    let near = first_near(positions, tolerance, |_| 0);
    let mut mixed = vec![false; near.len()];
    for (candidate, &first) in candidates.iter().zip(&near) {
        mixed[first as usize] |= candidate.node != candidates[first as usize].node;
    }
    candidates
        .iter()
        .zip(near)
        .filter(move |&(_, first)| mixed[first as usize])
        .map(|(candidate, _)| candidate)
}
