//! Hears of changes to paths, however their files are saved and their folders replaced.
//!
//! A watch on a file dies with the first save by rename, and one on a folder when that folder or
//! any above it is replaced. So every folder on the way to a path is watched, without recursion,
//! and through every link.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    path::{Component, Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
    event::{ModifyKind, RenameMode},
};

use crate::{
    batch::listing::{is_hidden, is_source},
    settings::SETTINGS_NAME,
};

/// A save is over when its events stop for this long.
const QUIET: Duration = Duration::from_millis(30);
/// Or this long, if the last one closed a file or renamed it into place.
const QUIET_WHEN_WHOLE: Duration = Duration::from_millis(4);
/// A writer that never stops must not hold up the other files for longer.
const LONGEST_BURST: Duration = Duration::from_millis(500);
const MOST_LINKS: usize = 40;

/// A folder's entry, in lower case since models may misspell the case of their files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(PathBuf);

impl Key {
    fn of(path: &Path) -> Self {
        Self(path.to_string_lossy().to_lowercase().into())
    }
}

/// What may have changed.
#[derive(Debug, Default)]
pub(super) struct Changes {
    everything: bool,
    entries: HashSet<PathBuf>,
}

impl Changes {
    /// Whether the entry or one of its folders is among them.
    pub fn touch(&self, key: &Key) -> bool {
        self.everything || key.0.ancestors().any(|path| self.entries.contains(path))
    }
}

pub(super) struct Folders {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// Where relative paths start.
    base: PathBuf,
    watched: BTreeSet<PathBuf>,
    /// The entries that lead to a followed path.
    followed: HashSet<Key>,
    /// The folders in which new models count.
    searched: HashSet<PathBuf>,
    /// By folder, where it really is and the links on the way. It holds until the next change.
    routes: HashMap<PathBuf, (PathBuf, Vec<Key>)>,
    /// Whether a folder has been added since [`Self::take_growth`].
    grown: bool,
}

impl Folders {
    pub fn new(base: PathBuf) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        // Reads are left out, or each bake would cause the next.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = Config::default().with_event_kinds(kinds);
        Ok(Self {
            watcher: RecommendedWatcher::new(sender, config)?,
            events,
            base,
            watched: BTreeSet::new(),
            followed: HashSet::new(),
            searched: HashSet::new(),
            routes: HashMap::new(),
            grown: false,
        })
    }

    /// Follows `path`, which need not exist. Gives the entries whose change is a change to it.
    pub fn follow(&mut self, path: &Path) -> notify::Result<Vec<Key>> {
        let (real, mut keys) = self.route(path)?;
        keys.push(Key::of(&real));
        Ok(keys)
    }

    /// Follows a folder, and the models and folders that appear in it.
    pub fn search(&mut self, folder: &Path) -> notify::Result<()> {
        let (real, _) = self.route(folder)?;
        self.watch(&real)?;
        self.grown |= self.searched.insert(real);
        Ok(())
    }

    /// Whether a folder has been added since the last call. What happened in it before is unheard.
    pub fn take_growth(&mut self) -> bool {
        std::mem::take(&mut self.grown)
    }

    /// Sleeps until something that is followed has changed, and the events have settled.
    pub fn wait(&mut self) -> Changes {
        let mut changes = Changes::default();
        let mut quiet = None;
        while quiet.is_none()
            && let Ok(event) = self.events.recv()
        {
            quiet = self.note(event, &mut changes);
        }
        let start = Instant::now();
        let mut settled = start + quiet.unwrap_or(QUIET);
        while let Some(left) = settled.checked_duration_since(Instant::now())
            && let Ok(event) = self.events.recv_timeout(left)
        {
            if let Some(quiet) = self.note(event, &mut changes) {
                settled = (Instant::now() + quiet).min(start + LONGEST_BURST);
            }
        }
        self.routes.clear();
        changes
    }

    /// Adds an event to `changes` if it matters, and then gives the time to wait for more.
    fn note(&mut self, event: notify::Result<Event>, changes: &mut Changes) -> Option<Duration> {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            // Events were lost, so any folder may have been replaced.
            self.forget(Path::new(""));
            changes.everything = true;
            return Some(QUIET);
        };
        let in_place =
            matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
        let mut matters = false;
        for path in &event.paths {
            // Windows reports a change in a folder as a change to the folder, too.
            if in_place && self.watched.contains(path) {
                continue;
            }
            self.forget(path);
            let key = Key::of(path);
            if self.followed.contains(&key) || path.ends_with(SETTINGS_NAME) || self.is_find(path) {
                changes.entries.insert(key.0);
                matters = true;
            }
        }
        let whole = matches!(
            event.kind,
            EventKind::Access(_)
                | EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both))
        );
        matters.then_some(if whole { QUIET_WHEN_WHOLE } else { QUIET })
    }

    /// Whether a search would list or enter `path`.
    fn is_find(&self, path: &Path) -> bool {
        let in_search = path
            .parent()
            .is_some_and(|folder| self.searched.contains(folder));
        in_search && !is_hidden(path) && (is_source(path) || path.is_dir())
    }

    /// Ends the watches at and below `path`, whose folders are no longer there.
    fn forget(&mut self, path: &Path) {
        let below = self.watched.range(path.to_owned()..);
        let gone: Vec<_> = below
            .take_while(|folder| folder.starts_with(path))
            .cloned()
            .collect();
        for folder in gone {
            // The system has already ended the watch of a deleted folder.
            let _ = self.watcher.unwatch(&folder);
            self.watched.remove(&folder);
        }
    }

    /// Where `path` really is, and the links on the way.
    fn route(&mut self, path: &Path) -> notify::Result<(PathBuf, Vec<Key>)> {
        let path = self.base.join(path);
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return self.walk((PathBuf::new(), Vec::new()), &path);
        };
        if !self.routes.contains_key(folder) {
            let route = self.route(folder)?;
            self.routes.insert(folder.into(), route);
        }
        self.walk(self.routes[folder].clone(), Path::new(name))
    }

    /// Extends a route by `rest`. Each folder is watched before its entry is looked at.
    fn walk(
        &mut self,
        (mut real, mut links): (PathBuf, Vec<Key>),
        rest: &Path,
    ) -> notify::Result<(PathBuf, Vec<Key>)> {
        for component in rest.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    self.watch(&real)?;
                    real.push(name);
                    self.followed.insert(Key::of(&real));
                    if links.len() < MOST_LINKS
                        && let Ok(target) = fs::read_link(&real)
                    {
                        links.push(Key::of(&real));
                        real.pop();
                        (real, links) = self.walk((real, links), &target)?;
                    }
                }
            }
        }
        Ok((real, links))
    }

    fn watch(&mut self, folder: &Path) -> notify::Result<()> {
        if self.watched.contains(folder) || !folder.is_dir() {
            return Ok(());
        }
        match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
            Ok(()) => self.grown |= self.watched.insert(folder.into()),
            Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => return Err(error),
            // It has just gone, which its parent reports, or we may pass through it but not read it.
            Err(_) => {}
        }
        Ok(())
    }
}
