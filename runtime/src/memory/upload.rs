//! Copies to video memory.
//!
//! `Queue::write_buffer` copies on one thread into fresh memory. Large uploads go instead through
//! the staging buffers, which all cores fill.

use std::{borrow::Cow, ops::Range, sync::Arc};

use rayon::prelude::*;
use wgpu::WriteOnly;

use crate::{Gpu, Result};

/// What one thread copies at a time.
const TASK_BYTES: usize = 256 << 10;
/// Below this, the queue's own writes cost less than a submit.
const SMALL_BYTES: usize = 512 << 10;
/// Bytes made for an upload are sent once there are this many, so that the heap stays small.
const MOST_OWNED_BYTES: usize = 1 << 20;
const ROW_ALIGNMENT: usize = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize;

enum Target {
    Buffer {
        buffer: wgpu::Buffer,
        offset: u64,
    },
    /// Rows of blocks of one mip, from `first_row` on.
    Rows {
        texture: wgpu::Texture,
        mip: u32,
        first_row: u32,
        row_bytes: usize,
    },
}

struct Piece<'a> {
    source: Arc<Cow<'a, [u8]>>,
    range: Range<usize>,
    target: Target,
}

impl Piece<'_> {
    fn bytes(&self) -> &[u8] {
        &self.source[self.range.clone()]
    }

    /// Bytes in a row, and from one row to the next in staging memory.
    fn row_shape(&self) -> (usize, usize) {
        match self.target {
            Target::Rows { row_bytes, .. } => {
                (row_bytes, row_bytes.next_multiple_of(ROW_ALIGNMENT))
            }
            Target::Buffer { .. } => (4, 4),
        }
    }

    fn staged_size(&self) -> usize {
        let (row, pitch) = self.row_shape();
        (self.range.len() / row * pitch).next_multiple_of(ROW_ALIGNMENT)
    }

    /// Copies from `staged`, or through the queue if it was not staged.
    fn send(&self, gpu: &Gpu, staged: Option<(&mut wgpu::CommandEncoder, &wgpu::Buffer, u64)>) {
        match (&self.target, staged) {
            (Target::Buffer { buffer, offset }, None) => {
                gpu.queue().write_buffer(buffer, *offset, self.bytes())
            }
            (Target::Buffer { buffer, offset }, Some((encoder, source, at))) => {
                encoder.copy_buffer_to_buffer(source, at, buffer, *offset, self.range.len() as u64);
            }
            (
                &Target::Rows {
                    ref texture,
                    mip,
                    first_row,
                    ..
                },
                staged,
            ) => {
                let (row, pitch) = self.row_shape();
                let (_, block) = texture.format().block_dimensions();
                let whole = texture
                    .size()
                    .mip_level_size(mip, texture.dimension())
                    .physical_size(texture.format());
                let size = wgpu::Extent3d {
                    height: (self.range.len() / row) as u32 * block,
                    ..whole
                };
                let origin = wgpu::Origin3d {
                    x: 0,
                    y: first_row * block,
                    z: 0,
                };
                let to = wgpu::TexelCopyTextureInfo {
                    mip_level: mip,
                    origin,
                    ..texture.as_image_copy()
                };
                let layout = |offset, pitch| wgpu::TexelCopyBufferLayout {
                    offset,
                    bytes_per_row: Some(pitch as u32),
                    rows_per_image: None,
                };
                match staged {
                    None => gpu
                        .queue()
                        .write_texture(to, self.bytes(), layout(0, row), size),
                    Some((encoder, buffer, at)) => {
                        encoder.copy_buffer_to_texture(
                            wgpu::TexelCopyBufferInfo {
                                buffer,
                                layout: layout(at, pitch),
                            },
                            to,
                            size,
                        );
                    }
                }
            }
        }
    }
}

/// Gathers copies, and sends them a staging buffer at a time.
pub(crate) struct Upload<'a> {
    gpu: &'a Gpu,
    pieces: Vec<Piece<'a>>,
    size: usize,
    /// The bytes of the pieces that are on the heap.
    owned: usize,
}

