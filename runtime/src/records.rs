//! The records that shaders read. The WGSL structs of the same names document their fields, and
//! the test below compares every offset.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Quat, Vec4};

use crate::Transform;

macro_rules! records {
    ($($name:ident = $wgsl:literal { $($field:ident: $kind:ty,)* })*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
            #[repr(C)]
            pub(crate) struct $name { $(pub $field: $kind,)* }
        )*

        /// Each record's WGSL name, size and field offsets.
        #[cfg(test)]
        const LAYOUTS: &[(&str, usize, &[(&str, usize)])] = &[$(
            ($wgsl, size_of::<$name>(), &[$((stringify!($field), std::mem::offset_of!($name, $field)),)*]),
        )*];
    };
}

records! {
    ViewRecord = "WsgView" {
        clip_from_world: Mat4,
        clip_from_relative: Mat4,
        eye: [f32; 3],
        orthographic: u32,
        forward: [f32; 3],
        overrides: u32,
        size: [f32; 2],
        padding: [u32; 2],
    }
    CullRecord = "Cull" {
        view: ViewRecord,
        planes: [Vec4; 6],
        eye: [f32; 3],
        flags: u32,
        level_reach: Vec4,
        forced_level: u32,
        placement_count: u32,
        bucket_count: u32,
        draw_count: u32,
        batch_count: u32,
        padding: [u32; 3],
        pyramid: [[u32; 4]; PYRAMID_LEVELS],
    }
    Placement = "WsgPlacement" {
        variant: u32,
        pose: u32,
        user_data: u32,
        flags: u32,
    }
    Move = "Move" {
        rotation: [f32; 4],
        translation: [f32; 3],
        first: u32,
        scale: [f32; 3],
        count: u32,
    }
    Bound = "Bound" {
        x: f32,
        y: f32,
        z: f32,
        radius: f32,
        stretch: f32,
        half_size: u32,
    }
    VariantRecord = "Variant" {
        errors: [f32; 4],
        center: [f32; 3],
        radius: f32,
        half_size: [f32; 3],
        level_count: u32,
        first: u32,
        capacity: u32,
        padding: [u32; 2],
    }
    Draw = "Draw" {
        index_count: u32,
        first_index: u32,
        base_vertex: u32,
        triangles: u32,
        bucket: u32,
        batch: u32,
        batch_start: u32,
        batch_end: u32,
    }
    PartRecord = "WsgPart" {
        uv0_grid: [f32; 4],
        uv1_grid: [f32; 4],
        first_vertex: u32,
        first_word: u32,
        first_morph_word: u32,
        attributes: u32,
        material: u32,
        level: u32,
        padding: [u32; 2],
    }
    MapRecord = "WsgMap" {
        image_from_uv: [f32; 6],
        image: u32,
        sampler_and_set: u32,
    }
    MaterialRecord = "WsgMaterial" {
        base_color: [f32; 4],
        emissive: [f32; 3],
        flags: u32,
        metallic: f32,
        roughness: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        alpha_cutoff: f32,
        alpha_mode: u32,
        maps: [MapRecord; 5],
        padding: [u32; 2],
    }
}

#[cfg(feature = "forward")]
pub(crate) use lighting::Lighting;

#[cfg(feature = "forward")]
mod lighting {
    use super::*;

    records! {
        Lighting = "Lighting" {
            cascade_from_relative: [Mat4; 4],
            cascade_ends: [f32; 4],
            cascade_texels: [f32; 4],
            to_sun: [f32; 3],
            cascade_count: u32,
            sun: [f32; 3],
            color_by_level: u32,
            sky: [f32; 3],
            encode_srgb: u32,
            ground: [f32; 3],
            exposure: f32,
        }
    }

    #[test]
    fn agrees_with_wgsl() {
        tests::compare(LAYOUTS);
    }
}

/// Threads in a compute group.
pub(crate) const GROUP: u32 = 256;
pub(crate) const PYRAMID_LEVELS: usize = 10;

impl CullRecord {
    pub const CUT: u32 = 1;
    pub const TWO_PHASE: u32 = 2;
    pub const BY_SCREEN_SIZE: u32 = 4;
    pub const ORTHOGRAPHIC: u32 = 8;
    pub const COMPACT: u32 = 16;
}

impl Placement {
    pub const DEFORMED: u32 = 1;
    pub const OVERRIDDEN: u32 = 2;
    pub const SERIAL: u32 = !0xff;
    pub const VACANT: Self = Self {
        variant: wsg_formats::NONE,
        pose: wsg_formats::NONE,
        user_data: 0,
        flags: 0,
    };
}

impl MaterialRecord {
    pub const TWO_CHANNEL: u32 = 4;
}

impl Move {
    #[inline]
    pub fn set_transform(&mut self, transform: &Transform) {
        self.rotation = transform.rotation.into();
        self.translation = transform.translation.into();
        self.scale = transform.scale.into();
    }

    pub fn transform(&self) -> Transform {
        Transform {
            translation: self.translation.into(),
            rotation: Quat::from_array(self.rotation),
            scale: self.scale.into(),
        }
    }

    #[inline]
    pub fn is_mirrored(&self) -> bool {
        (self.scale[0] < 0.0) ^ (self.scale[1] < 0.0) ^ (self.scale[2] < 0.0)
    }

    pub fn slots(&self) -> std::ops::Range<u32> {
        self.first..self.first + self.count
    }
}

