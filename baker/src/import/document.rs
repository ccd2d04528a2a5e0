//! From a file's bytes to its JSON and binary chunk, going by content and never by file name.

use std::borrow::Cow;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::{
    error::{Fault, bail, ensure, fault},
    schema::{Root, extension},
};

/// Beside the baked ones and the material ones, what a file may require and still look right.
const HARMLESS_EXTENSIONS: [&str; 2] = ["KHR_animation_pointer", "KHR_xmp_json_ld"];

pub(super) struct Document<'a> {
    pub root: Root,
    pub binary: Option<Cow<'a, [u8]>>,
    /// Bytes in the file.
    pub size: usize,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let (json, binary) = if bytes.starts_with(b"glTF") {
            let glb = split_glb(bytes)?;
            (glb.json, glb.bin)
        } else {
            (bytes.into(), None)
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&json);
        let text = text.trim_end_matches(['\0', ' ', '\t', '\r', '\n']);
        if !text.trim_start().starts_with('{') {
            bail!("{}", other_format(text));
        }
        let root: Root = serde_json::from_str(text).map_err(|error| explain(text, &error))?;
        check_version(root.asset.as_ref().and_then(|asset| asset.version.as_ref()))?;
        Ok(Self {
            root,
            binary,
            size: bytes.len(),
        })
    }

    pub fn check_required_extensions(&self) -> Result<(), Fault> {
        for name in &self.root.extensions_required {
            let known = extension::BAKED.contains(&name.as_str())
                || HARMLESS_EXTENSIONS.contains(&name.as_str())
                || name.starts_with(extension::MATERIAL_PREFIX);
            ensure!(
                known,
                "it requires the extension {name:?}, which is not supported; \
                 export the model without it"
            );
        }
        Ok(())
    }
}

fn split_glb(bytes: &[u8]) -> Result<gltf::Glb<'_>, Fault> {
    const JSON_START: usize = 20;
    let Some(header) = bytes.first_chunk::<JSON_START>() else {
        bail!("the GLB is truncated within its header; copy or export it again");
    };
    let [_, version, length, json_length, _] = bytemuck::cast::<_, [u32; 5]>(*header);
    check_version(Some(&version.into()))?;
    let (length, found) = (length as usize, bytes.len());
    ensure!(
        length <= found,
        "the GLB is truncated: it has {found} of {length} bytes; copy or export it again"
    );
    ensure!(
        JSON_START + json_length as usize <= length,
        "the GLB is truncated within its JSON chunk; copy or export it again"
    );
    gltf::Glb::from_slice(&bytes[..length])
        .map_err(|error| fault!("the GLB is truncated or corrupt: {error}; export it again"))
}

fn check_version(version: Option<&Value>) -> Result<(), Fault> {
    let version = match version {
        Some(Value::String(text)) => text.clone(),
        Some(number) => number.to_string(),
        None => bail!("this JSON is not glTF, as it has no asset.version; export it as glTF 2.0"),
    };
    match version.split('.').next() {
        Some("2") => Ok(()),
        Some("1") => bail!("this is a glTF 1.0 file; export or convert it to glTF 2.0"),
        _ => bail!("glTF version {version:?} is not supported; export it as glTF 2.0"),
    }
}

/// Parses again, more slowly, to say where and why the JSON was refused.
fn explain(text: &str, error: &serde_json::Error) -> Fault {
    #[derive(Deserialize)]
    struct Head {
        #[serde(default)]
        asset: Value,
    }
    if error.is_eof() {
        return fault!("the JSON is truncated: {error}; copy or export the model again");
    }
    if error.is_syntax() && serde_json::from_str::<IgnoredAny>(text).is_err() {
        return fault!("the JSON is corrupt: {error}; export the model again");
    }
    if let Ok(head) = serde_json::from_str::<Head>(text)
        && let Err(fault) = check_version(head.asset.get("version"))
    {
        return fault;
    }
    let traced = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text));
    let place = traced.map_or_else(|error| format!(" at {}", error.path()), |_: Root| "".into());
    fault!("the JSON is not valid glTF{place}: {error}; export the model again")
}

fn other_format(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(4096)];
    let has_line = |starts: &[&str]| {
        let mut lines = head.lines();
        lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    let format = if text.is_empty() {
        return "the file is empty, or only padding; export the model again".into();
    } else if head.starts_with("WSGMESH") {
        return "this file is already baked; give its glTF source".into();
    } else if has_line(&["Kaydara FBX", "; FBX", "FBXHeaderExtension"]) {
        "an FBX file, not glTF"
    } else if has_line(&["v ", "vn ", "mtllib ", "usemtl "]) {
        "an OBJ file, not glTF"
    } else {
        "not a glTF or GLB file"
    };
    format!("this is {format}; export it as glTF 2.0")
}
