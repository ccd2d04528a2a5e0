use std::{
    process::{Child, Stdio},
    thread,
    time::Instant,
};

use wsg_formats::{AlignedBytes, BakedFile};
use wsg_tests::{Gltf, features, reseal, shapes};

use crate::support::Project;

/// A project whose output is stale, with that output and what the next bake will write.
fn stale() -> (Project, Vec<u8>, Vec<u8>) {
    let project = Project::new();
    project.rock("m.glb", 4);
    project.ok("m.glb");
    project.rock("m.glb", 24);
    let (old, new) = (project.read("m.wsgmesh"), project.fresh("m.glb"));
    (project, old, new)
}

fn start(project: &Project, line: &str) -> Child {
    project.command(line).stdout(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_bake_killed_at_any_moment_leaves_the_old_output_or_the_new() {
    let (project, old, new) = stale();
    let began = Instant::now();
    project.ok("m.glb");
    let whole = began.elapsed();
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..20 {
        project.write("m.wsgmesh", &old);
        let mut bake = start(&project, "m.glb");
        thread::sleep(whole.mul_f64(rng.f64() * 1.2));
        bake.kill().unwrap();
        bake.wait().unwrap();
        let found = project.read("m.wsgmesh");
        assert!(found == old || found == new);
    }
    project.ok("m.glb");
    assert_eq!(project.names(""), ["m.glb", "m.wsgmesh"]);
}

#[test]
fn simultaneous_bakes_leave_one_whole_file_and_a_reader_never_sees_less() {
    let (project, old, _) = stale();
    let lines = [1, 2, 3, 4].map(|levels| format!("m.glb --force --levels {levels}"));
    let mut whole = Vec::from(lines.each_ref().map(|line| project.fresh(line)));
    whole.push(old);
    for _ in 0..4 {
        for mut bake in lines.each_ref().map(|line| start(&project, line)) {
            while bake.try_wait().unwrap().is_none() {
                assert!(whole.contains(&project.read("m.wsgmesh")));
                thread::yield_now();
            }
            assert!(bake.wait().unwrap().success());
        }
        assert!(whole[..4].contains(&project.read("m.wsgmesh")));
        assert_eq!(project.names(""), ["m.glb", "m.wsgmesh"]);
    }
}

#[cfg(unix)]
mod unix {
    use std::{
        fs::{self, Permissions},
        os::unix::{
            fs::{MetadataExt, PermissionsExt},
            process::CommandExt,
        },
    };

    use super::stale;
    use crate::support::{BINARY, Project, Ran};

    /// Bakes with room for only the start of the output. A write past it raises SIGXFSZ.
    fn cramped(project: &Project, on_signal: &str) -> Ran {
        let script = format!(r#"trap {on_signal} XFSZ; ulimit -c 0; ulimit -f 8; exec "$0" m.glb"#);
        Ran::of(project.program("sh").args(["-c", &script, BINARY]))
    }

    #[test]
    fn a_write_that_runs_out_of_room_leaves_the_old_output_and_nothing_else() {
        let (project, old, _) = stale();
        cramped(&project, "''")
            .exits(1)
            .complains("m.wsgmesh: cannot write it");
        assert!(project.read("m.wsgmesh") == old);
        assert_eq!(project.names(""), ["m.glb", "m.wsgmesh"]);
    }

    #[test]
    fn what_a_bake_killed_while_writing_leaves_is_gone_after_the_next_run() {
        let (project, old, _) = stale();
        project.write(".wsg-mine.tmp", "not the baker's");
        assert_eq!(cramped(&project, "-").code, None);
        assert!(project.read("m.wsgmesh") == old);
        assert_eq!(project.names("").len(), 4);

        project.rock("m.glb", 4);
        project.ok("m.glb").prints("up to date");
        assert_eq!(project.names(""), [".wsg-mine.tmp", "m.glb", "m.wsgmesh"]);
    }

    #[test]
    fn a_read_only_folder_is_an_error_that_leaves_the_old_output() {
        const NOBODY: u32 = 65534;
        let (project, old, _) = stale();
        let set_mode =
            |mode| fs::set_permissions(project.path(""), Permissions::from_mode(mode)).unwrap();
        let mut bake = project.program(BINARY);
        // Root may write anywhere, and nobody else may reach the build folder.
        if project.path("m.glb").metadata().unwrap().uid() == 0 {
            Ran::of(project.program("cp").args([BINARY, "."])).exits(0);
            bake = project.program(project.path("wsg-bake"));
            bake.uid(NOBODY);
        }
        set_mode(0o555);
        let ran = Ran::of(bake.arg("m.glb"));
        set_mode(0o755);
        ran.exits(1)
            .complains("m.wsgmesh: cannot write it")
            .complains("writable");
        assert!(project.read("m.wsgmesh") == old);
    }
}

#[test]
fn wild_values_that_the_reader_accepts_crash_no_command() {
    const WILD: [f32; 6] = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, 1e-40, 0.0];
    let (project, mut rng) = (Project::new(), fastrand::Rng::with_seed(4));
    let models = features::all().into_iter().skip(1).map(|(_, gltf)| gltf);
    for gltf in models.chain([Gltf::of(&shapes::rock(4))]) {
        gltf.write(project.path("m.glb"));
        project.ok("m.glb");
        let mut bytes = AlignedBytes::read(project.path("m.wsgmesh")).unwrap();
        for _ in 0..4 {
            for _ in 0..20 {
                let mut changed = bytes.clone();
                let at = rng.usize(..bytes.len() / 4) * 4;
                changed[at..at + 4].copy_from_slice(&rng.choice(WILD).unwrap().to_le_bytes());
                reseal(&mut changed);
                if BakedFile::parse(&changed).is_ok_and(|file| file.to_asset().is_ok()) {
                    bytes = changed;
                }
            }
            project.write("wild.wsgmesh", &bytes);
            project.ok("inspect wild.wsgmesh");
            project.ok("export wild.wsgmesh -o out.glb");
            project.ok("report wild.wsgmesh");
            project.run("check wild.wsgmesh").prints("checked 1 asset");
        }
    }
}
