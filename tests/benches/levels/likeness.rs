//! How like level 0 a level looks, drawn at the nearest distance at which the runtime would choose it.

use std::error::Error;

use glam::{Affine3A, Vec3};
use image::{Rgba, RgbaImage, imageops};
use wsg_formats::{Asset, LevelData, MeshData, world_transforms};
use wsg_runtime::{Camera, Gpu, LodSettings, Projection, Renderer, Scene, Transform, wgpu};
use wsg_tests::recipe;

pub type Outcome<T> = Result<T, Box<dyn Error>>;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const FIELD_OF_VIEW: f32 = std::f32::consts::FRAC_PI_3;
/// Samples along each side of a pixel.
const SAMPLES: u32 = 4;

/// Each placed mesh, with its transform.
pub fn placements<'a>(asset: &'a Asset) -> impl Iterator<Item = (&'a MeshData<'a>, Affine3A)> {
    let placed = asset
        .nodes
        .iter()
        .zip(world_transforms(&asset.nodes, &asset.floats));
    placed.filter_map(|(node, world)| Some((asset.meshes.get(node.mesh as usize)?, world)))
}

/// A mesh's level, or its coarsest.
pub fn level_of<'a>(mesh: &'a MeshData, level: usize) -> &'a LevelData<'a> {
    &mesh.levels[level.min(mesh.levels.len() - 1)]
}

/// `asset` with the recipe's levels, of the same sizes, in place of its own.
pub fn with_recipe_levels<'a>(asset: &Asset<'a>) -> Outcome<Asset<'a>> {
    let mut peer = asset.clone();
    for mesh in &mut peer.meshes {
        let mut primitives = mesh.levels[0].unpack(mesh.targets.len());
        primitives
            .iter_mut()
            .filter(|geometry| {
                geometry.triangle_count() > 0
                    && geometry.influences.is_empty()
                    && geometry.targets.is_empty()
            })
            .for_each(|geometry| *geometry = recipe::remap(geometry));
        let counts: Vec<usize> = primitives
            .iter()
            .map(|geometry| geometry.triangle_count())
            .collect();
        let total = mesh.levels[0].triangle_count() as usize;
        for level in &mut mesh.levels[1..] {
            for (geometry, count) in primitives
                .iter_mut()
                .zip(&counts)
                .filter(|(_, count)| **count > 0)
            {
                geometry.indices = recipe::simplify_to_size(
                    geometry,
                    count * level.triangle_count() as usize / total,
                );
            }
            *level = LevelData::pack(&primitives, level.error)?;
        }
    }
    Ok(peer)
}

/// Draws assets on a screen of one size.
pub struct Studio {
    gpu: Gpu,
    renderer: Renderer,
    size: [u32; 2],
}

impl Studio {
    pub fn new(size: [u32; 2]) -> Outcome<Self> {
        let gpu = pollster::block_on(Gpu::headless())?;
        let mut renderer = Renderer::new(&gpu, FORMAT)?;
        renderer.settings.shadows = None;
        Ok(Self {
            renderer,
            gpu,
            size,
        })
    }

    /// The nearest camera from which the error of `level` is under a pixel on every mesh.
    pub fn camera(&self, asset: &Asset, level: usize) -> Camera {
        let pixels_per_radian = self.size[1] as f32 / 2.0 / (FIELD_OF_VIEW / 2.0).tan();
        let keep_out = |(mesh, world): (&MeshData, Affine3A)| {
            let stretch = Vec3::AXES
                .map(|axis| world.transform_vector3(axis).length())
                .into_iter()
                .fold(0.0, f32::max);
            let radius = mesh.sphere.radius * stretch;
            (
                world.transform_point3(mesh.sphere.center.into()),
                radius,
                radius + level_of(mesh, level).error * stretch * pixels_per_radian,
            )
        };
        let balls: Vec<(Vec3, f32, f32)> = placements(asset).map(keep_out).collect();
        let target = balls
            .iter()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(Vec3::ZERO, |ball| ball.0);
        let back = Vec3::new(0.5, 0.4, 0.8).normalize();
        let exit = |&(center, _, reach): &(Vec3, f32, f32)| {
            let along = (center - target).dot(back);
            along
                + (reach * reach - (center - target).reject_from(back).length_squared())
                    .max(0.0)
                    .sqrt()
        };
        let distance = balls.iter().map(exit).fold(1e-6, f32::max);
        let lens = Projection::Perspective {
            y_fov: FIELD_OF_VIEW,
            near: distance / 1e3,
            far: f32::INFINITY,
        };
        Camera::looking_at(target + back * distance, target).with_projection(lens)
    }

