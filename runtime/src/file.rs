//! A file that has been opened and checked, ready to load.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use wsg_formats::{AlignedBytes, BakedFile, FormatError, Metadata};

use crate::{Error, Result};

type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;

/// The start of a header, which holds a checksum that depends on every byte of the file.
#[cfg(feature = "watch")]
pub(crate) type Fingerprint = [u8; 16];

self_cell::self_cell!(
    struct Checked {
        owner: Bytes,
        #[covariant]
        dependent: BakedFile,
    }
);

/// A checked `.wsgmesh`. Opening needs no scene, so it can be done on another thread, leaving
/// only the copy to [`Scene::load`](crate::Scene::load).
pub struct AssetFile {
    checked: Checked,
    pub(crate) metadata: Arc<Metadata>,
    pub(crate) path: Option<PathBuf>,
}

impl AssetFile {
    /// Maps and checks a file. While this lives, the file may be replaced, as `wsg-bake` does, but
    /// must not be written in place.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the map is only read, and the caller keeps the file from being written in place.
        Self::from_path(path.as_ref(), |path| unsafe {
            memmap2::Mmap::map(&File::open(path)?)
        })
    }

    /// Reads and checks a file. It is slower than [`AssetFile::open`], and safe against any writer.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_path(path.as_ref(), |path| AlignedBytes::read(path))
    }

    /// Checks a file in memory. The bytes are copied only if they are not 8-byte aligned.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        let mut bytes: Bytes = Box::new(bytes);
        if !(*bytes).as_ref().as_ptr().cast::<u64>().is_aligned() {
            bytes = Box::new(AlignedBytes::from((*bytes).as_ref()));
        }
        Self::check(bytes, None)
    }

    /// The file's records.
    pub fn contents(&self) -> &BakedFile<'_> {
        self.checked.borrow_dependent()
    }

    fn from_path<T: AsRef<[u8]> + Send + Sync + 'static>(
        path: &Path,
        open: impl FnOnce(&Path) -> std::io::Result<T>,
    ) -> Result<Self> {
        let opened = match path.is_dir() {
            true => Err(std::io::ErrorKind::IsADirectory.into()),
            false => open(path),
        };
        let bytes = opened.map_err(|cause| Error::Io {
            path: path.into(),
            cause,
        })?;
        Self::check(Box::new(bytes), Some(path))
    }

    fn check(bytes: Bytes, path: Option<&Path>) -> Result<Self> {
        let refuse = |cause| refusal(path, cause);
        let checked = Checked::try_new(bytes, |bytes| BakedFile::parse((**bytes).as_ref()))
            .map_err(refuse)?;
        Ok(Self {
            metadata: Arc::new(checked.borrow_dependent().metadata().map_err(refuse)?),
            checked,
            path: path.map(|path| std::path::absolute(path).unwrap_or_else(|_| path.into())),
        })
    }

    /// A fault that was found after opening.
    pub(crate) fn refuse(&self, cause: FormatError) -> Error {
        refusal(self.path.as_deref(), cause)
    }
}

fn refusal(path: Option<&Path>, cause: FormatError) -> Error {
    let name = path.map_or("(memory)".into(), |path| path.display().to_string());
    Error::Format { name, cause }
}
