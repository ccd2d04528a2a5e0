//! A thin wgpu runtime that culls and draws `.wsgmesh` files on the GPU.
//!
//! The game owns the window, the device and the frame. A [`Scene`] holds assets and instances. In
//! each [`Frame`], a [`View`] is culled into a list that the game draws with its own
//! [`Pipelines`], or leaves to the reference renderer.
//!
//! ```no_run
//! use wsg_runtime::{Camera, Gpu, Renderer, Scene, Transform, glam::Vec3, wgpu};
//!
//! let gpu = pollster::block_on(Gpu::headless())?;
//! let mut scene = Scene::new(&gpu)?;
//! let model = scene.load_baked("model.wsgmesh")?;
//! scene.spawn_prefab(model, Transform::IDENTITY)?;
//!
//! let format = wgpu::TextureFormat::Rgba8UnormSrgb;
//! let target = gpu.create_target([1280, 720], format)?;
//! let camera = Camera::looking_at(Vec3::new(2.0, 1.0, 3.0), Vec3::ZERO);
//! Renderer::new(&gpu, format)?.render(&mut scene, &camera, &target)?;
//! let pixels = gpu.read_target(&target)?;
//! # Ok::<(), wsg_runtime::Error>(())
//! ```

mod asset;
mod bindings;
mod camera;
mod error;
mod file;
#[cfg(feature = "forward")]
mod forward;
mod frame;
mod gpu;
mod handle;
mod memory;
mod pipelines;
mod records;
mod scene;
mod stats;
mod store;
mod transform;
mod view;
#[cfg(feature = "watch")]
mod watch;

/// Compiles the manual's examples.
#[cfg(all(doctest, feature = "forward"))]
#[doc = include_str!("../../docs/runtime.md")]
struct Manual;

pub use asset::{Asset, Pose};
pub use camera::{Camera, Projection};
pub use error::{Error, Result};
pub use file::AssetFile;
#[cfg(feature = "forward")]
pub use forward::{DebugView, RenderSettings, Renderer, ShadowSettings};
pub use frame::Frame;
pub use glam;
pub use gpu::{Capabilities, Gpu};
pub use handle::{AssetId, ClipId, InstanceId, MaterialId, MeshId, NodeId};
pub use pipelines::{
    DEPTH_FORMAT, DrawClass, PipelineOptions, Pipelines, VERTEX_BUFFERS, color_attachment,
    depth_attachment,
};
pub use scene::{MemoryUsage, Scene};
pub use stats::{FrameStats, PassTime, ViewStats};
pub use transform::Transform;
pub use view::{Drawn, LodPolicy, LodSettings, Phase, View, ViewKind, VisibilityMode};
#[cfg(feature = "watch")]
pub use watch::Watcher;
pub use wgpu;
pub use wsg_formats as formats;
