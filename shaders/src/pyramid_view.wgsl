// Shows one level of the depth pyramid, brighter where nearer. The instance index is the level.

@group(0) @binding(0) var<uniform> cull: Cull;
@group(0) @binding(1) var<storage> pyramid: array<f32>;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) level: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) level: u32) -> Varyings {
    let corner = vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Varyings(vec4f(corner, 0.0, 1.0), level);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    let shape = cull.pyramid[in.level];
    let texel = vec2u(in.position.xy) >> vec2u(in.level + 1u);
    let depth = pyramid[shape.x + texel.y * shape.y + texel.x];
    // Each halving of the depth is an equal step darker.
    let grey = saturate(1.0 + log2(max(depth, 1e-9)) / 16.0);
    return vec4f(vec3f(grey * grey), 1.0);
}
