//! Builds a mesh's levels, each from the one before.

mod parts;
mod round;

use std::sync::{Arc, OnceLock};

use wsg_formats::{LevelData, MAX_LEVELS, Shortfall};

use self::parts::Parts;
use super::{
    AREA_TOLERANCE,
    measure::{Making, Yardstick},
    order,
    poses::Poses,
    source::Source,
    surface::{Frame, Surface},
};
use crate::{MeshOptions, Progress};

/// With default ratios, the last level of a large mesh aims at this many triangles.
const LAST_LEVEL_TRIANGLES: f64 = 2000.0;
/// A level that misses its target is left out if it keeps more than this of the level before.
const WORTHWHILE: f64 = 0.85;
/// The least share of its triangles that a round keeps.
const STEEPEST_ROUND: f64 = 0.4;
/// The share of its triangles that each round keeps when levels are found by their error.
const ERROR_SEARCH_STEP: f64 = 0.8;

/// A mesh's levels, level 0 included, and the targets that they missed.
pub struct Levels {
    pub levels: Vec<LevelData<'static>>,
    pub shortfalls: Vec<Shortfall>,
}

/// Packs level 0, and either measures the `authored` levels or generates others.
pub fn build(
    source: &Source,
    authored: &[Source],
    poses: Poses,
    options: &MeshOptions,
    progress: &Progress,
) -> Levels {
    let frame = Frame::new(source, poses);
    let (first, (mut levels, shortfalls)) = rayon::join(
        || LevelData {
            error: 0.0,
            parts: order::pack(&source.primitives),
        },
        || match authored {
            _ if options.levels == 1 => Default::default(),
            [] => generate(&frame, options, progress),
            _ => (
                measure_authored(&frame, &authored[..authored.len().min(options.levels - 1)]),
                Vec::new(),
            ),
        },
    );
    levels.insert(0, first);
    for level in 1..levels.len() {
        levels[level].error = levels[level]
            .error
            .max((levels[level - 1].error * 1.01).next_up())
            .min(f32::MAX);
    }
    Levels { levels, shortfalls }
}

fn measure_authored(frame: &Frame, authored: &[Source]) -> Vec<LevelData<'static>> {
    let surface = frame.surface();
    let fine = Yardstick::new(frame, &surface);
    let level = |source: &Source| {
        let coarse = Frame {
            scale: frame.scale,
            ..Frame::new(source, frame.poses)
        }
        .surface();
        let error = fine.error(&coarse, Making::Authored);
        LevelData {
            error,
            parts: order::pack(&source.primitives),
        }
    };
    authored.iter().map(level).collect()
}

/// The triangles that levels 1 and up aim at.
fn targets(triangles: usize, options: &MeshOptions) -> Vec<usize> {
    let mut ratios: Vec<f64> = options
        .ratios
        .iter()
        .map(|&ratio| f64::from(ratio))
        .collect();
    if ratios.is_empty() {
        let step = root(LAST_LEVEL_TRIANGLES / triangles as f64, MAX_LEVELS - 1).min(0.5);
        ratios = vec![step, step * step, step * step * step];
    }
    ratios
        .iter()
        .take(options.levels - 1)
        .map(|ratio| (triangles as f64 * ratio) as usize)
        .collect()
}

/// The `n`th root of a share. `powf` differs in its last bit between platforms; bisection does not.
fn root(share: f64, n: usize) -> f64 {
    let halve = |(low, high): (f64, f64), _| match (low + high) / 2.0 {
        middle if std::iter::repeat_n(middle, n).product::<f64>() < share => (middle, high),
        middle => (low, middle),
    };
    (0..40).fold((0.0, 1.0), halve).1
}

/// The mesh at some point on its way down.
#[derive(Clone)]
struct Stage {
    surface: Arc<Surface>,
    /// Parts due in buckets under this have dropped out.
    limit: usize,
}

/// Why a mesh went no further.
#[derive(Clone, Copy)]
enum Stop {
    Stalled,
    Eroded,
}

/// All that a mesh's way down is measured against.
struct Ladder<'a> {
    frame: &'a Frame<'a>,
    fine: Yardstick<'a>,
    parts: Parts,
    progress: &'a Progress,
}

fn generate(
    frame: &Frame,
    options: &MeshOptions,
    progress: &Progress,
) -> (Vec<LevelData<'static>>, Vec<Shortfall>) {
    let total = frame.source.triangle_count();
    if total == 0 {
        return Default::default();
    }
    let (surface, mut parts) = rayon::join(|| Arc::new(frame.surface()), || Parts::find(frame));
    let fine = Yardstick::new(frame, &surface);
    parts.schedule(frame, &fine.index);
    let ladder = Ladder {
        frame,
        fine,
        parts,
        progress,
    };
    let top = Stage {
        surface: surface.clone(),
        limit: 0,
    };
    if options.max_error.is_empty() {
        ladder.by_count(top, &targets(total, options))
    } else {
        (ladder.by_error(top, options), Vec::new())
    }
}

