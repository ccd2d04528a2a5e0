//! A small glTF builder, and a reader of plain GLB that shares no code with the baker.

use std::{fs, path::Path};

use bytemuck::Pod;
use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use wsg_formats::{Geometry, Influences, NONE, TargetDeltas, Topology};

const TYPES: [(&str, usize); 5] = [
    ("SCALAR", 1),
    ("VEC2", 2),
    ("VEC3", 3),
    ("VEC4", 4),
    ("MAT4", 16),
];

/// A glTF with one buffer and one scene. Tests may change its JSON as they like.
#[derive(Clone, Debug, PartialEq)]
pub struct Gltf {
    /// All but the buffer's entry, which is added on writing.
    pub json: Value,
    /// The buffer.
    pub binary: Vec<u8>,
}

impl Default for Gltf {
    fn default() -> Self {
        Self {
            json: json!({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{}]}),
            binary: Vec::new(),
        }
    }
}

impl Gltf {
    /// One mesh called `mesh`, placed once at the origin.
    pub fn of(geometry: &Geometry) -> Self {
        let mut gltf = Self::default();
        let mesh = gltf.mesh("mesh", std::slice::from_ref(geometry));
        gltf.place(json!({"mesh": mesh}));
        gltf
    }

    /// Adds `object` to a top-level list, such as `materials`, and gives its index.
    pub fn add(&mut self, list: &str, object: Value) -> usize {
        push(&mut self.json[list], object)
    }

    /// Adds a node at the top of the scene.
    pub fn place(&mut self, node: Value) -> usize {
        let index = self.add("nodes", node);
        push(&mut self.json["scenes"][0]["nodes"], index.into());
        index
    }

    /// Adds a buffer view.
    pub fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": size_of_val(values)});
        self.binary.extend_from_slice(bytemuck::cast_slice(values));
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// Adds an accessor of `N` components with glTF's code `component`, in a view of its own.
    pub fn accessor<T: Pod, const N: usize>(&mut self, component: u32, values: &[[T; N]]) -> usize {
        let name = TYPES.iter().find(|row| row.1 == N).expect("a glTF type").0;
        let view = self.view(values);
        let accessor = json!({"bufferView": view, "componentType": component, "type": name, "count": values.len()});
        self.add("accessors", accessor)
    }

    /// Adds a float accessor, with its bounds.
    pub fn floats<const N: usize>(&mut self, values: &[[f32; N]]) -> usize {
        let index = self.accessor(5126, values);
        for (name, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let bound = (0..N).filter_map(|i| values.iter().map(|value| value[i]).reduce(pick));
            self.json["accessors"][index][name] = bound.collect();
        }
        index
    }

    /// Adds the accessors of `geometry`, and gives the primitive. With no indices it is a soup.
    pub fn primitive(&mut self, geometry: &Geometry) -> Value {
        let mut primitive = json!({"mode": MODES[geometry.topology as usize]});
        let attributes = &mut primitive["attributes"];
        self.attribute(attributes, "POSITION", &geometry.positions);
        self.attribute(attributes, "NORMAL", &geometry.normals);
        self.attribute(attributes, "TANGENT", &geometry.tangents);
        self.attribute(attributes, "TEXCOORD_0", &geometry.uvs[0]);
        self.attribute(attributes, "TEXCOORD_1", &geometry.uvs[1]);
        self.attribute(attributes, "COLOR_0", &geometry.colors);
        let (joints, weights): (Vec<_>, Vec<_>) = geometry
            .influences
            .iter()
            .map(|v| (v.joints, v.weights))
            .unzip();
        self.attribute(attributes, "WEIGHTS_0", &weights);
        if !joints.is_empty() {
            attributes["JOINTS_0"] = self.accessor(5123, &joints).into();
        }
        for deltas in &geometry.targets {
            let mut target = json!({});
            self.attribute(&mut target, "POSITION", &deltas.positions);
            self.attribute(&mut target, "NORMAL", &deltas.normals);
            self.attribute(&mut target, "TANGENT", &deltas.tangents);
            push(&mut primitive["targets"], target);
        }
        if !geometry.indices.is_empty() {
            primitive["indices"] = self
                .accessor(5125, geometry.indices.as_chunks::<1>().0)
                .into();
        }
        if geometry.material != NONE {
            primitive["material"] = geometry.material.into();
        }
        primitive
    }

