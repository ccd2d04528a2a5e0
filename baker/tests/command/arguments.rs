use std::process::Stdio;

use serde_json::json;

use crate::support::{Project, Ran};

#[test]
fn wrong_usage_exits_with_two_and_writes_nothing() {
    let project = Project::new();
    project.rock("m.glb", 2);
    for (line, advice) in [
        ("", "Usage"),
        ("m.glb --levles 2", "--levels"),
        ("m.glb --levels 0", "1 to 4"),
        ("m.glb --levels 5", "1 to 4"),
        ("m.glb --ratios 0.25,0.5", "falling"),
        ("m.glb --ratios 50,25", "between 0 and 1"),
        ("m.glb --ratios 50%", "not a number"),
        ("m.glb --ratios 0.5 0.25", "commas and no spaces"),
        ("chek m.glb", "`wsg-bake check`"),
        ("m.glb --ratios NaN", "between 0 and 1"),
        ("m.glb --ratios 0.5 --max-error 0.1", "not both"),
        ("m.glb --textures astc", "bc, rgba, none"),
        ("m.glb --threads 0", "1..=1024"),
        ("m.glb --watch --depfile m.d", "cannot be used with"),
        ("--json inspect m.wsgmesh", "write `inspect` first"),
        ("export m.wsgmesh", "--output"),
        ("check", "PATH"),
        ("check m.glb --rule crack=off", "cracks"),
        ("check m.glb --rule cracks", "cracks=off"),
    ] {
        let ran = project.run(line).exits(2).complains(advice);
        assert_eq!(ran.stdout, "");
    }
    assert_eq!(project.names(""), ["m.glb"]);
}

#[test]
fn every_flag_reaches_the_bake() {
    let project = Project::new();
    project.rock("m.glb", 2);
    project.ok(
        "m.glb --levels 3 --max-error 0.01,0.1 --lock-border --smooth-normals 30 \
                --textures RGBA --max-texture-size 64 --scene 0 --compress",
    );
    let info = project.inspect("m.wsgmesh");
    let mesh = json!({"levels": 3, "ratios": [], "max_error": [0.01, 0.1], "lock_border": true, "smooth_normals": 30.0});
    let options = json!({
        "mesh": mesh, "mesh_overrides": {}, "textures": "rgba", "max_texture_size": 64, "scene": "0", "compress": true,
    });
    assert_eq!(
        (&info["options"], &info["compressed"]),
        (&options, &json!(true))
    );

    Ran::of(project.command("m.glb --ratios").arg("0.5, .25")).exits(0);
    assert_eq!(
        project.inspect("m.wsgmesh")["options"]["mesh"]["ratios"],
        json!([0.5, 0.25])
    );
}

#[test]
fn help_has_examples_that_run() {
    let project = Project::new();
    for name in ["model.gltf", "model.glb", "assets/a.glb"] {
        project.rock(name, 4);
    }
    for command in ["", "inspect", "export", "check", "report"] {
        let help = project.ok(&format!("{command} --help")).stdout;
        let examples = help.split_once("Example").unwrap().1.lines();
        let lines: Vec<_> = examples
            .filter_map(|line| line.strip_prefix("  wsg-bake "))
            .collect();
        assert!(!lines.is_empty());
        for line in lines.into_iter().filter(|line| !line.contains("--watch")) {
            project.ok(line.split("  ").next().unwrap());
        }
    }
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let ran = Project::new().ok(&format!("completions {shell}"));
        ran.prints("inspect").prints("max-triangles");
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let project = Project::new();
    project.rock("m.glb", 2);
    for line in [
        "m.glb",
        "inspect m.wsgmesh",
        "check m.wsgmesh",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(project.command(line).stdout(Stdio::from(writer))).exits(0);
        assert!(!ran.stderr.contains("error"), "{ran:?}");
    }
}
