//! Bake options as a flag or a key of `wsg.toml` gives them: each may be left open.

use crate::{Error, MeshOptions, Options, TextureMode};

// The doc comments of the fields are the command's help.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Bake options"))]
pub(crate) struct Choices {
    /// The most levels, level 0 included: 1 to 4 [default: 4]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub levels: Option<usize>,

    /// Triangles of levels 1 and up as shares of level 0, such as 0.5,0.25,0.125
    #[cfg_attr(feature = "cli", arg(long, value_name = "SHARES", value_parser = numbers))]
    pub ratios: Option<Numbers>,

    /// In place of ratios: the last level's largest error in mesh units, or each level's
    #[cfg_attr(feature = "cli", arg(long, value_name = "DISTANCES", value_parser = numbers))]
    pub max_error: Option<Numbers>,

    /// Keep open borders in place, for tiles in separate files
    #[cfg_attr(feature = "cli", arg(long, value_name = "BOOL", num_args = 0..=1))]
    #[cfg_attr(
        feature = "cli",
        arg(require_equals = true, default_missing_value = "true")
    )]
    #[cfg_attr(feature = "cli", arg(hide_possible_values = true))]
    pub lock_border: Option<bool>,

    /// Smooth missing normals across edges up to this angle (60 if none is given)
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES", num_args = 0..=1))]
    #[cfg_attr(feature = "cli", arg(default_missing_value = "60"))]
    pub smooth_normals: Option<f32>,

    /// How images are stored: block-compressed, four bytes a texel, or not at all [default: bc]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "bc|rgba|none", ignore_case = true)
    )]
    #[cfg_attr(feature = "cli", arg(hide_possible_values = true))]
    pub textures: Option<TextureMode>,

    /// Scale images down to at most this many texels a side
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXELS"))]
    pub max_texture_size: Option<u32>,

    /// The scene to bake in place of the default one
    #[cfg_attr(feature = "cli", arg(long, value_name = "INDEX|NAME"))]
    pub scene: Option<String>,

    /// Store geometry in the meshopt codecs, for shipping
    #[cfg_attr(feature = "cli", arg(long, value_name = "BOOL", num_args = 0..=1))]
    #[cfg_attr(
        feature = "cli",
        arg(require_equals = true, default_missing_value = "true")
    )]
    #[cfg_attr(feature = "cli", arg(hide_possible_values = true))]
    pub compress: Option<bool>,
}

/// The alias makes clap take the list as one value.
type Numbers = Vec<f32>;

#[cfg(feature = "cli")]
fn numbers(text: &str) -> Result<Numbers, String> {
    let number = |item: &str| {
        let hint = || format!("{item:?} is not a number; write a list like 0.5,0.25");
        item.trim().parse().map_err(|_| hint())
    };
    text.split(',').map(number).collect()
}

impl Choices {
    /// Checks that each value is in its range.
    pub fn validate(&self) -> Result<(), Error> {
        let mut options = Options::default();
        self.apply(&mut options);
        options.validate()
    }

    /// Sets the options that are chosen here, apart from those of named meshes.
    pub fn apply(&self, options: &mut Options) {
        self.apply_to_mesh(&mut options.mesh);
        options.textures = self.textures.unwrap_or(options.textures);
        options.max_texture_size = self.max_texture_size.or(options.max_texture_size);
        options.scene = self.scene.clone().or(options.scene.take());
        options.compress = self.compress.unwrap_or(options.compress);
    }

    /// Sets the options of one mesh that are chosen here.
    pub fn apply_to_mesh(&self, mesh: &mut MeshOptions) {
        mesh.levels = self.levels.unwrap_or(mesh.levels);
        // These are two ways to say one thing, so either replaces both.
        if self.ratios.is_some() || self.max_error.is_some() {
            mesh.ratios = self.ratios.clone().unwrap_or_default();
            mesh.max_error = self.max_error.clone().unwrap_or_default();
        }
        mesh.lock_border = self.lock_border.unwrap_or(mesh.lock_border);
        mesh.smooth_normals = self.smooth_normals.or(mesh.smooth_normals);
    }
}