    fn attribute<const N: usize>(&mut self, to: &mut Value, name: &str, values: &[[f32; N]]) {
        if !values.is_empty() {
            to[name] = self.floats(values).into();
        }
    }

    /// Adds a mesh.
    pub fn mesh(&mut self, name: &str, primitives: &[Geometry]) -> usize {
        let primitives: Value = primitives
            .iter()
            .map(|geometry| self.primitive(geometry))
            .collect();
        self.add("meshes", json!({"name": name, "primitives": primitives}))
    }

    /// Adds a texture whose image is the given file's bytes, within the buffer.
    pub fn texture(&mut self, encoded: &[u8]) -> usize {
        let mime =
            image::guess_format(encoded).map_or("image/ktx2", |format| format.to_mime_type());
        let view = self.view(encoded);
        let image = self.add("images", json!({"bufferView": view, "mimeType": mime}));
        self.add("textures", json!({"source": image}))
    }

    /// Adds a texture whose image is at `uri`.
    pub fn external_texture(&mut self, uri: &str) -> usize {
        let image = self.add("images", json!({"uri": uri}));
        self.add("textures", json!({"source": image}))
    }

    /// Adds a clip with one channel.
    pub fn clip<const N: usize>(
        &mut self,
        name: &str,
        (node, path): (usize, &str),
        interpolation: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) -> usize {
        let (input, output) = (self.floats(times.as_chunks::<1>().0), self.floats(values));
        let clip = json!({
            "name": name,
            "samplers": [{"input": input, "output": output, "interpolation": interpolation}],
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
        });
        self.add("animations", clip)
    }

    /// The JSON text, with the buffer at `uri` or, without one, in a GLB's chunk.
    pub fn to_text(&self, uri: Option<&str>) -> String {
        let mut text = self.json.to_string();
        if !self.binary.is_empty() && self.json.get("buffers").is_none() {
            let mut buffer = json!({"byteLength": self.binary.len()});
            if let Some(uri) = uri {
                buffer["uri"] = uri.into();
            }
            text.insert_str(1, &format!("\"buffers\":[{buffer}],"));
        }
        text
    }

    /// The bytes of a `.glb`.
    pub fn to_glb(&self) -> Vec<u8> {
        Self::wrap(self.to_text(None).as_bytes(), b' ', &self.binary)
    }

    /// A GLB of the given chunks, with the JSON padded by `padding`.
    pub fn wrap(json: &[u8], padding: u8, binary: &[u8]) -> Vec<u8> {
        let mut glb = b"glTF\x02\0\0\0size".to_vec();
        for (kind, chunk, padding) in [(b"JSON", json, padding), (b"BIN\0", binary, 0)] {
            if !chunk.is_empty() {
                glb.extend((chunk.len().next_multiple_of(4) as u32).to_le_bytes());
                glb.extend(kind);
                glb.extend(chunk);
                glb.resize(glb.len().next_multiple_of(4), padding);
            }
        }
        let size = glb.len() as u32;
        glb[8..12].copy_from_slice(&size.to_le_bytes());
        glb
    }

    /// Writes a `.gltf` with a `.bin` beside it or, for any other extension, a GLB. Makes folders.
    pub fn write(&self, path: impl AsRef<Path>) {
        let path = path.as_ref();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if path
            .extension()
            .is_some_and(|extension| extension == "gltf")
        {
            let buffer = path.with_extension("bin");
            fs::write(&buffer, &self.binary).unwrap();
            fs::write(path, self.to_text(buffer.file_name().unwrap().to_str())).unwrap();
        } else {
            fs::write(path, self.to_glb()).unwrap();
        }
    }
}

/// glTF's codes for the topologies.
const MODES: [u64; 3] = [4, 1, 0];

/// Reading, for files that are tightly packed and use no compression.
impl Gltf {
    /// Splits a GLB.
    pub fn from_glb(glb: &[u8]) -> Self {
        let length: u32 = bytemuck::pod_read_unaligned(&glb[12..16]);
        let (text, rest) = glb[20..].split_at(length as usize);
        let mut json: Value = serde_json::from_slice(text).unwrap();
        json.as_object_mut().unwrap().remove("buffers");
        Self {
            json,
            binary: rest.get(8..).unwrap_or_default().to_vec(),
        }
    }

