//! From the paths that a user gave to the jobs that they mean.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{
    Failure, Job,
    listing::{Listing, identity, is_baked, is_source},
};
use crate::{
    Options,
    settings::{Choices, Finder, Search},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub search: Search,
    pub flags: Choices,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub jobs: Vec<Job>,
    /// Each stands for inputs that have no job.
    pub failures: Vec<Failure>,
    /// The folders that were searched.
    pub folders: Vec<PathBuf>,
}

impl Request {
    pub fn plan(&self) -> Plan {
        let mut listing = Listing::default();
        for input in &self.inputs {
            listing.add(input, is_source);
        }
        let Listing {
            files,
            folders,
            mut failures,
        } = listing;
        let into_folder = self.output.as_deref().is_some_and(|output| {
            let several = self.inputs.len() > 1 || !folders.is_empty();
            names_folder(output, several)
        });
        let mut finder = Finder::new(&self.search);
        let mut jobs = Vec::new();
        for file in files {
            match finder.settings_for(&file.path) {
                Err(failure) => failures.push(failure),
                Ok(found) if file.searched && found.settings.excludes(&found.subject) => {}
                Ok(found) => jobs.push(Job {
                    output: match &self.output {
                        Some(output) if !into_folder => output.clone(),
                        output => file.output_in(output.as_deref()),
                    },
                    options: found.settings.options_over(
                        Options::default(),
                        &found.subject,
                        &self.flags,
                    ),
                    source: file.path,
                    settings: found.path,
                }),
            }
        }
        let jobs = without_clashes(jobs, &mut failures);
        if jobs.is_empty() && failures.is_empty() {
            let empty =
                |input: &PathBuf| Failure::new(input, "there is no .gltf or .glb file to bake");
            failures.extend(self.inputs.iter().map(empty));
        }
        let mut seen = HashSet::new();
        failures.retain(|failure| seen.insert(failure.clone()));
        Plan {
            jobs,
            failures,
            folders,
        }
    }
}

/// Whether `output` is a folder to fill, and not the one file to write.
pub(crate) fn names_folder(output: &Path, several_inputs: bool) -> bool {
    output.is_dir()
        || output.to_string_lossy().ends_with(std::path::is_separator)
        || several_inputs && !is_baked(output)
}

/// Drops repeats of one source, and fails all the different sources that share an output.
fn without_clashes(mut jobs: Vec<Job>, failures: &mut Vec<Failure>) -> Vec<Job> {
    let mut first_claims: HashMap<OsString, usize> = HashMap::new();
    let mut dropped = vec![false; jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        let first = *first_claims.entry(identity(&job.output)).or_insert(index);
        if first == index {
            continue;
        }
        dropped[index] = true;
        let rival = &jobs[first].source;
        if identity(rival) != identity(&job.source) {
            dropped[first] = true;
            let (a, b) = (rival.display(), job.source.display());
            let message =
                format!("both {a} and {b} would be baked to it; rename one, or bake them apart");
            failures.push(Failure::new(&job.output, message));
        }
    }
    let mut dropped = dropped.into_iter();
    jobs.retain(|_| dropped.next() == Some(false));
    jobs
}
