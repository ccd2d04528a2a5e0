//! From specular-glossiness to metallic-roughness.
//!
//! A metallic-roughness surface of colour `c` and metalness `m` has the diffuse colour
//! `c (1 - 0.04) (1 - m)` and the specular colour `mix(0.04, c, m)`. Equating the brightness of
//! each with the source's gives a quadratic in `m`.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

/// The share of light that a non-metal reflects head on.
const DIELECTRIC: f32 = 0.04;

/// A specular-glossiness surface, in linear colour.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Specular {
    /// With alpha.
    pub diffuse: Vec4,
    /// With glossiness.
    pub specular: Vec4,
}

impl Specular {
    /// Whether it is no metal, whatever its diffuse colour.
    pub fn is_dielectric(&self) -> bool {
        brightness(self.specular.truncate()) <= DIELECTRIC * 1.001
    }

    /// The base colour, then roughness and metalness.
    pub fn to_metallic_roughness(self) -> (Vec4, [f32; 2]) {
        let specular = self.specular.truncate();
        let diffuse = self.diffuse.truncate() * (1.0 - specular.max_element()) / (1.0 - DIELECTRIC);
        let b = brightness(diffuse) + brightness(specular) - 2.0 * DIELECTRIC;
        let c = DIELECTRIC - brightness(specular);
        let root = ((b * b - 4.0 * DIELECTRIC * c).max(0.0).sqrt() - b) / (2.0 * DIELECTRIC);
        let metallic = if self.is_dielectric() {
            0.0
        } else {
            root.clamp(0.0, 1.0)
        };

        let from_diffuse = diffuse / (1.0 - metallic).max(1e-4);
        let from_specular = (specular - DIELECTRIC * (1.0 - metallic)) / metallic.max(1e-4);
        let color = from_diffuse
            .lerp(from_specular, metallic * metallic)
            .clamp(Vec3::ZERO, Vec3::ONE);
        (
            color.extend(self.diffuse.w),
            [1.0 - self.specular.w, metallic],
        )
    }
}

fn brightness(color: Vec3) -> f32 {
    color.dot(Vec3::new(0.2126, 0.7152, 0.0722))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surface_made_from_metallic_roughness_converts_back() {
        for metallic in [0.0, 0.3, 0.8, 1.0] {
            let color = Vec3::new(0.9, 0.6, 0.2);
            let specular = Vec3::splat(DIELECTRIC).lerp(color, metallic);
            let diffuse =
                color * (1.0 - DIELECTRIC) * (1.0 - metallic) / (1.0 - specular.max_element());
            let source = Specular {
                diffuse: diffuse.extend(0.5),
                specular: specular.extend(0.75),
            };
            let (base, [roughness, found]) = source.to_metallic_roughness();
            assert!(
                base.abs_diff_eq(color.extend(0.5), 1e-3),
                "{metallic}: {base}"
            );
            assert!(
                (found - metallic).abs() < 1e-3 && roughness == 0.25,
                "{metallic}: {found}"
            );
        }
    }
}
