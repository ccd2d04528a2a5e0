//! Measures how far a level lies from level 0.

mod index;
mod look;
mod nearest;
mod probe;
mod spot;

use glam::Vec3A;
use rayon::prelude::*;
use wsg_formats::Geometry;

pub(super) use self::{
    index::{Index, morton_code},
    nearest::squared_distances,
};
use self::{
    probe::Prober,
    spot::{Spot, in_sweeps},
};
use super::{
    poses::Poses,
    source::Source,
    surface::{Frame, Surface, Vertex},
};

// Probes each way, for each unit of effort: at suspects, and spread evenly.
const AIMED_PROBES: f32 = 4.0;
const EVEN_PROBES: f32 = 3.0;
/// Parts that dropped out or grew get this many probes each, up to a limit, if that is more.
const PROBES_PER_PART: usize = 12;
const MOST_PART_PROBES: usize = 512;
const MOST_RANKED_PARTS: usize = 4096;
/// The search can miss the very worst place.
const MARGIN: f32 = 1.3;
/// It misses more with few samples, so this over the root of their count is added.
const SPARSE_MARGIN: f32 = 3.0;
/// A distance over this many times the worst even sample is a spike, of which a share counts.
const SPIKE: f32 = 4.0;
const SPIKE_SAMPLES: usize = 600;
const SPIKE_SHARE: f32 = 0.75;

/// Triangle tests that [`deviation`] may spend on a sample. Slivers take more, and get fewer samples.
const TESTS_PER_SAMPLE: usize = 192;

/// Distances between two surfaces, sampled evenly by area on both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Deviation {
    /// The root of the mean square.
    pub rms: f32,
    /// What 99.9% of the samples are within.
    pub p999: f32,
    /// The greatest.
    pub max: f32,
    /// The root of the mean square angle between the normals, in degrees; zero without normals.
    pub normal_degrees: f32,
}

/// Measures between the triangles of two lists of valid primitives, unposed. The result is zero if
/// neither has any area, and infinite if only one has.
pub fn deviation(fine: &[Geometry], coarse: &[Geometry]) -> Deviation {
    let bare = |geometry: &Geometry| Geometry {
        topology: geometry.topology,
        positions: geometry.positions.clone(),
        normals: geometry.normals.clone(),
        indices: geometry.indices.clone(),
        ..Geometry::default()
    };
    let sources =
        [fine, coarse].map(|primitives| Source::new(primitives.iter().map(bare).collect()));
    let scale = Frame::new(&sources[0], Poses::default()).scale;
    let surfaces = sources.each_ref().map(|source| {
        Frame {
            scale,
            ..Frame::new(source, Poses::default())
        }
        .surface()
    });
    match surfaces.each_ref().map(|surface| surface.area > 0.0) {
        [true, true] => {}
        [false, false] => return Deviation::default(),
        _ => {
            return Deviation {
                rms: f32::INFINITY,
                p999: f32::INFINITY,
                max: f32::INFINITY,
                normal_degrees: 0.0,
            };
        }
    }
    let [fine, coarse] = surfaces.each_ref().map(Index::new);
    let count = (fine.surface.triangle_count() * 2).clamp(256, 50_000);
    let one_way = |(from, to): (&Index, &Index)| {
        let mut prober = Prober::new(from, to, 0.0);
        let sample = |spot: Spot| {
            let squared = (prober.tests() < count * TESTS_PER_SAMPLE)
                .then(|| prober.distance_squared(spot, 0.0))?;
            let (here, there) = (
                spot.normal(from.surface),
                prober.nearest(spot).normal(to.surface),
            );
            Some((
                squared,
                here.cross(there).length().atan2(here.dot(there)).powi(2),
            ))
        };
        in_sweeps(&Spot::spread(from.surface, count))
            .map_while(sample)
            .collect::<Vec<_>>()
    };
    let (mut squares, angles): (Vec<f32>, Vec<f32>) = [(&fine, &coarse), (&coarse, &fine)]
        .into_par_iter()
        .flat_map_iter(one_way)
        .unzip();
    squares.sort_unstable_by(f32::total_cmp);
    let root_mean = |squares: &[f32]| {
        (squares.iter().map(|&square| f64::from(square)).sum::<f64>() / squares.len() as f64).sqrt()
            as f32
    };
    let ranked = |share: f64| squares[((squares.len() - 1) as f64 * share) as usize].sqrt() / scale;
    Deviation {
        rms: root_mean(&squares) / scale,
        p999: ranked(0.999),
        max: ranked(1.0),
        normal_degrees: root_mean(&angles).to_degrees(),
    }
}

/// A ball in which a level may be far from level 0.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub center: Vec3A,
    pub radius: f32,
    pub doubt: f32,
}

impl Suspect {
    const EVERYWHERE: Self = Self {
        center: Vec3A::ZERO,
        radius: f32::INFINITY,
        doubt: 0.0,
    };
}

/// Where parts have dropped out, and where others have grown in their place.
pub(super) struct Changes {
    pub gone: Vec<Suspect>,
    pub grown: Vec<Suspect>,
}

