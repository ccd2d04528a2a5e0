//! The samplers and the still encoded images that the materials use.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use wsg_formats::{Filter, Label, NONE, Sampler};

use super::{
    buffers::Source,
    describe, extension,
    files::{Files, Role},
    lookup,
    metadata::label,
    renumber,
};
use crate::{
    Model, SourceImage,
    error::{Fault, Within},
    model::{Blob, Picture, Texels},
    schema::{
        self, Int, Root,
        codes::{FILTERS, WRAPS, meaning},
        extension::{BASISU, WEBP},
    },
    texture::Specular,
};

/// A map's image, in terms of the file's images.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    Plain(u32),
    /// The diffuse and the specular-glossiness image, and the bits of the factors.
    Converted([Option<u32>; 2], [u32; 8]),
}

impl Wanted {
    pub fn converted(maps: [Option<u32>; 2], factors: Specular) -> Self {
        Self::Converted(maps, bytemuck::cast(factors))
    }

    pub fn plain(self) -> Option<u32> {
        match self {
            Self::Plain(image) => Some(image),
            Self::Converted(..) => None,
        }
    }

    fn images(self) -> impl Iterator<Item = u32> {
        let images = match self {
            Self::Plain(image) => [Some(image), None],
            Self::Converted(maps, _) => maps,
        };
        images.into_iter().flatten()
    }
}

/// What the materials have asked for, each with its number.
#[derive(Default)]
pub(super) struct Images {
    wanted: HashMap<Wanted, u32>,
    samplers: HashMap<Sampler, u32>,
}

impl Images {
    /// A texture's image in the file, if it has one, and its sampler in the model.
    pub fn texture(
        &mut self,
        root: &Root,
        index: Option<Int>,
    ) -> Result<(Option<u32>, u32), Fault> {
        let texture = lookup(&root.textures, index, "texture")?;
        // Where there is a choice, the image that has lost the least.
        let mut image = texture.source;
        for name in [WEBP, BASISU] {
            let other: schema::Texture = extension(&texture.extensions, name)?.unwrap_or_default();
            image = image.or(other.source);
        }
        if image.is_some() {
            lookup(&root.images, image, "image")?;
        }
        let sampler = match texture.sampler {
            Some(_) => sampler(lookup(&root.samplers, texture.sampler, "sampler")?),
            None => Sampler::default(),
        };
        let sampler = if sampler == Sampler::default() {
            NONE
        } else {
            number(&mut self.samplers, sampler)
        };
        Ok((image.map(|Int(image)| image as u32), sampler))
    }

    /// The number that the image will have in the model.
    pub fn want(&mut self, wanted: Wanted) -> u32 {
        number(&mut self.wanted, wanted)
    }

    /// Reads the images, without decoding them.
    pub fn load(self, source: &Source, files: &mut Files, model: &mut Model) -> Result<(), Fault> {
        let root = source.root;
        let wanted = in_order(self.wanted);
        let (used, numbers) = renumber(
            root.images.len(),
            wanted.iter().flat_map(|wanted| wanted.images()),
        );
        let pictures = read_pictures(source, &used, files)?;
        let picture = |image: u32| pictures[numbers[image as usize] as usize].clone();
        for wanted in wanted {
            let origin = wanted
                .images()
                .next()
                .map(|image| &root.images[image as usize]);
            let texels = match wanted {
                Wanted::Plain(image) => Texels::Plain(picture(image)),
                Wanted::Converted(maps, factors) => {
                    Texels::Converted(maps.map(|map| map.map(picture)), bytemuck::cast(factors))
                }
            };
            let label = origin.map_or(Ok(Label::default()), |image| label(source, image))?;
            model.images.push(SourceImage { label, texels });
        }
        model.scene.samplers = in_order(self.samplers);
        Ok(())
    }
}

fn read_pictures(
    source: &Source,
    used: &[usize],
    files: &mut Files,
) -> Result<Vec<Picture>, Fault> {
    let images = &source.root.images;
    let name = |index: usize| describe("image", index, &images[index]);
    let uri = |&index: &usize| Some((name(index), images[index].uri.as_deref()?));
    let uris: Vec<_> = used.iter().filter_map(uri).collect();
    let mut loaded = files.load(&uris, Role::Image)?.into_iter();
    let mut by_view: HashMap<Option<Int>, Arc<Blob>> = HashMap::new();
    let mut picture = |index: usize| {
        let image = &images[index];
        if let Some((uri, blob)) = image
            .uri
            .as_ref()
            .and_then(|uri| loaded.next().map(|blob| (uri, blob)))
        {
            let is_file = !uri.starts_with("data:");
            let part = if is_file {
                format!("{}: {uri:?}", name(index))
            } else {
                name(index)
            };
            return Ok(Picture { part, blob });
        }
        if let Entry::Vacant(entry) = by_view.entry(image.buffer_view) {
            let (bytes, _) = source.view(image.buffer_view).within(|| name(index))?;
            source.budget.charge(bytes.len(), 1)?;
            entry.insert(Blob::new(bytes.to_vec()));
        }
        Ok(Picture {
            part: name(index),
            blob: by_view[&image.buffer_view].clone(),
        })
    };
    used.iter().map(|&index| picture(index)).collect()
}

/// A code that glTF does not define gives the default, as it does in viewers.
fn sampler(source: &schema::Sampler) -> Sampler {
    let code = |field: Option<Int>| field.and_then(|Int(code)| u32::try_from(code).ok());
    let filters = |field| code(field).and_then(|code| meaning(&FILTERS, code));
    let wrap = |field| {
        code(field)
            .and_then(|code| meaning(&WRAPS, code))
            .unwrap_or_default() as u32
    };
    let [min_filter, mip_filter] = filters(source.min_filter)
        .unwrap_or_default()
        .map(|filter| filter as u32);
    Sampler {
        mag_filter: filters(source.mag_filter).map_or(Filter::Linear, |filters| filters[0]) as u32,
        min_filter,
        mip_filter,
        wrap: [wrap(source.wrap_s), wrap(source.wrap_t)],
    }
}

fn number<T: Eq + std::hash::Hash>(numbers: &mut HashMap<T, u32>, item: T) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(item).or_insert(next)
}

fn in_order<T>(numbers: HashMap<T, u32>) -> Vec<T> {
    let mut items: Vec<_> = numbers.into_iter().collect();
    items.sort_unstable_by_key(|item| item.1);
    items.into_iter().map(|item| item.0).collect()
}
