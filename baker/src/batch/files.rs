//! Opening files that may be large, or not files at all.

use std::{
    fs::{self, File},
    io::{self, Read},
    ops::Deref,
    path::Path,
};

use memmap2::Mmap;
use wsg_formats::AlignedBytes;

/// Below this, a read costs less than a map and its page faults.
const MAP_FROM: u64 = 512 << 10;

/// A file's bytes, aligned for [`BakedFile::parse`](wsg_formats::BakedFile::parse).
pub(crate) enum FileBytes {
    Read(AlignedBytes),
    Mapped(Mmap),
}

impl FileBytes {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, size) = open_regular(path)?;
        if size < MAP_FROM {
            let mut bytes = AlignedBytes::zeroed(size as usize);
            file.read_exact(&mut bytes)?;
            return Ok(Self::Read(bytes));
        }
        // SAFETY: baked files are replaced by rename and never changed in place, so the mapped
        // bytes stay as they are.
        unsafe { Mmap::map(&file) }.map(Self::Mapped)
    }
}

impl Deref for FileBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

/// The file and its size. Opening a pipe could block, and reading a device might never end.
pub(super) fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

/// Whether both paths lead to one existing file.
pub(crate) fn same_file(a: &Path, b: &Path) -> bool {
    fs::canonicalize(b).is_ok_and(|b| fs::canonicalize(a).is_ok_and(|a| a == b))
}
