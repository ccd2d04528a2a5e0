//! The device, and what its scenes share.

mod capabilities;
mod kernels;
mod resources;

use std::sync::{Arc, Mutex, OnceLock};

pub use capabilities::Capabilities;
pub(crate) use capabilities::SAMPLER_SLOTS;
use kernels::Kernels;
use wgpu::DownlevelFlags;

use crate::{Error, Result, memory::Staging, pipelines::Layouts};

const STORAGE_BUFFERS: u32 = 7;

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
    kernels: Kernels,
    pub staging: Mutex<Staging>,
}

impl Gpu {
    /// The features and limits to ask of `adapter`: all that it has and the runtime can use. Add
    /// the game's own needs, request the device, and pass it to [`Gpu::new`].
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            required_features: adapter.features() & capabilities::WANTED,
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
}

/// Mapping and waiting fail only when the device is gone.
pub(crate) fn lost(cause: impl std::fmt::Display) -> Error {
    Error::DeviceLost(cause.to_string())
}
