//! Clips, and posed instances in the cull, the level choice, shadows and draws.

use wsg_runtime::{
    Camera, ShadowSettings, Transform, VisibilityMode,
    formats::{Geometry, Interpolation, LevelData, MeshData, Property, TargetDeltas},
    glam::{Affine3A, Quat, Vec3},
};
use wsg_tests::shapes::skinned_cylinder;

use crate::{rigs::*, shapes::*, support::*};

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
            let (arm, instance) = stage.place(&rigged(skinned_cylinder(12)));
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
fn shadows_and_levels_follow_the_pose() {
    let level = |rings, error| LevelData::pack(&[skinned_cylinder(rings)], error).unwrap();
    let mut arm = rigged(skinned_cylinder(12));
    arm.meshes[0] = MeshData::new(vec![level(12, 0.0), level(6, 0.01)], &[]);
    let under_the_tip = Camera {
        position: Vec3::new(1.5, -4.0, 20.0),
        ..front(0.5)
    };
    let mut stage = Stage::new(&full());
    stage.renderer.settings.to_sun = Vec3::new(0.0, 1.0, 1.0);
    stage.renderer.settings.shadows = Some(ShadowSettings {
        cascades: 1,
        resolution: 512,
        distance: 30.0,
    });
    for mode in VisibilityMode::ALL {
        stage.clear();
        stage.scene.set_visibility_mode(mode);
        let (asset, instance) = stage.place(&arm);
        let clip = stage.scene.asset(asset).unwrap().clips().next().unwrap();
        let ground = stage.mesh(&quad(), matte([0.8; 3]));
        let behind = at(0.0, 0.0, -5.0).with_scale(Vec3::splat(9.0));
        let ground = stage.scene.spawn(ground, behind).unwrap();
        let lit = stage.shoot(&under_the_tip).center();
        stage.scene.animate(&[(instance, clip, 3.0)]).unwrap();
        assert!(
            stage.shoot(&under_the_tip).center()[0] + 40 < lit[0],
            "{mode}"
        );

        // A pixel is 0.1 wide, so joints that enlarge the mesh 20 times make its error show.
        stage.scene.remove(ground).unwrap();
        for (scale, expected) in [(1.0, [0, 1, 0, 0]), (20.0, [1, 0, 0, 0])] {
            let joints = [Affine3A::from_scale(Vec3::splat(scale)); 3];
            stage.scene.set_joint_matrices(instance, &joints).unwrap();
            stage.shoot(&front(3.2));
            assert_eq!(stage.stats().lod_counts, expected, "{mode}");
        }
    }
}

#[test]
fn draw_calls_do_not_depend_on_the_number_of_characters() {
    for mut stage in stages() {
        let asset = stage.load(&rigged(skinned_cylinder(4)));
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
