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

fn wsg_texel(map: WsgMap, slot: u32, at: mat3x2f) -> vec4f {
    switch slot {
        case 0u: { return textureSampleGrad(wsg_image_0, wsg_sampler_0, at[0], at[1], at[2]); }
        case 1u: { return textureSampleGrad(wsg_image_1, wsg_sampler_1, at[0], at[1], at[2]); }
        case 2u: { return textureSampleGrad(wsg_image_2, wsg_sampler_2, at[0], at[1], at[2]); }
        case 3u: { return textureSampleGrad(wsg_image_3, wsg_sampler_3, at[0], at[1], at[2]); }
        default: { return textureSampleGrad(wsg_image_4, wsg_sampler_4, at[0], at[1], at[2]); }
    }
}

fn wsg_texel_with(map: WsgMap, slot: u32, at: mat3x2f, own: sampler) -> vec4f {
    switch slot {
        case 0u: { return textureSampleGrad(wsg_image_0, own, at[0], at[1], at[2]); }
        case 1u: { return textureSampleGrad(wsg_image_1, own, at[0], at[1], at[2]); }
        case 2u: { return textureSampleGrad(wsg_image_2, own, at[0], at[1], at[2]); }
        case 3u: { return textureSampleGrad(wsg_image_3, own, at[0], at[1], at[2]); }
        default: { return textureSampleGrad(wsg_image_4, own, at[0], at[1], at[2]); }
    }
}
