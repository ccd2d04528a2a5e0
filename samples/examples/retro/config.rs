//! All that decides the look.

use clap::ValueEnum;

/// How the world is drawn. It is read afresh in each frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderConfig {
    /// The size of the picture, which is enlarged by a whole number to fit the window.
    pub resolution: [u32; 2],
    /// Vertices jump to a grid of this many of the picture's pixels; 0 leaves them alone.
    pub vertex_snap: f32,
    /// Textures are mapped without perspective, so they swim.
    pub affine_textures: bool,
    pub filtering: Filtering,
    /// Each triangle has one shade, in place of shades blended between its vertices.
    pub flat_lighting: bool,
    /// The distance in metres at which nothing shows through the fog.
    pub fog: Option<f32>,
    /// Bits for each of red, green and blue, from 1 to 8.
    pub color_depth: u32,
    /// Hides the steps between those colours in a Bayer pattern.
    pub dither: bool,
    /// Multiplies the distances at which levels change.
    pub lod_distance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filtering {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Preset {
    /// Large pixels, a light wobble and a fine dither
    Standard,
    /// Filtered textures, steady vertices and more haze
    Soft,
    /// More pixels, and none of the effects
    Clean,
    /// Every effect, at the console's strength
    Ps1,
}

pub const KEYS: &str = "In the window:
  1 2 3 4   The presets standard, soft, clean and ps1
  R  Resolution    V  Vertex snap    A  Affine textures
  T  Filtering     L  Flat lighting  F  Fog
  C  Colour depth  D  Dither         O  LOD distance
  Drag to look round; Esc quits";

impl From<Preset> for RenderConfig {
    fn from(preset: Preset) -> Self {
        let standard = Self {
            resolution: [384, 216],
            vertex_snap: 0.5,
            affine_textures: false,
            filtering: Filtering::Nearest,
            flat_lighting: false,
            fog: Some(240.0),
            color_depth: 5,
            dither: true,
            lod_distance: 1.0,
        };
        match preset {
            Preset::Standard => standard,
            Preset::Soft => Self {
                vertex_snap: 0.0,
                filtering: Filtering::Linear,
                fog: Some(170.0),
                color_depth: 6,
                ..standard
            },
            Preset::Clean => Self {
                resolution: [576, 324],
                vertex_snap: 0.0,
                filtering: Filtering::Linear,
                fog: None,
                color_depth: 8,
                dither: false,
                lod_distance: 2.0,
                ..standard
            },
            Preset::Ps1 => Self {
                vertex_snap: 1.0,
                affine_textures: true,
                flat_lighting: true,
                fog: Some(130.0),
                lod_distance: 0.5,
                ..standard
            },
        }
    }
}

impl RenderConfig {
    /// Takes the step that [`KEYS`] gives for `key`, and tells whether there is one.
    pub fn press(&mut self, key: char) -> bool {
        match key {
            '1'..='4' => *self = Preset::value_variants()[key as usize - '1' as usize].into(),
            'r' => cycle(&mut self.resolution, [[384, 216], [576, 324], [192, 108]]),
            'v' => cycle(&mut self.vertex_snap, [0.0, 0.5, 1.0, 3.0]),
            'a' => self.affine_textures ^= true,
            't' => cycle(&mut self.filtering, [Filtering::Nearest, Filtering::Linear]),
            'l' => self.flat_lighting ^= true,
            'f' => cycle(&mut self.fog, [Some(240.0), Some(130.0), Some(50.0), None]),
            'c' => cycle(&mut self.color_depth, [8, 6, 5, 4, 3, 2]),
            'd' => self.dither ^= true,
            'o' => cycle(&mut self.lod_distance, [2.0, 1.0, 0.5, 0.1]),
            _ => return false,
        }
        true
    }
}

/// Moves `value` on to the next of `steps`, or to the first.
fn cycle<T: Copy + PartialEq, const N: usize>(value: &mut T, steps: [T; N]) {
    let now = steps.iter().position(|step| step == value);
    *value = steps[now.map_or(0, |now| (now + 1) % N)];
}
