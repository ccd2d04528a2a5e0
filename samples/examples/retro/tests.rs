//! Each setting's effect on the picture. All are made in one running game, as its keys would.

use std::{
    collections::HashSet,
    sync::{LazyLock, Mutex, PoisonError},
};

use clap::ValueEnum;
use image::{Rgba, RgbaImage};
use wsg_runtime::{FrameStats, Gpu};

use super::*;
use crate::config::Filtering;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const SIZE: [u32; 2] = [192, 108];
/// Every effect off.
const PLAIN: RenderConfig = RenderConfig {
    resolution: SIZE,
    vertex_snap: 0.0,
    affine_textures: false,
    filtering: Filtering::Nearest,
    flat_lighting: false,
    fog: None,
    color_depth: 8,
    dither: false,
    lod_distance: 1.0,
};
/// Parts of the first frame, as left, top, width and height.
type Region = [u32; 4];
const WHOLE: Region = [0, 0, SIZE[0], SIZE[1]];
const SKY: Region = [64, 0, 48, 8];
const MOUNTAINS: Region = [72, 42, 40, 4];
const NEAR_GROUND: Region = [112, 100, 32, 8];
const ROAD: Region = [128, 70, 64, 38];
const CASTLE: Region = [8, 36, 40, 28];

type Running = (Retro, (World, Renderer), Scene);
static RUNNING: LazyLock<Mutex<Running>> = LazyLock::new(|| {
    let gpu = pollster::block_on(Gpu::headless()).unwrap();
    let (mut game, mut scene) = (
        Retro::new(Preset::Standard, 1).unwrap(),
        Scene::new(&gpu).unwrap(),
    );
    let graphics = game.load(&mut scene, FORMAT).unwrap();
    Mutex::new((game, graphics, scene))
});

fn frame(config: RenderConfig, size: [u32; 2], input: &Input) -> (RgbaImage, FrameStats) {
    let (game, graphics, scene) = &mut *RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let gpu = scene.gpu().clone();
    let target = gpu.create_target(size, FORMAT).unwrap();
    // Levels remember the frame before, which may be another test's. This one resets them.
    for lod_enabled in [false, true] {
        game.config = config;
        scene.set_lod_enabled(lod_enabled);
        game.frame(graphics, scene, input, &target).unwrap();
    }
    let picture = RgbaImage::from_raw(size[0], size[1], gpu.read_target(&target).unwrap());
    (picture.unwrap(), scene.stats().unwrap().clone())
}

/// The first frame with one change from [`PLAIN`].
fn with(change: impl FnOnce(&mut RenderConfig)) -> RgbaImage {
    let mut config = PLAIN;
    change(&mut config);
    frame(config, SIZE, &Input::default()).0
}

fn plain() -> &'static RgbaImage {
    static PICTURE: LazyLock<RgbaImage> = LazyLock::new(|| with(|_| ()));
    &PICTURE
}

fn mean([left, top, width, height]: Region, value: impl Fn(u32, u32) -> f32) -> f32 {
    let values = (0..width * height).map(|n| value(left + n % width, top + n / width));
    values.sum::<f32>() / (width * height) as f32
}

fn gap(a: Rgba<u8>, b: Rgba<u8>) -> f32 {
    (0..3).map(|n| f32::from(a[n].abs_diff(b[n]))).sum::<f32>() / 3.0
}

/// How far a region is from the plain picture, in 8-bit steps.
fn change(picture: &RgbaImage, region: Region) -> f32 {
    mean(region, |x, y| gap(picture[(x, y)], plain()[(x, y)]))
}

fn values(picture: &RgbaImage) -> HashSet<u8> {
    picture.iter().copied().collect()
}

#[test]
fn the_resolution_is_enlarged_by_a_whole_number_between_black_bars() {
    let (large, _) = frame(PLAIN, [420, 230], &Input::default());
    for (x, y, &pixel) in large.enumerate_pixels() {
        let inside = plain().get_pixel_checked(x.wrapping_sub(18) / 2, y.wrapping_sub(7) / 2);
        assert_eq!(pixel, *inside.unwrap_or(&Rgba([0, 0, 0, 255])), "{x}, {y}");
    }
    let coarse = with(|config| config.resolution = [48, 27]);
    assert!((coarse.enumerate_pixels()).all(|(x, y, &pixel)| pixel == coarse[(x & !3, y & !3)]));
    assert!((2.0..30.0).contains(&change(&coarse, WHOLE)));
}

#[test]
fn vertex_snap_moves_the_world_more_on_a_coarser_grid() {
    let [fine, coarse] = [0.5, 4.0].map(|grid| with(|config| config.vertex_snap = grid));
    assert!(change(&fine, WHOLE) > 0.5);
    assert!(change(&coarse, WHOLE) > 2.0 * change(&fine, WHOLE));
    assert_eq!(change(&coarse, SKY), 0.0);
}

#[test]
fn affine_textures_swim_near_by_and_hardly_far_off() {
    let affine = with(|config| config.affine_textures = true);
    assert!(change(&affine, NEAR_GROUND) > 0.5);
    assert!(change(&affine, NEAR_GROUND) > 2.0 * change(&affine, MOUNTAINS));
}

#[test]
fn linear_filtering_softens_the_edges_of_texels() {
    let edges =
        |picture: &RgbaImage| mean(CASTLE, |x, y| gap(picture[(x, y)], picture[(x, y + 1)]));
    let linear = with(|config| config.filtering = Filtering::Linear);
    assert!(edges(&linear) < 0.95 * edges(plain()));
}

