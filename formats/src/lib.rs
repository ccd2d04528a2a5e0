//! The `.wsgmesh` file: its records, a writer and a checked zero-copy reader.
//!
//! [`Asset`] is the type to write and [`BakedFile`] the type to read. [`Geometry`] holds a
//! primitive as plain floats, and packs into the [`PartData`] that the GPU takes.
//! `docs/format.md` in the repository specifies the bytes.
//!
//! ```
//! use wsg_formats::{Asset, BakedFile, Geometry, LevelData, MeshData, Node};
//!
//! let triangle = Geometry {
//!     positions: vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
//!     indices: vec![0, 1, 2],
//!     ..Geometry::default()
//! };
//! let level = LevelData::pack(&[triangle], 0.0)?;
//! let asset = Asset {
//!     meshes: vec![MeshData::new(vec![level], &[])],
//!     nodes: vec![Node { mesh: 0, ..Node::IDENTITY }],
//!     ..Asset::default()
//! };
//! let bytes = asset.encode().to_bytes();
//! let file = BakedFile::parse(&bytes)?;
//! assert_eq!(file.triangle_count(&file.meshes()[0].levels()[0]), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("records are read in place, so the machine must be little-endian");

mod aligned;
mod animation;
mod bounds;
#[cfg(feature = "compress")]
mod compress;
mod container;
mod error;
mod geometry;
mod image;
mod material;
mod mesh;
mod metadata;
mod node;
mod part;
mod reader;
mod validate;
mod vertex;
mod writer;

pub use aligned::AlignedBytes;
pub use animation::{Channel, Clip, Interpolation, Joint, Property, Skin};
pub use bounds::{Aabb, Sphere};
pub use container::{Encoded, FORMAT_VERSION, MAGIC, Section, SectionKind};
pub use error::FormatError;
pub use geometry::{Geometry, GeometryError, Influences, TargetDeltas, Topology};
pub use image::{Image, ImageData, ImageFormat, MAX_IMAGE_SIZE, Mip};
pub use material::{AlphaMode, Filter, Material, Sampler, Slot, TextureSlot, Wrap};
pub use mesh::{Level, LevelData, MAX_LEVELS, Mesh, MeshData, MorphTarget};
pub use metadata::{
    Camera, Input, Label, Light, LightKind, Metadata, Projection, Provenance, Shortfall,
};
pub use node::{Node, world_transforms};
pub use part::{MAX_PART_VERTICES, MorphDelta, Part, PartData};
pub use reader::{BakedFile, Streams};
pub use vertex::{Attributes, UvGrid, VertexLayout};
pub use writer::Asset;

/// The value of an index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// The elements `first..first + count`.
fn span(first: u32, count: u32) -> std::ops::Range<usize> {
    first as usize..first as usize + count as usize
}

/// Declares an enum that records store as a `u32`.
macro_rules! coded_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$item:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u32)]
        pub enum $name { $($(#[$item])* $variant = $code,)* }

        impl $name {
            /// The variant that a record stores as `code`.
            pub fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
use coded_enum;
