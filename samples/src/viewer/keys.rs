//! The settings that flags start and keys change.

use wsg_runtime::{DebugView, LodSettings, RenderSettings, Scene, VisibilityMode};

use crate::args::{Args, Show};

pub const HELP: &str = "In the window:
  Drag         Orbit; with the right or middle button, pan
  Wheel        Zoom
  R            Reset the camera
  M            Next visibility mode
  L            Colour by level
  0 1 2 3, A   Force a level; choose levels by distance again
  F            Freeze culling and levels, to look at them from elsewhere
  P            Show the depth pyramid, a coarser level each time
  C, S, Z      Culling, shadows, depth prepass: on or off
  N, Space     Next clip; pause
  D            Print the scene's debug dump
  H, Esc       Print this; quit";

/// The last level of the pyramid that is worth a look.
const COARSEST_PYRAMID: u32 = 6;

pub struct Switches {
    mode: VisibilityMode,
    level: Option<u32>,
    debug: DebugView,
    is_frozen: bool,
    is_culling: bool,
    has_shadows: bool,
    has_prepass: bool,
}

impl Switches {
    pub fn new(args: &Args) -> Self {
        Self {
            mode: args.visibility,
            level: args.level,
            debug: match args.show {
                None => DebugView::Off,
                Some(Show::Levels) => DebugView::Levels,
                Some(Show::Pyramid) => DebugView::Pyramid(0),
            },
            is_frozen: false,
            is_culling: true,
            has_shadows: !args.no_shadows,
            has_prepass: false,
        }
    }

    /// If `key` is a switch, turns it and tells how it now stands.
    pub fn press(&mut self, key: char) -> Option<String> {
        Some(match key {
            'm' => {
                let modes = VisibilityMode::ALL;
                self.mode = modes[(self.mode as usize + 1) % modes.len()];
                format!("visibility: {}", self.mode)
            }
            '0'..='3' | 'a' => {
                self.level = key.to_digit(10);
                let level = self.level.map_or("by distance".into(), |n| n.to_string());
                format!("level: {level}")
            }
            'l' if self.debug == DebugView::Levels => self.show(DebugView::Off),
            'l' => self.show(DebugView::Levels),
            'p' => self.show(match self.debug {
                DebugView::Pyramid(COARSEST_PYRAMID) => DebugView::Off,
                DebugView::Pyramid(level) => DebugView::Pyramid(level + 1),
                _ => DebugView::Pyramid(0),
            }),
            'f' => toggle("frozen culling", &mut self.is_frozen),
            'c' => toggle("culling", &mut self.is_culling),
            's' => toggle("shadows", &mut self.has_shadows),
            'z' => toggle("depth prepass", &mut self.has_prepass),
            _ => return None,
        })
    }

    /// Sets the scene, and changes the renderer's `settings` from their usual values.
    pub fn apply(&self, scene: &mut Scene, settings: RenderSettings) -> RenderSettings {
        scene.set_visibility_mode(match self.debug {
            DebugView::Pyramid(_) => VisibilityMode::GpuOcclusion,
            _ => self.mode,
        });
        scene.set_culling(self.is_culling);
        scene.set_lod(LodSettings {
            forced_level: self.level,
            ..Default::default()
        });
        RenderSettings {
            shadows: settings.shadows.filter(|_| self.has_shadows),
            depth_prepass: self.has_prepass,
            freeze_culling: self.is_frozen,
            debug: self.debug,
            ..settings
        }
    }

    fn show(&mut self, debug: DebugView) -> String {
        self.debug = debug;
        match debug {
            DebugView::Off => "showing: the shaded scene".into(),
            DebugView::Levels => "showing: levels 0 to 3 in green, blue, yellow and red".into(),
            DebugView::Pyramid(level) => format!("showing: level {level} of the depth pyramid"),
        }
    }
}

fn toggle(name: &str, is_on: &mut bool) -> String {
    *is_on = !*is_on;
    format!("{name}: {}", if *is_on { "on" } else { "off" })
}
