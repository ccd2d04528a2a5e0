@group(0) @binding(2) var depth_buffer: texture_2d<f32>;

fn depth_at(pixel: vec2u) -> f32 {
    return textureLoad(depth_buffer, pixel, 0).r;
}
