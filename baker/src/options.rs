//! Everything that decides the bytes of a bake.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wsg_formats::MAX_LEVELS;

use crate::Error;

/// How one mesh is baked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MeshOptions {
    /// The most levels, level 0 included: 1 to 4.
    pub levels: usize,
    /// The triangles of levels 1 and up, as falling shares of level 0. When empty, a half, a
    /// quarter and an eighth, widened above 16,000 triangles so that the last has about 2,000.
    pub ratios: Vec<f32>,
    /// In place of ratios: the largest error of levels 1 and up, rising, in the mesh's units. A
    /// single value is the last level's, and each level before it gets a third of the next.
    pub max_error: Vec<f32>,
    /// Keeps every open border in place, for tiles that are kept in separate files.
    pub lock_border: bool,
    /// Where normals are missing, smooths across edges up to this many degrees. Otherwise such
    /// surfaces are flat.
    pub smooth_normals: Option<f32>,
}

impl Default for MeshOptions {
    fn default() -> Self {
        Self {
            levels: MAX_LEVELS,
            ratios: Vec::new(),
            max_error: Vec::new(),
            lock_border: false,
            smooth_normals: None,
        }
    }
}

impl MeshOptions {
    /// Checks that each value is in its range.
    pub fn validate(&self) -> Result<(), Error> {
        let check = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::Options(rule.into()))
            }
        };
        check(
            (1..=MAX_LEVELS).contains(&self.levels),
            "levels must be 1 to 4",
        )?;
        let shares = self.ratios.iter().all(|&ratio| ratio > 0.0 && ratio < 1.0);
        check(
            shares && self.ratios.len() < MAX_LEVELS && self.ratios.is_sorted_by(|a, b| a > b),
            "ratios must be up to three falling shares between 0 and 1, such as 0.5,0.25,0.125",
        )?;
        let distances = self
            .max_error
            .iter()
            .all(|&error| error > 0.0 && error.is_finite());
        check(
            distances
                && self.max_error.len() < MAX_LEVELS
                && self.max_error.is_sorted_by(|a, b| a < b),
            "max-error must be up to three rising distances above 0, such as 0.01 or 0.002,0.01,0.05",
        )?;
        check(
            self.ratios.is_empty() || self.max_error.is_empty(),
            "give ratios or max-error, not both",
        )?;
        check(
            self.smooth_normals
                .is_none_or(|degrees| (0.0..=180.0).contains(&degrees)),
            "smooth-normals must be an angle from 0 to 180 degrees",
        )
    }
}

/// How images are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum TextureMode {
    /// BC7, BC5 or BC4, by use.
    #[default]
    Bc,
    /// Four bytes a texel.
    Rgba,
    /// Not at all; materials keep their factors.
    None,
}

/// How a model is baked. The same model and options give the same bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// For every mesh without an override.
    pub mesh: MeshOptions,
    /// For meshes by name.
    pub mesh_overrides: BTreeMap<String, MeshOptions>,
    /// How images are stored.
    pub textures: TextureMode,
    /// The most texels on an image's side.
    pub max_texture_size: Option<u32>,
    /// The scene to bake, by index or name, in place of the default one.
    pub scene: Option<String>,
    /// Stores geometry in the meshopt codecs.
    pub compress: bool,
}

impl Options {
    /// Checks that each value is in its range.
    pub fn validate(&self) -> Result<(), Error> {
        if self.max_texture_size == Some(0) {
            return Err(Error::Options("max-texture-size must be at least 1".into()));
        }
        self.mesh_overrides
            .values()
            .chain([&self.mesh])
            .try_for_each(MeshOptions::validate)
    }

    /// The options for the mesh called `name`.
    pub fn for_mesh(&self, name: &str) -> &MeshOptions {
        self.mesh_overrides.get(name).unwrap_or(&self.mesh)
    }
}
