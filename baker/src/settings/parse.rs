//! From the text of `wsg.toml` to layers. The tables are walked by hand, so that every error has
//! its line and an unknown key gets a suggestion.

use std::ops::Range;

use globset::{GlobBuilder, GlobMatcher};
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::{
    Spanned,
    de::{DeString, DeTable, DeValue},
};

use super::{Budgets, Choices, Layer, Rule, Settings};

const MOST_BYTES: usize = 1 << 20;
const MOST_GLOB_BYTES: usize = 256;
const MOST_GLOBS: usize = 2000;

const MESH_OPTIONS: &[&str] = &[
    "levels",
    "ratios",
    "max-error",
    "lock-border",
    "smooth-normals",
];
const FILE_OPTIONS: &[&str] = &["textures", "max-texture-size", "scene", "compress"];
const MESH_BUDGETS: &[&str] = &["max-triangles", "max-vertices", "min-levels"];
const FILE_BUDGETS: &[&str] = &["max-bytes", "max-texture-size", "max-materials"];
const TABLES: &[&str] = &["budgets", "rules"];
const TOP_ONLY: &[&str] = &["override", "exclude"];
const SELECTORS: &[&str] = &["path", "mesh"];

/// Where each key belongs.
const PLACES: &[(&[&str], &str)] = &[
    (MESH_OPTIONS, "above the first table, or in an [[override]]"),
    (
        FILE_OPTIONS,
        "above the first table, or in an [[override]] with no `mesh`",
    ),
    (MESH_BUDGETS, "under [budgets]"),
    (FILE_BUDGETS, "under [budgets], for whole files"),
    (Rule::NAMES, "under [rules], for whole files"),
    (TABLES, "at the top, or in an [[override]] with no `mesh`"),
    (TOP_ONLY, "above the first table"),
    (SELECTORS, "in an [[override]]"),
];

/// Why a text is not a usable `wsg.toml`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
#[non_exhaustive]
pub struct SettingsError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

/// An error at a range of bytes.
type Fault = (Range<usize>, String);
type Key<'a> = Spanned<DeString<'a>>;
type Value<'a> = Spanned<DeValue<'a>>;

pub(super) fn settings(text: &str) -> Result<Settings, SettingsError> {
    document(text).map_err(|(span, message)| {
        let before = text.bytes().take(span.start);
        SettingsError {
            line: before.filter(|&byte| byte == b'\n').count() + 1,
            message,
        }
    })
}

fn document(text: &str) -> Result<Settings, Fault> {
    if text.len() > MOST_BYTES {
        return Err((0..0, "settings may take at most 1 MiB".into()));
    }
    let top = DeTable::parse(text)
        .map_err(|error| (error.span().unwrap_or_default(), error.message().into()))?
        .into_inner();
    let mut globs = Globs::default();
    let known = [MESH_OPTIONS, FILE_OPTIONS, TABLES, TOP_ONLY];
    let mut layers = vec![layer(&top, &known, &[MESH_BUDGETS, FILE_BUDGETS])?];
    if let Some(overrides) = top.get("override") {
        let Some(overrides) = overrides.get_ref().as_array() else {
            return Err((
                overrides.span(),
                "write [[override]], with two brackets".into(),
            ));
        };
        for value in overrides {
            layers.push(override_layer(value, &mut globs)?);
        }
    }
    let excluded = globs.compile(&top, "exclude")?;
    Ok(Settings { layers, excluded })
}

