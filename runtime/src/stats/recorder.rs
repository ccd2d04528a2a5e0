//! Reads counters and timestamps back without ever waiting for the GPU.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use wgpu::BufferUsages;

use super::{FrameStats, PassTime, ViewStats};
use crate::{Gpu, Result, ViewKind, VisibilityMode, records::Counters};

/// Passes past this many in a frame are not timed.
const MOST_PASSES: u32 = 128;
const MOST_KEPT_FRAMES: usize = 256;
const COUNTER_BYTES: usize = size_of::<Counters>();

/// What the CPU counted of a view, and the buffer in which the GPU counts the rest.
pub(crate) struct CulledView {
    pub stats: ViewStats,
    pub counters: Option<wgpu::Buffer>,
}

/// A frame's timestamp queries, and the buffer that its results come back in.
#[derive(Default)]
pub(crate) struct Timers {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    names: Vec<&'static str>,
    results: Option<wgpu::Buffer>,
}

impl Timers {
    /// The set, and the queries for the start and the end of a pass.
    fn claim(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, Option<u32>, Option<u32>)> {
        let first = self.names.len() as u32 * 2;
        let (set, _) = self.queries.as_ref().filter(|_| first < MOST_PASSES * 2)?;
        self.names.push(name);
        Some((set, Some(first), Some(first + 1)))
    }

    pub fn compute_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
    ) -> wgpu::ComputePass<'e> {
        let timestamp_writes =
            self.claim(name)
                .map(|(query_set, start, end)| wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: start,
                    end_of_pass_write_index: end,
                });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some(name),
            timestamp_writes,
        })
    }

    pub fn render_pass<'e>(
        &mut self,
        encoder: &'e mut wgpu::CommandEncoder,
        name: &'static str,
        descriptor: &wgpu::RenderPassDescriptor,
    ) -> wgpu::RenderPass<'e> {
        let timestamp_writes =
            self.claim(name)
                .map(|(query_set, start, end)| wgpu::RenderPassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index: start,
                    end_of_pass_write_index: end,
                });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: descriptor.label.or(Some(name)),
            timestamp_writes,
            ..descriptor.clone()
        })
    }
}

/// A frame whose results have been mapped.
struct Arrival {
    stats: FrameStats,
    timers: Timers,
}

pub(crate) struct Recorder {
    pub is_timing: bool,
    pub latest: Option<FrameStats>,
    pub finished: VecDeque<FrameStats>,
    frames: u64,
    spare: Vec<Timers>,
    arrivals: Arc<Mutex<Vec<Arrival>>>,
}

impl Recorder {
    pub fn new() -> Self {
        Self {
            is_timing: true,
            latest: None,
            finished: VecDeque::new(),
            frames: 0,
            spare: Vec::new(),
            arrivals: Arc::default(),
        }
    }

