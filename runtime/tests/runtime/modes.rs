//! The three visibility modes give the same picture, on every frame.

use wsg_runtime::{
    Camera, DebugView, Gpu, ShadowSettings, Transform, VisibilityMode,
    formats::{AlphaMode, Material},
    glam::{Quat, Vec3},
    wgpu,
};

use crate::{film::*, shapes::*, support::*};

fn from(z: f32) -> Camera {
    Camera::looking_at(Vec3::Z * z, Vec3::ZERO)
}

#[test]
fn an_empty_scene() {
    in_every_mode(|film| {
        assert_eq!(film.hold(&from(5.0)).picture.count(BLACK), 64 * 64);
        film.place(&Default::default());
        assert_eq!(film.hold(&from(5.0)).stats.instances, 0);
    });
}

#[test]
fn growth_past_every_capacity() {
    in_every_mode(|film| {
        let mut count = 0;
        for (step, color) in [RED, GREEN, BLUE, RED, GREEN].into_iter().enumerate() {
            let mesh = film.flat(&wsg_tests::shapes::square(1 + step as u32 / 2), color);
            for _ in 0..5u32.pow(step as u32 + 1) {
                let (x, y) = ((count % 64) as f32 - 31.5, (count / 64) as f32 - 31.5);
                film.scene
                    .spawn(mesh, at(x, y, 0.0).with_scale(Vec3::splat(0.4)))
                    .unwrap();
                count += 1;
            }
            assert_eq!(
                film.take(&front(32.0)).picture.count(BLACK),
                64 * 64 - count
            );
        }
    });
}

#[test]
fn a_door_opening() {
    in_every_mode(|film| {
        let (door, ball) = (film.wall(-1.0, 1.0), film.flat(&sphere(3), RED));
        film.wall(-50.0, -1.0);
        film.wall(1.0, 50.0);
        film.scene.spawn(ball, at(0.0, 0.0, -4.0)).unwrap();
        let hidden = u32::from(film.occludes());
        let closed = film.hold(&from(5.0));
        assert_eq!(
            (closed.picture.count(RED), closed.stats.culled_by_occlusion),
            (0, hidden)
        );
        for step in 1..=4 {
            let open = at(step as f32 * 0.6, 0.0, 0.1).with_scale(Vec3::new(1.0, 50.0, 1.0));
            film.scene.set_transform(door, open).unwrap();
            assert!(film.take(&from(5.0)).picture.count(RED) > 0);
        }
    });
}

#[test]
fn a_camera_cut_and_a_teleport() {
    in_every_mode(|film| {
        let (wall, ball) = (film.flat(&cube(), WHITE), film.flat(&sphere(3), RED));
        film.scene
            .spawn(
                wall,
                Transform::IDENTITY.with_scale(Vec3::new(9.0, 9.0, 0.1)),
            )
            .unwrap();
        let ball = film.scene.spawn(ball, at(0.0, 0.0, -3.0)).unwrap();
        for cut in [true, false] {
            assert_eq!(film.hold(&from(8.0)).picture.center(), WHITE);
            assert_eq!(
                film.take(&Camera { cut, ..from(-8.0) }).picture.center(),
                RED
            );
        }
        film.hold(&from(8.0));
        film.scene.set_transform(ball, at(0.0, 0.0, 3.0)).unwrap();
        assert_eq!(film.take(&from(8.0)).picture.center(), RED);
    });
}

#[test]
fn a_resize() {
    in_every_mode(|film| {
        film.wall(-2.0, 2.0);
        let ball = film.flat(&sphere(2), RED);
        (-6..=6).for_each(|x| {
            _ = film.scene.spawn(
                ball,
                at(x as f32 * 1.5, 0.0, -5.0).with_scale(Vec3::splat(0.4)),
            )
        });
        for size in [[64, 64], [131, 37], [1, 1], [33, 200], [2100, 9], [64, 64]] {
            film.size = size;
            film.take(&from(5.0));
            film.take(&from(5.0));
        }
    });
}

