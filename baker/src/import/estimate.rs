//! A guess at the memory that a bake will need, from counts and image headers alone.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Cursor, Seek},
    path::Path,
};

use super::{
    document::Document,
    files::{self, Files},
};
use crate::schema::{Image, Int};

/// A vertex has a few elements, and its triangles six.
const PER_ELEMENT: u64 = 48;
/// The decoded image, its mips and their blocks.
const PER_TEXEL: u64 = 8;
const PER_SOURCE_BYTE: u64 = 12;
/// A larger source is judged by its size, since reading it twice would cost too much.
const MOST_BYTES_READ: u64 = 64 << 20;

/// Roughly the most bytes in use while the model at `path` is baked.
pub(crate) fn memory_needed(path: &Path) -> u64 {
    let size = fs::metadata(path).map_or(0, |found| found.len());
    let by_size = size.saturating_mul(PER_SOURCE_BYTE);
    if size > MOST_BYTES_READ {
        return by_size;
    }
    let bytes = files::read(path).unwrap_or_default();
    let Ok(document) = Document::parse(&bytes) else {
        return by_size;
    };
    let mut files = Files::beside(path);
    let counts = document
        .root
        .accessors
        .iter()
        .map(|accessor| accessor.count);
    let geometry = counts.map(|count| (number(count) as u64).saturating_mul(PER_ELEMENT));
    let texels = |image| texels(image, &document, &mut files).unwrap_or(1024 * 1024);
    let images = document.root.images.iter().map(texels);
    let images = images.map(|texels| texels.saturating_mul(PER_TEXEL));
    geometry
        .chain(images)
        .fold(size, u64::saturating_add)
        .max(by_size)
}

fn texels(image: &Image, document: &Document, files: &mut Files) -> Option<u64> {
    if let Some(uri) = &image.uri {
        let path = files.path_of(uri).filter(|path| path.is_file())?;
        return texels_in(BufReader::new(File::open(path).ok()?));
    }
    let view = document.root.buffer_views.get(image.buffer_view?.0)?;
    let bytes = document
        .binary
        .as_deref()?
        .get(number(view.byte_offset)..)?;
    texels_in(Cursor::new(bytes.get(..number(view.byte_length))?))
}

fn texels_in(encoded: impl BufRead + Seek) -> Option<u64> {
    let reader = image::ImageReader::new(encoded)
        .with_guessed_format()
        .ok()?;
    let (width, height) = reader.into_dimensions().ok()?;
    Some(u64::from(width) * u64::from(height))
}

fn number(value: Option<Int>) -> usize {
    value.map_or(0, |Int(value)| value)
}
