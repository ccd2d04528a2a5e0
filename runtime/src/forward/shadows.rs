//! Cascaded shadow maps. Each cascade is a view, culled like any other.

use glam::{Mat4, Vec3};

use crate::{
    Camera, DEPTH_FORMAT, Frame, Gpu, Phase, Pipelines, Projection, Result, View, ViewKind,
    depth_attachment, error::require, records::Lighting,
};

const MOST_CASCADES: u32 = 4;
/// Each cascade reaches this many times as far as the one before.
const GROWTH: f32 = 3.0;
/// How far toward the sun casters are looked for, in cascade radii. Reversed depth keeps its
/// precision at the far end, where the receivers are.
const CASTER_REACH: f32 = 2000.0;

/// How the sun's shadows are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowSettings {
    /// From 1 to 4.
    pub cascades: u32,
    /// Texels on a cascade's side; at least 16.
    pub resolution: u32,
    /// How far from the camera shadows are seen.
    pub distance: f32,
}

impl Default for ShadowSettings {
    fn default() -> Self {
        Self {
            cascades: 4,
            resolution: 2048,
            distance: 150.0,
        }
    }
}

pub(super) struct Shadows {
    pub map: wgpu::TextureView,
    cascades: Vec<(View, wgpu::TextureView)>,
}

impl Shadows {
    /// Without settings, the map is a stand-in that is never read.
    pub fn new(gpu: &Gpu, settings: Option<ShadowSettings>) -> Result<Self> {
        let (count, side) = shape(settings);
        require(
            settings.is_none() || (1..=MOST_CASCADES).contains(&count) && side >= 16,
            "shadows need 1 to 4 cascades of at least 16 texels",
        )?;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        // GL takes a texture of one layer not to be an array.
        let texture = gpu.create_texture(
            "the shadow map",
            [side, side, count.max(2)],
            1,
            DEPTH_FORMAT,
            usage,
        )?;
        let cascade = |layer| {
            let descriptor = wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer,
                array_layer_count: Some(1),
                ..Default::default()
            };
            Ok((
                View::new(gpu, ViewKind::Shadow)?,
                texture.create_view(&descriptor),
            ))
        };
        Ok(Self {
            map: texture.create_view(&Default::default()),
            cascades: (0..count).map(cascade).collect::<Result<_>>()?,
        })
    }

    pub fn suits(&self, settings: Option<ShadowSettings>) -> bool {
        shape(settings) == (self.cascades.len() as u32, self.map.texture().width())
    }

    /// Places the cascades round `camera`, describes them in `lighting`, and culls them.
    pub fn cull(
        &mut self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        (camera, aspect): (&Camera, f32),
        distance: f32,
        lighting: &mut Lighting,
    ) -> Result<()> {
        let (side, count) = (self.map.texture().width(), self.cascades.len());
        let (near, far) = camera.depth_range();
        let reach = distance.min(far) - near;
        lighting.cascade_ends = [f32::MAX; 4];
        lighting.cascade_count = if reach > 0.0 && reach.is_finite() {
            count as u32
        } else {
            0
        };
        let mut start = near;
        for (index, (view, _)) in self
            .cascades
            .iter_mut()
            .enumerate()
            .take(lighting.cascade_count as usize)
        {
            // Without perspective, near things need no more texels than far ones.
            let share = match camera.is_orthographic() {
                true => (index + 1) as f32 / count as f32,
                false => GROWTH.powi(index as i32 + 1 - count as i32),
            };
            let end = near + reach * share;
            let (light, texel) = fit(camera, aspect, start..end, lighting.to_sun.into(), side);
            let map_from_clip = Mat4::from_translation(Vec3::new(0.5, 0.5, 0.0))
                * Mat4::from_scale(Vec3::new(0.5, -0.5, 1.0));
            let light_from_eye = Mat4::from_translation(camera.position - light.position);
            lighting.cascade_from_relative[index] =
                map_from_clip * light.clip_from_relative(1.0) * light_from_eye;
            (lighting.cascade_ends[index], lighting.cascade_texels[index]) = (end, texel);
            frame.cull(encoder, view, &light, [side; 2])?;
            start = end;
        }
        Ok(())
    }

    pub fn draw(
        &self,
        frame: &mut Frame,
        encoder: &mut wgpu::CommandEncoder,
        count: u32,
        pipelines: &Pipelines,
    ) -> Result<()> {
        self.cascades[..count as usize]
            .iter()
            .try_for_each(|(view, layer)| {
                let descriptor = wgpu::RenderPassDescriptor {
                    depth_stencil_attachment: depth_attachment(layer, true),
                    ..Default::default()
                };
                let mut pass = frame.render_pass(encoder, "shadows", &descriptor);
                frame.draw(&mut pass, view, Phase::Solid, pipelines)
            })
    }
}

fn shape(settings: Option<ShadowSettings>) -> (u32, u32) {
    settings.map_or((0, 1), |settings| (settings.cascades, settings.resolution))
}

/// The sun's camera for a slice of the frustum, and the size of its texels. It holds a sphere
/// round the slice and moves by whole texels, so that edges stay still as the camera moves.
fn fit(
    camera: &Camera,
    aspect: f32,
    depths: std::ops::Range<f32>,
    to_sun: Vec3,
    side: u32,
) -> (Camera, f32) {
    let spread = camera.half_height() * aspect.hypot(1.0);
    let middle = depths.start.midpoint(depths.end);
    let (center_depth, corner) = match camera.is_orthographic() {
        true => (middle, spread),
        false => (
            (middle * (1.0 + spread * spread)).min(depths.end),
            spread * depths.end,
        ),
    };
    // The margin covers the snapping, the receivers' offset and the filter.
    let texel = 2.0 * corner.hypot(depths.end - center_depth) / (side as f32 - 14.0);
    let radius = texel * side as f32 / 2.0;
    let rotation = Camera::looking_at(to_sun, Vec3::ZERO).rotation;
    let center = rotation.inverse() * (camera.position + camera.forward() * center_depth);
    let light = Camera {
        position: rotation * ((center / texel).round() * texel),
        rotation,
        projection: Projection::Orthographic {
            height: 2.0 * radius,
            near: -CASTER_REACH * radius,
            far: radius,
        },
        // A caster's level depends on the texel's size alone, so there is nothing to steady.
        cut: true,
    };
    (light, texel)
}
