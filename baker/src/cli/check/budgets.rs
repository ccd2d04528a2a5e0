//! The rules that hold an asset to its budgets.

use wsg_formats::{BakedFile, Metadata};

use super::findings::Findings;
use crate::{
    batch::describe::{mesh_title, title},
    cli::{console::count, stats::Stats},
    settings::Rule,
};

/// A mesh with no more triangles than this needs no levels.
const SMALL_MESH: u64 = 256;

pub(super) fn check(stats: &Stats, file: &BakedFile, metadata: &Metadata, findings: &mut Findings) {
    let budgets = findings.policy.budgets;
    let materials = file.materials().len() as u64;
    for (rule, found, most, unit) in [
        (
            Rule::Triangles,
            stats.triangles,
            budgets.max_triangles,
            "triangles",
        ),
        (
            Rule::Vertices,
            stats.vertices,
            budgets.max_vertices,
            "vertices",
        ),
        (Rule::Bytes, stats.bytes, budgets.max_bytes, "bytes"),
        (
            Rule::Materials,
            materials,
            budgets.max_materials,
            "materials",
        ),
    ] {
        if let Some(excess) = excess(found, most, unit) {
            findings.add(rule, excess);
        }
    }
    for (index, image) in stats.images.iter().enumerate() {
        let side = image.width.max(image.height).into();
        if let Some(excess) = excess(side, budgets.max_texture_size, "texels a side") {
            findings.add(
                Rule::TextureSize,
                format!("image {}: {excess}", title(image.name, index)),
            );
        }
    }
    for (index, mesh) in stats.meshes.iter().enumerate() {
        let own = findings
            .policy
            .mesh_budgets
            .get(mesh.name)
            .copied()
            .unwrap_or_default();
        let (finest, levels) = (&mesh.levels[0], mesh.levels.len() as u64);
        let fewest = own.min_levels.or(budgets.min_levels);
        let too_few = fewest.filter(|&fewest| levels < fewest && finest.triangles > SMALL_MESH);
        for (rule, fault) in [
            (
                Rule::Triangles,
                excess(finest.triangles, own.max_triangles, "triangles"),
            ),
            (
                Rule::Vertices,
                excess(finest.vertices, own.max_vertices, "vertices"),
            ),
            (
                Rule::Levels,
                too_few.map(|fewest| {
                    format!("it has {levels} of the {fewest} levels that the budget asks for")
                }),
            ),
        ] {
            if let Some(fault) = fault {
                findings.add(
                    rule,
                    format!("{}: {fault}", mesh_title(&metadata.meshes, index)),
                );
            }
        }
    }
}

fn excess(found: u64, most: Option<u64>, unit: &str) -> Option<String> {
    let most = most.filter(|&most| found > most)?;
    Some(format!(
        "{} {unit} are over the budget of {}",
        count(found),
        count(most)
    ))
}
