// Turns the buckets into indirect commands, one for each part of each bucket.
//
// Where the GPU can supply the count, empty commands are squeezed out. They keep their order, so
// that coplanar parts never flicker: `tally` marks the live ones, and `write` ranks them.

// A part of a bucket's level. Draws are sorted into batches that share a pipeline and textures.
struct Draw {
    index_count: u32,
    first_index: u32,
    base_vertex: u32,
    triangles: u32,
    bucket: u32,
    batch: u32,
    batch_start: u32,
    batch_end: u32,
}

@group(0) @binding(0) var<uniform> cull: Cull;
@group(0) @binding(1) var<storage> draws: array<Draw>;
@group(0) @binding(2) var<storage> variants: array<Variant>;
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
// For each group of draws: a bit for each live one, then their number.
@group(0) @binding(4) var<storage, read_write> marks: array<u32>;
// For each phase: a count for each batch, then five words for each draw.
@group(0) @binding(5) var<storage, read_write> commands: array<u32>;

const MARK_WORDS = GROUP / 32u;
const MARK_STRIDE = MARK_WORDS + 1u;

var<workgroup> live: array<atomic<u32>, MARK_WORDS>;

fn bucket_size(bucket: u32, phase: u32) -> u32 {
    return atomicLoad(&counters[bucket_counter(bucket, phase)]);
}

// Adds a product to a 64-bit counter.
fn count_triangles(instances: u32, each: u32) {
    let low = instances * each;
    var high = u32(round((f32(instances) * f32(each) - f32(low)) / 4294967296.0));
    high += u32(atomicAdd(&counters[TRIANGLES], low) > ~low);
    if high != 0u {
        atomicAdd(&counters[TRIANGLES + 1u], high);
    }
}

fn tally(index: u32, lane: u32, phase: u32) {
    if index < cull.bucket_count && bucket_size(index, phase) != 0u {
        atomicAdd(&counters[index % LEVELS], bucket_size(index, phase));
    }
    if index < cull.draw_count {
        let instances = bucket_size(draws[index].bucket, phase);
        if instances != 0u {
            atomicOr(&live[lane / 32u], 1u << (lane % 32u));
            count_triangles(instances, draws[index].triangles);
        }
    }
    workgroupBarrier();
    if lane == 0u && index < cull.draw_count {
        let first = index / GROUP * MARK_STRIDE;
        var total = 0u;
        for (var i = 0u; i < MARK_WORDS; i++) {
            let bits = atomicLoad(&live[i]);
            marks[first + i] = bits;
            total += countOneBits(bits);
        }
        marks[first + MARK_WORDS] = total;
    }
}

// The live draws before `index` in its group.
fn rank_in_group(index: u32) -> u32 {
    let first = index / GROUP * MARK_STRIDE;
    let word = index % GROUP / 32u;
    var rank = countOneBits(marks[first + word] & ((1u << (index % 32u)) - 1u));
    for (var i = 0u; i < word; i++) {
        rank += countOneBits(marks[first + i]);
    }
    return rank;
}

fn live_between(start: u32, end: u32) -> u32 {
    var count = rank_in_group(end);
    for (var group = start / GROUP; group < end / GROUP; group++) {
        count += marks[group * MARK_STRIDE + MARK_WORDS];
    }
    return count - rank_in_group(start);
}

fn write(index: u32, phase: u32) {
    if index >= cull.draw_count {
        return;
    }
    let draw = draws[index];
    let instances = bucket_size(draw.bucket, phase);
    let counts = phase * (cull.batch_count + cull.draw_count * 5u);
    var place = index;
    if (cull.flags & COMPACT) != 0u {
        let is_last = index + 1u == draw.batch_end;
        if instances == 0u && !is_last {
            return;
        }
        let rank = live_between(draw.batch_start, index);
        if is_last {
            commands[counts + draw.batch] = rank + min(instances, 1u);
        }
        place = draw.batch_start + rank;
    }
    let variant = variants[draw.bucket / LEVELS];
    let drawn_early = phase * bucket_size(draw.bucket, 0u);
    let at = counts + cull.batch_count + place * 5u;
    commands[at] = draw.index_count;
    commands[at + 1u] = instances;
    commands[at + 2u] = draw.first_index;
    commands[at + 3u] = draw.base_vertex;
    commands[at + 4u] = variant.first + draw.bucket % LEVELS * variant.capacity + drawn_early;
}

struct Thread {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

@compute @workgroup_size(GROUP)
fn tally_early(thread: Thread) {
    tally(thread_index(thread.id, thread.groups), thread.lane, 0u);
}

@compute @workgroup_size(GROUP)
fn tally_late(thread: Thread) {
    tally(thread_index(thread.id, thread.groups), thread.lane, 1u);
}

@compute @workgroup_size(GROUP)
fn write_early(thread: Thread) {
    write(thread_index(thread.id, thread.groups), 0u);
}

@compute @workgroup_size(GROUP)
fn write_late(thread: Thread) {
    write(thread_index(thread.id, thread.groups), 1u);
}
