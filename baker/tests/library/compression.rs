//! Compressed sources, and `--compress`.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, Mesh, MeshEncoder,
    PointAttribute,
};
use serde_json::json;
use wsg_bake::Options;
use wsg_formats::{BakedFile, Geometry};
use wsg_tests::{Gltf, features, shapes};

use crate::{assert_says, bake, bake_with, first_primitive, try_import};

/// The corners of each triangle, in an order that no codec changes.
fn triangles(geometry: &Geometry) -> Vec<[[[u32; 3]; 2]; 3]> {
    let corner = |index: u32| {
        [&geometry.positions, &geometry.normals]
            .map(|values| values[index as usize].map(f32::to_bits))
    };
    let turned = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(corner);
        [a, b, c].min([b, c, a]).min([c, a, b])
    };
    let mut triangles: Vec<_> = geometry.indices.as_chunks().0.iter().map(turned).collect();
    triangles.sort();
    triangles
}

fn meshopt_source(source: &Geometry, name: &str) -> Gltf {
    let mut gltf = Gltf::of(source);
    let count = source.positions.len();
    let streams = [
        (
            "ATTRIBUTES",
            12,
            count,
            meshopt::encode_vertex_buffer(&source.positions),
        ),
        (
            "ATTRIBUTES",
            12,
            count,
            meshopt::encode_vertex_buffer(&source.normals),
        ),
        (
            "TRIANGLES",
            4,
            source.indices.len(),
            meshopt::encode_index_buffer(&source.indices, count),
        ),
    ];
    let plain_size = std::mem::take(&mut gltf.binary).len();
    for (view, (mode, stride, count, bytes)) in streams.into_iter().enumerate() {
        let (bytes, view) = (bytes.unwrap(), &mut gltf.json["bufferViews"][view]);
        view["buffer"] = 1.into();
        view["extensions"][name] = json!({
            "buffer": 0, "byteOffset": gltf.binary.len(), "byteLength": bytes.len(),
            "mode": mode, "byteStride": stride, "count": count,
        });
        gltf.binary.extend(bytes);
    }
    let fallback = json!({"uri": "absent.bin", "byteLength": plain_size, "extensions": {name: {"fallback": true}}});
    gltf.json["buffers"] = json!([{"byteLength": gltf.binary.len()}, fallback]);
    gltf.json["extensionsRequired"] = json!([name]);
    gltf
}

fn draco_source(source: &Geometry) -> Gltf {
    let mut mesh = Mesh::new();
    mesh.set_num_points(source.positions.len());
    for (kind, values) in [
        (GeometryAttributeType::Position, &source.positions),
        (GeometryAttributeType::Normal, &source.normals),
    ] {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, 3, DataType::Float32, false, values.len());
        attribute
            .buffer_mut()
            .write(0, bytemuck::cast_slice(values));
        mesh.add_attribute(attribute);
    }
    mesh.set_num_faces(source.triangle_count());
    mesh.set_faces_from_flat_indices(&source.indices);
    let (mut encoder, mut encoded) = (MeshEncoder::new(), EncoderBuffer::new());
    encoder.set_mesh(mesh);
    encoder
        .encode(&EncoderOptions::new(), &mut encoded)
        .unwrap();

    let mut gltf = Gltf::of(source);
    gltf.binary.clear();
    for accessor in gltf.json["accessors"].as_array_mut().unwrap() {
        accessor.as_object_mut().unwrap().remove("bufferView");
    }
    let draco = json!({"bufferView": gltf.view(encoded.data()), "attributes": {"POSITION": 0, "NORMAL": 1}});
    gltf.json["meshes"][0]["primitives"][0]["extensions"]["KHR_draco_mesh_compression"] = draco;
    gltf
}

#[test]
fn meshopt_and_draco_give_the_plain_triangles() {
    let rock = shapes::rock(6);
    let meshopt = ["EXT_meshopt_compression", "KHR_meshopt_compression"]
        .map(|name| meshopt_source(&rock, name));
    for mut gltf in meshopt.into_iter().chain([draco_source(&rock)]) {
        assert!(triangles(&first_primitive(&gltf)) == triangles(&rock));
        gltf.binary[..16].fill(0xff);
        assert_says(
            try_import(&gltf).unwrap_err(),
            &["mesh 0", "compress it again"],
        );
    }
}

#[test]
fn meshopt_filters_apply_and_bad_settings_are_refused() {
    const NAME: &str = "EXT_meshopt_compression";
    // An exponent of -1 over a mantissa of 3.
    let encoded = Geometry {
        positions: vec![[f32::from_bits(0xff00_0003); 3]; 8],
        ..shapes::sphere(1)
    };
    let mut gltf = meshopt_source(&encoded, NAME);
    gltf.json["bufferViews"][0]["extensions"][NAME]["filter"] = "EXPONENTIAL".into();
    assert_eq!(first_primitive(&gltf).positions, [[1.5; 3]; 8]);

    for (field, value, phrase) in [
        ("filter", json!("OCTAHEDRAL"), "no filter"),
        ("byteStride", json!(6), "no mode"),
        ("count", json!(4_000_000_000u32), "the limit"),
    ] {
        let mut gltf = gltf.clone();
        gltf.json["bufferViews"][0]["extensions"][NAME][field] = value;
        assert_says(try_import(&gltf).unwrap_err(), &["buffer view 0", phrase]);
    }
}

#[test]
fn a_compressed_bake_decodes_to_the_plain_one() {
    let options = Options {
        compress: true,
        ..Options::default()
    };
    for (name, gltf) in features::all()
        .into_iter()
        .chain([("rock", Gltf::of(&shapes::rock(40)))])
    {
        let [plain, small] =
            [bake(&gltf), bake_with(&gltf, &options)].map(|baked| baked.encode().to_bytes());
        let [mut decoded, expected] =
            [&small, &plain].map(|bytes| BakedFile::parse(bytes).unwrap().to_asset().unwrap());
        decoded.provenance = expected.provenance;
        assert!(decoded.encode().to_bytes() == plain, "{name}");
        assert!(name != "rock" || small.len() * 10 < plain.len() * 7);
    }
}
