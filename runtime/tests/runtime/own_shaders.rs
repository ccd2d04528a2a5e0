//! A game's own pipelines on a view's list.

use wsg_runtime::{
    Camera, DEPTH_FORMAT, Error, Phase, PipelineOptions, Pipelines, Transform, View, ViewKind,
    VisibilityMode, color_attachment, depth_attachment, glam::Vec3, wgpu,
};

use crate::{shapes::*, support::*};

const SHADER: &str = "
struct Varyings { @builtin(position) position: vec4f, @location(0) color: vec4f }

@vertex fn vertex(in: WsgVertexInput) -> Varyings {
    let v = wsg_vertex(in);
    let world = vec4f(v.relative_position + wsg_view.eye, 1.0);
    return Varyings(wsg_view.clip_from_world * world, unpack4x8unorm(v.user_data));
}

@fragment fn fragment(in: Varyings) -> @location(0) vec4f { return in.color; }
";

fn multisampled(stage: &Stage, format: wgpu::TextureFormat) -> wgpu::TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: 64,
            height: 64,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 4,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    stage
        .gpu
        .device()
        .create_texture(&descriptor)
        .create_view(&Default::default())
}

#[test]
fn a_game_draws_both_phases_with_its_own_multisampled_pipeline() {
    for mut stage in stages() {
        let gpu = stage.gpu.clone();
        let mesh = stage.scene.create_mesh(&cube(), None).unwrap();
        for (transform, [r, g, b]) in [
            (at(0.0, 0.0, 0.0).with_scale(Vec3::splat(3.0)), RED),
            (at(0.0, 0.0, -9.0), GREEN),
            (at(5.0, 0.0, -9.0), BLUE),
        ] {
            let instance = stage.scene.spawn(mesh, transform).unwrap();
            stage
                .scene
                .set_user_data(instance, u32::from_le_bytes([r, g, b, 255]))
                .unwrap();
        }
        stage
            .scene
            .set_visibility_mode(VisibilityMode::GpuOcclusion);
        let pipelines = Pipelines::new(
            &gpu,
            PipelineOptions {
                sample_count: 4,
                ..PipelineOptions::new(gpu.create_shader("own", SHADER), &[FORMAT])
            },
        );
        let (color, depth) = (
            multisampled(&stage, FORMAT),
            multisampled(&stage, DEPTH_FORMAT),
        );
        let (target, mut view) = (
            gpu.create_target([64, 64], FORMAT).unwrap(),
            View::new(&gpu, ViewKind::Camera).unwrap(),
        );
        for _ in 0..3 {
            let (mut frame, mut encoder) = (
                stage.scene.begin_frame().unwrap(),
                gpu.device().create_command_encoder(&Default::default()),
            );
            assert!(
                frame
                    .cull_early(&mut encoder, &mut view, &front(8.0), [64, 64])
                    .unwrap()
            );
            for phase in [Phase::Early, Phase::Late] {
                let is_first = phase == Phase::Early;
                let attachment = color_attachment(&color, is_first.then_some(wgpu::Color::BLACK));
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    color_attachments: &[attachment.map(|rest| wgpu::RenderPassColorAttachment {
                        resolve_target: Some(&target),
                        ..rest
                    })],
                    depth_stencil_attachment: depth_attachment(&depth, is_first),
                    ..Default::default()
                });
                frame.draw(&mut pass, &view, phase, &pipelines).unwrap();
                drop(pass);
                frame.cull_late(&mut encoder, &mut view, &depth).unwrap();
            }
            frame.finish(&mut encoder).unwrap();
            gpu.queue().submit([encoder.finish()]);
            let picture = Picture::read(&gpu, &target);
            assert_eq!(
                [0.0, 0.625, -0.625].map(|x| picture.at(x, 0.0)),
                [RED, BLUE, BLACK]
            );
        }
        assert_eq!(stage.stats().culled_by_occlusion, 1);
    }
}

#[test]
fn calls_that_would_leave_things_out_are_errors() {
    let mut stage = Stage::new(&full());
    let mesh = stage.mesh(&quad(), unlit([1.0; 4]));
    stage.scene.spawn(mesh, Transform::IDENTITY).unwrap();
    stage
        .scene
        .set_visibility_mode(VisibilityMode::GpuOcclusion);
    let (mut view, pipelines) = (
        View::new(&full(), ViewKind::Camera).unwrap(),
        Pipelines::depth_only(&full()),
    );
    let depth = full().create_target([32, 32], DEPTH_FORMAT).unwrap();
    let (mut frame, mut encoder) = (
        stage.scene.begin_frame().unwrap(),
        full().device().create_command_encoder(&Default::default()),
    );
    let draw = |frame: &wsg_runtime::Frame, encoder: &mut wgpu::CommandEncoder, view: &View| {
        let descriptor = wgpu::RenderPassDescriptor {
            depth_stencil_attachment: depth_attachment(&depth, true),
            ..Default::default()
        };
        frame.draw(
            &mut encoder.begin_render_pass(&descriptor),
            view,
            Phase::All,
            &pipelines,
        )
    };
    let mut results = vec![
        draw(&frame, &mut encoder, &view),
        frame.cull(
            &mut encoder,
            &mut view,
            &Camera {
                position: Vec3::NAN,
                ..front(1.0)
            },
            [64, 64],
        ),
        frame.cull(&mut encoder, &mut view, &front(1.0), [64, 0]),
    ];
    frame
        .cull_early(&mut encoder, &mut view, &front(1.0), [64, 64])
        .unwrap();
    results.extend([
        frame.cull(&mut encoder, &mut view, &front(1.0), [64, 64]),
        draw(&frame, &mut encoder, &view),
        frame.cull_late(&mut encoder, &mut view, &depth),
        frame.finish(&mut encoder),
    ]);
    assert!(
        results
            .iter()
            .all(|result| matches!(result, Err(Error::Invalid(_)))),
        "{results:?}"
    );
    // The encoder is never submitted, and the scene loses nothing by it.
    assert_eq!(stage.shoot(&front(1.0)).count(WHITE), 64 * 64);
}
