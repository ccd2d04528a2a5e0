use serde_json::json;

use crate::support::Project;

#[test]
fn a_folder_is_mirrored_past_a_failed_file() {
    let project = Project::new();
    project.rock("assets/a.gltf", 2);
    project.rock("assets/props/deep/Ünï code.GLB", 3);
    project.write("assets/broken.glb", "glTF");
    project.write("assets/._a.gltf", "a resource fork");
    project.write("assets/.git/x.glb", "hidden");
    project.write("baked/notes.txt", "mine");
    project.write("baked/orphan.wsgmesh", "mine");

    let ran = project.run("assets/ -o baked/").exits(1);
    ran.complains("broken.glb")
        .prints("2 baked, 0 unchanged, 1 failed");
    assert_eq!(
        project.names("baked"),
        ["a.wsgmesh", "notes.txt", "orphan.wsgmesh", "props"]
    );
    assert_eq!(project.names("baked/props/deep"), ["Ünï code.wsgmesh"]);

    let results = project.run("assets -o baked --json").exits(1).json();
    let statuses: Vec<_> = (0..3)
        .map(|i| results["assets"][i]["status"].clone())
        .collect();
    assert_eq!(
        statuses,
        [json!("unchanged"), json!("failed"), json!("unchanged")]
    );
}

#[test]
fn outputs_lie_beside_their_sources_or_in_a_named_folder() {
    let project = Project::new();
    project.rock("assets/sub/a.glb", 2);
    project.rock("b.glb", 2);
    project.ok("assets ./assets/sub/a.glb").prints("1 baked");
    assert_eq!(project.names("assets/sub"), ["a.glb", "a.wsgmesh"]);
    project.ok("assets/sub/a.glb b.glb -o two");
    assert_eq!(project.names("two"), ["a.wsgmesh", "b.wsgmesh"]);
    project.ok("b.glb -o one/");
    assert_eq!(project.names("one"), ["b.wsgmesh"]);
}

#[test]
fn two_inputs_for_one_output_are_an_error() {
    let project = Project::new();
    for name in ["x/a.glb", "x/a.gltf", "x/b.glb", "y/b.glb"] {
        project.rock(name, 2);
    }
    project
        .run("x -o out")
        .exits(1)
        .complains("a.glb and")
        .complains("a.gltf would");
    assert_eq!(project.names("out"), ["b.wsgmesh"]);
    project
        .run("x/b.glb y/b.glb -o other")
        .exits(1)
        .complains("both");
    project
        .run("x/a.glb y/b.glb -o one.wsgmesh")
        .exits(1)
        .complains("both");
    assert_eq!(project.names(""), ["out", "x", "y"]);
}

#[test]
fn a_folder_with_no_model_is_an_error() {
    let project = Project::new();
    project.write("assets/a.fbx", "");
    project
        .run("assets -o baked")
        .exits(1)
        .complains("no .gltf or .glb");
}

#[test]
fn a_bake_over_the_memory_budget_runs_alone_and_gives_the_same_bytes() {
    let project = Project::new();
    for side in 30..33 {
        project.rock(&format!("assets/{side}.glb"), side);
    }
    project
        .ok("assets -o baked --memory 1 --threads 4")
        .prints("3 baked");
    assert!(project.read("baked/31.wsgmesh") == project.fresh("assets/31.glb"));
}

#[cfg(unix)]
#[test]
fn linked_folders_are_searched_and_loops_end() {
    let project = Project::new();
    project.rock("library/a.glb", 2);
    project.rock("assets/b.glb", 2);
    for (target, link) in [
        ("../library", "assets/shared"),
        (".", "assets/loop"),
        ("gone", "assets/x.png"),
    ] {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    project.ok("assets -o baked").prints("2 baked");
    assert_eq!(project.names("baked/shared"), ["a.wsgmesh"]);
}

#[test]
fn the_library_call_and_the_command_keep_the_same_outputs() {
    let project = Project::new();
    project.textured("assets/m.gltf", 4, "../t.png");
    project.picture("t.png", 1);
    project.write("wsg.toml", "textures = 'rgba'");
    let bake = || wsg_bake::bake_path(project.path("assets"), project.path("baked"));

    let summary = bake().unwrap();
    assert_eq!(summary.baked, [project.path("baked/m.wsgmesh")]);
    let read = [
        "assets",
        "assets/../t.png",
        "assets/m.bin",
        "assets/m.gltf",
        "wsg.toml",
    ];
    assert_eq!(summary.dependencies, read.map(|name| project.path(name)));
    project.ok("assets -o baked").prints("1 unchanged");
    assert_eq!(bake().unwrap().dependencies, summary.dependencies);

    project.remove("t.png");
    assert!(bake().unwrap_err().to_string().contains("t.png"));
}
