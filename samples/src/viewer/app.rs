//! The viewer's state, and the order of its frame.

use anyhow::{Context, Result, ensure};
use wsg_runtime::{
    AssetFile, AssetId, InstanceId, RenderSettings, Renderer, Scene, ShadowSettings, Transform,
    Watcher,
    formats::Aabb,
    glam::{Vec2, Vec3},
    wgpu,
};
use wsg_view::{Game, Input};

use crate::{
    args::Args,
    keys::{self, Switches},
    layout::{self, Grid},
    orbit::Orbit,
    player::Player,
};

/// The most meshes that `--instances` may place. More would exhaust the memory before the device.
const MOST_PLACEMENTS: u64 = 20_000_000;
/// How many copies away shadows are seen.
const SHADOW_CELLS: f32 = 24.0;
/// From the left of the usual view, so that shapes and shadows show.
const TO_SUN: Vec3 = Vec3::new(-0.35, 0.7, 0.7);

pub struct Viewer<'a> {
    args: &'a Args,
    /// Opened before the window, so that a bad one is refused at once; dropped once loaded.
    opened: Option<Vec<AssetFile>>,
    switches: Switches,
    player: Player,
    /// The camera, once the mouse has taken it over.
    steered: Option<Orbit>,
}

pub struct Graphics {
    renderer: Renderer,
    watcher: Option<Watcher>,
    /// Each file, with its copies.
    models: Vec<(AssetId, Vec<InstanceId>)>,
    /// The box round one copy of all the files.
    bounds: Aabb,
}

impl<'a> Viewer<'a> {
    pub fn open(args: &'a Args) -> Result<Self> {
        let files = open_files(args)?;
        Ok(Self {
            args,
            switches: Switches::new(args),
            player: Player::new(args, &files)?,
            opened: Some(files),
            steered: None,
        })
    }

    fn press(&mut self, key: char, scene: &Scene) {
        match key {
            'r' => self.steered = None,
            ' ' => self.player.is_paused ^= true,
            'n' => eprintln!("{}", self.player.next(scene)),
            'd' => eprintln!("{}", scene.debug_dump()),
            'h' | '?' => eprintln!("{}", keys::HELP),
            _ => (self.switches.press(key).iter()).for_each(|state| eprintln!("{state}")),
        }
    }

    fn check_count(&self, scene: &Scene) -> Result<()> {
        let each: usize = (scene.assets().map(|asset| asset.placement_count().max(1))).sum();
        let placements = self
            .args
            .instances
            .map_or(0, |copies| each as u64 * u64::from(copies.get()));
        ensure!(
            placements <= MOST_PLACEMENTS,
            "{}: --instances would place {placements} meshes, and the limit is {MOST_PLACEMENTS}",
            self.args.file_names()
        );
        Ok(())
    }

    fn grid(&self, bounds: Aabb) -> Option<Grid> {
        Some(Grid::new(bounds, self.args.instances?.get()))
    }

    fn aim(&mut self, bounds: Aabb, input: &Input, size: Vec2) -> Orbit {
        let mut orbit = self.steered.unwrap_or_else(|| match self.grid(bounds) {
            Some(grid) => grid.path(input.time),
            None => Orbit::framing(bounds, size.x / size.y, self.args.camera),
        });
        if (input.drag, input.pan, input.scroll) != (Vec2::ZERO, Vec2::ZERO, 0.0) {
            orbit.steer(input, size.y);
            self.steered = Some(orbit);
        }
        orbit
    }

    /// Shadows that reach past the scene. Seen from outside, it lies in the last cascade alone.
    fn shadows(&self, bounds: Aabb, eye: Vec3) -> ShadowSettings {
        let radius = bounds.size().length() / 2.0;
        let away = eye.distance(Vec3::from(bounds.min) + bounds.size() / 2.0);
        let (cascades, distance) = match self.grid(bounds) {
            Some(grid) => (3, grid.cell() * SHADOW_CELLS),
            None => (
                if away > 1.5 * radius { 1 } else { 3 },
                1.15 * (away + radius),
            ),
        };
        ShadowSettings {
            cascades,
            distance,
            ..Default::default()
        }
    }
}

