//! `--instances`, `--visibility`, `--profile` and the debug dump.

use serde_json::Value;
use wsg_tests::{Gltf, shapes};

use crate::support::*;

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn every_mode_draws_the_same_grid_and_profiles_each_frame() {
    let folder = Folder::with(&Gltf::of(&shapes::rock(8)));
    let runs = ["direct", "gpu-frustum", "gpu-occlusion"].map(|mode| {
        let picture = folder.render(&format!(
            "a.wsgmesh --instances 500 --frames 3 --visibility {mode}"
        ));
        let profile = folder.profile();
        assert_eq!(
            [&profile["visibility_mode"], &profile["visibility_active"]],
            [mode; 2]
        );
        assert!(!profile["adapter"].as_str().unwrap().is_empty());
        let frames = profile["frames"].as_array().unwrap();
        assert_eq!(frames.len(), 3);
        for frame in frames {
            let levels = frame["lod_counts"].as_array().unwrap().iter().map(count);
            let culled = count(&frame["culled_by_frustum"]) + count(&frame["culled_by_occlusion"]);
            assert_eq!(count(&frame["instances"]), 500);
            assert_eq!(count(&frame["visible"]), 500 - culled);
            assert_eq!(count(&frame["visible"]), levels.clone().sum::<u64>());
            assert!(levels.filter(|&drawn| drawn > 0).count() > 1, "{frame}");
            assert!(count(&frame["draw_calls"]) > 0 && frame["cpu_us"].as_f64() > Some(0.0));
            assert!(frame["gpu_us"]["main"].as_f64() > Some(0.0));
            assert_eq!(frame["gpu_us"].get("cull").is_some(), mode != "direct");
        }
        (picture, count(&frames[2]["visible"]))
    });
    let [direct, frustum, occlusion] = runs;
    assert!(
        coverage(&direct.0) > 0.2 && direct.1 < 450,
        "the camera is among the copies"
    );
    assert!(difference(&direct.0, &frustum.0) + difference(&direct.0, &occlusion.0) < 0.001);
    assert!(direct.1 == frustum.1 && occlusion.1 < frustum.1);
}

#[test]
fn the_path_is_fixed_and_sees_even_the_fewest_copies() {
    let folder = Folder::with(&rock(RED));
    let [first, later, again] = [1, 30, 30].map(|frames| {
        folder.render(&format!(
            "a.wsgmesh --no-shadows --instances 7 --frames {frames}"
        ))
    });
    assert!(difference(&first, &later) > 0.01);
    assert!(later == again);
    for copies in [1, 2] {
        assert!(
            share_of(
                &folder.render(&format!("a.wsgmesh --instances {copies}")),
                RED
            ) > 0.02
        );
    }
}

#[test]
fn the_result_goes_to_stdout_and_a_software_adapter_is_named_on_stderr() {
    let folder = Folder::with(&rock(RED));
    let run = Run::of(&mut folder.headless("a.wsgmesh")).succeeded();
    let profile = folder.profile();
    assert!(
        run.stdout.starts_with("gpu-frustum: 1 of 1 visible"),
        "{}",
        run.stdout
    );
    let notice = format!(
        "the software one draws: {}",
        profile["adapter"].as_str().unwrap()
    );
    assert_eq!(profile["software"], run.stderr.contains(&notice));
}

#[test]
fn the_debug_dump_comes_every_so_many_frames() {
    let folder = Folder::with(&rock(RED));
    let run = Run::of(
        folder
            .headless("a.wsgmesh --frames 5")
            .env("WSG_DEBUG_DUMP", "2"),
    )
    .succeeded();
    let frames = run.stderr.lines().filter(|line| line.starts_with("frame "));
    assert_eq!(frames.collect::<Vec<_>>(), ["frame 2", "frame 4"]);
    assert_eq!(run.stderr.matches("level 0: 768 triangles").count(), 2);
}