    /// The picture of `asset` at one level.
    pub fn draw(&mut self, asset: &Asset, level: usize, camera: &Camera) -> Outcome<RgbaImage> {
        let mut scene = Scene::new(&self.gpu)?;
        let loaded = scene.load_bytes(asset.encode().to_bytes())?;
        scene.spawn_prefab(loaded, Transform::IDENTITY)?;
        scene.set_lod(LodSettings {
            forced_level: Some(level as u32),
            ..LodSettings::default()
        });
        let [width, height] = self.size.map(|side| side * SAMPLES);
        let target = self.gpu.create_target([width, height], FORMAT)?;
        self.renderer.render(&mut scene, camera, &target)?;
        let samples = RgbaImage::from_raw(width, height, self.gpu.read_target(&target)?)
            .ok_or("a short picture")?;
        Ok(imageops::thumbnail(&samples, self.size[0], self.size[1]))
    }

    /// Level 0 of `asset`, then `level` of it and of `peer`, each cut to the model's rectangle.
    pub fn compare(
        &mut self,
        asset: &Asset,
        peer: &Asset,
        level: usize,
    ) -> Outcome<[RgbaImage; 3]> {
        let camera = self.camera(asset, level);
        let empty = self.draw(&Asset::default(), 0, &camera)?;
        let pictures = [
            self.draw(asset, 0, &camera)?,
            self.draw(asset, level, &camera)?,
            self.draw(peer, level, &camera)?,
        ];
        let covered = |&(x, y, pixel): &(u32, u32, &Rgba<u8>)| empty.get_pixel(x, y) != pixel;
        let places = pictures[0]
            .enumerate_pixels()
            .filter(covered)
            .map(|(x, y, _)| glam::uvec2(x, y));
        let (min, max) = places.fold(
            (glam::UVec2::MAX, glam::UVec2::ZERO),
            |(min, max), place| (min.min(place), max.max(place)),
        );
        let size = (max + 1).saturating_sub(min).max(glam::UVec2::splat(8));
        let corner = min.min(glam::UVec2::from(self.size) - size);
        Ok(pictures.map(|picture| {
            imageops::crop_imm(&picture, corner.x, corner.y, size.x, size.y).to_image()
        }))
    }
}

/// The mean structural similarity of two pictures' brightness, over every window of 8×8 pixels.
///
/// The `image-compare` crate leaves the variances undivided, which is not this measure: it scores
/// pictures that no eye can tell apart at 0.95.
pub fn ssim(a: &RgbaImage, b: &RgbaImage) -> f64 {
    const STEADY: [f64; 2] = [2.55 * 2.55, 7.65 * 7.65];
    let [a, b] = [a, b].map(imageops::grayscale);
    let window = |(left, top): (u32, u32)| {
        let pair =
            |i: u32| [&a, &b].map(|picture| f64::from(picture[(left + i % 8, top + i / 8)][0]));
        let pairs: Vec<[f64; 2]> = (0..64).map(pair).collect();
        let mean =
            |of: fn(f64, f64) -> f64| pairs.iter().map(|&[x, y]| of(x, y)).sum::<f64>() / 64.0;
        let (x, y) = (mean(|x, _| x), mean(|_, y| y));
        let variances = mean(|x, y| x * x + y * y) - x * x - y * y;
        let covariance = mean(|x, y| x * y) - x * y;
        (2.0 * x * y + STEADY[0]) / (x * x + y * y + STEADY[0]) * (2.0 * covariance + STEADY[1])
            / (variances + STEADY[1])
    };
    let (across, down) = (a.width() - 7, a.height() - 7);
    let corners = (0..across * down).map(|i| (i % across, i / across));
    corners.map(window).sum::<f64>() / f64::from(across * down)
}