fn override_layer(value: &Value, globs: &mut Globs) -> Result<Layer, Fault> {
    let entries = table(value, "override")?;
    let for_meshes = entries.get_key_value("mesh");
    let mut layer = if for_meshes.is_some() {
        layer(
            entries,
            &[SELECTORS, MESH_OPTIONS, &["budgets"]],
            &[MESH_BUDGETS],
        )?
    } else {
        let known = [SELECTORS, MESH_OPTIONS, FILE_OPTIONS, TABLES];
        layer(entries, &known, &[MESH_BUDGETS, FILE_BUDGETS])?
    };
    layer.paths = globs.compile(entries, "path")?;
    if let Some((key, names)) = for_meshes {
        layer.meshes = one_or_many(key, names)?;
    }
    let unselected = layer.paths.is_empty() && layer.meshes.is_empty();
    let emptied = entries.contains_key("path") && layer.paths.is_empty()
        || for_meshes.is_some() && layer.meshes.is_empty();
    if unselected || emptied {
        let message =
            "an [[override]] needs a `path` or a `mesh`, and neither may be an empty list";
        return Err((value.span(), message.into()));
    }
    Ok(layer)
}

fn layer(entries: &DeTable, known: &[&[&str]], known_budgets: &[&[&str]]) -> Result<Layer, Fault> {
    let mut layer = Layer::default();
    for (key, value) in entries {
        match known_key(key, known)? {
            "budgets" => layer.budgets = budgets(table(value, "budgets")?, known_budgets)?,
            "rules" => {
                for (key, value) in table(value, "rules")? {
                    let rule = Rule::named(known_key(key, &[Rule::NAMES])?);
                    layer.rules.extend(rule.zip(Some(keyword(key, value)?)));
                }
            }
            _ => choose(&mut layer.choices, key, value)?,
        }
    }
    Ok(layer)
}

/// Sets the option that `key` names, if it names one.
fn choose(choices: &mut Choices, key: &Key, value: &Value) -> Result<(), Fault> {
    match &**key.get_ref() {
        "levels" => choices.levels = Some(typed(key, value)?),
        "ratios" => choices.ratios = Some(one_or_many(key, value)?),
        "max-error" => choices.max_error = Some(one_or_many(key, value)?),
        "lock-border" => choices.lock_border = Some(typed(key, value)?),
        "smooth-normals" => choices.smooth_normals = Some(typed(key, value)?),
        "textures" => choices.textures = Some(keyword(key, value)?),
        "max-texture-size" => choices.max_texture_size = Some(typed(key, value)?),
        "scene" if value.get_ref().is_integer() => {
            choices.scene = Some(typed::<u32>(key, value)?.to_string());
        }
        "scene" => choices.scene = Some(typed(key, value)?),
        "compress" => choices.compress = Some(typed(key, value)?),
        _ => {}
    }
    choices
        .validate()
        .map_err(|error| (key.span(), error.to_string()))
}

fn budgets(entries: &DeTable, known: &[&[&str]]) -> Result<Budgets, Fault> {
    for key in entries.keys() {
        known_key(key, known)?;
    }
    let get = |name: &str| {
        let entry = entries.get_key_value(name);
        entry.map(|(key, value)| typed(key, value)).transpose()
    };
    Ok(Budgets {
        max_triangles: get("max-triangles")?,
        max_vertices: get("max-vertices")?,
        max_bytes: get("max-bytes")?,
        max_texture_size: get("max-texture-size")?,
        max_materials: get("max-materials")?,
        min_levels: get("min-levels")?,
    })
}

/// The key's text if it is one of `known`, or else what was probably meant.
fn known_key<'k>(key: &'k Key, known: &[&[&str]]) -> Result<&'k str, Fault> {
    let name: &str = key.get_ref();
    let known = known.concat();
    if known.contains(&name) {
        return Ok(name);
    }
    let shown: String = name.chars().take(64).collect();
    let typed = shown.to_lowercase().replace('_', "-");
    let likeness = |other: &str| {
        let within = typed.len() >= 4 && other.contains(&typed);
        strsim::jaro(&typed, other).max(if within { 0.9 } else { 0.0 })
    };
    let closest = |names: &[&str]| {
        let scored = names.iter().map(|&name| (likeness(name), name.to_owned()));
        scored
            .filter(|(score, _)| *score > 0.75)
            .max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let elsewhere = PLACES
        .iter()
        .rev()
        .filter_map(|(names, place)| Some((closest(names)?, place)))
        .max_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let advice = match (closest(&known), elsewhere) {
        (Some((score, meant)), _) if score >= 0.85 => format!("did you mean `{meant}`?"),
        (here, Some(((score, meant), place))) if here.as_ref().is_none_or(|h| h.0 < score) => {
            format!("`{meant}` belongs {place}")
        }
        (Some((_, meant)), _) => format!("did you mean `{meant}`?"),
        (None, _) => format!("the keys here are {}", known.join(", ")),
    };
    Err((key.span(), format!("unknown key `{shown}`; {advice}")))
}

