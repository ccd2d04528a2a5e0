//! A picture of each material, texture and vertex feature.

use std::f32::consts::{FRAC_PI_2, PI};

use wsg_runtime::{
    Camera, Renderer, Transform,
    formats::{
        AlphaMode, Filter, Geometry, Image, ImageData, ImageFormat, Material, Node, Sampler, Slot,
        TextureSlot, Topology, Wrap,
    },
    glam::{Affine3A, Mat3, Quat, Vec3},
    wgpu,
};

use crate::{shapes::*, support::*, swatches::*};

#[test]
fn base_colour_is_factor_times_map_times_vertex_colour() {
    for mut stage in stages() {
        assert_near(
            stage
                .show(&one(quad(), unlit([1.0, 0.2, 0.0, 1.0])))
                .center(),
            [255, 124, 0],
        );
        assert_eq!(
            stage.show(&flag(quad())).quarters(),
            [RED, GREEN, BLUE, WHITE]
        );
        // The first colour packs into 8 bits a channel, and the second needs 16.
        for (green, expected) in [(0.2, 124), (0.001, 3)] {
            let mut tinted = flag(Geometry {
                colors: vec![[1.0, green, 1.0, 1.0]; 4],
                ..quad()
            });
            tinted.materials[0].base_color = [0.0, 1.0, 1.0, 1.0];
            assert_near(stage.show(&tinted).quarters()[3], [0, expected, 255]);
        }
    }
}

#[test]
fn maps_follow_their_uv_set_transform_and_sampler() {
    let shifted = |by: f32| {
        quad().uvs[0]
            .iter()
            .map(|&[u, v]| [u + by, v])
            .collect::<Vec<_>>()
    };
    for mut stage in stages() {
        let mut second = flag(Geometry {
            uvs: [shifted(0.0), shifted(0.5)],
            ..quad()
        });
        second.materials[0].textures[0].uv_set = 1;
        assert_eq!(stage.show(&second).quarters(), [GREEN, RED, WHITE, BLUE]);

        let mut show = |map: TextureSlot, sampler: Sampler| {
            let mut asset = flag(quad());
            (asset.materials[0].textures[0], asset.samplers[0]) = (map, sampler);
            stage.show(&asset)
        };
        assert_eq!(
            show(
                TextureSlot {
                    offset: [0.0, 0.5],
                    ..MAP
                },
                NEAREST
            )
            .quarters(),
            [BLUE, WHITE, RED, GREEN]
        );
        assert_eq!(
            show(
                TextureSlot {
                    scale: [0.5, 1.0],
                    ..MAP
                },
                NEAREST
            )
            .quarters(),
            [RED, RED, BLUE, BLUE]
        );
        assert_eq!(
            show(
                TextureSlot {
                    rotation: FRAC_PI_2,
                    ..MAP
                },
                NEAREST
            )
            .quarters(),
            [BLUE, RED, WHITE, GREEN]
        );
        for (wrap, expected) in [
            (Wrap::Repeat, [RED, GREEN]),
            (Wrap::Clamp, [GREEN, GREEN]),
            (Wrap::Mirror, [GREEN, RED]),
        ] {
            let beyond = show(
                TextureSlot {
                    offset: [1.0, 0.0],
                    ..MAP
                },
                Sampler {
                    wrap: [wrap as u32, 0],
                    ..NEAREST
                },
            );
            assert_eq!(beyond.quarters()[..2], expected, "{wrap:?}");
        }
        let [red, green, _] = show(MAP, Sampler::default()).at(0.0, 0.5);
        assert!(
            red > 150 && green > 150,
            "linear filtering blends neighbours"
        );

        // UVs too far apart for 16 bits are stored as floats.
        let mut wide = flag(Geometry {
            uvs: [
                quad().uvs[0]
                    .iter()
                    .map(|uv| uv.map(|x| x * 100.0))
                    .collect(),
                Vec::new(),
            ],
            ..quad()
        });
        wide.materials[0].textures[0].scale = [0.01; 2];
        assert_eq!(stage.show(&wide).quarters(), [RED, GREEN, BLUE, WHITE]);
    }
}

