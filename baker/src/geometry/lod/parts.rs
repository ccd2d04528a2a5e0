//! Small separate parts, which no collapse can remove.
//!
//! A part that sits on a much larger one drops out. Parts in a crowd, such as leaf cards, are
//! thinned instead: the cheapest is absorbed by a neighbour, which grows to keep the area. Each
//! drop has a cost like a collapse's, so it happens only when collapses have become as dear.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::Vec3A;
use rayon::prelude::*;
use wsg_formats::NONE;

use crate::geometry::{
    collapse::{bucket_of, earliest_bucket},
    equal::{Sets, noise},
    measure::{Changes, Index, Suspect, morton_code},
    surface::{Frame, Surface, Vertex},
};

/// A part's host is at least this many times as large.
const HOST_SIZE: f32 = 4.0;
/// The fewest parts of one primitive that make a crowd, and the fewest that are left of one.
const CROWD: usize = 16;
const LAST_OF_CROWD: usize = 8;
/// What a drop costs beside a collapse that moves as much area as far.
const DROP_WEIGHT: f32 = 0.1;
/// The share of its distance that a drop counts as at its worst.
const DROP_REACH: f32 = 0.5;
const NEVER: u16 = u16::MAX;

#[derive(Clone)]
struct Part {
    min: Vec3A,
    max: Vec3A,
    area_normal: Vec3A,
    area: f32,
    triangles: usize,
    primitive: usize,
    open: bool,
    pinned: bool,
    /// The bucket in which it drops out.
    due: u16,
    /// The part that grows in its place.
    heir: u32,
    /// About how far the surface moves when it goes.
    doubt: f32,
}

impl Part {
    fn center(&self) -> Vec3A {
        (self.min + self.max) / 2.0
    }

    fn radius(&self) -> f32 {
        self.min.distance(self.max) / 2.0
    }

    fn is_card(&self) -> bool {
        self.open && (self.triangles <= 16 || self.area_normal.length() > self.area * 0.5)
    }
}

/// The bucket for moving `area` by `distance`. Equal parts are spread over a few buckets, so that a
/// level can take as many as it needs.
fn drop_bucket(area: f32, distance: f32, mean_area: f32, seed: u32) -> u16 {
    let distance = distance * (1.0 + noise(seed) * 0.4);
    bucket_of(area * distance * distance * DROP_WEIGHT, area)
        .max(earliest_bucket(distance * DROP_REACH, mean_area)) as u16
}

/// A mesh's separate parts, and when each drops out.
#[derive(Default)]
pub struct Parts {
    parts: Vec<Part>,
    /// By the source's point.
    part_of: Vec<u32>,
    /// Of level 0's triangles.
    mean_area: f32,
    /// Thinned parts, in the order in which they go.
    thinned: Vec<u32>,
    /// By the source's point, the bucket in which it drops out; empty if nothing ever does.
    pub due: Vec<u16>,
}

impl Parts {
    /// Numbers the parts of level 0.
    pub fn find(frame: &Frame) -> Self {
        let source = frame.source;
        let mut sets = Sets(source.points.clone());
        for (triangles, start) in source.triangles() {
            for &[a, b, c] in triangles {
                sets.join(start + a, start + b);
                sets.join(start + a, start + c);
            }
        }
        let mut part_of = sets.into_names();
        let mut parts = Vec::new();
        for vertex in 0..part_of.len() {
            if part_of[vertex] as usize == vertex {
                part_of[vertex] = parts.len() as u32;
                parts.push(Part {
                    min: Vec3A::MAX,
                    max: Vec3A::MIN,
                    area_normal: Vec3A::ZERO,
                    area: 0.0,
                    triangles: 0,
                    primitive: source.primitive_of(vertex as u32),
                    open: false,
                    pinned: false,
                    due: NEVER,
                    heir: NONE,
                    doubt: 0.0,
                });
            } else {
                part_of[vertex] = part_of[part_of[vertex] as usize];
            }
        }
        Self {
            parts,
            part_of,
            ..Self::default()
        }
    }