#[test]
fn an_object_behind_a_one_pixel_slit_at_an_odd_size() {
    in_every_mode(|film| {
        film.size = [1279, 719];
        let camera = front(719.0 / 200.0);
        let ball = film.flat(&cube(), RED);
        let (left, right) = (film.wall(-1.0, 1.0), film.wall(-1.0, 1.0));
        let ball = film.scene.spawn(ball, Transform::IDENTITY).unwrap();
        // A pixel is 0.01 wide. The last column is the one that halving a size would lose.
        for column in [640, 1278] {
            let x = (column as f32 - 639.0) * 0.01;
            film.scene
                .set_transform(ball, at(x, 0.0, -5.0).with_scale(Vec3::splat(0.5)))
                .unwrap();
            for (gap, frames) in [(0.0, 3), (0.005, 1)] {
                for (wall, side) in [(left, -1.0), (right, 1.0)] {
                    let offset = x + side * (20.0 + gap) + if gap == 0.0 { 0.003 } else { 0.0 };
                    film.scene
                        .set_transform(wall, at(offset, 0.0, 0.0).with_scale(Vec3::splat(20.0)))
                        .unwrap();
                }
                for _ in 0..frames {
                    assert_eq!(film.take(&camera).picture.count(RED) > 90, gap > 0.0);
                }
            }
            let closed = &film.takes[film.takes.len() - 2];
            assert_eq!(closed.stats.culled_by_occlusion, u32::from(film.occludes()));
        }
    });
}

#[test]
fn through_the_near_plane_and_inside_a_bound() {
    in_every_mode(|film| {
        let inside_too = Material {
            flags: Material::UNLIT | Material::DOUBLE_SIDED,
            ..unlit([0.0, 0.0, 1.0, 1.0])
        };
        let (room, plank) = (film.mesh(&cube(), inside_too), film.flat(&cube(), RED));
        film.scene
            .spawn(room, Transform::IDENTITY.with_scale(Vec3::splat(3.0)))
            .unwrap();
        film.scene
            .spawn(
                plank,
                at(0.1, -0.1, 0.0).with_scale(Vec3::new(0.05, 0.05, 2.5)),
            )
            .unwrap();
        film.hold(&from(6.0));
        for z in [3.2, 3.05, 2.9, 2.55, 2.0, 0.5] {
            let picture = &film.take(&from(z)).picture;
            assert_eq!(
                (picture.count(BLACK), picture.count(RED) > 0),
                (0, z < 3.1),
                "at {z}"
            );
        }
    });
}

#[test]
fn removed_and_reused_handles() {
    in_every_mode(|film| {
        let (red, green) = (film.flat(&cube(), RED), film.flat(&sphere(2), GREEN));
        film.wall(-50.0, 50.0);
        let hidden = film.scene.spawn(red, at(0.0, 0.0, -4.0)).unwrap();
        film.hold(&from(8.0));
        film.scene.set_transform(hidden, at(0.0, 0.0, 5.0)).unwrap();
        film.scene.remove(hidden).unwrap();
        let tenant = film.scene.spawn(green, at(0.0, 0.0, 2.0)).unwrap();
        assert!(film.scene.set_visible(hidden, false).is_err());
        assert_eq!(film.take(&from(8.0)).picture.center(), GREEN);
        film.scene.set_visible(tenant, false).unwrap();
        assert_eq!(film.take(&from(8.0)).picture.center(), WHITE);
        film.scene.set_visible(tenant, true).unwrap();
        film.scene.unload(red.asset()).unwrap();
        assert_eq!(film.take(&from(8.0)).picture.center(), GREEN);
    });
}

#[test]
fn two_views_with_histories_of_their_own() {
    in_every_mode(|film| {
        let (wall, red, green) = (
            film.flat(&cube(), WHITE),
            film.flat(&sphere(2), RED),
            film.flat(&sphere(2), GREEN),
        );
        film.scene
            .spawn(
                wall,
                Transform::IDENTITY.with_scale(Vec3::new(9.0, 9.0, 0.1)),
            )
            .unwrap();
        film.scene.spawn(red, at(0.0, 0.0, 3.0)).unwrap();
        film.scene.spawn(green, at(0.0, 0.0, -3.0)).unwrap();
        let (gpu, mut second) = (film.gpu.clone(), renderer(&film.gpu));
        let targets = [0, 1].map(|_| gpu.create_target([64, 64], FORMAT).unwrap());
        for _ in 0..3 {
            let Stage {
                scene, renderer, ..
            } = &mut film.stage;
            let (mut frame, mut encoder) = (
                scene.begin_frame().unwrap(),
                gpu.device().create_command_encoder(&Default::default()),
            );
            renderer
                .record(&mut frame, &mut encoder, &from(8.0), &targets[0])
                .unwrap();
            second
                .record(
                    &mut frame,
                    &mut encoder,
                    &from(-8.0).with_projection(front(4.0).projection),
                    &targets[1],
                )
                .unwrap();
            frame.finish(&mut encoder).unwrap();
            gpu.queue().submit([encoder.finish()]);
            for (target, expected) in targets.iter().zip([RED, GREEN]) {
                let (picture, stats) = (Picture::read(&gpu, target), film.stats());
                assert_eq!(picture.center(), expected);
                film.takes.push(Take {
                    picture,
                    drawn: Vec::new(),
                    stats,
                });
            }
        }
        let hidden: Vec<_> = film
            .stats()
            .views
            .iter()
            .map(|view| view.culled_by_occlusion)
            .collect();
        assert_eq!(hidden, [u32::from(film.occludes()); 2]);
    });
}

