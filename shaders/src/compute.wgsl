// The records that only the compute passes read.

const GROUP = 256u;
const LEVELS = 4u;
const PYRAMID_LEVELS = 10u;

// A mesh with one choice of materials and handedness. Each of its levels is a bucket.
struct Variant {
    errors: vec4f,
    center: vec3f,
    radius: f32,
    // Half the sides of a box round `center` that holds the mesh.
    half_size: vec3f,
    level_count: u32,
    // Level n's bucket starts in the list at `first + n * capacity`.
    first: u32,
    capacity: u32,
}

// A placement's bounds in world space.
struct Bound {
    x: f32,
    y: f32,
    z: f32,
    radius: f32,
    stretch: f32,
    // Half the sides of a box round the centre, as 8-bit fractions of the radius.
    half_size: u32,
}

// What one view asks of the passes in one frame.
struct Cull {
    view: WsgView,
    // These differ from the view's while culling is frozen.
    planes: array<vec4f, 6>,
    eye: vec3f,
    flags: u32,
    // By level: the distance from which it may be used, per unit of error or of radius.
    level_reach: vec4f,
    forced_level: u32,
    placement_count: u32,
    bucket_count: u32,
    draw_count: u32,
    batch_count: u32,
    // By level: first texel, width, height.
    pyramid: array<vec4u, PYRAMID_LEVELS>,
}

const CUT = 1u;
const TWO_PHASE = 2u;
const BY_SCREEN_SIZE = 4u;
const ORTHOGRAPHIC = 8u;
const COMPACT = 16u;

// The counters: a count for each level, then these.
const IN_FRUSTUM = 4u;
const TRIANGLES = 5u;
const BUCKETS = 8u;

fn bucket_counter(bucket: u32, phase: u32) -> u32 {
    return BUCKETS + bucket * 2u + phase;
}

// Work that needs more groups than one axis allows is dispatched in rows.
fn thread_index(id: vec3u, groups: vec3u) -> u32 {
    return id.y * groups.x * GROUP + id.x;
}
