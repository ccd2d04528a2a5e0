//! Bad files, wrong usage and a lost device.

use std::fs;

use wsg_tests::models;

use crate::support::*;

#[test]
fn a_bad_file_is_named_with_its_cause_before_any_window_opens() {
    let folder = Folder::with(&rock(RED));
    let mut bytes = fs::read(folder.path("a.wsgmesh")).unwrap();
    fs::write(folder.path("short.wsgmesh"), &bytes[..bytes.len() / 2]).unwrap();
    fs::write(folder.path("empty.wsgmesh"), []).unwrap();
    fs::create_dir(folder.path("folder")).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(folder.path("flipped.wsgmesh"), bytes).unwrap();
    for (name, cause) in [
        ("missing.wsgmesh", "os error 2"),
        ("short.wsgmesh", "truncated"),
        ("empty.wsgmesh", "bake"),
        ("flipped.wsgmesh", "checksum"),
        ("source.glb", "bake the model with wsg-bake"),
        ("folder", "directory"),
    ] {
        let args = format!("a.wsgmesh {name} --screenshot out.png");
        Run::of(&mut folder.viewer(&args)).failed(1, &[name, cause]);
    }
    assert!(!folder.path("out.png").exists());
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_flag() {
    let folder = Folder::new();
    Run::of(&mut folder.viewer("")).failed(2, &["FILE"]);
    for wrong in [
        "--size 0x5",
        "--size 640",
        "--level 4",
        "--frames 0",
        "--instances 0",
        "--visibility fast",
        "--time nan",
        "--camera 1,2,0",
        "--screenshot b.wsgmesh",
    ] {
        let flag = wrong.split(' ').next().unwrap();
        Run::of(&mut folder.viewer(&format!("a.wsgmesh {wrong}"))).failed(2, &[flag]);
    }
}

#[test]
fn an_unknown_clip_lists_those_that_there_are() {
    let folder = Folder::with(&models::bending_cylinder(4));
    let run = Run::of(&mut folder.headless("a.wsgmesh --animation walk"));
    run.failed(1, &["a.wsgmesh", "\"walk\"", "0 \"bend\""]);
}

#[test]
fn what_cannot_be_drawn_or_written_is_an_error() {
    let folder = Folder::with(&rock(RED));
    for (args, words) in [
        ("--size 999999x1", "999999x1"),
        ("--instances 4000000000", "--instances"),
        (
            "--size 8x8 --screenshot source.glb/out.png",
            "source.glb/out.png",
        ),
        (
            "--size 8x8 --profile source.glb/out.json",
            "source.glb/out.json",
        ),
    ] {
        Run::of(&mut folder.viewer(&format!("a.wsgmesh --headless {args}"))).failed(1, &[words]);
    }
    Run::of(folder.headless("a.wsgmesh").env("WSG_DEBUG_DUMP", "yes"))
        .failed(1, &["WSG_DEBUG_DUMP"]);
    Run::of(folder.headless("a.wsgmesh").env("WGPU_BACKEND", "none")).failed(1, &["GPU driver"]);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_headless() {
    Run::of(&mut Folder::with(&rock(RED)).viewer("a.wsgmesh")).failed(1, &["--headless"]);
}

#[test]
fn after_a_lost_device_the_run_goes_on_to_the_same_picture() {
    let folder = Folder::with(&models::bending_cylinder(8));
    let args = "a.wsgmesh --instances 9 --animation bend --level 1 --frames 6";
    let undisturbed = folder.render(args);
    let run = Run::of(folder.headless(args).env("WSG_LOSE_DEVICE", "3")).succeeded();
    assert_eq!(run.stderr.matches("device was lost").count(), 1);
    assert!(folder.picture() == undisturbed);
    assert_eq!(folder.profile()["frames"].as_array().unwrap().len(), 6);
}