#[test]
fn a_shadow_cast_from_off_screen() {
    in_every_mode(|film| {
        film.renderer.settings.shadows = Some(ShadowSettings {
            resolution: 128,
            distance: 20.0,
            ..Default::default()
        });
        film.renderer.settings.to_sun = Vec3::new(1.0, 0.0, 1.0);
        let (ground, caster) = (
            film.mesh(&quad(), matte([0.8; 3])),
            film.mesh(&cube(), matte([0.8; 3])),
        );
        film.scene
            .spawn(ground, Transform::IDENTITY.with_scale(Vec3::splat(20.0)))
            .unwrap();
        film.scene.spawn(caster, at(300.0, 0.0, 300.0)).unwrap();
        let take = film.hold(&from(5.0));
        assert_eq!(take.stats.visible, 1);
        assert!(take.picture.center()[0] + 50 < take.picture.at(0.0, 0.8)[0]);
    });
}

#[test]
fn transparency_is_last_and_back_to_front() {
    in_every_mode(|film| {
        let pane = |color| Material {
            flags: Material::UNLIT | Material::DOUBLE_SIDED,
            ..unlit(color)
        };
        let [red, green] = [[1.0, 0.0, 0.0, 0.5], [0.0, 1.0, 0.0, 0.5]]
            .map(|color| film.mesh(&quad(), pane(color)));
        for (mesh, z) in [(red, 0.0), (green, 1.0), (red, 2.0), (green, -1.0)] {
            film.scene.spawn(mesh, at(0.0, 0.0, z)).unwrap();
        }
        let post = film.flat(&cube(), BLUE);
        film.scene
            .spawn(post, at(0.0, 0.7, 1.5).with_scale(Vec3::splat(0.2)))
            .unwrap();
        // From the nearest pane on, each gives half as much: 10/16 and 5/16 in all.
        assert_near(film.hold(&front(1.0)).picture.center(), [207, 152, 0]);
        assert_near(film.take(&front(1.0)).picture.at(0.0, 0.7), [188, 0, 188]);
        assert_near(film.take(&from(-6.0)).picture.center(), [152, 207, 0]);
    });
}

/// Balls of every class, each in a cell of its own so that no two depths tie.
fn crowd(stage: &mut Stage, rng: &mut fastrand::Rng) -> Vec<(wsg_runtime::InstanceId, Vec3)> {
    let cut_out = Material {
        alpha_mode: AlphaMode::Mask as u32,
        flags: Material::DOUBLE_SIDED,
        ..matte([0.2, 0.8, 0.2])
    };
    let materials = vec![
        matte([0.8, 0.3, 0.2]),
        cut_out,
        unlit([0.2, 0.3, 0.9, 0.6]),
        matte([0.7; 3]),
    ];
    let asset = stage.load(&asset(
        (0..4)
            .map(|material| ball(Vec3::X * 0.3, material))
            .collect(),
        materials,
    ));
    let meshes: Vec<_> = stage.scene.asset(asset).unwrap().meshes().collect();
    let cells = (0..400)
        .map(|index| Vec3::new((index % 20) as f32 - 9.5, 0.0, (index / 20) as f32 - 9.5) * 6.0);
    cells
        .map(|cell| {
            (
                stage
                    .scene
                    .spawn(meshes[rng.usize(..4)], scattered(cell, rng))
                    .unwrap(),
                cell,
            )
        })
        .collect()
}

fn scattered(cell: Vec3, rng: &mut fastrand::Rng) -> Transform {
    let scale = Vec3::new(
        if rng.bool() { 1.0 } else { -1.0 },
        1.0 + rng.f32() * 3.0,
        1.0,
    ) * (0.3 + rng.f32() * 1.9);
    Transform {
        translation: cell,
        rotation: Quat::from_rotation_y(rng.f32() * 6.0),
        scale,
    }
}

