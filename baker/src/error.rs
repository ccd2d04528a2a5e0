//! Why a bake failed.

use wsg_formats::GeometryError;

/// Why a bake failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is out of its range.
    #[error("{0}")]
    Options(String),
    /// A primitive's arrays do not fit together.
    #[error("mesh {mesh:?}, primitive {primitive}: {source}")]
    Geometry {
        /// The mesh's name.
        mesh: String,
        /// The primitive's place in it.
        primitive: usize,
        /// What is wrong.
        source: GeometryError,
    },
}