/// How a level was made.
pub(super) enum Making {
    /// By collapses, and by these changes to parts.
    Generated(Changes),
    /// By an artist, whose normals and UVs are meant to be as they are.
    Authored,
}

/// Level 0, ready to have other levels measured against it.
pub(super) struct Yardstick<'a> {
    frame: &'a Frame<'a>,
    pub index: Index<'a>,
    spots: Vec<Spot>,
}

impl<'a> Yardstick<'a> {
    pub fn new(frame: &'a Frame, surface: &'a Surface) -> Self {
        let count = effort(surface) * EVEN_PROBES;
        Self {
            frame,
            index: Index::new(surface),
            spots: Spot::spread(surface, count as usize),
        }
    }

    /// The error to store for `level`, in the mesh's units: the greatest distance found either way
    /// in any trial pose, or the visible change of its attributes if that is more.
    pub fn error(&self, level: &Surface, making: Making) -> f32 {
        let (frame, fine) = (self.frame, &self.index);
        let total = fine.surface.triangle_count();
        if total == 0 || level.triangle_count() == 0 {
            return if total == level.triangle_count() {
                0.0
            } else {
                frame.source.size() as f32
            };
        }
        let (coarse, spots) = (Index::new(level), Spot::spread(level, self.spots.len()));
        let is_generated = matches!(making, Making::Generated(_));
        // Parts get a search of their own, since their doubts and the collapses' are not alike.
        let (gone, grown, moved, probes) = match making {
            Making::Generated(Changes { gone, grown }) => {
                let for_parts = (gone.len() * PROBES_PER_PART).min(MOST_PART_PROBES);
                let probes = for_parts.max((effort(fine.surface) * AIMED_PROBES) as usize);
                let around = |vertex: &Vertex| Suspect {
                    center: vertex.position.into(),
                    radius: vertex.reach,
                    doubt: vertex.doubt,
                };
                (
                    worst(farthest_from(&coarse, gone), probes / 2),
                    worst(grown, probes / 2),
                    worst(level.vertices.iter().map(around), probes / 2),
                    probes,
                )
            }
            Making::Authored => (
                Vec::new(),
                Vec::new(),
                vec![Suspect::EVERYWHERE],
                total + 1024,
            ),
        };
        let rounding = frame.size * 1e-7;
        let (mut outward, mut inward) = (
            Prober::new(fine, &coarse, rounding),
            Prober::new(&coarse, fine, rounding),
        );
        let typical = outward.scatter(&self.spots).max(inward.scatter(&spots));
        outward.visit(&gone, total < 1024, probes);
        outward.visit(&moved, total < 1024, probes);
        let greatest = outward.climb();
        inward.ignore_below(greatest);
        inward.visit(&grown, true, probes);
        inward.visit(&moved, true, probes);
        let greatest = greatest.max(inward.climb());
        // A lone spike, far above all that many even samples saw, need not hold the whole level back.
        // What bends most is often small, and no spike.
        let distance = match frame.poses.count() == 0 && spots.len() >= SPIKE_SAMPLES {
            true => (typical * SPIKE).clamp(greatest * SPIKE_SHARE, greatest * MARGIN),
            false if is_generated => {
                greatest * (MARGIN + SPARSE_MARGIN / (self.spots.len().max(9) as f32).sqrt())
            }
            false => greatest * MARGIN,
        };
        let error = if is_generated {
            look::error(frame, fine, level, &spots, distance)
        } else {
            distance
        };
        error / frame.scale
    }
}

/// Grows slowly with a mesh, since the worst place is found among its worst few suspects.
fn effort(surface: &Surface) -> f32 {
    let root = (surface.triangle_count() as f32).sqrt();
    root.min(root.sqrt() * 12.0)
}

/// Parts that have gone, doubted by how far they lie from `level`. What was to stand in for one may
/// have gone too.
fn farthest_from(level: &Index, gone: Vec<Suspect>) -> Vec<Suspect> {
    let mut gone = worst(gone, MOST_RANKED_PARTS);
    gone.par_iter_mut().with_min_len(256).for_each(|part| {
        let distance = level.distance_within(part.center, f32::INFINITY, 64, |_| true);
        part.doubt = distance.unwrap_or(f32::INFINITY) + part.radius;
    });
    gone
}

/// The `count` most doubtful of `candidates`, worst first.
fn worst(candidates: impl IntoIterator<Item = Suspect>, count: usize) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    let keep_worst = |suspects: &mut Vec<Suspect>| {
        if suspects.len() > count {
            let least = suspects
                .select_nth_unstable_by(count, |a, b| b.doubt.total_cmp(&a.doubt))
                .1
                .doubt;
            suspects.truncate(count);
            return least;
        }
        0.0
    };
    let mut least = 0.0;
    for candidate in candidates {
        if candidate.doubt > least {
            suspects.push(candidate);
            if suspects.len() > count * 2 {
                least = keep_worst(&mut suspects);
            }
        }
    }
    keep_worst(&mut suspects);
    suspects.sort_by(|a, b| b.doubt.total_cmp(&a.doubt));
    suspects
}
