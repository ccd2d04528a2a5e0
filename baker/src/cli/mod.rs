//! The `wsg-bake` command. It is not part of the library's interface.

mod allocator;
mod args;
mod bake;
mod bounds;
mod check;
mod console;
mod depfile;
mod derived;
mod export;
mod inspect;
mod progress;
mod report;
mod results;
mod stats;
mod watch;

use std::{path::Path, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, parser::ValueSource};
use wsg_formats::{BakedFile, Metadata};

pub use self::allocator::Allocator;
use self::args::{Cli, Command};
use crate::batch::{Failure, FileBytes};

/// Why the command ends with an error.
enum Stop {
    /// Exit code 2.
    Usage(String),
    /// Exit code 1.
    Failed(Failure),
    /// Exit code 1, for causes that have been printed.
    Reported,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    allocator::keep_freed_memory();
    allocator::use_huge_pages();
    match parse().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Usage(message)) => {
            console::error(message);
            ExitCode::from(2)
        }
        Err(Stop::Failed(failure)) => {
            console::error(failure);
            ExitCode::FAILURE
        }
        Err(Stop::Reported) => ExitCode::FAILURE,
    }
}

fn parse() -> Result<Cli, Stop> {
    let matches = Cli::command().get_matches();
    let is_typed =
        |id: &clap::Id| matches.value_source(id.as_str()) == Some(ValueSource::CommandLine);
    if let Some(name) = matches.subcommand_name()
        && matches.ids().any(|id| is_typed(id) && id != "threads")
    {
        return Err(Stop::Usage(format!(
            "write `{name}` first, and its options after it"
        )));
    }
    Ok(Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

fn run(cli: Cli) -> Result<(), Stop> {
    // The main thread is one of the workers, which saves a hand-over at each parallel step.
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, usize::from))
        .use_current_thread()
        .start_handler(|_| allocator::use_huge_pages())
        .build_global()
        .map_err(|error| Stop::Usage(format!("cannot start threads: {error}; lower --threads")))?;
    match cli.command {
        None => bake::run(cli.bake),
        Some(Command::Inspect(args)) => inspect::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Check(args)) => check::run(&args),
        Some(Command::Report(args)) => report::run(&args),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "wsg-bake", &mut script);
            console::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Opens and checks the baked file at `path`, for `read`.
fn with_baked<T>(
    path: &Path,
    read: impl FnOnce(&BakedFile, &Metadata) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let bytes = FileBytes::open(path).map_err(|error| Failure::reading(path, &error))?;
    let corrupt = |error| Failure::new(path, error);
    let file = BakedFile::parse(&bytes).map_err(corrupt)?;
    read(&file, &file.metadata().map_err(corrupt)?)
}
