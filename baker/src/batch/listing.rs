//! The models and baked files that paths stand for.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::Failure;

const BAKED_EXTENSION: &str = "wsgmesh";
pub(crate) const SOURCE_EXTENSIONS: [&str; 2] = ["gltf", "glb"];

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
