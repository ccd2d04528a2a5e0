//! Draws the culled list with a cartoon shader, in passes of its own: `own_shader model.wsgmesh`.
//! Nothing of the reference renderer is used.

use clap::Parser;
use wsg_runtime::{
    Camera, DEPTH_FORMAT, Phase, PipelineOptions, Pipelines, Scene, Transform, View, ViewKind,
    VisibilityMode, color_attachment, depth_attachment,
    glam::{Quat, Vec3},
    wgpu,
};
use wsg_view::{Game, Input, Options, Result};

/// The runtime puts its prelude, with all that is called `wsg_`, before this.
const SHADER: &str = "
    struct Varyings {
        @builtin(position) clip_position: vec4f,
        @location(0) position: vec3f,
        @location(1) normal: vec3f,
        @location(2) uv: vec4f,
        @location(3) color: vec4f,
        @location(4) @interpolate(flat) material: u32,
    }

    @vertex
    fn vertex(in: WsgVertexInput) -> Varyings {
        let v = wsg_vertex(in);
        let tint = vec4f(unpack4x8unorm(v.user_data).rgb, 1.0);
        return Varyings(v.clip_position, v.relative_position, v.normal, v.uv, v.color * tint, v.material);
    }

    @fragment
    fn fragment(in: Varyings, @builtin(front_facing) front_facing: bool) -> @location(0) vec4f {
        let base = wsg_base_color(in.material, in.uv, in.color);
        let normal = wsg_facing_normal(in.normal, in.position, front_facing);
        if wsg_is_cut_out(in.material, base.a) {
            discard;
        }
        let bands = 0.4 + 0.3 * ceil(2.0 * saturate(dot(normal, normalize(vec3f(1.0, 2.0, 1.0)))));
        let ink = step(0.15, dot(normal, wsg_to_eye(in.position)));
        return vec4f(base.rgb * bands * ink, select(1.0, base.a, WSG_ALPHA_MODE == WSG_BLEND));
    }";
const TINTS: [[u8; 4]; 3] = [[255, 255, 255, 0], [255, 190, 150, 0], [150, 210, 255, 0]];

#[derive(Parser)]
struct Cartoon {
    /// The baked model to draw
    model: std::path::PathBuf,
    #[command(flatten)]
    options: Options,
}

struct Graphics {
    pipelines: Pipelines,
    view: View,
    depth: wgpu::TextureView,
}

impl Game for Cartoon {
    type Graphics = Graphics;

    fn load(&mut self, scene: &mut Scene, format: wgpu::TextureFormat) -> Result<Graphics> {
        let model = scene.load_baked(&self.model)?;
        let size = scene.asset(model)?.bounds().unwrap_or_default().size();
        for n in 0..81 {
            let place = Vec3::new((n % 9) as f32 - 4.0, 0.0, (n / 9) as f32 - 4.0) * 1.4;
            let scale = Vec3::splat(1.0 / size.max_element());
            let copy =
                scene.spawn_prefab(model, Transform::from_translation(place).with_scale(scale))?;
            scene.set_user_data(copy, u32::from_le_bytes(TINTS[(n + n / 9) % TINTS.len()]))?;
        }
        scene.set_visibility_mode(VisibilityMode::GpuOcclusion);
        let gpu = scene.gpu();
        let options = PipelineOptions::new(gpu.create_shader("cartoon", SHADER), &[format]);
        Ok(Graphics {
            pipelines: Pipelines::new(gpu, options),
            view: View::new(gpu, ViewKind::Camera)?,
            depth: gpu.create_target([1, 1], DEPTH_FORMAT)?,
        })
    }

    fn frame(
        &mut self,
        Graphics {
            pipelines,
            view,
            depth,
        }: &mut Graphics,
        scene: &mut Scene,
        input: &Input,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let gpu = scene.gpu().clone();
        let size = [target.texture().width(), target.texture().height()];
        if depth.texture().size() != target.texture().size() {
            *depth = gpu.create_target(size, DEPTH_FORMAT)?;
        }
        let eye = Quat::from_rotation_y(input.time * 0.2) * Vec3::new(0.7, 1.5, 2.4);
        let camera = Camera::looking_at(eye, Vec3::Y * 0.5);

        let mut frame = scene.begin_frame()?;
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        // What was visible last frame is drawn first, and its depth decides what else is.
        frame.cull_early(&mut encoder, view, &camera, size)?;
        for phases in [&[Phase::Early][..], &[Phase::Late, Phase::Blended]] {
            let is_first = phases[0] == Phase::Early;
            if !is_first {
                frame.cull_late(&mut encoder, view, depth)?;
            }
            let descriptor = wgpu::RenderPassDescriptor {
                color_attachments: &[color_attachment(
                    target,
                    is_first.then_some(wgpu::Color::WHITE),
                )],
                depth_stencil_attachment: depth_attachment(depth, is_first),
                ..Default::default()
            };
            let mut pass = frame.render_pass(&mut encoder, "cartoon", &descriptor);
            for &phase in phases {
                frame.draw(&mut pass, view, phase, pipelines)?;
            }
        }
        frame.finish(&mut encoder)?;
        gpu.queue().submit([encoder.finish()]);
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut game = Cartoon::parse();
    wsg_view::run("cartoon", &game.options.clone(), &mut game).map(drop)
}
