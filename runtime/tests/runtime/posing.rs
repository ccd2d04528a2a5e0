//! Posed vertices on the GPU, against glTF's own formula.

use std::f32::consts::FRAC_PI_2;

use wsg_runtime::{
    DEPTH_FORMAT, Error, Phase, PipelineOptions, Pipelines, Transform, View, ViewKind,
    color_attachment, depth_attachment,
    formats::{Geometry, Influences, TargetDeltas, Topology},
    glam::{Affine3A, Mat3, Mat4, Quat, Vec3},
    wgpu,
};

use crate::{rigs::*, support::*};

/// Draws each point to the pixel that its UV names, with its position or its normal as the colour.
const PROBE: &str = "
struct Varyings { @builtin(position) pixel: vec4f, @location(0) @interpolate(flat) value: vec3f }

@vertex fn vertex(in: WsgVertexInput) -> Varyings {
    let v = wsg_vertex(in);
    let value = select(v.relative_position + wsg_view.eye, v.normal, v.user_data == 1u);
    return Varyings(vec4f(v.uv.x * 2.0 - 1.0, 0.0, 0.5, 1.0), value);
}

@fragment fn fragment(in: Varyings) -> @location(0) vec4u { return bitcast<vec4u>(vec4f(in.value, 1.0)); }
";
const POINTS: usize = 64;

fn probe(stage: &mut Stage) -> Vec<Vec3> {
    let (gpu, format, size) = (
        stage.gpu.clone(),
        wgpu::TextureFormat::Rgba32Uint,
        [POINTS as u32, 1],
    );
    let pipelines = Pipelines::new(
        &gpu,
        PipelineOptions::new(gpu.create_shader("probe", PROBE), &[format]),
    );
    let [target, depth] =
        [format, DEPTH_FORMAT].map(|format| gpu.create_target(size, format).unwrap());
    let (mut view, mut encoder) = (
        View::new(&gpu, ViewKind::Camera).unwrap(),
        gpu.device().create_command_encoder(&Default::default()),
    );
    let mut frame = stage.scene.begin_frame().unwrap();
    frame
        .cull(&mut encoder, &mut view, &front(50.0), size)
        .unwrap();
    let descriptor = wgpu::RenderPassDescriptor {
        color_attachments: &[color_attachment(&target, Some(wgpu::Color::BLACK))],
        depth_stencil_attachment: depth_attachment(&depth, true),
        ..Default::default()
    };
    frame
        .draw(
            &mut encoder.begin_render_pass(&descriptor),
            &view,
            Phase::All,
            &pipelines,
        )
        .unwrap();
    frame.finish(&mut encoder).unwrap();
    gpu.queue().submit([encoder.finish()]);
    let floats: Vec<f32> = bytemuck::pod_collect_to_vec(&gpu.read_target(&target).unwrap());
    floats.chunks(4).map(Vec3::from_slice).collect()
}

fn random_points(rng: &mut fastrand::Rng) -> Geometry {
    let mut vectors = |scale: f32| -> Vec<[f32; 3]> {
        (0..POINTS)
            .map(|_| [0; 3].map(|_| (rng.f32() - 0.5) * scale))
            .collect()
    };
    let mut target = |index: usize| {
        let mut deltas = TargetDeltas {
            positions: vectors(1.0),
            normals: vectors(0.3),
            tangents: Vec::new(),
        };
        // Most vertices are left alone by most targets.
        (0..POINTS)
            .filter(|point| point % 3 != index % 3)
            .for_each(|point| {
                (deltas.positions[point], deltas.normals[point]) = ([0.0; 3], [0.0; 3])
            });
        deltas
    };
    let targets = (0..6).map(&mut target).collect();
    let influences = |[a, b, c]: [f32; 3]| Influences {
        joints: [2, 0, 1, 0],
        weights: [a.abs(), b.abs(), c.abs(), 1.0 - a.abs() - b.abs() - c.abs()],
    };
    Geometry {
        topology: Topology::Points,
        positions: vectors(4.0),
        normals: vectors(1.0)
            .into_iter()
            .map(|normal| Vec3::from(normal).normalize().into())
            .collect(),
        uvs: [
            (0..POINTS)
                .map(|point| [(point as f32 + 0.5) / POINTS as f32, 0.0])
                .collect(),
            Vec::new(),
        ],
        influences: vectors(0.6).into_iter().map(influences).collect(),
        targets,
        indices: (0..POINTS as u32).collect(),
        ..Geometry::default()
    }
}

