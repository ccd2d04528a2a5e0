//! Frustum verdicts and level choice, against a reference in double precision.

use std::collections::HashMap;

use wsg_runtime::{
    Camera, DebugView, InstanceId, LodPolicy, LodSettings, Projection, Transform, VisibilityMode,
    glam::{DVec3, EulerRot, Quat, Vec3},
};

use crate::{shapes::*, support::*};

const CENTER: Vec3 = Vec3::new(3.0, -1.0, 0.5);
const SIZE: [u32; 2] = [96, 64];

fn stage_with_ball(mode: VisibilityMode) -> (Stage, InstanceId) {
    let mut stage = Stage::new(&full());
    stage.scene.set_visibility_mode(mode);
    let (_, instance) = stage.place(&asset(vec![ball(Vec3::ZERO, 0)], vec![matte([0.5; 3])]));
    (stage, instance)
}

/// The distance from the ball's centre at which a level's error is one of 64 pixels at 60°.
fn threshold(level: usize) -> f32 {
    1.0 + BALL_ERRORS[level] * 32.0 / 30f32.to_radians().tan()
}

fn level_seen(stage: &mut Stage, camera: &Camera) -> usize {
    stage.shoot(camera);
    let stats = stage.stats();
    let level = stats
        .lod_counts
        .iter()
        .position(|&count| count == 1)
        .unwrap();
    assert_eq!(stats.triangles, BALL_TRIANGLES[level]);
    level
}

fn from(distance: f32) -> Camera {
    Camera::looking_at(Vec3::Z * distance, Vec3::ZERO)
}

/// How far inside the frustum a sphere reaches, and its level's error in pixels for each level.
fn reference(camera: &Camera, center: DVec3, radius: f64, stretch: f64) -> (f64, [f64; 4]) {
    let p = camera.rotation.as_dquat().inverse() * (center - camera.position.as_dvec3());
    let aspect = f64::from(SIZE[0]) / f64::from(SIZE[1]);
    let (sides, [near, far], height_there) = match camera.projection {
        Projection::Perspective { y_fov, near, far } => {
            let slope = (f64::from(y_fov) / 2.0).tan();
            let side = |across: f64, slope: f64| (-p.z * slope - across.abs()) / slope.hypot(1.0);
            (
                side(p.x, slope * aspect).min(side(p.y, slope)),
                [near, far],
                2.0 * slope * (p.length() - radius).max(1e-30),
            )
        }
        Projection::Orthographic { height, near, far } => {
            let half = f64::from(height) / 2.0;
            (
                (half * aspect - p.x.abs()).min(half - p.y.abs()),
                [near, far],
                2.0 * half,
            )
        }
    };
    let inside = sides.min(-p.z - f64::from(near)).min(f64::from(far) + p.z) + radius;
    (
        inside,
        BALL_ERRORS.map(|error| f64::from(error) * stretch * f64::from(SIZE[1]) / height_there),
    )
}

