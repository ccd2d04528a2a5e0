//! Measures each level against level 0, trusting nothing that the baker stored.

use glam::Vec3;
use rayon::prelude::*;
use wsg_formats::{LevelData, MeshData, PartData, Topology};
use xxhash_rust::xxh3::xxh3_64;

use super::findings::Fault;
use crate::{
    cli::console::{count, distance},
    geometry::AREA_TOLERANCE,
    measure::deviation,
    settings::{Policy, Rule, Severity},
};

pub(super) fn faults(mesh: &MeshData, policy: &Policy) -> Vec<Fault> {
    type Measure = fn(&MeshData) -> Vec<(usize, String)>;
    let measures: [(Rule, Measure); 3] = [
        (Rule::Cracks, cracks),
        (Rule::LostArea, lost_area),
        (Rule::StoredError, understated_errors),
    ];
    let wanted = |(rule, _): &(Rule, Measure)| {
        mesh.levels.len() > 1 && policy.severity(*rule) != Severity::Off
    };
    let run = |(rule, measure): (Rule, Measure)| {
        let faults = measure(mesh).into_iter();
        faults.map(move |(level, fault)| (rule, format!("level {level} {fault}")))
    };
    measures.into_iter().filter(wanted).flat_map(run).collect()
}

/// Simplifying a rim takes edges from it, so a level with more open edges has new holes.
fn cracks(mesh: &MeshData) -> Vec<(usize, String)> {
    let open: Vec<u64> = mesh.levels[1..].iter().map(open_edges).collect();
    if open.iter().all(|&edges| edges == 0) {
        return Vec::new();
    }
    let before = open_edges(&mesh.levels[0]);
    let cracked = (1..).zip(open).filter(|&(_, edges)| edges > before);
    let describe = |edges| {
        format!(
            "has {} open edges, and level 0 has {}",
            count(edges),
            count(before)
        )
    };
    cracked
        .map(|(level, edges)| (level, describe(edges)))
        .collect()
}

fn lost_area(mesh: &MeshData) -> Vec<(usize, String)> {
    let whole = area(&mesh.levels[0]);
    let shares = (1..)
        .zip(&mesh.levels[1..])
        .map(|(number, level)| (number, area(level) / whole));
    shares
        .filter(|(_, share)| (share - 1.0).abs() > f64::from(AREA_TOLERANCE))
        .map(|(level, share)| {
            (
                level,
                format!("has {:.0}% of the area of level 0", share * 100.0),
            )
        })
        .collect()
}

/// An error must cover 99.9% of the surface, and twice it the worst point.
fn understated_errors(mesh: &MeshData) -> Vec<(usize, String)> {
    let finest = mesh.levels[0].unpack(mesh.targets.len());
    let extent = Vec3::from(mesh.aabb.min)
        .abs()
        .max(Vec3::from(mesh.aabb.max).abs());
    let rounding = 1e-6 * extent.max_element();
    let understated = |(number, level): (usize, &LevelData)| {
        let measured = deviation(&finest, &level.unpack(mesh.targets.len()));
        (measured.p999.max(measured.max / 2.0) > level.error + rounding).then(|| {
            let [stored, most, worst] =
                [level.error, measured.p999, measured.max].map(|length| distance(length.into()));
            let fault =
                format!("stores an error of {stored}, but strays by {most} and at worst {worst}");
            (number, fault)
        })
    };
    (1..)
        .zip(&mesh.levels[1..])
        .filter_map(understated)
        .collect()
}

fn triangles<'a>(part: &'a PartData) -> &'a [[u16; 3]] {
    match part.part.topology() {
        Topology::Triangles => part.indices.as_chunks().0,
        _ => &[],
    }
}

fn area(level: &LevelData) -> f64 {
    let of_part = |part: &PartData| {
        let doubled = triangles(part).iter().map(|corners| {
            let [a, b, c] =
                corners.map(|index| Vec3::from(part.positions[usize::from(index)]).as_dvec3());
            (b - a).cross(c - a).length()
        });
        doubled.sum::<f64>() / 2.0
    };
    level.parts.par_iter().with_min_len(4).map(of_part).sum()
}

/// Edges, by position, whose uses in the two directions do not cancel.
fn open_edges(level: &LevelData) -> u64 {
    let of_part = |part: &PartData| {
        // Adding zero makes -0 equal to 0.
        let hash = |point: &[f32; 3]| xxh3_64(bytemuck::bytes_of(&point.map(|value| value + 0.0)));
        let points: Vec<u64> = part.positions.iter().map(hash).collect();
        let corners = triangles(part)
            .iter()
            .map(|corners| corners.map(|index| points[usize::from(index)]));
        // An edge is the hash of its two ends, with its direction in the lowest bit.
        let edge = |(a, b): (u64, u64)| {
            (a != b).then(|| (a.min(b) ^ a.max(b).rotate_left(29)) << 1 | u64::from(a < b))
        };
        corners
            .flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)])
            .filter_map(edge)
            .collect::<Vec<_>>()
    };
    let mut edges = level
        .parts
        .par_iter()
        .map(of_part)
        .collect::<Vec<_>>()
        .concat();
    edges.par_sort_unstable();
    let is_open =
        |uses: &&[u64]| 2 * uses.iter().filter(|&edge| edge & 1 == 1).count() != uses.len();
    edges
        .chunk_by(|a, b| a >> 1 == b >> 1)
        .filter(is_open)
        .count() as u64
}
