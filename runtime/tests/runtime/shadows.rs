//! The reference renderer's shadows.

use wsg_runtime::{
    Camera, LodSettings, ShadowSettings, Transform, ViewKind,
    formats::{AlphaMode, Geometry, Material},
    glam::{Quat, Vec3},
};

use crate::{shapes::*, support::*};

fn sunny(stage: &mut Stage, cascades: u32, resolution: u32) {
    stage.renderer.settings.shadows = Some(ShadowSettings {
        cascades,
        resolution,
        distance: 60.0,
    });
}

#[test]
fn every_cascade_has_its_shadow_and_lit_ground_stays_clean() {
    for mut stage in stages() {
        stage.size = [128, 128];
        let (ground, post) = (
            stage.mesh(&quad(), matte([0.8; 3])),
            stage.mesh(&cube(), matte([0.8; 3])),
        );
        let flat = Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
        stage
            .scene
            .spawn(
                ground,
                Transform::IDENTITY
                    .with_rotation(flat)
                    .with_scale(Vec3::splat(200.0)),
            )
            .unwrap();
        let camera = |depth: f32| Camera::looking_at(Vec3::new(0.0, 0.6, 0.8) * depth, Vec3::ZERO);
        for depth in [1.5, 5.0, 15.0, 45.0] {
            stage.renderer.settings.shadows = None;
            let unshadowed = stage.shoot(&camera(depth));
            sunny(&mut stage, 4, 256);
            assert_eq!(
                stage.shoot(&camera(depth)).differences(&unshadowed, 1),
                0,
                "acne at {depth}"
            );
            let above = Transform::from_translation(stage.renderer.settings.to_sun * depth * 0.5);
            let caster = stage
                .scene
                .spawn(post, above.with_scale(Vec3::splat(depth * 0.08)))
                .unwrap();
            assert!(
                stage.shoot(&camera(depth)).center()[0] + 40 < unshadowed.center()[0],
                "no shadow at {depth}"
            );
            stage.scene.remove(caster).unwrap();
        }
    }
}

#[test]
fn cut_outs_cast_their_holes() {
    for mut stage in stages() {
        sunny(&mut stage, 1, 512);
        stage.renderer.settings.to_sun = Vec3::new(0.0, 1.0, 1.0);
        let colors = quad()
            .positions
            .iter()
            .map(|position| [1.0, 1.0, 1.0, f32::from(position[0] < 0.0)])
            .collect();
        let leaf = stage.mesh(
            &Geometry { colors, ..quad() },
            Material {
                alpha_mode: AlphaMode::Mask as u32,
                ..matte([0.8; 3])
            },
        );
        let ground = stage.mesh(&quad(), matte([0.8; 3]));
        stage
            .scene
            .spawn(ground, Transform::IDENTITY.with_scale(Vec3::splat(9.0)))
            .unwrap();
        stage
            .scene
            .spawn(leaf, at(0.0, 15.0, 15.0).with_scale(Vec3::splat(4.0)))
            .unwrap();
        let picture = stage.shoot(&front(4.0));
        assert!(picture.at(-0.5, 0.0)[0] + 40 < picture.at(0.5, 0.0)[0]);
    }
}

#[test]
fn casters_stay_at_level_zero_until_their_error_is_under_a_texel() {
    let mut stage = Stage::new(&full());
    stage.place(&asset(vec![ball(Vec3::ZERO, 0)], vec![matte([0.5; 3])]));
    stage.scene.set_lod(LodSettings {
        bias: 4.0,
        ..Default::default()
    });
    // The one cascade is about 98 across.
    for (resolution, expected) in [
        (2100, [1, 0, 0, 0]),
        (1024, [0, 1, 0, 0]),
        (128, [0, 0, 0, 1]),
    ] {
        sunny(&mut stage, 1, resolution);
        stage.shoot(&Camera::looking_at(Vec3::Z * 30.0, Vec3::ZERO));
        let stats = stage.stats();
        let cascade = stats
            .views
            .iter()
            .find(|view| view.kind == ViewKind::Shadow)
            .unwrap();
        assert_eq!(
            (stats.lod_counts, cascade.lod_counts),
            ([0, 0, 0, 1], expected)
        );
    }
}
