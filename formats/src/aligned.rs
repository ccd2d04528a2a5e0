//! Owned bytes with the alignment that reading records in place needs.

use std::{fs::File, io, io::Read, ops::Deref, path::Path};

/// Bytes that start on an 8-byte boundary, as [`BakedFile::parse`](crate::BakedFile::parse) needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    /// `len` zero bytes.
    pub fn zeroed(len: usize) -> Self {
        Self {
            words: vec![0; len.div_ceil(8)],
            len,
        }
    }

    /// Reads a whole file.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let len = usize::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
        let mut bytes = Self::zeroed(len);
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl From<&[u8]> for AlignedBytes {
    fn from(source: &[u8]) -> Self {
        let mut bytes = Self::zeroed(source.len());
        bytes.copy_from_slice(source);
        bytes
    }
}

impl Deref for AlignedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl std::ops::DerefMut for AlignedBytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl AsRef<[u8]> for AlignedBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
