use std::f32::consts::FRAC_PI_8;

use serde_json::json;
use wsg_tests::{Gltf, shapes};

use crate::support::{Project, Ran};

#[test]
fn a_bake_prints_its_levels_and_lies_beside_the_input() {
    let project = Project::new();
    project.rock("art/rock.v2.gltf", 16);
    let ran = project
        .ok("art/rock.v2.gltf")
        .prints("triangles")
        .prints("3,072");
    assert_eq!(ran.stderr, "");
    let rows = ran.stdout.lines().filter(|line| line.contains('%'));
    assert_eq!(rows.count(), 4);

    let info = project.inspect("art/rock.v2.wsgmesh");
    assert_eq!(
        (&info["format_version"], &info["triangles"]),
        (&json!(1), &json!(3072))
    );
    let mesh = &info["meshes"][0];
    assert_eq!(
        (&mesh["name"], &mesh["levels"][0]["vertices"]),
        (&json!("mesh"), &json!(1538))
    );
    assert!(mesh["levels"][3]["error"].as_f64() > mesh["levels"][1]["error"].as_f64());
    project
        .ok("inspect art/rock.v2.wsgmesh")
        .prints("3,072 triangles in 1 placement");
    assert_eq!(project.ok("art/rock.v2.gltf --force --quiet").stdout, "");
}

#[test]
fn the_bytes_depend_on_no_folder_and_no_thread_count() {
    let project = Project::new();
    for folder in ["a", "deep/b"] {
        project.textured(&format!("{folder}/models/m.gltf"), 100, "../t.png");
        project.picture(&format!("{folder}/t.png"), 1);
        project.write(&format!("{folder}/wsg.toml"), "levels = 3");
    }
    project.ok("a/models/m.gltf --threads 1");
    project.ok("deep/b -o out --threads 2");
    let absolute = project.path("a/models/m.gltf");
    Ran::of(
        project
            .command("-o x/y/z.wsgmesh --threads 7")
            .arg(absolute),
    )
    .exits(0);
    let bytes = project.read("a/models/m.wsgmesh");
    assert!(
        bytes == project.read("out/models/m.wsgmesh") && bytes == project.read("x/y/z.wsgmesh")
    );
}

#[test]
fn inspect_counts_every_placement_and_gives_the_true_bounds() {
    let project = Project::new();
    let mut gltf = Gltf::of(&shapes::sphere(8));
    let turn = [0.0, FRAC_PI_8.sin(), 0.0, FRAC_PI_8.cos()];
    gltf.place(json!({"mesh": 0, "translation": [10, 0, 0], "rotation": turn, "scale": [2, 2, 2]}));
    gltf.write(project.path("m.glb"));
    project.ok("m.glb");
    let info = project.inspect("m.wsgmesh");
    assert_eq!(info["triangles"], 2 * 768);
    for (corner, expected) in [("min", [-1.0, -2.0, -2.0]), ("max", [12.0, 2.0, 2.0])] {
        let found: [f64; 3] = serde_json::from_value(info["bounds"][corner].clone()).unwrap();
        assert!(
            (0..3).all(|axis| (found[axis] - expected[axis]).abs() < 1e-4),
            "{found:?}"
        );
    }
}

#[test]
fn export_gives_the_level_or_the_coarsest() {
    let project = Project::new();
    project.rock("m.glb", 16);
    project.ok("m.glb --levels 2");
    let levels = &project.inspect("m.wsgmesh")["meshes"][0]["levels"];
    for (asked, stored) in [(0, 0), (1, 1), (3, 1)] {
        project.ok(&format!("export m.wsgmesh --level {asked} -o out/m.glb"));
        let exported = Gltf::from_glb(&project.read("out/m.glb")).geometry(0, 0);
        assert_eq!(levels[stored]["triangles"], exported.triangle_count());
    }
}

#[test]
fn an_empty_scene_works_in_every_command() {
    let project = Project::new();
    Gltf::default().write(project.path("m.glb"));
    project.ok("m.glb").prints("nothing to draw");
    assert_eq!(
        project.inspect("m.wsgmesh")["bounds"]["max"],
        json!([0.0, 0.0, 0.0])
    );
    for line in [
        "export m.wsgmesh -o out.glb",
        "check m.wsgmesh",
        "report m.wsgmesh",
    ] {
        project.ok(line);
    }
}

