// Decodes, deforms and places vertices. Call `wsg_vertex`, or `wsg_clip_position` for depth alone.
//
// Each part packs only the attributes that it has, and one multi-draw spans many parts, so the
// attributes are pulled from a storage buffer. The vertex index alone tells which part it is in.

// The inputs of a vertex shader.
struct WsgVertexInput {
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) placement: u32,
}

// A vertex in world space. Missing normals, tangents and UVs are zero; a missing colour is white.
struct WsgVertex {
    clip_position: vec4f,
    // Add `wsg_view.eye` for the world position.
    relative_position: vec3f,
    // The mesh's origin in the same space, for a shader that turns or bends the mesh about it.
    relative_origin: vec3f,
    normal: vec3f,
    // The bitangent is `cross(normal, tangent.xyz) * tangent.w`.
    tangent: vec4f,
    // The first set in xy and the second in zw.
    uv: vec4f,
    color: vec4f,
    // An index into `wsg_materials`.
    material: u32,
    level: u32,
    user_data: u32,
}

struct WsgPart {
    // Origin in xy, step in zw.
    uv0_grid: vec4f,
    uv1_grid: vec4f,
    first_vertex: u32,
    first_word: u32,
    first_morph_word: u32,
    attributes: u32,
    material: u32,
    level: u32,
}

@group(0) @binding(0) var<uniform> wsg_view: WsgView;
@group(0) @binding(1) var<storage> wsg_placements: array<WsgPlacement>;
@group(0) @binding(2) var<storage> wsg_worlds: array<mat3x4f>;
@group(0) @binding(3) var<storage> wsg_poses: array<vec4u>;
@group(0) @binding(4) var<storage> wsg_parts: array<WsgPart>;
// For each 32 vertices: the part of the first, and a bit for each later one that starts a part.
@group(0) @binding(5) var<storage> wsg_blocks: array<vec2u>;
@group(0) @binding(6) var<storage> wsg_words: array<u32>;

const WSG_NORMAL = 0x1u;
const WSG_TANGENT = 0x2u;
const WSG_UV0 = 0x4u;
const WSG_UV1 = 0x10u;
const WSG_COLOR = 0x40u;
const WSG_SKIN = 0x100u;
const WSG_MORPH = 0x1000u;

// Where a vertex's attribute words are, and which it has.
struct WsgWords {
    first: u32,
    attributes: u32,
}

fn wsg_part_of(vertex: u32) -> u32 {
    let block = wsg_blocks[vertex / 32u];
    return block.x + countOneBits(block.y << (31u - vertex % 32u));
}

fn wsg_words_of(vertex: u32, part: u32) -> WsgWords {
    let attributes = wsg_parts[part].attributes;
    let offset = (vertex - wsg_parts[part].first_vertex) * countOneBits(attributes);
    return WsgWords(wsg_parts[part].first_word + offset, attributes);
}

fn wsg_has(words: WsgWords, flag: u32) -> bool {
    return (words.attributes & flag) != 0u;
}

fn wsg_word(words: WsgWords, flag: u32, index: u32) -> u32 {
    return wsg_words[words.first + countOneBits(words.attributes & (flag - 1u)) + index];
}

fn wsg_halves(word: u32) -> vec2u {
    return vec2u(word & 0xffffu, word >> 16u);
}

fn wsg_signed_halves(word: u32) -> vec2i {
    return bitcast<vec2i>(vec2u(word << 16u, word)) >> vec2u(16u);
}

fn wsg_quarters(words: WsgWords, flag: u32, index: u32) -> vec4u {
    return vec4u(wsg_halves(wsg_word(words, flag, index)), wsg_halves(wsg_word(words, flag, index + 1u)));
}

fn wsg_direction(stored: vec2i) -> vec3f {
    let square = vec2f(stored) / 4095.0;
    let z = 1.0 - abs(square.x) - abs(square.y);
    let fold = max(-z, 0.0);
    return normalize(vec3f(square + select(vec2f(-fold), vec2f(fold), square < vec2f()), z));
}

fn wsg_uv(words: WsgWords, flag: u32, grid: vec4f) -> vec2f {
    if wsg_has(words, flag << 1u) {
        return bitcast<vec2f>(vec2u(wsg_word(words, flag, 0u), wsg_word(words, flag, 1u)));
    }
    if wsg_has(words, flag) {
        return grid.xy + grid.zw * vec2f(wsg_halves(wsg_word(words, flag, 0u)));
    }
    return vec2f();
}

fn wsg_color(words: WsgWords) -> vec4f {
    if wsg_has(words, WSG_COLOR << 1u) {
        return vec4f(wsg_quarters(words, WSG_COLOR, 0u)) / 65535.0;
    }
    if wsg_has(words, WSG_COLOR) {
        return unpack4x8unorm(wsg_word(words, WSG_COLOR, 0u));
    }
    return vec4f(1.0);
}

// A unit vector, or zero for zero.
fn wsg_unit(v: vec3f) -> vec3f {
    let scaled = v / max(max(abs(v.x), abs(v.y)), max(abs(v.z), 1e-36));
    return scaled * inverseSqrt(max(dot(scaled, scaled), 1e-12));
}

// A vertex in the mesh's space after morphing, and the transform that takes it to the world.
struct WsgPosed {
    position: vec3f,
    normal_delta: vec3f,
    tangent_delta: vec3f,
    world_from_mesh: mat3x4f,
}

