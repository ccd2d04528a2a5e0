//! What a runtime trusts, but the reader does not check since it cannot make a load unsafe.

use glam::Vec3;
use rayon::prelude::*;
use wsg_formats::{MeshData, PartData};

use super::findings::Fault;
use crate::settings::Rule;

pub(super) fn faults(mesh: &MeshData) -> Vec<Fault> {
    let mut faults = Vec::new();
    let parts: Vec<&PartData> = mesh.levels.iter().flat_map(|level| &level.parts).collect();
    let all = |holds: &(dyn Fn(Vec3) -> bool + Sync)| {
        let in_part = |part: &&PartData| part.positions.iter().all(|&point| holds(point.into()));
        parts.par_iter().with_min_len(4).all(in_part)
    };
    let (min, max) = (Vec3::from(mesh.aabb.min), Vec3::from(mesh.aabb.max));
    let center = Vec3::from(mesh.sphere.center).as_dvec3();
    let reach = (f64::from(mesh.sphere.radius) * (1.0 + 1e-6)).powi(2);
    let within = |point: Vec3| {
        point.cmpge(min).all()
            && point.cmple(max).all()
            && point.as_dvec3().distance_squared(center) <= reach
    };
    if !all(&within) {
        faults.push(if all(&Vec3::is_finite) {
            (
                Rule::Bounds,
                "a vertex lies outside its bounds; bake it again".into(),
            )
        } else {
            (
                Rule::Integrity,
                "a position is not finite; bake it again".into(),
            )
        });
    }

    if mesh.levels[0].error != 0.0 {
        faults.push((
            Rule::RisingErrors,
            "level 0 has an error; bake it again".into(),
        ));
    }
    for (finer, pair) in mesh.levels.windows(2).enumerate() {
        if pair[1].error < pair[0].error {
            let message = format!(
                "level {} has a smaller error than level {finer}; bake it again",
                finer + 1
            );
            faults.push((Rule::RisingErrors, message));
        }
    }
    faults
}