impl Ladder<'_> {
    /// A level for each target. Each is measured and packed while the next is made.
    fn by_count(
        &self,
        mut stage: Stage,
        targets: &[usize],
    ) -> (Vec<LevelData<'static>>, Vec<Shortfall>) {
        let finished: Vec<OnceLock<LevelData>> = targets.iter().map(|_| OnceLock::new()).collect();
        let mut shortfalls = Vec::new();
        let mut drawn = self.frame.source.triangle_count();
        rayon::scope(|scope| {
            let mut stop = None;
            for ((level, &target), slot) in (1..).zip(targets).zip(&finished) {
                stop = stop.or_else(|| self.descend(&mut stage, target).err());
                let reached = stage.surface.triangle_count();
                if reached > 0
                    && reached < drawn
                    && (reached <= target || reached as f64 <= drawn as f64 * WORTHWHILE)
                {
                    let stage = stage.clone();
                    scope.spawn(move |_| _ = slot.set(self.finish(&stage, true)));
                    drawn = reached;
                }
                if drawn > target + target / 50 {
                    let reason = self.reason(stop, &stage).into();
                    shortfalls.push(Shortfall {
                        mesh: 0,
                        level,
                        wanted: target as u64,
                        reached: drawn as u64,
                        reason,
                    });
                }
            }
        });
        (
            finished
                .into_iter()
                .filter_map(OnceLock::into_inner)
                .collect(),
            shortfalls,
        )
    }

    /// For each limit on the error, the last of many small steps that is within it.
    fn by_error(&self, mut stage: Stage, options: &MeshOptions) -> Vec<LevelData<'static>> {
        let mut limits = options.max_error.clone();
        while options.max_error.len() == 1 && limits.len() < options.levels - 1 {
            limits.insert(0, limits[0] / 3.0);
        }
        let mut levels = Vec::new();
        let mut drawn = self.frame.source.triangle_count();
        let mut step = ERROR_SEARCH_STEP;
        for limit in limits.into_iter().take(options.levels - 1) {
            // The room lets errors be made to rise without passing the limit.
            let limit = limit * 0.97;
            loop {
                let mut trial = stage.clone();
                let count = stage.surface.triangle_count();
                let stopped = self
                    .descend(&mut trial, (count as f64 * step) as usize)
                    .is_err();
                if trial.surface.triangle_count() == count
                    || self.finish(&trial, false).error > limit
                {
                    break;
                }
                (stage, step) = (trial, if stopped { 0.0 } else { step });
            }
            let reached = stage.surface.triangle_count();
            if reached > 0 && reached as f64 <= drawn as f64 * WORTHWHILE {
                levels.push(self.finish(&stage, true));
                drawn = reached;
            }
        }
        levels
    }

    /// Takes `stage` down to `target` triangles. Each round at most about halves them, so that the
    /// tiles' locked borders never hold much of the mesh.
    fn descend(&self, stage: &mut Stage, target: usize) -> Result<(), Stop> {
        loop {
            let count = stage.surface.triangle_count();
            if count <= target + target / 200 {
                return Ok(());
            }
            let share = target.max(1) as f64 / count as f64;
            let mut steps = (1..).map(|rounds| root(share, rounds));
            let step = steps.find(|&step| step >= STEEPEST_ROUND).unwrap_or(share);
            let aim = ((count as f64 * step) as usize).max(target);
            let reduced = round::reduce(self.frame, &stage.surface, &self.parts.due, aim);
            let left = reduced.surface.triangle_count();
            let next = Stage {
                surface: Arc::new(reduced.surface),
                limit: stage.limit.max(reduced.limit),
            };
            if (self.parts.area(&next.surface, next.limit) / self.fine.index.surface.area - 1.0)
                .abs()
                > AREA_TOLERANCE
                || left == 0
            {
                return Err(Stop::Eroded);
            }
            self.progress.advance((count - left) as u64);
            *stage = next;
            if left == count || (left > aim && count - left <= (count - aim) / 8) {
                return Err(Stop::Stalled);
            }
        }
    }

    /// Measures a stage and, if it is to be kept, packs it.
    fn finish(&self, stage: &Stage, pack: bool) -> LevelData<'static> {
        let (grown, changes) = self.parts.regrow(self.frame, &stage.surface, stage.limit);
        let surface = grown.as_ref().unwrap_or(&stage.surface);
        let (error, parts) = rayon::join(
            || self.fine.error(surface, Making::Generated(changes)),
            || {
                if pack {
                    order::pack(&self.frame.primitives(surface))
                } else {
                    Vec::new()
                }
            },
        );
        LevelData { error, parts }
    }

    fn reason(&self, stop: Option<Stop>, stage: &Stage) -> &'static str {
        let vertices = &stage.surface.vertices;
        let pinned = vertices
            .iter()
            .filter(|vertex| self.frame.source.pinned[vertex.point as usize])
            .count();
        match stop {
            Some(Stop::Eroded) => "fewer triangles would lose too much of its surface",
            _ if pinned * 3 > vertices.len() => "its borders are locked, or touch another mesh",
            _ => "fewer triangles would lose its shape or outline",
        }
    }
}
