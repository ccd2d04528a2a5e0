//! Which source goes with which baked file. An output does not record where its source lies, or
//! its bytes would depend on that, so they are paired by name.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::batch::{
    Failure,
    listing::{Listed, Listing, SOURCE_EXTENSIONS, identity, is_baked, is_source},
    names_folder,
};

/// One asset. It has a source, a baked file or both.
pub(super) struct Subject {
    pub source: Option<PathBuf>,
    pub baked: Option<PathBuf>,
    /// Whether it was named, and not found in a folder.
    pub named: bool,
}

impl Subject {
    /// A baked file, with the source beside it if there is one.
    pub fn of_baked(path: PathBuf) -> Self {
        let extensions = SOURCE_EXTENSIONS.into_iter();
        let spellings = extensions.flat_map(|name| [name.to_owned(), name.to_uppercase()]);
        Self {
            source: spellings
                .map(|name| path.with_extension(name))
                .find(|source| source.is_file()),
            baked: Some(path),
            named: true,
        }
    }

    /// The path that settings and findings go by.
    pub fn path(&self) -> &Path {
        self.source
            .as_deref()
            .or(self.baked.as_deref())
            .expect("a subject has a file")
    }
}

/// The assets that `paths` stand for, given where the bake put its outputs, and the paths that
/// cannot be read.
pub(super) fn subjects(paths: &[PathBuf], output: Option<&Path>) -> (Vec<Subject>, Vec<Failure>) {
    let mut listing = Listing::default();
    for path in paths {
        listing.add(path, |file| is_source(file) || is_baked(file));
    }
    let mut seen = HashSet::new();
    listing
        .files
        .retain(|file| seen.insert(identity(&file.path)));
    let (sources, baked): (Vec<_>, Vec<_>) =
        listing.files.iter().partition(|file| is_source(&file.path));

    // Outputs that lie beside a source are that source's, whatever else has their name.
    let taken: HashSet<_> = sources
        .iter()
        .map(|source| identity(&source.output_in(None)))
        .collect();
    let loose = baked
        .iter()
        .filter(|file| !taken.contains(&identity(&file.path)));
    let mirrored: HashMap<OsString, &Listed> = loose
        .map(|file| (identity(&file.output_in(Some(Path::new("")))), *file))
        .collect();
    let named_pair = match (&sources[..], &baked[..]) {
        ([source], [baked]) if !source.searched && !baked.searched => Some(&baked.path),
        _ => None,
    };
    let several = paths.len() > 1 || !listing.folders.is_empty();
    let output_of = |source: &Listed| match output {
        Some(folder) if names_folder(folder, several) => Some(source.output_in(output)),
        Some(file) => Some(file.into()),
        None => {
            let in_mirror = mirrored.get(&identity(&source.output_in(Some(Path::new("")))));
            let given = named_pair.or(in_mirror.map(|file| &file.path)).cloned();
            given.or_else(|| Some(source.output_in(None)).filter(|beside| beside.exists()))
        }
    };
    let paired = sources.iter().map(|source| Subject {
        source: Some(source.path.clone()),
        baked: output_of(source),
        named: !source.searched,
    });
    let mut subjects: Vec<_> = paired.collect();

    let claimed: HashSet<_> = subjects
        .iter()
        .filter_map(|s| s.baked.as_deref().map(identity))
        .collect();
    let alone = baked
        .iter()
        .filter(|file| !claimed.contains(&identity(&file.path)));
    subjects.extend(alone.map(|file| Subject {
        named: !file.searched,
        ..Subject::of_baked(file.path.clone())
    }));
    (subjects, listing.failures)
}
