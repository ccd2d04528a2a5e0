//! Frame times at 1, 2, 5 and 10 times the props and actors.

use std::{io::Write, num::NonZeroU32};

use anyhow::Result;
use wsg_view::{FrameRecord, Options};

use crate::Retro;

const FRAMES: u32 = 600;
/// The first frames build the pipelines and upload the world.
const WARM_UP: u32 = 5;

/// Writes a Markdown table. A frame's time runs until the GPU has finished it.
pub fn run(game: &mut Retro, options: &Options, out: &mut impl Write) -> Result<()> {
    let frames = options.frames.map_or(FRAMES, u32::from);
    let options = Options {
        headless: true,
        frames: NonZeroU32::new(frames.saturating_add(WARM_UP)),
        ..options.clone()
    };
    writeln!(
        out,
        "| Content | Placements | Visible | Triangles | Draw calls | CPU ms | GPU ms | Frame ms | Frame p95 ms |\n{}|",
        "|---:".repeat(9)
    )?;
    let mut adapter = String::new();
    for content in [1, 2, 5, 10] {
        game.content = content;
        let profile = wsg_view::run("retro", &options, game)?;
        let timed = &profile.frames[WARM_UP as usize..];
        let median = |value| percentile(timed, 50, value);
        writeln!(
            out,
            "| {content}× | {} | {} | {} | {} | {:.2} | {:.2} | {:.2} | {:.2} |",
            median(|frame| frame.instances as f32),
            median(|frame| frame.visible as f32),
            median(|frame| frame.triangles as f32),
            median(|frame| frame.draw_calls as f32),
            median(|frame| frame.cpu_us) / 1000.0,
            median(|frame| frame.gpu_us.values().sum()) / 1000.0,
            median(|frame| frame.frame_us) / 1000.0,
            percentile(timed, 95, |frame| frame.frame_us) / 1000.0,
        )?;
        adapter = format!("{} ({})", profile.adapter, profile.backend);
    }
    let ([width, height], threads) = (options.size, std::thread::available_parallelism()?);
    let setting = format!("{width}×{height} on {adapter}, with {threads} threads");
    Ok(writeln!(out, "\nMedians of {frames} frames at {setting}.")?)
}

fn percentile(frames: &[FrameRecord], percent: usize, value: fn(&FrameRecord) -> f32) -> f32 {
    let mut values: Vec<_> = frames.iter().map(value).collect();
    values.sort_by(f32::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}
