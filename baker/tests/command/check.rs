use wsg_formats::{Asset, LevelData, MeshData, Shortfall};
use wsg_tests::{Gltf, shapes};

use crate::support::{Project, Ran, example};

/// The exit code, and the severity and rule of each distinct finding.
#[track_caller]
fn verdict(project: &Project, line: &str) -> String {
    let ran = project.run(&format!("check {line} --format json"));
    let report = ran.json();
    let name =
        |finding: &serde_json::Value| format!(" {}:{}", finding["severity"], finding["rule"]);
    let mut names: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(name)
        .collect();
    names.dedup();
    format!("{}{}", ran.code.unwrap(), names.concat().replace('"', ""))
}

fn baked_rock() -> Project {
    let project = Project::new();
    project.rock("m.glb", 12);
    project.ok("m.glb");
    project
}

/// Takes the first `count` triangles out of level 1, and owns up to a large error.
fn tear(asset: &mut Asset, count: usize) {
    let mut torn = asset.meshes[0].levels[1].unpack(0);
    torn[0].indices.drain(..3 * count);
    let levels = vec![
        asset.meshes[0].levels[0].clone(),
        LevelData::pack(&torn, 10.0).unwrap(),
    ];
    asset.meshes[0] = MeshData::new(levels, &[]);
}

#[test]
fn good_assets_pass_as_sources_baked_files_and_folders() {
    let project = baked_rock();
    project.rock("sub/unbaked.glb", 12);
    project.ok("sub/unbaked.glb --compress --ratios 0.4 -o packed/p.wsgmesh");
    for line in ["m.glb", "m.wsgmesh", "sub/unbaked.glb", "packed"] {
        assert_eq!(verdict(&project, line), "0", "{line}");
    }
    project
        .ok("check .")
        .prints("checked 3 assets: 0 errors, 0 warnings");
    assert_eq!(project.names("sub"), ["unbaked.glb"]);
}

#[test]
fn checking_nothing_is_an_error() {
    let project = baked_rock();
    project.write("empty/notes.txt", "");
    project
        .run("check empty")
        .exits(1)
        .complains("no .wsgmesh, .gltf or .glb file");
    project
        .run("check m.wsgmesh absent")
        .exits(1)
        .prints("absent: no such file");
}

#[test]
fn each_fault_in_a_baked_file_breaks_its_own_rule() {
    type Edit = fn(&mut Asset);
    let missed: Edit = |asset| {
        let reason = "it is all seams".into();
        asset.provenance.shortfalls = vec![Shortfall {
            mesh: 0,
            level: 3,
            wanted: 1,
            reached: 2,
            reason,
        }];
    };
    let cases: [(Edit, &str); 9] = [
        (
            |asset| asset.meshes[0].levels[0].parts[0].indices.to_mut()[0] = 60_000,
            "1 error:integrity",
        ),
        (
            |asset| asset.meshes[0].levels[1].parts[0].positions.to_mut()[0][1] = f32::NAN,
            "1 error:integrity",
        ),
        (
            |asset| asset.meshes[0].sphere.radius *= 0.9,
            "1 error:bounds",
        ),
        (|asset| asset.meshes[0].aabb.max[1] = 0.0, "1 error:bounds"),
        (
            |asset| asset.meshes[0].levels[1].error = 5.0,
            "1 error:rising-errors",
        ),
        (
            |asset| asset.meshes[0].levels[1].error *= 0.1,
            "1 error:stored-error",
        ),
        (|asset| tear(asset, 1), "0 warning:cracks"),
        (
            |asset| tear(asset, 500),
            "0 warning:cracks warning:lost-area",
        ),
        (missed, "0 warning:missed-ratio"),
    ];
    let project = baked_rock();
    let good = project.read("m.wsgmesh");
    for (edit, expected) in cases {
        project.write("m.wsgmesh", &good);
        project.edit_baked("m.wsgmesh", edit);
        assert_eq!(verdict(&project, "m.wsgmesh"), expected);
    }
    let mut flipped = good;
    flipped[2000] ^= 4;
    project.write("m.wsgmesh", flipped);
    project
        .run("check .")
        .exits(1)
        .prints("m.wsgmesh: the")
        .prints("checksum mismatch");
}

#[test]
fn a_rule_can_be_off_a_warning_or_an_error() {
    let project = baked_rock();
    project.edit_baked("m.wsgmesh", |asset| tear(asset, 1));
    project.write("wsg.toml", "[rules]\ncracks = 'error'");
    assert_eq!(verdict(&project, "."), "1 error:cracks");
    assert_eq!(
        verdict(&project, ". --rule cracks=warning"),
        "0 warning:cracks"
    );
    assert_eq!(verdict(&project, ". --rule cracks=off"), "0");
}

