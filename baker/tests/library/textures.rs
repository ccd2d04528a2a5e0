//! How images become mip chains.

use image::{ImageFormat as FileFormat, RgbaImage};
use serde_json::{Value, json};
use wsg_bake::{Baker, Options, TextureMode};
use wsg_formats::{BakedFile, Geometry, ImageData, ImageFormat, Slot};
use wsg_tests::{Gltf, features, models, pictures, shapes};

use crate::{assert_says, bake, bake_with, materials::square_with, with_file};

fn color_map(alpha_mode: &str, texture: usize) -> Value {
    json!({"alphaMode": alpha_mode, "pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}})
}

fn with_color(alpha_mode: &str, encoded: &[u8]) -> Gltf {
    square_with(|gltf| color_map(alpha_mode, gltf.texture(encoded)))
}

fn baked_color(alpha_mode: &str, picture: &RgbaImage, options: &Options) -> ImageData<'static> {
    bake_with(&with_color(alpha_mode, &pictures::png(picture)), options)
        .asset
        .images
        .remove(0)
}

fn rgba() -> Options {
    Options {
        textures: TextureMode::Rgba,
        ..Options::default()
    }
}

fn mips(data: &ImageData) -> Vec<Vec<u8>> {
    data.image.mips().map(|mip| data.decode(&mip)).collect()
}

/// A KTX2 file of one UASTC block in one colour.
fn ktx2(color: [u8; 4]) -> Vec<u8> {
    let header: [u32; 23] = [
        0, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 160, 0, 16, 0, 16, 0,
    ];
    let descriptor: [u32; 14] = [
        44,
        0,
        2 | 40 << 16,
        166 | 1 << 8 | 2 << 16,
        0x0303,
        16,
        0,
        127 << 16 | 3 << 24,
        0,
        0,
        !0,
        0,
        0,
        0,
    ];
    let block = 0x17 | u128::from(u32::from_le_bytes(color)) << 5;
    [
        b"\xabKTX 20\xbb\r\n\x1a\n",
        bytemuck::cast_slice(&header),
        bytemuck::cast_slice(&descriptor),
        &block.to_le_bytes(),
    ]
    .concat()
}

#[test]
fn the_format_follows_the_use() {
    use ImageFormat::*;
    let formats = |options: &Options| {
        let asset = bake_with(&features::materials(), options).asset;
        asset
            .images
            .iter()
            .map(|data| data.image.format())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        formats(&Options::default()),
        [Bc7Srgb, Bc5, Bc5, Bc4, Bc7, Rgba8Srgb, Rgba8]
    );
    assert_eq!(
        formats(&rgba()),
        [Rgba8Srgb, Rgba8, Rgba8, Rgba8, Rgba8, Rgba8Srgb, Rgba8]
    );
}

#[test]
fn each_file_format_decodes_and_its_truncation_is_refused() {
    let picture = pictures::marble(64, 32, 1);
    for (format, least) in [
        (FileFormat::Png, 42.0),
        (FileFormat::WebP, 42.0),
        (FileFormat::Jpeg, 33.0),
    ] {
        let encoded = pictures::encode(&picture, format);
        let image = bake(&with_color("OPAQUE", &encoded)).asset.images.remove(0);
        assert!(
            pictures::psnr(&mips(&image)[0], &picture) > least,
            "{format:?}"
        );
        assert_eq!(image.image.mip_count, 7);

        let cut = with_color("OPAQUE", &encoded[..encoded.len() * 7 / 8]);
        let error = with_file(&cut, |path| {
            Baker::new(&Options::default()).bake_file(path).unwrap_err()
        });
        assert_says(error, &["model.glb", "image 0", "truncated"]);
    }
    let mut gltf = with_color("BLEND", &ktx2([10, 120, 240, 77]));
    gltf.json["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    assert_eq!(
        mips(&bake_with(&gltf, &rgba()).asset.images[0])[0],
        [10, 120, 240, 77].repeat(16)
    );
}

#[test]
fn an_oversized_image_is_refused_by_its_header() {
    let mut huge = ktx2([0; 4]);
    huge[20..28].copy_from_slice(bytemuck::bytes_of(&[60_000u32; 2]));
    let error = with_file(&with_color("OPAQUE", &huge), |path| {
        Baker::new(&rgba()).bake_file(path).unwrap_err()
    });
    assert_says(error, &["image 0", "60000x60000", "limit"]);
}

#[test]
fn colour_is_averaged_as_light_and_data_as_numbers() {
    let checker = pictures::png(&pictures::checker(4, 1, [[0, 0, 0, 255], [255; 4]]));
    let gltf = square_with(|gltf| {
        let map = json!({"index": gltf.texture(&checker)});
        json!({"emissiveTexture": map, "occlusionTexture": map})
    });
    let asset = bake_with(&gltf, &rgba()).asset;
    let grey =
        |slot| mips(&asset.images[asset.materials[0].texture(slot).unwrap().image as usize])[1][0];
    assert_eq!((grey(Slot::Emissive), grey(Slot::Occlusion)), (188, 128));
}

#[test]
fn unseen_colour_does_not_bleed_into_mips() {
    let picture = pictures::checker(4, 1, [[0, 200, 0, 255], [255, 0, 255, 0]]);
    let texel = &mips(&baked_color("BLEND", &picture, &rgba()))[1][..4];
    assert!(
        texel[0] <= 1 && texel[1] == 200 && texel[3].abs_diff(128) <= 1,
        "{texel:?}"
    );
}

#[test]
fn normals_are_of_unit_length_in_every_mip() {
    let mut short = pictures::bumps(32, 8);
    short
        .iter_mut()
        .for_each(|channel| *channel = *channel / 2 + 64);
    let gltf = square_with(
        |gltf| json!({"normalTexture": {"index": gltf.texture(&pictures::png(&short))}}),
    );
    for texel in mips(&bake_with(&gltf, &rgba()).asset.images[0])
        .concat()
        .chunks(4)
    {
        let length = (glam::Vec3::new(texel[0].into(), texel[1].into(), texel[2].into()) / 127.5
            - 1.0)
            .length();
        assert!((length - 1.0).abs() < 0.01, "{texel:?}");
    }
}

#[test]
fn cut_outs_keep_their_coverage() {
    let lines = RgbaImage::from_fn(256, 256, |x, _| {
        [90, 90, 90, if x % 4 == 0 { 255 } else { 0 }].into()
    });
    let share = |texels: &[u8]| {
        texels.chunks(4).filter(|texel| texel[3] >= 128).count() as f32 * 4.0 / texels.len() as f32
    };
    for picture in [pictures::grass(256), lines] {
        for (index, mip) in mips(&baked_color("MASK", &picture, &Options::default()))[..6]
            .iter()
            .enumerate()
        {
            assert!(
                (share(mip) - share(&picture)).abs() < 0.03,
                "mip {index}: {}",
                share(mip)
            );
        }
        let blended = mips(&baked_color("BLEND", &picture, &Options::default()));
        assert!(share(&blended[5]) < 0.05, "plain mips would have done");
    }
}

#[test]
fn busy_foliage_that_bc7_would_spoil_stays_uncompressed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let busy = RgbaImage::from_fn(64, 64, |_, _| {
        [rng.u8(..), rng.u8(..), 40, rng.u8(..)].into()
    });
    let format = |mode, picture| {
        baked_color(mode, picture, &Options::default())
            .image
            .format()
    };
    assert_eq!(format("BLEND", &busy), ImageFormat::Rgba8Srgb);
    assert_eq!(format("OPAQUE", &busy), ImageFormat::Bc7Srgb);
    assert_eq!(format("MASK", &pictures::grass(64)), ImageFormat::Bc7Srgb);
}

