//! Which `wsg.toml` governs a file.

use std::{
    collections::HashMap,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::Settings;
use crate::batch::Failure;

pub(crate) const SETTINGS_NAME: &str = "wsg.toml";

/// Where settings come from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Search {
    /// The file in a model's folder, or else the nearest above it.
    #[default]
    Nearest,
    File(PathBuf),
    Nowhere,
}

/// The settings for one model.
#[derive(Clone, Debug, Default)]
pub(crate) struct SettingsFile {
    pub settings: Arc<Settings>,
    /// The `wsg.toml`, if there is one.
    pub path: Option<PathBuf>,
    /// The model's path from the folder of the `wsg.toml`.
    pub subject: PathBuf,
}

/// Looks in each folder once, and parses each settings file once.
pub(crate) struct Finder<'a> {
    search: &'a Search,
    by_folder: HashMap<PathBuf, Result<SettingsFile, Failure>>,
    parsed: HashMap<PathBuf, Result<Arc<Settings>, Failure>>,
}

impl<'a> Finder<'a> {
    pub fn new(search: &'a Search) -> Self {
        Self {
            search,
            by_folder: HashMap::new(),
            parsed: HashMap::new(),
        }
    }

    pub fn settings_for(&mut self, file: &Path) -> Result<SettingsFile, Failure> {
        let folder = file.parent().unwrap_or(file);
        if !self.by_folder.contains_key(folder) {
            let found = self.for_folder(folder);
            self.by_folder.insert(folder.into(), found);
        }
        let mut found = self.by_folder[folder].clone()?;
        found.subject.extend(file.file_name());
        Ok(found)
    }

    fn for_folder(&mut self, folder: &Path) -> Result<SettingsFile, Failure> {
        let whole = normalized(folder);
        let (path, root) = match self.search {
            Search::Nowhere => return Ok(SettingsFile::default()),
            Search::File(path) => (path.clone(), normalized(path.parent().unwrap_or(path))),
            Search::Nearest => {
                let mut above = whole.ancestors();
                let Some(root) = above.find(|root| root.join(SETTINGS_NAME).is_file()) else {
                    return Ok(SettingsFile::default());
                };
                let path = root.join(SETTINGS_NAME);
                // A relative model gets relative settings, so that depfiles can be moved.
                let shown = if folder.is_relative() {
                    from_here(&path)
                } else {
                    path
                };
                (shown, root.to_owned())
            }
        };
        let entry = self.parsed.entry(path.clone());
        Ok(SettingsFile {
            settings: entry.or_insert_with(|| load(&path).map(Arc::new)).clone()?,
            path: Some(path),
            subject: whole.strip_prefix(root).unwrap_or(Path::new("")).into(),
        })
    }
}

fn load(path: &Path) -> Result<Settings, Failure> {
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Failure::new(path, "it is not UTF-8 text; save it as UTF-8"),
        _ => Failure::reading(path, &error),
    })?;
    Settings::parse(&text).map_err(|error| Failure::new(path, error))
}

/// The absolute path with no `.` or `..`. Links stay, so that globs see the path as it was typed.
fn normalized(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let mut normal = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// The way from the current folder to a normalized `path`.
fn from_here(path: &Path) -> PathBuf {
    let here = normalized(Path::new(""));
    let mut ways = here.ancestors().enumerate().filter_map(|(ups, shared)| {
        let rest = path.strip_prefix(shared).ok()?;
        Some(PathBuf::from_iter(std::iter::repeat_n("..", ups)).join(rest))
    });
    ways.next().unwrap_or_else(|| path.into())
}
