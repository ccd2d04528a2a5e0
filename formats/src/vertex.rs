//! How a vertex's attributes pack into 32-bit words.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

use crate::{Geometry, Influences};

/// The attributes that a part's vertices have. Their words lie in the order of these flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Attributes(pub u32);

impl Attributes {
    /// One word: octahedral x and y as `i16`, with 4095 for one.
    pub const NORMAL: Self = Self(1);
    /// One word: as a normal, but the low half is twice x, plus one if the sign is negative.
    pub const TANGENT: Self = Self(1 << 1);
    /// One word: two `u16` steps on the first [`UvGrid`].
    pub const UV0: Self = Self(1 << 2);
    /// A second word, with which the first UV set is two `f32`.
    pub const UV0_WIDE: Self = Self(1 << 3);
    /// One word: two `u16` steps on the second [`UvGrid`].
    pub const UV1: Self = Self(1 << 4);
    /// A second word, with which the second UV set is two `f32`.
    pub const UV1_WIDE: Self = Self(1 << 5);
    /// One word: linear RGBA as four 8-bit fractions.
    pub const COLOR: Self = Self(1 << 6);
    /// A second word, with which the colour is four 16-bit fractions.
    pub const COLOR_WIDE: Self = Self(1 << 7);
    /// Four words, so four bits: four `u16` joints, then four 16-bit weights that sum to 65,535.
    pub const SKIN: Self = Self(0b1111 << 8);
    /// Two words, so two bits: the vertex's first [`MorphDelta`](crate::MorphDelta) within the
    /// part's, and how many it has.
    pub const MORPH: Self = Self(0b11 << 12);

    const UV_SETS: [(Self, Self); 2] = [(Self::UV0, Self::UV0_WIDE), (Self::UV1, Self::UV1_WIDE)];

    /// Whether all of `other` is present.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Words in a vertex: one for each set bit.
    pub fn stride(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The first word of `attribute` within a vertex.
    pub fn word_of(self, attribute: Self) -> usize {
        Self(self.0 & ((1 << attribute.0.trailing_zeros()) - 1)).stride()
    }

    /// Whether no bit is unknown, or set without those that it goes with.
    pub(crate) fn is_valid(self) -> bool {
        let whole = |group: Self| self.0 & group.0 == 0 || self.contains(group);
        let wide = Self::UV0_WIDE.0 | Self::UV1_WIDE.0 | Self::COLOR_WIDE.0;
        let widened = Self((self.0 & wide) >> 1);
        self.0 >> 14 == 0 && whole(Self::SKIN) && whole(Self::MORPH) && self.contains(widened)
    }

    fn set(&mut self, other: Self, present: bool) {
        self.0 |= if present { other.0 } else { 0 };
    }
}

/// The grid that 16-bit UVs lie on: `uv = origin + step * stored`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct UvGrid {
    /// The UV stored as zero.
    pub origin: [f32; 2],
    /// The size of a step.
    pub step: [f32; 2],
}

impl UvGrid {
    /// The finest grid that spans `uvs`, unless it would move them by over 1/32768. Steps are
    /// powers of two, so that whole numbers and texel edges stay exact.
    fn spanning(uvs: &[[f32; 2]]) -> Option<Self> {
        let uvs = uvs.iter().map(|&uv| Vec2::from(uv));
        let (min, max) = uvs.fold((Vec2::MAX, Vec2::MIN), |(min, max), uv| {
            (min.min(uv), max.max(uv))
        });
        let mut grid = Self::default();
        for axis in 0..2 {
            let mut steps = (14..=20).rev().map(|bits| 1.0 / (1u32 << bits) as f32);
            let step = steps.find(|step| max[axis] - min[axis] <= step * 65533.0)?;
            let origin = (min[axis] / step).floor() * step;
            (grid.origin[axis], grid.step[axis]) =
                (origin.is_finite().then_some(origin)? + 0.0, step);
        }
        Some(grid)
    }
}

/// All that is needed to pack and unpack a primitive's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct VertexLayout {
    /// The attributes present.
    pub attributes: Attributes,
    /// The grid of each UV set that is not wide; zero otherwise.
    pub uv_grids: [UvGrid; 2],
}

