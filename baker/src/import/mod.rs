//! From a glTF file to a [`Model`]: only what its scene uses, with every reference checked.

mod accessor;
mod animation;
mod authored;
mod buffers;
mod document;
mod draco;
mod estimate;
mod files;
mod hierarchy;
mod images;
mod influences;
mod level_names;
mod materials;
mod meshes;
mod meshopt;
mod metadata;
mod plan;
mod primitive;
mod skins;
mod transform;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use wsg_formats::NONE;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::estimate::memory_needed;
use self::{buffers::Source, document::Document, files::Files};
use crate::{
    Model, Options,
    error::{Fault, fault},
    schema::{Extensions, Int, Labelled},
};

/// Reads the model at `path`. The source's bytes are gone when it returns.
pub(crate) fn import(path: &Path, options: &Options) -> Result<Model, Fault> {
    let bytes = files::read(path)?;
    let (model, hash) = rayon::join(|| convert(&bytes, path, options), || xxh3_128(&bytes));
    let mut model = model?;
    model.scene.provenance.source_hash = hash;
    Ok(model)
}

fn convert(bytes: &[u8], path: &Path, options: &Options) -> Result<Model, Fault> {
    let document = Document::parse(bytes)?;
    document.check_required_extensions()?;
    let mut files = Files::beside(path);
    let source = Source::load(&document, &mut files)?;

    let mut model = Model::default();
    let mut tree = hierarchy::read(&source, options.scene.as_deref(), &mut model)?;
    let plans = plan::meshes(&source, &mut tree, &mut model);
    let materials = materials::read(&source, &plans, options.textures, &mut files, &mut model)?;
    meshes::read(&source, &plans, &materials, &mut model)?;
    skins::read(&source, &mut tree, &mut model)?;
    animation::read(&source, &tree, &mut model)?;
    metadata::read(&source, &tree, &mut model)?;
    tree.check_transforms(source.root, &model)?;
    model.warnings.dedup();
    model.scene.provenance.inputs = files.into_inputs();
    Ok(model)
}

/// The buffer and image files that the model at `path` refers to, missing ones included, as far as
/// it can be read. A watcher needs them most when the bake has failed.
pub fn referenced_files(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = path.as_ref();
    let bytes = files::read(path).unwrap_or_default();
    let Ok(Document { root, .. }) = Document::parse(&bytes) else {
        return Vec::new();
    };
    let buffers = root.buffers.iter().map(|buffer| &buffer.uri);
    let uris = buffers.chain(root.images.iter().map(|image| &image.uri));
    let mut files = Files::beside(path);
    let paths: BTreeSet<PathBuf> = uris
        .flatten()
        .filter_map(|uri| files.path_of(uri))
        .collect();
    paths.into_iter().collect()
}

/// The object that a required reference names.
fn lookup<'a, T>(list: &'a [T], index: Option<Int>, kind: &str) -> Result<&'a T, Fault> {
    let Int(index) = required(index, kind)?;
    list.get(index).ok_or_else(|| {
        let count = list.len();
        fault!("there is no {kind} {index}, as the file has {count}; export the model again")
    })
}

fn required<T>(value: Option<T>, field: &str) -> Result<T, Fault> {
    value.ok_or_else(|| fault!("its {field} is missing; export the model again"))
}

/// The extension called `name`, if the object has it.
fn extension<T: DeserializeOwned>(extensions: &Extensions, name: &str) -> Result<Option<T>, Fault> {
    let parsed = extensions
        .get(name)
        .map(|raw| serde_json::from_str(raw.get()));
    parsed
        .transpose()
        .map_err(|error| fault!("its {name} is not valid: {error}; export the model again"))
}

/// How a message names an object.
fn describe(kind: &str, index: usize, object: &impl Labelled) -> String {
    match object.label().0 {
        Some(name) => format!("{kind} {index} {name:?}"),
        None => format!("{kind} {index}"),
    }
}

/// The first few of `names`, for a warning that must stay one line.
fn some_of(names: impl IntoIterator<Item = String>) -> Option<String> {
    let mut names = names.into_iter();
    let shown = names
        .by_ref()
        .take(8)
        .reduce(|list, name| list + ", " + &name)?;
    Some(match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    })
}

/// Maps in parallel. Of several faults it gives the first, on any thread count.
fn map_all<T: Send, R: Send>(
    items: impl IntoParallelIterator<Item = T>,
    map: impl Fn(T) -> Result<R, Fault> + Sync + Send,
) -> Result<Vec<R>, Fault> {
    let results: Vec<_> = items.into_par_iter().map(map).collect();
    results.into_iter().collect()
}

/// Numbers from zero, in their order, the items of a list that are `used`. Gives the items, and each
/// item's number or [`NONE`].
fn renumber(count: usize, used: impl IntoIterator<Item = u32>) -> (Vec<usize>, Vec<u32>) {
    let mut numbers = vec![NONE; count];
    for item in used.into_iter().filter(|&item| item != NONE) {
        numbers[item as usize] = 0;
    }
    let items: Vec<usize> = (0..count).filter(|&item| numbers[item] != NONE).collect();
    (0..)
        .zip(&items)
        .for_each(|(number, &item)| numbers[item] = number);
    (items, numbers)
}

/// A warning that names the objects to which [`renumber`] gave no number.
fn unused(kind: &str, objects: &[impl Labelled], numbers: &[u32]) -> Option<String> {
    let unused = objects
        .iter()
        .enumerate()
        .filter(|&(index, _)| numbers[index] == NONE);
    let names = some_of(unused.map(|(index, object)| describe(kind, index, object)))?;
    Some(format!("{names}: not used by the scene, so left out"))
}
