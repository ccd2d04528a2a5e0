//! Images and samplers, and the bind groups that hold them.

use std::{borrow::Cow, collections::HashMap, num::NonZeroU32};

use wgpu::{BindingResource, BindingType, TextureFormat};
use wsg_formats::{Filter, ImageData, ImageFormat, Sampler, Slot, Wrap};

use crate::{Capabilities, Gpu, Result, bindings, gpu::SAMPLER_SLOTS, memory::Upload};

/// An image, and how it is sampled.
pub(crate) type Map = (wgpu::TextureView, Sampler);
/// A material's maps, by slot.
pub(crate) type Maps = [Option<Map>; Slot::ALL.len()];

/// The layout of bind group 1.
pub(crate) fn texture_layout(
    device: &wgpu::Device,
    capabilities: Capabilities,
) -> wgpu::BindGroupLayout {
    let image = BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
    let visibility = wgpu::ShaderStages::FRAGMENT;
    let Some(images) = capabilities.image_array else {
        return bindings::layout(
            device,
            visibility,
            [[image, sampler]; Slot::ALL.len()].as_flattened(),
        );
    };
    let entries = [(0, image, images), (1, sampler, SAMPLER_SLOTS)].map(|(binding, ty, count)| {
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: NonZeroU32::new(count),
        }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

/// Uploads an image's mips as they are, or decoded if the device lacks BC.
pub(crate) fn upload_image<'a>(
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

/// The bind groups for all materials: one array of every image, or a set for each choice of maps.
pub(crate) struct TextureSets {
    pub groups: Vec<wgpu::BindGroup>,
    /// Which group has which maps, without binding arrays.
    sets: HashMap<Maps, u32>,
    /// Which slot has which image, with them.
    images: HashMap<wgpu::TextureView, u32>,
    samplers: Vec<(Sampler, wgpu::Sampler)>,
    /// Fills bindings that no shader reads.
    blank: wgpu::TextureView,
}

impl TextureSets {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let blank = gpu.create_texture(
            "an image",
            [1; 3],
            1,
            TextureFormat::Rgba8Unorm,
            wgpu::TextureUsages::TEXTURE_BINDING,
        )?;
        Ok(Self {
            groups: Vec::new(),
            sets: HashMap::new(),
            images: HashMap::new(),
            samplers: vec![(Sampler::default(), create_sampler(gpu, Sampler::default()))],
            blank: blank.create_view(&Default::default()),
        })
    }

    /// The group that holds `maps`.
    pub fn set_of(&self, maps: &Maps) -> u32 {
        self.sets.get(maps).copied().unwrap_or(0)
    }

    /// A map's slots in the image and sampler arrays.
    pub fn slots_of(&self, (image, sampler): &Map) -> (u32, u32) {
        let sampler = self.samplers.iter().position(|(known, _)| known == sampler);
        (
            self.images.get(image).copied().unwrap_or(0),
            sampler.unwrap_or(0) as u32,
        )
    }

    /// Lets go of every image.
    pub fn clear(&mut self) {
        self.groups.clear();
        self.sets.clear();
        self.images.clear();
    }

    /// Binds exactly these maps.
    pub fn rebuild<'a>(&mut self, gpu: &Gpu, all: impl Iterator<Item = &'a Maps> + Clone) {
        for (_, sampler) in all.clone().flatten().flatten() {
            if self.samplers.iter().all(|(known, _)| known != sampler) {
                self.samplers
                    .push((*sampler, create_sampler(gpu, *sampler)));
            }
        }
        let (old_sets, old_groups) = (
            std::mem::take(&mut self.sets),
            std::mem::take(&mut self.groups),
        );
        if gpu.capabilities().image_array.is_some() {
            return self.bind_array(gpu, all.flatten().flatten());
        }
        for maps in all {
            if !self.sets.contains_key(maps) {
                self.sets.insert(maps.clone(), self.groups.len() as u32);
                let kept = old_sets
                    .get(maps)
                    .map(|&set| old_groups[set as usize].clone());
                self.groups
                    .push(kept.unwrap_or_else(|| self.bind_set(gpu, maps)));
            }
        }
    }

    fn bind_array<'a>(&mut self, gpu: &Gpu, maps: impl Iterator<Item = &'a Map>) {
        self.images.clear();
        let mut views = Vec::new();
        for (image, _) in maps {
            self.images.entry(image.clone()).or_insert_with(|| {
                views.push(image);
                views.len() as u32 - 1
            });
        }
        let views = if views.is_empty() {
            vec![&self.blank]
        } else {
            views
        };
        let samplers: Vec<_> = self.samplers.iter().map(|(_, sampler)| sampler).collect();
        let resources = [
            BindingResource::TextureViewArray(&views),
            BindingResource::SamplerArray(&samplers),
        ];
        self.groups.push(bindings::group(
            gpu.device(),
            &gpu.0.layouts.textures,
            resources,
        ));
    }

    fn bind_set(&self, gpu: &Gpu, maps: &Maps) -> wgpu::BindGroup {
        let resources = maps.iter().flat_map(|map| {
            let (image, sampler) = map
                .as_ref()
                .map_or((&self.blank, 0), |map| (&map.0, self.slots_of(map).1));
            [
                BindingResource::TextureView(image),
                BindingResource::Sampler(&self.samplers[sampler as usize].1),
            ]
        });
        bindings::group(gpu.device(), &gpu.0.layouts.textures, resources)
    }
}

fn create_sampler(gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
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
