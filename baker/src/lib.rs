//! Bakes glTF into `.wsgmesh`: welded, with LOD levels and GPU-ready textures.

mod bake;
mod error;
mod geometry;
mod model;
mod options;
mod progress;

pub use bake::{Baked, Baker};
pub use error::Error;
pub use model::{Model, SourceMesh};
pub use options::{MeshOptions, Options, TextureMode};
pub use progress::Progress;
pub use wsg_formats as formats;
