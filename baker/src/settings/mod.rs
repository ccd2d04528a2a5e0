//! `wsg.toml`: bake options, budgets and rules, with overrides by path and by mesh.

mod choices;
mod finder;
mod parse;
mod policy;

use std::{collections::BTreeMap, path::Path};

use globset::GlobMatcher;

pub(crate) use choices::Choices;
pub(crate) use finder::{Finder, SETTINGS_NAME, Search, SettingsFile};
pub use parse::SettingsError;
pub(crate) use policy::{Budgets, Policy, Rule, Severity};

use crate::Options;

/// The contents of a `wsg.toml`.
///
/// ```
/// let settings = wsg_bake::Settings::parse(
///     r#"
///     levels = 3
///
///     [[override]]
///     path = "ui/**"
///     levels = 1
///     "#,
/// )?;
/// assert_eq!(settings.options_for("props/rock.glb").mesh.levels, 3);
/// assert_eq!(settings.options_for("ui/cursor.glb").mesh.levels, 1);
/// # Ok::<(), wsg_bake::SettingsError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The defaults, then the overrides. Later layers win.
    layers: Vec<Layer>,
    excluded: Vec<GlobMatcher>,
}

/// The top of the file, or one `[[override]]`.
#[derive(Clone, Debug, Default)]
struct Layer {
    /// Empty for every file.
    paths: Vec<GlobMatcher>,
    /// Empty for the whole file.
    meshes: Vec<String>,
    choices: Choices,
    budgets: Budgets,
    rules: BTreeMap<Rule, Severity>,
}

impl Settings {
    /// Reads the text of a `wsg.toml`, and checks every key and value.
    pub fn parse(text: &str) -> Result<Self, SettingsError> {
        parse::settings(text)
    }

    /// The options for the model at `path`, which starts at the folder of the `wsg.toml`.
    pub fn options_for(&self, path: impl AsRef<Path>) -> Options {
        self.options_over(Options::default(), path.as_ref(), &Choices::default())
    }

    /// `options`, changed by the layers for the whole file, then by those for its meshes, and
    /// last by `flags`.
    pub(crate) fn options_over(
        &self,
        mut options: Options,
        path: &Path,
        flags: &Choices,
    ) -> Options {
        for layer in self.layers_for(path).filter(|l| l.meshes.is_empty()) {
            layer.choices.apply(&mut options);
        }
        for layer in self.layers_for(path) {
            for name in &layer.meshes {
                let entry = options.mesh_overrides.entry(name.clone());
                let mesh = entry.or_insert_with(|| options.mesh.clone());
                layer.choices.apply_to_mesh(mesh);
            }
        }
        flags.apply(&mut options);
        for mesh in options.mesh_overrides.values_mut() {
            flags.apply_to_mesh(mesh);
        }
        // An override that changes nothing must not make outputs stale.
        options
            .mesh_overrides
            .retain(|_, mesh| *mesh != options.mesh);
        options
    }

    /// The budgets and rules for the model at `path`.
    pub(crate) fn policy_for(&self, path: &Path) -> Policy {
        let mut policy = Policy::default();
        for layer in self.layers_for(path) {
            policy.severities.extend(&layer.rules);
            if layer.meshes.is_empty() {
                policy.budgets.update(&layer.budgets);
            }
            for name in &layer.meshes {
                let budgets = policy.mesh_budgets.entry(name.clone()).or_default();
                budgets.update(&layer.budgets);
            }
        }
        policy
    }

    /// Whether a search of a folder passes over the model at `path`.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        matches(&self.excluded, path)
    }

    fn layers_for(&self, path: &Path) -> impl Iterator<Item = &Layer> {
        let applies = move |layer: &&Layer| layer.paths.is_empty() || matches(&layer.paths, path);
        self.layers.iter().filter(applies)
    }
}

/// Whether a glob matches the file or one of its folders.
fn matches(globs: &[GlobMatcher], path: &Path) -> bool {
    let mut names = path.ancestors().filter(|name| *name != Path::new(""));
    names.any(|name| globs.iter().any(|glob| glob.is_match(name)))
}

#[cfg(test)]
mod tests;
