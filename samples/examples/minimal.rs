//! A whole game: steer with A and D, and run into the others. `minimal model.wsgmesh`

use clap::Parser;
use wsg_runtime::{Camera, InstanceId, Renderer, Scene, Transform, glam::*, wgpu};
use wsg_view::{Game, Input, Options, Result};

#[derive(Parser)]
struct Chase {
    /// The baked model to play with
    model: std::path::PathBuf,
    #[command(flatten)]
    options: Options,
}

impl Game for Chase {
    type Graphics = (Renderer, InstanceId, Vec<(InstanceId, Vec3)>);

    fn load(&mut self, scene: &mut Scene, format: wgpu::TextureFormat) -> Result<Self::Graphics> {
        let model = scene.load_baked(&self.model)?;
        let size = scene.asset(model)?.bounds().unwrap_or_default().size();
        let scale = Vec3::splat(1.0 / size.max_element());
        let mut others = Vec::new();
        for n in 0..99 {
            let at = vec3((n % 9 - 4) as f32, 0.0, (-1 - n / 9) as f32) * 2.0;
            let place = Transform::from_translation(at).with_scale(scale);
            others.push((scene.spawn_prefab(model, place)?, at));
        }
        let player = scene.spawn_prefab(model, Transform::IDENTITY.with_scale(scale))?;
        Ok((Renderer::new(scene.gpu(), format)?, player, others))
    }

    fn frame(
        &mut self,
        (renderer, player, others): &mut Self::Graphics,
        scene: &mut Scene,
        input: &Input,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let mut at = scene.transform(*player)?;
        let turn = input.axis('d', 'a') * 2.0 * input.delta;
        at.rotation = (at.rotation * Quat::from_rotation_y(turn)).normalize();
        at.translation += at.rotation * Vec3::NEG_Z * 5.0 * input.delta;
        scene.set_transform(*player, at)?;

        for (caught, _) in others.extract_if(.., |other| other.1.distance(at.translation) < 0.8) {
            scene.remove(caught)?;
            println!("{} to go", scene.instance_count() - 1);
        }
        let eye = at.translation + at.rotation * vec3(0.0, 1.4, 2.2);
        let camera = Camera::looking_at(eye, at.translation + Vec3::Y * 0.6);
        Ok(renderer.render(scene, &camera, target)?)
    }
}

fn main() -> Result<()> {
    let mut game = Chase::parse();
    wsg_view::run("chase", &game.options.clone(), &mut game).map(drop)
}
