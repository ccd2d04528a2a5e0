// Materials and their maps. `uv` holds both sets, as `WsgVertex` gives them.
//
// `wsg_texel` and `wsg_texel_with` come from `textures_array.wgsl` or `textures_set.wgsl`.

// The alpha mode and topology of the pipeline that is being built.
override WSG_ALPHA_MODE: u32 = 0u;
override WSG_TOPOLOGY: u32 = 0u;

const WSG_OPAQUE = 0u;
const WSG_MASK = 1u;
const WSG_BLEND = 2u;

const WSG_TRIANGLES = 0u;

const WSG_BASE_COLOR_MAP = 0u;
const WSG_METALLIC_ROUGHNESS_MAP = 1u;
const WSG_NORMAL_MAP = 2u;
const WSG_OCCLUSION_MAP = 3u;
const WSG_EMISSIVE_MAP = 4u;

const WSG_DOUBLE_SIDED = 1u;
const WSG_UNLIT = 2u;
// Roughness and metalness are in red and green, not in green and blue.
const WSG_TWO_CHANNEL = 4u;

struct WsgMap {
    image_from_uv: mat3x2f,
    // WSG_NONE for no map.
    image: u32,
    // The sampler, times two, plus the UV set.
    sampler_and_set: u32,
}

struct WsgMaterial {
    base_color: vec4f,
    // With its strength.
    emissive: vec3f,
    flags: u32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    alpha_cutoff: f32,
    alpha_mode: u32,
    maps: array<WsgMap, 5>,
}

@group(0) @binding(7) var<storage> wsg_materials: array<WsgMaterial>;

fn wsg_has_map(material: u32, slot: u32) -> bool {
    return wsg_materials[material].maps[slot].image != WSG_NONE;
}

// The place in a map's image, then its steps to the next pixel across and down. The steps come
// from the varying itself, since what is loaded from a buffer may be missing in the pixels that
// only pad a triangle's edge.
fn wsg_map_uv(material: u32, slot: u32, uv: vec4f) -> mat3x2f {
    let sets = mat3x4f(uv, dpdx(uv), dpdy(uv));
    let map = wsg_materials[material].maps[slot];
    let is_second = (map.sampler_and_set & 1u) != 0u;
    return mat3x2f(
        map.image_from_uv * vec3f(select(sets[0].xy, sets[0].zw, is_second), 1.0),
        map.image_from_uv * vec3f(select(sets[1].xy, sets[1].zw, is_second), 0.0),
        map.image_from_uv * vec3f(select(sets[2].xy, sets[2].zw, is_second), 0.0),
    );
}

// A map's value, or white if the material lacks it.
fn wsg_sample(material: u32, slot: u32, uv: vec4f) -> vec4f {
    let at = wsg_map_uv(material, slot, uv);
    if !wsg_has_map(material, slot) {
        return vec4f(1.0);
    }
    return wsg_texel(wsg_materials[material].maps[slot], slot, at);
}

// The same, through a sampler of your own.
fn wsg_sample_with(material: u32, slot: u32, uv: vec4f, own: sampler) -> vec4f {
    let at = wsg_map_uv(material, slot, uv);
    if !wsg_has_map(material, slot) {
        return vec4f(1.0);
    }
    return wsg_texel_with(wsg_materials[material].maps[slot], slot, at, own);
}

// The factor, times the map, times the vertex colour.
fn wsg_base_color(material: u32, uv: vec4f, color: vec4f) -> vec4f {
    return wsg_materials[material].base_color * color * wsg_sample(material, WSG_BASE_COLOR_MAP, uv);
}

// Whether to discard the fragment. It is a constant `false` outside cut-out pipelines.
fn wsg_is_cut_out(material: u32, alpha: f32) -> bool {
    return WSG_ALPHA_MODE == WSG_MASK && alpha < wsg_materials[material].alpha_cutoff;
}

// Metalness in x and roughness in y.
fn wsg_metallic_roughness(material: u32, uv: vec4f) -> vec2f {
    let texel = wsg_sample(material, WSG_METALLIC_ROUGHNESS_MAP, uv);
    let map = select(texel.bg, texel.gr, (wsg_materials[material].flags & WSG_TWO_CHANNEL) != 0u);
    return map * vec2f(wsg_materials[material].metallic, wsg_materials[material].roughness);
}

// The direction from a point to the viewer.
fn wsg_to_eye(relative_position: vec3f) -> vec3f {
    return select(wsg_unit(-relative_position), -wsg_view.forward, wsg_view.orthographic != 0u);
}

// The unit normal of the side that is seen. A triangle without normals is flat.
fn wsg_facing_normal(normal: vec3f, relative_position: vec3f, front_facing: bool) -> vec3f {
    let face = wsg_unit(cross(wsg_unit(dpdx(relative_position)), wsg_unit(dpdy(relative_position))));
    if all(normal == vec3f()) {
        return select(face, -face, dot(face, wsg_to_eye(relative_position)) < 0.0);
    }
    return wsg_unit(select(-normal, normal, front_facing));
}

// The result of `wsg_facing_normal`, bent by the normal map. Without tangents the frame comes
// from the triangle.
fn wsg_mapped_normal(
    material: u32,
    uv: vec4f,
    normal: vec3f,
    tangent: vec4f,
    relative_position: vec3f,
    front_facing: bool,
) -> vec3f {
    let at = wsg_map_uv(material, WSG_NORMAL_MAP, uv);
    let steps = mat2x3f(dpdx(relative_position), dpdy(relative_position));
    let slope = wsg_sample(material, WSG_NORMAL_MAP, uv).xy * 2.0 - 1.0;
    if !wsg_has_map(material, WSG_NORMAL_MAP) {
        return normal;
    }
    let side = select(-1.0, 1.0, front_facing);
    var right = tangent.xyz;
    var up = cross(normal * side, right) * sign(tangent.w);
    if tangent.w == 0.0 {
        let winding = sign(at[1].x * at[2].y - at[2].x * at[1].y);
        right = steps * vec2f(at[2].y, -at[1].y) * winding;
        up = steps * vec2f(at[2].x, -at[1].x) * winding;
    }
    right = wsg_unit(right - normal * dot(normal, right));
    up = wsg_unit(up - normal * dot(normal, up));
    let bend = (right * slope.x + up * slope.y) * wsg_materials[material].normal_scale * side;
    return wsg_unit(bend + normal * sqrt(max(1.0 - dot(slope, slope), 1e-4)));
}
