// The reference renderer: glTF's metallic-roughness model under a sun and a sky, tone-mapped.

const PI = 3.14159265;

struct Lighting {
    // To the shadow map's u, v and depth.
    cascade_from_relative: array<mat4x4f, 4>,
    // By cascade: the depth along the view at which it ends, and its texel's size.
    cascade_ends: vec4f,
    cascade_texels: vec4f,
    to_sun: vec3f,
    cascade_count: u32,
    sun: vec3f,
    color_by_level: u32,
    sky: vec3f,
    // For a target that holds sRGB bytes but does not encode them itself.
    encode_srgb: u32,
    ground: vec3f,
    exposure: f32,
}

@group(2) @binding(0) var<uniform> lighting: Lighting;
@group(2) @binding(1) var shadow_map: texture_depth_2d_array;
@group(2) @binding(2) var shadow_sampler: sampler_comparison;

struct Varyings {
    @builtin(position) @invariant clip_position: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
    @location(5) @interpolate(flat) material_and_level: u32,
}

@vertex
fn vertex(in: WsgVertexInput) -> Varyings {
    let v = wsg_vertex(in);
    return Varyings(v.clip_position, v.relative_position, v.normal, v.tangent, v.uv, v.color, v.material * 4u + v.level);
}

// The share of the sun that reaches a point.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    let depth = dot(position, wsg_view.forward);
    let cascade = u32(dot(vec4f(vec4f(depth) > lighting.cascade_ends), vec4f(1.0)));
    if cascade >= lighting.cascade_count {
        return 1.0;
    }
    // The surface may lie a texel from its caster for the filter, and a texel and a pixel for
    // their levels.
    let pixel = 2.0 * select(depth, 1.0, wsg_view.orthographic != 0u) / wsg_view.size.y;
    let texel = lighting.cascade_texels[cascade];
    let lifted = position + normal * (texel * 2.0 + min(pixel * 0.5, texel * 4.0)) + lighting.to_sun * texel;
    let at = (lighting.cascade_from_relative[cascade] * vec4f(lifted, 1.0)).xyz;
    let step = 1.0 / vec2f(textureDimensions(shadow_map));
    var lit = 0.0;
    for (var i = 0u; i < 4u; i++) {
        let uv = at.xy + (vec2f(vec2u(i & 1u, i >> 1u)) - 0.5) * step;
        lit += textureSampleCompareLevel(shadow_map, shadow_sampler, uv, cascade, at.z) * 0.25;
    }
    let end = lighting.cascade_ends[lighting.cascade_count - 1u];
    return mix(lit, 1.0, saturate((depth / end - 0.9) * 10.0));
}

fn ambient(direction: vec3f, blur: f32) -> vec3f {
    return mix(lighting.ground, lighting.sky, smoothstep(-blur, blur, direction.y));
}

// GGX with height-correlated masking, without the Fresnel term.
fn specular(n_l: f32, n_v: f32, n_h: f32, roughness: f32) -> f32 {
    let a2 = pow(roughness, 4.0);
    let d = n_h * n_h * (a2 - 1.0) + 1.0;
    let masking = n_l * sqrt(n_v * n_v * (1.0 - a2) + a2) + n_v * sqrt(n_l * n_l * (1.0 - a2) + a2);
    return a2 / (PI * d * d) * 0.5 / max(masking, 1e-5);
}

fn fresnel(head_on: vec3f, grazing: vec3f, cosine: f32) -> vec3f {
    return mix(head_on, grazing, pow(saturate(1.0 - cosine), 5.0));
}

fn shade(in: Varyings, material: u32, base: vec3f, front_facing: bool) -> vec3f {
    let smooth_normal = wsg_facing_normal(in.normal, in.position, front_facing);
    let n = wsg_mapped_normal(material, in.uv, smooth_normal, in.tangent, in.position, front_facing);
    let surface = saturate(wsg_metallic_roughness(material, in.uv));
    let roughness = max(surface.y, 0.06);
    let diffuse = base * (1.0 - surface.x);
    let head_on = mix(vec3f(0.04), base, surface.x);

    let v = wsg_to_eye(in.position);
    let h = wsg_unit(v + lighting.to_sun);
    let n_l = saturate(dot(n, lighting.to_sun));
    let n_v = clamp(dot(n, v), 1e-3, 1.0);
    let glint = vec3f(specular(n_l, n_v, saturate(dot(n, h)), roughness));
    let reflected = mix(diffuse / PI, glint, fresnel(head_on, vec3f(1.0), dot(v, h)));
    let direct = reflected * lighting.sun * n_l * sunlight(in.position, smooth_normal);

    let mirrored = fresnel(head_on, max(head_on, vec3f(1.0 - roughness)), n_v);
    let around = diffuse * (1.0 - mirrored) * ambient(n, 1.0) + mirrored * ambient(reflect(-v, n), roughness);
    let open = wsg_sample(material, WSG_OCCLUSION_MAP, in.uv).r;
    let glow = wsg_materials[material].emissive * wsg_sample(material, WSG_EMISSIVE_MAP, in.uv).rgb;
    return direct + around * mix(1.0, open, wsg_materials[material].occlusion_strength) + glow;
}

// Leaves colours alone up to a knee, then rolls the brightest channel off and fades to white.
fn tone_map(color: vec3f) -> vec3f {
    const KNEE = 0.7;
    let peak = max(color.r, max(color.g, color.b));
    if peak <= KNEE {
        return color;
    }
    let excess = peak - KNEE;
    let rolled = KNEE + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
    return mix(color * (rolled / peak), vec3f(rolled), excess / (excess + 12.0));
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
    let material = in.material_and_level / 4u;
    let base = wsg_base_color(material, in.uv, in.color);
    var color = base.rgb;
    let has_no_surface = WSG_TOPOLOGY != WSG_TRIANGLES && all(in.normal == vec3f());
    if lighting.color_by_level != 0u {
        let tints = array(vec3f(0.1, 0.8, 0.1), vec3f(0.1, 0.3, 0.9), vec3f(0.9, 0.8, 0.1), vec3f(0.9, 0.1, 0.1));
        let facing = dot(wsg_facing_normal(in.normal, in.position, front_facing), wsg_to_eye(in.position));
        color = tints[in.material_and_level % 4u] * (0.3 + 0.7 * saturate(facing));
    } else if has_no_surface {
        color += wsg_materials[material].emissive;
    } else if (wsg_materials[material].flags & WSG_UNLIT) == 0u {
        color = tone_map(min(shade(in, material, color, front_facing) * lighting.exposure, vec3f(1e4)));
    }
    // Last, since derivatives need the neighbouring fragments.
    if wsg_is_cut_out(material, base.a) {
        discard;
    }
    if lighting.encode_srgb != 0u {
        color = select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color < vec3f(0.0031308));
    }
    return vec4f(color, select(1.0, base.a, WSG_ALPHA_MODE == WSG_BLEND));
}
