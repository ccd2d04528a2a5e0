//! The names and sizes that results give the contents of a baked file.

use wsg_formats::{Label, MorphDelta, Part, Shortfall};

/// The missed targets, given the labels of the meshes. Levels that miss alike share a line.
pub(crate) fn describe_shortfalls(shortfalls: &[Shortfall], labels: &[Label]) -> Vec<String> {
    let describe = |run: &[Shortfall]| {
        let Shortfall {
            mesh,
            level,
            wanted,
            reached,
            reason,
        } = &run[0];
        let mesh = mesh_title(labels, *mesh as usize);
        let later = if run.len() > 1 { " and up" } else { "" };
        format!(
            "{mesh}, level {level}{later}: {reached} triangles where {wanted} were asked for: {reason}"
        )
    };
    let alike = |a: &Shortfall, b: &Shortfall| (a.mesh, a.reached) == (b.mesh, b.reached);
    shortfalls.chunk_by(alike).map(describe).collect()
}

/// What messages call mesh `index`.
pub(crate) fn mesh_title(labels: &[Label], index: usize) -> String {
    match Label::name_in(labels, index) {
        "" => format!("mesh {index}"),
        name => format!("mesh {name:?}"),
    }
}

/// The bytes of a part's geometry, before compression.
pub(crate) fn part_bytes(part: &Part) -> u64 {
    let bytes = part.vertices().len() * size_of::<[f32; 3]>()
        + part.attribute_words().len() * size_of::<u32>()
        + part.indices().len() * size_of::<u16>()
        + part.morph_deltas().len() * size_of::<MorphDelta>();
    bytes as u64
}

/// An object's name, or its number if it has none.
pub(crate) fn title(name: &str, index: usize) -> String {
    if name.is_empty() {
        format!("#{index}")
    } else {
        name.into()
    }
}