impl VertexLayout {
    /// The tightest layout that keeps normals to 0.05°, UVs to 1/32768 and colours to 16 bits.
    pub fn of(geometry: &Geometry) -> Self {
        let mut layout = Self::default();
        let attributes = &mut layout.attributes;
        attributes.set(Attributes::NORMAL, !geometry.normals.is_empty());
        attributes.set(Attributes::TANGENT, !geometry.tangents.is_empty());
        for (set, (narrow, wide)) in Attributes::UV_SETS.into_iter().enumerate() {
            if !geometry.uvs[set].is_empty() {
                let grid = UvGrid::spanning(&geometry.uvs[set]);
                attributes.set(narrow, true);
                attributes.set(wide, grid.is_none());
                layout.uv_grids[set] = grid.unwrap_or_default();
            }
        }
        let needs_16_bits = |&channel: &f32| !fraction(channel, 65535.0).is_multiple_of(257);
        attributes.set(Attributes::COLOR, !geometry.colors.is_empty());
        attributes.set(
            Attributes::COLOR_WIDE,
            geometry.colors.as_flattened().iter().any(needs_16_bits),
        );
        attributes.set(Attributes::SKIN, !geometry.influences.is_empty());
        attributes.set(Attributes::MORPH, !geometry.targets.is_empty());
        layout
    }

    /// Packs the attributes of `vertices` into `words`, a stride for each. Morph words are left
    /// as they are, since they depend on the part.
    pub fn pack(
        &self,
        geometry: &Geometry,
        vertices: impl Iterator<Item = usize> + Clone,
        words: &mut [u32],
    ) {
        let attributes = self.attributes;
        let stride = attributes.stride().max(1);
        macro_rules! write_each {
            ($attribute:expr, $pack:expr) => {{
                let at = attributes.word_of($attribute);
                for (vertex, words) in vertices.clone().zip(words.chunks_exact_mut(stride)) {
                    let packed = $pack(vertex);
                    words[at..at + packed.len()].copy_from_slice(&packed);
                }
            }};
        }
        if attributes.contains(Attributes::NORMAL) {
            write_each!(Attributes::NORMAL, |v: usize| {
                let [x, y] = to_octahedron(geometry.normals[v].into());
                [halves(x as u32, y as u32)]
            });
        }
        if attributes.contains(Attributes::TANGENT) {
            write_each!(Attributes::TANGENT, |v: usize| {
                let tangent = geometry.tangents[v];
                let [x, y] = to_octahedron(Vec3::from_slice(&tangent));
                [halves(
                    (x * 2 + i32::from(tangent[3] < 0.0)) as u32,
                    y as u32,
                )]
            });
        }
        for (set, (narrow, wide)) in Attributes::UV_SETS.into_iter().enumerate() {
            let (uvs, grid) = (&geometry.uvs[set], self.uv_grids[set]);
            if attributes.contains(wide) {
                write_each!(narrow, |v: usize| uvs[v]
                    .map(|value| (value + 0.0).to_bits()));
            } else if attributes.contains(narrow) {
                write_each!(narrow, |v: usize| {
                    let steps = (Vec2::from(uvs[v]) - Vec2::from(grid.origin))
                        / Vec2::from(grid.step)
                        + 0.5;
                    [halves(u32::from(steps.x as u16), u32::from(steps.y as u16))]
                });
            }
        }
        if attributes.contains(Attributes::COLOR_WIDE) {
            write_each!(Attributes::COLOR, |v: usize| {
                let [r, g, b, a] = geometry.colors[v].map(|channel| fraction(channel, 65535.0));
                [halves(r, g), halves(b, a)]
            });
        } else if attributes.contains(Attributes::COLOR) {
            write_each!(Attributes::COLOR, |v: usize| {
                [u32::from_le_bytes(
                    geometry.colors[v].map(|channel| fraction(channel, 255.0) as u8),
                )]
            });
        }
        if attributes.contains(Attributes::SKIN) {
            write_each!(Attributes::SKIN, |v: usize| pack_influences(
                geometry.influences[v]
            ));
        }
    }

