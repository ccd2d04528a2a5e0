//! The names and sizes that results give the contents of a baked file.

use wsg_formats::{Label, MorphDelta, Part, Shortfall};

/// A missed target, given the labels of the meshes.
pub(crate) fn describe_shortfall(shortfall: &Shortfall, labels: &[Label]) -> String {
    let Shortfall {
        mesh,
        level,
        wanted,
        reached,
        reason,
    } = shortfall;
    let mesh = mesh_title(labels, *mesh as usize);
    format!("{mesh}, level {level}: {reached} triangles where {wanted} were asked for: {reason}")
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
