// The shading that the runtime's modes and the baseline share.

struct Varyings {
    @builtin(position) clip_position: vec4f,
    @location(0) position: vec3f,
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return vec4f(abs(normalize(cross(dpdx(in.position), dpdy(in.position)))), 1.0);
}
