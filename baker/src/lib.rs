//! Bakes glTF into `.wsgmesh`: welded, with LOD levels and GPU-ready textures.

mod bake;
mod error;
mod export;
mod geometry;
mod import;
mod limits;
mod model;
mod options;
mod progress;
mod schema;
mod texture;

pub use bake::{Baked, Baker};
pub use error::Error;
pub use export::export_glb;
pub use import::referenced_files;
pub use model::{Model, SourceImage, SourceMesh};
pub use options::{MeshOptions, Options, TextureMode};
pub use progress::Progress;
pub use wsg_formats as formats;
