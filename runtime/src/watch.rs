//! Reloads files as they change.
//!
//! Events only say when to look. What decides is whether the file's header, whose checksum covers
//! every byte, differs from the one loaded. So no event needs to be understood, and a change made
//! before the watch began is seen too.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use notify::Watcher as _;

use crate::{Asset, AssetId, Error, Result, Scene, file::Fingerprint};

/// How long a folder must be quiet before its files are read.
const SETTLE: Duration = Duration::from_millis(20);
/// How long a folder that is never quiet can put that off.
const PATIENCE: Duration = Duration::from_millis(250);

/// Reloads every asset of a scene that came from a path, when its file changes.
pub struct Watcher {
    watcher: notify::RecommendedWatcher,
    /// The first and the last event since the files were looked at.
    events: Arc<Mutex<Option<(Instant, Instant)>>>,
    folders: HashSet<PathBuf>,
    asset_changes: Option<u64>,
    /// Files that failed, as they were then, so that each fault is reported once.
    refused: HashMap<AssetId, Stamp>,
}

type Stamp = (Option<Fingerprint>, u64, Option<SystemTime>);

impl Watcher {
    /// A watcher for one scene.
    pub fn new() -> Result<Self> {
        let events = Arc::new(Mutex::new(None));
        let report = Arc::clone(&events);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reads are events too.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let mut events = report.lock().unwrap_or_else(PoisonError::into_inner);
                *events = Some((
                    events.map_or_else(Instant::now, |(first, _)| first),
                    Instant::now(),
                ));
            }
        });
        Ok(Self {
            watcher: watcher.map_err(|error| Error::Watch(error.to_string()))?,
            events,
            folders: HashSet::new(),
            asset_changes: None,
            refused: HashMap::new(),
        })
    }

    /// Reloads what has changed, and tells how each reload went. Call it once a frame: it costs
    /// next to nothing while no file changes. After an error the old asset goes on showing.
    pub fn update(&mut self, scene: &mut Scene) -> Vec<(AssetId, Result<()>)> {
        let is_due = |&mut (first, last): &mut (Instant, Instant)| {
            last.elapsed() >= SETTLE || first.elapsed() >= PATIENCE
        };
        let has_settled = self
            .events
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take_if(is_due)
            .is_some();
        if !has_settled && self.asset_changes == Some(scene.asset_changes) {
            return Vec::new();
        }
        let mut outcomes = self.watch_folders(scene);
        self.refused.retain(|&asset, _| scene.asset(asset).is_ok());
        let changed: Vec<_> = scene
            .assets()
            .filter_map(|asset| Some((asset.id(), self.change_of(asset)?)))
            .collect();
        for (asset, stamp) in changed {
            let outcome = scene.reload(asset);
            match outcome {
                Ok(()) => self.refused.remove(&asset),
                Err(_) => self.refused.insert(asset, stamp),
            };
            outcomes.push((asset, outcome));
        }
        self.asset_changes = Some(scene.asset_changes);
        outcomes
    }

    /// Watches folders, since a watch on a file dies when it is replaced. Folders are replaced too,
    /// so each is watched afresh, or the nearest one above it while it is gone.
    fn watch_folders(&mut self, scene: &Scene) -> Vec<(AssetId, Result<()>)> {
        for folder in self.folders.drain() {
            // It fails if the folder is gone, which ended the watch anyway.
            _ = self.watcher.unwatch(&folder);
        }
        let mut failures = Vec::new();
        for (asset, path) in scene
            .assets()
            .filter_map(|asset| Some((asset.id(), asset.path()?)))
        {
            let linked = path.canonicalize().ok();
            for folder in [Some(path), linked.as_deref()]
                .into_iter()
                .flatten()
                .filter_map(nearest_folder)
            {
                if self.folders.insert(folder.into())
                    && let Err(error) = self
                        .watcher
                        .watch(folder, notify::RecursiveMode::NonRecursive)
                {
                    failures.push((
                        asset,
                        Err(Error::Watch(format!("{}: {error}", folder.display()))),
                    ));
                }
            }
        }
        failures
    }

    /// How an asset's file is now, if it is there and is neither what was loaded nor refused.
    fn change_of(&self, asset: &Asset) -> Option<Stamp> {
        let mut file = File::open(asset.path()?).ok()?;
        let mut header = Fingerprint::default();
        let header = file.read_exact(&mut header).ok().map(|()| header);
        let metadata = file.metadata().ok()?;
        let stamp = (header, metadata.len(), metadata.modified().ok());
        (header != Some(asset.fingerprint) && self.refused.get(&asset.id()) != Some(&stamp))
            .then_some(stamp)
    }
}

fn nearest_folder(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.is_dir())
}