#[test]
fn far_surfaces_use_small_mips_unless_the_sampler_has_none() {
    let record = Image::new(ImageFormat::Rgba8Srgb, 600, 300);
    let color = |level| {
        if level == 0 {
            [255, 0, 0, 255]
        } else {
            [0, 0, 255, 255]
        }
    };
    let texels: Vec<u8> = record
        .mips()
        .enumerate()
        .flat_map(|(level, mip)| color(level).repeat(mip.bytes.len() / 4))
        .collect();
    let mut asset = mapped(
        quad(),
        unlit([1.0; 4]),
        Slot::BaseColor,
        ImageData {
            image: record,
            texels: texels.into(),
        },
    );
    for mut stage in stages() {
        for (mip_filter, expected) in [(Filter::Linear, BLUE), (Filter::Off, RED)] {
            asset.samplers[0].mip_filter = mip_filter as u32;
            assert_eq!(stage.show(&asset).count(expected), 64 * 64);
        }
        // Close up, even the pixels on a triangle's edge use the largest.
        let mut close = asset.clone();
        close.samplers[0].mip_filter = Filter::Linear as u32;
        close.materials[0].textures[0] = TextureSlot {
            scale: [0.05; 2],
            offset: [0.5; 2],
            ..MAP
        };
        assert_eq!(stage.show(&close).count(RED), 64 * 64);
    }
}

#[test]
fn every_image_format_shows_the_same_with_and_without_bc() {
    use ImageFormat::*;
    let cases = [
        (Rgba8Srgb, [200, 100, 50]),
        (Bc7Srgb, [200, 100, 50]),
        (Rgba8, [229, 168, 122]),
        (Bc7, [229, 168, 122]),
        (Bc5, [229, 168, 0]),
        (Bc4, [229, 0, 0]),
    ];
    for mut stage in stages() {
        for (format, expected) in cases {
            let asset = mapped(
                quad(),
                unlit([1.0; 4]),
                Slot::BaseColor,
                solid(format, [200, 100, 50]),
            );
            assert_near(stage.show(&asset).center(), expected);
        }
    }
}

#[test]
fn alpha_is_ignored_cut_or_blended() {
    for mut stage in stages() {
        for depth_prepass in [false, true] {
            stage.renderer.settings.depth_prepass = depth_prepass;
            let cases = [
                (AlphaMode::Opaque, 0.5, WHITE),
                (AlphaMode::Mask, 0.5, BLUE),
                (AlphaMode::Mask, 0.1, WHITE),
                (AlphaMode::Blend, 0.5, [133, 133, 255]),
            ];
            for (mode, cutoff, expected) in cases {
                let mut asset = flag(quad());
                (
                    asset.materials[0].alpha_mode,
                    asset.materials[0].alpha_cutoff,
                ) = (mode as u32, cutoff);
                stage.clear();
                stage.place(&asset);
                let backdrop = stage.mesh(&quad(), unlit([0.0, 0.0, 1.0, 1.0]));
                stage.scene.spawn(backdrop, at(0.0, 0.0, -1.0)).unwrap();
                let quarters = stage.shoot(&front(1.0)).quarters();
                assert_eq!(quarters[0], RED);
                assert_near(quarters[3], expected);
            }
        }
    }
}

#[test]
fn back_faces_show_only_when_double_sided_and_are_lit_like_fronts() {
    for mut stage in stages() {
        let facing = stage.show(&one(quad(), matte([0.5; 3]))).center();
        let both = Material::DOUBLE_SIDED;
        for (flags, turn, expected) in [
            (0, PI, BLACK),
            (0, 0.0, facing),
            (both, PI, facing),
            (both, 0.0, facing),
        ] {
            for scale in [Vec3::ONE, Vec3::new(-1.0, 1.0, 1.0)] {
                let mut asset = one(
                    quad(),
                    Material {
                        flags,
                        ..matte([0.5; 3])
                    },
                );
                asset.nodes[0] = Node {
                    rotation: Quat::from_rotation_y(turn).into(),
                    scale: scale.into(),
                    ..asset.nodes[0]
                };
                assert_near(stage.show(&asset).center(), expected);
            }
        }
    }
}

