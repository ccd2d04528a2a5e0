//! A part: as much of a primitive as 16-bit indices reach, in the form that the GPU takes.

use std::{borrow::Cow, ops::Range};

use bytemuck::{Pod, Zeroable};

use crate::{
    Attributes, Geometry, Influences, NONE, TargetDeltas, Topology, VertexLayout, span,
    vertex::unpack_influences,
};

/// The most vertices in a part. Index 65,535 is left out, since it restarts strips on some GPUs.
pub const MAX_PART_VERTICES: usize = 65_535;

/// One draw's worth of a level. Offsets and counts are in elements of their streams, in which
/// parts follow one another in table order.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    /// The first position.
    pub vertex_offset: u32,
    /// The number of vertices.
    pub vertex_count: u32,
    /// The first index. It is even: a part with an odd count is followed by a zero.
    pub index_offset: u32,
    /// The number of indices, which count from the part's first vertex.
    pub index_count: u32,
    /// The first attribute word.
    pub attribute_offset: u32,
    /// The first [`MorphDelta`].
    pub morph_offset: u32,
    /// The number of [`MorphDelta`]s.
    pub morph_count: u32,
    /// Which of its level's primitives this is a part of.
    pub primitive: u32,
    /// An index into the materials, or [`NONE`] for the default material.
    pub material: u32,
    /// A [`Topology`].
    pub topology: u32,
    /// How the attribute words are packed.
    pub layout: VertexLayout,
}

impl Part {
    /// What the indices list.
    pub fn topology(&self) -> Topology {
        Topology::from_code(self.topology).unwrap_or_default()
    }

    /// The number of triangles, which is zero for points and lines.
    pub fn triangle_count(&self) -> u32 {
        if self.topology() == Topology::Triangles {
            self.index_count / 3
        } else {
            0
        }
    }

    /// Its range in the position stream.
    pub fn vertices(&self) -> Range<usize> {
        span(self.vertex_offset, self.vertex_count)
    }

    /// Its range in the index stream.
    pub fn indices(&self) -> Range<usize> {
        span(self.index_offset, self.index_count)
    }

    /// Its range in the attribute stream.
    pub fn attribute_words(&self) -> Range<usize> {
        let first = self.attribute_offset as usize;
        first..first + self.vertex_count as usize * self.layout.attributes.stride()
    }

    /// Its range in the morph stream.
    pub fn morph_deltas(&self) -> Range<usize> {
        span(self.morph_offset, self.morph_count)
    }
}

/// What one morph target adds to one vertex. Vertices that a target leaves alone have none.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct MorphDelta {
    /// An index into the mesh's targets.
    pub target: u32,
    /// Added to the position.
    pub position: [f32; 3],
    /// Added to the normal, in units of [`Self::DIRECTION_STEP`].
    pub normal: [i16; 3],
    /// Added to the tangent, in units of [`Self::DIRECTION_STEP`].
    pub tangent: [i16; 3],
}

impl MorphDelta {
    /// The unit of normal and tangent deltas.
    pub const DIRECTION_STEP: f32 = 1.0 / 16384.0;

    /// The deltas of `vertex` that are not zero, in order of target.
    pub fn of_vertex(targets: &[TargetDeltas], vertex: usize) -> impl Iterator<Item = Self> {
        let at = move |values: &[[f32; 3]]| values.get(vertex).copied().unwrap_or_default();
        let steps =
            |delta: [f32; 3]| delta.map(|value| (value / Self::DIRECTION_STEP).round() as i16);
        let delta = move |(target, deltas): (u32, &TargetDeltas)| Self {
            target,
            position: at(&deltas.positions).map(|value| value + 0.0),
            normal: steps(at(&deltas.normals)),
            tangent: steps(at(&deltas.tangents)),
        };
        (0..).zip(targets).map(delta).filter(|d| {
            *d != Self {
                target: d.target,
                ..Self::zeroed()
            }
        })
    }
}

/// A part with its contents, borrowed from a file or owned.
#[derive(Clone, Debug, PartialEq)]
pub struct PartData<'a> {
    /// The record. The writer sets its offsets.
    pub part: Part,
    /// One for each vertex.
    pub positions: Cow<'a, [[f32; 3]]>,
    /// A stride of words for each vertex.
    pub attributes: Cow<'a, [u32]>,
    /// Indices into the part's vertices.
    pub indices: Cow<'a, [u16]>,
    /// The morph deltas, vertex by vertex.
    pub morphs: Cow<'a, [MorphDelta]>,
}

