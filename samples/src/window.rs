//! The frame loop in a winit window.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop},
    keyboard::NamedKey,
    window::{Window, WindowId},
};
use wsg_runtime::{
    Error, Gpu,
    wgpu::{self, CurrentSurfaceTexture as Acquired, TextureFormat},
};

use crate::{
    Game, Profile,
    headless::NO_ADAPTER,
    session::{Session, Stage},
};

/// How often the statistics in the title change.
const TITLE_PERIOD: Duration = Duration::from_millis(250);
/// How long to rest when there is nothing to draw on.
const HIDDEN_REST: Duration = Duration::from_millis(30);
/// Those that a screenshot can be made from, best first.
const FORMATS: [TextureFormat; 4] = [
    TextureFormat::Bgra8UnormSrgb,
    TextureFormat::Rgba8UnormSrgb,
    TextureFormat::Bgra8Unorm,
    TextureFormat::Rgba8Unorm,
];

pub(crate) fn run(title: &str, session: Session<impl Game>) -> Result<Profile> {
    let events =
        EventLoop::new().context("cannot open a window (use --headless to draw without one)")?;
    let mut app = App {
        title,
        session,
        showing: None,
        window: None,
        first_frame: None,
        title_due: Instant::now(),
        outcome: None,
    };
    events.run_app(&mut app)?;
    app.outcome.unwrap_or_else(|| Ok(Profile::default()))
}

struct App<'a, G: Game> {
    title: &'a str,
    session: Session<'a, G>,
    showing: Option<(Stage<G>, Screen)>,
    window: Option<Arc<Window>>,
    first_frame: Option<Instant>,
    title_due: Instant,
    outcome: Option<Result<Profile>>,
}

impl<G: Game> ApplicationHandler for App<'_, G> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let attributes = Window::default_attributes()
            .with_title(self.title)
            .with_inner_size(PhysicalSize::<u32>::from(self.session.options.size));
        match events.create_window(attributes) {
            Ok(window) => self.window.insert(Arc::new(window)).request_redraw(),
            Err(error) => self.end(events, Err(error).context("cannot open a window")),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone().filter(|_| !events.exiting()) else {
            return;
        };
        self.session.input.take_in(&event);
        let frames = self.session.options.frames;
        let has_frames = frames.is_none_or(|frames| self.session.frames < frames.get());
        let is_closing = match event {
            WindowEvent::RedrawRequested if has_frames => {
                window.request_redraw();
                if let Err(error) = self.frame(events, &window).or_else(|error| {
                    self.showing = None;
                    self.session.survive(error)
                }) {
                    self.end(events, Err(error));
                }
                false
            }
            WindowEvent::RedrawRequested | WindowEvent::CloseRequested => true,
            WindowEvent::KeyboardInput { event, .. } => {
                event.logical_key == NamedKey::Escape && event.state.is_pressed()
            }
            _ => false,
        };
        if is_closing {
            let outcome = self.finish();
            self.end(events, outcome);
        }
    }
}

impl<G: Game> App<'_, G> {
    fn frame(&mut self, events: &ActiveEventLoop, window: &Arc<Window>) -> Result<()> {
        let (stage, screen) = match &mut self.showing {
            Some(showing) => showing,
            none => {
                let screen = Screen::open(events, window)?;
                none.insert((
                    self.session.start(&screen.gpu, screen.config.format)?,
                    screen,
                ))
            }
        };
        let Some(picture) = screen.acquire(window.inner_size())? else {
            std::thread::sleep(HIDDEN_REST);
            return Ok(());
        };
        let time = self.first_frame.get_or_insert_with(Instant::now).elapsed();
        self.session.input.advance_to(time.as_secs_f32());
        let target = picture.texture.create_view(&Default::default());
        self.session.draw(stage, &target)?;
        window.pre_present_notify();
        screen.gpu.queue().present(picture);
        if let Some(latest) = &self.session.latest
            && Instant::now() >= self.title_due
        {
            window.set_title(&format!("{} | {latest}", self.title));
            self.title_due = Instant::now() + TITLE_PERIOD;
        }
        Ok(())
    }

    /// A window's own pictures cannot be read back everywhere, so the last is drawn once more.
    fn finish(&mut self) -> Result<Profile> {
        let Some((stage, Screen { gpu, config, .. })) = &mut self.showing else {
            return Ok(Profile::default());
        };
        if self.session.options.screenshot.is_some() {
            let target = gpu.create_target([config.width, config.height], config.format)?;
            self.session.redraw(stage, &target)?;
            self.session.save_picture(gpu, &target)?;
        }
        self.session.finish(stage)
    }

    /// The surface must go before the event loop does.
    fn end(&mut self, events: &ActiveEventLoop, outcome: Result<Profile>) {
        (self.showing, self.window, self.outcome) = (None, None, Some(outcome));
        events.exit();
    }
}

/// A window's surface, and a device that can draw on it.
struct Screen {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    gpu: Gpu,
}

impl Screen {
    fn open(events: &ActiveEventLoop, window: &Arc<Window>) -> Result<Self> {
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = (instance.create_surface(Arc::clone(window))).context(NO_ADAPTER)?;
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        }))
        .context(NO_ADAPTER)?;
        let offered = surface.get_capabilities(&adapter).formats;
        let format = FORMATS.into_iter().find(|format| offered.contains(format));
        let (Some(format), Some(config)) = (format, surface.get_default_config(&adapter, 1, 1))
        else {
            bail!("the adapter cannot draw 8-bit colour on this window");
        };
        Ok(Self {
            surface,
            config: wgpu::SurfaceConfiguration {
                format,
                present_mode: wgpu::PresentMode::AutoVsync,
                ..config
            },
            is_configured: false,
            gpu: pollster::block_on(Gpu::request(&adapter))?,
        })
    }

    /// The picture to draw next, unless the window cannot be seen just now.
    fn acquire(&mut self, size: PhysicalSize<u32>) -> Result<Option<wgpu::SurfaceTexture>> {
        self.gpu.check()?;
        let most = self.gpu.device().limits().max_texture_dimension_2d;
        let size = (size.width.min(most), size.height.min(most));
        if size.0.min(size.1) == 0 {
            return Ok(None);
        }
        if !self.is_configured || size != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size;
            self.surface.configure(self.gpu.device(), &self.config);
        }
        let acquired = self.surface.get_current_texture();
        self.is_configured = !matches!(acquired, Acquired::Suboptimal(_) | Acquired::Outdated);
        match acquired {
            Acquired::Success(picture) | Acquired::Suboptimal(picture) => Ok(Some(picture)),
            Acquired::Timeout | Acquired::Occluded | Acquired::Outdated => Ok(None),
            Acquired::Lost | Acquired::Validation => {
                Err(Error::DeviceLost("the window's surface is gone".into()).into())
            }
        }
    }
}
