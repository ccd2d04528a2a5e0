//! glTF's JSON, as the importer reads it and the exporter writes it.
//!
//! The `gltf` crate's own types refuse files that viewers show (`3.0` for an integer, a scene with
//! no nodes, a channel with no node) and drop what they do not know. Here every field is optional,
//! extras and extensions stay as text, and the code that uses a value checks it.

pub(crate) mod codes;
pub(crate) mod extension;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::value::RawValue;

/// A whole number, which may be written as `3` or `3.0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct Int(pub usize);

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Small enough that sums of offsets, and counts times strides, cannot overflow.
        const LARGEST: f64 = (1u64 << 48) as f64;
        let value = f64::deserialize(deserializer)?;
        if (0.0..=LARGEST).contains(&value) && value as usize as f64 == value {
            Ok(Self(value as usize))
        } else {
            let expected = "a count, offset or index";
            Err(Error::custom(format!("{value} cannot be {expected}")))
        }
    }
}

impl From<u32> for Int {
    fn from(value: u32) -> Self {
        Self(value as usize)
    }
}

/// JSON that is kept as text.
pub(crate) type Raw = Box<RawValue>;
pub(crate) type Extensions = BTreeMap<String, Raw>;
/// Accessors, by the name of their attribute.
pub(crate) type Attributes = BTreeMap<String, Int>;

/// The type of a field that may be left out.
trait Optional {
    fn is_absent(&self) -> bool;
}

impl<T> Optional for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Optional for Vec<T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

impl<T> Optional for BTreeMap<String, T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

impl Optional for bool {
    fn is_absent(&self) -> bool {
        !self
    }
}

/// The fields of an object that people and tools may write on.
pub(crate) trait Labelled {
    fn label(&self) -> (&Option<String>, &Option<Raw>, &Extensions);
    fn label_mut(&mut self) -> (&mut Option<String>, &mut Option<Raw>, &mut Extensions);
}

macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize, Serialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub(crate) struct $name {
            $($(#[$meta])* #[serde(skip_serializing_if = "Optional::is_absent")] pub $field: $type,)*
        }
    )*};
}
use objects;

macro_rules! labelled_objects {
    ($($name:ident { $($fields:tt)* })*) => {$(
        objects! {
            $name { $($fields)* name: Option<String>, extras: Option<Raw>, extensions: Extensions, }
        }

        impl Labelled for $name {
            fn label(&self) -> (&Option<String>, &Option<Raw>, &Extensions) {
                (&self.name, &self.extras, &self.extensions)
            }

            fn label_mut(&mut self) -> (&mut Option<String>, &mut Option<Raw>, &mut Extensions) {
                (&mut self.name, &mut self.extras, &mut self.extensions)
            }
        }
    )*};
}

labelled_objects! {
    Root {
        asset: Option<Asset>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<Int>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<Camera>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
    }
    Asset {
        version: Option<serde_json::Value>,
        generator: Option<String>,
        copyright: Option<String>,
    }
    Scene {
        nodes: Vec<Int>,
    }
    Node {
        children: Vec<Int>,
        mesh: Option<Int>,
        skin: Option<Int>,
        camera: Option<Int>,
        weights: Vec<f32>,
        matrix: Option<Box<[f32; 16]>>,
        translation: Option<[f32; 3]>,
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
    }
    Mesh {
        primitives: Vec<Primitive>,
        weights: Vec<f32>,
    }
    Primitive {
        attributes: Attributes,
        indices: Option<Int>,
        material: Option<Int>,
        mode: Option<Int>,
        targets: Vec<Attributes>,
    }
    Material {
        pbr_metallic_roughness: Option<MetallicRoughness>,
        normal_texture: Option<Map>,
        occlusion_texture: Option<Map>,
        emissive_texture: Option<Map>,
        emissive_factor: Option<[f32; 3]>,
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
    }
    Image {
        uri: Option<String>,
        buffer_view: Option<Int>,
        mime_type: Option<String>,
    }
    Skin {
        joints: Vec<Int>,
        inverse_bind_matrices: Option<Int>,
    }
    Animation {
        channels: Vec<Channel>,
        samplers: Vec<Keys>,
    }
    Camera {
        r#type: Option<String>,
        perspective: Option<Lens>,
        orthographic: Option<Lens>,
    }
    Light {
        r#type: Option<String>,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Option<Spot>,
    }
}

objects! {
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<Map>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<Map>,
    }
    Map {
        index: Option<Int>,
        tex_coord: Option<Int>,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: Extensions,
    }
    Texture {
        source: Option<Int>,
        sampler: Option<Int>,
        extensions: Extensions,
    }
    Sampler {
        mag_filter: Option<Int>,
        min_filter: Option<Int>,
        wrap_s: Option<Int>,
        wrap_t: Option<Int>,
    }
    Channel {
        sampler: Option<Int>,
        target: Option<Target>,
    }
    Target {
        node: Option<Int>,
        path: Option<String>,
    }
    Keys {
        input: Option<Int>,
        output: Option<Int>,
        interpolation: Option<String>,
    }
    Lens {
        yfov: Option<f32>,
        aspect_ratio: Option<f32>,
        xmag: Option<f32>,
        ymag: Option<f32>,
        znear: Option<f32>,
        zfar: Option<f32>,
    }
    Spot {
        inner_cone_angle: Option<f32>,
        outer_cone_angle: Option<f32>,
    }
    Accessor {
        buffer_view: Option<Int>,
        byte_offset: Option<Int>,
        component_type: Option<Int>,
        normalized: bool,
        count: Option<Int>,
        r#type: Option<String>,
        sparse: Option<Box<Sparse>>,
        // Exporters write these loosely, and the importer measures for itself.
        #[serde(skip_deserializing)]
        min: Vec<f64>,
        #[serde(skip_deserializing)]
        max: Vec<f64>,
    }
    Sparse {
        count: Option<Int>,
        indices: Option<Accessor>,
        values: Option<Accessor>,
    }
    View {
        buffer: Option<Int>,
        byte_offset: Option<Int>,
        byte_length: Option<Int>,
        byte_stride: Option<Int>,
        target: Option<Int>,
        extensions: Extensions,
    }
    Buffer {
        uri: Option<String>,
        byte_length: Option<Int>,
        extensions: Extensions,
    }
}
