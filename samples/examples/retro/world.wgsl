// The culled lists, drawn as the first PlayStation would: wobbling vertices, swimming textures,
// light at the vertices, and fog.

// `Style` in world.rs.
const SWAYING = 1u;
const BILLBOARD = 2u;
const WATER = 3u;

struct Varyings {
    @builtin(position) clip_position: vec4f,
    @location(0) position: vec3f,
    // The UV times z. Where z is the depth, dividing by it undoes the perspective correction.
    @location(1) uv: vec3f,
    @location(2) color: vec3f,
    @location(3) light: vec3f,
    @location(4) @interpolate(flat) material: u32,
}

fn light(normal: vec3f) -> vec3f {
    let ambient = mix(vec3f(0.25, 0.22, 0.24), vec3f(0.5, 0.56, 0.72), normal.y * 0.5 + 0.5);
    return ambient + vec3f(1.25, 1.0, 0.68) * saturate(dot(normal, TO_SUN) * 0.85 + 0.15);
}

fn snap(clip: vec4f) -> vec4f {
    if retro.vertex_snap == 0.0 || clip.w <= 0.0 {
        return clip;
    }
    let cells = wsg_view.size * 0.5 / retro.vertex_snap;
    return vec4f(round(clip.xy / clip.w * cells) / cells * clip.w, clip.zw);
}

@vertex
fn vertex(in: WsgVertexInput) -> Varyings {
    let v = wsg_vertex(in);
    let style = v.user_data >> 24u;
    var offset = v.relative_position - v.relative_origin;
    var normal = v.normal;
    var uv = v.uv.xy;
    // A card that turns about its own upright stays within the sphere that it is culled by, and
    // the sway is too slight to matter.
    if style == BILLBOARD {
        let right = wsg_unit(cross(v.relative_origin, vec3f(0.0, 1.0, 0.0)));
        offset = right * offset.x + vec3f(0.0, offset.y, 0.0);
        normal = vec3f(0.0, 1.0, 0.0);
    }
    if style == BILLBOARD || style == SWAYING {
        let gust = sin(retro.time * 1.7 + dot(v.relative_origin + wsg_view.eye, vec3f(0.3, 0.0, 0.2)));
        offset.x += gust * offset.y * select(0.015, 0.08, style == BILLBOARD);
    }
    if style == WATER {
        uv += retro.time * vec2f(0.03, 0.01) + 0.04 * sin(retro.time + offset.zx);
    }
    let position = v.relative_origin + offset;
    let clip = snap(wsg_view.clip_from_relative * vec4f(position, 1.0));
    let weight = mix(1.0, max(clip.w, 2.0), retro.affine_textures);
    let tint = mix(vec3f(1.0), pow(unpack4x8unorm(v.user_data).rgb, vec3f(2.2)), v.color.a);
    return Varyings(clip, position, vec3f(uv, 1.0) * weight, v.color.rgb * tint, light(normal), v.material);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let texel = wsg_sample_with(in.material, WSG_BASE_COLOR_MAP, (in.uv.xy / in.uv.z).xyxy, filtering);
    let face = wsg_facing_normal(vec3f(), in.position, true);
    if wsg_is_cut_out(in.material, texel.a) {
        discard;
    }
    // A billboard's face says nothing of how the plant is lit.
    let is_flat = retro.flat_lighting != 0.0 && WSG_ALPHA_MODE != WSG_MASK;
    let lit = pow(texel.rgb * in.color * select(in.light, light(face), is_flat), vec3f(1.0 / 2.2));
    let fog = pow(saturate(length(in.position) * retro.fog), 1.4);
    let color = mix(lit, haze(normalize(in.position)), fog);
    return vec4f(color, select(1.0, texel.a, WSG_ALPHA_MODE == WSG_BLEND));
}