impl Game for Viewer<'_> {
    type Graphics = Graphics;

    fn load(&mut self, scene: &mut Scene, format: wgpu::TextureFormat) -> Result<Graphics> {
        let files = self
            .opened
            .take()
            .map_or_else(|| open_files(self.args), Ok)?;
        let (mut assets, mut boxes) = (Vec::new(), Vec::new());
        for (file, path) in files.into_iter().zip(&self.args.files) {
            let asset = (scene.load(&file)).with_context(|| path.display().to_string())?;
            let bounds = self.player.reach(scene, asset)?;
            if bounds.is_none() {
                eprintln!("warning: {}: there is nothing to draw", path.display());
            }
            assets.push(asset);
            boxes.push(bounds);
        }
        self.check_count(scene)?;
        let offsets = match self.args.in_place {
            true => vec![Vec3::ZERO; boxes.len()],
            false => layout::spread(&boxes),
        };
        let bounds = layout::whole(&boxes, &offsets);
        let mut models = Vec::new();
        for ((asset, offset), path) in assets.into_iter().zip(offsets).zip(&self.args.files) {
            let mut spawn =
                |at| scene.spawn_prefab(asset, Transform::from_translation(offset + at));
            let copies = match self.grid(bounds) {
                Some(grid) => grid.offsets().map(spawn).collect(),
                None => spawn(Vec3::ZERO).map(|only| vec![only]),
            };
            models.push((asset, copies.with_context(|| path.display().to_string())?));
        }
        Ok(Graphics {
            renderer: Renderer::new(scene.gpu(), format)?,
            watcher: self.args.watch.then(Watcher::new).transpose()?,
            models,
            bounds,
        })
    }

    fn frame(
        &mut self,
        graphics: &mut Graphics,
        scene: &mut Scene,
        input: &Input,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        input.pressed.iter().for_each(|&key| self.press(key, scene));
        let has_changed = graphics.reload(scene)? || input.pressed.contains(&'n');
        if has_changed && self.args.instances.is_none() {
            graphics.measure(scene, &self.player)?;
        }
        self.player.play(scene, &graphics.models, input.delta)?;
        let size = Vec2::new(
            target.texture().width() as f32,
            target.texture().height() as f32,
        );
        let mut camera = self.aim(graphics.bounds, input, size).camera();
        camera.cut = input.pressed.contains(&'r');
        let settings = RenderSettings {
            to_sun: TO_SUN,
            shadows: Some(self.shadows(graphics.bounds, camera.position)),
            ..Default::default()
        };
        graphics.renderer.settings = self.switches.apply(scene, settings);
        (graphics.renderer.render(scene, &camera, target)).with_context(|| self.args.file_names())
    }
}

impl Graphics {
    /// Reloads the files that have changed, and tells whether any did.
    fn reload(&mut self, scene: &mut Scene) -> Result<bool> {
        let outcomes = self.watcher.as_mut().map(|watcher| watcher.update(scene));
        let mut has_changed = false;
        for (asset, outcome) in outcomes.unwrap_or_default() {
            has_changed |= outcome.is_ok();
            match (outcome, scene.asset(asset)?.path()) {
                (Err(error), _) => eprintln!("error: {error}; the last good version stays"),
                (Ok(()), Some(path)) => eprintln!("reloaded {}", path.display()),
                (Ok(()), None) => {}
            }
        }
        Ok(has_changed)
    }

    /// Takes the bounds afresh, so that a camera which was not steered goes on framing them.
    fn measure(&mut self, scene: &Scene, player: &Player) -> Result<()> {
        let (mut boxes, mut offsets) = (Vec::new(), Vec::new());
        for (asset, copies) in &self.models {
            boxes.push(player.reach(scene, *asset)?);
            offsets.push(scene.transform(copies[0])?.translation);
        }
        self.bounds = layout::whole(&boxes, &offsets);
        Ok(())
    }
}

/// A watched file may be written in place at any time, which a map would not survive.
fn open_files(args: &Args) -> Result<Vec<AssetFile>> {
    let open = |path| match args.watch {
        true => AssetFile::read(path),
        false => AssetFile::open(path),
    };
    Ok(args.files.iter().map(open).collect::<Result<_, _>>()?)
}
