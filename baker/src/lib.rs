//! Bakes glTF into `.wsgmesh`: welded, with LOD levels and GPU-ready textures.
//!
//! [`bake_path`] does what the command does, for a build script. [`Baker`] bakes one file or a
//! [`Model`] in memory, and [`export_glb`] turns a baked file back into glTF.
//!
//! ```
//! use wsg_bake::{Baker, Options, SourceMesh, formats::{BakedFile, Geometry}};
//!
//! let triangle = Geometry {
//!     positions: vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
//!     indices: vec![0, 1, 2],
//!     ..Geometry::default()
//! };
//! let mesh = SourceMesh { primitives: vec![triangle], ..SourceMesh::default() };
//! let baked = Baker::new(&Options::default()).bake(mesh.into())?;
//! let bytes = baked.encode().to_bytes();
//! assert_eq!(BakedFile::parse(&bytes)?.meshes().len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
mod references;
mod schema;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod settings;
mod texture;
mod zeros;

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
