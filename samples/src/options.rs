//! The flags that every program here takes.

use std::{num::NonZeroU32, path::PathBuf};

/// Where the frames go.
#[derive(Clone, Debug, clap::Parser)]
#[command(about = None, long_about = None, next_help_heading = "Output")]
pub struct Options {
    /// The size of the window or picture, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    pub size: [u32; 2],
    /// Draws without a window, at 60 frames to a second of the scene's time
    #[arg(long)]
    pub headless: bool,
    /// Stops after this many frames [default: 1 if headless]
    #[arg(long, value_name = "N")]
    pub frames: Option<NonZeroU32>,
    /// Saves the last frame
    #[arg(long, value_name = "OUT.png", value_parser = output)]
    pub screenshot: Option<PathBuf>,
    /// Saves each frame's counts and times
    #[arg(long, value_name = "OUT.json", value_parser = output)]
    pub profile: Option<PathBuf>,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().map(NonZeroU32::get);
    text.split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .ok_or("give a width and a height of at least 1, such as 1280x720")
}

/// A flag whose value was forgotten takes the next input's name, and must not overwrite it.
fn output(text: &str) -> Result<PathBuf, &'static str> {
    match text.to_lowercase().ends_with(".wsgmesh") {
        true => Err("that would overwrite a baked file; give another name"),
        false => Ok(text.into()),
    }
}
