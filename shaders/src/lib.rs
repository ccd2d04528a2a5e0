//! The WGSL shaders of `wsg-runtime`.
//!
//! A game's own shader starts with one of the preludes, which `wsg-runtime` picks for the device.
//! Every name in a prelude starts with `wsg`, in some letter case.

macro_rules! join {
    ($($file:literal),*) => { concat!($(include_str!(concat!($file, ".wgsl")), "\n"),*) };
}

/// Bindings and decode functions for a device with binding arrays.
pub const PRELUDE_ARRAYS: &str = join!("textures_array", "records", "vertex", "material");
/// The same functions for a device without them.
pub const PRELUDE_SETS: &str = join!("textures_set", "records", "vertex", "material");

/// World matrices and bounds, from translation, rotation and scale.
pub const DERIVE: &str = join!("records", "compute", "derive");
/// Level choice, and both phases of culling.
pub const CULL: &str = join!("records", "compute", "cull");
/// Indirect commands from the culled buckets.
pub const COMMANDS: &str = join!("records", "compute", "commands");
/// The depth pyramid.
pub const PYRAMID: &str = join!("records", "compute", "depth_single", "pyramid");
/// The depth pyramid of a multisampled depth buffer.
pub const PYRAMID_MULTISAMPLED: &str = join!("records", "compute", "depth_multisampled", "pyramid");
/// A picture of the depth pyramid.
pub const PYRAMID_VIEW: &str = join!("records", "compute", "pyramid_view");

/// Depth-only drawing. It follows a prelude.
pub const DEPTH: &str = join!("depth");
/// The reference renderer's shading. It follows a prelude.
pub const FORWARD: &str = join!("forward");
