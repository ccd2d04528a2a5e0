// The records that both the compute passes and the draws read. `records.rs` in wsg-runtime
// mirrors them, and a test compares every offset.

const WSG_NONE = 0xffffffffu;

// The camera. "Relative" space is world space moved so that the eye is at the origin, which
// keeps precision far from the world's origin.
struct WsgView {
    clip_from_world: mat4x4f,
    clip_from_relative: mat4x4f,
    eye: vec3f,
    orthographic: u32,
    forward: vec3f,
    // The row of the poses at which the table of material overrides starts.
    overrides: u32,
    // In pixels.
    size: vec2f,
}

// One mesh at one place.
struct WsgPlacement {
    // WSG_NONE if the slot is free or hidden.
    variant: u32,
    // The row of the poses that holds its matrix within its instance, or WSG_NONE.
    pose: u32,
    user_data: u32,
    // The flags below, under a serial number that tells a slot's tenants apart.
    flags: u32,
}

// Its pose goes on past the matrix: a bounding sphere, then (stretch, rows back to the joint
// matrices or 0), then the morph weights.
const WSG_DEFORMED = 1u;
const WSG_OVERRIDDEN = 2u;
const WSG_SERIAL = 0xffffff00u;

// An affine transform is stored as three rows, so it multiplies a row vector.
fn wsg_matrix(a: vec4u, b: vec4u, c: vec4u) -> mat3x4f {
    return mat3x4f(bitcast<vec4f>(a), bitcast<vec4f>(b), bitcast<vec4f>(c));
}

// The transform that applies `inner`, then `outer`.
fn wsg_compose(outer: mat3x4f, inner: mat3x4f) -> mat3x4f {
    let full = mat4x4f(inner[0], inner[1], inner[2], vec4f(0.0, 0.0, 0.0, 1.0));
    return mat3x4f(full * outer[0], full * outer[1], full * outer[2]);
}

// The transform without its translation, for column vectors.
fn wsg_linear(m: mat3x4f) -> mat3x3f {
    return transpose(mat3x3f(m[0].xyz, m[1].xyz, m[2].xyz));
}