#[test]
fn bad_input_is_named_and_the_last_output_stays() {
    let project = Project::new();
    project.rock("m.gltf", 2);
    project.ok("m.gltf");
    let good = project.read("m.wsgmesh");
    project.remove("m.bin");
    project
        .run("m.gltf")
        .exits(1)
        .complains("error: m.gltf: ")
        .complains("m.bin");
    project.write("m.gltf", "{");
    project
        .run("m.gltf")
        .exits(1)
        .complains("error: m.gltf: ")
        .complains("truncated");
    project
        .run("absent.glb")
        .exits(1)
        .complains("absent.glb: no such file");
    assert!(project.read("m.wsgmesh") == good);
    assert_eq!(project.names(""), ["m.gltf", "m.wsgmesh"]);

    project.write("cut.wsgmesh", &good[..good.len() - 1]);
    for line in [
        "inspect cut.wsgmesh",
        "export cut.wsgmesh -o x.glb",
        "report cut.wsgmesh",
    ] {
        project
            .run(line)
            .exits(1)
            .complains("cut.wsgmesh: the file is truncated");
    }
    project
        .run("inspect m.gltf")
        .exits(1)
        .complains("not a .wsgmesh");
}

#[test]
fn no_command_overwrites_an_input_or_a_stranger() {
    let project = Project::new();
    project.textured("m.gltf", 4, "t.png");
    project.picture("t.png", 1);
    project.rock("rock.glb", 2);
    project.rock("odd.wsgmesh", 2);
    project.write("wsg.toml", "levels = 2");
    project.write("notes.txt", "mine");
    project.ok("m.gltf rock.glb");
    project.rock("rock.glb", 3);
    let contents = || {
        project
            .names("")
            .iter()
            .map(|name| project.read(name))
            .collect::<Vec<_>>()
    };
    let before = contents();
    for line in [
        "m.gltf -o m.gltf",
        "m.gltf -o ./m.bin --force",
        "m.gltf -o t.png",
        "m.gltf -o wsg.toml",
        "m.gltf -o notes.txt",
        "m.gltf -o rock.glb",
        "odd.wsgmesh",
        "m.gltf --depfile m.bin",
        "m.gltf --depfile m.wsgmesh",
        "export m.wsgmesh -o m.wsgmesh",
        "export m.wsgmesh -o m.gltf",
        "export rock.wsgmesh -o rock.glb",
        "report m.wsgmesh -o t.png",
    ] {
        project.run(line).exits(1).complains("choose another");
        assert!(contents() == before, "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_output_is_followed_only_to_a_baked_file() {
    let project = Project::new();
    project.rock("m.glb", 2);
    project.write("game/m.wsgmesh", "");
    project.write("notes.txt", "mine");
    for (target, link) in [
        ("game/m.wsgmesh", "m.wsgmesh"),
        ("notes.txt", "trap.wsgmesh"),
    ] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.ok("m.glb");
    assert!(project.read("game/m.wsgmesh") == project.fresh("m.glb"));
    project
        .run("m.glb -o trap.wsgmesh")
        .exits(1)
        .complains("link");
    assert_eq!(project.read("notes.txt"), b"mine");
}

#[cfg(unix)]
#[test]
fn an_output_has_ordinary_permissions() {
    let project = Project::new();
    project.rock("m.glb", 2);
    project.ok("m.glb");
    let permissions = |name| project.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("m.wsgmesh"), permissions("m.glb"));
}

/// The output is a pipe, so the bake lasts until the test has seen the bar and reads it.
#[cfg(target_os = "linux")]
#[test]
fn long_work_shows_a_bar_on_a_terminal() {
    use std::{io::Read, process::Stdio};

    let project = Project::new();
    project.rock("m.glb", 2);
    Ran::of(project.program("mkfifo").arg("pipe")).exits(0);
    let mut terminal = project.program("script");
    terminal.args(["-qec", r#"timeout 60 "$BAKE" m.glb -o pipe"#, "typescript"]);
    terminal
        .env("BAKE", crate::support::BINARY)
        .env("TERM", "xterm");
    let mut bake = terminal
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut shown = Vec::new();
    while !shown.ends_with(b"%") {
        let mut byte = [0];
        bake.stdout.as_mut().unwrap().read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    assert!(String::from_utf8_lossy(&shown).contains("s ["));
    assert!(project.read("pipe") == project.fresh("m.glb"));
    assert!(bake.wait().unwrap().success());
}

#[test]
fn levels_that_miss_alike_get_one_warning() {
    let project = Project::new();
    wsg_tests::Gltf::of(&wsg_tests::shapes::cube()).write(project.path("cube.glb"));
    let warnings = project.ok("cube.glb").stderr;
    assert_eq!(warnings.lines().count(), 1, "{warnings}");
    assert!(warnings.contains("level 1 and up: 12 triangles where 6 were asked for"));
}