/// The start of a view's counters.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Counters {
    pub levels: [u32; 4],
    pub in_frustum: u32,
    pub triangles: [u32; 2],
    pub padding: u32,
}

/// Sixteen bytes of the poses: floats, or in places integers.
pub(crate) type Row = [u32; 4];

/// An affine transform as shaders take it.
#[inline]
pub(crate) fn to_rows(transform: Affine3A) -> [Row; 3] {
    let rows = Mat4::from(transform).transpose();
    bytemuck::cast([rows.x_axis, rows.y_axis, rows.z_axis])
}

/// The transform in the first three of `rows`.
#[inline]
pub(crate) fn from_rows(rows: &[Row]) -> Affine3A {
    let [x, y, z] = [rows[0], rows[1], rows[2]].map(bytemuck::cast);
    Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
}

#[cfg(test)]
mod tests {
    use wgpu::naga::{self, valid};
    use wsg_shaders::*;

    use super::*;

    fn modules() -> Vec<naga::Module> {
        let drawing = [PRELUDE_ARRAYS, PRELUDE_SETS]
            .map(|prelude| [DEPTH, FORWARD].map(|own| [prelude, own].concat()));
        let computing = [
            DERIVE,
            CULL,
            COMMANDS,
            PYRAMID,
            PYRAMID_MULTISAMPLED,
            PYRAMID_VIEW,
        ];
        let sources = computing
            .into_iter()
            .chain(drawing.as_flattened().iter().map(String::as_str));
        let parse = |source| {
            naga::front::wgsl::parse_str(source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)))
        };
        sources.map(parse).collect()
    }

    type Layout<'a> = (&'a str, usize, &'a [(&'a str, usize)]);

    pub fn compare(layouts: &[Layout]) {
        let modules = modules();
        for &(name, size, fields) in layouts {
            let mut types = modules.iter().flat_map(|module| module.types.iter());
            let (_, found) = types
                .find(|(_, ty)| ty.name.as_deref() == Some(name))
                .expect(name);
            let naga::TypeInner::Struct { members, span } = &found.inner else {
                panic!("{name} is not a struct");
            };
            let theirs: Vec<_> = members
                .iter()
                .map(|m| (m.name.as_deref().unwrap(), m.offset as usize))
                .collect();
            let ours: Vec<_> = fields
                .iter()
                .copied()
                .filter(|(field, _)| *field != "padding")
                .collect();
            assert_eq!((ours, size), (theirs, *span as usize), "{name}");
        }
    }

    #[test]
    fn every_offset_agrees_with_wgsl() {
        compare(LAYOUTS);
    }

    #[test]
    fn every_shader_is_valid() {
        for module in modules() {
            let mut validator =
                valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
            validator.validate(&module).unwrap();
        }
    }

    #[test]
    fn constants_agree_with_wgsl() {
        use wsg_formats::{AlphaMode, Attributes, Material, Slot, Topology};
        let word = |offset: usize| offset as u32 / 4;
        let lowest = |group: Attributes| 1 << group.0.trailing_zeros();
        let expected = [
            ("GROUP", GROUP),
            ("LEVELS", wsg_formats::MAX_LEVELS as u32),
            ("PYRAMID_LEVELS", PYRAMID_LEVELS as u32),
            ("CUT", CullRecord::CUT),
            ("TWO_PHASE", CullRecord::TWO_PHASE),
            ("BY_SCREEN_SIZE", CullRecord::BY_SCREEN_SIZE),
            ("ORTHOGRAPHIC", CullRecord::ORTHOGRAPHIC),
            ("COMPACT", CullRecord::COMPACT),
            (
                "IN_FRUSTUM",
                word(std::mem::offset_of!(Counters, in_frustum)),
            ),
            ("TRIANGLES", word(std::mem::offset_of!(Counters, triangles))),
            ("BUCKETS", word(size_of::<Counters>())),
            ("WSG_DEFORMED", Placement::DEFORMED),
            ("WSG_OVERRIDDEN", Placement::OVERRIDDEN),
            ("WSG_SERIAL", Placement::SERIAL),
            ("WSG_DOUBLE_SIDED", Material::DOUBLE_SIDED),
            ("WSG_UNLIT", Material::UNLIT),
            ("WSG_TWO_CHANNEL", MaterialRecord::TWO_CHANNEL),
            ("WSG_MASK", AlphaMode::Mask as u32),
            ("WSG_BLEND", AlphaMode::Blend as u32),
            ("WSG_TRIANGLES", Topology::Triangles as u32),
            ("WSG_NORMAL_MAP", Slot::Normal as u32),
            ("WSG_EMISSIVE_MAP", Slot::Emissive as u32),
            ("WSG_NORMAL", Attributes::NORMAL.0),
            ("WSG_TANGENT", Attributes::TANGENT.0),
            ("WSG_UV0", Attributes::UV0.0),
            ("WSG_UV1", Attributes::UV1.0),
            ("WSG_COLOR", Attributes::COLOR.0),
            ("WSG_SKIN", lowest(Attributes::SKIN)),
            ("WSG_MORPH", lowest(Attributes::MORPH)),
        ];
        let modules = modules();
        for (name, value) in expected {
            let found = modules.iter().find_map(|module| {
                let (_, constant) = module
                    .constants
                    .iter()
                    .find(|(_, c)| c.name.as_deref() == Some(name))?;
                Some(module.global_expressions[constant.init].clone())
            });
            assert_eq!(
                found,
                Some(naga::Expression::Literal(naga::Literal::U32(value))),
                "{name}"
            );
        }
    }
}
