//! Generates `samples/model.glb`, a lighthouse on a rock: `model OUT.glb`.

mod buildings;
mod island;
#[path = "../common/modelling.rs"]
mod modelling;

use serde_json::{Value, json};
use wsg_runtime::formats::Geometry;
use wsg_tests::Gltf;

const UNSIGNED_SHORT: u32 = 5123;
const CLAMP_TO_EDGE: u32 = 33071;

fn main() -> anyhow::Result<()> {
    let path = std::env::args_os().nth(1);
    let path = path.ok_or(anyhow::anyhow!(
        "give the file to write, such as samples/model.glb"
    ))?;
    let mut model = Model::default();
    island::add_to(&mut model);
    buildings::add_to(&mut model);
    let Model {
        mut gltf,
        primitives,
    } = model;
    let mesh = gltf.add(
        "meshes",
        json!({"name": "lighthouse", "primitives": primitives}),
    );
    gltf.place(json!({"name": "lighthouse", "mesh": mesh}));
    Ok(std::fs::write(path, gltf.to_glb())?)
}

/// One mesh, with a primitive for each material.
#[derive(Default)]
struct Model {
    gltf: Gltf,
    primitives: Vec<Value>,
}

impl Model {
    /// A material's reference to a new texture, which repeats across but not down.
    fn map(&mut self, file: &[u8]) -> Value {
        let index = self.gltf.texture(file);
        self.gltf.json["samplers"] = json!([{"wrapT": CLAMP_TO_EDGE}]);
        self.gltf.json["textures"][index]["sampler"] = 0.into();
        json!({"index": index})
    }

    fn add(&mut self, mut shape: Geometry, material: Value) {
        if material["pbrMetallicRoughness"]
            .get("baseColorTexture")
            .is_none()
        {
            shape.uvs[0].clear();
        }
        let indices: Vec<_> = shape.indices.drain(..).map(|n| [n as u16]).collect();
        shape.material = self.gltf.add("materials", material) as u32;
        let mut primitive = self.gltf.primitive(&shape);
        primitive["indices"] = self.gltf.accessor(UNSIGNED_SHORT, &indices).into();
        self.primitives.push(primitive);
    }
}

/// A material of one linear colour.
fn plain(name: &str, [r, g, b]: [f32; 3], metallic: f32, roughness: f32) -> Value {
    json!({"name": name, "pbrMetallicRoughness": {
        "baseColorFactor": [r, g, b, 1], "metallicFactor": metallic, "roughnessFactor": roughness,
    }})
}

/// A material with a colour map.
fn painted(name: &str, map: Value, roughness: f32) -> Value {
    let mut material = plain(name, [1.0; 3], 0.0, roughness);
    material["pbrMetallicRoughness"]["baseColorTexture"] = map;
    material
}
