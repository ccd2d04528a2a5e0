//! The device, and what the runtime may do on it.

use std::{
    pin::pin,
    sync::{Arc, Mutex, OnceLock},
    task::{Context, Poll, Waker},
};

use wgpu::{DownlevelFlags, Features};

use crate::{Error, Result, error::require, kernels::Kernels, memory::Staging, pipelines::Layouts};

const BINDING_ARRAYS: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::PARTIALLY_BOUND_BINDING_ARRAY);
/// Each rebuild of the array's bind group pays for all of its slots.
const MOST_IMAGES: u32 = 16_384;
/// More than the distinct samplers that a file can describe.
pub(crate) const SAMPLER_SLOTS: u32 = 128;
const STORAGE_BUFFERS: u32 = 7;

/// What the runtime uses of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// World matrices are derived on the GPU.
    pub compute: bool,
    /// The GPU visibility modes can run.
    pub gpu_culling: bool,
    /// The GPU supplies the number of draws.
    pub draw_count: bool,
    /// The images that one binding array holds, or `None` if each material binds its own.
    pub image_array: Option<u32>,
    /// BC textures are sampled as they are, not decoded at load.
    pub bc_textures: bool,
    /// Passes are timed.
    pub timestamps: bool,
}

impl Capabilities {
    fn of(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Self {
        let (features, limits) = (device.features(), device.limits());
        let downlevel = adapter.get_downlevel_capabilities().flags;
        let compute = downlevel.contains(DownlevelFlags::COMPUTE_SHADERS)
            && limits.max_compute_invocations_per_workgroup >= crate::records::GROUP
            && limits.max_compute_workgroup_size_x >= crate::records::GROUP;
        let gpu_culling = compute
            && downlevel.contains(DownlevelFlags::INDIRECT_EXECUTION)
            && features.contains(Features::INDIRECT_FIRST_INSTANCE);
        // Half of the limit is left to the game.
        let images = (limits.max_binding_array_elements_per_shader_stage / 2).min(MOST_IMAGES);
        let arrays = features.contains(BINDING_ARRAYS)
            && images >= 1024
            && limits.max_binding_array_sampler_elements_per_shader_stage >= SAMPLER_SLOTS;
        Self {
            compute,
            gpu_culling,
            // On DX12, only draws that wgpu validates add the base vertex to the vertex index.
            draw_count: gpu_culling
                && features.contains(Features::MULTI_DRAW_INDIRECT_COUNT)
                && adapter.get_info().backend != wgpu::Backend::Dx12,
            image_array: arrays.then_some(images),
            bc_textures: features.contains(Features::TEXTURE_COMPRESSION_BC),
            timestamps: features.contains(Features::TIMESTAMP_QUERY),
        }
    }
}

/// A device and its queue, with the pipelines and staging memory that its scenes share. Clones
/// are cheap.
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    capabilities: Capabilities,
    lost: Arc<OnceLock<String>>,
    pub limits: wgpu::Limits,
    pub layouts: Layouts,
    pub kernels: Kernels,
    pub staging: Mutex<Staging>,
}

impl Gpu {
    /// The features and limits to ask of `adapter`: all that it has and the runtime can use. Add
    /// the game's own needs, request the device, and pass it to [`Gpu::new`].
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let wanted = BINDING_ARRAYS
            | Features::INDIRECT_FIRST_INSTANCE
            | Features::MULTI_DRAW_INDIRECT_COUNT
            | Features::TEXTURE_COMPRESSION_BC
            | Features::TIMESTAMP_QUERY;
        wgpu::DeviceDescriptor {
            required_features: adapter.features() & wanted,
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// Wraps the game's device, which may have any features. It takes the device's one
    /// device-lost callback; ask [`Gpu::check`] instead.
    pub fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        let needed = DownlevelFlags::VERTEX_STORAGE
            | DownlevelFlags::FRAGMENT_STORAGE
            | DownlevelFlags::BASE_VERTEX;
        let storage = (limits.max_storage_buffers_per_shader_stage)
            .min(limits.max_storage_buffers_in_vertex_stage)
            .min(limits.max_storage_buffers_in_fragment_stage);
        if !adapter.get_downlevel_capabilities().flags.contains(needed) || storage < STORAGE_BUFFERS
        {
            return Err(Error::Unsupported(format!(
                "drawing needs a base vertex and {STORAGE_BUFFERS} storage buffers in each stage"
            )));
        }
        let lost = Arc::new(OnceLock::new());
        let report = Arc::clone(&lost);
        device.set_device_lost_callback(move |reason, message| {
            report.get_or_init(|| {
                if message.is_empty() {
                    format!("{reason:?}")
                } else {
                    message
                }
            });
        });
        let capabilities = Capabilities::of(adapter, &device);
        Ok(Self(Arc::new(Shared {
            layouts: Layouts::new(&device, capabilities),
            kernels: Kernels::default(),
            staging: Mutex::default(),
            device,
            queue,
            capabilities,
            lost,
            limits,
        })))
    }

    /// Requests a device with [`Gpu::descriptor`].
    pub async fn request(adapter: &wgpu::Adapter) -> Result<Self> {
        let requested = adapter.request_device(&Self::descriptor(adapter)).await;
        let (device, queue) = requested.map_err(|error| Error::Unsupported(error.to_string()))?;
        Self::new(adapter, device, queue)
    }

    /// Requests a device with no window, on the fastest adapter; that is a software one if there
    /// is no other. `WGPU_BACKEND` narrows the choice.
    pub async fn headless() -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await;
        Self::request(&adapter.map_err(|error| Error::Unsupported(error.to_string()))?).await
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// What the runtime uses of it.
    pub fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    /// Fails once the device is lost.
    pub fn check(&self) -> Result<()> {
        self.0
            .lost
            .get()
            .map_or(Ok(()), |cause| Err(Error::DeviceLost(cause.clone())))
    }

    /// Blocks until the GPU has done all that was asked of it so far.
    pub fn wait(&self) -> Result<()> {
        self.queue().submit([]);
        self.poll(wgpu::PollType::wait_indefinitely())
    }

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

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn poll(&self, how: wgpu::PollType) -> Result<()> {
        self.check()?;
        self.device().poll(how).map_err(lost)?;
        self.check()
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device().create_command_encoder(&Default::default())
    }

    pub(crate) fn create_buffer(
        &self,
        label: &'static str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        crate::error::within_limit(label, size, self.0.limits.max_buffer_size)?;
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
        crate::error::within_limit(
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

/// Mapping and waiting fail only when the device is gone.
pub(crate) fn lost(cause: impl std::fmt::Display) -> Error {
    Error::DeviceLost(cause.to_string())
}