    /// The bytes of the buffer view that `index` names.
    pub fn view_bytes(&self, index: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][number(index)];
        &self.binary[number(&view["byteOffset"])..][..number(&view["byteLength"])]
    }

    /// The elements of the accessor that `index` names; none if it is null.
    pub fn read<T: Pod>(&self, index: &Value) -> Vec<T> {
        match index.as_u64() {
            Some(index) => bytemuck::pod_collect_to_vec(
                self.view_bytes(&self.json["accessors"][index as usize]["bufferView"]),
            ),
            None => Vec::new(),
        }
    }

    /// A primitive with float attributes, 16-bit joints and 32-bit indices.
    pub fn geometry(&self, mesh: usize, primitive: usize) -> Geometry {
        let primitive = &self.json["meshes"][mesh]["primitives"][primitive];
        let attributes = &primitive["attributes"];
        let mode = primitive["mode"].as_u64().unwrap_or(4);
        let skinning = self
            .read(&attributes["JOINTS_0"])
            .into_iter()
            .zip(self.read(&attributes["WEIGHTS_0"]));
        let target = |target: &Value| TargetDeltas {
            positions: self.read(&target["POSITION"]),
            normals: self.read(&target["NORMAL"]),
            tangents: self.read(&target["TANGENT"]),
        };
        Geometry {
            topology: Topology::from_code(
                MODES.iter().position(|&code| code == mode).unwrap() as u32
            )
            .unwrap(),
            material: primitive["material"]
                .as_u64()
                .map_or(NONE, |index| index as u32),
            positions: self.read(&attributes["POSITION"]),
            normals: self.read(&attributes["NORMAL"]),
            tangents: self.read(&attributes["TANGENT"]),
            uvs: [
                self.read(&attributes["TEXCOORD_0"]),
                self.read(&attributes["TEXCOORD_1"]),
            ],
            colors: self.read(&attributes["COLOR_0"]),
            influences: skinning
                .map(|(joints, weights)| Influences { joints, weights })
                .collect(),
            targets: list(&primitive["targets"]).iter().map(target).collect(),
            indices: self.read(&primitive["indices"]),
        }
    }

    /// The image of a material's map, such as `json["materials"][0]["normalTexture"]`.
    pub fn picture(&self, map: &Value) -> image::RgbaImage {
        let image =
            &self.json["images"][number(&self.json["textures"][number(&map["index"])]["source"])];
        image::load_from_memory(self.view_bytes(&image["bufferView"]))
            .unwrap()
            .into_rgba8()
    }

    /// The mesh and world matrix of each node that the scene draws, depth first.
    pub fn placements(&self) -> Vec<(usize, Mat4)> {
        let below = |nodes: &Value, world| {
            list(nodes)
                .iter()
                .rev()
                .map(|node| (number(node), world))
                .collect::<Vec<_>>()
        };
        let mut stack = below(&self.json["scenes"][0]["nodes"], Mat4::IDENTITY);
        let mut placements = Vec::new();
        while let Some((index, parent)) = stack.pop() {
            let node = &self.json["nodes"][index];
            let field = |name: &str| serde_json::from_value::<Vec<f32>>(node[name].clone()).ok();
            let parts = Mat4::from_scale_rotation_translation(
                field("scale").map_or(Vec3::ONE, |values| Vec3::from_slice(&values)),
                field("rotation").map_or(Quat::IDENTITY, |values| Quat::from_slice(&values)),
                field("translation").map_or(Vec3::ZERO, |values| Vec3::from_slice(&values)),
            );
            let world =
                parent * field("matrix").map_or(parts, |values| Mat4::from_cols_slice(&values));
            placements.extend(node.get("mesh").map(|mesh| (number(mesh), world)));
            stack.extend(below(&node["children"], world));
        }
        placements
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let items = list.as_array_mut().expect("a list");
    items.push(item);
    items.len() - 1
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn number(value: &Value) -> usize {
    value.as_u64().expect("an index") as usize
}
