//! One decoded image as a full mip chain.

use std::borrow::Cow;

use wsg_formats::{Image, ImageData, ImageFormat, MAX_IMAGE_SIZE};

use super::{
    blocks,
    coverage::Coverage,
    pixels::{Linear, Pixels, Space, Srgb},
    plan::Usage,
    resample::resize,
};
use crate::{Options, TextureMode};

/// An image up to this size whose sides are not whole blocks stays uncompressed. It is likely to be
/// a palette or pixel art, which stretching would blur, and it takes little room.
const SMALL_TEXELS: usize = 256 * 256;

/// BC7 has few bits for a block in which both colour and alpha are busy, as in fine foliage. Such
/// an image, up to this size, stays uncompressed if its colour would fall under this many dB.
const RESCUED_TEXELS: usize = 1024 * 1024;
const LEAST_PSNR: f64 = 40.0;

pub(super) fn build(source: &Pixels, usage: Usage, options: &Options) -> ImageData<'static> {
    let mut image = shape(
        source.size(),
        usage,
        options.textures,
        options.max_texture_size,
    );
    let is_modest = image.width as usize * image.height as usize <= RESCUED_TEXELS;
    if usage.reads_alpha()
        && image.format() == ImageFormat::Bc7Srgb
        && is_modest
        && !suits_bc7(source, usage)
    {
        image = shape(
            source.size(),
            usage,
            TextureMode::Rgba,
            options.max_texture_size,
        );
    }
    let texels = match usage {
        Usage::Color {
            threshold,
            is_see_through,
        } => {
            let coverage = threshold.and_then(|threshold| Coverage::of(source, threshold));
            encode_mips(source, image, usage, Srgb::new(is_see_through), coverage)
        }
        _ => encode_mips(source, image, usage, Linear, None),
    };
    ImageData {
        image,
        texels: texels.into(),
    }
}

/// Judges by 16 rows of blocks, evenly spread.
fn suits_bc7(source: &Pixels, usage: Usage) -> bool {
    const SAMPLES: usize = 16;
    let width = source.width / 4 * 4;
    if source.height < SAMPLES * 4 || width == 0 {
        return true;
    }
    let sample = Pixels::from_rows([width, SAMPLES * 4], |y, row| {
        let block_row = (y / 4 * 2 + 1) * (source.height / 4) / (SAMPLES * 2);
        row.copy_from_slice(&source.row(block_row * 4 + y % 4)[..width]);
    });
    if sample.texels.iter().all(|texel| texel[3] == u8::MAX) {
        return true;
    }
    let image = Image {
        mip_count: 1,
        ..Image::new(ImageFormat::Bc7Srgb, width as u32, sample.height as u32)
    };
    let data = ImageData {
        image,
        texels: encode_mips(&sample, image, usage, Linear, None).into(),
    };
    let decoded: Vec<u8> = image.mips().flat_map(|mip| data.decode(&mip)).collect();
    let pairs = decoded.chunks(4).zip(&sample.texels);
    let squares: u64 = pairs
        .flat_map(|(a, b)| (0..3).map(|i| u64::from(a[i].abs_diff(b[i])).pow(2)))
        .sum();
    let mean_square = squares as f64 / (sample.texels.len() * 3) as f64;
    10.0 * (255.0 * 255.0 / mean_square).log10() >= LEAST_PSNR
}

/// The format and size in which an image of `size` is stored.
fn shape(size: [usize; 2], usage: Usage, mode: TextureMode, cap: Option<u32>) -> Image {
    let cap = cap.unwrap_or(MAX_IMAGE_SIZE) as usize;
    let longest = size[0].max(size[1]);
    let size = size.map(|side| ((side * cap.min(longest) + longest / 2) / longest).max(1));
    let is_whole = size.iter().all(|side| side % 4 == 0);
    let is_compressed = mode == TextureMode::Bc && (is_whole || size[0] * size[1] > SMALL_TEXELS);
    let format = match (usage, is_compressed) {
        (Usage::Color { .. }, false) => ImageFormat::Rgba8Srgb,
        (_, false) => ImageFormat::Rgba8,
        (Usage::Color { .. }, _) => ImageFormat::Bc7Srgb,
        (Usage::OcclusionAndSurface, _) => ImageFormat::Bc7,
        (Usage::Normal | Usage::Surface, _) => ImageFormat::Bc5,
        (Usage::Occlusion, _) => ImageFormat::Bc4,
    };
    // Padding would move the UVs, so the image is stretched to whole blocks.
    let block = format.block_size() as usize;
    let [width, height] =
        size.map(|side| side.next_multiple_of(block).min(cap / block * block) as u32);
    Image::new(format, width, height)
}

fn encode_mips(
    source: &Pixels,
    image: Image,
    usage: Usage,
    space: impl Space,
    coverage: Option<Coverage>,
) -> Vec<u8> {
    let mut texels = vec![0; image.byte_size()];
    let mut pixels = Cow::Borrowed(source);
    for mip in image.mips() {
        let size = [mip.width as usize, mip.height as usize];
        if size != pixels.size() {
            pixels = Cow::Owned(resize(&pixels, size, space));
        }
        let is_source = matches!(pixels, Cow::Borrowed(_));
        let restored = coverage
            .filter(|_| !is_source)
            .map(|coverage| coverage.restore(&pixels));
        let shown = restored.as_ref().unwrap_or(&pixels);
        blocks::encode(shown, usage, image.format(), &mut texels[mip.bytes]);
    }
    texels
}
