//! From PNG, JPEG, WebP and KTX2 files to texels, going by content and never by name or MIME type.

use std::{fmt::Display, io::Cursor, panic::catch_unwind};

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use glam::Vec4;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use wsg_formats::MAX_IMAGE_SIZE;
use zune_jpeg::{
    JpegDecoder,
    errors::DecodeErrors,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::{
    pixels::{Linear, Pixels, Space, Srgb, Texel},
    plan::Usage,
    resample::resize,
    specular::Specular,
};
use crate::{
    error::{Fault, Within, bail, ensure, fault},
    model::{Picture, Texels},
};

const KTX2_MAGIC: &[u8] = b"\xabKTX 20\xbb";

/// A source's texels.
pub(super) struct Decoded {
    main: Pixels,
    /// What specular-glossiness maps give beside the base colour.
    surface: Option<Pixels>,
}

impl Decoded {
    pub fn for_usage(&self, usage: Usage) -> &Pixels {
        self.surface
            .as_ref()
            .filter(|_| usage == Usage::Surface)
            .unwrap_or(&self.main)
    }
}

/// How many texels a source has, by its headers alone.
pub(super) fn texel_count(texels: &Texels) -> Result<u64, Fault> {
    let pictures = match texels {
        Texels::Plain(picture) => vec![picture],
        Texels::Converted(pictures, _) => pictures.iter().flatten().collect(),
    };
    let mut largest = [1; 2];
    for picture in pictures {
        let size = size(&picture.blob.bytes).within(|| &picture.part)?;
        largest = [0, 1].map(|axis| size[axis].max(largest[axis]));
    }
    Ok(largest[0] as u64 * largest[1] as u64)
}

/// Decodes a source whose headers [`texel_count`] has checked.
pub(super) fn texels(texels: Texels) -> Result<Decoded, Fault> {
    let decode = |picture: Picture| {
        let pixels = catch_unwind(|| pixels(&picture.blob.bytes));
        pixels
            .unwrap_or_else(|_| Err(corrupt("its decoder gave up")))
            .within(|| picture.part)
    };
    match texels {
        Texels::Plain(picture) => Ok(Decoded {
            main: decode(picture)?,
            surface: None,
        }),
        Texels::Converted([diffuse, specular], factors) => {
            let maps = [
                diffuse.map(decode).transpose()?,
                specular.map(decode).transpose()?,
            ];
            Ok(convert(maps, factors))
        }
    }
}

fn size(bytes: &[u8]) -> Result<[usize; 2], Fault> {
    let (width, height) = if bytes.starts_with(KTX2_MAGIC) {
        ktx2_size(bytes)?
    } else {
        decoder(bytes)?.dimensions()
    };
    ensure!(width.min(height) > 0, "the image is empty; save it again");
    ensure!(
        width.max(height) <= MAX_IMAGE_SIZE,
        "{width}x{height} texels are over the limit of {MAX_IMAGE_SIZE} a side; scale the image down"
    );
    Ok([width as usize, height as usize])
}

fn ktx2_size(bytes: &[u8]) -> Result<(u32, u32), Fault> {
    let header = bytes
        .first_chunk::<96>()
        .ok_or_else(|| corrupt("it is truncated"))?;
    let [.., width, height] = bytemuck::pod_read_unaligned::<[u32; 7]>(&header[..28]);
    // The transcoder makes room for whatever the first level claims to inflate to.
    let inflated = bytes
        .get(96..104)
        .map_or(0, bytemuck::pod_read_unaligned::<u64>);
    let plausible = (u64::from(width) + 16)
        .saturating_mul(u64::from(height) + 16)
        .saturating_mul(8);
    if inflated > plausible {
        return Err(corrupt("its first level is too large for its size"));
    }
    Ok((width, height))
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder, Fault> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) => {
            ImageReader::with_format(Cursor::new(bytes), format)
                .into_decoder()
                .map_err(corrupt)
        }
        Ok(other) => bail!("its format is {other:?}; save it as PNG, JPEG, WebP or KTX2"),
        Err(_) => bail!("it is not a PNG, JPEG, WebP or KTX2 image; save it as one"),
    }
}