#[test]
fn verdicts_and_levels_match_the_reference_over_a_camera_sweep() {
    let model = asset(vec![ball(CENTER, 0)], vec![matte([0.5; 3])]);
    let sphere = model.meshes[0].sphere;
    for (seed, mut stage) in (0..).zip(stages()) {
        for mode in [VisibilityMode::Direct, VisibilityMode::GpuFrustum] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
            let turn = |angles: Vec3| {
                Quat::from_euler(
                    EulerRot::XYZ,
                    angles.x * 3.0,
                    angles.y * 3.0,
                    angles.z * 3.0,
                )
            };
            stage.clear();
            stage.size = SIZE;
            stage.scene.set_visibility_mode(mode);
            let asset = stage.load(&model);
            let mut placed: Vec<_> = (0..1500)
                .map(|_| Transform {
                    translation: random() * 40.0,
                    rotation: turn(random()),
                    scale: random() * 2.0,
                })
                .map(|transform| {
                    (
                        stage.scene.spawn_prefab(asset, transform).unwrap(),
                        transform,
                        [0, 3],
                    )
                })
                .collect();
            let mut camera = from(0.0);
            for step in 0..16 {
                (camera.position, camera.rotation, camera.cut) = (
                    camera.position + random() * 3.0,
                    turn(random()),
                    step % 8 == 0,
                );
                camera.projection = match step % 8 {
                    0..3 => from(1.0).projection,
                    3..6 => Projection::Perspective {
                        y_fov: 1.4,
                        near: 5.0,
                        far: 30.0,
                    },
                    _ => Projection::Orthographic {
                        height: 20.0,
                        near: -10.0,
                        far: 25.0,
                    },
                };
                stage.shoot(&camera);
                let drawn = stage.renderer.view().read_back(&stage.scene).unwrap();
                let levels: HashMap<_, _> = drawn
                    .iter()
                    .map(|drawn| (drawn.instance, drawn.level as usize))
                    .collect();
                assert!(levels.len() == drawn.len() && (20..1000).contains(&drawn.len()));
                for (instance, transform, possible) in &mut placed {
                    let stretch = f64::from(transform.scale.abs().max_element());
                    let center = transform
                        .to_affine()
                        .transform_point3(sphere.center.into())
                        .as_dvec3();
                    let (inside, errors_px) =
                        reference(&camera, center, f64::from(sphere.radius) * stretch, stretch);
                    assert!(
                        inside.abs() < 1e-3 || (inside > 0.0) == levels.contains_key(instance),
                        "{mode}, step {step}"
                    );
                    // The lowest and the highest level that rounding allows.
                    *possible = [(possible[0], 0.999), (possible[1], 1.001)].map(
                        |(before, slack): (usize, f64)| {
                            let under = |limit: f64| {
                                errors_px
                                    .iter()
                                    .rposition(|&error| error < limit * slack)
                                    .unwrap()
                            };
                            if camera.cut {
                                under(1.0)
                            } else {
                                before.clamp(under(0.8), under(1.0))
                            }
                        },
                    );
                    assert!(
                        levels
                            .get(instance)
                            .is_none_or(|level| (possible[0]..=possible[1]).contains(level)),
                        "{mode}, step {step}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_camera_hovering_at_a_threshold_does_not_flicker() {
    for mode in VisibilityMode::ALL {
        let (mut stage, _) = stage_with_ball(mode);
        let mut levels_at = |shares: &[f32]| -> Vec<_> {
            shares
                .iter()
                .map(|share| level_seen(&mut stage, &from(threshold(2) * share)))
                .collect()
        };
        assert_eq!(levels_at(&[0.9, 1.02, 0.98, 1.02, 1.2]), [1; 5], "{mode}");
        assert_eq!(levels_at(&[1.26, 1.2, 1.26, 1.02]), [2; 4], "{mode}");
        assert_eq!(
            levels_at(&[0.98, 1.02]),
            [1; 2],
            "{mode}: going finer is immediate"
        );
        assert_eq!(
            level_seen(
                &mut stage,
                &Camera {
                    cut: true,
                    ..from(threshold(2) * 1.02)
                }
            ),
            2
        );
    }
}

#[test]
fn turning_on_the_spot_changes_no_level() {
    for mode in VisibilityMode::ALL {
        for (first, expected) in [(0.9, 1), (1.5, 2)] {
            let (mut stage, _) = stage_with_ball(mode);
            stage.shoot(&from(threshold(2) * first));
            let mut counts = [0; 4];
            for step in 0..=20 {
                stage.shoot(&Camera {
                    rotation: Quat::from_rotation_y(step as f32 * 0.32),
                    ..from(threshold(2) * 1.05)
                });
                counts
                    .iter_mut()
                    .zip(stage.stats().lod_counts)
                    .for_each(|(sum, count)| *sum += count);
            }
            assert!(
                (3..10).contains(&counts[expected])
                    && counts.iter().sum::<u32>() == counts[expected],
                "{mode}: {counts:?}"
            );
        }
    }
}

#[test]
fn settings_choose_other_levels_or_switch_culling_off() {
    for mode in VisibilityMode::ALL {
        let (mut stage, instance) = stage_with_ball(mode);
        let camera = Camera {
            cut: true,
            ..from(threshold(2) * 1.05)
        };
        let usual = LodSettings::default();
        // The ball is 12.6 pixels across.
        let cases = [
            (usual, 2),
            (LodSettings { bias: 1.5, ..usual }, 3),
            (
                LodSettings {
                    bias: -1.0,
                    ..usual
                },
                1,
            ),
            (
                LodSettings {
                    policy: LodPolicy::PixelError(0.2),
                    ..usual
                },
                0,
            ),
            (
                LodSettings {
                    policy: LodPolicy::ScreenSize([48.0, 12.0, 0.0]),
                    ..usual
                },
                1,
            ),
            (
                LodSettings {
                    policy: LodPolicy::ScreenSize([48.0, 13.0, 0.0]),
                    ..usual
                },
                2,
            ),
            (
                LodSettings {
                    policy: LodPolicy::HALVING_SCREEN_SIZE,
                    ..usual
                },
                3,
            ),
            (
                LodSettings {
                    forced_level: Some(1),
                    ..usual
                },
                1,
            ),
            (
                LodSettings {
                    forced_level: Some(u32::MAX),
                    ..usual
                },
                3,
            ),
        ];
        stage.renderer.settings.debug = DebugView::Levels;
        for (settings, expected) in cases {
            stage.scene.set_lod(settings);
            assert_eq!(
                level_seen(&mut stage, &camera),
                expected,
                "{mode}: {settings:?}"
            );
            let bright = stage.shoot(&camera).center().map(|channel| channel > 170);
            assert_eq!(
                bright,
                [
                    [false, true, false],
                    [false, false, true],
                    [true, true, false],
                    [true, false, false]
                ][expected]
            );
        }
        stage.scene.set_lod_enabled(false);
        assert_eq!(level_seen(&mut stage, &camera), 0);

        stage
            .scene
            .set_transform(instance, at(0.0, 0.0, 100.0))
            .unwrap();
        for (culling, visible) in [(true, 0), (false, 1)] {
            stage.scene.set_culling(culling);
            stage.shoot(&camera);
            assert_eq!(stage.stats().visible, visible);
        }
    }
}

#[test]
fn sheared_off_centre_meshes_are_never_culled_while_in_sight() {
    let mut model = asset(vec![mesh(&[moved(cube(), CENTER)])], Vec::new());
    (model.nodes[0].matrix, model.floats) = (
        0,
        vec![
            1.0, 1.0, 1.0, 1.0, 1.2, 1.0, -1.0, -1.0, -1.3, 0.0, 0.0, 0.0,
        ],
    );
    let mut stage = Stage::new(&full());
    let asset = stage.load(&model);
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..60 {
        let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
        let transform = Transform {
            translation: random() * 25.0,
            rotation: Quat::from_scaled_axis(random() * 3.0),
            scale: random() * 2.0,
        };
        stage.scene.spawn_prefab(asset, transform).unwrap();
    }
    for step in 0..12 {
        let camera = Camera {
            rotation: Quat::from_rotation_y(step as f32 * 0.5),
            ..from(0.0)
        };
        stage.scene.set_culling(false);
        let everything = stage.shoot(&camera);
        stage.scene.set_culling(true);
        for mode in VisibilityMode::ALL {
            stage.scene.set_visibility_mode(mode);
            assert!(
                stage.shoot(&camera).differences(&everything, 0) <= 1,
                "{mode}, step {step}"
            );
        }
    }
}
