//! Whether an output is what a bake would write now. Only contents count, never times.

use std::{
    fmt,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use wsg_formats::{Input, Provenance};
use xxhash_rust::xxh3::Xxh3Default;

use super::files::open_regular;
use crate::Options;

/// Why a model is baked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    Forced,
    NoOutput,
    DamagedOutput,
    BakerChanged,
    OptionsChanged,
    SourceChanged,
    /// A buffer or image changed, or is gone.
    InputChanged(PathBuf),
}

impl Reason {
    /// The first difference between what an output records and what a bake would read now.
    pub fn between(recorded: &Provenance, source: &Path, options: &Options) -> Option<Self> {
        if recorded.baker != env!("CARGO_PKG_VERSION") {
            Some(Self::BakerChanged)
        } else if options_changed(recorded, options) {
            Some(Self::OptionsChanged)
        } else {
            changed_input(recorded, source)
        }
    }

    /// Its name in JSON.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Forced => "forced",
            Self::NoOutput => "no-output",
            Self::DamagedOutput => "damaged-output",
            Self::BakerChanged => "baker-changed",
            Self::OptionsChanged => "options-changed",
            Self::SourceChanged => "source-changed",
            Self::InputChanged(_) => "input-changed",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Forced => "forced",
            Self::NoOutput => "there was no output",
            Self::DamagedOutput => "the output was damaged",
            Self::BakerChanged => "the baker's version changed",
            Self::OptionsChanged => "the options changed",
            Self::SourceChanged => "the source changed",
            Self::InputChanged(path) => return write!(formatter, "{} changed", path.display()),
        })
    }
}

fn options_changed(recorded: &Provenance, options: &Options) -> bool {
    serde_json::from_str::<Options>(&recorded.options)
        .ok()
        .as_ref()
        != Some(options)
}

/// The first of the source and its files whose contents are not as recorded.
fn changed_input(recorded: &Provenance, source: &Path) -> Option<Reason> {
    if hash_file(source).ok() != Some(recorded.source_hash) {
        return Some(Reason::SourceChanged);
    }
    recorded.inputs.par_iter().find_map_first(|input| {
        let path = input_path(source, input);
        (hash_file(&path).ok() != Some(input.hash)).then_some(Reason::InputChanged(path))
    })
}

pub(super) fn input_path(source: &Path, input: &Input) -> PathBuf {
    source.with_file_name(&input.path)
}

/// The hash that an output records of a file.
pub(crate) fn hash_file(path: &Path) -> io::Result<u128> {
    let (mut file, mut left) = open_regular(path)?;
    let mut hasher = Xxh3Default::new();
    let mut buffer = vec![0; left.min(64 << 10) as usize];
    while left > 0 {
        let size = left.min(buffer.len() as u64);
        let piece = &mut buffer[..size as usize];
        file.read_exact(piece)?;
        hasher.update(piece);
        left -= size;
    }
    Ok(hasher.digest128())
}
