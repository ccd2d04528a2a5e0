//! A file's images and samplers as wgpu's.

use std::borrow::Cow;

use wgpu::TextureFormat;
use wsg_formats::{Filter, ImageData, ImageFormat, Sampler, Wrap};

use crate::{Gpu, Result, memory::Upload};

/// Uploads an image's mips as they are, or decoded if the device lacks BC.
pub(super) fn upload_image<'a>(
    gpu: &Gpu,
    data: ImageData<'a>,
    upload: &mut Upload<'a>,
) -> Result<wgpu::TextureView> {
    let (image, stored) = (data.image, data.image.format());
    let decodes = stored.block_size() > 1 && !gpu.capabilities().bc_textures;
    let format = match stored {
        ImageFormat::Bc5 if decodes => TextureFormat::Rg8Unorm,
        ImageFormat::Bc4 if decodes => TextureFormat::R8Unorm,
        ImageFormat::Bc5 => TextureFormat::Bc5RgUnorm,
        ImageFormat::Bc4 => TextureFormat::Bc4RUnorm,
        ImageFormat::Bc7 | ImageFormat::Bc7Srgb if !decodes => TextureFormat::Bc7RgbaUnorm,
        _ => TextureFormat::Rgba8Unorm,
    };
    let format = if stored.is_srgb() {
        format.add_srgb_suffix()
    } else {
        format
    };
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let texture = gpu.create_texture(
        "an image",
        [image.width, image.height, 1],
        image.mip_count,
        format,
        usage,
    )?;
    for (level, mip) in (0..).zip(image.mips()) {
        let channels = usize::from(format.components());
        let (row_bytes, bytes) = match &data.texels {
            _ if decodes => (
                mip.width as usize * channels,
                first_channels(data.decode(&mip), channels).into(),
            ),
            Cow::Borrowed(texels) => (mip.row_bytes, texels[mip.bytes].into()),
            Cow::Owned(texels) => (mip.row_bytes, texels[mip.bytes].to_vec().into()),
        };
        upload.mip(&texture, level, row_bytes, bytes)?;
    }
    Ok(texture.create_view(&Default::default()))
}

fn first_channels(rgba: Vec<u8>, channels: usize) -> Vec<u8> {
    match channels {
        4 => rgba,
        _ => rgba
            .chunks_exact(4)
            .flat_map(|texel| &texel[..channels])
            .copied()
            .collect(),
    }
}

pub(super) fn create_sampler(gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
    let filters = [sampler.mag_filter, sampler.min_filter, sampler.mip_filter];
    let [mag, min, mip] = filters.map(|code| Filter::from_code(code).unwrap_or_default());
    let [mag_filter, min_filter] = [mag, min].map(|filter| match filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        _ => wgpu::FilterMode::Nearest,
    });
    let [address_mode_u, address_mode_v] =
        sampler
            .wrap
            .map(|code| match Wrap::from_code(code).unwrap_or_default() {
                Wrap::Repeat => wgpu::AddressMode::Repeat,
                Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            });
    // Anisotropic filtering is many times slower in software.
    let is_anisotropic = [mag, min, mip] == [Filter::Linear; 3]
        && gpu.device().adapter_info().device_type != wgpu::DeviceType::Cpu;
    gpu.device().create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter: if mip == Filter::Linear {
            wgpu::MipmapFilterMode::Linear
        } else {
            wgpu::MipmapFilterMode::Nearest
        },
        // Just above zero, so that the minifying filter still applies.
        lod_max_clamp: if mip == Filter::Off { 0.25 } else { 32.0 },
        anisotropy_clamp: if is_anisotropic { 8 } else { 1 },
        ..Default::default()
    })
}
