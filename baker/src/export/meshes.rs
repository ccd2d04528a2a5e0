//! One level of each mesh, as float attributes.

use std::collections::HashMap;

use gltf::json::mesh::{LINES, POINTS, TRIANGLES};
use rayon::prelude::*;
use wsg_formats::{FormatError, Geometry, Label, Mesh, NONE, Slot, Topology};

use super::{
    Exporter,
    binary::{Purpose, too_large},
    labelled, unless,
};
use crate::{
    Error,
    schema::{self, Attributes, Int, Primitive},
};

/// What became of a mesh.
#[derive(Clone, Copy)]
pub(super) struct Exported {
    pub index: Int,
    /// Whether all its primitives have joints.
    pub is_skinned: bool,
}

impl Exporter<'_> {
    /// Nothing for a mesh with no primitives, which glTF does not allow.
    pub fn meshes(&mut self, level: usize) -> Result<Vec<Option<Exported>>, Error> {
        let (file, metadata) = (self.file, self.metadata);
        self.check_size(level)?;
        let unpack = |mesh: &Mesh| {
            let data = file.level_data(mesh.level_or_coarsest(level))?;
            let origins = data.primitives().map(|parts| parts[0].part.primitive);
            Ok(origins
                .zip(data.unpack(mesh.target_count as usize))
                .collect())
        };
        let unpacked: Result<Vec<Vec<(u32, Geometry)>>, FormatError> =
            file.meshes().par_iter().map(unpack).collect();
        let labels = metadata
            .primitives
            .iter()
            .map(|(mesh, primitive, label)| ((*mesh, *primitive), label));
        let labels: HashMap<(u32, u32), &Label> = labels.collect();

        let mut exported = Vec::new();
        for (index, primitives) in unpacked?.into_iter().enumerate() {
            exported.push((!primitives.is_empty()).then(|| {
                Exported {
                    index: Int(self.root.meshes.len()),
                    is_skinned: primitives
                        .iter()
                        .all(|(_, geometry)| !geometry.influences.is_empty()),
                }
            }));
            let targets = &file.morph_targets()[file.meshes()[index].targets()];
            let mut mesh = labelled(schema::Mesh::default(), metadata.meshes.get(index));
            mesh.weights = targets.iter().map(|target| target.weight).collect();
            for (origin, geometry) in primitives {
                let label = labels.get(&(index as u32, origin)).copied();
                mesh.primitives.push(Primitive {
                    name: None,
                    ..labelled(self.primitive(geometry), label)
                });
            }
            self.root
                .meshes
                .extend((!mesh.primitives.is_empty()).then_some(mesh));
        }
        Ok(exported)
    }

    /// Morph targets are sparse in the baked file and dense in the export, so it can be far larger.
    fn check_size(&self, level: usize) -> Result<(), Error> {
        let vectors = |mesh: &Mesh| {
            self.file
                .vertex_count(mesh.level_or_coarsest(level))
                .saturating_mul(u64::from(mesh.target_count) + 1)
        };
        let vectors = self
            .file
            .meshes()
            .iter()
            .map(vectors)
            .fold(0, u64::saturating_add);
        match vectors <= u64::from(u32::MAX) / size_of::<[f32; 3]>() as u64 {
            true => Ok(()),
            false => Err(too_large().into()),
        }
    }

    fn primitive(&mut self, mut geometry: Geometry) -> Primitive {
        // glTF wants every UV set that the material reads, and no gap before one.
        let material = self.file.materials().get(geometry.material as usize);
        let maps = Slot::ALL
            .into_iter()
            .filter_map(|slot| material?.texture(slot));
        let present = geometry.uvs.iter().rposition(|uvs| !uvs.is_empty());
        let set_count = maps
            .map(|map| map.uv_set as usize)
            .chain(present)
            .max()
            .map_or(0, |last| last + 1);
        for uvs in &mut geometry.uvs[..set_count] {
            uvs.resize(geometry.positions.len(), [0.0; 2]);
        }

        let mut attributes = Attributes::new();
        self.attribute(&mut attributes, "POSITION", &geometry.positions);
        self.attribute(&mut attributes, "NORMAL", &geometry.normals);
        self.attribute(&mut attributes, "TANGENT", &geometry.tangents);
        self.attribute(&mut attributes, "TEXCOORD_0", &geometry.uvs[0]);
        self.attribute(&mut attributes, "TEXCOORD_1", &geometry.uvs[1]);
        self.attribute(&mut attributes, "COLOR_0", &geometry.colors);
        let (joints, weights): (Vec<_>, Vec<_>) = geometry
            .influences
            .iter()
            .map(|vertex| (vertex.joints, vertex.weights))
            .unzip();
        self.attribute(&mut attributes, "JOINTS_0", &joints);
        self.attribute(&mut attributes, "WEIGHTS_0", &weights);

        let mut targets = Vec::new();
        for deltas in &geometry.targets {
            let mut target = Attributes::new();
            self.attribute(&mut target, "POSITION", &deltas.positions);
            for (name, values) in [("NORMAL", &deltas.normals), ("TANGENT", &deltas.tangents)] {
                if values.iter().any(|&delta| delta != [0.0; 3]) {
                    self.attribute(&mut target, name, values);
                }
            }
            targets.push(target);
        }
        let mode = match geometry.topology {
            Topology::Triangles => TRIANGLES,
            Topology::Lines => LINES,
            Topology::Points => POINTS,
        };
        Primitive {
            attributes,
            indices: Some(
                self.binary
                    .accessor(geometry.indices.as_chunks::<1>().0, Purpose::Indices),
            ),
            material: unless(geometry.material, NONE).map(Int::from),
            mode: unless(mode, TRIANGLES).map(Int::from),
            targets,
            ..Primitive::default()
        }
    }

    fn attribute<T: super::binary::Component, const N: usize>(
        &mut self,
        to: &mut Attributes,
        name: &str,
        values: &[[T; N]],
    ) {
        if !values.is_empty() {
            let purpose = if name == "POSITION" {
                Purpose::Positions
            } else {
                Purpose::Attribute
            };
            to.insert(name.into(), self.binary.accessor(values, purpose));
        }
    }
}
