//! A game's run, over one device after another. It is the same with a window and without.

use std::{collections::VecDeque, env, fs, io::Cursor, path::Path, time::Instant};

use anyhow::{Context, Error, Result};
use image::{DynamicImage, ImageFormat, RgbaImage};
use wsg_runtime::{Gpu, Scene, wgpu};

use crate::{FrameRecord, Game, Input, Options, Profile, profile::Times};

/// How many devices may be lost in a row, with no frame finished between them.
const MOST_LOSSES: u32 = 3;

pub(crate) struct Session<'a, G: Game> {
    pub options: &'a Options,
    pub input: Input,
    pub frames: u32,
    /// The last frame that the GPU has finished.
    pub latest: Option<FrameRecord>,
    game: &'a mut G,
    profile: Profile,
    losses: u32,
    dump_every: u32,
    lose_device_after: u32,
}

/// All that is lost with a device.
pub(crate) struct Stage<G: Game> {
    pub scene: Scene,
    graphics: G::Graphics,
    unfinished: VecDeque<Times>,
    last_frame: Instant,
}

impl<'a, G: Game> Session<'a, G> {
    pub fn new(game: &'a mut G, options: &'a Options) -> Result<Self> {
        Ok(Self {
            options,
            input: Input::default(),
            frames: 0,
            latest: None,
            game,
            profile: Profile::default(),
            losses: 0,
            dump_every: frames_in("WSG_DEBUG_DUMP")?,
            lose_device_after: frames_in("WSG_LOSE_DEVICE")?,
        })
    }

    /// Builds the game on a new device.
    pub fn start(&mut self, gpu: &Gpu, format: wgpu::TextureFormat) -> Result<Stage<G>> {
        let adapter = gpu.device().adapter_info();
        self.profile.software = adapter.device_type == wgpu::DeviceType::Cpu;
        if self.profile.software && adapter.name != self.profile.adapter {
            eprintln!(
                "note: there is no hardware adapter, so the software one draws: {}",
                adapter.name
            );
        }
        (self.profile.adapter, self.profile.backend) = (adapter.name, adapter.backend.to_str());
        let mut scene = Scene::new(gpu)?;
        Ok(Stage {
            graphics: self.game.load(&mut scene, format)?,
            scene,
            unfinished: VecDeque::new(),
            last_frame: Instant::now(),
        })
    }

    /// Draws the next frame.
    pub fn draw(&mut self, stage: &mut Stage<G>, target: &wgpu::TextureView) -> Result<()> {
        if self.frames > 0 && self.frames == self.lose_device_after {
            self.lose_device_after = 0;
            stage.scene.gpu().device().destroy();
            stage.scene.gpu().wait()?;
        }
        let began = Instant::now();
        self.redraw(stage, target)?;
        let cpu = began.elapsed();
        self.frames += 1;
        // Waiting gives the frame's true time, and the dump the frame's own statistics.
        let is_dump_due = self.frames.is_multiple_of(self.dump_every);
        if self.options.headless || is_dump_due {
            (stage.scene.gpu().wait()).inspect_err(|_| self.frames -= 1)?;
        }
        let whole = std::mem::replace(&mut stage.last_frame, Instant::now()).elapsed();
        stage.unfinished.push_back(Times { cpu, whole });
        self.profile.size = [target.texture().width(), target.texture().height()];
        self.collect(stage);
        if is_dump_due {
            eprintln!("frame {}\n{}", self.frames, stage.scene.debug_dump());
        }
        Ok(())
    }

    /// Draws a frame that is not counted.
    pub fn redraw(&mut self, stage: &mut Stage<G>, target: &wgpu::TextureView) -> Result<()> {
        let Stage {
            scene, graphics, ..
        } = stage;
        let drawn = self.game.frame(graphics, scene, &self.input, target);
        self.input.consume();
        drawn
    }

    /// Gives `error` back, unless it is a lost device and another is worth a try.
    pub fn survive(&mut self, error: Error) -> Result<()> {
        let is_loss = matches!(
            error.downcast_ref(),
            Some(wsg_runtime::Error::DeviceLost(_))
        );
        if !is_loss || self.losses == MOST_LOSSES {
            return Err(error);
        }
        self.losses += 1;
        eprintln!("warning: {error:#}; rebuilding the scene on a new one");
        Ok(())
    }

    /// Writes the screenshot, if one was asked for.
    pub fn save_picture(&self, gpu: &Gpu, target: &wgpu::TextureView) -> Result<()> {
        let Some(path) = &self.options.screenshot else {
            return Ok(());
        };
        let (texture, mut texels) = (target.texture(), gpu.read_target(target)?);
        if texture.format().remove_srgb_suffix() == wgpu::TextureFormat::Bgra8Unorm {
            texels.chunks_mut(4).for_each(|texel| texel.swap(0, 2));
        }
        let picture = RgbaImage::from_raw(texture.width(), texture.height(), texels)
            .context("the frame is not of 8-bit colour")?;
        let (mut file, format) = (Cursor::new(Vec::new()), ImageFormat::from_path(path));
        DynamicImage::from(picture)
            .into_rgb8()
            .write_to(&mut file, format.unwrap_or(ImageFormat::Png))
            .with_context(|| path.display().to_string())?;
        save(path, file.get_ref())
    }

    /// Waits for the last frames, and writes the profile if one was asked for.
    pub fn finish(&mut self, stage: &mut Stage<G>) -> Result<Profile> {
        stage.scene.gpu().wait()?;
        self.collect(stage);
        if let Some(path) = &self.options.profile {
            save(path, &serde_json::to_vec_pretty(&self.profile)?)?;
        }
        Ok(std::mem::take(&mut self.profile))
    }

    fn collect(&mut self, stage: &mut Stage<G>) {
        self.profile.visibility_mode = stage.scene.visibility_mode().name();
        for stats in stage.scene.take_stats() {
            let Some(times) = stage.unfinished.pop_front() else {
                break;
            };
            let record = FrameRecord::new(&stats, &times);
            self.profile.visibility_active = record.visibility_active;
            if self.options.headless || self.options.profile.is_some() {
                self.profile.frames.push(record.clone());
            }
            (self.latest, self.losses) = (Some(record), 0);
        }
    }
}

/// The number in an environment variable; 0 if it is unset or empty.
fn frames_in(name: &str) -> Result<u32> {
    let text = env::var(name).unwrap_or_default();
    match text.trim() {
        "" => Ok(0),
        number => (number.parse())
            .with_context(|| format!("{name} must be a number of frames, not {text:?}")),
    }
}

fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("{}: cannot write the file", path.display()))
}