#[test]
fn mirrored_and_sheared_placements_look_like_their_baked_geometry() {
    let shear = Mat3::from_cols(
        Vec3::X * 0.5,
        Vec3::new(0.4, 0.6, 0.0),
        Vec3::new(0.1, 0.0, 0.9),
    );
    let flip = Vec3::new(-1.0, 1.0, 1.0);
    for mut stage in stages() {
        for (node, root) in [
            (Vec3::ONE, Vec3::ONE),
            (flip, Vec3::ONE),
            (Vec3::ONE, flip),
            (flip, flip),
        ] {
            let local = shear * Mat3::from_diagonal(node);
            let whole = Mat3::from_diagonal(root) * local;
            let mut baked = sphere(8);
            baked
                .positions
                .iter_mut()
                .for_each(|position| *position = (whole * Vec3::from(*position)).into());
            baked.normals.iter_mut().for_each(|normal| {
                *normal = (whole.inverse().transpose() * Vec3::from(*normal))
                    .normalize()
                    .into()
            });
            if whole.determinant() < 0.0 {
                baked.indices.reverse();
            }
            let expected = stage.show(&one(baked, matte([0.6; 3])));

            let mut asset = one(sphere(8), matte([0.6; 3]));
            (asset.nodes[0].matrix, asset.floats) =
                (0, Affine3A::from_mat3(local).to_cols_array().to_vec());
            stage.clear();
            let (_, instance) = stage.place(&asset);
            stage.shoot(&front(1.0));
            stage
                .scene
                .set_transform(instance, Transform::IDENTITY.with_scale(root))
                .unwrap();
            assert_ne!(expected.center(), BLACK);
            assert!(
                stage.shoot(&front(1.0)).differences(&expected, 2) <= 2,
                "{node} in {root}"
            );
        }
    }
}

#[test]
fn triangles_without_normals_are_flat() {
    let bare = Geometry {
        normals: Vec::new(),
        ..cube()
    };
    for mut stage in stages() {
        let [bare, expected] = [bare.clone(), cube()].map(|geometry| {
            stage.clear();
            stage.place(&one(geometry, matte([0.6; 3])));
            stage.shoot(&Camera::looking_at(Vec3::new(-2.0, 2.5, 3.0), Vec3::ZERO))
        });
        assert!(distance(expected.at(0.0, 0.3), expected.at(-0.3, -0.1)) > 30);
        assert_eq!(bare.differences(&expected, 2), 0);
    }
}

#[test]
fn a_normal_map_lights_a_surface_like_the_normal_that_it_holds() {
    let tilt = Vec3::new(0.48, 0.6, 0.64);
    let texel = (tilt * 127.5 + 128.0).to_array().map(|value| value as u8);
    for mut stage in stages() {
        let mut lit = |normal: Vec3| {
            stage
                .show(&one(
                    Geometry {
                        normals: vec![normal.into(); 4],
                        ..quad()
                    },
                    matte([0.5; 3]),
                ))
                .center()
        };
        let (flat, tilted, mirrored) = (
            lit(Vec3::Z),
            lit(tilt),
            lit(tilt * Vec3::new(-1.0, 1.0, 1.0)),
        );
        assert!(distance(flat, tilted) > 15 && distance(mirrored, tilted) > 15);
        for tangents in [vec![[1.0, 0.0, 0.0, 1.0]; 4], Vec::new()] {
            let mut asset = mapped(
                Geometry { tangents, ..quad() },
                matte([0.5; 3]),
                Slot::Normal,
                solid(ImageFormat::Bc5, texel),
            );
            assert_near(stage.show(&asset).center(), tilted);
            asset.nodes[0].scale[0] = -1.0;
            assert_near(stage.show(&asset).center(), mirrored);
            asset.materials[0].normal_scale = 0.0;
            assert_near(stage.show(&asset).center(), flat);
        }
    }
}