fn pixels(bytes: &[u8]) -> Result<Pixels, Fault> {
    let [width, height] = size(bytes)?;
    let rgba = if bytes.starts_with(KTX2_MAGIC) {
        let transcoded = Transcoder::new(bytes)
            .and_then(|file| file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
        transcoded.map_err(|error| {
            fault!("the KTX2 file is corrupt or holds no Basis Universal colour image ({error:?}); encode it as ETC1S or UASTC")
        })?
    } else if let Some(decoded) = jpeg(bytes) {
        decoded.map_err(corrupt)?
    } else {
        to_rgba(decoder(bytes)?, width * height).map_err(corrupt)?
    };
    let texels: Vec<Texel> =
        bytemuck::try_cast_vec(rgba).unwrap_or_else(|(_, rgba)| rgba.as_chunks().0.to_vec());
    if texels.len() != width * height {
        return Err(corrupt("its size is not the one in its header"));
    }
    Ok(Pixels {
        width,
        height,
        texels,
    })
}

/// The usual kinds of JPEG. `image` has the same decoder, but cannot ask it for RGBA, and lets it
/// fill in what a truncated file lacks.
fn jpeg(bytes: &[u8]) -> Option<Result<Vec<u8>, DecodeErrors>> {
    let options = DecoderOptions::default()
        .set_strict_mode(!bytes.ends_with(b"\xff\xd9"))
        .jpeg_set_out_colorspace(ColorSpace::RGBA);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().ok()?;
    matches!(
        decoder.input_colorspace()?,
        ColorSpace::YCbCr | ColorSpace::Luma
    )
    .then(|| decoder.decode())
}

fn to_rgba(decoder: impl ImageDecoder, count: usize) -> image::ImageResult<Vec<u8>> {
    if decoder.color_type() != ColorType::Rgb8 {
        return Ok(DynamicImage::from_decoder(decoder)?.into_rgba8().into_raw());
    }
    // The common case widens in place, from the end.
    let mut bytes = vec![0; count * 4];
    decoder.read_image(&mut bytes[..count * 3])?;
    for index in (0..count).rev() {
        let word: u32 = bytemuck::pod_read_unaligned(&bytes[index * 3..][..4]);
        bytes[index * 4..][..4].copy_from_slice(&(word | 0xff00_0000).to_le_bytes());
    }
    Ok(bytes)
}

/// The base colour and metallic-roughness maps for a diffuse and a specular-glossiness map.
fn convert(maps: [Option<Pixels>; 2], factors: Specular) -> Decoded {
    let srgb = Srgb::new(false);
    let size = [0, 1].map(|axis| {
        maps.iter()
            .flatten()
            .map(|map| map.size()[axis])
            .max()
            .unwrap_or(1)
    });
    let maps = maps.map(|map| {
        map.map(|map| {
            if map.size() == size {
                map
            } else {
                resize(&map, size, srgb)
            }
        })
    });
    let converted = |x: usize, y: usize| {
        let [diffuse, specular] = maps.each_ref().map(|map| {
            map.as_ref()
                .map_or(Vec4::ONE, |map| srgb.load(map.row(y)[x]))
        });
        Specular {
            diffuse: diffuse * factors.diffuse,
            specular: specular * factors.specular,
        }
        .to_metallic_roughness()
    };
    let map = |store: &(dyn Fn((Vec4, [f32; 2])) -> Texel + Sync)| {
        Pixels::from_rows(size, |y, row| {
            (0..)
                .zip(row)
                .for_each(|(x, texel)| *texel = store(converted(x, y)))
        })
    };
    Decoded {
        main: map(&|(color, _)| srgb.store(color)),
        surface: Some(map(&|(_, [roughness, metallic])| {
            Linear.store(Vec4::new(1.0, roughness, metallic, 1.0))
        })),
    }
}

fn corrupt(cause: impl Display) -> Fault {
    fault!("the image is truncated or corrupt ({cause}); save it again")
}
