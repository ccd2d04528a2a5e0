//! From an owned asset to the sections of a file.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};

use crate::{
    Channel, Clip, Encoded, Image, ImageData, Joint, Level, Material, Mesh, MeshData, Metadata,
    Node, Part, PartData, Provenance, Sampler, SectionKind as Kind, Skin, container::Pieces,
    metadata,
};

/// All that a file holds. Meshes and images may borrow from another file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asset<'a> {
    /// The meshes.
    pub meshes: Vec<MeshData<'a>>,
    /// The scene, parents first.
    pub nodes: Vec<Node>,
    /// The materials.
    pub materials: Vec<Material>,
    /// The samplers.
    pub samplers: Vec<Sampler>,
    /// The images.
    pub images: Vec<ImageData<'a>>,
    /// The skins.
    pub skins: Vec<Skin>,
    /// The joints of all skins.
    pub joints: Vec<Joint>,
    /// The animations.
    pub clips: Vec<Clip>,
    /// The channels of all clips.
    pub channels: Vec<Channel>,
    /// Node matrices, node weights and animation keys.
    pub floats: Vec<f32>,
    /// Names, extras, cameras and lights.
    pub metadata: Metadata,
    /// What it was baked from.
    pub provenance: Provenance,
}

impl Asset<'_> {
    /// Lays out a file whose geometry is the bytes that the GPU takes.
    pub fn encode(&self) -> Encoded<'_> {
        let padded = |data| {
            let PartData { indices, .. }: &PartData = data;
            [borrowed(indices), borrowed(&[0u16][..indices.len() % 2])]
        };
        self.encode_with(vec![
            (
                Kind::Positions,
                self.parts().map(|data| borrowed(&data.positions)).collect(),
            ),
            (
                Kind::Attributes,
                self.parts()
                    .map(|data| borrowed(&data.attributes))
                    .collect(),
            ),
            (Kind::Indices, self.parts().flat_map(padded).collect()),
        ])
    }

    /// Lays out a file whose geometry is in the meshopt codecs. It decodes to the same bytes.
    #[cfg(feature = "compress")]
    pub fn encode_compressed(&self) -> Encoded<'_> {
        let (rows, streams) = crate::compress::encode(&self.parts().collect::<Vec<_>>());
        self.encode_with(vec![
            (Kind::CompressedParts, owned(&rows)),
            (
                Kind::CompressedGeometry,
                streams.into_iter().map(Cow::Owned).collect(),
            ),
        ])
    }

    fn parts(&self) -> impl Iterator<Item = &PartData<'_>> {
        self.meshes
            .iter()
            .flat_map(|mesh| &mesh.levels)
            .flat_map(|level| &level.parts)
    }

    fn encode_with<'s>(&'s self, mut sections: Vec<(Kind, Pieces<'s>)>) -> Encoded<'s> {
        sections.extend([
            (Kind::Meshes, owned(&self.mesh_table())),
            (Kind::Parts, owned(&self.part_table())),
            (Kind::Nodes, vec![borrowed(&self.nodes)]),
            (Kind::Materials, vec![borrowed(&self.materials)]),
            (Kind::Samplers, vec![borrowed(&self.samplers)]),
            (Kind::Images, owned(&self.image_table())),
            (Kind::Skins, vec![borrowed(&self.skins)]),
            (Kind::Joints, vec![borrowed(&self.joints)]),
            (
                Kind::JointBounds,
                self.meshes
                    .iter()
                    .map(|mesh| borrowed(&mesh.joint_bounds))
                    .collect(),
            ),
            (
                Kind::MorphTargets,
                self.meshes
                    .iter()
                    .map(|mesh| borrowed(&mesh.targets))
                    .collect(),
            ),
            (Kind::Clips, vec![borrowed(&self.clips)]),
            (Kind::Channels, vec![borrowed(&self.channels)]),
            (Kind::Floats, vec![borrowed(&self.floats)]),
            (
                Kind::Metadata,
                vec![metadata::encode(&self.metadata).into()],
            ),
            (
                Kind::Provenance,
                vec![metadata::encode(&self.provenance).into()],
            ),
            (
                Kind::MorphDeltas,
                self.parts().map(|data| borrowed(&data.morphs)).collect(),
            ),
            (
                Kind::Texels,
                self.images
                    .iter()
                    .map(|data| borrowed(&data.texels))
                    .collect(),
            ),
        ]);
        Encoded::new(sections)
    }

    fn mesh_table(&self) -> Vec<Mesh> {
        let (mut parts, mut joints, mut targets) = (0, 0, 0);
        let record = |data: &MeshData| {
            let mut mesh = Mesh {
                aabb: data.aabb,
                sphere: data.sphere,
                level_count: data.levels.len() as u32,
                first_joint_bound: claim(&mut joints, data.joint_bounds.len()),
                joint_count: data.joint_bounds.len() as u32,
                first_target: claim(&mut targets, data.targets.len()),
                target_count: data.targets.len() as u32,
                ..Mesh::zeroed()
            };
            for (row, level) in mesh.level_table.iter_mut().zip(&data.levels) {
                let first_part = claim(&mut parts, level.parts.len());
                *row = Level {
                    error: level.error,
                    first_part,
                    part_count: level.parts.len() as u32,
                };
            }
            mesh
        };
        self.meshes.iter().map(record).collect()
    }

    fn part_table(&self) -> Vec<Part> {
        let (mut vertices, mut indices, mut words, mut morphs) = (0, 0, 0, 0);
        let record = |data: &PartData| Part {
            vertex_offset: claim(&mut vertices, data.positions.len()),
            index_offset: claim(&mut indices, data.indices.len().next_multiple_of(2)),
            attribute_offset: claim(&mut words, data.attributes.len()),
            morph_offset: claim(&mut morphs, data.morphs.len()),
            ..data.part
        };
        self.parts().map(record).collect()
    }

    fn image_table(&self) -> Vec<Image> {
        let mut end = 0;
        let record = |data: &ImageData| {
            let offset = end;
            end += data.texels.len() as u64;
            Image {
                offset,
                ..data.image
            }
        };
        self.images.iter().map(record).collect()
    }
}

/// Takes `count` elements from the end of a table, and gives the first.
fn claim(end: &mut usize, count: usize) -> u32 {
    let first = u32::try_from(*end).expect("a stream has under 2^32 elements");
    *end += count;
    first
}

fn borrowed<T: Pod>(records: &[T]) -> Cow<'_, [u8]> {
    Cow::Borrowed(bytemuck::cast_slice(records))
}

fn owned<T: Pod>(records: &[T]) -> Pieces<'static> {
    vec![Cow::Owned(bytemuck::cast_slice(records).to_vec())]
}
