//! `wsg-view`: shows `.wsgmesh` files in a window, or renders them without one.

mod app;
mod args;
mod keys;
mod layout;
mod orbit;
mod player;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use app::Viewer;
use args::Args;

fn main() -> ExitCode {
    match view(&Args::read()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn view(args: &Args) -> Result<()> {
    let mut viewer = Viewer::open(args)?;
    let title = format!("wsg-view {}", args.file_names());
    let profile = wsg_view::run(&title, &args.output, &mut viewer)?;
    if let Some(last) = profile.frames.last() {
        if profile.visibility_active != profile.visibility_mode {
            eprintln!(
                "note: {} ran in place of {}",
                profile.visibility_active, profile.visibility_mode
            );
        }
        // A closed pipe is not an error.
        _ = writeln!(io::stdout(), "{last}");
    }
    Ok(())
}
