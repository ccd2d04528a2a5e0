//! From one glTF primitive to an indexed list with float attributes.

use std::collections::BTreeSet;

use gltf::json::mesh::{
    LINE_LOOP, LINE_STRIP, LINES, POINTS, TRIANGLE_FAN, TRIANGLE_STRIP, TRIANGLES,
};
use rayon::prelude::*;
use wsg_formats::{Geometry, Influences, TargetDeltas, Topology};

use super::{
    accessor::Elements,
    buffers::Source,
    draco::DracoMesh,
    extension,
    influences::{self, InfluenceSet, Reduction},
    lookup,
    materials::Binding,
};
use crate::{
    error::{Fault, Within, bail, ensure},
    schema::{Attributes, Int, Primitive, extension::DRACO},
};

/// What a primitive holds that the bake does not keep as it is.
#[derive(Default)]
pub(super) struct Remarks {
    /// Phrases that follow the names of the meshes in a warning.
    pub findings: BTreeSet<String>,
    pub reduction: Reduction,
}

/// What decoding a primitive will take, going by the counts that it declares.
pub(super) struct Size {
    pub vertices: usize,
    pub indices: usize,
    pub bytes_per_vertex: usize,
}

pub(super) fn size(source: &Source, primitive: &Primitive) -> Result<Size, Fault> {
    let count = |accessor: Option<Int>| {
        accessor
            .map(|index| source.declared_count(index))
            .transpose()
    };
    let vertices = count(primitive.attributes.get("POSITION").copied())?.unwrap_or(0);
    let indices = count(primitive.indices)?.unwrap_or(vertices);
    let growth = match mode(primitive) {
        LINE_LOOP | LINE_STRIP => 2,
        TRIANGLE_STRIP | TRIANGLE_FAN => 3,
        _ => 1,
    };
    Ok(Size {
        vertices: vertices.min(indices),
        indices: indices * growth,
        bytes_per_vertex: bytes_per_vertex(primitive),
    })
}

fn bytes_per_vertex(primitive: &Primitive) -> usize {
    let deltas: usize = primitive
        .targets
        .iter()
        .map(|target| target.len().max(1))
        .sum();
    primitive.attributes.len() * size_of::<[f32; 4]>() + deltas * size_of::<[f32; 3]>()
}

fn mode(primitive: &Primitive) -> u32 {
    primitive
        .mode
        .map_or(TRIANGLES, |Int(mode)| mode.try_into().unwrap_or(u32::MAX))
}

/// The primitive's geometry, unless it draws nothing.
pub(super) fn read(
    source: &Source,
    primitive: &Primitive,
    binding: Binding,
    remarks: &mut Remarks,
) -> Result<Option<Geometry>, Fault> {
    let draco = extension(&primitive.extensions, DRACO)?;
    let draco = draco
        .map(|draco| DracoMesh::decode(source, &draco))
        .transpose()?;
    let mut reader = Reader {
        source,
        attributes: &primitive.attributes,
        draco: draco.as_ref(),
        count: 0,
        chosen: None,
    };
    let Some(positions) = reader.whole("POSITION").within(|| "POSITION")? else {
        remarks
            .findings
            .insert("a primitive with no positions is left out".into());
        return Ok(None);
    };
    reader.count = positions.count;
    if reader.draco.is_some() {
        // Its accessors' counts need not be those of the stream.
        let declared = size(source, primitive)?.vertices;
        source.budget.charge(
            reader.count.saturating_sub(declared),
            bytes_per_vertex(primitive),
        )?;
    }

    let indices = reader.indices(primitive.indices).within(|| "indices")?;
    let (topology, mut indices) = to_list(mode(primitive), indices)?;
    let spare = indices.len() % topology.corners();
    if spare != 0 {
        indices.truncate(indices.len() - spare);
        remarks
            .findings
            .insert("an unfinished triangle or line is left out".into());
    }
    if indices.is_empty() {
        return Ok(None);
    }
    // Many primitives may each use a few vertices of one large accessor.
    if indices.len() < reader.count {
        reader.chosen = Some(compact(&mut indices));
    }

    let uv_names = binding.uv_sets.map(|set| format!("TEXCOORD_{set}"));
    let mut geometry = Geometry {
        topology,
        material: binding.material,
        positions: reader.floats("POSITION")?,
        normals: reader.floats("NORMAL")?,
        uvs: [reader.floats(&uv_names[0])?, reader.floats(&uv_names[1])?],
        colors: reader.colors().within(|| "COLOR_0")?,
        influences: reader.influences(&mut remarks.reduction)?,
        indices,
        ..Geometry::default()
    };
    if !geometry.normals.is_empty() {
        geometry.tangents = reader.floats("TANGENT")?;
    }
    repair(&mut geometry, remarks);
    for (index, target) in primitive.targets.iter().enumerate() {
        let deltas = reader.deltas(target, &geometry);
        geometry
            .targets
            .push(deltas.within(|| format!("morph target {index}"))?);
    }
    note_unread(primitive, &uv_names, remarks);
    Ok(Some(geometry))
}

