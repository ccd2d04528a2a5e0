// What the world, the sky and the post pass share. `Uniforms` in renderer.rs mirrors `Retro`.

struct Retro {
    // To positions relative to the eye.
    relative_from_clip: mat4x4f,
    // The window's pixel at which the picture starts, and its pixels to one of the picture's.
    corner: vec2f,
    scale: f32,
    time: f32,
    vertex_snap: f32,
    affine_textures: f32,
    flat_lighting: f32,
    // One over the fog's distance.
    fog: f32,
    // The greatest value of a colour channel.
    color_steps: f32,
    dither: f32,
    // Whether the window takes linear colour.
    is_linear: f32,
}

@group(2) @binding(0) var<uniform> retro: Retro;
@group(2) @binding(1) var filtering: sampler;

const TO_SUN = vec3f(0.8846, 0.3685, -0.2857);

// The sky without sun or clouds, which is the fog's colour too. Like the picture, it is not linear.
fn haze(direction: vec3f) -> vec3f {
    let glow = pow(dot(direction, TO_SUN) * 0.5 + 0.5, 6.0);
    let horizon = mix(vec3f(0.72, 0.8, 0.92), vec3f(1.0, 0.84, 0.66), glow);
    return mix(horizon, vec3f(0.22, 0.42, 0.84), smoothstep(0.03, 0.7, direction.y));
}

struct Screen {
    @builtin(position) position: vec4f,
    @location(0) place: vec2f,
}

// One triangle over the whole target.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Screen {
    let place = vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Screen(vec4f(place, 0.0, 1.0), place);
}
