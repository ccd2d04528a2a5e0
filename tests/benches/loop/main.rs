//! The daily loop through the real command: `tests/bench loop [MODEL.gltf]`; and how each step grows
//! with its input: `tests/bench loop --scale SHARE [--only KIND,...] [--bake-only]`.

mod folder;
mod scaling;
mod watch;

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clap::Parser;
use wsg_tests::timing::timed;

#[derive(Parser)]
struct Arguments {
    /// A .gltf with its own folder and a .bin, to edit under watch; by default a generated one.
    model: Option<PathBuf>,
    /// How often each step runs; the median counts.
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Times each step on this share of the largest inputs, and on a tenth of that.
    #[arg(long, conflicts_with = "model")]
    scale: Option<f64>,
    /// Just these kinds of input.
    #[arg(long, requires = "scale", value_delimiter = ',', value_parser = scaling::kinds())]
    only: Vec<String>,
    /// Of the steps on one file, just the bake.
    #[arg(long, requires = "scale")]
    bake_only: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments {
        model,
        runs,
        scale,
        only,
        bake_only,
        ..
    } = Arguments::parse();
    println!("{}; medians of {runs} runs\n", wsg_tests::hardware());
    if let Some(share) = scale {
        return scaling::table(share, &only, bake_only, runs);
    }
    folder::table(runs);
    watch::table(model.as_deref(), runs);
}

fn program() -> OsString {
    std::env::var_os("WSG_BAKE").unwrap_or("wsg-bake".into())
}

/// `wsg-bake` in `folder`, with its output hidden.
fn baker<S: AsRef<OsStr>>(folder: &Path, arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(program());
    command.current_dir(folder).args(arguments);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn milliseconds(command: &mut Command) -> f64 {
    let (status, time) = timed(|| command.status().unwrap());
    assert!(status.success(), "{command:?} failed");
    time
}