#[test]
fn a_walk_through_a_changing_crowd() {
    in_every_mode(|film| {
        let mut rng = fastrand::Rng::with_seed(5);
        let crowd = crowd(film, &mut rng);
        film.size = [160, 90];
        for step in 0..14 {
            for _ in 0..20 {
                let (instance, cell) = crowd[rng.usize(..crowd.len())];
                film.scene
                    .set_transform(instance, scattered(cell, &mut rng))
                    .unwrap();
                film.scene.set_visible(instance, rng.u8(..4) > 0).unwrap();
            }
            film.renderer.settings.depth_prepass = step % 4 == 3;
            let eye = Vec3::new(0.0, 0.5, 50.0 - step as f32 * 6.0);
            film.take(&Camera::looking_at(
                eye,
                eye + Quat::from_rotation_y(step as f32 * 0.1) * Vec3::NEG_Z,
            ));
        }
        let stats = film.stats();
        assert!(
            stats.lod_counts[..3].iter().all(|&count| count > 0),
            "{stats:?}"
        );
        assert_eq!(stats.culled_by_occlusion > 0, film.occludes());
    });
}

fn crowd_picture(gpu: &Gpu, mode: VisibilityMode) -> (Picture, VisibilityMode) {
    let mut stage = Stage::new(gpu);
    crowd(&mut stage, &mut fastrand::Rng::with_seed(6));
    stage.scene.set_visibility_mode(mode);
    stage.renderer.settings.shadows = Some(ShadowSettings {
        resolution: 256,
        ..Default::default()
    });
    stage.size = [160, 90];
    (
        stage.shoot(&Camera::looking_at(Vec3::new(5.0, 12.0, 40.0), Vec3::ZERO)),
        stage.stats().mode,
    )
}

#[test]
fn without_compute_or_indirect_draws_the_direct_mode_runs_and_says_so() {
    let (expected, _) = crowd_picture(&full(), VisibilityMode::GpuFrustum);
    let without_indirect =
        device(|descriptor| descriptor.required_features = wgpu::Features::empty());
    let without_compute = device(|descriptor| {
        descriptor
            .required_limits
            .max_compute_invocations_per_workgroup = 0
    });
    for gpu in [without_indirect, without_compute] {
        let (picture, mode) = crowd_picture(&gpu, VisibilityMode::GpuOcclusion);
        assert_eq!(mode, VisibilityMode::Direct);
        assert!(picture.differences(&expected, 2) < 10);
    }
}

#[test]
fn the_gl_back_end_draws_the_same_picture() {
    let (expected, _) = crowd_picture(&full(), VisibilityMode::GpuFrustum);
    let gl = pollster::block_on(Gpu::request(&adapter(wgpu::Backends::GL))).unwrap();
    for mode in VisibilityMode::ALL {
        let differences = crowd_picture(&gl, mode).0.differences(&expected, 12);
        assert!(differences < 160 * 90 / 50, "{mode}: {differences}");
    }
}

#[test]
fn frozen_culling_keeps_its_list_and_the_pyramid_can_be_seen() {
    for mode in VisibilityMode::ALL {
        let mut film = Film {
            stage: Stage::new(&full()),
            takes: Vec::new(),
        };
        film.scene.set_visibility_mode(mode);
        film.wall(-1.0, 1.0);
        let (red, green) = (film.flat(&sphere(2), RED), film.flat(&sphere(2), GREEN));
        film.scene
            .spawn(red, at(0.0, 0.0, -4.0).with_scale(Vec3::splat(0.3)))
            .unwrap();
        film.scene.spawn(green, at(0.0, 0.0, 9.0)).unwrap();
        film.hold(&from(3.0));
        let aside = Camera::looking_at(Vec3::X * 20.0, Vec3::ZERO);
        for (freeze, expected) in [(true, (!film.occludes(), false)), (false, (true, true))] {
            film.renderer.settings.freeze_culling = freeze;
            let picture = &film.hold(&aside).picture;
            assert_eq!(
                (picture.count(RED) > 0, picture.count(GREEN) > 0),
                expected,
                "{mode}"
            );
        }
        if film.occludes() {
            film.renderer.settings.debug = DebugView::Pyramid(1);
            let picture = &film.hold(&from(3.0)).picture;
            assert!((100..250).contains(&picture.center()[0]) && picture.at(0.9, 0.0) == BLACK);
        }
    }
}
