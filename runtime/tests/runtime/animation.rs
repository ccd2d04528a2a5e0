//! Skins, morph targets and clips.

use std::f32::consts::FRAC_PI_2;

use wsg_runtime::{
    Camera, DEPTH_FORMAT, Error, Phase, PipelineOptions, Pipelines, Transform, View, ViewKind,
    VisibilityMode, color_attachment, depth_attachment,
    formats::{
        Asset, Channel, Clip, Geometry, Influences, Interpolation, Joint, NONE, Node, Property,
        Skin, TargetDeltas, Topology,
    },
    glam::{Affine3A, Mat3, Mat4, Quat, Vec3},
    wgpu,
};

use crate::{shapes::*, support::*};

/// Adds a clip of one channel, with keys at 1 and 3 seconds.
fn add_clip(
    asset: &mut Asset,
    node: u32,
    property: Property,
    interpolation: Interpolation,
    width: u32,
    values: &[f32],
) {
    let first_time = asset.floats.len() as u32;
    asset.floats.extend([1.0, 3.0].iter().chain(values));
    asset.clips.push(Clip {
        first_channel: asset.channels.len() as u32,
        channel_count: 1,
        duration: 3.0,
    });
    asset.channels.push(Channel {
        node,
        property: property as u32,
        interpolation: interpolation as u32,
        key_count: 2,
        width,
        first_time,
        first_value: first_time + 2,
    });
}

/// `geometry` on node 0, skinned to nodes 1 to 3 at heights 0, 1 and 2. Its clip turns node 2 by
/// 90° about z.
pub fn rigged(geometry: Geometry) -> Asset<'static> {
    let mut rig = asset(
        vec![mesh(&[with_material(geometry, 0)])],
        vec![unlit([1.0, 0.0, 0.0, 1.0])],
    );
    // A skinned mesh's own transform must be ignored.
    (rig.nodes[0].skin, rig.nodes[0].translation) = (0, [100.0; 3]);
    rig.nodes
        .extend([(NONE, 0.0), (1, 1.0), (2, 1.0)].map(|(parent, y)| Node {
            parent,
            translation: [0.0, y, 0.0],
            ..Node::IDENTITY
        }));
    let joint = |index: u32| Joint {
        node: index + 1,
        joint_from_mesh: Affine3A::from_translation(Vec3::NEG_Y * index as f32).to_cols_array(),
    };
    (rig.joints, rig.skins) = (
        (0..3).map(joint).collect(),
        vec![Skin {
            first_joint: 0,
            joint_count: 3,
        }],
    );
    let turns = [Quat::IDENTITY, Quat::from_rotation_z(-FRAC_PI_2)].map(|turn| turn.to_array());
    add_clip(
        &mut rig,
        2,
        Property::Rotation,
        Interpolation::Linear,
        4,
        turns.as_flattened(),
    );
    rig
}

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

#[test]
fn clips_step_lerp_and_follow_splines() {
    let mut model = asset(
        vec![mesh(&[wsg_tests::shapes::morphing_square(2)])],
        Vec::new(),
    );
    add_clip(
        &mut model,
        0,
        Property::Translation,
        Interpolation::Step,
        3,
        &[1.0, 0.0, 0.0, 5.0, 0.0, 0.0],
    );
    add_clip(
        &mut model,
        0,
        Property::Scale,
        Interpolation::Linear,
        3,
        &[1.0, 1.0, 1.0, 5.0, 1.0, 1.0],
    );
    // In-tangent, value and out-tangent of each key: the curve (t - 1)³ + 2 (t - 1).
    add_clip(
        &mut model,
        0,
        Property::Weights,
        Interpolation::Cubic,
        1,
        &[9.0, 0.0, 2.0, 14.0, 12.0, 9.0],
    );
    // The second key is stored negated, and the turn must still go the short way.
    let turns = [Quat::IDENTITY, -Quat::from_rotation_x(2.0)].map(|turn| turn.to_array());
    add_clip(
        &mut model,
        0,
        Property::Rotation,
        Interpolation::Linear,
        4,
        turns.as_flattened(),
    );
    let mut stage = Stage::new(&full());
    let asset = stage.load(&model);
    let mut pose = stage.scene.rest_pose(asset).unwrap();
    for (time, expected) in [
        (0.0, [1.0, 1.0, 0.0, 0.0]),
        (1.5, [1.0, 2.0, 1.125, 0.5]),
        (3.0, [5.0, 5.0, 12.0, 2.0]),
        (9.0, [5.0, 5.0, 12.0, 2.0]),
    ] {
        stage
            .scene
            .asset(asset)
            .unwrap()
            .clips()
            .for_each(|clip| pose.sample(clip, time).unwrap());
        let (nodes, weights) = pose.values();
        let found = [
            nodes[0].translation.x,
            nodes[0].scale.x,
            weights[0],
            nodes[0].rotation.angle_between(Quat::IDENTITY),
        ];
        assert!(
            found
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() < 1e-3),
            "{found:?} at {time}"
        );
    }
    pose.reset();
    assert_eq!(pose.values(), (&[Transform::IDENTITY][..], &[0.0][..]));
}

