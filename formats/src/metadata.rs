//! Cold data that no GPU reads. This is the only file that knows bincode.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::FormatError;

/// What a person or a tool wrote about an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The name, or empty.
    pub name: String,
    /// glTF's `extras` as JSON text, or empty.
    pub extras: String,
    /// The glTF extensions that were not baked, as a JSON object's text, or empty.
    pub extensions: String,
}

impl Label {
    /// A label with only a name.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// The name of object `index`, given the labels of its kind; empty if it has none.
    pub fn name_in(labels: &[Self], index: usize) -> &str {
        labels.get(index).map_or("", |label| &label.name)
    }
}

/// A camera's projection, as glTF gives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Projection {
    /// Things shrink with distance.
    Perspective {
        /// The vertical field of view in radians.
        y_fov: f32,
        /// Width over height, unless it is the viewport's.
        aspect: Option<f32>,
        /// The distance to the near plane.
        near: f32,
        /// The distance to the far plane, if there is one.
        far: Option<f32>,
    },
    /// They do not.
    Orthographic {
        /// Half the width and half the height.
        half_size: [f32; 2],
        /// The distance to the near plane.
        near: f32,
        /// The distance to the far plane.
        far: f32,
    },
}

/// A camera, which looks down its node's -z.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    /// Its name and extras.
    pub label: Label,
    /// The node that places it.
    pub node: u32,
    /// Its projection.
    pub projection: Projection,
}

/// The shape of a light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    /// Parallel rays down the node's -z.
    Directional,
    /// Rays in every direction.
    Point,
    /// A cone down the node's -z.
    Spot {
        /// Radians from the axis at which it starts to fade.
        inner_angle: f32,
        /// Radians from the axis at which it ends.
        outer_angle: f32,
    },
}

/// A light, as `KHR_lights_punctual` gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// Its name and extras.
    pub label: Label,
    /// The node that places it.
    pub node: u32,
    /// Its shape.
    pub kind: LightKind,
    /// Linear RGB.
    pub color: [f32; 3],
    /// Lux if directional, else candela.
    pub intensity: f32,
    /// The distance at which it ends, if it does.
    pub range: Option<f32>,
}

/// Names, extras, cameras and lights. A list of labels may be shorter than its table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    /// Of the glTF's root.
    pub root: Label,
    /// Of the glTF's `asset`, with the copyright as the name.
    pub asset: Label,
    /// Of the scene that was baked.
    pub scene: Label,
    /// By mesh.
    pub meshes: Vec<Label>,
    /// By node.
    pub nodes: Vec<Label>,
    /// By material.
    pub materials: Vec<Label>,
    /// By image.
    pub images: Vec<Label>,
    /// By skin.
    pub skins: Vec<Label>,
    /// By clip.
    pub clips: Vec<Label>,
    /// Of the source's primitives that have one, by mesh and primitive.
    pub primitives: Vec<(u32, u32, Label)>,
    /// The scene's cameras.
    pub cameras: Vec<Camera>,
    /// The scene's lights.
    pub lights: Vec<Light>,
}

/// A file that a bake read beside its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The path from the source's folder, with `/` between its parts.
    pub path: String,
    /// XXH3-128 of its bytes.
    pub hash: u128,
}

/// A level that kept more triangles than were asked for, or was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shortfall {
    /// The mesh.
    pub mesh: u32,
    /// The level that was asked for.
    pub level: u32,
    /// The triangles that were asked for.
    pub wanted: u64,
    /// The triangles that are drawn in its place.
    pub reached: u64,
    /// Why, for a person.
    pub reason: String,
}

/// What a file was baked from, and how. It holds no absolute path and no time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The baker's version.
    pub baker: String,
    /// The options, as JSON text.
    pub options: String,
    /// XXH3-128 of the source file; zero for geometry from memory.
    pub source_hash: u128,
    /// The files that the source refers to.
    pub inputs: Vec<Input>,
    /// By mesh, a hash of all that its contents depend on, so that a rebake can keep it.
    pub mesh_keys: Vec<u128>,
    /// By image, likewise.
    pub image_keys: Vec<u128>,
    /// The targets that were missed.
    pub shortfalls: Vec<Shortfall>,
}

/// Without a limit, a few bytes could ask for any amount of memory.
const DECODED_LIMIT: usize = 1 << 30;

fn config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<DECODED_LIMIT>()
}

/// The section for `value`, which is empty for the default.
pub(crate) fn encode<T: Serialize + Default + PartialEq>(value: &T) -> Vec<u8> {
    if *value == T::default() {
        return Vec::new();
    }
    bincode::serde::encode_to_vec(value, config()).expect("plain structs always encode")
}

/// Bytes after the value are ignored, so that later releases can add fields at the end.
pub(crate) fn decode<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<T, FormatError> {
    if bytes.is_empty() {
        return Ok(T::default());
    }
    match bincode::serde::decode_from_slice(bytes, config()) {
        Ok((value, _)) => Ok(value),
        Err(error) => Err(FormatError::Metadata(error.to_string())),
    }
}
