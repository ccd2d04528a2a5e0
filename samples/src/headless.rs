//! The frame loop without a window. Its clock is fixed, so a run gives the same pictures each time.

use anyhow::{Context, Result};
use wsg_runtime::{Gpu, wgpu::TextureFormat};

use crate::{Game, Profile, session::Session};

const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
const FRAMES_PER_SECOND: f32 = 60.0;

pub(crate) const NO_ADAPTER: &str =
    "cannot draw without a GPU driver or a software one (Debian: mesa-vulkan-drivers)";

pub(crate) fn run(mut session: Session<impl Game>) -> Result<Profile> {
    loop {
        match run_on_one_device(&mut session) {
            Ok(profile) => return Ok(profile),
            Err(error) => session.survive(error)?,
        }
    }
}

fn run_on_one_device(session: &mut Session<impl Game>) -> Result<Profile> {
    let gpu = pollster::block_on(Gpu::headless()).context(NO_ADAPTER)?;
    let size @ [width, height] = session.options.size;
    let target = (gpu.create_target(size, FORMAT))
        .with_context(|| format!("cannot draw a picture of {width}x{height}"))?;
    let mut stage = session.start(&gpu, FORMAT)?;
    let frames = session.options.frames.map_or(1, u32::from);
    // If a device was lost after the last frame, its picture must be drawn again.
    for frame in session.frames.min(frames - 1)..frames {
        session.input.advance_to(frame as f32 / FRAMES_PER_SECOND);
        session.draw(&mut stage, &target)?;
    }
    session.save_picture(&gpu, &target)?;
    session.finish(&mut stage)
}
