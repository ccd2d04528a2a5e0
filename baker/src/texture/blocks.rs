//! One mip in its GPU format, a row of blocks at a time.

use ctt_bc7f::bindings::{cPackBC7FlagDefault, cPackBC7FlagPBitOptMode6};
use ctt_intel_texture_compressor::{Surface, bc4, bc5};
use rayon::prelude::*;
use wsg_formats::ImageFormat;

use super::pixels::{Directions, PARALLEL_TEXELS, Pixels, Space, Texel};

/// How texels become a format's.
#[derive(Clone, Copy)]
pub(super) struct Treatment {
    pub format: ImageFormat,
    /// The channel that becomes red in BC4 and BC5.
    pub first_channel: usize,
    /// Whether the texels are directions that may not be of unit length.
    pub normalizes: bool,
    /// Whether a material reads the alpha.
    pub has_alpha: bool,
}

impl Treatment {
    fn bc7_flags(self) -> u32 {
        // This option gains a little in colour by letting an opaque alpha fall to 254.
        let unwanted = if self.has_alpha {
            cPackBC7FlagPBitOptMode6
        } else {
            0
        };
        (cPackBC7FlagDefault & !unwanted) as _
    }
}

/// Room for one row of blocks, which stays in the cache on its way to the encoder.
#[derive(Default)]
struct Scratch {
    /// Whole rows, with the last texel and the last row repeated to fill the blocks.
    strip: Vec<Texel>,
    /// The same, as the encoder takes them.
    input: Vec<u8>,
}

pub(super) fn encode(pixels: &Pixels, treatment: Treatment, encoded: &mut [u8]) {
    let format = treatment.format;
    let side = format.block_size() as usize;
    let width = pixels.width.next_multiple_of(side);
    let rows = encoded
        .par_chunks_mut(width / side * format.block_bytes())
        .enumerate();
    let rows = rows
        .with_min_len(PARALLEL_TEXELS.div_ceil(width * side))
        .with_max_len(16.max(PARALLEL_TEXELS / width));
    rows.for_each_init(
        Scratch::default,
        |Scratch { strip, input }, (index, encoded)| {
            strip.clear();
            for y in index * side..(index + 1) * side {
                let row = pixels.row(y.min(pixels.height - 1));
                strip.extend_from_slice(row);
                strip.resize(strip.len() + width - row.len(), row[row.len() - 1]);
            }
            if treatment.normalizes {
                strip
                    .iter_mut()
                    .for_each(|texel| *texel = Directions.store(Directions.load(*texel)));
            }
            match format {
                ImageFormat::Rgba8 | ImageFormat::Rgba8Srgb => {
                    encoded.copy_from_slice(strip.as_flattened())
                }
                ImageFormat::Bc7 | ImageFormat::Bc7Srgb => {
                    input.clear();
                    for x in (0..width).step_by(4) {
                        (0..4).for_each(|y| {
                            input.extend_from_slice(strip[y * width + x..][..4].as_flattened())
                        });
                    }
                    ctt_bc7f::compress_blocks_into(input, encoded, treatment.bc7_flags());
                }
                ImageFormat::Bc5 => {
                    bc5::compress_blocks_into(&channels(strip, treatment, input), encoded)
                }
                ImageFormat::Bc4 => {
                    bc4::compress_blocks_into(&channels(strip, treatment, input), encoded)
                }
            }
        },
    );
}

/// `N` adjacent channels of four rows.
fn channels<'a, const N: usize>(
    strip: &[Texel],
    treatment: Treatment,
    input: &'a mut Vec<u8>,
) -> Surface<'a, N> {
    input.resize(strip.len() * N, 0);
    for (kept, texel) in input.as_chunks_mut::<N>().0.iter_mut().zip(strip) {
        let shifted = u32::from_le_bytes(*texel) >> (8 * treatment.first_channel);
        kept.copy_from_slice(&shifted.to_le_bytes()[..N]);
    }
    let width = strip.len() as u32 / 4;
    Surface::new(input, width, 4, width * N as u32)
}
