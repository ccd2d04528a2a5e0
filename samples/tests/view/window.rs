//! The window, on an X server of the test's own, driven by xdotool and seen in its frame buffer.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use image::{Rgb, RgbImage};
use wsg_bake::Options;
use wsg_tests::models;

use crate::support::*;

/// Far longer than anything takes, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
const SIZE: [u32; 2] = [160, 120];

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // An X server that is asked, and not killed, removes its socket.
        if let Ok(None) = self.0.try_wait() {
            _ = Command::new("sh")
                .arg("-c")
                .arg(format!("kill {}", self.0.id()))
                .status();
            _ = self.0.wait();
        }
    }
}

struct Desktop<'a> {
    viewer: Process,
    _server: Process,
    display: String,
    window: String,
    folder: &'a Folder,
}

impl<'a> Desktop<'a> {
    fn open(folder: &'a Folder, mut viewer: Command) -> Self {
        let mut server = folder.command(
            "Xvfb",
            "-displayfd 1 -screen 0 320x240x24 -fbdir . -noreset",
        );
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.expect("the window's tests need Xvfb and xdotool"));
        let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
        let display = format!(":{}", lines.next().unwrap().unwrap());
        viewer.args(["--size", &format!("{}x{}", SIZE[0], SIZE[1])]);
        viewer.env("DISPLAY", &display).stdout(Stdio::null());
        viewer.stderr(fs::File::create(folder.path("log")).unwrap());
        let mut desktop = Self {
            viewer: Process(viewer.spawn().unwrap()),
            _server: server,
            display,
            window: String::new(),
            folder,
        };
        desktop.window = desktop.wait_for("a first frame", || {
            Some(desktop.xdotool("search --name visible")).filter(|found| !found.is_empty())
        });
        desktop.xdotool(&format!(
            "windowfocus --sync {} mousemove 80 60",
            desktop.window
        ));
        desktop
    }

    fn xdotool(&self, args: &str) -> String {
        let run = Run::of(
            self.folder
                .command("xdotool", args)
                .env("DISPLAY", &self.display),
        );
        run.stdout.trim().into()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path("log")).unwrap()
    }

    /// The top left of the screen, from the server's XWD file.
    fn screen(&self, [width, height]: [u32; 2]) -> RgbImage {
        let file = fs::read(self.folder.path("Xvfb_screen0")).unwrap();
        let texels = &file[file.len() - 320 * 240 * 4..];
        RgbImage::from_fn(width, height, |x, y| {
            let texel = &texels[(y * 320 + x) as usize * 4..];
            Rgb([texel[2], texel[1], texel[0]])
        })
    }

    #[track_caller]
    fn wait_for<T>(&self, what: &str, found: impl Fn() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(found) = found() {
                return found;
            }
            assert!(
                began.elapsed() < PATIENCE,
                "no sign of {what}:\n{}",
                self.log()
            );
            thread::sleep(Duration::from_millis(30));
        }
    }

    #[track_caller]
    fn sees(&self, what: &str, holds: impl Fn(&RgbImage) -> bool) -> RgbImage {
        self.wait_for(what, || Some(self.screen(SIZE)).filter(&holds))
    }

    #[track_caller]
    fn logs(&self, words: &str) {
        self.wait_for(words, || self.log().contains(words).then_some(()));
    }

    #[track_caller]
    fn titles(&self, words: &str) {
        let title = || self.xdotool(&format!("getwindowname {}", self.window));
        self.wait_for(words, || title().contains(words).then_some(()));
    }

    fn quit(mut self) {
        self.xdotool("key Escape");
        assert!(self.viewer.0.wait().unwrap().success(), "{}", self.log());
    }
}

#[test]
fn the_mouse_orbits_zooms_and_pans_and_the_window_resizes() {
    let folder = Folder::with(&rock(RED));
    let args = "a.wsgmesh --no-shadows --level 0 --screenshot out.png --profile out.json";
    let desktop = Desktop::open(&folder, folder.viewer(args));
    let first = desktop.sees("the rock", |screen| {
        share_of(screen, RED) > 0.1 && is_uncropped(screen)
    });
    let size = share_of(&first, RED);
    let reset = || {
        desktop.xdotool("mousemove 80 60 key r");
        desktop.sees("the first view", |screen| *screen == first);
    };
    desktop.xdotool("mousedown 1 mousemove 110 70 mouseup 1");
    desktop.sees("a turn", |screen| {
        difference(screen, &first) > 0.005 && is_uncropped(screen)
    });
    reset();
    desktop.xdotool("click --repeat 5 --delay 1 5");
    desktop.sees("a smaller rock", |screen| {
        share_of(screen, RED) < size / 2.0
    });
    reset();
    desktop.xdotool("mousedown 3 mousemove 155 60 mouseup 3");
    desktop.sees("the rock at the right edge", |screen| {
        screen[(159, 60)].0 == [255, 0, 0]
    });
    reset();

    desktop.xdotool(&format!("windowsize {} 300 200", desktop.window));
    let is_centred =
        |screen: &RgbImage| is_uncropped(screen) && screen[(150, 100)].0 == [255, 0, 0];
    let last = desktop.wait_for("a resize", || {
        Some(desktop.screen([300, 200])).filter(is_centred)
    });
    desktop.quit();
    assert!(folder.picture() == last);
    assert!(folder.profile()["frames"].as_array().unwrap().len() > 5);
}

