//! Images as mip chains in the formats that the GPU samples.

use std::{borrow::Cow, ops::Range};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

/// The most texels on an image's side.
pub const MAX_IMAGE_SIZE: u32 = 16_384;

crate::coded_enum! {
    /// How texels are stored.
    ImageFormat {
        /// Four linear bytes.
        #[default]
        Rgba8 = 0,
        /// Three sRGB bytes, and alpha.
        Rgba8Srgb = 1,
        /// Four linear channels in 16-byte blocks.
        Bc7 = 2,
        /// sRGB and alpha in 16-byte blocks.
        Bc7Srgb = 3,
        /// Red and green in 16-byte blocks.
        Bc5 = 4,
        /// Red in 8-byte blocks.
        Bc4 = 5,
    }
}

impl ImageFormat {
    /// Texels on a block's side: 4, or 1 without compression.
    pub fn block_size(self) -> u32 {
        if matches!(self, Self::Rgba8 | Self::Rgba8Srgb) {
            1
        } else {
            4
        }
    }

    /// Bytes in a block.
    pub fn block_bytes(self) -> usize {
        match self {
            Self::Rgba8 | Self::Rgba8Srgb => 4,
            Self::Bc4 => 8,
            Self::Bc7 | Self::Bc7Srgb | Self::Bc5 => 16,
        }
    }

    /// Whether the colour channels are sRGB.
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Rgba8Srgb | Self::Bc7Srgb)
    }

    /// One block as the RGBA that a GPU would sample.
    fn decode_block(self, block: &[u8]) -> [[u8; 4]; 16] {
        let mut texels = [[0, 0, 0, 255]; 16];
        let mut channels = [0; 32];
        match self {
            Self::Rgba8 | Self::Rgba8Srgb => texels[0].copy_from_slice(block),
            Self::Bc7 | Self::Bc7Srgb => bcdec_rs::bc7(block, texels.as_flattened_mut(), 16),
            Self::Bc5 => {
                bcdec_rs::bc5(block, &mut channels, 8, false);
                texels
                    .iter_mut()
                    .zip(channels.chunks(2))
                    .for_each(|(t, rg)| t[..2].copy_from_slice(rg));
            }
            Self::Bc4 => {
                bcdec_rs::bc4(block, &mut channels, 4, false);
                texels
                    .iter_mut()
                    .zip(channels)
                    .for_each(|(texel, red)| texel[0] = red);
            }
        }
        texels
    }
}

/// An image. Its mips follow one another, largest first, with no padding between rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Image {
    /// An [`ImageFormat`].
    pub format: u32,
    /// Texels across; a whole number of blocks.
    pub width: u32,
    /// Texels down; a whole number of blocks.
    pub height: u32,
    /// The number of mips.
    pub mip_count: u32,
    /// Where the first mip starts in the texel section, in bytes.
    pub offset: u64,
}

/// The shape and place of one mip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mip {
    /// Texels across.
    pub width: u32,
    /// Texels down.
    pub height: u32,
    /// Bytes in a row of blocks.
    pub row_bytes: usize,
    /// Its bytes within the image's.
    pub bytes: Range<usize>,
}

impl Image {
    /// An image with a full mip chain.
    pub fn new(format: ImageFormat, width: u32, height: u32) -> Self {
        Self {
            format: format as u32,
            width,
            height,
            mip_count: width.max(height).max(1).ilog2() + 1,
            offset: 0,
        }
    }

    /// How texels are stored.
    pub fn format(&self) -> ImageFormat {
        ImageFormat::from_code(self.format).unwrap_or_default()
    }

    /// The mips, largest first.
    pub fn mips(&self) -> impl Iterator<Item = Mip> + use<> {
        let (image, format) = (*self, self.format());
        (0..self.mip_count).scan(0, move |end, mip| {
            let (width, height) = ((image.width >> mip).max(1), (image.height >> mip).max(1));
            let row_bytes = width.div_ceil(format.block_size()) as usize * format.block_bytes();
            let start = *end;
            *end += row_bytes * height.div_ceil(format.block_size()) as usize;
            Some(Mip {
                width,
                height,
                row_bytes,
                bytes: start..*end,
            })
        })
    }

    /// Bytes in all mips.
    pub fn byte_size(&self) -> usize {
        self.mips().last().map_or(0, |mip| mip.bytes.end)
    }
}

/// An image with its texels, borrowed from a file or owned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageData<'a> {
    /// The record. The writer sets its offset.
    pub image: Image,
    /// All mips.
    pub texels: Cow<'a, [u8]>,
}

impl ImageData<'_> {
    /// One of its mips as the RGBA bytes that a GPU would sample: missing colour channels are
    /// zero, and missing alpha is opaque.
    pub fn decode(&self, mip: &Mip) -> Vec<u8> {
        let format = self.image.format();
        let blocks = &self.texels[mip.bytes.clone()];
        if format.block_size() == 1 {
            return blocks.to_vec();
        }
        let width = mip.width as usize;
        let mut texels = vec![[0u8; 4]; width * mip.height as usize];
        texels
            .par_chunks_mut(width * 4)
            .zip(blocks.par_chunks(mip.row_bytes))
            .for_each(|(rows, blocks)| {
                for (x, block) in (0..).step_by(4).zip(blocks.chunks(format.block_bytes())) {
                    let across = (width - x).min(4);
                    for (row, decoded) in rows
                        .chunks_mut(width)
                        .zip(format.decode_block(block).chunks(4))
                    {
                        row[x..x + across].copy_from_slice(&decoded[..across]);
                    }
                }
            });
        texels.into_flattened()
    }
}
