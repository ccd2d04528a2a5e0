//! The bind groups that hold images and samplers.

use std::{collections::HashMap, num::NonZeroU32};

use wgpu::{BindingResource, BindingType, TextureFormat};
use wsg_formats::{Sampler, Slot};

use super::images::create_sampler;
use crate::{Capabilities, Gpu, Result, bindings, gpu::SAMPLER_SLOTS};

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
