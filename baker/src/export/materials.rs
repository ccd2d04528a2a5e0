//! Materials, with their images as PNG in the channels that glTF expects.

use std::collections::{BTreeMap, HashMap};

use glam::Vec2;
use image::{
    ExtendedColorType, ImageEncoder,
    codecs::png::{CompressionType, FilterType, PngEncoder},
};
use rayon::prelude::*;
use serde_json::{Value, json};
use wsg_formats::{
    AlphaMode, Filter, ImageData, ImageFormat, Material, NONE, Sampler, Slot, TextureSlot, Wrap,
};

use super::{Exporter, labelled, unless};
use crate::schema::{
    self, Int, Map, MetallicRoughness, Texture,
    codes::{ALPHA_MODES, FILTERS, WRAPS, code},
    extension::{
        EMISSIVE_STRENGTH, EmissiveStrength, MATERIAL_PREFIX, TRANSFORM, Transform, UNLIT,
    },
};

/// By image and sampler.
type Textures = HashMap<(u32, u32), Int>;

impl Exporter<'_> {
    pub fn materials(&mut self) {
        let mut textures = Textures::new();
        for (index, material) in self.file.materials().iter().enumerate() {
            let material = self.material(material, index, &mut textures);
            self.root.materials.push(material);
        }
        self.root.samplers = self.file.samplers().iter().map(sampler).collect();
        self.images();
    }

    fn material(
        &mut self,
        baked: &Material,
        index: usize,
        textures: &mut Textures,
    ) -> schema::Material {
        let (plain, label) = (Material::default(), self.metadata.materials.get(index));
        let [color, surface, normal, occlusion, emissive] =
            Slot::ALL.map(|slot| baked.texture(slot).map(|slot| self.map(slot, textures)));
        let mode = baked.alpha_mode();
        let mut material = schema::Material {
            pbr_metallic_roughness: Some(MetallicRoughness {
                base_color_factor: Some(baked.base_color),
                base_color_texture: color,
                metallic_factor: Some(baked.metallic),
                roughness_factor: Some(baked.roughness),
                metallic_roughness_texture: surface,
            }),
            normal_texture: normal.map(|map| Map {
                scale: unless(baked.normal_scale, 1.0),
                ..map
            }),
            occlusion_texture: occlusion.map(|map| Map {
                strength: unless(baked.occlusion_strength, 1.0),
                ..map
            }),
            emissive_texture: emissive,
            emissive_factor: unless(baked.emissive, plain.emissive),
            alpha_mode: code(&ALPHA_MODES, mode).map(String::from),
            alpha_cutoff: (mode == AlphaMode::Mask).then_some(baked.alpha_cutoff),
            double_sided: baked.flags & Material::DOUBLE_SIDED != 0,
            ..labelled(schema::Material::default(), label)
        };
        if baked.flags & Material::UNLIT != 0 {
            self.extend(&mut material.extensions, UNLIT, &json!({}));
        }
        if let emissive_strength @ Some(_) = unless(baked.emissive_strength, 1.0) {
            self.extend(
                &mut material.extensions,
                EMISSIVE_STRENGTH,
                &EmissiveStrength { emissive_strength },
            );
        }
        // Of the kept extensions, those that are only factors still mean what they did.
        let kept = label.and_then(|label| {
            serde_json::from_str::<BTreeMap<String, Value>>(&label.extensions).ok()
        });
        for (name, value) in kept.unwrap_or_default() {
            let has_no_maps = value
                .as_object()
                .is_some_and(|fields| !fields.values().any(Value::is_object));
            if name.starts_with(MATERIAL_PREFIX) && has_no_maps {
                self.extend(&mut material.extensions, &name, &value);
            }
        }
        material
    }

    fn map(&mut self, slot: &TextureSlot, textures: &mut Textures) -> Map {
        let index = *textures
            .entry((slot.image, slot.sampler))
            .or_insert_with(|| {
                self.root.textures.push(Texture {
                    source: Some(slot.image.into()),
                    sampler: unless(slot.sampler, NONE).map(Int::from),
                    ..Texture::default()
                });
                Int(self.root.textures.len() - 1)
            });
        let mut map = Map {
            index: Some(index),
            tex_coord: unless(slot.uv_set, 0).map(Int::from),
            ..Map::default()
        };
        if slot.image_from_uv() != TextureSlot::EMPTY.image_from_uv() {
            let transform = Transform {
                offset: Some(slot.offset),
                rotation: Some(slot.rotation),
                scale: Some(slot.scale),
                tex_coord: None,
            };
            self.extend(&mut map.extensions, TRANSFORM, &transform);
        }
        map
    }

    fn images(&mut self) {
        let file = self.file;
        let mut is_normal_map = vec![false; file.images().len()];
        for map in file
            .materials()
            .iter()
            .filter_map(|material| material.texture(Slot::Normal))
        {
            is_normal_map[map.image as usize] = true;
        }
        let encode = |(index, is_normal_map)| png(&file.image_data(index), is_normal_map);
        let encoded: Vec<Vec<u8>> = is_normal_map
            .into_par_iter()
            .enumerate()
            .map(encode)
            .collect();
        for (index, png) in encoded.into_iter().enumerate() {
            self.root.images.push(schema::Image {
                buffer_view: Some(self.binary.view(&png, None)),
                mime_type: Some("image/png".into()),
                ..labelled(schema::Image::default(), self.metadata.images.get(index))
            });
        }
    }
}

/// The largest mip.
fn png(data: &ImageData, is_normal_map: bool) -> Vec<u8> {
    let image = data.image;
    let mut bytes = image
        .mips()
        .next()
        .map(|mip| data.decode(&mip))
        .unwrap_or_default();
    let texels = bytes.as_chunks_mut::<4>().0.iter_mut();
    match image.format() {
        ImageFormat::Bc5 if is_normal_map => texels.for_each(|texel| {
            let xy = Vec2::new(texel[0].into(), texel[1].into()) / 127.5 - 1.0;
            texel[2] = ((1.0 - xy.length_squared()).max(0.0).sqrt() * 127.5 + 128.0) as u8;
        }),
        ImageFormat::Bc5 => texels.for_each(|texel| *texel = [255, texel[0], texel[1], 255]),
        ImageFormat::Bc4 => texels.for_each(|texel| *texel = [texel[0], texel[0], texel[0], 255]),
        _ => {}
    }
    let mut png = Vec::new();
    PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Paeth)
        .write_image(&bytes, image.width, image.height, ExtendedColorType::Rgba8)
        .expect("a checked image encodes to memory");
    png
}

fn sampler(sampler: &Sampler) -> schema::Sampler {
    let filter = |codes: [u32; 2]| {
        code(
            &FILTERS,
            codes.map(|code| Filter::from_code(code).unwrap_or_default()),
        )
    };
    let [wrap_s, wrap_t] = sampler
        .wrap
        .map(|wrap| code(&WRAPS, Wrap::from_code(wrap)?).map(Int::from));
    schema::Sampler {
        mag_filter: filter([sampler.mag_filter, Filter::Off as u32]).map(Int::from),
        min_filter: filter([sampler.min_filter, sampler.mip_filter]).map(Int::from),
        wrap_s,
        wrap_t,
    }
}
