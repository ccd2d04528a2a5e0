//! One round of collapses over all tiles, under one cost limit.
//!
//! Some tiles, spread over the mesh, go first and find the limit. The others run straight to it
//! and are finished at once, which keeps them in the cache and memory low. They go in two waves,
//! and the second's limit makes up for the first's. Then the leaders go on until the count is exact.

use glam::Vec2;
use rayon::prelude::*;
use wsg_formats::{Geometry, NONE};

use crate::geometry::{
    collapse::{BUCKETS, KEPT, Patch, Piece, Round},
    equal::noise,
    surface::{Frame, Surface},
    tiles::{Tile, concat_with},
};

/// At least this many tiles go first, and at least one in [`WIDEST_STRIDE`].
const LEADERS: usize = 4;
const WIDEST_STRIDE: usize = 16;
/// One in this many of the others waits for the second wave.
const LATE: usize = 3;
/// How many buckets further the leaders may go to make up the count; another round does the rest.
const CATCH_UP_BUCKETS: usize = 24;
/// What a texture's slide counts beside a move of the surface.
const UV_WEIGHT: f32 = 1.0;
/// The edge lengths that a change from black to white counts as.
const COLOR_WEIGHT: f32 = 2.0;

/// The result of a round.
pub struct Reduced {
    pub surface: Surface,
    /// Parts due in buckets under this have dropped out.
    pub limit: usize,
}

/// Reduces `surface` to `target` triangles, or as near as it safely can.
pub fn reduce(frame: &Frame, surface: &Surface, due: &[u16], target: usize) -> Reduced {
    let mut locked = frame.source.pinned.clone();
    for &vertex in surface
        .tiles
        .iter()
        .flat_map(|tile| &tile.vertices[tile.own..])
    {
        locked[surface.vertices[vertex as usize].point as usize] = true;
    }
    let mean_area = surface.area / surface.triangle_count().max(1) as f32;
    let round = Round {
        mean_area,
        frame,
        surface,
        locked,
        paint_scales: paint_scales(frame, mean_area.sqrt()),
        due,
    };
    let total = surface.triangle_count();
    let excess = total.saturating_sub(target);

    let stride = (surface.tiles.len() / LEADERS).clamp(1, WIDEST_STRIDE);
    let (first, others): (Vec<_>, Vec<_>) = surface
        .tiles
        .iter()
        .enumerate()
        .partition(|(index, _)| index % stride == stride / 2);
    let mut leaders = Leaders {
        patches: first
            .par_iter()
            .map(|(_, tile)| Patch::new(&round, tile))
            .collect(),
        limit: 0,
    };
    let mut pieces: Vec<(usize, Piece)> = Vec::new();
    let mut end = BUCKETS;
    let mut removed = 0;
    let size = |tiles: &[(usize, &Tile)]| {
        tiles
            .iter()
            .map(|(_, tile)| tile.triangles.len())
            .sum::<usize>() as f64
    };
    let (late, early): (Vec<_>, Vec<_>) = others.iter().partition(|&&(index, _)| {
        others.len() >= 4 * LATE && noise(index as u32) * (LATE as f32) < 1.0
    });
    // What the tiles to come will remove for each triangle that the leaders do.
    let (mut seen, mut pace) = (size(&first), size(&others) / size(&first).max(1.0));
    for wave in [&early, &late].into_iter().filter(|wave| !wave.is_empty()) {
        let limit = leaders.limit_for(excess.saturating_sub(removed), pace, end);
        let follow = |&(index, tile)| {
            let mut patch = Patch::new(&round, tile);
            patch.advance(limit, usize::MAX);
            (index, patch.finish())
        };
        pieces.par_extend(wave.par_iter().with_max_len(1).map(follow));
        let lost = |(index, piece): &(usize, Piece)| {
            surface.tiles[*index].triangles.len() - piece.triangles.len()
        };
        removed = pieces.iter().map(lost).sum();
        seen += size(wave);
        let led = leaders.removed_under(limit).max(1) as f64;
        pace = (removed as f64 + led) / seen * size(&late) / led;
        end = end.min(limit + CATCH_UP_BUCKETS);
    }
    leaders.remove(excess.saturating_sub(removed), end);

    pieces.par_extend(
        first
            .par_iter()
            .zip(leaders.patches)
            .map(|(&(index, _), patch)| (index, patch.finish())),
    );
    pieces.sort_by_key(|&(index, _)| index);
    let pieces: Vec<Piece> = pieces.into_iter().map(|(_, piece)| piece).collect();
    Reduced {
        surface: join(&round, pieces, leaders.limit),
        limit: leaders.limit,
    }
}

/// The tiles that advance together.
struct Leaders<'a> {
    patches: Vec<Patch<'a>>,
    /// The bucket after the last that was begun.
    limit: usize,
}

