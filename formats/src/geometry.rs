//! A primitive as plain floats: what packing takes and unpacking gives.

use bytemuck::{Pod, Zeroable};

use crate::NONE;

crate::coded_enum! {
    /// What the indices list.
    Topology {
        /// Three indices each, counter-clockwise from the front.
        #[default]
        Triangles = 0,
        /// Two indices each.
        Lines = 1,
        /// One index each.
        Points = 2,
    }
}

impl Topology {
    /// Indices in one triangle, line or point.
    pub fn corners(self) -> usize {
        3 - self as usize
    }
}

/// The joints that move a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Influences {
    /// Indices into the skin's joints.
    pub joints: [u16; 4],
    /// Their shares, which sum to one.
    pub weights: [f32; 4],
}

/// What a morph target adds to each vertex at weight one. An empty array adds nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TargetDeltas {
    /// Added to positions.
    pub positions: Vec<[f32; 3]>,
    /// Added to normals.
    pub normals: Vec<[f32; 3]>,
    /// Added to tangents.
    pub tangents: Vec<[f32; 3]>,
}

/// An indexed primitive with one material. Each attribute is empty or has a value for every position.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// What the indices list.
    pub topology: Topology,
    /// An index into the materials, or [`NONE`] for the default material.
    pub material: u32,
    /// Positions in the mesh's space.
    pub positions: Vec<[f32; 3]>,
    /// Unit normals. Triangles without them are shaded flat.
    pub normals: Vec<[f32; 3]>,
    /// Unit tangents, with the bitangent's sign in `w`.
    pub tangents: Vec<[f32; 4]>,
    /// The two UV sets.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Linear RGBA, from 0 to 1.
    pub colors: Vec<[f32; 4]>,
    /// Skinning.
    pub influences: Vec<Influences>,
    /// Morph targets, in the mesh's order.
    pub targets: Vec<TargetDeltas>,
    /// Indices into the vertices.
    pub indices: Vec<u32>,
}

impl Default for Geometry {
    fn default() -> Self {
        Self {
            topology: Topology::Triangles,
            material: NONE,
            positions: Vec::new(),
            normals: Vec::new(),
            tangents: Vec::new(),
            uvs: Default::default(),
            colors: Vec::new(),
            influences: Vec::new(),
            targets: Vec::new(),
            indices: Vec::new(),
        }
    }
}

/// Why a [`Geometry`] cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GeometryError {
    /// An attribute is neither empty nor as long as the positions.
    #[error("there are {found} {attribute} for {vertices} vertices")]
    AttributeCount {
        /// The attribute's name.
        attribute: &'static str,
        /// Its length.
        found: usize,
        /// The number of positions.
        vertices: usize,
    },
    /// An attribute holds NaN or an infinity.
    #[error("the {0} hold a value that is not finite")]
    NotFinite(&'static str),
    /// The indices end partway through a triangle or line.
    #[error("{0} indices are not a whole number of {1:?}")]
    IndexCount(usize, Topology),
    /// An index is past the last vertex.
    #[error("index {index} is out of range for {vertices} vertices")]
    IndexRange {
        /// The largest index.
        index: u32,
        /// The number of positions.
        vertices: usize,
    },
}

impl Geometry {
    /// The number of triangles, which is zero for points and lines.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles {
            self.indices.len() / 3
        } else {
            0
        }
    }

    /// Checks lengths, index ranges and that every value is finite.
    pub fn validate(&self) -> Result<(), GeometryError> {
        let vertices = self.positions.len();
        let check = |attribute: &'static str, found: usize, values: &[f32]| {
            if found != 0 && found != vertices {
                Err(GeometryError::AttributeCount {
                    attribute,
                    found,
                    vertices,
                })
            } else if all_finite(values) {
                Ok(())
            } else {
                Err(GeometryError::NotFinite(attribute))
            }
        };
        check("positions", vertices, self.positions.as_flattened())?;
        check("normals", self.normals.len(), self.normals.as_flattened())?;
        check(
            "tangents",
            self.tangents.len(),
            self.tangents.as_flattened(),
        )?;
        self.uvs
            .iter()
            .try_for_each(|uvs| check("UVs", uvs.len(), uvs.as_flattened()))?;
        check("colours", self.colors.len(), self.colors.as_flattened())?;
        let weights: Vec<f32> = self
            .influences
            .iter()
            .flat_map(|vertex| vertex.weights)
            .collect();
        check("joint weights", self.influences.len(), &weights)?;
        for deltas in self
            .targets
            .iter()
            .flat_map(|t| [&t.positions, &t.normals, &t.tangents])
        {
            check("morph deltas", deltas.len(), deltas.as_flattened())?;
        }
        if !self.indices.len().is_multiple_of(self.topology.corners()) {
            return Err(GeometryError::IndexCount(self.indices.len(), self.topology));
        }
        match self.indices.iter().copied().max() {
            Some(index) if index as usize >= vertices => {
                Err(GeometryError::IndexRange { index, vertices })
            }
            _ => Ok(()),
        }
    }

    /// The listed vertices, in that order, with the given indices into that list.
    pub fn select(&self, vertices: &[u32], indices: Vec<u32>) -> Self {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            let wanted = if values.is_empty() { &[] } else { vertices };
            wanted
                .iter()
                .map(|&vertex| values[vertex as usize])
                .collect()
        }
        let target = |target: &TargetDeltas| TargetDeltas {
            positions: pick(&target.positions, vertices),
            normals: pick(&target.normals, vertices),
            tangents: pick(&target.tangents, vertices),
        };
        Self {
            topology: self.topology,
            material: self.material,
            positions: pick(&self.positions, vertices),
            normals: pick(&self.normals, vertices),
            tangents: pick(&self.tangents, vertices),
            uvs: self.uvs.each_ref().map(|uvs| pick(uvs, vertices)),
            colors: pick(&self.colors, vertices),
            influences: pick(&self.influences, vertices),
            targets: self.targets.iter().map(target).collect(),
            indices,
        }
    }

    /// Adds the vertices and indices of `other`, which has the same attributes.
    pub fn append(&mut self, other: &Self) {
        let base = self.positions.len() as u32;
        self.indices
            .extend(other.indices.iter().map(|index| index + base));
        self.positions.extend(&other.positions);
        self.normals.extend(&other.normals);
        self.tangents.extend(&other.tangents);
        self.uvs
            .iter_mut()
            .zip(&other.uvs)
            .for_each(|(ours, theirs)| ours.extend(theirs));
        self.colors.extend(&other.colors);
        self.influences.extend(&other.influences);
        for (ours, theirs) in self.targets.iter_mut().zip(&other.targets) {
            ours.positions.extend(&theirs.positions);
            ours.normals.extend(&theirs.normals);
            ours.tangents.extend(&theirs.tangents);
        }
    }
}

/// Has no early exit, so that it vectorises.
pub(crate) fn all_finite(values: &[f32]) -> bool {
    values
        .iter()
        .fold(true, |finite, value| finite & value.is_finite())
}
