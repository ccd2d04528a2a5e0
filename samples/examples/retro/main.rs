//! A small world in the style of the first PlayStation, on the public API alone. It is generated,
//! baked by `wsg-bake`, culled by the runtime, and drawn with shaders of its own.

mod benchmark;
mod config;
#[path = "../common/modelling.rs"]
mod modelling;
mod models;
mod paint;
mod renderer;
mod terrain;
#[cfg(test)]
mod tests;
mod world;

use clap::Parser;
use config::{Preset, RenderConfig};
use models::Models;
use renderer::Renderer;
use world::World;
use wsg_runtime::{
    Scene,
    glam::{Quat, Vec2},
    wgpu,
};
use wsg_view::{Game, Input, Options, Result};

/// Radians that the camera turns for each pixel of a drag.
const TURN: f32 = 0.004;

/// A walk round a lake, in the style of the first PlayStation.
#[derive(Parser)]
#[command(name = "retro", after_help = config::KEYS)]
#[command(mut_arg("size", |size| size.default_value("1152x648")))]
struct Args {
    /// The look to start with
    #[arg(long, default_value = "standard")]
    preset: Preset,
    /// Multiplies the props and actors
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=1000))]
    content: u32,
    /// Times frames at 1, 2, 5 and 10 times the content, without a window
    #[arg(long, conflicts_with = "content")]
    benchmark: bool,
    #[command(flatten)]
    options: Options,
}

struct Retro {
    config: RenderConfig,
    content: u32,
    models: Models,
    /// How far the camera is turned from its path, in radians.
    glance: Vec2,
}

impl Retro {
    fn new(preset: Preset, content: u32) -> Result<Self> {
        Ok(Self {
            config: preset.into(),
            content,
            models: Models::bake()?,
            glance: Vec2::ZERO,
        })
    }
}

impl Game for Retro {
    type Graphics = (World, Renderer);

    fn load(&mut self, scene: &mut Scene, format: wgpu::TextureFormat) -> Result<Self::Graphics> {
        let world = World::new(scene, &self.models, self.content)?;
        Ok((world, Renderer::new(scene.gpu(), format)?))
    }

    fn frame(
        &mut self,
        (world, renderer): &mut Self::Graphics,
        scene: &mut Scene,
        input: &Input,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        for &key in &input.pressed {
            if self.config.press(key) {
                eprintln!("{:?}", self.config);
            }
        }
        self.glance += input.drag * TURN;
        self.glance.y = self.glance.y.clamp(-1.4, 1.4);
        let mut camera = world::tour(input.time);
        let (yaw, pitch) = (
            Quat::from_rotation_y(self.glance.x),
            Quat::from_rotation_x(self.glance.y),
        );
        camera.rotation = yaw * camera.rotation * pitch;

        world.update(scene, input.time)?;
        renderer.render(scene, &self.config, (&camera, input.time), target)
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut game = Retro::new(args.preset, args.content)?;
    if args.benchmark {
        return benchmark::run(&mut game, &args.options, &mut std::io::stdout());
    }
    wsg_view::run("retro", &args.options, &mut game).map(drop)
}
