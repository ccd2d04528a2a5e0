//! From a baked file back to plain glTF.

mod animation;
mod binary;
mod materials;
mod meshes;
mod scene;
mod shear;

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use wsg_formats::{BakedFile, Label, Metadata};

use self::binary::Binary;
use crate::{
    Error,
    schema::{Asset, Extensions, Labelled, Root},
};

/// The baked scene as a GLB: float attributes, lists, PNG images and an ordinary node for each
/// placement, with each mesh at `level` or its coarsest.
pub fn export_glb(file: &BakedFile, level: usize) -> Result<Vec<u8>, Error> {
    let metadata = file.metadata()?;
    let mut exporter = Exporter {
        file: *file,
        metadata: &metadata,
        root: labelled(Root::default(), Some(&metadata.root)),
        binary: Binary::default(),
        extensions: BTreeSet::new(),
    };
    exporter.materials();
    let meshes = exporter.meshes(level)?;
    exporter.scene(&meshes);
    exporter.skins();
    exporter.clips();

    let Exporter {
        mut root,
        binary,
        extensions,
        ..
    } = exporter;
    let mut asset = labelled(Asset::default(), Some(&metadata.asset));
    asset.version = Some("2.0".into());
    asset.generator = Some(concat!("wsg-bake ", env!("CARGO_PKG_VERSION")).into());
    asset.copyright = asset.name.take();
    (root.name, root.asset) = (None, Some(asset));
    root.extensions_used = extensions.into_iter().collect();
    Ok(binary.into_glb(root)?)
}

struct Exporter<'a> {
    file: BakedFile<'a>,
    metadata: &'a Metadata,
    root: Root,
    binary: Binary,
    /// Those used so far.
    extensions: BTreeSet<String>,
}

impl Exporter<'_> {
    fn extend(&mut self, extensions: &mut Extensions, name: &str, value: &impl Serialize) {
        let raw = to_raw_value(value).expect("the schema has only strings as keys");
        extensions.insert(name.into(), raw);
        self.extensions.insert(name.into());
    }
}

/// `object` with the name and extras of `label`. Kept extensions are not written, as they may refer
/// to parts of the source that are gone.
fn labelled<T: Labelled>(mut object: T, label: Option<&Label>) -> T {
    if let Some(label) = label {
        let (name, extras, _) = object.label_mut();
        *name = unless(label.name.clone(), String::new());
        *extras = unless(label.extras.clone(), String::new())
            .and_then(|text| RawValue::from_string(text).ok());
    }
    object
}

/// Nothing for a field that has its default.
fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}
