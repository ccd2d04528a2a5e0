//! Why a bake failed.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use wsg_formats::{FormatError, GeometryError};

/// Why a bake failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something is wrong in a file, or in one that it refers to.
    #[error("{}: {cause}", path.display())]
    File {
        /// The model's path, as it was given.
        path: PathBuf,
        /// What is wrong.
        cause: Box<Error>,
    },
    /// A part of the model is missing, broken, unsupported or over a limit. The text names the
    /// part and says what to do.
    #[error("{0}")]
    Model(String),
    /// A baked file is corrupt.
    #[error(transparent)]
    Format(#[from] FormatError),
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

impl Error {
    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::File {
            path: path.into(),
            cause: Box::new(self),
        }
    }
}

/// What is wrong with a model. It gains the names of the parts that hold it on its way up.
#[derive(Clone, Debug)]
pub(crate) struct Fault(pub String);

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Model(fault.0)
    }
}

pub(crate) trait Within {
    /// Names the part of the model in which a fault lies.
    fn within<D: Display>(self, part: impl FnOnce() -> D) -> Self;
}

impl<T> Within for Result<T, Fault> {
    fn within<D: Display>(self, part: impl FnOnce() -> D) -> Self {
        self.map_err(|fault| Fault(format!("{}: {}", part(), fault.0)))
    }
}

/// A [`Fault`] with a formatted message.
macro_rules! fault {
    ($($message:tt)*) => { $crate::error::Fault(format!($($message)*)) };
}

/// Returns a [`Fault`] with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::error::fault!($($message)*)) };
}

/// Returns a [`Fault`] unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        let true = ($holds) else { $crate::error::bail!($($message)*) };
    };
}

pub(crate) use {bail, ensure, fault};
