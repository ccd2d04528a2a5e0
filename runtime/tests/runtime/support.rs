//! Devices, a stage to draw on, and pictures to look into.

use std::sync::{
    LazyLock, Mutex,
    atomic::{AtomicU32, Ordering},
};

use wsg_runtime::{
    AssetId, Camera, FrameStats, Gpu, InstanceId, MeshId, Projection, Renderer, Scene, Transform,
    formats::{Asset, Geometry, Material},
    glam::Vec3,
    wgpu,
};

use crate::shapes;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub const BLACK: [u8; 3] = [0; 3];
pub const WHITE: [u8; 3] = [255; 3];
pub const RED: [u8; 3] = [255, 0, 0];
pub const GREEN: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub fn adapter(backends: wgpu::Backends) -> wgpu::Adapter {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    pollster::block_on(instance.request_adapter(&options))
        .expect("these tests need an adapter; a software one will do")
}

/// A new device, with the usual request changed by `change`.
pub fn device(change: impl FnOnce(&mut wgpu::DeviceDescriptor)) -> Gpu {
    static ADAPTER: LazyLock<Mutex<wgpu::Adapter>> =
        LazyLock::new(|| Mutex::new(adapter(wgpu::Backends::PRIMARY)));
    let adapter = ADAPTER.lock().unwrap();
    let mut descriptor = Gpu::descriptor(&adapter);
    change(&mut descriptor);
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::new(&adapter, device, queue).unwrap()
}

/// No binding arrays, draw count, BC or timestamps, and wgpu's default limits.
pub fn plain(descriptor: &mut wgpu::DeviceDescriptor) {
    descriptor.required_features = wgpu::Features::INDIRECT_FIRST_INSTANCE;
    descriptor.required_limits = wgpu::Limits::default();
}

// Each test has devices of its own, since any thread that polls a device runs its callbacks.
thread_local! {
    static FULL: Gpu = device(|_| ());
}

/// The device with every feature.
pub fn full() -> Gpu {
    FULL.with(Gpu::clone)
}

/// An empty stage on each device.
pub fn stages() -> impl Iterator<Item = Stage> {
    [full(), device(plain)]
        .into_iter()
        .map(|gpu| Stage::new(&gpu))
}

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_translation(Vec3::new(x, y, z))
}

/// Looks down -z, and sees from -`half` to `half`.
pub fn front(half: f32) -> Camera {
    Camera::looking_at(Vec3::Z * 20.0, Vec3::ZERO).with_projection(Projection::Orthographic {
        height: half * 2.0,
        near: 0.0,
        far: 100.0,
    })
}

/// A scene, and a renderer with a black background and no shadows.
pub struct Stage {
    pub gpu: Gpu,
    pub scene: Scene,
    pub renderer: Renderer,
    pub size: [u32; 2],
}

impl Stage {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            scene: Scene::new(gpu).unwrap(),
            renderer: renderer(gpu),
            size: [64, 64],
        }
    }

    /// Empties the scene, and keeps the compiled pipelines.
    pub fn clear(&mut self) {
        self.scene = Scene::new(&self.gpu).unwrap();
    }

    pub fn load(&mut self, asset: &Asset) -> AssetId {
        self.scene.load_bytes(shapes::bytes(asset)).unwrap()
    }

    /// Loads an asset, and places it at the origin.
    pub fn place(&mut self, asset: &Asset) -> (AssetId, InstanceId) {
        let asset = self.load(asset);
        (
            asset,
            self.scene.spawn_prefab(asset, Transform::IDENTITY).unwrap(),
        )
    }

    pub fn mesh(&mut self, geometry: &Geometry, material: Material) -> MeshId {
        let material = self.scene.create_material(&material, &[], &[]).unwrap();
        self.scene.create_mesh(geometry, Some(material)).unwrap()
    }

    pub fn shoot(&mut self, camera: &Camera) -> Picture {
        shoot(&mut self.renderer, &mut self.scene, camera, self.size)
    }

    /// An asset alone, seen from the front.
    pub fn show(&mut self, asset: &Asset) -> Picture {
        self.clear();
        self.place(asset);
        self.shoot(&front(1.0))
    }

    pub fn stats(&mut self) -> FrameStats {
        self.gpu.wait().unwrap();
        self.scene.stats().unwrap().clone()
    }
}

pub fn renderer(gpu: &Gpu) -> Renderer {
    let mut renderer = Renderer::new(gpu, FORMAT).unwrap();
    renderer.settings.shadows = None;
    renderer.settings.background = wgpu::Color::BLACK;
    renderer
}

pub fn shoot(
    renderer: &mut Renderer,
    scene: &mut Scene,
    camera: &Camera,
    size: [u32; 2],
) -> Picture {
    let target = scene.gpu().create_target(size, FORMAT).unwrap();
    renderer.render(scene, camera, &target).unwrap();
    Picture::read(scene.gpu(), &target)
}

pub struct Picture {
    pub size: [usize; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    pub fn read(gpu: &Gpu, target: &wgpu::TextureView) -> Self {
        let bytes = gpu.read_target(target).unwrap();
        let picture = Self {
            size: [
                target.texture().width() as usize,
                target.texture().height() as usize,
            ],
            pixels: bytes
                .chunks(4)
                .map(|rgba| [rgba[0], rgba[1], rgba[2]])
                .collect(),
        };
        if let Some(folder) = std::env::var_os("WSG_TEST_PICTURES") {
            static COUNT: AtomicU32 = AtomicU32::new(0);
            let test = std::thread::current()
                .name()
                .unwrap_or_default()
                .replace("::", "-");
            let name = format!("{test}-{:04}.ppm", COUNT.fetch_add(1, Ordering::Relaxed));
            let header = format!("P6 {} {} 255\n", picture.size[0], picture.size[1]);
            std::fs::write(
                std::path::Path::new(&folder).join(name),
                [header.as_bytes(), picture.pixels.as_flattened()].concat(),
            )
            .unwrap();
        }
        picture
    }

    /// The pixel at `x` and `y` from -1 to 1, with y up.
    pub fn at(&self, x: f32, y: f32) -> [u8; 3] {
        let [column, row] = [
            (x + 1.0) / 2.0 * self.size[0] as f32,
            (1.0 - y) / 2.0 * self.size[1] as f32,
        ];
        self.pixels[row as usize * self.size[0] + column as usize]
    }

    pub fn center(&self) -> [u8; 3] {
        self.at(0.0, 0.0)
    }

    /// The middles of the top left, top right, bottom left and bottom right quarters.
    pub fn quarters(&self) -> [[u8; 3]; 4] {
        [(-0.5, 0.5), (0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(|(x, y)| self.at(x, y))
    }

    pub fn count(&self, color: [u8; 3]) -> usize {
        self.pixels.iter().filter(|&&pixel| pixel == color).count()
    }

    /// How many pixels differ by more than `tolerance` in some channel.
    pub fn differences(&self, other: &Self, tolerance: u8) -> usize {
        assert_eq!(self.size, other.size);
        self.pixels
            .iter()
            .zip(&other.pixels)
            .filter(|&(&a, &b)| distance(a, b) > tolerance)
            .count()
    }
}

pub fn distance(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3)
        .map(|channel| a[channel].abs_diff(b[channel]))
        .max()
        .unwrap()
}

#[track_caller]
pub fn assert_near(found: [u8; 3], expected: [u8; 3]) {
    assert!(
        distance(found, expected) <= 3,
        "{found:?} is not {expected:?}"
    );
}