/// glTF's own formula, on the geometry as it was before packing.
fn posed_on_cpu(
    geometry: &Geometry,
    world: Mat4,
    joints: [Mat4; 3],
    weights: &[f32],
) -> [Vec<Vec3>; 2] {
    let pose = |point: usize| {
        let morphed = |base: [f32; 3], deltas: fn(&TargetDeltas) -> &Vec<[f32; 3]>| -> Vec3 {
            Vec3::from(base)
                + geometry
                    .targets
                    .iter()
                    .zip(weights)
                    .map(|(target, weight)| Vec3::from(deltas(target)[point]) * *weight)
                    .sum::<Vec3>()
        };
        let influences = geometry.influences[point];
        let matrix = world
            * (0..4)
                .map(|index| joints[influences.joints[index] as usize] * influences.weights[index])
                .sum::<Mat4>();
        let normal = Mat3::from_mat4(matrix).inverse().transpose()
            * morphed(geometry.normals[point], |target| &target.normals);
        (
            (matrix * morphed(geometry.positions[point], |target| &target.positions).extend(1.0))
                .truncate(),
            normal.normalize(),
        )
    };
    <(Vec<_>, Vec<_>)>::into((0..POINTS).map(pose).unzip())
}

#[test]
fn posed_vertices_match_an_independent_evaluation() {
    let points = random_points(&mut fastrand::Rng::with_seed(4));
    let transform = Transform {
        translation: Vec3::new(3.0, -2.0, 1.0),
        rotation: Quat::from_rotation_x(0.7),
        scale: Vec3::new(-1.5, 1.0, 2.0),
    };
    let weights = [0.5, -1.0, 0.0, 0.25, 2.0, 0.75];
    // Half way through the clip, joints 1 and 2 have turned 45° about the point at height 1.
    let bend = Mat4::from_translation(Vec3::Y)
        * Mat4::from_rotation_z(-FRAC_PI_2 / 2.0)
        * Mat4::from_translation(-Vec3::Y);
    let own = [
        Mat4::from_rotation_y(0.5),
        Mat4::from_scale(Vec3::new(2.0, 1.0, 0.5)),
        bend,
    ];
    for mut stage in stages() {
        let asset = stage.load(&rigged(points.clone()));
        let loaded = stage.scene.asset(asset).unwrap();
        let (clip, mesh, node) = (
            loaded.clips().next().unwrap(),
            loaded.meshes().next().unwrap(),
            loaded.nodes().next().unwrap(),
        );
        let check = |stage: &mut Stage, instance, joints, weights: &[f32]| {
            for (channel, expected) in (0..).zip(posed_on_cpu(
                &points,
                transform.to_affine().into(),
                joints,
                weights,
            )) {
                stage.scene.set_user_data(instance, channel).unwrap();
                let worst = probe(stage)
                    .iter()
                    .zip(expected)
                    .map(|(found, expected)| found.distance(expected))
                    .fold(0.0, f32::max);
                assert!(worst < 3e-3, "channel {channel} is off by {worst}");
            }
        };
        let prefab = stage.scene.spawn_prefab(asset, transform).unwrap();
        check(&mut stage, prefab, [Mat4::IDENTITY; 3], &[]);
        stage
            .scene
            .animate(&[(prefab, clip, 0.0), (prefab, clip, 2.0)])
            .unwrap();
        check(&mut stage, prefab, [Mat4::IDENTITY, bend, bend], &[]);

        let mut pose = stage.scene.rest_pose(asset).unwrap();
        pose.sample(clip, 2.0).unwrap();
        pose.weights_mut(node).unwrap().copy_from_slice(&weights);
        stage.scene.set_pose(prefab, &pose).unwrap();
        check(&mut stage, prefab, [Mat4::IDENTITY, bend, bend], &weights);
        stage
            .scene
            .set_joint_matrices(prefab, &own.map(Affine3A::from_mat4))
            .unwrap();
        check(&mut stage, prefab, own, &weights);
        stage.scene.remove(prefab).unwrap();

        let alone = stage.scene.spawn(mesh, transform).unwrap();
        stage.scene.set_morph_weights(alone, &weights[..4]).unwrap();
        stage
            .scene
            .set_joint_matrices(alone, &own.map(Affine3A::from_mat4))
            .unwrap();
        check(&mut stage, alone, own, &weights[..4]);
        assert!(matches!(
            stage.scene.set_joint_matrices(alone, &[Affine3A::IDENTITY]),
            Err(Error::Invalid(_))
        ));
    }
}
