//! Keeps baked files up to date with their sources: for the command, and for build scripts.

pub(crate) mod atomic;
pub(crate) mod describe;
mod failure;
mod files;
mod freshness;
mod job;
pub(crate) mod listing;
mod plan;
mod schedule;
mod written;

use std::path::{Path, PathBuf};

pub(crate) use failure::Failure;
pub(crate) use files::{FileBytes, same_file};
pub(crate) use freshness::{Reason, hash_file};
pub(crate) use job::{Job, Outcome, Status};
pub(crate) use plan::{Plan, Request, names_folder};
pub(crate) use schedule::{Observer, Runner};
pub(crate) use written::Written;

/// What [`bake_path`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The outputs that were written.
    pub baked: Vec<PathBuf>,
    /// The outputs that were up to date.
    pub unchanged: Vec<PathBuf>,
    /// The input, and every file that the outputs depend on.
    pub dependencies: Vec<PathBuf>,
    /// What was left out or repaired, each with its file's name.
    pub warnings: Vec<String>,
}

/// The files that [`bake_path`] could not bake, one a line. It baked the others.
#[derive(thiserror::Error)]
#[error("{}", .0.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n"))]
pub struct BatchError(Vec<Failure>);

impl std::fmt::Debug for BatchError {
    /// The same as `Display`, since this is what a build script's `main` prints.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{self}")
    }
}

/// Does what `wsg-bake INPUT -o OUTPUT` does, on rayon's current pool: bakes a model or a folder
/// of models with the nearest `wsg.toml`, and skips what is up to date.
///
/// In a `build.rs`:
///
/// ```no_run
/// let baked = std::path::Path::new(&std::env::var("OUT_DIR")?).join("baked");
/// for path in wsg_bake::bake_path("assets", baked)?.dependencies {
///     println!("cargo::rerun-if-changed={}", path.display());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn bake_path(input: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<Summary, BatchError> {
    let request = Request {
        inputs: vec![input.as_ref().into()],
        output: Some(output.as_ref().into()),
        ..Request::default()
    };
    let Plan {
        jobs, mut failures, ..
    } = request.plan();
    let mut summary = Summary {
        dependencies: request.inputs,
        ..Summary::default()
    };
    for (job, outcome) in jobs.iter().zip(Runner::default().run(&jobs, &())) {
        summary
            .dependencies
            .extend(job.dependencies(&outcome.inputs));
        match outcome.status {
            Status::Unchanged => summary.unchanged.push(job.output.clone()),
            Status::Failed(failure) => failures.push(failure),
            Status::Baked(written) => {
                let named = |warning| format!("{}: {warning}", job.source.display());
                summary.warnings.extend(written.warnings.iter().map(named));
                summary.baked.push(job.output.clone());
            }
        }
    }
    // A build script prints these paths as directives, where a line break would start another.
    let printable = |path: &PathBuf| !path.to_string_lossy().contains(['\n', '\r']);
    summary.dependencies.retain(printable);
    summary.dependencies.sort();
    summary.dependencies.dedup();
    if failures.is_empty() {
        Ok(summary)
    } else {
        Err(BatchError(failures))
    }
}