    /// Decides when each part drops out, given level 0.
    pub fn schedule(&mut self, frame: &Frame, level: &Index) {
        if self.parts.len() < 2 {
            return;
        }
        self.measure(frame, level.surface);
        self.mean_area = level.surface.area / level.surface.triangle_count().max(1) as f32;
        let is_small = |part: &Part| {
            !part.pinned && part.triangles > 0 && part.radius() * HOST_SIZE <= frame.size / 2.0
        };
        let mut cards = vec![0; frame.source.primitives.len()];
        self.parts
            .iter()
            .filter(|part| is_small(part) && part.is_card())
            .for_each(|part| cards[part.primitive] += 1);
        let largest = self
            .parts
            .iter()
            .filter(|part| part.triangles > 0)
            .map(Part::radius)
            .fold(0.0, f32::max);
        let host_distance = |part: &Part| {
            let crowded = part.is_card() && cards[part.primitive] >= CROWD;
            if !is_small(part) || crowded || part.radius() * HOST_SIZE > largest {
                return None;
            }
            let is_host = |vertex: u32| {
                self.of(&level.surface.vertices[vertex as usize]).radius()
                    >= part.radius() * HOST_SIZE
            };
            level.distance_within(part.center(), part.radius() * 3.0, 4096, is_host)
        };
        let hosts: Vec<Option<f32>> = self
            .parts
            .par_iter()
            .with_min_len(64)
            .map(host_distance)
            .collect();

        let mut crowds = vec![Vec::new(); cards.len()];
        for ((index, part), host) in (0..).zip(&mut self.parts).zip(hosts) {
            if let Some(distance) = host {
                part.doubt = part.radius() + distance;
                part.due = drop_bucket(part.area, part.doubt, self.mean_area, index);
            } else if is_small(part) {
                crowds[part.primitive].push(index);
            }
        }
        crowds
            .into_iter()
            .filter(|crowd| crowd.len() >= CROWD)
            .for_each(|crowd| self.thin(frame, crowd));
        if self.parts.iter().any(|part| part.due != NEVER) {
            self.due = self
                .part_of
                .iter()
                .map(|&part| self.parts[part as usize].due)
                .collect();
        }
    }

    fn of(&self, vertex: &Vertex) -> &Part {
        &self.parts[self.part_of[vertex.point as usize] as usize]
    }

    fn measure(&mut self, frame: &Frame, surface: &Surface) {
        for vertex in &surface.vertices {
            let part = &mut self.parts[self.part_of[vertex.point as usize] as usize];
            (part.min, part.max) = (
                part.min.min(vertex.position.into()),
                part.max.max(vertex.position.into()),
            );
            part.pinned |= frame.source.pinned[vertex.point as usize];
        }
        for triangle in surface.triangles() {
            let part = &mut self.parts[self.part_of[triangle[0] as usize] as usize];
            let area_normal = surface.area_normal(triangle);
            (part.area_normal, part.area) = (
                part.area_normal + area_normal,
                part.area + area_normal.length(),
            );
            part.triangles += 1;
        }
        frame
            .source
            .rim
            .iter()
            .for_each(|&point| self.parts[self.part_of[point as usize] as usize].open = true);
    }