    pub fn begin(&mut self, gpu: &Gpu) -> Result<Timers> {
        let mut timers = self.spare.pop().unwrap_or_default();
        timers.names.clear();
        if !self.is_timing {
            timers.queries = None;
        } else if timers.queries.is_none() && gpu.capabilities().timestamps {
            let count = MOST_PASSES * 2;
            let set = gpu.device().create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count,
            });
            let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
            timers.queries = Some((
                set,
                gpu.create_buffer("bytes of timestamps", u64::from(count) * 8, usage)?,
            ));
        }
        Ok(timers)
    }

    /// The results are each view's counters, then two timestamps for each pass.
    pub fn finish(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mut timers: Timers,
        views: Vec<CulledView>,
        instances: u32,
        draw_calls: u32,
    ) -> Result<()> {
        let (counter_bytes, time_bytes) = (
            (views.len() * COUNTER_BYTES) as u64,
            timers.names.len() as u64 * 16,
        );
        let size = (counter_bytes + time_bytes).max(1024);
        let results = match timers
            .results
            .take()
            .filter(|results| results.size() >= size)
        {
            Some(results) => results,
            None => gpu.create_buffer(
                "bytes of statistics",
                size,
                BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            )?,
        };
        for (offset, view) in (0..).step_by(COUNTER_BYTES).zip(&views) {
            if let Some(counters) = &view.counters {
                encoder.copy_buffer_to_buffer(counters, 0, &results, offset, COUNTER_BYTES as u64);
            }
        }
        if let Some((set, resolved)) = timers.queries.as_ref().filter(|_| time_bytes > 0) {
            encoder.resolve_query_set(set, 0..timers.names.len() as u32 * 2, resolved, 0);
            encoder.copy_buffer_to_buffer(resolved, 0, &results, counter_bytes, time_bytes);
        }
        timers.results = Some(results.clone());
        let views = views.into_iter().map(|view| view.stats).collect();
        let stats = FrameStats {
            frame: self.frames,
            instances,
            draw_calls,
            views,
            ..FrameStats::default()
        };
        self.frames += 1;
        let arrivals = Arc::clone(&self.arrivals);
        encoder.map_buffer_on_submit(&results, wgpu::MapMode::Read, .., move |mapped| {
            if mapped.is_ok() {
                arrivals
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(Arrival { stats, timers });
            }
        });
        gpu.check()
    }

    /// Takes in the frames that have arrived.
    pub fn collect(&mut self, gpu: &Gpu) {
        let mut arrivals =
            std::mem::take(&mut *self.arrivals.lock().unwrap_or_else(PoisonError::into_inner));
        arrivals.sort_by_key(|arrival| arrival.stats.frame);
        for Arrival { mut stats, timers } in arrivals {
            let results = timers.results.as_ref().expect("it was mapped");
            let Ok(bytes) = results.get_mapped_range(..) else {
                continue;
            };
            let (counters, times) = bytes.split_at(stats.views.len() * COUNTER_BYTES);
            stats.add_counters(counters);
            stats.add_times(&timers.names, times, gpu.queue().get_timestamp_period());
            drop(bytes);
            results.unmap();
            self.spare.push(timers);
            if self.finished.len() == MOST_KEPT_FRAMES {
                self.finished.pop_front();
            }
            self.finished.push_back(stats.clone());
            self.latest = Some(stats);
        }
    }
}

impl FrameStats {
    fn add_counters(&mut self, bytes: &[u8]) {
        for (view, bytes) in self.views.iter_mut().zip(bytes.chunks(COUNTER_BYTES)) {
            let mut in_frustum = view.lod_counts.iter().sum();
            if view.mode != VisibilityMode::Direct {
                let counters: Counters = bytemuck::pod_read_unaligned(bytes);
                (view.lod_counts, in_frustum) = (counters.levels, counters.in_frustum);
                view.triangles += bytemuck::cast::<_, u64>(counters.triangles);
            }
            view.visible = view.lod_counts.iter().sum();
            view.culled_by_frustum = self.instances.saturating_sub(in_frustum);
            view.culled_by_occlusion = in_frustum.saturating_sub(view.visible);
        }
        if let Some(&main) = self.views.iter().find(|view| view.kind == ViewKind::Camera) {
            ViewStats {
                kind: _,
                mode: self.mode,
                visible: self.visible,
                culled_by_frustum: self.culled_by_frustum,
                culled_by_occlusion: self.culled_by_occlusion,
                lod_counts: self.lod_counts,
                triangles: self.triangles,
            } = main;
        }
    }

    fn add_times(&mut self, names: &[&'static str], bytes: &[u8], tick_ns: f32) {
        for (&name, bytes) in names.iter().zip(bytes.chunks(16)) {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
            let gpu_us = end.saturating_sub(start) as f32 * tick_ns / 1000.0;
            match self.passes.iter_mut().find(|pass| pass.name == name) {
                Some(pass) => pass.gpu_us += gpu_us,
                None => self.passes.push(PassTime { name, gpu_us }),
            }
        }
    }
}
