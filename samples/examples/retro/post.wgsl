// Enlarges the picture by a whole number, and cuts its colours down with an ordered dither.

@group(0) @binding(0) var picture: texture_2d<f32>;

// The 4×4 Bayer matrix, as thresholds between 0 and 1.
fn bayer(pixel: vec2u) -> f32 {
    let mixed = pixel.x ^ pixel.y;
    let rank = (mixed & 1u) * 8u + (pixel.y & 1u) * 4u + (mixed & 2u) + (pixel.y & 2u) / 2u;
    return (f32(rank) + 0.5) / 16.0;
}

@fragment
fn post(in: Screen) -> @location(0) vec4f {
    let place = floor((in.position.xy - retro.corner) / retro.scale);
    if any(place < vec2f()) || any(place >= vec2f(textureDimensions(picture))) {
        return vec4f(0.0, 0.0, 0.0, 1.0);
    }
    let threshold = mix(0.5, bayer(vec2u(place)), retro.dither);
    let steps = floor(textureLoad(picture, vec2u(place), 0).rgb * retro.color_steps + threshold);
    // Whole 8-bit values survive the window's own encoding.
    let color = round(steps / retro.color_steps * 255.0) / 255.0;
    let linear = select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color < vec3f(0.04045));
    return vec4f(mix(color, linear, retro.is_linear), 1.0);
}