impl Leaders<'_> {
    /// The highest limit, up to `end`, at which no more than `wanted` triangles go, if other tiles
    /// remove `pace` for each that the leaders remove under it.
    fn limit_for(&mut self, wanted: usize, pace: f64, end: usize) -> usize {
        self.remove((wanted as f64 / (1.0 + pace)) as usize, end);
        let left = wanted.saturating_sub(self.removed_under(BUCKETS)) as f64;
        let fits = |&limit: &usize| self.removed_under(limit) as f64 * pace <= left;
        (0..self.limit).rfind(fits).unwrap_or(0)
    }

    fn removed_under(&self, end: usize) -> usize {
        self.patches
            .iter()
            .map(|patch| patch.removed_under(end))
            .sum()
    }

    /// Goes on until `wanted` triangles are removed in all, or the limit is `end`.
    fn remove(&mut self, wanted: usize, end: usize) {
        let mut from = self.limit.saturating_sub(1);
        while from < end {
            let mut left = wanted.saturating_sub(self.patches.iter().map(Patch::removed).sum());
            if left == 0 {
                return;
            }
            // Few of the edges that wait collapse: most have grown dearer, or are gone.
            let (mut to, mut waiting) = (from, 0);
            while to < end && (to == from || waiting <= left) {
                waiting += self
                    .patches
                    .iter()
                    .map(|patch| patch.waiting(to))
                    .sum::<usize>();
                to += 1;
            }
            to -= usize::from(waiting > left && to > from + 1);
            let count = self.patches.len();
            if left > 64 * count {
                self.patches
                    .par_iter_mut()
                    .for_each(|patch| patch.advance(to, patch.removed() + left.div_ceil(count)));
            } else {
                for patch in &mut self.patches {
                    let before = patch.removed();
                    patch.advance(to, before + left);
                    left = left.saturating_sub(patch.removed() - before);
                }
            }
            self.limit = self.limit.max(to);
            from = (from..to)
                .find(|&bucket| self.patches.iter().any(|patch| patch.waiting(bucket) > 0))
                .unwrap_or(to);
        }
    }
}

/// Joins the pieces at the vertices that they kept, without the parts due under `limit`.
fn join(round: &Round, pieces: Vec<Piece>, limit: usize) -> Surface {
    let old = round.surface;
    let mut shared = Piece::default();
    let mut slots = vec![
        NONE;
        if pieces.iter().all(|piece| piece.kept.is_empty()) {
            0
        } else {
            old.vertices.len()
        }
    ];
    for &(index, doubt, reach) in pieces.iter().flat_map(|piece| &piece.kept) {
        let slot = &mut slots[index as usize];
        if *slot == NONE {
            *slot = shared.vertices.len() as u32;
            shared.vertices.push(old.vertices[index as usize]);
            shared.paint.extend(old.paint(index));
        }
        let vertex = &mut shared.vertices[*slot as usize];
        (vertex.doubt, vertex.reach) = (vertex.doubt.max(doubt), vertex.reach.max(reach));
    }
    let pieces: Vec<Piece> = [shared].into_iter().chain(pieces).collect();
    let counts = pieces.iter().map(|piece| piece.vertices.len() as u32);
    let starts: Vec<u32> = counts
        .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
        .collect();
    let vertices = concat_with(
        &pieces,
        |piece| piece.vertices.len(),
        |_, piece, run| run.copy_from_slice(&piece.vertices),
    );
    let paint = concat_with(
        &pieces,
        |piece| piece.paint.len(),
        |_, piece, run| run.copy_from_slice(&piece.paint),
    );
    let mut triangles = concat_with(
        &pieces,
        |piece| piece.triangles.len(),
        |index, piece, run: &mut [[u32; 3]]| {
            for (joined, &vertex) in run
                .as_flattened_mut()
                .iter_mut()
                .zip(piece.triangles.as_flattened())
            {
                *joined = if vertex & KEPT == 0 {
                    starts[index] + vertex
                } else {
                    slots[piece.kept[(vertex ^ KEPT) as usize].0 as usize]
                };
            }
        },
    );
    drop(pieces);
    if !round.due.is_empty() {
        triangles.retain(|triangle| {
            usize::from(round.due[vertices[triangle[0] as usize].point as usize]) >= limit
        });
    }
    Surface::new(round.frame, vertices, paint, &triangles, old.rounds + 1)
}

/// By primitive and paint channel, the distance that a change of one counts as. For a UV that is
/// how far the texture slides; for a colour, a few edge lengths.
fn paint_scales(frame: &Frame, edge_length: f32) -> Vec<f32> {
    let scales = |geometry: &Geometry| {
        let uv = [0, 1].map(|set| (uv_length(geometry, set) * frame.scale).min(frame.size * 16.0));
        let by_kind = [
            uv[0] * UV_WEIGHT,
            uv[1] * UV_WEIGHT,
            edge_length * COLOR_WEIGHT,
        ]
        .map(|scale| scale.max(1e-9));
        by_kind
            .into_iter()
            .zip(frame.paint_widths)
            .flat_map(|(scale, width)| std::iter::repeat_n(scale, width))
    };
    frame.source.primitives.iter().flat_map(scales).collect()
}

/// The typical distance on a primitive over which a UV set changes by one.
fn uv_length(geometry: &Geometry, set: usize) -> f32 {
    let uvs = &geometry.uvs[set];
    let count = if uvs.is_empty() {
        0
    } else {
        geometry.triangle_count()
    };
    let (mut distance, mut change) = (0.0, f32::MIN_POSITIVE);
    for triangle in geometry
        .indices
        .chunks_exact(3)
        .take(count)
        .step_by(count / 1024 + 1)
    {
        for (a, b) in
            [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (triangle[a] as usize, triangle[b] as usize))
        {
            distance +=
                glam::Vec3::from(geometry.positions[a]).distance(geometry.positions[b].into());
            change += Vec2::from(uvs[a]).distance(uvs[b].into());
        }
    }
    distance / change
}
