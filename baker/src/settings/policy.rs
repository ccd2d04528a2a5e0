//! What `check` holds an asset to: budgets, and how much each rule matters.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How much a broken rule matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Severity {
    Off,
    #[serde(alias = "warn")]
    #[cfg_attr(feature = "cli", value(alias = "warn"))]
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["off", "warning", "error"][self as usize]
    }
}

macro_rules! rules {
    ($($rule:ident $name:literal $severity:ident,)*) => {
        /// Something that `check` looks at.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub(crate) enum Rule { $(#[serde(rename = $name)] $rule,)* }

        impl Rule {
            const ALL: &[Self] = &[$(Self::$rule,)*];
            pub const NAMES: &[&str] = &[$($name,)*];
            const DEFAULTS: &[Severity] = &[$(Severity::$severity,)*];
        }
    };
}

rules! {
    Integrity "integrity" Error,
    Bounds "bounds" Error,
    RisingErrors "rising-errors" Error,
    Source "source" Error,
    SourceWarning "source-warning" Warning,
    Stale "stale" Error,
    Options "options" Warning,
    Cracks "cracks" Warning,
    LostArea "lost-area" Warning,
    StoredError "stored-error" Error,
    MissedRatio "missed-ratio" Warning,
    Triangles "triangles" Error,
    Vertices "vertices" Error,
    Bytes "bytes" Error,
    TextureSize "texture-size" Error,
    Materials "materials" Error,
    Levels "levels" Error,
}

impl Rule {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }
}

// The doc comments of the fields are the command's help.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Budgets for each file"))]
pub(crate) struct Budgets {
    /// The most triangles at level 0, counting every placement
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_triangles: Option<u64>,
    /// The most vertices at level 0, counting every placement
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_vertices: Option<u64>,
    /// The most bytes in the baked file
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_bytes: Option<u64>,
    /// The most texels on an image's side
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXELS"))]
    pub max_texture_size: Option<u64>,
    /// The most materials
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_materials: Option<u64>,
    /// The fewest levels in a mesh of over 256 triangles
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub min_levels: Option<u64>,
}

impl Budgets {
    /// Takes the budgets that `later` sets.
    pub fn update(&mut self, later: &Self) {
        *self = Self {
            max_triangles: later.max_triangles.or(self.max_triangles),
            max_vertices: later.max_vertices.or(self.max_vertices),
            max_bytes: later.max_bytes.or(self.max_bytes),
            max_texture_size: later.max_texture_size.or(self.max_texture_size),
            max_materials: later.max_materials.or(self.max_materials),
            min_levels: later.min_levels.or(self.min_levels),
        };
    }
}

/// The budgets and rules for one asset.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub budgets: Budgets,
    /// For one copy of the meshes with each name.
    pub mesh_budgets: BTreeMap<String, Budgets>,
    /// The rules that are not at their defaults.
    pub severities: BTreeMap<Rule, Severity>,
}

impl Policy {
    pub fn severity(&self, rule: Rule) -> Severity {
        let chosen = self.severities.get(&rule).copied();
        chosen.unwrap_or(Rule::DEFAULTS[rule as usize])
    }
}