impl PartData<'_> {
    /// Packs the listed `vertices` (at most [`MAX_PART_VERTICES`]) of a valid geometry, with
    /// `indices` into that list.
    pub fn pack(
        geometry: &Geometry,
        layout: VertexLayout,
        primitive: u32,
        vertices: &[u32],
        mut indices: Vec<u16>,
    ) -> PartData<'static> {
        let stride = layout.attributes.stride();
        let listed = vertices.iter().map(|&vertex| vertex as usize);
        let mut attributes = vec![0; vertices.len() * stride];
        layout.pack(geometry, listed.clone(), &mut attributes);
        let mut morphs = Vec::new();
        if layout.attributes.contains(Attributes::MORPH) {
            for (vertex, words) in listed.clone().zip(attributes.chunks_exact_mut(stride)) {
                let first = morphs.len();
                morphs.extend(MorphDelta::of_vertex(&geometry.targets, vertex));
                words[stride - 2..].copy_from_slice(&[first as u32, (morphs.len() - first) as u32]);
            }
        }
        if geometry.topology == Topology::Triangles {
            start_at_lowest_corner(&mut indices);
        }
        let part = Part {
            vertex_count: vertices.len() as u32,
            index_count: indices.len() as u32,
            morph_count: morphs.len() as u32,
            primitive,
            material: geometry.material,
            topology: geometry.topology as u32,
            layout,
            ..Part::zeroed()
        };
        PartData {
            part,
            positions: listed.map(|vertex| geometry.positions[vertex]).collect(),
            attributes: attributes.into(),
            indices: indices.into(),
            morphs: morphs.into(),
        }
    }

    /// Packs a valid geometry into as many parts as it needs. Triangles keep their order, and
    /// vertices come in order of first use.
    pub fn split(geometry: &Geometry, primitive: u32) -> Vec<PartData<'static>> {
        let layout = VertexLayout::of(geometry);
        let mut slots = vec![NONE; geometry.positions.len()];
        let mut rest = &geometry.indices[..];
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let corners = geometry.topology.corners();
            let (vertices, indices) = Self::take_part(&mut rest, corners, &mut slots);
            parts.push(Self::pack(geometry, layout, primitive, &vertices, indices));
        }
        parts
    }

    /// Takes as many whole elements of `corners` indices from `rest` as one part holds, and gives
    /// their vertices in order of first use, with indices into that list.
    ///
    /// `slots` is scratch space: a [`NONE`] for each vertex, before and after.
    pub fn take_part(rest: &mut &[u32], corners: usize, slots: &mut [u32]) -> (Vec<u32>, Vec<u16>) {
        let room = slots.len().min(MAX_PART_VERTICES);
        let mut vertices = vec![0; room + 1];
        let mut indices = Vec::new();
        let mut count = 0;
        while !rest.is_empty() {
            // However many of these indices are new vertices, they fit.
            let certain = if room == slots.len() {
                rest.len()
            } else {
                (room - count) / corners * corners
            };
            if certain == 0 {
                break;
            }
            let (batch, later) = rest.split_at(certain.min(rest.len()));
            indices.extend(batch.iter().map(|&vertex| {
                // No branch, since whether a vertex is new is hard to predict.
                let slot = slots[vertex as usize].min(count as u32);
                (slots[vertex as usize], vertices[count]) = (slot, vertex);
                count += usize::from(slot as usize == count);
                slot as u16
            }));
            *rest = later;
        }
        vertices.truncate(count);
        vertices
            .iter()
            .for_each(|&vertex| slots[vertex as usize] = NONE);
        (vertices, indices)
    }

    /// The part as floats, for a mesh with `target_count` morph targets.
    pub fn unpack(&self, target_count: usize) -> Geometry {
        let mut geometry = Geometry {
            topology: self.part.topology(),
            material: self.part.material,
            positions: self.positions.to_vec(),
            indices: self.indices.iter().map(|&index| u32::from(index)).collect(),
            ..Geometry::default()
        };
        self.part.layout.unpack(&self.attributes, &mut geometry);
        let still = || TargetDeltas {
            positions: vec![[0.0; 3]; geometry.positions.len()],
            normals: vec![[0.0; 3]; geometry.normals.len()],
            tangents: vec![[0.0; 3]; geometry.tangents.len()],
        };
        geometry.targets = (0..target_count).map(|_| still()).collect();
        for (vertex, range) in self.morph_ranges().enumerate() {
            for delta in &self.morphs[range] {
                let target = &mut geometry.targets[delta.target as usize];
                target.positions[vertex] = delta.position;
                for (values, steps) in [
                    (&mut target.normals, delta.normal),
                    (&mut target.tangents, delta.tangent),
                ] {
                    if let Some(value) = values.get_mut(vertex) {
                        *value = steps.map(|step| f32::from(step) * MorphDelta::DIRECTION_STEP);
                    }
                }
            }
        }
        geometry
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> PartData<'static> {
        PartData {
            part: self.part,
            positions: self.positions.into_owned().into(),
            attributes: self.attributes.into_owned().into(),
            indices: self.indices.into_owned().into(),
            morphs: self.morphs.into_owned().into(),
        }
    }

    pub(crate) fn influences(&self) -> impl Iterator<Item = Influences> {
        self.part
            .layout
            .words_from(Attributes::SKIN, &self.attributes)
            .map(unpack_influences)
    }

    pub(crate) fn morph_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.part
            .layout
            .words_from(Attributes::MORPH, &self.attributes)
            .map(|words| span(words[0], words[1]))
    }
}

/// Turns each triangle so that its lowest index is first. The index codec turns triangles as it
/// likes, and this is the one form to which they can be turned back.
pub(crate) fn start_at_lowest_corner(indices: &mut [u16]) {
    for triangle in indices.as_chunks_mut::<3>().0 {
        let [a, b, c] = triangle.map(u64::from);
        let lowest = (a << 32 | b << 16 | c)
            .min(b << 32 | c << 16 | a)
            .min(c << 32 | a << 16 | b);
        *triangle = [(lowest >> 32) as u16, (lowest >> 16) as u16, lowest as u16];
    }
}
