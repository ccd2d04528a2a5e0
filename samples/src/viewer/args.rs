//! The command line.

use std::{num::NonZeroU32, path::PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wsg_runtime::{VisibilityMode, formats::MAX_LEVELS};

use crate::keys;

const EXAMPLES: &str = "Examples:
  wsg-view model.wsgmesh
  wsg-view model.wsgmesh --watch
  wsg-view model.wsgmesh --headless --level 2 --screenshot level2.png
  wsg-view fox.wsgmesh --headless --animation Run --time 0.5 --screenshot run.png
  wsg-view model.wsgmesh --headless --instances 10000 --frames 300 --profile frames.json";

/// Shows .wsgmesh files in a window, or renders them without one.
#[derive(Debug, clap::Parser)]
#[command(version, after_help = format!("{}\n\n{EXAMPLES}", keys::HELP))]
pub struct Args {
    /// Baked files. If they would hide each other, they are set side by side
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How to find what is visible
    #[arg(long, value_name = "MODE", default_value_t, value_parser = modes())]
    pub visibility: VisibilityMode,
    /// Draws this many copies of the scene on a grid, with the camera among them on a fixed path
    #[arg(long, value_name = "N")]
    pub instances: Option<NonZeroU32>,
    /// Draws each mesh at this level, or at its coarsest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..MAX_LEVELS as i64))]
    pub level: Option<u32>,
    /// Reloads the files as they change
    #[arg(long)]
    pub watch: bool,
    /// Plays the clip of this name, or of this number from 0
    #[arg(long, value_name = "NAME")]
    pub animation: Option<String>,
    /// Starts the clip, or the first one, at this time. Without a window it stays there
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<f32>,
    /// Looks from these angles in degrees, and ZOOM times as near
    #[arg(long, value_name = "YAW,PITCH[,ZOOM]", value_parser = angles, allow_hyphen_values = true)]
    pub camera: Option<[f32; 3]>,
    /// Leaves the files where they were authored, even inside each other
    #[arg(long)]
    pub in_place: bool,
    /// Shows a debug view
    #[arg(long, value_name = "VIEW")]
    pub show: Option<Show>,
    /// Draws no shadows
    #[arg(long)]
    pub no_shadows: bool,
    #[command(flatten)]
    pub output: wsg_view::Options,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Show {
    /// Levels 0 to 3 in green, blue, yellow and red
    Levels,
    /// The depth pyramid, which turns on gpu-occlusion
    Pyramid,
}

impl Args {
    /// Parses the command line, or exits.
    pub fn read() -> Self {
        let mut args: Self = clap::Parser::parse();
        // The pyramid holds what was visible the frame before, so the first frame's is empty.
        if args.output.headless && matches!(args.show, Some(Show::Pyramid)) {
            args.output.frames = args.output.frames.or(NonZeroU32::new(2));
        }
        args
    }

    /// The files, for a title or a message.
    pub fn file_names(&self) -> String {
        match &self.files[..] {
            [first, second] => format!("{} and {}", first.display(), second.display()),
            [first, rest @ ..] if !rest.is_empty() => {
                format!("{} and {} more", first.display(), rest.len())
            }
            files => files[0].display().to_string(),
        }
    }
}

fn modes() -> impl TypedValueParser<Value = VisibilityMode> {
    PossibleValuesParser::new(VisibilityMode::ALL.map(VisibilityMode::name))
        .try_map(|name| name.parse::<VisibilityMode>())
}

fn number(text: &str) -> Option<f32> {
    text.trim().parse().ok().filter(|n: &f32| n.is_finite())
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    (number(text).filter(|&seconds| seconds >= 0.0)).ok_or("give seconds from 0 up, such as 0.5")
}

fn angles(text: &str) -> Result<[f32; 3], &'static str> {
    let numbers: Option<Vec<f32>> = text.split(',').map(number).collect();
    match numbers.as_deref() {
        Some(&[yaw, pitch]) => Ok([yaw, pitch, 1.0]),
        Some(&[yaw, pitch, zoom]) if zoom > 0.0 => Ok([yaw, pitch, zoom]),
        _ => Err("give two angles, and perhaps a zoom above 0, such as 30,20 or -90,0,2"),
    }
}
