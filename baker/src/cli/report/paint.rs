//! Small copies of a file's images, and the base colours of its materials.

use glam::{Affine2, Vec2, Vec3, Vec4};
use image::RgbaImage;
use rayon::prelude::*;
use wsg_formats::{AlphaMode, BakedFile, ImageData, Material, Slot, Wrap};

/// Keeps a white surface apart from the background.
const BRIGHTEST: f32 = 0.72;

pub(super) struct Palette<'a> {
    file: BakedFile<'a>,
    /// By image, its largest mip that is no larger than was asked for.
    pub previews: Vec<RgbaImage>,
}

/// The base colour of one material.
pub(super) struct Paint<'a> {
    factor: Vec4,
    /// Less opaque surfaces are not drawn.
    cutoff: f32,
    map: Option<Map<'a>>,
}

struct Map<'a> {
    picture: &'a RgbaImage,
    uv_set: usize,
    image_from_uv: Affine2,
    wrap: [u32; 2],
}

impl<'a> Palette<'a> {
    pub fn new(file: &BakedFile<'a>, most_texels: u32) -> Self {
        let images = (0..file.images().len()).into_par_iter();
        Self {
            file: *file,
            previews: images
                .map(|index| preview(&file.image_data(index), most_texels))
                .collect(),
        }
    }

    pub fn paint(&self, material: u32) -> Paint<'_> {
        let material: Material = self
            .file
            .materials()
            .get(material as usize)
            .copied()
            .unwrap_or_default();
        let map = material.texture(Slot::BaseColor).map(|slot| Map {
            picture: &self.previews[slot.image as usize],
            uv_set: slot.uv_set as usize,
            image_from_uv: slot.image_from_uv(),
            wrap: self
                .file
                .samplers()
                .get(slot.sampler as usize)
                .copied()
                .unwrap_or_default()
                .wrap,
        });
        let cutoff = match material.alpha_mode() {
            AlphaMode::Opaque => 0.0,
            AlphaMode::Mask => material.alpha_cutoff,
            // Glass is drawn solid, since its shape is what the report is about.
            AlphaMode::Blend => 0.01 * material.base_color[3],
        };
        Paint {
            factor: material.base_color.into(),
            cutoff,
            map,
        }
    }
}

impl Paint<'_> {
    pub fn uv_set(&self) -> usize {
        self.map.as_ref().map_or(0, |map| map.uv_set)
    }

    /// Linear RGB, unless the surface is cut away there.
    pub fn color_at(&self, uv: Vec2, tint: Vec4) -> Option<Vec3> {
        let color = self.factor * tint * self.map.as_ref().map_or(Vec4::ONE, |map| map.texel(uv));
        (color.w.max(0.0) >= self.cutoff).then(|| color.truncate() * BRIGHTEST + 0.01)
    }
}

impl Map<'_> {
    fn texel(&self, uv: Vec2) -> Vec4 {
        let place = self.image_from_uv.transform_point2(uv);
        let index = |axis: usize, size: u32| {
            let wrapped = match Wrap::from_code(self.wrap[axis]).unwrap_or_default() {
                Wrap::Repeat => place[axis].rem_euclid(1.0),
                Wrap::Clamp => place[axis],
                Wrap::Mirror => 1.0 - (place[axis].rem_euclid(2.0) - 1.0).abs(),
            };
            ((wrapped * size as f32) as u32).min(size - 1)
        };
        let (width, height) = self.picture.dimensions();
        let stored = self.picture.get_pixel(index(0, width), index(1, height));
        let texel = Vec4::from(stored.0.map(f32::from)) / 255.0;
        texel * texel.with_w(1.0)
    }
}

fn preview(data: &ImageData, most_texels: u32) -> RgbaImage {
    let small = data
        .image
        .mips()
        .find(|mip| mip.width.max(mip.height) <= most_texels);
    let mip = small
        .or(data.image.mips().last())
        .expect("an image has a mip");
    RgbaImage::from_raw(mip.width, mip.height, data.decode(&mip))
        .expect("a mip decodes to its size")
}
