use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use wsg_tests::{Gltf, shapes};

use crate::support::Project;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running `--watch --json`.
struct Watch<'a> {
    project: &'a Project,
    child: Child,
    results: Receiver<Value>,
}

impl<'a> Watch<'a> {
    /// Returns after the first pass.
    fn start(project: &'a Project, line: &str) -> Self {
        let mut command = project.command(&format!("{line} --watch --json"));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (sender, results) = mpsc::channel();
        let lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        thread::spawn(move || {
            lines
                .map(|line| serde_json::from_str(&line).unwrap())
                .try_for_each(|pass| sender.send(pass))
        });
        let watch = Self {
            project,
            child,
            results,
        };
        watch.results.recv_timeout(PATIENCE).unwrap();
        watch
    }

    /// The next asset that ends with `status`.
    #[track_caller]
    fn next(&self, status: &str) -> Value {
        loop {
            let pass = self.results.recv_timeout(PATIENCE).expect("another pass");
            let mut assets = pass["assets"].as_array().unwrap().iter();
            if let Some(asset) = assets.find(|asset| asset["status"] == status) {
                return asset.clone();
            }
        }
    }

    /// Waits until `output` is what a fresh bake of `source` gives.
    #[track_caller]
    fn catches_up(&self, source: &str, output: &str) {
        let (expected, start) = (self.project.fresh(source), Instant::now());
        while fs::read(self.project.path(output)).ok().as_ref() != Some(&expected) {
            assert!(start.elapsed() < PATIENCE, "{output} stays stale");
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

#[test]
fn every_way_of_saving_is_seen() {
    let project = Project::new();
    project.rock("m.glb", 2);
    let watch = Watch::start(&project, "m.glb");
    let caught_up = || watch.catches_up("m.glb", "m.wsgmesh");
    project.rock("m.glb", 3);
    caught_up();
    for side in [4, 5] {
        project.rock("m.tmp", side);
        project.rename("m.tmp", "m.glb");
        caught_up();
    }

    project.remove("m.glb");
    watch.next("failed");
    project.rock("m.glb", 6);
    caught_up();

    (7..30).for_each(|side| project.rock("m.glb", side % 9 + 1));
    caught_up();
}

#[test]
fn a_writer_that_pauses_halfway_leaves_the_last_good_output() {
    let project = Project::new();
    project.rock("m.glb", 2);
    let watch = Watch::start(&project, "m.glb");
    let (good, saved) = (
        project.read("m.wsgmesh"),
        Gltf::of(&shapes::rock(6)).to_glb(),
    );
    let (head, tail) = saved.split_at(saved.len() / 2);
    let mut file = File::create(project.path("m.glb")).unwrap();
    file.write_all(head).unwrap();
    assert!(
        watch.next("failed")["error"]
            .as_str()
            .unwrap()
            .starts_with("m.glb: ")
    );
    assert!(project.read("m.wsgmesh") == good);
    file.write_all(tail).unwrap();
    watch.catches_up("m.glb", "m.wsgmesh");
}

#[test]
fn files_outside_the_folder_are_followed_and_only_what_changed_is_redone() {
    let project = Project::new();
    project.textured("assets/m.gltf", 24, "../textures/t.png");
    project.picture("textures/t.png", 1);
    let watch = Watch::start(&project, "assets -o baked");
    let kept = || {
        let asset = watch.next("baked");
        watch.catches_up("assets/m.gltf", "baked/m.wsgmesh");
        json!([asset["reused_meshes"], asset["reused_images"]])
    };
    project.picture("textures/t.png", 2);
    assert_eq!(kept(), json!([1, 0]));
    let mut buffer = project.read("assets/m.bin");
    buffer[5] ^= 1;
    project.write("assets/m.bin", buffer);
    assert_eq!(kept(), json!([0, 1]));

    project.picture("elsewhere/u.png", 3);
    project.textured("assets/m.gltf", 24, "../elsewhere/u.png");
    watch.catches_up("assets/m.gltf", "baked/m.wsgmesh");
    project.picture("elsewhere/u.png", 4);
    watch.catches_up("assets/m.gltf", "baked/m.wsgmesh");
}

#[test]
fn a_model_that_is_broken_at_the_start_is_baked_once_it_is_whole() {
    let project = Project::new();
    project.write("art/m.gltf", "{");
    let watch = Watch::start(&project, "art/m.gltf -o m.wsgmesh");
    project.textured("art/m.gltf", 4, "../not/yet/T.png");
    while !watch.next("failed")["error"]
        .as_str()
        .unwrap()
        .contains("T.png")
    {}
    project.picture("not/yet/t.png", 1);
    watch.catches_up("art/m.gltf", "m.wsgmesh");
}

#[test]
fn settings_are_followed_as_they_appear_break_and_go() {
    let project = Project::new();
    project.rock("assets/m.glb", 12);
    let watch = Watch::start(&project, "assets -o baked");
    for text in ["levels = 2", "levels = 3"] {
        project.write("wsg.toml", text);
        watch.catches_up("assets/m.glb", "baked/m.wsgmesh");
    }
    project.write("wsg.toml", "levles = 1");
    assert!(
        watch.next("failed")["error"]
            .as_str()
            .unwrap()
            .contains("`levels`")
    );
    project.remove("wsg.toml");
    watch.catches_up("assets/m.glb", "baked/m.wsgmesh");
}

#[test]
fn new_renamed_and_removed_files_are_seen() {
    let project = Project::new();
    project.write("assets/notes.txt", "");
    let watch = Watch::start(&project, "assets -o baked");
    project.rock("assets/new/deep/a.glb", 2);
    watch.catches_up("assets/new/deep/a.glb", "baked/new/deep/a.wsgmesh");
    project.rename("assets/new/deep/a.glb", "assets/b.glb");
    watch.catches_up("assets/b.glb", "baked/b.wsgmesh");

    // A clash ends when one of its two files goes.
    project.rock("assets/b.gltf", 3);
    while !watch.next("failed")["error"]
        .as_str()
        .unwrap()
        .contains("both")
    {}
    project.remove("assets/b.glb");
    watch.catches_up("assets/b.gltf", "baked/b.wsgmesh");
    assert_eq!(project.names("baked/new/deep"), ["a.wsgmesh"]);
}

#[test]
fn a_replaced_folder_is_watched_again() {
    let project = Project::new();
    project.rock("game/assets/sub/m.glb", 2);
    let watch = Watch::start(&project, "game/assets -o baked");
    let caught_up_and_stays_so = |side| {
        watch.catches_up("game/assets/sub/m.glb", "baked/sub/m.wsgmesh");
        project.rock("game/assets/sub/m.glb", side);
        watch.catches_up("game/assets/sub/m.glb", "baked/sub/m.wsgmesh");
    };
    project.rock("next/assets/sub/m.glb", 3);
    project.rename("game", "old");
    project.rename("next", "game");
    caught_up_and_stays_so(4);

    fs::remove_dir_all(project.path("game/assets")).unwrap();
    fs::remove_dir_all(project.path("baked")).unwrap();
    project.rock("game/assets/sub/m.glb", 5);
    caught_up_and_stays_so(6);
}

#[cfg(unix)]
#[test]
fn links_are_followed_to_their_targets() {
    let project = Project::new();
    project.textured("assets/m.gltf", 4, "t.png");
    project.picture("library/one.png", 1);
    project.picture("other/two.png", 2);
    let link = |target| {
        std::os::unix::fs::symlink(target, project.path("assets/link")).unwrap();
        project.rename("assets/link", "assets/t.png");
    };
    link("../library/one.png");
    let watch = Watch::start(&project, "assets");
    project.picture("library/one.png", 3);
    watch.catches_up("assets/m.gltf", "assets/m.wsgmesh");
    link("../other/two.png");
    watch.catches_up("assets/m.gltf", "assets/m.wsgmesh");
    project.picture("other/two.png", 4);
    watch.catches_up("assets/m.gltf", "assets/m.wsgmesh");
}

#[cfg(target_os = "linux")]
#[test]
fn a_save_lost_in_an_event_overflow_is_still_baked() {
    let project = Project::new();
    project.rock("assets/m.glb", 2);
    let watch = Watch::start(&project, "assets -o baked");
    let signal = |name| {
        let script = format!("kill -{name} {}", watch.child.id());
        crate::support::Ran::of(project.program("sh").args(["-c", &script])).exits(0);
    };
    let queue = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    // Equal events in a row count as one, so two files take turns.
    let mut noise = ["assets/a", "assets/b"].map(|name| File::create(project.path(name)).unwrap());
    signal("STOP");
    for event in 0..queue.trim().parse::<usize>().unwrap() + 1000 {
        noise[event % 2].write_all(b".").unwrap();
    }
    project.rock("assets/m.glb", 3);
    project.rock("assets/new/n.glb", 2);
    signal("CONT");
    watch.catches_up("assets/m.glb", "baked/m.wsgmesh");
    watch.catches_up("assets/new/n.glb", "baked/new/n.wsgmesh");
}

#[cfg(target_os = "linux")]
#[test]
fn it_never_triggers_itself_and_sleeps_when_idle() {
    let project = Project::new();
    project.rock("m.gltf", 2);
    project.write("broken.glb", "");
    let watch = Watch::start(&project, ". --force");
    project.rock("m.tmp", 3);
    project.rename("m.tmp", "n.glb");
    watch.next("baked");

    let ticks = || {
        let stat = fs::read_to_string(format!("/proc/{}/stat", watch.child.id())).unwrap();
        let user_and_system = stat.split(' ').skip(13).take(2);
        user_and_system
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum::<u64>()
    };
    let before = ticks();
    project.write("notes.txt", "unrelated");
    assert!(
        watch
            .results
            .recv_timeout(Duration::from_millis(700))
            .is_err()
    );
    assert!(ticks() - before <= 3);
}
