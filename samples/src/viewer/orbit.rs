//! A camera that turns round a point. Every length in it is relative, so any scale works alike.

use std::f32::consts::FRAC_PI_2;

use wsg_runtime::{
    Camera, Projection,
    formats::Aabb,
    glam::{Quat, Vec2, Vec3},
};
use wsg_view::Input;

const FRAMING_FOV: f32 = 35f32.to_radians();
const WALKING_FOV: f32 = 60f32.to_radians();
/// The share of the picture that a framed box may span.
const FILL: f32 = 0.95;
const YAW: f32 = 30f32.to_radians();
/// Flat things are seen from higher up than tall ones.
const PITCHES: [f32; 2] = [45f32.to_radians(), 16f32.to_radians()];
/// The near plane, as a share of the distance to the target.
const NEAR: f32 = 1e-3;
/// Radians for a drag across the picture's height.
const TURN: f32 = 4.0;
const ZOOM_PER_LINE: f32 = 0.88;
/// How many times nearer or farther than at first the camera can go.
const MOST_ZOOM: f32 = 1e4;

#[derive(Clone, Copy, Debug)]
pub struct Orbit {
    pub target: Vec3,
    pub distance: f32,
    first_distance: f32,
    yaw: f32,
    pitch: f32,
    y_fov: f32,
}

impl Orbit {
    /// The nearest view that holds all of `bounds`, unless `angles` (yaw, pitch, zoom) zoom in.
    pub fn framing(bounds: Aabb, aspect: f32, angles: Option<[f32; 3]>) -> Self {
        let size = bounds.size();
        let tallness = (3.0 * size.y / size.x.max(size.z)).min(1.0);
        let (yaw, pitch, zoom) = match angles {
            Some([yaw, pitch, zoom]) => (yaw.to_radians(), pitch.to_radians(), zoom),
            None => (YAW, PITCHES[0] + (PITCHES[1] - PITCHES[0]) * tallness, 1.0),
        };
        let mut orbit = Self {
            target: Vec3::from(bounds.min) + size / 2.0,
            distance: 0.0,
            first_distance: 0.0,
            yaw,
            pitch: pitch.clamp(-FRAC_PI_2, FRAC_PI_2),
            y_fov: FRAMING_FOV,
        };
        let slopes = Vec2::new(aspect, 1.0) * ((orbit.y_fov / 2.0).tan() * FILL);
        for corner in bounds.corners() {
            let corner = orbit.rotation().inverse() * (Vec3::from(corner) - orbit.target);
            let needed = corner.z + (corner.truncate().abs() / slopes).max_element();
            orbit.first_distance = orbit.first_distance.max(needed);
        }
        // A line that is seen end on would otherwise touch the eye.
        orbit.first_distance = orbit.first_distance.max(size.max_element() * 0.75);
        orbit.distance = orbit.first_distance;
        orbit.zoom(1.0 / zoom);
        orbit
    }

    /// A wide view from `eye`.
    pub fn between(eye: Vec3, target: Vec3) -> Self {
        let back = eye - target;
        let ground = back.x.hypot(back.z);
        Self {
            target,
            distance: ground.hypot(back.y),
            first_distance: ground.hypot(back.y),
            yaw: back.x.atan2(back.z),
            pitch: back.y.atan2(ground),
            y_fov: WALKING_FOV,
        }
    }

    /// Follows the mouse, in a picture `height` pixels high.
    pub fn steer(&mut self, input: &Input, height: f32) {
        let turn = input.drag * (TURN / height);
        self.yaw -= turn.x;
        self.pitch = (self.pitch + turn.y).clamp(-FRAC_PI_2, FRAC_PI_2);
        let pan = input.pan * (2.0 * self.distance * (self.y_fov / 2.0).tan() / height);
        self.target += self.rotation() * Vec3::new(-pan.x, pan.y, 0.0);
        self.zoom(ZOOM_PER_LINE.powf(input.scroll));
    }

    pub fn camera(&self) -> Camera {
        Camera {
            position: self.target + self.rotation() * Vec3::Z * self.distance,
            rotation: self.rotation(),
            projection: Projection::Perspective {
                y_fov: self.y_fov,
                near: self.distance * NEAR,
                far: f32::INFINITY,
            },
            cut: false,
        }
    }

    fn zoom(&mut self, factor: f32) {
        let first = self.first_distance;
        self.distance = (self.distance * factor).clamp(first / MOST_ZOOM, first * MOST_ZOOM);
    }

    fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch)
    }
}
