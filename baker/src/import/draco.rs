//! Primitives compressed with Draco.

use std::{collections::BTreeMap, panic::catch_unwind};

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};

use super::{
    accessor::{Component, Elements},
    buffers::Source,
};
use crate::{
    error::{Fault, Within, bail, fault},
    schema::extension::Draco,
};

/// A decoded primitive.
pub(super) struct DracoMesh {
    /// Empty for a point cloud.
    pub indices: Vec<u32>,
    attributes: BTreeMap<String, Attribute>,
}

struct Attribute {
    bytes: Vec<u8>,
    component: Component,
    width: usize,
}

impl DracoMesh {
    pub fn decode(source: &Source, draco: &Draco) -> Result<Self, Fault> {
        let (encoded, _) = source.view(draco.buffer_view)?;
        let room = source.budget.left();
        // The decoder's own tables take several times what it gives back.
        let limits = DecodeLimits::default()
            .with_max_points(room / 64)
            .with_max_faces(room / 64)
            .with_max_decoded_bytes(room);
        let decoded = catch_unwind(|| {
            let mut mesh = Mesh::new();
            let mut buffer = DecoderBuffer::new(encoded).with_limits(limits);
            MeshDecoder::new()
                .decode(&mut buffer, &mut mesh)
                .map(|()| mesh)
        });
        let mesh = match decoded {
            Ok(Ok(mesh)) => mesh,
            Ok(Err(error)) => bail!("its Draco data does not decode: {error}; compress it again"),
            Err(_) => return Err(corrupt()),
        };
        source
            .budget
            .charge(mesh.num_faces(), size_of::<[u32; 3]>())?;
        let mut attributes = BTreeMap::new();
        for (name, id) in &draco.attributes {
            let attribute = u32::try_from(id.0)
                .ok()
                .and_then(|id| mesh.attribute_by_unique_id(id));
            let attribute = attribute.ok_or_else(corrupt);
            let attribute =
                attribute.and_then(|values| by_point(source, values, mesh.num_points()));
            attributes.insert(name.clone(), attribute.within(|| name.escape_debug())?);
        }
        Ok(Self {
            indices: mesh
                .faces()
                .as_flattened()
                .iter()
                .map(|point| point.0)
                .collect(),
            attributes,
        })
    }

    pub fn attribute(&self, name: &str, normalized: bool) -> Option<Elements<'_>> {
        let Attribute {
            bytes,
            component,
            width,
        } = self.attributes.get(name)?;
        Some(Elements::packed(bytes, *component, *width, normalized))
    }
}

/// Draco lets points share an attribute's values; glTF has one for each vertex.
fn by_point(source: &Source, values: &PointAttribute, points: usize) -> Result<Attribute, Fault> {
    let width = usize::from(values.num_components());
    let component = match values.data_type() {
        _ if width == 0 => return Err(corrupt()),
        DataType::Int8 => Component::I8,
        DataType::Uint8 => Component::U8,
        DataType::Int16 => Component::I16,
        DataType::Uint16 => Component::U16,
        DataType::Int32 | DataType::Uint32 => Component::U32,
        DataType::Float32 => Component::F32,
        _ => return Err(corrupt()),
    };
    let size = component.size() * width;
    source.budget.charge(points, size)?;
    let mut bytes = Vec::with_capacity(points * size);
    for point in 0..points as u32 {
        let index = values.mapped_index(PointIndex(point)).0 as usize;
        let start = index.saturating_mul(values.byte_stride() as usize);
        let value = values
            .buffer()
            .data()
            .get(start..start.saturating_add(size));
        bytes.extend_from_slice(value.ok_or_else(corrupt)?);
    }
    Ok(Attribute {
        bytes,
        component,
        width,
    })
}

fn corrupt() -> Fault {
    fault!("its Draco data is corrupt; compress it again")
}
