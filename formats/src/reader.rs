//! The checked, zero-copy view of a file.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::{
    Asset, Channel, Clip, FormatError, Image, ImageData, Joint, Level, LevelData, Material, Mesh,
    MeshData, Metadata, MorphDelta, MorphTarget, Node, Part, PartData, Provenance, Sampler,
    Section, SectionKind as Kind, Skin, Sphere, container::Container, metadata, validate,
};

/// Where a part's compressed positions, attributes and indices lie, one after another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CompressedPart {
    pub offset: u64,
    pub sizes: [u32; 3],
    pub padding: u32,
}

impl CompressedPart {
    pub fn size(&self) -> u64 {
        self.sizes.iter().map(|&size| u64::from(size)).sum()
    }
}

/// The geometry of all parts, as the GPU takes it.
#[derive(Clone, Copy, Debug)]
pub struct Streams<'a> {
    /// One for each vertex.
    pub positions: &'a [[f32; 3]],
    /// Packed attribute words.
    pub attributes: &'a [u32],
    /// Indices, each counted from its part's first vertex.
    pub indices: &'a [u16],
}

macro_rules! tables {
    ($($(#[$doc:meta])* $visibility:vis $name:ident: $record:ty = $kind:ident,)*) => {
        /// A file in which every checksum, offset, count and index has been checked, so that its
        /// records can be followed without further checks.
        #[derive(Clone, Copy)]
        pub struct BakedFile<'a> {
            container: Container<'a>,
            $($name: &'a [$record],)*
        }

        impl<'a> BakedFile<'a> {
            fn cast(container: Container<'a>) -> Result<Self, FormatError> {
                Ok(Self { container, $($name: container.records(Kind::$kind)?,)* })
            }

            $($(#[$doc])* $visibility fn $name(&self) -> &'a [$record] { self.$name })*
        }
    };
}

tables! {
    /// The meshes.
    pub meshes: Mesh = Meshes,
    /// The parts of all levels.
    pub parts: Part = Parts,
    /// The scene, parents first.
    pub nodes: Node = Nodes,
    /// The materials.
    pub materials: Material = Materials,
    /// The samplers.
    pub samplers: Sampler = Samplers,
    /// The images.
    pub images: Image = Images,
    /// The skins.
    pub skins: Skin = Skins,
    /// The joints of all skins.
    pub joints: Joint = Joints,
    /// For each joint of each skinned mesh, a sphere round the vertices that it moves.
    pub joint_bounds: Sphere = JointBounds,
    /// The morph targets of all meshes.
    pub morph_targets: MorphTarget = MorphTargets,
    /// The morph deltas of all parts.
    pub morph_deltas: MorphDelta = MorphDeltas,
    /// The animations.
    pub clips: Clip = Clips,
    /// The channels of all clips.
    pub channels: Channel = Channels,
    /// Node matrices, node weights and animation keys.
    pub floats: f32 = Floats,
    pub(crate) positions: [f32; 3] = Positions,
    pub(crate) attributes: u32 = Attributes,
    pub(crate) indices: u16 = Indices,
    pub(crate) texels: u8 = Texels,
    pub(crate) compressed_parts: CompressedPart = CompressedParts,
    pub(crate) compressed_geometry: u8 = CompressedGeometry,
}

impl<'a> BakedFile<'a> {
    /// Checks a whole file, on rayon's pool if it is large. `bytes` must be 8-byte aligned, as a
    /// map or [`AlignedBytes`](crate::AlignedBytes) is.
    ///
    /// Metadata and compressed parts are checked further as they are decoded.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let container = Container::parse(bytes)?;
        container
            .sections
            .iter()
            .try_for_each(|section| container.verify(section))?;
        let file = Self::cast(container)?;
        validate::tables(&file)?;
        if !file.is_compressed() {
            let check = |index: usize| file.checked_part(index).map(drop).err();
            let parts = 0..file.parts.len();
            let fault = match bytes.len() > 4 << 20 {
                true => parts.into_par_iter().find_map_first(check),
                false => parts.into_iter().find_map(check),
            };
            fault.map_or(Ok(()), Err)?;
        }
        Ok(file)
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.container.bytes
    }

    /// The section table.
    pub fn sections(&self) -> &'a [Section] {
        self.container.sections
    }

    /// Whether the geometry is in the meshopt codecs.
    pub fn is_compressed(&self) -> bool {
        !self.compressed_parts.is_empty()
    }

    /// The geometry of all parts at once, unless it is compressed.
    pub fn streams(&self) -> Option<Streams<'a>> {
        let Self {
            positions,
            attributes,
            indices,
            ..
        } = *self;
        (!self.is_compressed()).then_some(Streams {
            positions,
            attributes,
            indices,
        })
    }

    /// The triangles in one of this file's levels.
    pub fn triangle_count(&self, level: &Level) -> u64 {
        self.parts[level.parts()]
            .iter()
            .map(|part| u64::from(part.triangle_count()))
            .sum()
    }

    /// The vertices in one of this file's levels.
    pub fn vertex_count(&self, level: &Level) -> u64 {
        self.parts[level.parts()]
            .iter()
            .map(|part| u64::from(part.vertex_count))
            .sum()
    }

    /// The contents of part `index`: borrowed, or decoded and checked if the file is compressed.
    pub fn part_data(&self, index: usize) -> Result<PartData<'a>, FormatError> {
        if self.is_compressed() {
            self.checked_part(index)
        } else {
            self.unchecked_part(index)
        }
    }

    /// The contents of one of this file's levels.
    pub fn level_data(&self, level: &Level) -> Result<LevelData<'a>, FormatError> {
        let parts: Result<_, _> = match self.is_compressed() {
            true => level
                .parts()
                .into_par_iter()
                .map(|part| self.part_data(part))
                .collect(),
            false => level.parts().map(|part| self.part_data(part)).collect(),
        };
        Ok(LevelData {
            error: level.error,
            parts: parts?,
        })
    }

    /// The contents of mesh `index`.
    pub fn mesh_data(&self, index: usize) -> Result<MeshData<'a>, FormatError> {
        let mesh = &self.meshes[index];
        Ok(MeshData {
            aabb: mesh.aabb,
            sphere: mesh.sphere,
            levels: mesh
                .levels()
                .iter()
                .map(|level| self.level_data(level))
                .collect::<Result<_, _>>()?,
            joint_bounds: self.joint_bounds[mesh.joint_bounds()].to_vec(),
            targets: self.morph_targets[mesh.targets()].to_vec(),
        })
    }

    /// The contents of image `index`.
    pub fn image_data(&self, index: usize) -> ImageData<'a> {
        let image = self.images[index];
        ImageData {
            image,
            texels: Cow::Borrowed(&self.texels[image.offset as usize..][..image.byte_size()]),
        }
    }

    /// Decodes the names, extras, cameras and lights.
    pub fn metadata(&self) -> Result<Metadata, FormatError> {
        let decoded = metadata::decode(self.container.records(Kind::Metadata)?)?;
        validate::metadata(self, &decoded)?;
        Ok(decoded)
    }

    /// Decodes what the file was baked from.
    pub fn provenance(&self) -> Result<Provenance, FormatError> {
        metadata::decode(self.container.records(Kind::Provenance)?)
    }

    /// Everything, in the form that can be changed and written again.
    pub fn to_asset(&self) -> Result<Asset<'a>, FormatError> {
        Ok(Asset {
            meshes: (0..self.meshes.len())
                .map(|mesh| self.mesh_data(mesh))
                .collect::<Result<_, _>>()?,
            nodes: self.nodes.to_vec(),
            materials: self.materials.to_vec(),
            samplers: self.samplers.to_vec(),
            images: (0..self.images.len())
                .map(|image| self.image_data(image))
                .collect(),
            skins: self.skins.to_vec(),
            joints: self.joints.to_vec(),
            clips: self.clips.to_vec(),
            channels: self.channels.to_vec(),
            floats: self.floats.to_vec(),
            metadata: self.metadata()?,
            provenance: self.provenance()?,
        })
    }

    fn checked_part(&self, index: usize) -> Result<PartData<'a>, FormatError> {
        let data = self.unchecked_part(index)?;
        let owner = self
            .meshes
            .partition_point(|mesh| mesh.level_table[0].first_part as usize <= index);
        validate::contents(&data, index, &self.meshes[owner - 1])?;
        Ok(data)
    }

    fn unchecked_part(&self, index: usize) -> Result<PartData<'a>, FormatError> {
        let part = self.parts[index];
        let data = PartData {
            part,
            positions: self
                .positions
                .get(part.vertices())
                .unwrap_or_default()
                .into(),
            attributes: self
                .attributes
                .get(part.attribute_words())
                .unwrap_or_default()
                .into(),
            indices: self.indices.get(part.indices()).unwrap_or_default().into(),
            morphs: self.morph_deltas[part.morph_deltas()].into(),
        };
        if self.is_compressed() {
            self.decompress(index, data)
        } else {
            Ok(data)
        }
    }

    #[cfg(feature = "compress")]
    fn decompress(
        &self,
        index: usize,
        mut data: PartData<'a>,
    ) -> Result<PartData<'a>, FormatError> {
        let row = self.compressed_parts[index];
        let mut rest = &self.compressed_geometry[row.offset as usize..];
        let streams = row
            .sizes
            .map(|size| rest.split_off(..size as usize).unwrap_or_default());
        let decoded = crate::compress::decode(streams, &mut data).is_some();
        crate::error::require(
            decoded,
            "part",
            index,
            "its compressed geometry does not decode",
        )?;
        Ok(data)
    }

    #[cfg(not(feature = "compress"))]
    fn decompress(&self, _: usize, _: PartData<'a>) -> Result<PartData<'a>, FormatError> {
        Err(FormatError::CompressionDisabled)
    }
}
