//! Buffers that grow.

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::{Span, Upload, indices, ranges::Ranges};
use crate::{Gpu, Result, error::within_limit};

/// Holds one of any record, so that an empty buffer can be bound.
const LEAST_BYTES: u64 = 1024;

/// A buffer that is replaced by a larger one when it is too small.
pub(crate) struct Buffer {
    pub raw: wgpu::Buffer,
    /// Names it in errors, so it says "bytes of".
    label: &'static str,
    limit: u64,
}

impl Buffer {
    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Result<Self> {
        let limits = &gpu.0.limits;
        let mut limit = limits.max_buffer_size.min(u32::MAX.into());
        if usage.contains(BufferUsages::STORAGE) {
            limit = limit.min(limits.max_storage_buffer_binding_size);
        }
        let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Self {
            raw: gpu.create_buffer(label, LEAST_BYTES, usage)?,
            label,
            limit: limit & !15,
        })
    }

    pub fn storage(gpu: &Gpu, label: &'static str) -> Result<Self> {
        Self::new(gpu, label, BufferUsages::STORAGE)
    }

    pub fn check_fits(&self, bytes: u64) -> Result<()> {
        within_limit(self.label, bytes, self.limit)
    }

    /// Makes room for `bytes`. The contents may be lost.
    pub fn reserve(&mut self, gpu: &Gpu, bytes: u64) -> Result<()> {
        if bytes > self.raw.size() {
            self.check_fits(bytes)?;
            let size = bytes
                .max(self.raw.size() * 2)
                .next_multiple_of(16)
                .min(self.limit);
            self.raw = gpu.create_buffer(self.label, size, self.raw.usage())?;
        }
        Ok(())
    }

    /// Makes room for `bytes`, and keeps the contents.
    pub fn grow(&mut self, gpu: &Gpu, bytes: u64) -> Result<()> {
        if bytes > self.raw.size() {
            let old = self.raw.clone();
            self.reserve(gpu, bytes)?;
            let mut encoder = gpu.encoder();
            encoder.copy_buffer_to_buffer(&old, 0, &self.raw, 0, old.size());
            gpu.queue().submit([encoder.finish()]);
        }
        Ok(())
    }

    /// Replaces the contents at the next submit.
    pub fn fill<T: Pod>(&mut self, gpu: &Gpu, records: &[T]) -> Result<()> {
        self.reserve(gpu, size_of_val(records) as u64)?;
        let mut upload = Upload::new(gpu);
        upload.buffer(&self.raw, 0, bytemuck::cast_slice(records).into())?;
        upload.finish()
    }
}

/// A buffer of equal elements, shared out in ranges.
pub(crate) struct Arena {
    pub buffer: Buffer,
    ranges: Ranges,
    stride: u64,
}

impl Arena {
    pub fn new(buffer: Buffer, stride: usize) -> Self {
        Self {
            buffer,
            ranges: Ranges::default(),
            stride: stride as u64,
        }
    }

    /// How many elements there would be up to the last one in use, after allocating `count`.
    pub fn end_after(&self, count: u64) -> u64 {
        self.ranges.end_after(count)
    }

    pub fn allocate(&mut self, gpu: &Gpu, count: u64) -> Result<Span> {
        let bytes = self.end_after(count).saturating_mul(self.stride);
        match self.ranges.used() {
            0 => self.buffer.reserve(gpu, bytes)?,
            _ => self.buffer.grow(gpu, bytes)?,
        }
        Ok(self.ranges.allocate(count as u32))
    }

    pub fn free(&mut self, span: Span) {
        self.ranges.free(span);
    }

    /// Where `element` starts, in bytes.
    pub fn offset(&self, element: u32) -> u64 {
        u64::from(element) * self.stride
    }

    pub fn most_elements(&self) -> u64 {
        self.buffer.limit / self.stride
    }

    pub fn used_bytes(&self) -> u64 {
        self.offset(self.ranges.used())
    }
}

/// Elements whose changes are tracked together.
const PAGE: usize = 256;
/// Sending this many clean pages costs less than starting another copy.
const BRIDGED_PAGES: u32 = 8;

/// An arena with a copy on the CPU. Only the pages that changed are uploaded.
pub(crate) struct Mirror<T> {
    pub arena: Arena,
    items: Vec<T>,
    is_dirty: Vec<bool>,
    dirty: Vec<u32>,
}

impl<T: Pod> Mirror<T> {
    pub fn new(gpu: &Gpu, label: &'static str) -> Result<Self> {
        Ok(Self {
            arena: Arena::new(Buffer::storage(gpu, label)?, size_of::<T>()),
            items: Vec::new(),
            is_dirty: Vec::new(),
            dirty: Vec::new(),
        })
    }

    pub fn raw(&self) -> &wgpu::Buffer {
        &self.arena.buffer.raw
    }

    /// All elements up to the last one in use.
    pub fn items(&self) -> &[T] {
        &self.items[..self.arena.ranges.end() as usize]
    }

    /// The new elements hold anything until they are edited.
    pub fn allocate(&mut self, gpu: &Gpu, count: u64) -> Result<Span> {
        let span = self.arena.allocate(gpu, count)?;
        if span.end as usize > self.items.len() {
            self.items.resize(span.end as usize, T::zeroed());
            self.is_dirty.resize(self.items.len().div_ceil(PAGE), false);
        }
        Ok(span)
    }

    pub fn edit(&mut self, span: &Span) -> &mut [T] {
        self.touch(span);
        &mut self.items[indices(span)]
    }

    /// Edits spans that are in order and do not overlap.
    pub fn edit_many(&mut self, spans: &[Span]) -> Vec<&mut [T]> {
        spans.iter().for_each(|span| self.touch(span));
        let (mut rest, mut at) = (&mut self.items[..], 0);
        let mut edits = Vec::with_capacity(spans.len());
        for span in spans {
            let (head, tail) = rest.split_at_mut(span.end as usize - at);
            edits.push(&mut head[span.start as usize - at..]);
            (rest, at) = (tail, span.end as usize);
        }
        edits
    }

    /// Copies the elements of `from` over those of `to`.
    pub fn copy(&mut self, from: &Span, to: &Span) {
        self.touch(to);
        self.items.copy_within(indices(from), to.start as usize);
    }

    fn touch(&mut self, span: &Span) {
        for page in span.start as usize / PAGE..(span.end as usize).div_ceil(PAGE) {
            if !std::mem::replace(&mut self.is_dirty[page], true) {
                self.dirty.push(page as u32);
            }
        }
    }

    /// Uploads what changed.
    pub fn flush(&mut self, gpu: &Gpu) -> Result<()> {
        self.dirty.sort_unstable();
        let mut upload = Upload::new(gpu);
        for run in self.dirty.chunk_by(|a, b| b - a <= BRIDGED_PAGES) {
            let start = run[0] as usize * PAGE;
            let end = ((run[run.len() - 1] as usize + 1) * PAGE).min(self.items.len());
            let bytes = bytemuck::cast_slice(&self.items[start..end]);
            upload.buffer(self.raw(), self.arena.offset(start as u32), bytes.into())?;
        }
        upload.finish()?;
        self.dirty
            .drain(..)
            .for_each(|page| self.is_dirty[page as usize] = false);
        Ok(())
    }
}