#[test]
fn metalness_and_roughness_come_from_the_right_channels() {
    let ball = || Geometry {
        uvs: [vec![[0.0; 2]; sphere(8).positions.len()], Vec::new()],
        ..sphere(8)
    };
    let copper = Material {
        base_color: [0.9, 0.5, 0.3, 1.0],
        ..Material::default()
    };
    for mut stage in stages() {
        let by_factors = stage.show(&one(
            ball(),
            Material {
                metallic: 0.8,
                roughness: 0.4,
                ..copper
            },
        ));
        for other in [
            copper,
            Material {
                metallic: 0.0,
                roughness: 0.4,
                ..copper
            },
        ] {
            assert!(stage.show(&one(ball(), other)).differences(&by_factors, 10) > 300);
        }
        for map in [
            solid(ImageFormat::Bc5, [102, 204, 0]),
            solid(ImageFormat::Rgba8, [0, 102, 204]),
        ] {
            assert_eq!(
                stage
                    .show(&mapped(ball(), copper, Slot::MetallicRoughness, map))
                    .differences(&by_factors, 2),
                0
            );
        }
    }
}

#[test]
fn occlusion_dims_ambient_light_and_emission_adds_its_own() {
    for mut stage in stages() {
        stage.renderer.settings.sun = Vec3::ZERO;
        let open = stage.show(&one(quad(), matte([0.8; 3]))).center();
        let mut closed = mapped(
            quad(),
            matte([0.8; 3]),
            Slot::Occlusion,
            solid(ImageFormat::Bc4, [0; 3]),
        );
        assert_eq!(stage.show(&closed).center(), BLACK);
        closed.materials[0].occlusion_strength = 0.0;
        assert!(open[0] > 100 && stage.show(&closed).center() == open);

        (stage.renderer.settings.sky, stage.renderer.settings.ground) = (Vec3::ZERO, Vec3::ZERO);
        let glowing = Material {
            emissive: [0.1, 0.1, 0.0],
            emissive_strength: 2.0,
            ..matte([0.8; 3])
        };
        let mut lamp = mapped(
            quad(),
            glowing,
            Slot::Emissive,
            solid(ImageFormat::Rgba8Srgb, [255, 0, 255]),
        );
        assert_near(stage.show(&lamp).center(), [124, 0, 0]);
        // Tone mapping keeps bright values apart, where clipping would merge them.
        let [bright, brighter] = [12.0, 40.0].map(|strength| {
            lamp.materials[0].emissive_strength = strength;
            stage.show(&lamp).center()[0]
        });
        assert!(230 < bright && bright < brighter);
    }
}

#[test]
fn points_and_lines_are_drawn() {
    let ends = Geometry {
        positions: vec![[-0.49, 0.01, 0.0], [0.51, 0.01, 0.0]],
        colors: vec![[0.0, 1.0, 0.0, 1.0]; 2],
        indices: vec![0, 1],
        ..Geometry::default()
    };
    for mut stage in stages() {
        for (topology, pixels) in [(Topology::Points, 2..=2), (Topology::Lines, 31..=33)] {
            let picture = stage.show(&asset(
                vec![mesh(&[Geometry {
                    topology,
                    ..ends.clone()
                }])],
                Vec::new(),
            ));
            assert!(
                pixels.contains(&picture.count(GREEN)),
                "{topology:?}: {}",
                picture.count(GREEN)
            );
        }
    }
}

#[test]
fn a_target_that_does_not_encode_srgb_gets_the_same_bytes() {
    let mut stage = Stage::new(&full());
    stage.place(&one(sphere(8), matte([0.3, 0.5, 0.7])));
    let [encoded, plain] = [FORMAT, wgpu::TextureFormat::Rgba8Unorm].map(|format| {
        let mut renderer = Renderer::new(&full(), format).unwrap();
        renderer.settings.shadows = None;
        let target = full().create_target([64, 64], format).unwrap();
        renderer
            .render(&mut stage.scene, &front(1.5), &target)
            .unwrap();
        Picture::read(&full(), &target)
    });
    assert_eq!(plain.differences(&encoded, 1), 0);
}
