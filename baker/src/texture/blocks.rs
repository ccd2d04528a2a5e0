//! One mip in its GPU format, a row of blocks at a time.

use ctt_bc7f::bindings::{cPackBC7FlagDefault, cPackBC7FlagPBitOptMode6};
use ctt_intel_texture_compressor::{Surface, bc4, bc5};
use rayon::prelude::*;
use wsg_formats::ImageFormat;

use super::{
    pixels::{PARALLEL_TEXELS, Pixels, Texel, normalize},
    plan::Usage,
};

/// Room for one row of blocks, which stays in the cache on its way to the encoder.
#[derive(Default)]
struct Scratch {
    /// Whole rows, with the last texel and the last row repeated to fill the blocks.
    strip: Vec<Texel>,
    /// One or two of their channels.
    channels: Vec<u8>,
}

pub(super) fn encode(pixels: &Pixels, usage: Usage, format: ImageFormat, encoded: &mut [u8]) {
    let side = format.block_size() as usize;
    let width = pixels.width.next_multiple_of(side);
    let rows_per_task = PARALLEL_TEXELS.div_ceil(width * side);
    let rows = encoded
        .par_chunks_mut(width / side * format.block_bytes())
        .enumerate();
    // Some areas take far longer than others, so tasks stay small.
    let rows = rows
        .with_min_len(rows_per_task)
        .with_max_len(rows_per_task * 8);
    rows.for_each_init(Scratch::default, |scratch, (index, encoded)| {
        let (first, count) = (index * side * pixels.width, side * width);
        let whole = pixels
            .texels
            .get(first..first + count)
            .filter(|_| width == pixels.width);
        let strip = match whole {
            Some(whole) if usage != Usage::Normal => whole,
            _ => {
                scratch.strip.clear();
                for y in index * side..(index + 1) * side {
                    let row = pixels.row(y.min(pixels.height - 1));
                    scratch.strip.extend_from_slice(row);
                    scratch
                        .strip
                        .extend(std::iter::repeat_n(row[row.len() - 1], width - row.len()));
                }
                if usage == Usage::Normal {
                    scratch
                        .strip
                        .iter_mut()
                        .for_each(|texel| *texel = normalize(*texel));
                }
                &scratch.strip
            }
        };
        let kept = &mut scratch.channels;
        match format {
            ImageFormat::Rgba8 | ImageFormat::Rgba8Srgb => {
                encoded.copy_from_slice(strip.as_flattened())
            }
            ImageFormat::Bc7 | ImageFormat::Bc7Srgb => bc7(strip, usage, encoded),
            ImageFormat::Bc5 => bc5::compress_blocks_into(&channels(strip, usage, kept), encoded),
            ImageFormat::Bc4 => bc4::compress_blocks_into(&channels(strip, usage, kept), encoded),
        }
    });
}

/// Encodes four rows. Empty areas and palettes repeat a block many times, and it is encoded once.
fn bc7(strip: &[Texel], usage: Usage, encoded: &mut [u8]) {
    // This option gains a little in colour by letting an opaque alpha fall to 254.
    let unwanted = if usage.reads_alpha() {
        cPackBC7FlagPBitOptMode6
    } else {
        0
    };
    let flags = (cPackBC7FlagDefault & !unwanted) as _;
    let quads: &[[Texel; 4]] = strip.as_chunks().0;
    let (mut last_block, mut last_encoded) = (None, [0; 16]);
    for (x, encoded) in encoded.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let block = [0, 1, 2, 3].map(|y| bytemuck::cast::<_, u128>(quads[y * quads.len() / 4 + x]));
        if last_block.replace(block) != Some(block) {
            ctt_bc7f::compress_blocks_into(bytemuck::bytes_of(&block), &mut last_encoded, flags);
        }
        *encoded = last_encoded;
    }
}

/// The `N` channels of four rows that `usage` reads.
fn channels<'a, const N: usize>(
    strip: &[Texel],
    usage: Usage,
    kept: &'a mut Vec<u8>,
) -> Surface<'a, N> {
    let shift = if usage == Usage::Surface { 8 } else { 0 };
    kept.resize(strip.len() * N, 0);
    for (kept, texel) in kept.as_chunks_mut::<N>().0.iter_mut().zip(strip) {
        kept.copy_from_slice(&(u32::from_le_bytes(*texel) >> shift).to_le_bytes()[..N]);
    }
    let width = strip.len() as u32 / 4;
    Surface::new(kept, width, 4, width * N as u32)
}
