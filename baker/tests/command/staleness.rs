use serde_json::{Value, json};

use crate::support::Project;

fn textured() -> Project {
    let project = Project::new();
    project.textured("m.gltf", 24, "t.png");
    project.picture("t.png", 1);
    project
}

fn bake(project: &Project, flags: &str) -> Value {
    project.ok(&format!("m.gltf --json {flags}")).json()["assets"][0].clone()
}

#[test]
fn each_bake_gives_its_reason() {
    let project = textured();
    let reason = |flags| bake(&project, flags)["reason"].clone();
    assert_eq!(reason(""), "no-output");
    assert_eq!(bake(&project, "")["status"], "unchanged");
    assert_eq!(reason("--force"), "forced");
    assert_eq!(reason("--levels 2"), "options-changed");
    assert_eq!(reason(""), "options-changed");

    project.textured("m.gltf", 25, "t.png");
    assert_eq!(reason(""), "source-changed");
    project.picture("t.png", 2);
    let asset = bake(&project, "");
    assert_eq!(
        (&asset["reason"], &asset["changed"]),
        (&json!("input-changed"), &json!("t.png"))
    );

    project.edit_baked("m.wsgmesh", |asset| asset.provenance.baker = "0.0.1".into());
    let asset = bake(&project, "");
    assert_eq!(
        (&asset["reason"], &asset["reused_meshes"]),
        (&json!("baker-changed"), &json!(0))
    );

    let mut bytes = project.read("m.wsgmesh");
    *bytes.last_mut().unwrap() ^= 1;
    project.write("m.wsgmesh", bytes);
    assert_eq!(reason(""), "damaged-output");
    assert!(project.read("m.wsgmesh") == project.fresh("m.gltf"));
}

#[test]
fn contents_count_and_times_do_not() {
    let project = textured();
    project.ok("m.gltf");
    let modified = |name| project.path(name).metadata().unwrap().modified().unwrap();
    let baked_at = modified("m.wsgmesh");
    project.textured("m.gltf", 24, "t.png");
    project.ok("m.gltf").prints("up to date");
    assert_eq!(modified("m.wsgmesh"), baked_at);

    let (mut buffer, saved_at) = (project.read("m.bin"), modified("m.bin"));
    buffer[4] ^= 1;
    project.write("m.bin", buffer);
    let file = std::fs::File::options()
        .write(true)
        .open(project.path("m.bin"));
    file.unwrap().set_modified(saved_at).unwrap();
    assert_eq!(bake(&project, "")["changed"], "m.bin");
}

#[test]
fn only_what_changed_is_redone() {
    let project = textured();
    let kept = |flags| {
        let asset = bake(&project, flags);
        assert!(project.read("m.wsgmesh") == project.fresh("m.gltf"));
        json!([asset["reused_meshes"], asset["reused_images"]])
    };
    assert_eq!(kept(""), json!([0, 0]));
    project.textured("m.gltf", 25, "t.png");
    assert_eq!(kept(""), json!([0, 1]));
    project.picture("t.png", 2);
    assert_eq!(kept(""), json!([1, 0]));
    assert_eq!(kept("--force"), json!([0, 0]));
}
