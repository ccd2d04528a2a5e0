//! GPU memory: buffers that grow, space within them, and the way bytes get there.

mod buffers;
mod ranges;
mod staging;
mod upload;

pub(crate) use buffers::{Arena, Buffer, Mirror};
pub(crate) use staging::Staging;
pub(crate) use upload::Upload;

/// Indices into a table.
pub(crate) type Span = std::ops::Range<u32>;

/// The same span, to index a slice with.
pub(crate) fn indices(span: &Span) -> std::ops::Range<usize> {
    span.start as usize..span.end as usize
}