#[test]
fn bounds_follow_the_pose() {
    let tip = Camera {
        position: Vec3::new(1.9, 1.0, 20.0),
        ..front(0.05)
    };
    let far_morph = TargetDeltas {
        positions: vec![[30.0, 0.0, 0.0]; 4],
        ..Default::default()
    };
    for mut stage in stages() {
        for mode in VisibilityMode::ALL {
            stage.clear();
            stage.scene.set_visibility_mode(mode);
            let (arm, instance) = stage.place(&rigged(wsg_tests::shapes::skinned_cylinder(12)));
            let clip = stage.scene.asset(arm).unwrap().clips().next().unwrap();
            assert_eq!(stage.shoot(&tip).center(), BLACK);
            stage.scene.animate(&[(instance, clip, 3.0)]).unwrap();
            assert_eq!(stage.shoot(&tip).center(), RED, "{mode}");

            let away = Camera {
                position: Vec3::new(60.0, 0.5, 20.0),
                ..front(0.1)
            };
            stage.shoot(&away);
            assert_eq!(stage.stats().visible, 0);
            // A mirrored pose must still show its outside.
            let thrown = Affine3A::from_translation(Vec3::X * 60.0)
                * Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
            stage
                .scene
                .set_joint_matrices(instance, &[thrown; 3])
                .unwrap();
            let within = stage.mesh(&quad(), unlit([0.0, 0.0, 1.0, 1.0]));
            let within = stage.scene.spawn(within, at(60.0, 0.5, 0.0)).unwrap();
            assert_eq!(stage.shoot(&away).center(), RED, "{mode}");
            [instance, within]
                .into_iter()
                .for_each(|instance| stage.scene.remove(instance).unwrap());

            let face = stage.mesh(
                &Geometry {
                    targets: vec![far_morph.clone()],
                    ..quad()
                },
                unlit([0.0, 1.0, 0.0, 1.0]),
            );
            let face = stage.scene.spawn(face, Transform::IDENTITY).unwrap();
            stage.scene.set_morph_weights(face, &[2.0]).unwrap();
            assert_eq!(stage.shoot(&away).center(), GREEN, "{mode}");
        }
    }
}

#[test]
fn draw_calls_do_not_depend_on_the_number_of_characters() {
    for mut stage in stages() {
        let asset = stage.load(&rigged(wsg_tests::shapes::skinned_cylinder(4)));
        let clip = stage.scene.asset(asset).unwrap().clips().next().unwrap();
        let mut playing = Vec::new();
        for count in [2, 2000] {
            for index in playing.len()..count {
                let instance = stage
                    .scene
                    .spawn_prefab(asset, at(-2.0, index.min(2) as f32 * -4.0, 0.0))
                    .unwrap();
                playing.push((instance, clip, if index == 0 { 3.0 } else { 0.0 }));
            }
            stage.scene.animate(&playing).unwrap();
            let picture = stage.shoot(&front(8.0));
            assert_eq!(
                [picture.at(-0.08, 0.125), picture.at(-0.08, -0.375)],
                [RED, BLACK],
                "each has a pose of its own"
            );
            assert_eq!(
                (stage.stats().visible, stage.stats().draw_calls),
                (count as u32, 1)
            );
        }
    }
}
