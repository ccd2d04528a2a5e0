//! Buffers and textures: making them without a panic, and reading them back.

use std::{
    pin::pin,
    task::{Context, Poll, Waker},
};

use super::{Gpu, lost};
use crate::{
    Error, Result,
    error::{require, within_limit},
};

impl Gpu {
    /// A 2D texture to render to, sample and read back.
    pub fn create_target(
        &self,
        size: [u32; 2],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::TextureView> {
        use wgpu::TextureUsages as Usage;
        let readable = if format.has_depth_aspect() {
            Usage::empty()
        } else {
            Usage::COPY_SRC
        };
        let usage = Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING | readable;
        let texture =
            self.create_texture("a render target", [size[0], size[1], 1], 1, format, usage)?;
        Ok(texture.create_view(&Default::default()))
    }

    /// Waits for the GPU, and gives the texels of a colour target, row after row with no padding.
    pub fn read_target(&self, target: &wgpu::TextureView) -> Result<Vec<u8>> {
        let texture = target.texture();
        let readable = texture.usage().contains(wgpu::TextureUsages::COPY_SRC)
            && !texture.format().is_compressed();
        let texel = texture.format().block_copy_size(None).filter(|_| readable);
        let row =
            texture.width() * texel.ok_or(Error::Invalid("the target cannot be copied from"))?;
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = self.read(
            u64::from(pitch) * u64::from(texture.height()),
            |encoder, buffer| {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(pitch),
                    ..Default::default()
                };
                let size = wgpu::Extent3d {
                    depth_or_array_layers: 1,
                    ..texture.size()
                };
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    size,
                );
            },
        )?;
        let rows: Vec<_> = bytes
            .chunks(pitch as usize)
            .map(|padded| &padded[..row as usize])
            .collect();
        Ok(rows.concat())
    }

    /// Waits for the `size` bytes that `copy` puts in a buffer.
    pub(crate) fn read(
        &self,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = self.create_buffer("bytes to read back", size, usage)?;
        let mut encoder = self.encoder();
        copy(&mut encoder, &buffer);
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        self.queue().submit([encoder.finish()]);
        self.wait()?;
        Ok(buffer.get_mapped_range(..).map_err(lost)?.to_vec())
    }

    pub(crate) fn create_buffer(
        &self,
        label: &'static str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        within_limit(label, size, self.0.limits.max_buffer_size)?;
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation,
        };
        self.allocate(label, || self.device().create_buffer(&descriptor))
    }

    pub(crate) fn create_texture(
        &self,
        label: &'static str,
        [width, height, layers]: [u32; 3],
        mip_level_count: u32,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> Result<wgpu::Texture> {
        require(
            width.min(height) > 0,
            "a texture's sides must be at least 1",
        )?;
        let limit = self.0.limits.max_texture_dimension_2d;
        within_limit(
            "texels on a texture's side",
            width.max(height).into(),
            limit.into(),
        )?;
        let descriptor = wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: layers,
            },
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        self.allocate(label, || self.device().create_texture(&descriptor))
    }

    /// Turns running out of memory from wgpu's panic into an error.
    fn allocate<T>(&self, what: &'static str, create: impl FnOnce() -> T) -> Result<T> {
        let scope = self
            .device()
            .push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let created = create();
        // Native back ends answer at once.
        match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(_)) => Err(Error::OutOfMemory(what)),
            _ => self.check().map(|()| created),
        }
    }
}
