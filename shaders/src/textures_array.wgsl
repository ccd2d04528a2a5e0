// Every image of the scene in one binding array. This file must come first.
enable wgpu_binding_array;

@group(1) @binding(0) var wsg_images: binding_array<texture_2d<f32>>;
@group(1) @binding(1) var wsg_samplers: binding_array<sampler>;

fn wsg_texel(map: WsgMap, slot: u32, at: mat3x2f) -> vec4f {
    return textureSampleGrad(wsg_images[map.image], wsg_samplers[map.sampler_and_set >> 1u], at[0], at[1], at[2]);
}

fn wsg_texel_with(map: WsgMap, slot: u32, at: mat3x2f, own: sampler) -> vec4f {
    return textureSampleGrad(wsg_images[map.image], own, at[0], at[1], at[2]);
}
