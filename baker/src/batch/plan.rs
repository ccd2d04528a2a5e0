//! From the paths that a user gave to the jobs that they mean.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{Failure, Job};
use crate::{
    Options,
    settings::{Choices, Finder, Search},
};

pub(crate) const BAKED_EXTENSION: &str = "wsgmesh";
pub(crate) const SOURCE_EXTENSIONS: [&str; 2] = ["gltf", "glb"];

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

/// The same for two spellings of one path.
pub(crate) fn identity(path: &Path) -> OsString {
    let named = path.components().filter(|part| part.as_os_str() != ".");
    let spelling = PathBuf::from_iter(named).into_os_string();
    if cfg!(any(windows, target_os = "macos")) {
        spelling.to_ascii_lowercase()
    } else {
        spelling
    }
}

pub(crate) fn is_source(path: &Path) -> bool {
    SOURCE_EXTENSIONS
        .iter()
        .any(|wanted| has_extension(path, wanted))
}

pub(crate) fn is_baked(path: &Path) -> bool {
    has_extension(path, BAKED_EXTENSION)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// The files that some paths stand for.
#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<Listed>,
    pub folders: Vec<PathBuf>,
    pub failures: Vec<Failure>,
}

pub(crate) struct Listed {
    pub path: PathBuf,
    /// The path from the folder that was searched, or else just the name.
    pub relative: PathBuf,
    /// Whether it was found in a folder, and not named.
    pub searched: bool,
}

impl Listed {
    /// Where its output lies: in the mirror of its tree, or else beside it.
    pub fn output_in(&self, mirror: Option<&Path>) -> PathBuf {
        let place = mirror.map_or_else(|| self.path.clone(), |mirror| mirror.join(&self.relative));
        place.with_extension(BAKED_EXTENSION)
    }
}

impl Listing {
    /// Adds a file, or the `wanted` files of a folder in order of name, without the hidden ones.
    pub fn add(&mut self, path: &Path, wanted: impl Fn(&Path) -> bool) {
        match fs::metadata(path) {
            Err(error) => self.failures.push(Failure::reading(path, &error)),
            Ok(found) if found.is_dir() => self.search(path, wanted),
            Ok(_) => self.files.push(Listed {
                path: path.into(),
                relative: path.file_name().unwrap_or_default().into(),
                searched: false,
            }),
        }
    }

    fn search(&mut self, root: &Path, wanted: impl Fn(&Path) -> bool) {
        let walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => self.folders.push(entry.into_path()),
                Ok(entry) if wanted(entry.path()) => self.files.push(Listed {
                    relative: entry
                        .path()
                        .strip_prefix(root)
                        .unwrap_or(entry.path())
                        .into(),
                    path: entry.into_path(),
                    searched: true,
                }),
                Ok(_) => {}
                Err(error) => {
                    // A loop of links, or a broken link to something else, hides no model.
                    let path = error.path().unwrap_or(root);
                    if let Some(cause) = error.io_error()
                        && !is_hidden(path)
                        && (wanted(path) || path.is_dir())
                    {
                        self.failures.push(Failure::reading(path, cause));
                    }
                }
            }
        }
    }
}

pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
