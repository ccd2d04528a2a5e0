//! A document with its buffers loaded, and the bytes of its buffer views.

use std::sync::{Arc, OnceLock};

use super::{
    document::Document,
    extension,
    files::{Files, Role},
    lookup, meshopt, required,
};
use crate::{
    error::{Fault, Within, ensure, fault},
    limits::Budget,
    model::Blob,
    schema::{
        Extensions, Int, Root,
        extension::{MESHOPT, Meshopt},
    },
};

/// Bytes that are decoded at their first use. The decoding must not call rayon, whose waiting
/// threads run other jobs that may wait for the same bytes.
#[derive(Clone, Default)]
pub(super) struct Decoded(OnceLock<Result<Vec<u8>, Fault>>);

impl Decoded {
    pub fn get(&self, decode: impl FnOnce() -> Result<Vec<u8>, Fault>) -> Result<&[u8], Fault> {
        self.0.get_or_init(decode).as_deref().map_err(Fault::clone)
    }
}

enum Buffer<'a> {
    Chunk(&'a [u8]),
    Loaded(Arc<Blob>),
    Absent,
}

impl Buffer<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Chunk(bytes) => bytes,
            Self::Loaded(blob) => &blob.bytes,
            Self::Absent => &[],
        }
    }
}

/// Everything that the stages of the import read from.
pub(super) struct Source<'a> {
    pub root: &'a Root,
    pub budget: Budget,
    /// By accessor, the dense form of a sparse one.
    pub dense: Vec<Decoded>,
    buffers: Vec<Buffer<'a>>,
    decompressed: Vec<Decoded>,
}

impl<'a> Source<'a> {
    pub fn load(document: &'a Document, files: &mut Files) -> Result<Self, Fault> {
        let root = &document.root;
        let (mut buffers, mut external, mut uris) = (Vec::new(), Vec::new(), Vec::new());
        for (index, buffer) in root.buffers.iter().enumerate() {
            let part = || format!("buffer {index}");
            let compression = compression(&buffer.extensions).within(part)?;
            buffers.push(Buffer::Absent);
            match (&buffer.uri, &document.binary) {
                _ if compression.is_some_and(|compression| compression.fallback) => {}
                (Some(uri), _) => {
                    external.push(index);
                    uris.push((part(), uri.as_str()));
                }
                (None, Some(chunk)) => buffers[index] = Buffer::Chunk(chunk),
                (None, None) => {}
            }
        }
        let mut blobs = files.load(&uris, Role::Buffer)?;
        for ((&index, blob), (part, uri)) in external.iter().zip(&blobs).zip(&uris) {
            let found = blob.bytes.len();
            let Int(declared) = root.buffers[index].byte_length.unwrap_or_default();
            // Some exporters count the padding that a GLB would have.
            ensure!(
                found.next_multiple_of(4) >= declared,
                "{part}: {uri} is truncated: it has {found} of {declared} bytes; \
                 copy or export it again",
                uri = uri.escape_debug().take(80).collect::<String>()
            );
            buffers[index] = Buffer::Loaded(blob.clone());
        }
        blobs.sort_by_key(|blob| blob.hash);
        blobs.dedup_by_key(|blob| blob.hash);
        let size = document.size + blobs.iter().map(|blob| blob.bytes.len()).sum::<usize>();
        Ok(Self {
            root,
            budget: Budget::for_input(size as u64),
            dense: vec![Decoded::default(); root.accessors.len()],
            buffers,
            decompressed: vec![Decoded::default(); root.buffer_views.len()],
        })
    }

    /// The bytes of a buffer view, decompressed, and its stride if it has one.
    pub fn view(&self, index: Option<Int>) -> Result<(&[u8], Option<usize>), Fault> {
        let view = lookup(&self.root.buffer_views, index, "buffer view")?;
        let Int(index) = index.unwrap_or_default();
        let bytes = compression(&view.extensions).and_then(|compression| match compression {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(codec) => self.decompressed[index].get(|| {
                let encoded = self.slice(codec.buffer, codec.byte_offset, codec.byte_length)?;
                meshopt::decode(encoded, &codec, &self.budget)
            }),
        });
        let stride = view.byte_stride.map(|Int(stride)| stride);
        let bytes = bytes.within(|| format!("buffer view {index}"))?;
        Ok((bytes, stride.filter(|&stride| stride != 0)))
    }

    fn slice(
        &self,
        buffer: Option<Int>,
        offset: Option<Int>,
        length: Option<Int>,
    ) -> Result<&[u8], Fault> {
        let bytes = lookup(&self.buffers, buffer, "buffer")?.bytes();
        let Int(start) = offset.unwrap_or_default();
        let end = start + required(length, "byteLength")?.0;
        bytes.get(start..end).ok_or_else(|| {
            let (Int(buffer), size) = (buffer.unwrap_or_default(), bytes.len());
            fault!(
                "it ends at byte {end} of buffer {buffer}, which has {size}; export the model again"
            )
        })
    }
}

fn compression(extensions: &Extensions) -> Result<Option<Meshopt>, Fault> {
    Ok(extension(extensions, MESHOPT[0])?.or(extension(extensions, MESHOPT[1])?))
}