impl<'a> Upload<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self {
            gpu,
            pieces: Vec::new(),
            size: 0,
            owned: 0,
        }
    }

    /// `offset` and the length are multiples of 4.
    pub fn buffer(
        &mut self,
        buffer: &wgpu::Buffer,
        offset: u64,
        bytes: Cow<'a, [u8]>,
    ) -> Result<()> {
        self.add(bytes, (4, 4), |at| Target::Buffer {
            buffer: buffer.clone(),
            offset: offset + at as u64,
        })
    }

    pub fn mip(
        &mut self,
        texture: &wgpu::Texture,
        mip: u32,
        row_bytes: usize,
        bytes: Cow<'a, [u8]>,
    ) -> Result<()> {
        let shape = (row_bytes, row_bytes.next_multiple_of(ROW_ALIGNMENT));
        self.add(bytes, shape, |at| Target::Rows {
            texture: texture.clone(),
            mip,
            first_row: (at / row_bytes) as u32,
            row_bytes,
        })
    }

    /// Adds `bytes` in as many pieces of whole rows as it takes.
    fn add(
        &mut self,
        bytes: Cow<'a, [u8]>,
        (row, pitch): (usize, usize),
        target: impl Fn(usize) -> Target,
    ) -> Result<()> {
        if self.owned > MOST_OWNED_BYTES {
            self.flush()?;
        }
        self.owned += if let Cow::Owned(bytes) = &bytes {
            bytes.len()
        } else {
            0
        };
        let (source, mut at) = (Arc::new(bytes), 0);
        while at < source.len() {
            if self.size + pitch > self.gpu.staging_bytes() {
                self.flush()?;
            }
            let rows = (self.gpu.staging_bytes().saturating_sub(self.size) / pitch).max(1);
            let range = at..source.len().min(at + rows * row);
            let piece = Piece {
                source: Arc::clone(&source),
                target: target(at),
                range,
            };
            (at, self.size) = (piece.range.end, self.size + piece.staged_size());
            self.pieces.push(piece);
        }
        Ok(())
    }

    /// Sends the rest. It is in place for whatever is submitted next.
    pub fn finish(mut self) -> Result<()> {
        if self.size >= SMALL_BYTES {
            return self.flush();
        }
        for piece in &self.pieces {
            piece.send(self.gpu, None);
        }
        self.gpu.count_queued_writes(self.pieces.len());
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.owned = 0;
        let (pieces, size) = (
            std::mem::take(&mut self.pieces),
            std::mem::take(&mut self.size),
        );
        let fill = |mut rest: WriteOnly<[u8]>| {
            let mut tasks = Vec::new();
            for piece in &pieces {
                let mut room = rest
                    .split_off(..piece.staged_size())
                    .expect("the sizes were summed");
                let (row, pitch) = piece.row_shape();
                for bytes in piece.bytes().chunks((TASK_BYTES / row).max(1) * row) {
                    let to = room
                        .split_off(..bytes.len() / row * pitch)
                        .expect("the sizes were summed");
                    tasks.push((to, bytes, row, pitch));
                }
            }
            tasks
                .into_par_iter()
                .for_each(|(to, bytes, row, pitch)| copy_rows(to, bytes, row, pitch));
            Ok(())
        };
        self.gpu.stage(size, fill, |encoder, staged| {
            let mut at = 0;
            for piece in &pieces {
                piece.send(self.gpu, Some((encoder, staged, at)));
                at += piece.staged_size() as u64;
            }
        })
    }
}

fn copy_rows(mut to: WriteOnly<[u8]>, bytes: &[u8], row: usize, pitch: usize) {
    if row == pitch {
        return to.copy_from_slice(bytes);
    }
    for (index, bytes) in bytes.chunks(row).enumerate() {
        to.slice(index * pitch..index * pitch + row)
            .copy_from_slice(bytes);
    }
}
