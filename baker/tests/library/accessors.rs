//! Every form of accessor and every primitive mode.

use serde_json::{Value, json};
use wsg_formats::{Geometry, Topology};
use wsg_tests::{Gltf, models, shapes};

use crate::{assert_says, first_primitive, import};

fn with_primitive(build: impl FnOnce(&mut Gltf) -> Value) -> Gltf {
    let mut gltf = Gltf::default();
    let primitive = build(&mut gltf);
    gltf.add("meshes", json!({"primitives": [primitive]}));
    gltf.place(json!({"mesh": 0}));
    gltf
}

fn point(accessor: impl FnOnce(&mut Gltf) -> usize, normalized: bool) -> [f32; 3] {
    let mut gltf =
        with_primitive(|gltf| json!({"mode": 0, "attributes": {"POSITION": accessor(gltf)}}));
    gltf.json["accessors"][0]["normalized"] = normalized.into();
    first_primitive(&gltf).positions[0]
}

#[test]
fn float_attributes_arrive_as_they_are() {
    let mut source = shapes::terrain(200);
    source.uvs[1] = source.uvs[0]
        .iter()
        .map(|uv| [uv[1] * 9.0, -uv[0]])
        .collect();
    source.colors = source.uvs[0]
        .iter()
        .map(|uv| [uv[0], uv[1], 0.5, 0.25])
        .collect();
    source.tangents = vec![[1.0, 0.0, 0.0, -1.0]; source.positions.len()];
    assert!(first_primitive(&Gltf::of(&source)) == source);
}

#[test]
fn integers_are_scaled_only_when_normalised() {
    assert_eq!(
        point(|g| g.accessor(5120, &[[127i8, -128, 0]]), true),
        [1.0, -1.0, 0.0]
    );
    assert_eq!(
        point(|g| g.accessor(5121, &[[255u8, 51, 0]]), true),
        [1.0, 0.2, 0.0]
    );
    assert_eq!(
        point(|g| g.accessor(5122, &[[32767i16, -32768, -32767]]), true),
        [1.0, -1.0, -1.0]
    );
    assert_eq!(
        point(|g| g.accessor(5123, &[[65535u16, 13107, 0]]), true),
        [1.0, 0.2, 0.0]
    );
    assert_eq!(
        point(|g| g.accessor(5122, &[[300i16, -7, 0]]), false),
        [300.0, -7.0, 0.0]
    );
    assert_eq!(
        point(|g| g.accessor(5125, &[[70_000u32, 1, 0]]), false),
        [70_000.0, 1.0, 0.0]
    );
}

#[test]
fn interleaved_and_unaligned_elements_are_read() {
    let gltf = with_primitive(|gltf| {
        let vertex =
            |x: f32, red: u8| [bytemuck::bytes_of(&[x, 2.0, 3.0]), &[red, 0, 255]].concat();
        let view = gltf.view(&[vec![9], vertex(1.0, 255), vertex(4.0, 0)].concat());
        gltf.json["bufferViews"][view]["byteStride"] = 15.into();
        let accessor = |offset, component| json!({"bufferView": view, "byteOffset": offset, "componentType": component, "type": "VEC3", "count": 2});
        let [position, color] =
            [accessor(1, 5126), accessor(13, 5121)].map(|accessor| gltf.add("accessors", accessor));
        json!({"mode": 1, "attributes": {"POSITION": position, "COLOR_0": color}})
    });
    let line = first_primitive(&gltf);
    assert_eq!(line.positions, [[1.0, 2.0, 3.0], [4.0, 2.0, 3.0]]);
    assert_eq!(line.colors, [[1.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
}

#[test]
fn sparse_values_replace_the_view_or_zeros() {
    for (has_view, rest) in [(true, [1.0; 3]), (false, [0.0; 3])] {
        let gltf = with_primitive(|gltf| {
            gltf.floats(&[[1.0; 3]; 3]);
            let (indices, values) = (gltf.view(&[2u8, 0]), gltf.view(&[[5.0f32; 3], [7.0; 3]]));
            let accessor = &mut gltf.json["accessors"][0];
            accessor["sparse"] = json!({"count": 2, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
            if !has_view {
                accessor.as_object_mut().unwrap().remove("bufferView");
            }
            json!({"attributes": {"POSITION": 0}})
        });
        assert_eq!(first_primitive(&gltf).positions, [[7.0; 3], rest, [5.0; 3]]);
    }
}

#[test]
fn indices_may_have_any_component_type() {
    let forms: [fn(&mut Gltf) -> usize; 3] = [
        |gltf| gltf.accessor(5121, &[[2u8], [0], [1]]),
        |gltf| gltf.accessor(5123, &[[2u16], [0], [1]]),
        |gltf| gltf.accessor(5126, &[[2f32], [0.0], [1.0]]),
    ];
    for form in forms {
        let gltf = with_primitive(
            |gltf| json!({"attributes": {"POSITION": gltf.floats(&[[0.0; 3]; 3])}, "indices": form(gltf)}),
        );
        assert_eq!(first_primitive(&gltf).indices, [2, 0, 1]);
    }
}

#[test]
fn strips_loops_and_fans_become_lists() {
    for (mode, topology, indices) in [
        (0, Topology::Points, &[0, 1, 2, 3][..]),
        (1, Topology::Lines, &[0, 1, 2, 3]),
        (2, Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (3, Topology::Lines, &[0, 1, 1, 2, 2, 3]),
        (4, Topology::Triangles, &[0, 1, 2]),
        (5, Topology::Triangles, &[0, 1, 2, 1, 3, 2]),
        (6, Topology::Triangles, &[1, 2, 0, 2, 3, 0]),
    ] {
        let gltf = with_primitive(
            |gltf| json!({"mode": mode, "attributes": {"POSITION": gltf.floats(&[[0.0; 3]; 4])}}),
        );
        let geometry = first_primitive(&gltf);
        assert_eq!(
            (geometry.topology, &geometry.indices[..]),
            (topology, indices),
            "mode {mode}"
        );
    }
}

#[test]
fn a_primitive_takes_only_its_own_vertices_from_a_shared_accessor() {
    let model = import(&models::shared_accessors(20));
    let terrain = shapes::terrain(20);
    assert_eq!(model.meshes.len(), 20);
    for (mesh, row) in model.meshes.iter().zip(terrain.indices.chunks(120)) {
        assert_eq!(mesh.primitives[0].positions.len(), 42);
        assert_eq!(
            shapes::soup(&mesh.primitives[0]),
            terrain.select(row, (0..120).collect())
        );
    }
}

#[test]
fn what_is_repaired_or_left_out_is_named() {
    let mut source = Geometry {
        tangents: vec![[f32::NAN; 4]; 4],
        ..shapes::square(1)
    };
    source.normals[1][0] = f32::NAN;
    let mut gltf = Gltf::of(&source);
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["_BATCHID"] = 0.into();
    let model = import(&gltf);
    let square = &model.meshes[0].primitives[0];
    assert_eq!((square.normals[1], square.tangents.len()), ([0.0; 3], 0));
    assert_says(
        model.warnings.join("\n"),
        &["\"mesh\"", "not finite", "_BATCHID"],
    );
}
