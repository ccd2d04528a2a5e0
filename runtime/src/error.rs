//! What can go wrong.

use std::path::PathBuf;

use wsg_formats::{FormatError, GeometryError};

/// Why a call failed. After any error but [`Error::DeviceLost`] the scene is as it was before.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file is not a usable `.wsgmesh`.
    #[error("{name}: {cause}")]
    Format {
        /// The file's path, or `(memory)`.
        name: String,
        /// What is wrong with it.
        cause: FormatError,
    },
    /// Geometry from code is not usable.
    #[error("the geometry is not usable: {0}")]
    Geometry(#[from] GeometryError),
    /// The handle's object was removed, or belongs to another scene.
    #[error("the {0} handle is stale: its object was removed, or is of another scene")]
    Stale(&'static str),
    /// The scene would need more than the device allows.
    #[error(
        "{what} would need {needed}, and the limit is {limit}; unload or remove something, or ask the device for higher limits"
    )]
    Limit {
        /// What ran out, with its unit.
        what: &'static str,
        /// How much was needed.
        needed: u64,
        /// How much there is.
        limit: u64,
    },
    /// The device has no memory left.
    #[error("the GPU is out of memory for {0}; unload or remove something")]
    OutOfMemory(&'static str),
    /// The device is gone. Make a new [`Gpu`](crate::Gpu), and build the scene again on it.
    #[error("the GPU device was lost: {0}")]
    DeviceLost(String),
    /// There is no device, or it cannot run the runtime.
    #[error("no usable GPU device: {0}")]
    Unsupported(String),
    /// An argument, or the order of calls, is wrong.
    #[error("{0}")]
    Invalid(&'static str),
    /// The baker refused geometry from code.
    #[cfg(feature = "bake")]
    #[error(transparent)]
    Bake(#[from] wsg_bake::Error),
    /// The system cannot watch files.
    #[cfg(feature = "watch")]
    #[error("cannot watch files: {0}")]
    Watch(String),
}

/// The result of a runtime call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn within_limit(what: &'static str, needed: u64, limit: u64) -> Result<()> {
    if needed <= limit {
        Ok(())
    } else {
        Err(Error::Limit {
            what,
            needed,
            limit,
        })
    }
}

pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Invalid(otherwise))
    }
}