    /// Merges neighbours along a space-filling curve, cheapest first. A merged part is heavier, so
    /// it waits until those round it have caught up, and the crowd thins evenly.
    fn thin(&mut self, frame: &Frame, mut crowd: Vec<u32>) {
        let low = frame.bounds[0];
        crowd.sort_by_cached_key(|&index| {
            morton_code((self.parts[index as usize].center() - low) / frame.size)
        });
        let centers: Vec<Vec3A> = crowd
            .iter()
            .map(|&index| self.parts[index as usize].center())
            .collect();
        let mut areas: Vec<f32> = crowd
            .iter()
            .map(|&index| self.parts[index as usize].area)
            .collect();
        let shapes: Vec<f32> = crowd
            .iter()
            .map(|&index| &self.parts[index as usize])
            .map(|part| part.radius() / part.area.sqrt().max(1e-9))
            .collect();
        // The slots before and after each, among those that are left.
        let mut links: Vec<[usize; 2]> = (0..crowd.len())
            .map(|slot| [slot.wrapping_sub(1), slot + 1])
            .collect();
        let mean_area = self.mean_area;
        let price = |slot: usize, links: &[[usize; 2]], areas: &[f32]| {
            let along = |way: usize| {
                let step = move |&at: &usize| {
                    links[at][way]
                        .checked_add(0)
                        .filter(|&next| next < links.len())
                };
                std::iter::successors(step(&slot), step).take(3)
            };
            let radius = |slot: usize| shapes[slot] * areas[slot].sqrt();
            let burden = |other: usize| {
                centers[slot].distance_squared(centers[other]) * (areas[slot] + areas[other])
            };
            let heir = along(0)
                .chain(along(1))
                .min_by(|&a, &b| burden(a).total_cmp(&burden(b)))?;
            let distance =
                centers[slot].distance(centers[heir]) + radius(slot).max(radius(heir)) * 0.7;
            Some((
                drop_bucket(areas[slot], distance, mean_area, crowd[slot]),
                heir,
                distance,
            ))
        };
        let first_price = |slot: usize| Some(Reverse((price(slot, &links, &areas)?.0, slot)));
        let mut queue: BinaryHeap<_> = (0..crowd.len()).filter_map(first_price).collect();
        while queue.len() > LAST_OF_CROWD
            && let Some(Reverse((bucket, slot))) = queue.pop()
            && let Some((now, heir, distance)) = price(slot, &links, &areas)
        {
            if now > bucket {
                queue.push(Reverse((now, slot)));
                continue;
            }
            let part = &mut self.parts[crowd[slot] as usize];
            (part.due, part.heir, part.doubt) = (bucket, crowd[heir], distance);
            self.thinned.push(crowd[slot]);
            areas[heir] += areas[slot];
            let [before, after] = links[slot];
            links
                .get_mut(before)
                .into_iter()
                .for_each(|link| link[1] = after);
            links
                .get_mut(after)
                .into_iter()
                .for_each(|link| link[0] = before);
        }
    }

    /// The area of `surface` once it is regrown.
    pub fn area(&self, surface: &Surface, limit: usize) -> f32 {
        let thinned = self
            .thinned
            .iter()
            .map(|&index| &self.parts[index as usize]);
        surface.area
            + thinned
                .filter(|part| usize::from(part.due) < limit)
                .map(|part| part.area)
                .sum::<f32>()
    }

    /// `surface` with each heir grown to the area of all that it absorbed under `limit`, if any
    /// has; and the places where parts have gone or grown.
    pub fn regrow(
        &self,
        frame: &Frame,
        surface: &Surface,
        limit: usize,
    ) -> (Option<Surface>, Changes) {
        let is_gone = |part: &&Part| usize::from(part.due) < limit;
        let suspect = |part: &Part, growth: f32, doubt: f32| Suspect {
            center: part.center(),
            radius: part.radius() * growth,
            doubt,
        };
        let gone: Vec<Suspect> = self
            .parts
            .iter()
            .filter(is_gone)
            .map(|part| suspect(part, 1.0, part.doubt))
            .collect();
        if !self
            .parts
            .iter()
            .filter(is_gone)
            .any(|part| part.heir != NONE)
        {
            return (
                None,
                Changes {
                    gone,
                    grown: Vec::new(),
                },
            );
        }
        let mut areas: Vec<f32> = self.parts.iter().map(|part| part.area).collect();
        for &index in self
            .thinned
            .iter()
            .filter(|&&index| is_gone(&&self.parts[index as usize]))
        {
            areas[self.parts[index as usize].heir as usize] +=
                std::mem::take(&mut areas[index as usize]);
        }
        let growth: Vec<f32> = areas
            .iter()
            .zip(&self.parts)
            .map(|(area, part)| {
                (area / part.area.max(f32::MIN_POSITIVE))
                    .sqrt()
                    .clamp(1.0, 1e3)
            })
            .collect();
        let grown = self
            .parts
            .iter()
            .zip(&growth)
            .filter(|&(_, &growth)| growth > 1.0);
        let grown = grown
            .map(|(part, &growth)| suspect(part, growth, part.radius() * (growth - 1.0)))
            .collect();
        let grow = |vertex: &Vertex| {
            let (center, growth) = (
                self.of(vertex).center(),
                growth[self.part_of[vertex.point as usize] as usize],
            );
            let position = Vec3A::from(vertex.position);
            Vertex {
                position: (position + (position - center) * (growth - 1.0)).into(),
                ..*vertex
            }
        };
        (
            Some(surface.with_vertices(frame, surface.vertices.iter().map(grow).collect())),
            Changes { gone, grown },
        )
    }
}
