//! Attributes as linear functions of position.
//!
//! Each entry holds the weighted mean of its triangles' functions. How far those stray from their
//! mean is a quadric in position alone, which the point's quadric takes in. So merging two entries
//! costs one squared term a channel, and wherever a point ends up, its best values follow.

use glam::{Vec3A, Vec4};

use super::quadric::Quadric;

/// Entries of `width` channels each.
#[derive(Default)]
pub struct Fields {
    pub width: usize,
    /// By entry and channel: the slope, and in `w` the value at the patch's origin.
    functions: Vec<Vec4>,
    weights: Vec<f32>,
}

impl Fields {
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

    /// Adds a triangle, with the slope of each channel across it, to its corners' entries.
    #[inline(always)]
    pub fn add_triangle(
        &mut self,
        entries: [u32; 3],
        slopes: &[Vec3A],
        weight: f32,
        quadric: &mut Quadric,
    ) {
        slopes
            .iter()
            .for_each(|&slope| quadric.add_slope(slope, weight));
        for entry in entries {
            self.weights[entry as usize] += weight;
            let sums = &mut self.functions[entry as usize * slopes.len()..][..slopes.len()];
            sums.iter_mut()
                .zip(slopes)
                .for_each(|(sum, &slope)| *sum += (slope * weight).extend(0.0));
        }
    }

    /// Completes an entry once its triangles are added: it has `values` at `offset`.
    #[inline(always)]
    pub fn settle(
        &mut self,
        entry: u32,
        offset: Vec3A,
        values: impl Iterator<Item = f32>,
        quadric: &mut Quadric,
    ) {
        let weight = self.weights[entry as usize];
        let share = 1.0 / weight;
        for (value, function) in values.zip(&mut self.functions[entry as usize * self.width..]) {
            let slope = Vec3A::from_vec4(*function) * share;
            quadric.add_slope(slope, -weight);
            *function = slope.extend(value - slope.dot(offset));
        }
    }

    /// Adds the cost of merging two entries to a quadric that is about `offset`.
    #[inline(always)]
    pub fn add_cost(&self, [a, b]: [u32; 2], offset: Vec3A, quadric: &mut Quadric) {
        if self.width == 0 {
            return;
        }
        let (weight_a, weight_b) = (self.weights[a as usize], self.weights[b as usize]);
        let weight = weight_a * (weight_b / (weight_a + weight_b));
        let entry = |entry: u32| &self.functions[entry as usize * self.width..][..self.width];
        for (&of_a, &of_b) in entry(a).iter().zip(entry(b)) {
            let gap = of_a - of_b;
            quadric.add_square(Vec3A::from_vec4(gap), gap.dot(offset.extend(1.0)), weight);
        }
    }

    /// Merges entry `gone` into `kept`.
    #[inline(always)]
    pub fn merge(&mut self, gone: u32, kept: u32) {
        if self.width == 0 {
            return;
        }
        let (gone, kept) = (gone as usize, kept as usize);
        self.weights[kept] += self.weights[gone];
        let share = self.weights[gone] / self.weights[kept];
        for channel in 0..self.width {
            let other = self.functions[gone * self.width + channel];
            let function = &mut self.functions[kept * self.width + channel];
            *function += (other - *function) * share;
        }
    }

    /// An entry's values at `offset`.
    #[inline(always)]
    pub fn values(&self, entry: u32, offset: Vec3A) -> impl Iterator<Item = f32> {
        self.functions[entry as usize * self.width..][..self.width]
            .iter()
            .map(move |function| function.dot(offset.extend(1.0)))
    }
}