/// Reads the attributes of the vertices that a primitive uses.
#[derive(Clone)]
struct Reader<'a> {
    source: &'a Source<'a>,
    attributes: &'a Attributes,
    draco: Option<&'a DracoMesh>,
    count: usize,
    chosen: Option<Vec<u32>>,
}

impl Reader<'_> {
    fn whole(&self, name: &str) -> Result<Option<Elements<'_>>, Fault> {
        let Some(&index) = self.attributes.get(name) else {
            return Ok(None);
        };
        let normalized = lookup(&self.source.root.accessors, Some(index), "accessor")?.normalized;
        match self
            .draco
            .and_then(|draco| draco.attribute(name, normalized))
        {
            Some(elements) => Ok(Some(elements)),
            None => self.source.accessor(Some(index)).map(Some),
        }
    }

    fn used(&self, name: &str) -> Result<Option<Elements<'_>>, Fault> {
        let Some(elements) = self.whole(name)? else {
            return Ok(None);
        };
        let elements = elements.first(self.count)?;
        Ok(Some(
            self.chosen
                .as_ref()
                .map_or(elements, |chosen| elements.at(chosen)),
        ))
    }

    /// Empty if the primitive lacks the attribute.
    fn floats<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>, Fault> {
        let read = |elements: Option<Elements>| elements.map_or(Ok(Vec::new()), |all| all.floats());
        self.used(name).and_then(read).within(|| name)
    }

    fn indices(&self, accessor: Option<Int>) -> Result<Vec<u32>, Fault> {
        let count = self.count;
        let indices = match (self.draco, accessor) {
            (Some(draco), _) if !draco.indices.is_empty() => draco.indices.clone(),
            (None, Some(_)) => self
                .source
                .accessor(accessor)?
                .integers::<1>()?
                .into_flattened(),
            _ => return Ok((0..count as u32).collect()),
        };
        let highest = |piece: &[u32]| piece.iter().fold(0, |highest, &index| index.max(highest));
        match indices.par_chunks(1 << 18).map(highest).max() {
            Some(index) if index as usize >= count => {
                bail!("index {index} is out of range for {count} vertices; export the model again")
            }
            _ => Ok(indices),
        }
    }

    fn colors(&self) -> Result<Vec<[f32; 4]>, Fault> {
        match self.used("COLOR_0")?.map(Elements::fractions) {
            None => Ok(Vec::new()),
            Some(rgb) if rgb.width == 3 => Ok(rgb
                .floats()?
                .into_iter()
                .map(|[r, g, b]| [r, g, b, 1.0])
                .collect()),
            Some(rgba) => rgba.floats(),
        }
    }

    fn influences(&self, lost: &mut Reduction) -> Result<Vec<Influences>, Fault> {
        let mut sets = Vec::new();
        loop {
            let [joint_name, weight_name] =
                ["JOINTS", "WEIGHTS"].map(|kind| format!("{kind}_{}", sets.len()));
            let Some(joints) = self.used(&joint_name).within(|| &joint_name)? else {
                return influences::best_four(&sets, lost);
            };
            let weights = self.floats(&weight_name)?;
            ensure!(
                !weights.is_empty(),
                "it has {joint_name} but no {weight_name}; export the model again"
            );
            let joints = joints.integers().within(|| &joint_name)?;
            sets.push(InfluenceSet { joints, weights });
        }
    }

    fn deltas(&self, target: &Attributes, base: &Geometry) -> Result<TargetDeltas, Fault> {
        let reader = Reader {
            attributes: target,
            draco: None,
            ..self.clone()
        };
        let read = |name, absent: bool| {
            if absent {
                Ok(Vec::new())
            } else {
                reader.floats(name)
            }
        };
        Ok(TargetDeltas {
            positions: read("POSITION", false)?,
            normals: read("NORMAL", base.normals.is_empty())?,
            tangents: read("TANGENT", base.tangents.is_empty())?,
        })
    }
}

