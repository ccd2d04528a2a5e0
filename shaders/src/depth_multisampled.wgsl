@group(0) @binding(2) var depth_buffer: texture_multisampled_2d<f32>;

fn depth_at(pixel: vec2u) -> f32 {
    var farthest = 1.0;
    for (var i = 0u; i < textureNumSamples(depth_buffer); i++) {
        farthest = min(farthest, textureLoad(depth_buffer, pixel, i32(i)).r);
    }
    return farthest;
}
