//! The envelope: a header, a table of aligned sections, and checksums that cover every byte.
//!
//! A section's checksum is the hash of its blocks' hashes, so that all cores can share the work.

use std::{borrow::Cow, io};

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{AlignedBytes, FormatError, error::require};

/// The first eight bytes of every file.
pub const MAGIC: [u8; 8] = *b"WSGMESH\0";
/// The format version that this crate writes, and the latest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const SECTION_ALIGNMENT: usize = 16;
const CHECKSUM_BLOCK: usize = 256 << 10;
const REQUIRED: u32 = 1;

crate::coded_enum! {
    /// What a section holds.
    SectionKind {
        /// [`Mesh`](crate::Mesh) records.
        #[default]
        Meshes = 1,
        /// [`Part`](crate::Part) records.
        Parts = 2,
        /// [`Node`](crate::Node) records.
        Nodes = 3,
        /// [`Material`](crate::Material) records.
        Materials = 4,
        /// [`Sampler`](crate::Sampler) records.
        Samplers = 5,
        /// [`Image`](crate::Image) records.
        Images = 6,
        /// [`Skin`](crate::Skin) records.
        Skins = 7,
        /// [`Joint`](crate::Joint) records.
        Joints = 8,
        /// A [`Sphere`](crate::Sphere) for each joint of each skinned mesh.
        JointBounds = 9,
        /// [`MorphTarget`](crate::MorphTarget) records.
        MorphTargets = 10,
        /// [`Clip`](crate::Clip) records.
        Clips = 11,
        /// [`Channel`](crate::Channel) records.
        Channels = 12,
        /// Node matrices, node weights and animation keys.
        Floats = 13,
        /// [`Metadata`](crate::Metadata).
        Metadata = 14,
        /// [`Provenance`](crate::Provenance).
        Provenance = 15,
        /// Three floats a vertex.
        Positions = 16,
        /// Packed attribute words.
        Attributes = 17,
        /// 16-bit indices.
        Indices = 18,
        /// [`MorphDelta`](crate::MorphDelta) records.
        MorphDeltas = 19,
        /// The mip chains of all images.
        Texels = 20,
        /// Where each part lies in [`Self::CompressedGeometry`].
        CompressedParts = 21,
        /// Positions, attributes and indices in the meshopt codecs.
        CompressedGeometry = 22,
    }
}

impl SectionKind {
    /// A name for the kind stored as `code`, known or not.
    pub fn name_of(code: u32) -> String {
        Self::from_code(code).map_or_else(|| format!("kind {code}"), |kind| format!("{kind:?}"))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// Covers the rest of the header and the section table.
    checksum: u64,
    version: u32,
    section_count: u32,
    file_size: u64,
}

const CHECKED_FROM: usize = std::mem::offset_of!(Header, version);

/// A row of the section table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    /// A [`SectionKind`], or a kind from a later release.
    pub kind: u32,
    /// Bit 0: a reader that does not know the kind must refuse the file.
    pub flags: u32,
    /// Bytes from the start of the file.
    pub offset: u64,
    /// Length in bytes.
    pub size: u64,
    /// XXH3-64 of the XXH3-64 hashes of the section's 256 KiB blocks.
    pub checksum: u64,
}

/// A file whose header and section table have been checked.
#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pub bytes: &'a [u8],
    pub sections: &'a [Section],
}

impl<'a> Container<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(FormatError::NotWsgmesh);
        }
        let actual = bytes.len() as u64;
        let wrong_size = |expected: u64| FormatError::WrongSize { expected, actual };
        let header_size = size_of::<Header>();
        let header = bytes
            .get(..header_size)
            .ok_or(wrong_size(header_size as u64))?;
        let header: &Header = bytemuck::try_from_bytes(header).or(Err(FormatError::Misaligned))?;
        if header.version > FORMAT_VERSION {
            return Err(FormatError::NewerVersion(header.version));
        }
        if header.file_size != actual {
            return Err(wrong_size(header.file_size));
        }
        let table_end =
            header_size as u64 + size_of::<Section>() as u64 * u64::from(header.section_count);
        if table_end > actual
            || header.version == 0
            || xxh3_64(&bytes[CHECKED_FROM..table_end as usize]) != header.checksum
        {
            return Err(FormatError::HeaderChecksum);
        }

        let sections: &[Section] = bytemuck::cast_slice(&bytes[header_size..table_end as usize]);
        let (mut end, mut last_kind) = (table_end, 0);
        for (index, section) in sections.iter().enumerate() {
            let check = |holds, rule| require(holds, "section", index, rule);
            let start = end.next_multiple_of(SECTION_ALIGNMENT as u64);
            check(section.kind > last_kind, "kinds must rise")?;
            check(section.offset == start, "it does not follow the one before")?;
            check(
                start <= actual && section.size <= actual - start,
                "it overruns the file",
            )?;
            let padding = &bytes[end as usize..start as usize];
            check(
                padding.iter().all(|&byte| byte == 0),
                "the padding before it is not zero",
            )?;
            if section.flags & REQUIRED != 0 && SectionKind::from_code(section.kind).is_none() {
                return Err(FormatError::UnknownSection(section.kind));
            }
            (end, last_kind) = (start + section.size, section.kind);
        }
        if end == actual {
            Ok(Self { bytes, sections })
        } else {
            Err(wrong_size(end))
        }
    }

    pub fn find(&self, kind: SectionKind) -> Option<&'a Section> {
        self.sections
            .iter()
            .find(|section| section.kind == kind as u32)
    }

    pub fn contents(&self, section: &Section) -> &'a [u8] {
        &self.bytes[section.offset as usize..][..section.size as usize]
    }

    /// The section's records. An absent section has none.
    pub fn records<T: Pod>(&self, kind: SectionKind) -> Result<&'a [T], FormatError> {
        let Some(section) = self.find(kind) else {
            return Ok(&[]);
        };
        bytemuck::try_cast_slice(self.contents(section)).map_err(|_| FormatError::Invalid {
            record: "section of kind",
            index: kind as usize,
            rule: "its size is not a whole number of records",
        })
    }

    pub fn verify(&self, section: &Section) -> Result<(), FormatError> {
        if checksum(&[self.contents(section)]) == section.checksum {
            Ok(())
        } else {
            Err(FormatError::SectionChecksum(section.kind))
        }
    }
}

