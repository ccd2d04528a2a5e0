//! The pictures of a report, as `data:` URIs.

use std::{cmp::Reverse, io::Cursor};

use base64::{Engine, engine::general_purpose::STANDARD};
use glam::Mat3;
use image::{DynamicImage, ImageFormat as Codec, RgbaImage};
use rayon::prelude::*;
use wsg_formats::{BakedFile, FormatError, ImageFormat, world_transforms};

use super::{paint::Palette, raster::View};

/// A browser could not show a page with more. The others are listed without pictures.
pub(super) const MOST_PICTURED_MESHES: usize = 1000;
/// With pictures shared out by rank: the meshes before each rank get that many pixels a side.
const SIZES: [(usize, u32); 3] = [(24, 288), (150, 160), (MOST_PICTURED_MESHES, 80)];
const THUMBNAIL: u32 = 128;

pub(super) struct Pictures {
    /// By mesh and level: shaded, and as wireframe. A mesh past the limit has none.
    pub meshes: Vec<Vec<[String; 2]>>,
    /// By image.
    pub images: Vec<String>,
}

impl Pictures {
    pub fn of(file: &BakedFile) -> Result<Self, FormatError> {
        let palette = Palette::new(
            file,
            if file.images().len() > 200 {
                THUMBNAIL
            } else {
                512
            },
        );
        let mut by_size: Vec<usize> = (0..file.meshes().len()).collect();
        by_size.sort_by_cached_key(|&mesh| {
            Reverse(file.triangle_count(&file.meshes()[mesh].levels()[0]))
        });
        let mut pixels = vec![None; by_size.len()];
        for (rank, mesh) in by_size.into_iter().enumerate() {
            pixels[mesh] = SIZES
                .iter()
                .find(|(before, _)| rank < *before)
                .map(|size| size.1);
        }

        let draw = |(index, (pixels, turn)): (usize, (Option<u32>, Mat3))| {
            let Some(pixels) = pixels else {
                return Ok(Vec::new());
            };
            let mesh = file.mesh_data(index)?;
            let view = View::of(&mesh, turn, pixels);
            let levels = mesh
                .levels
                .par_iter()
                .map(|level| view.draw(level, mesh.targets.len(), &palette));
            Ok(levels
                .map(|pair| pair.map(|picture| data_uri(&picture.into())))
                .collect())
        };
        let meshes = pixels.into_par_iter().zip(first_turns(file)).enumerate();
        let images = palette.previews.par_iter().zip(file.images());
        Ok(Self {
            meshes: meshes.map(draw).collect::<Result<_, _>>()?,
            images: images
                .map(|(preview, image)| data_uri(&thumbnail(preview, image.format())))
                .collect(),
        })
    }
}

/// By mesh, how its first placement turns and stretches it, so that it is pictured upright.
fn first_turns(file: &BakedFile) -> Vec<Mat3> {
    let mut turns = vec![Mat3::IDENTITY; file.meshes().len()];
    let worlds = world_transforms(file.nodes(), file.floats());
    for (node, world) in file.nodes().iter().zip(worlds).rev() {
        let turn = Mat3::from(world.matrix3);
        let turn = turn * turn.determinant().abs().cbrt().recip();
        if let Some(slot) = turns
            .get_mut(node.mesh as usize)
            .filter(|_| turn.is_finite())
        {
            *slot = turn;
        }
    }
    turns
}

fn thumbnail(preview: &RgbaImage, format: ImageFormat) -> DynamicImage {
    let mut preview = preview.clone();
    if format == ImageFormat::Bc4 {
        preview
            .pixels_mut()
            .for_each(|texel| texel.0 = [texel[0], texel[0], texel[0], 255]);
    }
    let larger = preview.width().max(preview.height()) > THUMBNAIL;
    let picture = DynamicImage::from(preview);
    if larger {
        picture.thumbnail(THUMBNAIL, THUMBNAIL)
    } else {
        picture
    }
}

fn data_uri(picture: &DynamicImage) -> String {
    let mut png = Cursor::new(Vec::new());
    picture
        .write_to(&mut png, Codec::Png)
        .expect("8-bit pictures encode in memory");
    format!(
        "data:image/png;base64,{}",
        STANDARD.encode(png.into_inner())
    )
}
