//! The usual way to load a model: `gltf::import`, then a buffer for each attribute and a texture,
//! without mips, for each image.

use std::{error::Error, path::Path};

use bytemuck::cast_slice;
use gltf::image::Format;
use wgpu::util::DeviceExt;
use wsg_runtime::{Gpu, wgpu};

pub fn load(
    gpu: &Gpu,
    path: &Path,
) -> Result<(Vec<wgpu::Buffer>, Vec<wgpu::Texture>), Box<dyn Error>> {
    let (document, sources, images) = gltf::import(path)?;
    let mut buffers = Vec::new();
    let mut upload = |contents: &[u8], usage| {
        buffers.push(
            gpu.device()
                .create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents,
                    usage,
                }),
        )
    };
    for primitive in document.meshes().flat_map(|mesh| mesh.primitives()) {
        let reader = primitive.reader(|buffer| Some(&sources[buffer.index()]));
        macro_rules! upload_all {
            ($($values:expr => $usage:ident,)*) => {$(
                if let Some(values) = $values {
                    upload(cast_slice(&values.collect::<Vec<_>>()), wgpu::BufferUsages::$usage);
                }
            )*};
        }
        upload_all! {
            reader.read_positions() => VERTEX,
            reader.read_normals() => VERTEX,
            reader.read_tangents() => VERTEX,
            reader.read_tex_coords(0).map(|uvs| uvs.into_f32()) => VERTEX,
            reader.read_indices().map(|indices| indices.into_u32()) => INDEX,
        }
    }
    let texture = |image: gltf::image::Data| {
        let (format, texels) = match image.format {
            Format::R8 => (wgpu::TextureFormat::R8Unorm, image.pixels),
            Format::R8G8 => (wgpu::TextureFormat::Rg8Unorm, image.pixels),
            Format::R8G8B8A8 => (wgpu::TextureFormat::Rgba8Unorm, image.pixels),
            Format::R8G8B8 => {
                let padded: Vec<_> = image
                    .pixels
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&[r, g, b]| [r, g, b, 255])
                    .collect();
                (wgpu::TextureFormat::Rgba8Unorm, padded.into_flattened())
            }
            other => return Err(format!("the peer does not take {other:?} images")),
        };
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: image.width,
                height: image.height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        Ok(gpu.device().create_texture_with_data(
            gpu.queue(),
            &descriptor,
            Default::default(),
            &texels,
        ))
    };
    let textures = images.into_iter().map(texture).collect::<Result<_, _>>()?;
    Ok((buffers, textures))
}
