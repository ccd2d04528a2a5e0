//! Keeps a cut-out as dense from afar as it is up close. Averaging pulls the alpha of thin leaves
//! under the threshold, so each mip's alpha is stretched until the same share of it is drawn.

use super::pixels::Pixels;

/// How far from the threshold alphas are kept, so that block compression seldom moves one across.
const MARGIN: f32 = 3.0;

/// The share of an image that a cut-out draws.
#[derive(Clone, Copy)]
pub(super) struct Coverage {
    threshold: u8,
    share: f64,
}

impl Coverage {
    /// Nothing if all of the image is drawn or none of it, as then the same holds for any mip.
    pub fn of(pixels: &Pixels, threshold: u8) -> Option<Self> {
        let drawn = pixels
            .texels
            .iter()
            .filter(|texel| texel[3] >= threshold)
            .count();
        let share = drawn as f64 / pixels.texels.len() as f64;
        (share > 0.0 && share < 1.0).then_some(Self { threshold, share })
    }

    /// A copy of `mip` whose most opaque texels are drawn, and at least one.
    pub fn restore(self, mip: &Pixels) -> Pixels {
        let mut counts = [0; 256];
        mip.texels
            .iter()
            .for_each(|texel| counts[usize::from(texel[3])] += 1);
        // The lowest alpha that is drawn, and how many of the texels with just that alpha are.
        let mut wanted = ((self.share * mip.texels.len() as f64).round() as usize).max(1);
        let mut edge = 255;
        while wanted > counts[edge] {
            wanted -= counts[edge];
            edge -= 1;
        }
        let threshold = f32::from(self.threshold);
        let (lowest_drawn, highest_cut) = (threshold + MARGIN, (threshold - 1.0 - MARGIN).max(0.0));
        let stretched: [u8; 256] = std::array::from_fn(|alpha| match alpha.checked_sub(edge) {
            None => (highest_cut * alpha as f32 / edge as f32) as u8,
            Some(above) => {
                (lowest_drawn + (255.0 - lowest_drawn) * above as f32 / (255 - edge).max(1) as f32)
                    as u8
            }
        });

        let mut restored = mip.clone();
        let mut owed = 0;
        for [.., alpha] in &mut restored.texels {
            // A fine, regular pattern averages to one alpha; those that are drawn are spread evenly.
            let is_on_edge = usize::from(*alpha) == edge;
            *alpha = stretched[usize::from(*alpha)];
            if is_on_edge {
                owed += wanted;
                match owed.checked_sub(counts[edge]) {
                    Some(rest) => owed = rest,
                    None => *alpha = highest_cut as u8,
                }
            }
        }
        restored
    }
}
