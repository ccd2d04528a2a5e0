// Derives world matrices and bounds for the placements that moved.

// The new transform of `count` placements from `first` on.
struct Move {
    rotation: vec4f,
    translation: vec3f,
    first: u32,
    scale: vec3f,
    count: u32,
}

@group(0) @binding(0) var<storage> moves: array<Move>;
@group(0) @binding(1) var<storage> placements: array<WsgPlacement>;
@group(0) @binding(2) var<storage> variants: array<Variant>;
@group(0) @binding(3) var<storage> poses: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> worlds: array<mat3x4f>;
@group(0) @binding(5) var<storage, read_write> bounds: array<Bound>;

fn rows_of(moved: Move) -> mat3x4f {
    let q = moved.rotation;
    let d = q.xyz * 2.0;
    let x = vec3f(1.0 - (q.y * d.y + q.z * d.z), q.x * d.y - q.w * d.z, q.x * d.z + q.w * d.y);
    let y = vec3f(q.x * d.y + q.w * d.z, 1.0 - (q.x * d.x + q.z * d.z), q.y * d.z - q.w * d.x);
    let z = vec3f(q.x * d.z - q.w * d.y, q.y * d.z + q.w * d.x, 1.0 - (q.x * d.x + q.y * d.y));
    let s = moved.scale;
    let t = moved.translation;
    return mat3x4f(vec4f(x * s, t.x), vec4f(y * s, t.y), vec4f(z * s, t.z));
}

// See `largest_stretch` in wsg-runtime.
fn largest_stretch(m: mat3x3f) -> f32 {
    let gram = transpose(m) * m;
    let sums = abs(gram[0]) + abs(gram[1]) + abs(gram[2]);
    return sqrt(max(sums.x, max(sums.y, sums.z)));
}

fn place(slot: u32, world_from_instance: mat3x4f) {
    let placement = placements[slot];
    if placement.variant == WSG_NONE {
        return;
    }
    let variant = variants[placement.variant];
    var world = world_from_instance;
    var sphere = vec4f(variant.center, variant.radius);
    var half_size = variant.half_size;
    var posed_stretch = 1.0;
    let row = placement.pose;
    if row != WSG_NONE {
        world = wsg_compose(world, wsg_matrix(poses[row], poses[row + 1u], poses[row + 2u]));
    }
    if (placement.flags & WSG_DEFORMED) != 0u {
        sphere = bitcast<vec4f>(poses[row + 3u]);
        half_size = sphere.www;
        posed_stretch = bitcast<f32>(poses[row + 4u].x);
    }
    worlds[slot] = world;

    let axes = wsg_linear(world);
    let stretch = largest_stretch(axes);
    let center = vec4f(sphere.xyz, 1.0) * world;
    let radius = sphere.w * stretch;
    let reach = mat3x3f(abs(axes[0]), abs(axes[1]), abs(axes[2])) * half_size;
    // Rounded up by at least a step, so that a flat mesh never hides itself.
    let fractions = pack4x8unorm(vec4f(reach / max(radius, 1e-30) + 1.5 / 255.0, 0.0));
    bounds[slot] = Bound(center.x, center.y, center.z, radius, stretch * posed_stretch, fractions);
}

@compute @workgroup_size(GROUP)
fn derive(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = thread_index(id, groups);
    if index >= arrayLength(&moves) {
        return;
    }
    let moved = moves[index];
    let world_from_instance = rows_of(moved);
    for (var i = 0u; i < moved.count; i++) {
        place(moved.first + i, world_from_instance);
    }
}
