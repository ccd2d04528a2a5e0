// The sky: haze, a sun, and a drifting sheet of clouds.

fn hash(cell: vec2i) -> f32 {
    var state = bitcast<u32>(cell.x) * 0x2c1b3c6du ^ bitcast<u32>(cell.y) * 0x297a2d39u;
    state = (state ^ (state >> 15u)) * 0x2c1b3c6du;
    return f32(state >> 8u) / 16777216.0;
}

fn noise(point: vec2f) -> f32 {
    let cell = vec2i(floor(point));
    let eased = smoothstep(vec2f(0.0), vec2f(1.0), fract(point));
    let near = mix(hash(cell), hash(cell + vec2i(1, 0)), eased.x);
    let far = mix(hash(cell + vec2i(0, 1)), hash(cell + vec2i(1, 1)), eased.x);
    return mix(near, far, eased.y);
}

fn cloud(point: vec2f) -> f32 {
    return 0.55 * noise(point) + 0.3 * noise(point * 2.3) + 0.15 * noise(point * 5.1);
}

@fragment
fn sky(in: Screen) -> @location(0) vec4f {
    let direction = normalize((retro.relative_from_clip * vec4f(in.place, 1.0, 1.0)).xyz);
    let from_sun = distance(direction, TO_SUN);
    var color = haze(direction) + vec3f(0.55, 0.42, 0.2) * exp(-7.0 * from_sun);

    let point = 2.2 * direction.xz / (max(direction.y, 0.0) + 0.15) + retro.time * vec2f(0.03, 0.012);
    let thickness = cloud(point);
    let sunward = saturate(0.6 + 5.0 * (thickness - cloud(point + 0.2 * TO_SUN.xz)));
    let cover = smoothstep(0.52, 0.62, thickness) * smoothstep(0.05, 0.3, direction.y);
    color = mix(color, mix(vec3f(0.72, 0.72, 0.86), vec3f(1.0, 0.97, 0.9), sunward), 0.9 * cover);

    let disc = 1.0 - smoothstep(0.05, 0.058, from_sun);
    return vec4f(mix(color, vec3f(1.0, 1.0, 0.9), disc * (1.0 - 0.5 * cover)), 1.0);
}
