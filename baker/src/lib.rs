//! Bakes glTF into `.wsgmesh`: welded, with LOD levels and GPU-ready textures.

mod bake;
// Some of what these two modules work out is only for the command to show.
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod batch;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod export;
mod geometry;
mod import;
mod limits;
mod model;
mod options;
mod progress;
mod schema;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod settings;
mod texture;

pub use bake::{Baked, Baker};
pub use batch::{BatchError, Summary, bake_path};
pub use error::Error;
pub use export::export_glb;
pub use geometry::measure;
pub use import::referenced_files;
pub use model::{Model, SourceImage, SourceMesh};
pub use options::{MeshOptions, Options, TextureMode};
pub use progress::Progress;
pub use settings::{Settings, SettingsError};
pub use wsg_formats as formats;
