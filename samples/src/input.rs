//! The clock, the keys and the mouse.

use std::collections::HashSet;

use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use wsg_runtime::glam::Vec2;

/// A touchpad scrolls by pixels, and a wheel by lines.
const PIXELS_PER_LINE: f32 = 40.0;

/// What happened since the last frame. Keys are the characters that they type, in lower case.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Seconds since the first frame.
    pub time: f32,
    /// Seconds since the last frame.
    pub delta: f32,
    /// The keys that went down, in order.
    pub pressed: Vec<char>,
    /// Pixels that the mouse moved with its left button down.
    pub drag: Vec2,
    /// Pixels that it moved with another button down.
    pub pan: Vec2,
    /// Lines that the wheel turned away from the user.
    pub scroll: f32,
    held: HashSet<char>,
    button: Option<MouseButton>,
    cursor: Option<Vec2>,
}

impl Input {
    /// -1 while the key `less` is down, 1 while `more` is, and 0 for both or neither.
    pub fn axis(&self, less: char, more: char) -> f32 {
        f32::from(self.held.contains(&more)) - f32::from(self.held.contains(&less))
    }

    pub(crate) fn advance_to(&mut self, time: f32) {
        self.delta += time - self.time;
        self.time = time;
    }

    /// Forgets what a frame has now seen.
    pub(crate) fn consume(&mut self) {
        self.pressed.clear();
        (self.drag, self.pan) = (Vec2::ZERO, Vec2::ZERO);
        (self.delta, self.scroll) = (0.0, 0.0);
    }

    pub(crate) fn take_in(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::KeyboardInput {
                ref event,
                is_synthetic: false,
                ..
            } => self.take_in_key(event),
            WindowEvent::Focused(false) => self.held.clear(),
            WindowEvent::MouseInput { state, button, .. } => {
                self.button = state.is_pressed().then_some(button);
            }
            WindowEvent::CursorMoved { position, .. } => {
                let position = Vec2::new(position.x as f32, position.y as f32);
                let moved = position - self.cursor.replace(position).unwrap_or(position);
                match self.button {
                    Some(MouseButton::Left) => self.drag += moved,
                    Some(_) => self.pan += moved,
                    None => {}
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                self.scroll += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_LINE,
                }
            }
            _ => {}
        }
    }

    fn take_in_key(&mut self, event: &KeyEvent) {
        let text = event.logical_key.to_text().unwrap_or_default();
        for key in text.to_lowercase().chars() {
            if !event.state.is_pressed() {
                self.held.remove(&key);
            } else if !event.repeat {
                self.held.insert(key);
                self.pressed.push(key);
            }
        }
    }
}
