//! The daily loop through the real command: `tests/bench loop [--runs N] [--scale SHARE] [MODEL.gltf]`.

mod folder;
mod scaling;
mod watch;

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use clap::Parser;

#[derive(Parser)]
struct Arguments {
    /// A .gltf with its own folder and a .bin, to edit under watch; by default a generated one.
    model: Option<PathBuf>,
    /// How often each step runs; the median counts.
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Also times each command on this share of the largest inputs, and on a tenth of that.
    #[arg(long)]
    scale: Option<f64>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    println!(
        "{}; medians of {} runs\n",
        wsg_tests::hardware(),
        arguments.runs
    );
    folder::table(arguments.runs);
    watch::table(arguments.model.as_deref(), arguments.runs);
    if let Some(share) = arguments.scale {
        scaling::table(share);
    }
}

/// `wsg-bake` in `folder`, with its output hidden.
fn baker<S: AsRef<OsStr>>(folder: &Path, arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(std::env::var_os("WSG_BAKE").unwrap_or("wsg-bake".into()));
    command.current_dir(folder).args(arguments);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn milliseconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
