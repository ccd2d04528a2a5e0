//! Screenshots: framing, several files, levels and animation.

use serde_json::json;
use wsg_bake::Options;
use wsg_runtime::formats::{Geometry, Topology};
use wsg_tests::{Gltf, models, shapes};

use crate::support::*;

#[test]
fn a_model_looks_the_same_at_any_scale_and_place() {
    let pictures = [(1.0, 0.0), (1e-6, 0.0), (1e6, 0.0), (1.0, 2e4)].map(|(scale, away)| {
        let mut gltf = models::textured_cube(16);
        gltf.json["nodes"][0]["scale"] = json!([scale, scale, scale]);
        gltf.json["nodes"][0]["translation"] = json!([away, -away, away]);
        Folder::with(&gltf).render("a.wsgmesh")
    });
    assert!(coverage(&pictures[0]) > 0.3 && is_uncropped(&pictures[0]));
    for (index, picture) in pictures.iter().enumerate() {
        assert!(difference(picture, &pictures[0]) < 0.03, "picture {index}");
    }
}

#[test]
fn any_shape_fills_a_picture_of_any_shape_without_being_cropped() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5 {
        let mut gltf = Gltf::of(&shapes::cube());
        let scale = [(); 3].map(|()| 20f32.powf(random.f32()));
        gltf.json["nodes"][0]["scale"] = json!(scale);
        let (folder, [width, height]) =
            (Folder::with(&gltf), [(); 2].map(|()| random.u32(60..200)));
        let args = format!("a.wsgmesh --headless --size {width}x{height} --screenshot out.png");
        Run::of(&mut folder.viewer(&args)).succeeded();
        let picture = folder.picture();
        let drawn =
            || (picture.enumerate_pixels()).filter(|(.., pixel)| **pixel != picture[(0, 0)]);
        let span = |at: Vec<u32>| at.iter().max().unwrap() - at.iter().min().unwrap();
        let (across, down) = drawn().map(|(x, y, _)| (x, y)).unzip();
        assert_eq!(picture.dimensions(), (width, height));
        assert!(is_uncropped(&picture), "{scale:?} {args}");
        assert!(
            span(across) * 5 > width * 3 || span(down) * 5 > height * 3,
            "{scale:?} {args}"
        );
    }
}

#[test]
fn a_single_point_is_seen_and_an_empty_file_warns() {
    let point = Geometry {
        topology: Topology::Points,
        positions: vec![[3.0, 4.0, 5.0]],
        ..Default::default()
    };
    assert!(coverage(&Folder::with(&Gltf::of(&point)).render("a.wsgmesh")) > 0.0);

    let empty = Folder::with(&Gltf::default());
    let run = Run::of(&mut empty.headless("a.wsgmesh --instances 3")).succeeded();
    assert!(run.stderr.contains("a.wsgmesh: there is nothing to draw"));
    assert_eq!(coverage(&empty.picture()), 0.0);
}

#[test]
fn files_move_only_if_they_would_hide_each_other() {
    let (folder, mut inner) = (Folder::with(&rock(RED)), rock(GREEN));
    inner.json["nodes"][0]["scale"] = json!([0.6, 0.6, 0.6]);
    folder.bake("inner.wsgmesh", &inner, &Options::default());
    inner.json["nodes"][0]["translation"] = json!([-3, 1, 0]);
    folder.bake("beside.wsgmesh", &inner, &Options::default());

    let spread = folder.render("a.wsgmesh inner.wsgmesh");
    assert!(share_of(&spread, RED) > 0.05 && share_of(&spread, GREEN) > 0.03);
    assert!(is_uncropped(&spread));
    assert_eq!(
        share_of(&folder.render("a.wsgmesh inner.wsgmesh --in-place"), GREEN),
        0.0
    );
    let authored = folder.render("a.wsgmesh beside.wsgmesh --in-place");
    assert_eq!(folder.render("a.wsgmesh beside.wsgmesh"), authored);
}

#[test]
fn a_compressed_file_gives_the_same_picture() {
    let gltf = Gltf::of(&shapes::rock(8));
    let (folder, mut options) = (Folder::with(&gltf), Options::default());
    options.compress = true;
    folder.bake("small.wsgmesh", &gltf, &options);
    assert_eq!(folder.render("small.wsgmesh"), folder.render("a.wsgmesh"));
}

#[test]
fn a_level_can_be_forced_and_shown_in_its_colour() {
    let folder = Folder::with(&Gltf::of(&shapes::rock(16)));
    for (level, color, counts) in [(0, GREEN, [1, 0, 0, 0]), (3, RED, [0, 0, 0, 1])] {
        let picture = folder.render(&format!("a.wsgmesh --level {level} --show levels"));
        assert!(share_of(&picture, color) > 0.1);
        assert_eq!(folder.profile()["frames"][0]["lod_counts"], json!(counts));
    }
}

#[test]
fn the_camera_shadows_and_pyramid_follow_their_flags() {
    let mut gltf = Gltf::of(&shapes::terrain(4));
    let ball = gltf.mesh("ball", &[shapes::sphere(4)]);
    gltf.place(json!({"mesh": ball, "translation": [0.2, 0.6, 0.2], "scale": [0.3, 0.3, 0.3]}));
    let folder = Folder::with(&gltf);
    let usual = folder.render("a.wsgmesh --camera 60,40");
    assert!(coverage(&folder.render("a.wsgmesh --camera 60,40,0.5")) < coverage(&usual) / 3.0);
    let unshadowed = folder.render("a.wsgmesh --camera 60,40 --no-shadows");
    assert!((0.002..0.1).contains(&difference(&unshadowed, &usual)));
    let pyramid = folder.render("a.wsgmesh --show pyramid");
    assert!(coverage(&pyramid) > 0.05 && pyramid[(0, 0)].0 == [0; 3]);
}

#[test]
fn a_clip_holds_at_its_time_and_otherwise_plays() {
    let folder = Folder::with(&models::bending_cylinder(16));
    let at = |args: &str| folder.render(&format!("a.wsgmesh --no-shadows {args}"));
    let [start, early, end] =
        [0.0, 0.25, 1.0].map(|time| at(&format!("--animation bend --time {time}")));
    assert!(difference(&start, &early) > 0.005 && difference(&start, &end) > 0.02);
    assert_eq!(at("--animation 0 --time 0.25 --frames 9"), early);
    assert_eq!(at("--time 2.25"), early, "the first clip, looped");
    assert!(difference(&at("--animation bend --frames 16"), &early) < 0.001);
}

#[test]
fn a_morph_plays_at_every_level_beside_a_file_without_the_clip() {
    let folder = Folder::with(&models::rising_bump(24));
    folder.bake("still.wsgmesh", &rock(RED), &Options::default());
    for level in 0..4 {
        let args = format!(
            "still.wsgmesh a.wsgmesh --camera 88,0 --animation rise --level {level} --time"
        );
        let [flat, raised] = [0, 1].map(|time| folder.render(&format!("{args} {time}")));
        assert!(difference(&flat, &raised) > 0.003, "level {level}");
    }
}

#[test]
fn the_camera_frames_all_of_a_clip() {
    let mut gltf = rock(RED);
    gltf.clip(
        "leap",
        (0, "translation"),
        "LINEAR",
        &[0.0, 1.0],
        &[[0.0; 3], [3.0, 8.0, 0.0]],
    );
    let picture = Folder::with(&gltf).render("a.wsgmesh --time 1");
    assert!(share_of(&picture, RED) > 0.005 && is_uncropped(&picture));
}