#[test]
fn the_debug_keys_change_what_is_drawn() {
    let folder = Folder::with(&rock([0.0, 0.0, 1.0]));
    let desktop = Desktop::open(&folder, folder.viewer("a.wsgmesh --no-shadows"));
    for mode in ["gpu-occlusion", "direct", "gpu-frustum"] {
        desktop.xdotool("key m");
        desktop.titles(mode);
    }
    desktop.xdotool("key l 0");
    desktop.sees("level 0 in green", |screen| share_of(screen, GREEN) > 0.1);
    desktop.xdotool("key 3");
    desktop.sees("level 3 in red", |screen| share_of(screen, RED) > 0.1);
    desktop.xdotool("key p");
    desktop.sees("the pyramid", |screen| {
        screen[(0, 0)].0 == [0; 3] && coverage(screen) > 0.1
    });

    // Frozen, the rock counts as visible though the camera has left it far behind.
    desktop.xdotool("key l m m f");
    desktop.titles("direct: 1 of 1");
    for _ in 0..2 {
        desktop.xdotool("mousemove 0 60 mousedown 3 mousemove 159 60 mouseup 3");
    }
    desktop.sees("nothing", |screen| coverage(screen) == 0.0);
    desktop.xdotool("key 0");
    desktop.titles("1 of 1 visible, levels [1, 0, 0, 0]");
    desktop.xdotool("key f");
    desktop.titles("0 of 1 visible");
    desktop.xdotool("key c z d");
    desktop.titles("1 of 1 visible");
    desktop.logs("level 0: 768 triangles");
    desktop.quit();
}

#[test]
fn a_watched_file_reloads_through_a_bad_save_and_a_lost_device() {
    let folder = Folder::with(&rock(RED));
    let mut viewer = folder.viewer("a.wsgmesh --no-shadows --watch");
    viewer.env("WSG_LOSE_DEVICE", "2");
    let desktop = Desktop::open(&folder, viewer);
    desktop.logs("device was lost");
    desktop.xdotool("key m");
    desktop.titles("gpu-occlusion");

    fs::write(folder.path("a.wsgmesh"), "half a file").unwrap();
    desktop.logs("the last good version stays");
    desktop.xdotool("key m");
    desktop.titles("direct");
    desktop.sees("the old rock", |screen| share_of(screen, RED) > 0.1);

    let mut larger = rock(GREEN);
    larger.json["nodes"][0]["scale"] = serde_json::json!([50, 50, 50]);
    folder.bake("a.wsgmesh", &larger, &Options::default());
    desktop.sees("the new rock, framed", |screen| {
        share_of(screen, GREEN) > 0.1 && is_uncropped(screen)
    });
    desktop.logs("reloaded");
    desktop.quit();
}

#[test]
fn a_clip_plays_until_it_is_paused() {
    let folder = Folder::with(&models::bending_cylinder(8));
    let desktop = Desktop::open(
        &folder,
        folder.viewer("a.wsgmesh --no-shadows --animation bend --time 0.5"),
    );
    let first = desktop.sees("the cylinder", |screen| {
        coverage(screen) > 0.01 && is_uncropped(screen)
    });
    desktop.sees("another pose", |screen| difference(screen, &first) > 0.01);

    let args = "a.wsgmesh --headless --no-shadows --time 0 --size 160x120 --screenshot out.png";
    Run::of(&mut folder.viewer(args)).succeeded();
    desktop.xdotool("key space n");
    desktop.logs("animation: 0 \"bend\"");
    desktop.xdotool("key m");
    desktop.titles("gpu-occlusion");
    assert!(
        difference(&desktop.screen(SIZE), &folder.picture()) < 0.001,
        "paused at the start"
    );
    desktop.quit();
}
