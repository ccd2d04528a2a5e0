//! The window and the frame loop that `wsg-view` and the example games share.
//!
//! `wsg-runtime` leaves the window, the device and the frame to the game. This is one small way to
//! own them: [`run`] draws a [`Game`] in a window or without one, writes its screenshot and profile,
//! and rebuilds it when the device is lost.

mod headless;
mod input;
mod options;
mod profile;
mod session;
mod window;

pub use anyhow::Result;
pub use input::Input;
pub use options::Options;
pub use profile::{FrameRecord, Profile};
use wsg_runtime::{Scene, wgpu};

/// Something to draw. It outlives the device; what does not is in [`Game::Graphics`].
pub trait Game {
    /// Its renderer and the handles into its scene.
    type Graphics;

    /// Fills an empty scene, for targets of `format`. It is called again after a lost device.
    fn load(&mut self, scene: &mut Scene, format: wgpu::TextureFormat) -> Result<Self::Graphics>;

    /// Updates the scene, and submits one frame of it to `target`.
    fn frame(
        &mut self,
        graphics: &mut Self::Graphics,
        scene: &mut Scene,
        input: &Input,
        target: &wgpu::TextureView,
    ) -> Result<()>;
}

/// Draws `game` until its window is closed or its frames are done. The profile has frames only if
/// the run was headless or a profile was asked for.
pub fn run(title: &str, options: &Options, game: &mut impl Game) -> Result<Profile> {
    let session = session::Session::new(game, options)?;
    if options.headless {
        headless::run(session)
    } else {
        window::run(title, session)
    }
}
