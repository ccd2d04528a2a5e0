//! Images at other sizes.

use glam::Vec4;

use super::pixels::{Pixels, Space};

/// Shrinks by the mean over each new texel's area, and enlarges by a Catmull-Rom spline.
pub(super) fn resize(source: &Pixels, size: [usize; 2], space: impl Space) -> Pixels {
    if source.size() == size.map(|side| side * 2) {
        return Pixels::from_rows(size, |y, row| {
            let [upper, lower] = [0, 1].map(|step| source.row(y * 2 + step).as_chunks::<2>().0);
            for ((texel, &[a, b]), &[c, d]) in row.iter_mut().zip(upper).zip(lower) {
                *texel = space.mean([a, b, c, d]);
            }
        });
    }
    let (across, down) = (taps(source.width, size[0]), taps(source.height, size[1]));
    Pixels::from_rows(size, |y, row| {
        let mut sums = vec![Vec4::ZERO; source.width];
        for &(from, weight) in &down[y] {
            for (sum, &texel) in sums.iter_mut().zip(source.row(from)) {
                *sum += space.load(texel) * weight;
            }
        }
        for (texel, taps) in row.iter_mut().zip(&across) {
            *texel = space.store(taps.iter().map(|&(from, weight)| sums[from] * weight).sum());
        }
    })
}

/// For each new texel along an axis, the old ones that make it up and their weights.
fn taps(old: usize, new: usize) -> Vec<Vec<(usize, f32)>> {
    let step = old as f64 / new as f64;
    let by_area = |index: usize| {
        let (start, end) = (index as f64 * step, (index + 1) as f64 * step);
        let overlap = |from: usize| end.min(from as f64 + 1.0) - start.max(from as f64);
        let covered = start as usize..old.min(end.ceil() as usize);
        covered
            .map(|from| (from, (overlap(from) / step) as f32))
            .collect()
    };
    let by_spline = |index: usize| {
        let center = (index as f64 + 0.5) * step - 0.5;
        let tap = |offset: f64| {
            let from = center.floor() + offset;
            let weight = match (from - center).abs() {
                x @ ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
                x => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            };
            ((from as usize).min(old - 1), weight as f32)
        };
        [-1.0, 0.0, 1.0, 2.0].map(tap).into()
    };
    (0..new)
        .map(|index| {
            if new <= old {
                by_area(index)
            } else {
                by_spline(index)
            }
        })
        .collect()
}
