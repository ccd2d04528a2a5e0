//! What the importer refuses before it allocates. `docs/limits.md` lists the same figures.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Fault, ensure};

/// Bytes in a model, a buffer or an image file.
pub(crate) const FILE_BYTES: u64 = 8 << 30;
/// Vertices in all meshes, each counted once however often it is placed.
pub(crate) const VERTICES: u64 = 200_000_000;
/// Indices in all meshes, after strips and fans have become lists.
pub(crate) const INDICES: u64 = 600_000_000;
/// Nodes, GPU instances included.
pub(crate) const NODES: u64 = 16_000_000;
/// Morph targets in one mesh.
pub(crate) const MORPH_TARGETS: u64 = 4096;
/// Texels in the largest mips of all images.
pub(crate) const TEXELS: u64 = 1 << 33;

const DECODED_BYTES: u64 = 12 << 30;
const DECODED_BYTES_OF_ANY_FILE: u64 = 256 << 20;
const DECODED_BYTES_PER_INPUT_BYTE: u64 = 1024;

/// Refuses a `count` of `things` over `limit`.
pub(crate) fn check(count: u64, limit: u64, things: &str) -> Result<(), Fault> {
    ensure!(
        count <= limit,
        "{count} {things} are over the limit of {limit}; split or reduce the model"
    );
    Ok(())
}

/// The bytes that a model may decode to. Compression, sparse accessors and shared data let a small
/// file ask for any amount, so whatever can outgrow its source is charged here first.
pub(crate) struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    /// The budget of a model whose file and buffers hold `bytes`.
    pub fn for_input(bytes: u64) -> Self {
        let limit = DECODED_BYTES_OF_ANY_FILE + bytes.saturating_mul(DECODED_BYTES_PER_INPUT_BYTE);
        Self {
            limit: limit.min(DECODED_BYTES),
            spent: AtomicU64::new(0),
        }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent.load(Relaxed))
    }

    /// Takes `count` elements of `size` bytes.
    pub fn charge(&self, count: usize, size: usize) -> Result<(), Fault> {
        let bytes = (count as u64)
            .saturating_mul(size as u64)
            .min(self.limit + 1);
        ensure!(
            self.spent.fetch_add(bytes, Relaxed) + bytes <= self.limit,
            "the model decodes to more than {} MiB, the limit for a file of its size; \
             check its counts, or split it",
            self.limit >> 20
        );
        Ok(())
    }
}
