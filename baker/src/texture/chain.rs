//! One decoded image as a full mip chain.

use std::borrow::Cow;

use wsg_formats::{Image, ImageData, ImageFormat, MAX_IMAGE_SIZE};

use super::{
    blocks,
    coverage::Coverage,
    pixels::{Directions, Linear, Pixels, Space, Srgb},
    plan::Usage,
    resample::resize,
};
use crate::{Options, TextureMode};

/// An image up to this size whose sides are not whole blocks stays uncompressed. It is likely to be
/// a palette or pixel art, which stretching would blur, and it takes little room.
const SMALL_TEXELS: usize = 256 * 256;

pub(super) fn build(source: &Pixels, usage: Usage, options: &Options) -> ImageData<'static> {
    let image = shape(source.size(), usage, options);
    let texels = match usage {
        Usage::Color {
            threshold,
            is_see_through,
        } => {
            let coverage = threshold.and_then(|threshold| Coverage::of(source, threshold));
            encode_mips(source, image, usage, Srgb::new(is_see_through), coverage)
        }
        Usage::Normal => encode_mips(source, image, usage, Directions, None),
        _ => encode_mips(source, image, usage, Linear, None),
    };
    ImageData {
        image,
        texels: texels.into(),
    }
}

/// The format and size in which an image of `size` is stored.
fn shape(size: [usize; 2], usage: Usage, options: &Options) -> Image {
    let cap = options.max_texture_size.unwrap_or(MAX_IMAGE_SIZE) as usize;
    let longest = size[0].max(size[1]);
    let size = size.map(|side| ((side * cap.min(longest) + longest / 2) / longest).max(1));
    let is_whole = size.iter().all(|side| side % 4 == 0);
    let is_compressed =
        options.textures == TextureMode::Bc && (is_whole || size[0] * size[1] > SMALL_TEXELS);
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
        let treatment = blocks::Treatment {
            format: image.format(),
            first_channel: usize::from(usage == Usage::Surface),
            normalizes: is_source && usage == Usage::Normal,
            has_alpha: matches!(usage, Usage::Color { threshold, is_see_through } if is_see_through || threshold.is_some()),
        };
        blocks::encode(
            restored.as_ref().unwrap_or(&pixels),
            treatment,
            &mut texels[mip.bytes],
        );
    }
    texels
}