    /// Each vertex's `words` from `attribute` on, or nothing if the layout lacks it.
    pub(crate) fn words_from<'a>(
        &self,
        attribute: Attributes,
        words: &'a [u32],
    ) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let is_present = self.attributes.contains(attribute);
        let words = if is_present { words } else { &[] };
        let at = self.attributes.word_of(attribute);
        words
            .chunks_exact(self.attributes.stride().max(1))
            .map(move |vertex| &vertex[at..])
    }

    /// Fills the attribute arrays of `geometry` from `words`, all but the morph targets.
    pub(crate) fn unpack(&self, words: &[u32], geometry: &mut Geometry) {
        let attributes = self.attributes;
        let each = |attribute| self.words_from(attribute, words);
        let signed = |word: u32| bytemuck::cast::<u32, [i16; 2]>(word);
        geometry.normals = each(Attributes::NORMAL)
            .map(|w| from_octahedron(signed(w[0])).into())
            .collect();
        let tangent = |w: &[u32]| {
            let [x, y] = signed(w[0]);
            from_octahedron([x >> 1, y])
                .extend(if x & 1 == 0 { 1.0 } else { -1.0 })
                .into()
        };
        geometry.tangents = each(Attributes::TANGENT).map(tangent).collect();
        for (set, (narrow, wide)) in Attributes::UV_SETS.into_iter().enumerate() {
            let grid = self.uv_grids[set];
            let uv = |w: &[u32]| match attributes.contains(wide) {
                true => [w[0], w[1]].map(f32::from_bits),
                false => {
                    let steps = Vec2::from(bytemuck::cast::<u32, [u16; 2]>(w[0]).map(f32::from));
                    (Vec2::from(grid.origin) + Vec2::from(grid.step) * steps).into()
                }
            };
            geometry.uvs[set] = each(narrow).map(uv).collect();
        }
        let color = |w: &[u32]| match attributes.contains(Attributes::COLOR_WIDE) {
            true => quarters(w).map(|channel| f32::from(channel) / 65535.0),
            false => w[0].to_le_bytes().map(|channel| f32::from(channel) / 255.0),
        };
        geometry.colors = each(Attributes::COLOR).map(color).collect();
        geometry.influences = each(Attributes::SKIN).map(unpack_influences).collect();
    }
}

/// 13 bits an axis hold a direction to 0.03°, and the unused high bits compress away.
const OCTAHEDRON_ONE: f32 = 4095.0;

#[inline]
fn to_octahedron(direction: Vec3) -> [i32; 2] {
    let p = Vec3A::from(direction) / direction.abs().element_sum();
    let sign = Vec3A::select(p.cmplt(Vec3A::ZERO), Vec3A::NEG_ONE, Vec3A::ONE);
    let folded = (1.0 - p.yxz().abs()) * sign;
    let square = Vec3A::select(p.zzz().cmplt(Vec3A::ZERO), folded, p);
    let steps = square * OCTAHEDRON_ONE + Vec3A::splat(0.5).copysign(square);
    [steps.x as i32, steps.y as i32]
}

fn from_octahedron(stored: [i16; 2]) -> Vec3 {
    let [x, y] = stored.map(|value| f32::from(value) / OCTAHEDRON_ONE);
    let z = 1.0 - x.abs() - y.abs();
    let fold = (-z).max(0.0);
    Vec3::new(x - fold.copysign(x), y - fold.copysign(y), z).normalize_or(Vec3::Z)
}

#[inline]
fn fraction(value: f32, one: f32) -> u32 {
    (value.clamp(0.0, 1.0) * one + 0.5) as u32
}

#[inline]
fn halves(low: u32, high: u32) -> u32 {
    low & 0xffff | high << 16
}

fn quarters(words: &[u32]) -> [u16; 4] {
    bytemuck::cast([words[0], words[1]])
}

/// Heaviest joint first and unused joints zero, so that vertices that move alike pack alike.
fn pack_influences(vertex: Influences) -> [u32; 4] {
    let total: f32 = vertex.weights.iter().map(|weight| weight.max(0.0)).sum();
    let mut pairs: [(u32, u32); 4] = std::array::from_fn(|i| {
        let weight = fraction(vertex.weights[i] / total, 65535.0);
        (
            weight,
            if weight == 0 {
                0
            } else {
                u32::from(vertex.joints[i])
            },
        )
    });
    pairs.sort_unstable_by(|a, b| b.cmp(a));
    let [(_, j0), (w1, j1), (w2, j2), (w3, j3)] = pairs;
    [
        halves(j0, j1),
        halves(j2, j3),
        halves(65535 - w1 - w2 - w3, w1),
        halves(w2, w3),
    ]
}

/// Reads the four words of [`Attributes::SKIN`].
pub(crate) fn unpack_influences(words: &[u32]) -> Influences {
    Influences {
        joints: quarters(words),
        weights: quarters(&words[2..]).map(|weight| f32::from(weight) / 65535.0),
    }
}