#[test]
fn any_size_works_and_can_be_capped() {
    for (size, cap, expected, format) in [
        ([1, 1], None, [1, 1], ImageFormat::Rgba8Srgb),
        ([37, 5], None, [37, 5], ImageFormat::Rgba8Srgb),
        ([12, 100], None, [12, 100], ImageFormat::Bc7Srgb),
        ([301, 259], None, [304, 260], ImageFormat::Bc7Srgb),
        ([301, 259], Some(299), [296, 260], ImageFormat::Bc7Srgb),
        ([256, 64], Some(64), [64, 16], ImageFormat::Bc7Srgb),
        ([256, 64], Some(1), [1, 1], ImageFormat::Rgba8Srgb),
    ] {
        let ramp = |[width, height]: [u32; 2]| {
            let along =
                |at: u32, side: u32| (100.0 + 100.0 * (at as f32 + 0.5) / side as f32) as u8;
            RgbaImage::from_fn(width, height, |x, y| {
                [along(x, width), along(y, height), 30, 255].into()
            })
        };
        let data = baked_color(
            "BLEND",
            &ramp(size),
            &Options {
                max_texture_size: cap,
                ..Options::default()
            },
        );
        assert_eq!(
            ([data.image.width, data.image.height], data.image.format()),
            (expected, format)
        );
        let mips = mips(&data);
        assert!(pictures::psnr(&mips[0], &ramp(expected)) > 36.0, "{size:?}");
        assert!(
            pictures::psnr(mips.last().unwrap(), &ramp([1, 1])) > 36.0,
            "{size:?}"
        );
        assert!(mips.concat().chunks(4).all(|texel| texel[3] == 255));
    }
}

#[test]
fn equal_images_are_stored_once() {
    let (mut gltf, picture) = (Gltf::default(), pictures::grass(16));
    let files = [FileFormat::Png, FileFormat::Png, FileFormat::WebP]
        .map(|format| pictures::encode(&picture, format));
    for (material, file) in (0..).zip(files) {
        let texture = gltf.texture(&file);
        let mut json = color_map("MASK", texture);
        json["emissiveTexture"]["index"] = texture.into();
        gltf.add("materials", json);
        let mesh = gltf.mesh(
            "square",
            &[Geometry {
                material,
                ..shapes::square(1)
            }],
        );
        gltf.place(json!({"mesh": mesh}));
    }
    assert_eq!(bake(&gltf).asset.images.len(), 1);
}

#[test]
fn a_rebake_keeps_unchanged_images_and_equals_a_fresh_bake() {
    let mut gltf = models::textured_cube(32);
    let before = bake(&gltf).encode().to_bytes();
    gltf.json["materials"][0]["normalTexture"]["index"] =
        gltf.texture(&pictures::png(&pictures::bumps(32, 4))).into();
    for (options, reused) in [(Options::default(), 2), (rgba(), 0)] {
        let baker = Baker::new(&options).reusing(BakedFile::parse(&before).unwrap());
        let after = with_file(&gltf, |path| baker.bake_file(path).unwrap());
        assert_eq!(after.reused_images, reused);
        assert!(after.encode().to_bytes() == bake_with(&gltf, &options).encode().to_bytes());
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let gltf = models::textured_cube(301);
    let [one, seven] = [1, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| bake(&gltf).encode().to_bytes())
    });
    assert!(one == seven);
}
