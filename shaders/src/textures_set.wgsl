// The five images of one material, for devices without binding arrays.

@group(1) @binding(0) var wsg_image_0: texture_2d<f32>;
@group(1) @binding(1) var wsg_sampler_0: sampler;
@group(1) @binding(2) var wsg_image_1: texture_2d<f32>;
@group(1) @binding(3) var wsg_sampler_1: sampler;
@group(1) @binding(4) var wsg_image_2: texture_2d<f32>;
@group(1) @binding(5) var wsg_sampler_2: sampler;
@group(1) @binding(6) var wsg_image_3: texture_2d<f32>;
@group(1) @binding(7) var wsg_sampler_3: sampler;
@group(1) @binding(8) var wsg_image_4: texture_2d<f32>;
@group(1) @binding(9) var wsg_sampler_4: sampler;

fn wsg_texel(map: WsgMap, slot: u32, uv: vec2f) -> vec4f {
    switch slot {
        case 0u: { return textureSample(wsg_image_0, wsg_sampler_0, uv); }
        case 1u: { return textureSample(wsg_image_1, wsg_sampler_1, uv); }
        case 2u: { return textureSample(wsg_image_2, wsg_sampler_2, uv); }
        case 3u: { return textureSample(wsg_image_3, wsg_sampler_3, uv); }
        default: { return textureSample(wsg_image_4, wsg_sampler_4, uv); }
    }
}

fn wsg_texel_with(map: WsgMap, slot: u32, uv: vec2f, own: sampler) -> vec4f {
    switch slot {
        case 0u: { return textureSample(wsg_image_0, own, uv); }
        case 1u: { return textureSample(wsg_image_1, own, uv); }
        case 2u: { return textureSample(wsg_image_2, own, uv); }
        case 3u: { return textureSample(wsg_image_3, own, uv); }
        default: { return textureSample(wsg_image_4, own, uv); }
    }
}
