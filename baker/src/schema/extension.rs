//! The extensions that the baker understands: their names, and the objects that they add.

use serde::{Deserialize, Serialize};

use super::{Attributes, Int, Light, Map, Optional, objects};

pub const BASISU: &str = "KHR_texture_basisu";
pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const LOD: &str = "MSFT_lod";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub const TRANSFORM: &str = "KHR_texture_transform";
pub const UNLIT: &str = "KHR_materials_unlit";
pub const VISIBILITY: &str = "KHR_node_visibility";
pub const WEBP: &str = "EXT_texture_webp";

/// Those whose meaning is in the baked records, so that their JSON is not kept.
pub const BAKED: [&str; 14] = [
    BASISU,
    DRACO,
    EMISSIVE_STRENGTH,
    INSTANCING,
    LIGHTS,
    LOD,
    MESHOPT[0],
    MESHOPT[1],
    SPECULAR_GLOSSINESS,
    TRANSFORM,
    UNLIT,
    VISIBILITY,
    WEBP,
    "KHR_mesh_quantization",
];

/// The start of the names of extensions that only add to a material's look.
pub const MATERIAL_PREFIX: &str = "KHR_materials_";

objects! {
    Draco {
        buffer_view: Option<Int>,
        attributes: Attributes,
    }
    EmissiveStrength {
        emissive_strength: Option<f32>,
    }
    Instancing {
        attributes: Attributes,
    }
    Lights {
        lights: Vec<Light>,
        light: Option<Int>,
    }
    Lod {
        ids: Vec<Int>,
    }
    Meshopt {
        buffer: Option<Int>,
        byte_offset: Option<Int>,
        byte_length: Option<Int>,
        byte_stride: Option<Int>,
        count: Option<Int>,
        mode: Option<String>,
        filter: Option<String>,
        fallback: bool,
    }
    SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<Map>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<Map>,
    }
    Transform {
        offset: Option<[f32; 2]>,
        rotation: Option<f32>,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Int>,
    }
    Visibility {
        visible: Option<bool>,
    }
}