#[test]
fn flat_lighting_shades_faces_and_leaves_the_sky() {
    let flat = with(|config| config.flat_lighting = true);
    assert!(change(&flat, MOUNTAINS) > 1.0);
    assert!(
        change(&flat, WHOLE) < 10.0,
        "the light is the same, on the whole"
    );
    assert_eq!(change(&flat, SKY), 0.0);
}

#[test]
fn fog_thickens_with_distance() {
    let [thin, thick] = [400.0, 100.0].map(|reach| with(|config| config.fog = Some(reach)));
    assert!(change(&thick, MOUNTAINS) > 2.0 * change(&thin, MOUNTAINS));
    assert!(change(&thick, MOUNTAINS) > 5.0 * change(&thick, NEAR_GROUND));
    assert_eq!(change(&thick, SKY), 0.0);
}

#[test]
fn color_depth_limits_the_values_of_a_channel() {
    assert!(values(plain()).len() > 200);
    assert_eq!(
        values(&with(|config| config.color_depth = 2)),
        [0, 85, 170, 255].into()
    );
    assert!((25..=32).contains(&values(&with(|config| config.color_depth = 5)).len()));
}

#[test]
fn dither_keeps_the_mean_colour_of_each_block_with_the_same_few_values() {
    let banded = with(|config| config.color_depth = 2);
    let dithered = with(|config| (config.color_depth, config.dither) = (2, true));
    let block_error = |picture: &RgbaImage| {
        let drift = |x, y| f32::from(picture[(x, y)][1]) - f32::from(plain()[(x, y)][1]);
        mean([0, 0, SIZE[0] / 4, SIZE[1] / 4], |x, y| {
            mean([x * 4, y * 4, 4, 4], drift).abs()
        })
    };
    assert!(block_error(&dithered) < 0.4 * block_error(&banded));
    assert_eq!(values(&dithered), values(&banded));
}

#[test]
fn a_shorter_lod_distance_draws_the_same_things_with_fewer_triangles() {
    let [near, far] = [0.25, 4.0].map(|lod_distance| {
        frame(
            RenderConfig {
                lod_distance,
                ..PLAIN
            },
            SIZE,
            &Input::default(),
        )
        .1
    });
    assert_eq!(near.visible, far.visible);
    assert!(near.lod_counts[0] < far.lod_counts[0]);
    assert!(near.triangles * 2 < far.triangles, "{near:?} {far:?}");
}

#[test]
fn the_sky_has_a_sun_and_clouds_that_drift_and_the_actors_move() {
    assert!(
        plain()[(166, 12)].0.iter().all(|&value| value > 220),
        "the sun"
    );
    let sky = || (0..128 * 12).map(|n| plain()[(n % 128, n / 128)]);
    assert!(sky().filter(|pixel| pixel[0] > 220).count() > 50, "clouds");
    assert!(
        sky().filter(|pixel| pixel[0] < pixel[2] / 2).count() > 50,
        "blue"
    );

    // The camera stays where it was at first, so only the world's own motion shows.
    let (_, (world, renderer), scene) =
        &mut *RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    let target = scene.gpu().create_target(SIZE, FORMAT).unwrap();
    let [still, walked, blown] = [(0.0, 0.0), (2.0, 0.0), (0.0, 20.0)].map(|(actors, weather)| {
        world.update(scene, actors).unwrap();
        (renderer.render(scene, &PLAIN, (&world::tour(0.0), weather), &target)).unwrap();
        RgbaImage::from_raw(SIZE[0], SIZE[1], scene.gpu().read_target(&target).unwrap()).unwrap()
    });
    assert!(mean(ROAD, |x, y| gap(still[(x, y)], walked[(x, y)])) > 3.0);
    assert!(mean(SKY, |x, y| gap(still[(x, y)], blown[(x, y)])) > 3.0);
}

#[test]
fn each_preset_has_a_look_of_its_own_and_a_key() {
    let mut pictures = HashSet::new();
    for (key, &preset) in ('1'..).zip(Preset::value_variants()) {
        let mut config = PLAIN;
        assert!(config.press(key));
        assert_eq!(config, preset.into());
        let mut input = Input::default();
        input.pressed.push(key);
        assert!(pictures.insert(frame(PLAIN, SIZE, &input).0.into_raw()));
    }
}

#[test]
fn each_other_key_changes_a_setting_of_its_own() {
    let pressed = "rvatlfcdo".chars().map(|key| {
        let mut config = PLAIN;
        assert!(config.press(key) && config != PLAIN, "{key}");
        format!("{config:?}")
    });
    assert_eq!(pressed.collect::<HashSet<_>>().len(), 9);
}

#[test]
fn the_benchmark_multiplies_the_content_and_not_the_draw_calls() {
    let args = Args::parse_from(["retro", "--benchmark", "--frames", "1", "--size", "48x27"]);
    let mut game = Retro::new(args.preset, args.content).unwrap();
    game.config.resolution = args.options.size;
    let mut table = Vec::new();
    benchmark::run(&mut game, &args.options, &mut table).unwrap();
    let table = String::from_utf8(table).unwrap();
    let column = |index| -> Vec<u32> {
        let cell = |row: &str| row.split('|').nth(index)?.trim().parse().ok();
        table.lines().filter_map(cell).collect()
    };
    assert_eq!(column(2), [1, 2, 5, 10].map(|content| 66 + 5100 * content));
    assert_eq!(column(5), [column(5)[0]; 4]);
}
