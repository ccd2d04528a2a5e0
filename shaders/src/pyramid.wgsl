// Builds the depth pyramid. A texel of level n holds the farthest depth of exactly the square of
// 2^(n+1) pixels under it, so no size loses a row. A group reduces five levels at once.
//
// `depth_at` comes from `depth_single.wgsl` or `depth_multisampled.wgsl`.

@group(0) @binding(0) var<uniform> cull: Cull;
@group(0) @binding(1) var<storage, read_write> pyramid: array<f32>;

const SIDE = 16u;
const STEPS = 5u;

var<workgroup> tile: array<f32, SIDE * SIDE>;

fn store(level: u32, texel: vec2u, depth: f32) {
    let shape = cull.pyramid[level];
    if all(texel < shape.yz) {
        pyramid[shape.x + texel.y * shape.y + texel.x] = depth;
    }
}

fn reduce(first_level: u32, texel: vec2u, depth: f32) {
    let lane = texel % SIDE;
    let at = lane.y * SIDE + lane.x;
    var farthest = depth;
    store(first_level, texel, farthest);
    tile[at] = farthest;
    for (var step = 1u; step < STEPS; step++) {
        workgroupBarrier();
        let gap = 1u << (step - 1u);
        if ((lane.x | lane.y) & (gap * 2u - 1u)) == 0u {
            let below = at + gap * SIDE;
            farthest = min(min(farthest, tile[at + gap]), min(tile[below], tile[below + gap]));
            tile[at] = farthest;
            store(first_level + step, texel >> vec2u(step), farthest);
        }
    }
}

@compute @workgroup_size(SIDE, SIDE)
fn lower(@builtin(global_invocation_id) id: vec3u) {
    let last = vec2u(cull.view.size) - 1u;
    let a = min(id.xy * 2u, last);
    let b = min(id.xy * 2u + 1u, last);
    let across = min(depth_at(vec2u(a.x, b.y)), depth_at(vec2u(b.x, a.y)));
    reduce(0u, id.xy, min(min(depth_at(a), depth_at(b)), across));
}

@compute @workgroup_size(SIDE, SIDE)
fn upper(@builtin(global_invocation_id) id: vec3u) {
    let shape = cull.pyramid[STEPS - 1u];
    let a = min(id.xy * 2u, shape.yz - 1u);
    let b = min(id.xy * 2u + 1u, shape.yz - 1u);
    let rows = shape.x + vec2u(a.y, b.y) * shape.y;
    let top = min(pyramid[rows.x + a.x], pyramid[rows.x + b.x]);
    reduce(STEPS, id.xy, min(top, min(pyramid[rows.y + a.x], pyramid[rows.y + b.x])));
}
