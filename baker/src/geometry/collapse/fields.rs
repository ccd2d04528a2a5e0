//! Attributes as linear functions of position.
//!
//! Each entry holds the weighted mean of its triangles' functions. How far those stray from their
//! mean is a quadric in position alone, which the point's quadric takes in. So merging two entries
//! costs one squared term a channel, and wherever a point ends up, its best values follow.

use glam::{Vec3A, Vec4};

use super::quadric::{Quadric, Stored};
use crate::geometry::lanes::{Lanes, Vector, each};

const ANY: usize = 0;

/// Entries with equally many channels: `WIDTH` or none, if that is given.
#[derive(Default)]
pub struct Fields<const WIDTH: usize = ANY> {
    width: usize,
    /// By entry and channel: the slope, and in `w` the value at the patch's origin.
    functions: Vec<Vec4>,
    weights: Vec<f32>,
}

impl<const WIDTH: usize> Fields<WIDTH> {
    /// The channels of an entry. A fixed count lets their loops unroll.
    #[inline(always)]
    pub fn width(&self) -> usize {
        if WIDTH == ANY { self.width } else { WIDTH }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.width == 0
    }

    /// With no channels there are no entries either.
    pub fn new(width: usize, count: usize) -> Self {
        let weights = vec![1e-18; if width == 0 { 0 } else { count }];
        Self {
            width,
            functions: vec![Vec4::ZERO; width * count],
            weights,
        }
    }

    pub fn len(&self) -> u32 {
        self.weights.len() as u32
    }

    /// Adds a triangle's slopes, for channels from `first` on, to its corners' entries.
    #[inline(always)]
    pub fn add_slopes<const N: usize>(
        &mut self,
        entries: [u32; 3],
        first: usize,
        slopes: [Vec3A; N],
        weight: f32,
        quadric: &mut Quadric,
    ) {
        slopes
            .iter()
            .for_each(|&slope| quadric.add_slope(slope, weight));
        for entry in entries {
            let start = entry as usize * self.width() + first;
            for (sum, slope) in self.functions[start..start + N].iter_mut().zip(slopes) {
                *sum += (slope * weight).extend(0.0);
            }
        }
    }

    /// Adds the weight that a triangle's slopes were added with.
    #[inline(always)]
    pub fn add_weight(&mut self, entries: [u32; 3], weight: f32) {
        for entry in entries {
            self.weights[entry as usize] += weight;
        }
    }

    /// Completes an entry once its triangles are added: it has `values` at `offset`.
    #[inline(always)]
    pub fn settle(
        &mut self,
        entry: u32,
        offset: Vec3A,
        values: impl Iterator<Item = f32>,
        stored: &mut Stored,
    ) {
        let mut quadric = Quadric::ZERO;
        let weight = self.weights[entry as usize];
        let share = 1.0 / weight;
        let width = self.width();
        for (value, function) in values.zip(&mut self.functions[entry as usize * width..][..width])
        {
            let slope = Vec3A::from_vec4(*function) * share;
            quadric.add_slope(slope, -weight);
            *function = slope.extend(value - slope.dot(offset));
        }
        stored.add_centred(&quadric.store());
    }

    /// Adds the cost of merging each pair of entries to quadrics that are about `offset`.
    #[inline(always)]
    pub fn add_cost(&self, pairs: [[u32; 2]; 4], offset: Lanes, quadric: &mut Quadric<Lanes>) {
        if self.is_empty() {
            return;
        }
        let first = Vec4::from(each!(|lane| self.weights[pairs[lane][0] as usize]));
        let second = Vec4::from(each!(|lane| self.weights[pairs[lane][1] as usize]));
        let weight = first * (second / (first + second));
        let width = self.width();
        let entry =
            |entry: u32| &self.functions[entry as usize * width..(entry as usize + 1) * width];
        let entries = each!(|lane| (entry(pairs[lane][0]), entry(pairs[lane][1])));
        for channel in 0..width {
            let (slope, value) =
                Lanes::with_w(|lane| entries[lane].0[channel] - entries[lane].1[channel]);
            quadric.add_square(slope, slope.dot(offset) + value, weight);
        }
    }

    /// Merges entry `gone` into `kept`.
    #[inline(always)]
    pub fn merge(&mut self, gone: u32, kept: u32) {
        if self.is_empty() {
            return;
        }
        let (gone, kept) = (gone as usize, kept as usize);
        self.weights[kept] += self.weights[gone];
        let share = self.weights[gone] / self.weights[kept];
        let width = self.width();
        for channel in 0..width {
            let other = self.functions[gone * width + channel];
            let function = &mut self.functions[kept * width + channel];
            *function += (other - *function) * share;
        }
    }

    /// An entry's values at `offset`.
    #[inline(always)]
    pub fn values(&self, entry: u32, offset: Vec3A) -> impl Iterator<Item = f32> {
        let width = if self.is_empty() { 0 } else { self.width() };
        self.functions[entry as usize * width..][..width]
            .iter()
            .map(move |function| function.dot(offset.extend(1.0)))
    }
}
