use serde_json::json;
use wsg_tests::{Gltf, shapes};

use crate::support::{Project, example};

fn level_counts(project: &Project, baked: &str) -> Vec<usize> {
    let info = project.inspect(baked);
    let meshes = info["meshes"].as_array().unwrap().iter();
    meshes
        .map(|mesh| mesh["levels"].as_array().unwrap().len())
        .collect()
}

#[test]
fn the_manuals_example_does_what_it_says() {
    let project = Project::new();
    project.write("wsg.toml", example("baking.md", "toml"));
    let mut gltf = Gltf::of(&shapes::rock(12));
    let collider = gltf.mesh("Collider", &[shapes::rock(10)]);
    gltf.place(json!({"mesh": collider, "translation": [5, 0, 0]}));
    gltf.write(project.path("assets/props/cave.glb"));
    project.rock("assets/ui/cursor.glb", 12);
    project.write("assets/wip/unfinished.glb", "");

    project.ok("assets -o baked").prints("2 baked");
    assert_eq!(level_counts(&project, "baked/props/cave.wsgmesh"), [4, 1]);
    assert_eq!(level_counts(&project, "baked/ui/cursor.wsgmesh"), [1]);
    project
        .ok("check assets -o baked")
        .prints("2 assets: 0 errors");
}

#[test]
fn flags_beat_the_nearest_file_and_only_affected_assets_are_baked_again() {
    let project = Project::new();
    for name in ["a.glb", "b.glb", "inner/c.glb"] {
        project.rock(name, 12);
    }
    project.write("wsg.toml", "levels = 3");
    project.write("inner/wsg.toml", "levels = 2");
    project.write("other.toml", "levels = 1");
    project.ok(".");
    assert_eq!(level_counts(&project, "a.wsgmesh"), [3]);
    assert_eq!(level_counts(&project, "inner/c.wsgmesh"), [2]);

    project.write(
        "wsg.toml",
        "levels = 3 # as before\n[[override]]\npath = 'b.*'\nlevels = 2",
    );
    project.ok(".").prints("1 baked, 2 unchanged");
    for (flags, levels) in [
        ("--levels 4", 4),
        ("--config other.toml", 1),
        ("--no-config", 4),
        ("", 2),
    ] {
        project.ok(&format!("b.glb {flags}"));
        assert_eq!(level_counts(&project, "b.wsgmesh"), [levels], "{flags}");
    }
}

#[test]
fn a_bad_file_is_named_once_and_nothing_is_baked_without_it() {
    let project = Project::new();
    project.rock("a/a.glb", 2);
    project.rock("b/b.glb", 2);
    project.write("wsg.toml", "# Ours\nratois = [0.5]");
    let expected = "error: wsg.toml: line 2: unknown key `ratois`; did you mean `ratios`?\n";
    assert_eq!(project.run(". -o baked").exits(1).stderr, expected);
    assert_eq!(project.run("check .").exits(1).stderr, expected);
    project
        .run("a --config absent.toml")
        .exits(1)
        .complains("absent.toml: no such file");
    assert_eq!(project.names(""), ["a", "b", "wsg.toml"]);
}
