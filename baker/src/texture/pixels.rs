//! Decoded images, and the spaces in which their texels can be averaged.

use std::sync::LazyLock;

use glam::{Vec3A, Vec4};
use rayon::prelude::*;

pub(super) type Texel = [u8; 4];

/// Fewer texels than this are not worth sharing among threads.
pub(super) const PARALLEL_TEXELS: usize = 1 << 14;

/// RGBA texels, row by row.
#[derive(Clone)]
pub(super) struct Pixels {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<Texel>,
}

impl Pixels {
    /// Fills each row, in parallel, given its number.
    pub fn from_rows(
        [width, height]: [usize; 2],
        fill: impl Fn(usize, &mut [Texel]) + Sync,
    ) -> Self {
        let mut texels = vec![[0; 4]; width * height];
        let rows = texels
            .par_chunks_mut(width)
            .with_min_len(PARALLEL_TEXELS.div_ceil(width));
        rows.enumerate().for_each(|(y, row)| fill(y, row));
        Self {
            width,
            height,
            texels,
        }
    }

    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub fn row(&self, y: usize) -> &[Texel] {
        &self.texels[y * self.width..][..self.width]
    }
}

/// Turns texels into values whose weighted mean looks like them from afar, and back.
pub(super) trait Space: Copy + Sync {
    fn load(self, texel: Texel) -> Vec4;
    fn store(self, value: Vec4) -> Texel;

    #[inline]
    fn mean(self, [a, b, c, d]: [Texel; 4]) -> Texel {
        if [a, b, c] == [b, c, d] {
            return a;
        }
        self.store((self.load(a) + self.load(b) + self.load(c) + self.load(d)) * 0.25)
    }
}

/// Four independent fractions.
#[derive(Clone, Copy)]
pub(super) struct Linear;

impl Space for Linear {
    #[inline]
    fn load(self, texel: Texel) -> Vec4 {
        Vec4::from(texel.map(f32::from)) * (1.0 / 255.0)
    }

    #[inline]
    fn store(self, value: Vec4) -> Texel {
        round(value, Vec4::splat(255.0)).map(|channel| channel as u8)
    }

    #[inline]
    fn mean(self, texels: [Texel; 4]) -> Texel {
        // Two channels at a time, each with a byte of room above it.
        const LANES: u32 = 0x00ff_00ff;
        let words = texels.map(u32::from_le_bytes);
        let mean = |shift: u32| {
            (words
                .iter()
                .fold(0x0002_0002, |sum, word| sum + (word >> shift & LANES))
                >> 2)
                & LANES
        };
        (mean(0) | mean(8) << 8).to_le_bytes()
    }
}

/// Makes a normal map's texel a unit vector. It has no branch, so that loops over it vectorise.
#[inline]
pub(super) fn normalize(texel: Texel) -> Texel {
    let word = u32::from_le_bytes(texel);
    let [x, y, z] = [0, 8, 16].map(|shift| (word >> shift & 0xff) as i32 as f32 - 127.5);
    let flat = x * x + y * y;
    // Only x and y reach the GPU. A map without a usable z is read as the shader will read it.
    let implied = 127.5 * 127.5 - flat;
    let z_squared = if z > 2.0 {
        z * z
    } else if implied > 0.0 {
        implied
    } else {
        0.0
    };
    let scale = 127.5 / (flat + z_squared).sqrt();
    let [x, y, z] =
        [x, y, z_squared.sqrt()].map(|value| (value * scale + 127.5 + ROUNDER).to_bits() & 0xff);
    (x | y << 8 | z << 16 | 0xff00_0000).to_le_bytes()
}

/// sRGB colour with alpha.
#[derive(Clone, Copy)]
pub(super) struct Srgb {
    tables: &'static SrgbTables,
    /// Whether colours count by their alpha, so that those of unseen texels do not bleed.
    is_weighted: bool,
}

/// Leaves a wholly transparent area its colour.
const LEAST_WEIGHT: f32 = 1.0 / 4096.0;
/// Enough for the darkest sRGB values to have several steps each.
const LINEAR_STEPS: usize = 1 << 14;

struct SrgbTables {
    to_linear: [f32; 256],
    from_linear: [u8; LINEAR_STEPS],
}

impl Srgb {
    pub fn new(is_weighted: bool) -> Self {
        static TABLES: LazyLock<SrgbTables> = LazyLock::new(|| {
            let linear = |byte: f64| match byte / 255.0 {
                dark @ ..=0.04045 => dark / 12.92,
                light => ((light + 0.055) / 1.055).powf(2.4),
            };
            let upper_ends: [f64; 255] =
                std::array::from_fn(|byte| linear(byte as f64 + 0.5) * (LINEAR_STEPS - 1) as f64);
            SrgbTables {
                to_linear: std::array::from_fn(|byte| linear(byte as f64) as f32),
                from_linear: std::array::from_fn(|step| {
                    upper_ends.partition_point(|&end| end < step as f64) as u8
                }),
            }
        });
        Self {
            tables: &TABLES,
            is_weighted,
        }
    }
}

impl Space for Srgb {
    #[inline]
    fn load(self, [r, g, b, a]: Texel) -> Vec4 {
        let color = Vec3A::from([r, g, b].map(|byte| self.tables.to_linear[usize::from(byte)]));
        let alpha = f32::from(a) * (1.0 / 255.0);
        if self.is_weighted {
            color * (alpha + LEAST_WEIGHT)
        } else {
            color
        }
        .extend(alpha)
    }

    #[inline]
    fn store(self, mut value: Vec4) -> Texel {
        if self.is_weighted {
            value = (Vec3A::from_vec4(value) / (value.w.max(0.0) + LEAST_WEIGHT)).extend(value.w);
        }
        let [r, g, b, a] = round(value, Vec3A::splat((LINEAR_STEPS - 1) as f32).extend(255.0));
        let [r, g, b] = [r, g, b].map(|step| self.tables.from_linear[step as usize % LINEAR_STEPS]);
        [r, g, b, a as u8]
    }
}

/// Adding this leaves a rounded value in a float's low bits. Unlike `as`, it vectorises.
const ROUNDER: f32 = (1 << 23) as f32;

/// Fractions as whole numbers up to `one`.
#[inline]
fn round(fractions: Vec4, one: Vec4) -> [u16; 4] {
    let shifted = fractions.max(Vec4::ZERO).min(Vec4::ONE) * one + ROUNDER;
    shifted.to_array().map(|value| value.to_bits() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_survives_a_mean_with_itself() {
        for (byte, alpha) in (0..=255).flat_map(|byte| [(byte, 0), (byte, 7), (byte, 255)]) {
            let texel = [byte, 255 - byte, byte / 2, alpha];
            assert_eq!(Linear.mean([texel; 4]), texel);
            assert_eq!(Linear.store(Linear.load(texel)), texel);
            assert_eq!(Srgb::new(false).mean([texel; 4]), texel);
            assert_eq!(Srgb::new(true).mean([texel; 4]), texel);
        }
    }
}