fn to_list(mode: u32, indices: Vec<u32>) -> Result<(Topology, Vec<u32>), Fault> {
    let pairs = || indices.array_windows::<2>().copied();
    Ok(match mode {
        POINTS => (Topology::Points, indices),
        LINES => (Topology::Lines, indices),
        TRIANGLES => (Topology::Triangles, indices),
        LINE_STRIP => (Topology::Lines, pairs().flatten().collect()),
        LINE_LOOP => {
            let closing = (indices.len() > 2).then(|| [indices[indices.len() - 1], indices[0]]);
            (Topology::Lines, pairs().chain(closing).flatten().collect())
        }
        TRIANGLE_STRIP => {
            let wind = |(i, &[a, b, c]): (usize, &[u32; 3])| {
                if i % 2 == 0 { [a, b, c] } else { [a, c, b] }
            };
            (
                Topology::Triangles,
                indices.array_windows().enumerate().flat_map(wind).collect(),
            )
        }
        TRIANGLE_FAN => (
            Topology::Triangles,
            pairs()
                .skip(1)
                .flat_map(|[a, b]| [a, b, indices[0]])
                .collect(),
        ),
        _ => bail!("{mode} is not a primitive mode; export the model again"),
    })
}

/// The vertices that `indices` use, which then index that list.
fn compact(indices: &mut [u32]) -> Vec<u32> {
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    used
}

/// Exporters write NaN where a triangle has no area, and viewers show such files. Normals become
/// zero and tangents are dropped, so that the bake makes them anew.
fn repair(geometry: &mut Geometry, remarks: &mut Remarks) {
    fn broken<const N: usize>(values: &[[f32; N]]) -> bool {
        !values
            .as_flattened()
            .iter()
            .fold(true, |finite, value| finite & value.is_finite())
    }
    fn clear<const N: usize>(values: &mut [[f32; N]]) -> bool {
        let any = broken(values);
        if any {
            values
                .iter_mut()
                .filter(|value| broken(&[**value]))
                .for_each(|value| *value = [0.0; N]);
        }
        any
    }
    let [first_uvs, second_uvs] = &mut geometry.uvs;
    let mut repaired = clear(&mut geometry.normals) | clear(first_uvs) | clear(second_uvs);
    if broken(&geometry.tangents) {
        (geometry.tangents, repaired) = (Vec::new(), true);
    }
    if repaired {
        remarks
            .findings
            .insert("normals, tangents or UVs that are not finite are replaced".into());
    }
}

fn note_unread(primitive: &Primitive, uv_names: &[String], remarks: &mut Remarks) {
    let is_morphed = |name: &&String| matches!(name.as_str(), "POSITION" | "NORMAL" | "TANGENT");
    let is_read = |name: &&String| {
        is_morphed(name)
            || *name == "COLOR_0"
            || uv_names.contains(name)
            || name.starts_with("JOINTS_")
            || name.starts_with("WEIGHTS_")
    };
    for name in primitive.attributes.keys().filter(|name| !is_read(name)) {
        remarks
            .findings
            .insert(format!("the attribute {name:?} is left out"));
    }
    let morphed = primitive.targets.iter().flat_map(Attributes::keys);
    for name in morphed.filter(|name| !is_morphed(name)) {
        remarks
            .findings
            .insert(format!("the morphing of {name:?} is left out"));
    }
}