#[test]
fn each_budget_holds_to_the_last_unit() {
    let project = Project::new();
    project.textured("m.gltf", 16, "t.png");
    project.picture("t.png", 1);
    project.ok("m.gltf --levels 2");
    let bytes = project.read("m.wsgmesh").len();
    for (rule, amount) in [
        ("triangles", 512),
        ("vertices", 289),
        ("bytes", bytes),
        ("texture-size", 32),
        ("materials", 1),
    ] {
        assert_eq!(
            verdict(&project, &format!("m.wsgmesh --max-{rule} {amount}")),
            "0"
        );
        let over = verdict(&project, &format!("m.wsgmesh --max-{rule} {}", amount - 1));
        assert_eq!(over, format!("1 error:{rule}"));
    }
    assert_eq!(verdict(&project, "m.wsgmesh --min-levels 2"), "0");
    assert_eq!(
        verdict(&project, "m.wsgmesh --min-levels 3"),
        "1 error:levels"
    );

    project.write(
        "wsg.toml",
        "levels = 2\n[[override]]\nmesh = 'mesh'\nbudgets.max-triangles = 500",
    );
    project
        .run("check m.gltf")
        .exits(1)
        .prints(r#"mesh "mesh": 512 triangles are over the budget of 500"#);
}

#[test]
fn stale_outputs_fail_however_they_are_paired() {
    let project = Project::new();
    project.textured("assets/sub/m.gltf", 4, "t.png");
    project.picture("assets/sub/t.png", 1);
    project.ok("assets -o baked --levels 1");
    project.ok("assets/sub/m.gltf -o named.wsgmesh --levels 1");
    project.ok("assets --levels 1");
    let lines = [
        "assets/sub/m.wsgmesh",
        "assets/sub/m.gltf",
        "assets",
        "assets -o baked",
        "assets/sub/m.gltf named.wsgmesh",
    ];
    lines
        .iter()
        .for_each(|line| assert_eq!(verdict(&project, line), "0", "{line}"));
    project.picture("assets/sub/t.png", 2);
    lines
        .iter()
        .for_each(|line| assert_eq!(verdict(&project, line), "1 error:stale", "{line}"));

    project.remove("assets/sub/m.wsgmesh");
    project
        .run("check assets baked")
        .exits(1)
        .prints("t.png changed")
        .prints("1 asset:");
    project
        .run("check assets -o nowhere")
        .exits(1)
        .prints("has not been baked");
}

#[test]
fn options_are_stale_when_the_settings_ask_for_others() {
    let project = baked_rock();
    project.ok("m.glb --levels 3");
    project.write("wsg.toml", "");
    assert_eq!(verdict(&project, "."), "0 warning:options");
    project.write("wsg.toml", "levels = 2");
    assert_eq!(verdict(&project, "."), "1 error:stale");
}

#[test]
fn annotations_name_the_file_and_keep_names_as_text() {
    let project = Project::new();
    project.write("a,b 100%.glb", "glTF");
    let mut gltf = Gltf::of(&shapes::rock(12));
    gltf.json["meshes"][0]["name"] = "x\n::stop-commands::y".into();
    gltf.write(project.path("m.glb"));
    let ran = project
        .run("check . --min-levels 5 --format github")
        .exits(1);
    let lines: Vec<_> = ran.stdout.lines().collect();
    assert!(
        lines[0].starts_with("::error file=a%2Cb 100%25.glb,title=wsg source::"),
        "{lines:?}"
    );
    assert!(
        lines[1].starts_with("::error file=m.glb,title=wsg levels::"),
        "{lines:?}"
    );
    assert_eq!(lines[2..], ["checked 2 assets: 2 errors, 0 warnings"]);
}

#[test]
fn the_ci_recipe_passes_a_good_asset_and_stops_a_bad_one() {
    let project = Project::new();
    let recipe = example("watch-and-ci.md", "yaml");
    let steps = recipe
        .lines()
        .filter_map(|line| line.split_once("run: wsg-bake "));
    let steps: Vec<&str> = steps.map(|(_, arguments)| arguments).collect();
    let first_failure = || {
        steps
            .iter()
            .map(|step| project.run(step))
            .find(|ran: &Ran| ran.code != Some(0))
    };
    project.rock("assets/m.glb", 4);
    assert!(first_failure().is_none());
    project.write("wsg.toml", "budgets.max-triangles = 10");
    first_failure().unwrap().prints("::error file=assets/m.glb");
}
