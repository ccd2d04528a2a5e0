//! Why a file was refused.

use crate::{FORMAT_VERSION, SectionKind};

/// Why bytes are not a usable `.wsgmesh`. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The magic number is wrong.
    #[error("not a .wsgmesh file; bake the model with wsg-bake first")]
    NotWsgmesh,
    /// The header names a later format version.
    #[error("the file has format version {0} and this program reads {FORMAT_VERSION}; upgrade wsg")]
    NewerVersion(u32),
    /// A section that a reader must understand is of a kind that this one does not know.
    #[error("the file needs a section of kind {0}, which this program does not know; upgrade wsg")]
    UnknownSection(u32),
    /// The file is not as long as its header says.
    #[error(
        "the file is truncated or padded: it has {actual} bytes, not {expected}; bake it again"
    )]
    WrongSize {
        /// The size in the header, or of a header.
        expected: u64,
        /// The size found.
        actual: u64,
    },
    /// The header or the section table does not match its checksum.
    #[error("the header is corrupt (checksum mismatch); bake the file again")]
    HeaderChecksum,
    /// A section does not match its checksum.
    #[error("the {} section is corrupt (checksum mismatch); bake the file again", SectionKind::name_of(*.0))]
    SectionChecksum(u32),
    /// A record breaks a rule of the format.
    #[error("{record} {index} is corrupt: {rule}; bake the file again")]
    Invalid {
        /// The kind of record.
        record: &'static str,
        /// Its place in its table.
        index: usize,
        /// The rule that it breaks.
        rule: &'static str,
    },
    /// The metadata section does not decode.
    #[error("the metadata is corrupt: {0}; bake the file again")]
    Metadata(String),
    /// The geometry is compressed, and the decoder was not compiled in.
    #[error(
        "the geometry is compressed; enable the `compress` feature, or bake without --compress"
    )]
    CompressionDisabled,
    /// The bytes do not start on an 8-byte boundary.
    #[error("the bytes are not 8-byte aligned; copy them into `AlignedBytes`")]
    Misaligned,
}

/// Refuses record `index` unless it `holds` to `rule`.
pub(crate) fn require(
    holds: bool,
    record: &'static str,
    index: usize,
    rule: &'static str,
) -> Result<(), FormatError> {
    if holds {
        Ok(())
    } else {
        Err(FormatError::Invalid {
            record,
            index,
            rule,
        })
    }
}