fn wsg_posed(in: WsgVertexInput) -> WsgPosed {
    var posed = WsgPosed(in.position, vec3f(), vec3f(), wsg_worlds[in.placement]);
    if (wsg_placements[in.placement].flags & WSG_DEFORMED) == 0u {
        return posed;
    }
    let pose = wsg_placements[in.placement].pose;
    let part = wsg_part_of(in.index);
    let words = wsg_words_of(in.index, part);
    if wsg_has(words, WSG_MORPH) {
        let first = wsg_parts[part].first_morph_word + wsg_word(words, WSG_MORPH, 0u) * 7u;
        let end = first + wsg_word(words, WSG_MORPH, 1u) * 7u;
        for (var at = first; at < end; at += 7u) {
            let morph = wsg_words[at];
            let weight = bitcast<f32>(wsg_poses[pose + 5u + morph / 4u][morph % 4u]);
            if weight != 0.0 {
                let delta = vec3u(wsg_words[at + 1u], wsg_words[at + 2u], wsg_words[at + 3u]);
                let a = wsg_signed_halves(wsg_words[at + 4u]);
                let b = wsg_signed_halves(wsg_words[at + 5u]);
                let c = wsg_signed_halves(wsg_words[at + 6u]);
                posed.position += bitcast<vec3f>(delta) * weight;
                posed.normal_delta += vec3f(vec3i(a, b.x)) * (weight / 16384.0);
                posed.tangent_delta += vec3f(vec3i(b.y, c)) * (weight / 16384.0);
            }
        }
    }
    let rows_back = wsg_poses[pose + 4u].y;
    if rows_back != 0u && wsg_has(words, WSG_SKIN) {
        let rows = pose - rows_back + wsg_quarters(words, WSG_SKIN, 0u) * 3u;
        let weights = vec4f(wsg_quarters(words, WSG_SKIN, 2u)) / 65535.0;
        var skin = wsg_joint(rows.x) * weights.x;
        if weights.x < 1.0 {
            skin += wsg_joint(rows.y) * weights.y + wsg_joint(rows.z) * weights.z + wsg_joint(rows.w) * weights.w;
        }
        posed.world_from_mesh = wsg_compose(posed.world_from_mesh, skin);
    }
    return posed;
}

fn wsg_joint(row: u32) -> mat3x4f {
    return wsg_matrix(wsg_poses[row], wsg_poses[row + 1u], wsg_poses[row + 2u]);
}

fn wsg_relative_position(posed: WsgPosed) -> vec3f {
    let m = posed.world_from_mesh;
    return vec4f(posed.position, 0.0) * m + (vec3f(m[0].w, m[1].w, m[2].w) - wsg_view.eye);
}

// The material that a placement shows in place of `own`.
fn wsg_material_of(placement: WsgPlacement, own: u32) -> u32 {
    if (placement.flags & WSG_OVERRIDDEN) != 0u {
        let rows = wsg_poses[wsg_view.overrides + placement.variant];
        for (var row = rows.x; row < rows.y; row++) {
            let pair = wsg_poses[wsg_view.overrides + row];
            if pair.x == own || pair.x == WSG_NONE {
                return pair.y;
            }
        }
    }
    return own;
}

// The position alone, equal to that of `wsg_vertex`.
fn wsg_clip_position(in: WsgVertexInput) -> vec4f {
    return wsg_view.clip_from_relative * vec4f(wsg_relative_position(wsg_posed(in)), 1.0);
}

// The whole vertex.
fn wsg_vertex(in: WsgVertexInput) -> WsgVertex {
    let posed = wsg_posed(in);
    let index = wsg_part_of(in.index);
    let part = wsg_parts[index];
    let words = wsg_words_of(in.index, index);
    var out: WsgVertex;
    out.relative_position = wsg_relative_position(posed);
    out.relative_origin = vec4f(0.0, 0.0, 0.0, 1.0) * wsg_worlds[in.placement] - wsg_view.eye;
    out.clip_position = wsg_view.clip_from_relative * vec4f(out.relative_position, 1.0);

    // Cofactors carry normals through any transform, even one that flattens the mesh.
    let m = wsg_linear(posed.world_from_mesh);
    let cofactors = mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    let handedness = select(1.0, -1.0, dot(m[0], cofactors[0]) < 0.0);
    if wsg_has(words, WSG_NORMAL) {
        let normal = wsg_direction(wsg_signed_halves(wsg_word(words, WSG_NORMAL, 0u)));
        out.normal = wsg_unit(cofactors * (normal + posed.normal_delta)) * handedness;
    }
    if wsg_has(words, WSG_TANGENT) {
        let stored = wsg_signed_halves(wsg_word(words, WSG_TANGENT, 0u));
        let tangent = wsg_direction(vec2i(stored.x >> 1u, stored.y)) + posed.tangent_delta;
        out.tangent = vec4f(wsg_unit(m * tangent), select(handedness, -handedness, (stored.x & 1) != 0));
    }
    out.uv = vec4f(wsg_uv(words, WSG_UV0, part.uv0_grid), wsg_uv(words, WSG_UV1, part.uv1_grid));
    out.color = wsg_color(words);
    let placement = wsg_placements[in.placement];
    out.material = wsg_material_of(placement, part.material);
    out.level = part.level;
    out.user_data = placement.user_data;
    return out;
}
