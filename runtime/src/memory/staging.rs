//! A ring of reused staging buffers. The CPU fills one while the GPU drains those before it.

use std::{
    collections::VecDeque,
    sync::{
        Arc, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use wgpu::WriteOnly;

use crate::{Gpu, Result, gpu::lost};

const STAGING_BYTES: usize = 32 << 20;
const STAGING_BUFFERS: usize = 3;
/// The queue holds its writes' memory until a submit, so one is made after this many.
const MOST_UNSUBMITTED: usize = 1024;

/// The staging buffers, oldest first.
#[derive(Default)]
pub(crate) struct Staging {
    ring: VecDeque<Stage>,
    unsubmitted: usize,
}

struct Stage {
    buffer: wgpu::Buffer,
    last_use: Option<wgpu::SubmissionIndex>,
    is_mapped: Arc<AtomicBool>,
}

impl Gpu {
    fn staging(&self) -> std::sync::MutexGuard<'_, Staging> {
        self.0
            .staging
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Lends `size` bytes of staging memory to `fill`, then submits the copies that `copy` records.
    pub(crate) fn stage(
        &self,
        size: usize,
        fill: impl FnOnce(WriteOnly<[u8]>) -> Result<()>,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<()> {
        let mut stage = self.mapped_stage(size)?;
        fill(
            stage
                .buffer
                .get_mapped_range_mut(..size as u64)
                .map_err(lost)?
                .slice(..),
        )?;
        stage.buffer.unmap();
        stage.is_mapped.store(false, Ordering::Release);
        let mut encoder = self.encoder();
        copy(&mut encoder, &stage.buffer);
        let is_mapped = Arc::clone(&stage.is_mapped);
        encoder.map_buffer_on_submit(&stage.buffer, wgpu::MapMode::Write, .., move |result| {
            is_mapped.store(result.is_ok(), Ordering::Release);
        });
        stage.last_use = self.queue().submit([encoder.finish()]);
        if size <= STAGING_BYTES {
            self.staging().ring.push_back(stage);
        }
        Ok(())
    }

    /// Takes the oldest buffer, unless that means waiting while the ring has room for another.
    fn mapped_stage(&self, size: usize) -> Result<Stage> {
        self.poll(wgpu::PollType::Poll)?;
        let is_mapped = |stage: &Stage| stage.is_mapped.load(Ordering::Acquire);
        let oldest = {
            let ring = &mut self.staging().ring;
            let is_full = ring.len() >= STAGING_BUFFERS;
            ring.pop_front_if(|stage| is_full || is_mapped(stage))
        };
        if let Some(stage) = oldest {
            if !is_mapped(&stage) {
                self.poll(wgpu::PollType::Wait {
                    submission_index: stage.last_use.clone(),
                    timeout: None,
                })?;
            }
            if is_mapped(&stage) && stage.buffer.size() >= size as u64 {
                return Ok(stage);
            }
        }
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let rounded = size.next_power_of_two().min(self.staging_bytes()).max(size);
        Ok(Stage {
            buffer: self.create_buffer("bytes of staging memory", rounded as u64, usage)?,
            last_use: None,
            is_mapped: Arc::default(),
        })
    }

    /// Notes writes that went through the queue instead.
    pub(super) fn count_queued_writes(&self, count: usize) {
        let mut staging = self.staging();
        staging.unsubmitted += count;
        if staging.unsubmitted > MOST_UNSUBMITTED {
            staging.unsubmitted = 0;
            self.queue().submit([]);
        }
    }

    /// The size of a full staging buffer on this device.
    pub(crate) fn staging_bytes(&self) -> usize {
        (self.0.limits.max_buffer_size.min(STAGING_BYTES as u64)) as usize
    }
}
