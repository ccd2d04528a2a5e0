//! What went wrong with one file.

use std::{
    fmt::Display,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use crate::Error;

/// An error with the file that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{}: {message}", path.display())]
pub(crate) struct Failure {
    pub path: PathBuf,
    pub message: String,
}

impl Failure {
    pub fn new(path: &Path, message: impl Display) -> Self {
        Self {
            path: path.into(),
            message: message.to_string(),
        }
    }

    pub fn baking(path: &Path, error: Error) -> Self {
        match error {
            Error::File { path, cause } => Self::new(&path, cause),
            other => Self::new(path, other),
        }
    }

    pub fn reading(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::new(path, "no such file or folder"),
            _ => Self::new(path, format!("cannot read it: {error}")),
        }
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        let advice = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "; free some space",
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                "; make its folder writable, or choose another with -o"
            }
            _ => "",
        };
        Self::new(path, format!("cannot write it: {error}{advice}"))
    }
}
