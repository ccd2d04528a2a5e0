//! Which images to make: one for each different use of each different source.

use std::collections::HashMap;

use wsg_formats::{AlphaMode, Label, Material, NONE, Slot};
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    Options, SourceImage, TextureMode,
    error::{Fault, fault},
    model::Texels,
};

/// What an image's channels mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Color {
        /// The lowest alpha that a cut-out draws.
        threshold: Option<u8>,
        /// Whether no material shows the colour of a transparent texel.
        is_see_through: bool,
    },
    Normal,
    /// Roughness in green and metalness in blue.
    Surface,
    /// In red.
    Occlusion,
    /// Both of those, in one image.
    OcclusionAndSurface,
}

impl Usage {
    /// Whether a material blends or cuts by the image's alpha.
    pub fn reads_alpha(self) -> bool {
        matches!(self, Self::Color { threshold, is_see_through } if is_see_through || threshold.is_some())
    }

    /// The time that a texel takes, roughly and relatively.
    pub fn cost(self) -> u64 {
        match self {
            Self::Color { .. } | Self::OcclusionAndSurface => 4,
            Self::Normal | Self::Surface | Self::Occlusion => 1,
        }
    }
}

/// An image to make.
pub(super) struct Output {
    pub usage: Usage,
    pub label: Label,
    /// A hash of all that its texels depend on.
    pub key: u128,
}

/// A source, which is decoded once for all its outputs.
pub(super) struct Job {
    pub texels: Texels,
    pub outputs: Vec<usize>,
}

pub(super) struct Plan {
    pub outputs: Vec<Output>,
    pub jobs: Vec<Job>,
    /// By material and slot, an index into the outputs or [`NONE`].
    pub maps: Vec<[u32; Slot::ALL.len()]>,
}

/// All the ways in which the materials read one source.
#[derive(Clone, Default)]
struct Uses {
    as_surface: bool,
    as_occlusion: bool,
    without_alpha: bool,
    /// The threshold of the first material that reads its alpha.
    first_with_alpha: Option<Option<u8>>,
}

impl Plan {
    pub fn new(
        images: Vec<SourceImage>,
        materials: &[Material],
        options: &Options,
    ) -> Result<Self, Fault> {
        let hashes: Vec<u128> = images.iter().map(|image| hash(&image.texels)).collect();
        let slots = if options.textures == TextureMode::None {
            &[][..]
        } else {
            &Slot::ALL
        };
        let mut references = Vec::new();
        let mut uses: HashMap<u128, Uses> = HashMap::new();
        for (index, material) in materials.iter().enumerate() {
            for &slot in slots {
                let Some(map) = material.texture(slot) else {
                    continue;
                };
                let image = map.image as usize;
                let hash = hashes
                    .get(image)
                    .ok_or_else(|| fault!("material {index}: there is no image {image}"))?;
                uses.entry(*hash).or_default().add(material, slot);
                references.push((index, slot, image));
            }
        }

        let maps = vec![[NONE; Slot::ALL.len()]; materials.len()];
        let mut plan = Self {
            outputs: Vec::new(),
            jobs: Vec::new(),
            maps,
        };
        let (mut jobs, mut outputs) = (HashMap::new(), HashMap::new());
        for (material, slot, image) in references {
            let (source, hash) = (&images[image], hashes[image]);
            let usage = uses[&hash].usage(&materials[material], slot);
            let output = *outputs.entry((hash, usage)).or_insert_with(|| {
                let job = *jobs.entry(hash).or_insert_with(|| {
                    plan.jobs.push(Job {
                        texels: source.texels.clone(),
                        outputs: Vec::new(),
                    });
                    plan.jobs.len() - 1
                });
                plan.jobs[job].outputs.push(plan.outputs.len());
                let inputs = (
                    env!("CARGO_PKG_VERSION"),
                    hash,
                    usage,
                    options.textures,
                    options.max_texture_size,
                );
                let key = xxh3_128(format!("{inputs:?}").as_bytes());
                plan.outputs.push(Output {
                    usage,
                    label: source.label.clone(),
                    key,
                });
                plan.outputs.len() - 1
            });
            plan.maps[material][slot as usize] = output as u32;
        }
        Ok(plan)
    }
}

impl Uses {
    fn add(&mut self, material: &Material, slot: Slot) {
        match slot {
            Slot::BaseColor if material.alpha_mode() != AlphaMode::Opaque => {
                self.first_with_alpha.get_or_insert(threshold(material));
            }
            Slot::BaseColor | Slot::Emissive => self.without_alpha = true,
            Slot::MetallicRoughness => self.as_surface = true,
            Slot::Occlusion => self.as_occlusion = true,
            Slot::Normal => {}
        }
    }

    fn usage(&self, material: &Material, slot: Slot) -> Usage {
        let color = |threshold| Usage::Color {
            threshold,
            is_see_through: !self.without_alpha,
        };
        match slot {
            Slot::BaseColor if material.alpha_mode() != AlphaMode::Opaque => {
                color(threshold(material))
            }
            // A use that ignores alpha can share the image of any that reads it.
            Slot::BaseColor | Slot::Emissive => color(self.first_with_alpha.flatten()),
            Slot::Normal => Usage::Normal,
            _ if self.as_surface && self.as_occlusion => Usage::OcclusionAndSurface,
            Slot::MetallicRoughness => Usage::Surface,
            Slot::Occlusion => Usage::Occlusion,
        }
    }
}

/// Nothing unless the material draws some alphas and cuts away others.
fn threshold(material: &Material) -> Option<u8> {
    let lowest = (material.alpha_cutoff / material.base_color[3] * 255.0).ceil();
    (material.alpha_mode() == AlphaMode::Mask && (1.0..=255.0).contains(&lowest))
        .then_some(lowest as u8)
}

fn hash(texels: &Texels) -> u128 {
    match texels {
        Texels::Plain(picture) => picture.blob.hash,
        Texels::Converted(pictures, factors) => {
            let hashes = pictures
                .each_ref()
                .map(|picture| picture.as_ref().map_or(0, |picture| picture.blob.hash));
            xxh3_128(&[bytemuck::bytes_of(&hashes), bytemuck::bytes_of(factors)].concat())
        }
    }
}
