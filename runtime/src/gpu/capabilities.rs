//! What the runtime may do on a device.

use wgpu::{DownlevelFlags, Features};

use crate::records::GROUP;

const BINDING_ARRAYS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::PARTIALLY_BOUND_BINDING_ARRAY);
/// Each rebuild of the array's bind group pays for all of its slots.
const MOST_IMAGES: u32 = 16_384;
/// More than the distinct samplers that a file can describe.
pub(crate) const SAMPLER_SLOTS: u32 = 128;
/// The features that the runtime can use.
pub(super) const WANTED: Features = BINDING_ARRAYS
    .union(Features::INDIRECT_FIRST_INSTANCE)
    .union(Features::MULTI_DRAW_INDIRECT_COUNT)
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::TIMESTAMP_QUERY);

/// What the runtime uses of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// World matrices are derived on the GPU.
    pub compute: bool,
    /// The GPU visibility modes can run.
    pub gpu_culling: bool,
    /// The GPU supplies the number of draws.
    pub draw_count: bool,
    /// The images that one binding array holds, or `None` if each material binds its own.
    pub image_array: Option<u32>,
    /// BC textures are sampled as they are, not decoded at load.
    pub bc_textures: bool,
    /// Passes are timed.
    pub timestamps: bool,
}

impl Capabilities {
    pub(super) fn of(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Self {
        let (features, limits) = (device.features(), device.limits());
        let downlevel = adapter.get_downlevel_capabilities().flags;
        let compute = downlevel.contains(DownlevelFlags::COMPUTE_SHADERS)
            && limits.max_compute_invocations_per_workgroup >= GROUP
            && limits.max_compute_workgroup_size_x >= GROUP;
        let gpu_culling = compute
            && downlevel.contains(DownlevelFlags::INDIRECT_EXECUTION)
            && features.contains(Features::INDIRECT_FIRST_INSTANCE);
        // Half of the limit is left to the game.
        let images = (limits.max_binding_array_elements_per_shader_stage / 2).min(MOST_IMAGES);
        let arrays = features.contains(BINDING_ARRAYS)
            && images >= 1024
            && limits.max_binding_array_sampler_elements_per_shader_stage >= SAMPLER_SLOTS;
        Self {
            compute,
            gpu_culling,
            // On DX12, only draws that wgpu validates add the base vertex to the vertex index.
            draw_count: gpu_culling
                && features.contains(Features::MULTI_DRAW_INDIRECT_COUNT)
                && adapter.get_info().backend != wgpu::Backend::Dx12,
            image_array: arrays.then_some(images),
            bc_textures: features.contains(Features::TEXTURE_COMPRESSION_BC),
            timestamps: features.contains(Features::TIMESTAMP_QUERY),
        }
    }
}