/// The checksum of the section that is `pieces` laid end to end.
fn checksum<P: AsRef<[u8]>>(pieces: &[P]) -> u64 {
    let mut blocks: Vec<Vec<&[u8]>> = Vec::new();
    let mut room = 0;
    for piece in pieces {
        let mut rest = piece.as_ref();
        while !rest.is_empty() {
            if room == 0 {
                blocks.push(Vec::new());
                room = CHECKSUM_BLOCK;
            }
            let (head, tail) = rest.split_at(room.min(rest.len()));
            let last = blocks.len() - 1;
            blocks[last].push(head);
            (rest, room) = (tail, room - head.len());
        }
    }
    let hash = |block: &Vec<&[u8]>| match block[..] {
        [whole] => xxh3_64(whole),
        _ => {
            let mut hasher = Xxh3Default::new();
            block.iter().for_each(|piece| hasher.update(piece));
            hasher.digest()
        }
    };
    // Waking the pool costs more than hashing a few blocks.
    let hashes: Vec<u64> = if blocks.len() <= 4 {
        blocks.iter().map(hash).collect()
    } else {
        blocks.par_iter().map(hash).collect()
    };
    xxh3_64(bytemuck::cast_slice(&hashes))
}

/// The contents of one section, in pieces that need not be adjacent in memory.
pub(crate) type Pieces<'a> = Vec<Cow<'a, [u8]>>;

/// A file laid out and ready to write. It borrows the bulk of its bytes from the asset.
pub struct Encoded<'a> {
    pieces: Pieces<'a>,
    sections: Vec<Section>,
    size: usize,
}

impl<'a> Encoded<'a> {
    /// Lays out the sections in order of kind, without the empty ones.
    pub(crate) fn new(mut contents: Vec<(SectionKind, Pieces<'a>)>) -> Self {
        contents.retain(|(_, pieces)| pieces.iter().any(|piece| !piece.is_empty()));
        contents.sort_by_key(|(kind, _)| *kind);
        let mut size = size_of::<Header>() + contents.len() * size_of::<Section>();
        let mut sections = Vec::new();
        let mut pieces: Pieces = vec![Cow::Borrowed(&[])];
        for (kind, content) in contents {
            let offset = size.next_multiple_of(SECTION_ALIGNMENT);
            pieces.push(Cow::Borrowed(&[0; SECTION_ALIGNMENT][..offset - size]));
            size = offset + content.iter().map(|piece| piece.len()).sum::<usize>();
            let optional = matches!(kind, SectionKind::Metadata | SectionKind::Provenance);
            sections.push(Section {
                kind: kind as u32,
                flags: if optional { 0 } else { REQUIRED },
                offset: offset as u64,
                size: (size - offset) as u64,
                checksum: checksum(&content),
            });
            pieces.extend(content);
        }
        let header = Header {
            magic: MAGIC,
            checksum: 0,
            version: FORMAT_VERSION,
            section_count: sections.len() as u32,
            file_size: size as u64,
        };
        let mut head = [bytemuck::bytes_of(&header), bytemuck::cast_slice(&sections)].concat();
        let checksum = xxh3_64(&head[CHECKED_FROM..]);
        head[MAGIC.len()..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        pieces[0] = Cow::Owned(head);
        Self {
            pieces,
            sections,
            size,
        }
    }

    /// The file's length in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The section table.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Writes the file. `sink` needs no buffer of its own.
    pub fn write_to(&self, sink: impl io::Write) -> io::Result<()> {
        use io::Write;
        let mut sink = io::BufWriter::with_capacity(self.size.min(128 << 10), sink);
        self.pieces
            .iter()
            .try_for_each(|piece| sink.write_all(piece))?;
        sink.flush()
    }

    /// The file in memory.
    pub fn to_bytes(&self) -> AlignedBytes {
        let mut bytes = AlignedBytes::zeroed(self.size);
        let mut at = 0;
        for piece in &self.pieces {
            bytes[at..at + piece.len()].copy_from_slice(piece);
            at += piece.len();
        }
        bytes
    }
}
