//! The materials, and their tiny textures. Most are grey, and take their colour from the vertices.

use image::ImageFormat;
use wsg_bake::{Model, SourceImage};
use wsg_runtime::{
    formats::{AlphaMode, Geometry, Label, Material, Slot},
    glam::{Vec2, Vec3, vec2, vec3},
};

use crate::modelling::{hash, picture, ramp};

const SIDE: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub enum Paint {
    Soil,
    Leaves,
    Bricks,
    Cloth,
    Water,
    Grass,
    Flowers,
}

impl Paint {
    const ALL: [Self; 7] = [
        Self::Soil,
        Self::Leaves,
        Self::Bricks,
        Self::Cloth,
        Self::Water,
        Self::Grass,
        Self::Flowers,
    ];

    /// A model with no meshes yet, whose materials are the paints in order.
    pub fn model() -> Model {
        let mut model = Model::default();
        for paint in Self::ALL {
            let label = Label::named(format!("{paint:?}"));
            let file = picture([SIDE; 2], ImageFormat::Png, |uv| paint.texel(uv));
            let mut material = Material::default();
            material.textures[Slot::BaseColor as usize].image = paint as u32;
            material.alpha_mode = match paint {
                Self::Water => AlphaMode::Blend,
                Self::Grass | Self::Flowers => AlphaMode::Mask,
                _ => AlphaMode::Opaque,
            } as u32;
            model.images.push(SourceImage::new(label, file));
            model.scene.materials.push(material);
        }
        model
    }

    /// Covers a shape in a linear colour. Alpha is how much of an instance's tint it takes.
    pub fn on(self, shape: Geometry, color: [f32; 4]) -> Geometry {
        Geometry {
            material: self as u32,
            colors: vec![color; shape.positions.len()],
            ..shape
        }
    }

    fn texel(self, uv: Vec2) -> (Vec3, f32) {
        let grain = |cells: Vec2| hash((uv * cells).as_ivec2().extend(self as i32));
        let speckle =
            (grain(Vec2::splat(32.0)) + grain(Vec2::splat(16.0)) + grain(Vec2::splat(8.0))) / 3.0;
        let grey = |shade| (Vec3::splat(shade), 1.0);
        match self {
            Self::Soil => grey(0.68 + 0.36 * speckle),
            Self::Leaves => grey(0.5 + 0.65 * speckle),
            Self::Cloth => grey(0.85 + 0.15 * grain(Vec2::splat(4.0))),
            Self::Bricks => {
                let place = uv * vec2(4.0, 8.0) + Vec2::X * ((uv.y * 8.0).floor() * 0.5);
                let is_mortar = place.fract().cmplt(vec2(0.125, 0.25)).any();
                let brick = 0.7 + 0.2 * hash((place.as_ivec2() % 4).extend(0)) + 0.1 * speckle;
                grey(if is_mortar { 0.55 } else { brick })
            }
            Self::Water => {
                let crest = ramp(0.6, 1.0, grain(vec2(8.0, 16.0)) * 0.7 + 0.4 * speckle);
                (
                    vec3(0.16, 0.45, 0.68).lerp(vec3(0.7, 0.88, 0.95), crest),
                    0.75,
                )
            }
            Self::Grass => blades(uv, 11),
            Self::Flowers => {
                let heads = [vec2(0.2, 0.4), vec2(0.5, 0.16), vec2(0.8, 0.34)];
                let nearest = heads
                    .map(|head| head.distance(uv))
                    .into_iter()
                    .fold(1.0, f32::min);
                let is_stem = heads
                    .iter()
                    .any(|head| (uv.x - head.x).abs() < 0.03 && uv.y > head.y);
                match nearest {
                    ..0.045 => (vec3(1.0, 0.8, 0.2), 1.0),
                    ..0.13 => (Vec3::ONE, 1.0),
                    _ if is_stem => (vec3(0.25, 0.5, 0.15), 1.0),
                    _ => blades(vec2(uv.x, uv.y * 2.0 - 1.0), 6),
                }
            }
        }
    }
}

/// A tuft that fans out from the bottom of the picture.
fn blades(uv: Vec2, count: i32) -> (Vec3, f32) {
    let up = 1.0 - uv.y;
    let covers = |blade: &i32| {
        let lean = (*blade as f32 + 0.5) / count as f32 - 0.5;
        let left = 0.5 + 0.45 * hash([*blade, 0, 0].into()) - up;
        (uv.x - 0.5 - lean * (0.45 + 0.55 * up * up)).abs() < 0.065 * left
    };
    let color = vec3(0.22, 0.44, 0.14).lerp(vec3(0.68, 0.8, 0.3), up.min(1.0));
    (color, f32::from((0..count).any(|blade| covers(&blade))))
}
