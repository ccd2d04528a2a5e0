// Chooses each placement's level, culls it, and appends it to its bucket.
//
// With occlusion, `early` appends what was visible last frame. Once that is drawn, `late` tests
// everything in the frustum against the depth pyramid and appends what is new. So stale history
// costs time, never pixels.

@group(0) @binding(0) var<uniform> cull: Cull;
@group(0) @binding(1) var<storage> placements: array<WsgPlacement>;
@group(0) @binding(2) var<storage> bounds: array<Bound>;
@group(0) @binding(3) var<storage> variants: array<Variant>;
@group(0) @binding(4) var<storage> pyramid: array<f32>;
@group(0) @binding(5) var<storage, read_write> history: array<u32>;
@group(0) @binding(6) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> list: array<u32>;

// A word of history has these below the placement's serial number.
const LEVEL = 3u;
const KNOWN = 4u;
const INSIDE = 8u;
const VISIBLE = 16u;

// Going coarser waits until the error is this share of the limit.
const MARGIN = 0.8;

var<workgroup> inside_count: atomic<u32>;

// See `choose_level` in wsg-runtime.
fn choose_level(variant: u32, bound: Bound, offset: vec3f, before: u32) -> u32 {
    let last = variants[variant].level_count - 1u;
    if cull.forced_level != WSG_NONE {
        return min(cull.forced_level, last);
    }
    var distance = 1.0;
    if (cull.flags & ORTHOGRAPHIC) == 0u {
        distance = max(length(offset) - bound.radius, 0.0);
    }
    var size = variants[variant].errors * bound.stretch;
    if (cull.flags & BY_SCREEN_SIZE) != 0u {
        size = vec4f(bound.radius);
    }
    let reach = size * cull.level_reach;
    let levels = min(vec4u(0u, 1u, 2u, 3u), vec4u(last));
    let exists = levels == vec4u(0u, 1u, 2u, 3u);
    let allowed = largest(select(vec4u(), levels, exists & (reach < vec4f(distance))));
    if (before & KNOWN) == 0u {
        return allowed;
    }
    let settled = largest(select(vec4u(), levels, exists & (reach < vec4f(distance * MARGIN))));
    return min(max(before & LEVEL, settled), allowed);
}

fn largest(v: vec4u) -> u32 {
    return max(max(v.x, v.y), max(v.z, v.w));
}

fn in_frustum(offset: vec3f, radius: f32) -> bool {
    var outside = false;
    for (var i = 0u; i < 6u; i++) {
        outside |= dot(cull.planes[i], vec4f(offset, 1.0)) < -radius;
    }
    return !outside;
}

fn is_hidden(bound: Bound) -> bool {
    let half_size = unpack4x8unorm(bound.half_size).xyz * bound.radius;
    let m = cull.view.clip_from_relative;
    let center = m * vec4f(vec3f(bound.x, bound.y, bound.z) - cull.eye, 1.0);
    var low = vec2f(1.0);
    var high = vec3f(-1.0);
    for (var i = 0u; i < 8u; i++) {
        let side = vec3f(vec3u(i, i >> 1u, i >> 2u) & vec3u(1u)) * 2.0 - 1.0;
        let corner = center + m * vec4f(side * half_size, 0.0);
        // A box that crosses the near plane has no bounds on screen.
        if !(corner.z < corner.w) {
            return false;
        }
        let ndc = corner.xyz / corner.w;
        low = min(low, ndc.xy);
        high = max(high, ndc);
    }
    // A pixel to spare covers points, lines and the rasteriser's snapping.
    let size = cull.view.size;
    let first = vec2u(clamp((vec2f(low.x, -high.y) * 0.5 + 0.5) * size - 1.0, vec2f(), size - 1.0));
    let last = vec2u(clamp((vec2f(high.x, -low.y) * 0.5 + 0.5) * size + 1.0, vec2f(), size - 1.0));
    // The finest level at which the box spans at most three texels.
    let span = max(last.x - first.x, last.y - first.y);
    let shift = clamp(firstLeadingBit(max(span, 2u) - 1u), 1u, PYRAMID_LEVELS);
    let level = cull.pyramid[shift - 1u];
    let nearest = high.z * 1.0001;
    for (var y = first.y >> shift; y <= last.y >> shift; y++) {
        for (var x = first.x >> shift; x <= last.x >> shift; x++) {
            if !(nearest < pyramid[level.x + y * level.y + x]) {
                return false;
            }
        }
    }
    return true;
}

fn append(slot: u32, variant: u32, level: u32, phase: u32) {
    let bucket = variant * LEVELS + level;
    var at = atomicAdd(&counters[bucket_counter(bucket, phase)], 1u);
    if phase == 1u {
        at += atomicLoad(&counters[bucket_counter(bucket, 0u)]);
    }
    list[variants[variant].first + level * variants[variant].capacity + at] = slot;
}

fn cull_early(slot: u32) {
    let placement = placements[slot];
    let stored = history[slot];
    var word = 0u;
    if placement.variant != WSG_NONE {
        let serial = placement.flags & WSG_SERIAL;
        let remembered = (stored & WSG_SERIAL) == serial && (cull.flags & CUT) == 0u;
        let before = select(0u, stored, remembered);
        let bound = bounds[slot];
        let offset = vec3f(bound.x, bound.y, bound.z) - cull.eye;
        // Levels follow placements out of sight too, so that turning round changes none.
        let level = choose_level(placement.variant, bound, offset, before);
        word = serial | KNOWN | level;
        if in_frustum(offset, bound.radius) {
            atomicAdd(&inside_count, 1u);
            word |= INSIDE;
            if (cull.flags & TWO_PHASE) == 0u || (before & VISIBLE) != 0u {
                word |= VISIBLE;
                append(slot, placement.variant, level, 0u);
            }
        }
    }
    if word != stored {
        history[slot] = word;
    }
}

@compute @workgroup_size(GROUP)
fn early(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let slot = thread_index(id, groups);
    if slot < cull.placement_count {
        cull_early(slot);
    }
    workgroupBarrier();
    if lane == 0u && atomicLoad(&inside_count) != 0u {
        atomicAdd(&counters[IN_FRUSTUM], atomicLoad(&inside_count));
    }
}

@compute @workgroup_size(GROUP)
fn late(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let slot = thread_index(id, groups);
    if slot >= cull.placement_count {
        return;
    }
    let word = history[slot];
    if (word & INSIDE) == 0u {
        return;
    }
    let visible = !is_hidden(bounds[slot]);
    if visible != ((word & VISIBLE) != 0u) {
        history[slot] = word ^ VISIBLE;
        if visible {
            append(slot, placements[slot].variant, word & LEVEL, 1u);
        }
    }
}
