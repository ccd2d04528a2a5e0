//! The recipe as a whole program: read, remap, simplify, order and write, on one thread.

use std::{fs::File, io::Write, path::Path};

use wsg_formats::Geometry;
use wsg_tests::recipe;

/// The triangle primitives of a plain glTF, as the `gltf` crate reads them.
pub fn read(path: &Path) -> Result<Vec<Geometry>, gltf::Error> {
    let gltf::Gltf { document, blob } = gltf::Gltf::open(path)?;
    let buffers = gltf::import_buffers(&document, path.parent(), blob)?;
    let read = |primitive: gltf::Primitive| {
        let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
        let positions: Vec<[f32; 3]> = reader.read_positions()?.collect();
        let all = || (0..positions.len() as u32).collect();
        Some(Geometry {
            normals: reader
                .read_normals()
                .map(Iterator::collect)
                .unwrap_or_default(),
            uvs: [
                reader
                    .read_tex_coords(0)
                    .map(|uvs| uvs.into_f32().collect())
                    .unwrap_or_default(),
                Vec::new(),
            ],
            indices: reader
                .read_indices()
                .map_or_else(all, |indices| indices.into_u32().collect()),
            positions,
            ..Geometry::default()
        })
    };
    let primitives = document.meshes().flat_map(|mesh| mesh.primitives());
    Ok(primitives
        .filter(|primitive| primitive.mode() == gltf::mesh::Mode::Triangles)
        .filter_map(read)
        .collect())
}

/// Bakes `input` to `output`: each primitive's vertices, then the indices of its four levels.
pub fn run(input: &Path, output: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let mut bytes: Vec<u8> = Vec::new();
    for geometry in read(input)? {
        let geometry = recipe::remap(&geometry);
        let mut indices = recipe::levels(&geometry).concat();
        let vertices: Vec<u32> = (0..geometry.positions.len() as u32).collect();
        let order = meshopt::optimize_vertex_fetch(&mut indices, &vertices);
        let Geometry {
            positions,
            normals,
            uvs,
            indices,
            ..
        } = geometry.select(&order, indices);
        for floats in [
            positions.as_flattened(),
            normals.as_flattened(),
            uvs[0].as_flattened(),
        ] {
            bytes.extend(bytemuck::cast_slice::<_, u8>(floats));
        }
        bytes.extend(bytemuck::cast_slice::<_, u8>(&indices));
    }
    Ok(File::create(output)?.write_all(&bytes)?)
}