fn table<'v, 'a>(value: &'v Value<'a>, name: &str) -> Result<&'v DeTable<'a>, Fault> {
    let found = value.get_ref();
    let fault = || format!("`{name}` must be a table, not {}", found.type_str());
    found.as_table().ok_or_else(|| (value.span(), fault()))
}

fn typed<T: DeserializeOwned>(key: &Key, value: &Value) -> Result<T, Fault> {
    T::deserialize(value.clone().into_deserializer()).map_err(|error| {
        let cause = error
            .message()
            .replace("expected usize", "expected a whole number")
            .replace("expected u32", "expected a whole number")
            .replace("expected u64", "expected a whole number")
            .replace("expected f32", "expected a number");
        (value.span(), format!("`{key}`: {cause}"))
    })
}

/// One of a few words, in any letter case.
fn keyword<T: DeserializeOwned>(key: &Key, value: &Value) -> Result<T, Fault> {
    let word = typed::<String>(key, value)?.to_lowercase();
    typed(
        key,
        &Spanned::new(value.span(), DeValue::String(word.into())),
    )
}

fn one_or_many<T: DeserializeOwned>(key: &Key, value: &Value) -> Result<Vec<T>, Fault> {
    if value.get_ref().is_array() {
        typed(key, value)
    } else {
        Ok(vec![typed(key, value)?])
    }
}

/// Compiles globs, up to a limit on their number.
#[derive(Default)]
struct Globs {
    count: usize,
}

impl Globs {
    fn compile(&mut self, entries: &DeTable, name: &str) -> Result<Vec<GlobMatcher>, Fault> {
        let Some((key, value)) = entries.get_key_value(name) else {
            return Ok(Vec::new());
        };
        let patterns: Vec<String> = one_or_many(key, value)?;
        self.count += patterns.len();
        if self.count > MOST_GLOBS {
            return Err((
                value.span(),
                format!("there may be at most {MOST_GLOBS} globs"),
            ));
        }
        let fault = |cause| (value.span(), format!("`{name}`: {cause}"));
        patterns
            .iter()
            .map(|pattern| glob(pattern).map_err(fault))
            .collect()
    }
}

/// As in `.gitignore`, a pattern with no slash inside matches a name in any folder.
fn glob(pattern: &str) -> Result<GlobMatcher, String> {
    if pattern.len() > MOST_GLOB_BYTES || pattern.matches('{').count() > 16 {
        return Err(format!(
            "a glob may have {MOST_GLOB_BYTES} bytes and 16 pairs of braces"
        ));
    }
    let slashed = pattern.replace('\\', "/");
    let trimmed = slashed.trim().trim_end_matches('/');
    if trimmed.is_empty() || trimmed.split('/').any(|part| part == "..") {
        return Err(format!(
            "{pattern:?} must name something inside this file's folder"
        ));
    }
    let anchored = if trimmed.contains('/') {
        trimmed
            .trim_start_matches("./")
            .trim_start_matches('/')
            .to_owned()
    } else {
        format!("**/{trimmed}")
    };
    let built = GlobBuilder::new(&anchored)
        .literal_separator(true)
        .case_insensitive(true)
        .build();
    match built {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(format!("{pattern:?}: {}", error.kind())),
    }
}
