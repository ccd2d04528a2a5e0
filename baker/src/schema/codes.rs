//! glTF's codes and names for the baked file's enums.

use gltf::json::texture::*;
use wsg_formats::{AlphaMode, Filter, Interpolation, Property, Wrap};

/// An accessor's components.
pub const TYPES: [(&str, usize); 5] = [
    ("SCALAR", 1),
    ("VEC2", 2),
    ("VEC3", 3),
    ("VEC4", 4),
    ("MAT4", 16),
];
pub const ALPHA_MODES: [(&str, AlphaMode); 3] = [
    ("OPAQUE", AlphaMode::Opaque),
    ("MASK", AlphaMode::Mask),
    ("BLEND", AlphaMode::Blend),
];
pub const PROPERTIES: [(&str, Property); 4] = [
    ("translation", Property::Translation),
    ("rotation", Property::Rotation),
    ("scale", Property::Scale),
    ("weights", Property::Weights),
];
pub const INTERPOLATIONS: [(&str, Interpolation); 3] = [
    ("STEP", Interpolation::Step),
    ("LINEAR", Interpolation::Linear),
    ("CUBICSPLINE", Interpolation::Cubic),
];
pub const WRAPS: [(u32, Wrap); 3] = [
    (REPEAT, Wrap::Repeat),
    (CLAMP_TO_EDGE, Wrap::Clamp),
    (MIRRORED_REPEAT, Wrap::Mirror),
];
/// The filter within a mip, and the one between mips.
pub const FILTERS: [(u32, [Filter; 2]); 6] = [
    (NEAREST, [Filter::Nearest, Filter::Off]),
    (LINEAR, [Filter::Linear, Filter::Off]),
    (NEAREST_MIPMAP_NEAREST, [Filter::Nearest, Filter::Nearest]),
    (LINEAR_MIPMAP_NEAREST, [Filter::Linear, Filter::Nearest]),
    (NEAREST_MIPMAP_LINEAR, [Filter::Nearest, Filter::Linear]),
    (LINEAR_MIPMAP_LINEAR, [Filter::Linear, Filter::Linear]),
];

/// What glTF's `code` stands for in `table`.
pub fn meaning<C: PartialEq, M: Copy>(table: &[(C, M)], code: C) -> Option<M> {
    table.iter().find(|row| row.0 == code).map(|row| row.1)
}

/// glTF's code for `meaning` in `table`.
pub fn code<C: Copy, M: PartialEq>(table: &[(C, M)], meaning: M) -> Option<C> {
    table.iter().find(|row| row.1 == meaning).map(|row| row.0)
}
