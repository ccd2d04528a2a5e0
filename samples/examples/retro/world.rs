//! What stands where, and what moves.

use std::f32::consts::TAU;

use anyhow::{Context, Result};
use fastrand::Rng;
use wsg_runtime::{
    Camera, ClipId, InstanceId, Scene, Transform,
    glam::{Quat, Vec3},
};

use crate::{
    modelling::{around, ramp},
    models::Models,
    terrain::{EXTENT, ROAD, ground, meadow, woods},
};

/// How the vertex shader treats an instance. It is the top byte of the user data, over a tint.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Still,
    Swaying,
    Billboard,
    Water,
}

type Tint = [u8; 3];
const WHITE: Tint = [255; 3];
const BRIGHT: [Tint; 5] = [
    [230, 60, 50],
    [70, 110, 235],
    [245, 200, 60],
    [175, 90, 220],
    WHITE,
];

/// A kind of prop, and where it grows.
struct Prop {
    mesh: &'static str,
    count: u32,
    style: Style,
    tints: &'static [Tint],
    scale: f32,
    /// How far from the middle of the world it is found.
    reach: f32,
    /// The chance that it stands at a point of the ground.
    chance: fn(Vec3) -> f32,
}

const PROPS: [Prop; 5] = [
    Prop {
        mesh: "pine",
        count: 900,
        style: Style::Swaying,
        tints: &[[50, 135, 85], [70, 150, 75], [45, 115, 95]],
        scale: 1.0,
        reach: EXTENT,
        chance: |point| woods(point) * ramp(43.0, 55.0, point.length()),
    },
    Prop {
        mesh: "oak",
        count: 150,
        style: Style::Swaying,
        tints: &[
            [120, 190, 60],
            [90, 170, 60],
            [245, 165, 50],
            [230, 105, 50],
        ],
        scale: 1.0,
        reach: 70.0,
        chance: |point| woods(point) * ramp(42.0, 44.0, point.length()),
    },
    Prop {
        mesh: "rock",
        count: 250,
        style: Style::Still,
        tints: &[WHITE, [235, 220, 200]],
        scale: 0.7,
        reach: 80.0,
        chance: meadow,
    },
    Prop {
        mesh: "grass",
        count: 3000,
        style: Style::Billboard,
        tints: &[WHITE, [255, 240, 190], [210, 235, 210]],
        scale: 0.9,
        reach: 54.0,
        chance: meadow,
    },
    Prop {
        mesh: "flowers",
        count: 700,
        style: Style::Billboard,
        tints: &[WHITE, [255, 170, 200], [255, 235, 110]],
        scale: 0.75,
        reach: 48.0,
        chance: meadow,
    },
];
const WALKERS: u32 = 60;
const BIRDS: u32 = 40;
/// The camera's speed along the road, in turns a second.
const TOUR_SPEED: f32 = 1.0 / 90.0;

/// A walker or a bird. Each goes round the lake on a circle of its own.
struct Actor {
    instance: InstanceId,
    clip: ClipId,
    radius: f32,
    /// Without one, it is on the ground.
    altitude: Option<f32>,
    first_turn: f32,
    /// Metres a second; negative the other way round.
    speed: f32,
}

pub struct World {
    actors: Vec<Actor>,
}

impl World {
    /// Fills `scene`, with `content` times the usual props and actors.
    pub fn new(scene: &mut Scene, models: &Models, content: u32) -> Result<Self> {
        let mut random = Rng::with_seed(1994);
        let land = scene.load(&models.land)?;
        let terrain = scene.spawn_prefab(land, Transform::IDENTITY)?;
        dress(scene, terrain, Style::Still, WHITE)?;
        let mut place = |name: &str, transform, style, tint| {
            let mesh = scene.asset(land)?.find_mesh(name);
            let instance = scene.spawn(mesh.context("a prop has no mesh")?, transform)?;
            dress(scene, instance, style, tint)
        };
        place(
            "castle",
            Transform::from_translation(ground(Vec3::ZERO)),
            Style::Still,
            WHITE,
        )?;
        place("lake", Transform::IDENTITY, Style::Water, WHITE)?;
        for prop in &PROPS {
            for _ in 0..prop.count * content {
                let tint = prop.tints[random.usize(..prop.tints.len())];
                place(prop.mesh, prop.scatter(&mut random), prop.style, tint)?;
            }
        }

        let mut actors = Vec::new();
        for (file, count, flies) in [
            (&models.walker, WALKERS, false),
            (&models.bird, BIRDS, true),
        ] {
            let asset = scene.load(file)?;
            let clip = (scene.asset(asset)?.clips().next()).context("an actor has no clip")?;
            for _ in 0..count * content {
                let instance = scene.spawn_prefab(asset, Transform::IDENTITY)?;
                let (lane, pace) = (random.f32() * 2.0 - 1.0, 1.0 + 0.5 * random.f32());
                let (tint, radius, speed) = match flies {
                    true => (WHITE, 22.0 + 12.0 * lane, 5.0 * pace),
                    false => (
                        BRIGHT[random.usize(..BRIGHT.len())],
                        ROAD + 2.0 * lane,
                        pace * lane.signum(),
                    ),
                };
                dress(scene, instance, Style::Still, tint)?;
                actors.push(Actor {
                    instance,
                    clip,
                    radius,
                    altitude: flies.then(|| 10.0 + 14.0 * random.f32()),
                    first_turn: random.f32(),
                    speed,
                });
            }
        }
        Ok(Self { actors })
    }

    /// Moves and poses the actors.
    pub fn update(&self, scene: &mut Scene, time: f32) -> Result<()> {
        let mut playing = Vec::with_capacity(self.actors.len());
        for actor in &self.actors {
            let turns = actor.first_turn + time * actor.speed / (actor.radius * TAU);
            let point = around(turns, actor.radius, actor.altitude.unwrap_or(0.0));
            let point = actor.altitude.map_or_else(|| ground(point), |_| point);
            let heading = Quat::from_rotation_y((turns + 0.25 * actor.speed.signum()) * TAU);
            let transform = Transform::from_translation(point).with_rotation(heading);
            scene.set_transform(actor.instance, transform)?;
            let strides = actor.first_turn * 100.0 + time * actor.speed.abs().sqrt();
            playing.push((actor.instance, actor.clip, strides.fract()));
        }
        Ok(scene.animate(&playing)?)
    }
}

impl Prop {
    fn scatter(&self, random: &mut Rng) -> Transform {
        loop {
            let point = ground(around(random.f32(), self.reach * random.f32().sqrt(), 0.0));
            if random.f32() < (self.chance)(point) {
                // The shader turns a billboard, from facing +z.
                let turns = if self.style == Style::Billboard {
                    0.0
                } else {
                    random.f32()
                };
                return Transform::from_translation(point)
                    .with_rotation(Quat::from_rotation_y(turns * TAU))
                    .with_scale(Vec3::splat(self.scale * (0.65 + 0.7 * random.f32())));
            }
        }
    }
}

fn dress(scene: &mut Scene, instance: InstanceId, style: Style, [r, g, b]: Tint) -> Result<()> {
    Ok(scene.set_user_data(instance, u32::from_le_bytes([r, g, b, style as u8]))?)
}

/// The camera at `time`. It follows the road over the walkers' heads, and looks across the lake.
pub fn tour(time: f32) -> Camera {
    let turns = time * TOUR_SPEED;
    let eye = around(turns, ROAD + 1.0, 5.0 + 0.5 * (time * 0.3).sin());
    Camera::looking_at(eye, around(turns + 0.25, 0.72 * ROAD, 7.0))
}
