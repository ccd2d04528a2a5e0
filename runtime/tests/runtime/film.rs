//! Plays one script in each visibility mode, and compares every frame.

use std::ops::{Deref, DerefMut};

use wsg_runtime::{
    Camera, Drawn, FrameStats, MeshId, VisibilityMode, formats::Geometry, glam::Vec3,
};

use crate::{shapes::*, support::*};

pub struct Take {
    pub picture: Picture,
    pub drawn: Vec<Drawn>,
    pub stats: FrameStats,
}

/// A stage that keeps what each frame showed.
pub struct Film {
    pub stage: Stage,
    pub takes: Vec<Take>,
}

impl Deref for Film {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.stage
    }
}

impl DerefMut for Film {
    fn deref_mut(&mut self) -> &mut Stage {
        &mut self.stage
    }
}

impl Film {
    pub fn take(&mut self, camera: &Camera) -> &Take {
        let picture = self.shoot(camera);
        let (drawn, stats) = (
            self.renderer.view().read_back(&self.scene).unwrap(),
            self.stats(),
        );
        assert_eq!(stats.visible as usize, drawn.len());
        assert_eq!(
            stats.visible + stats.culled_by_frustum + stats.culled_by_occlusion,
            stats.instances
        );
        self.takes.push(Take {
            picture,
            drawn,
            stats,
        });
        &self.takes[self.takes.len() - 1]
    }

    /// Enough frames for the history to settle.
    pub fn hold(&mut self, camera: &Camera) -> &Take {
        self.take(camera);
        self.take(camera);
        self.take(camera)
    }

    pub fn occludes(&self) -> bool {
        self.scene.visibility_mode() == VisibilityMode::GpuOcclusion
    }

    pub fn flat(&mut self, geometry: &Geometry, [r, g, b]: [u8; 3]) -> MeshId {
        self.mesh(
            geometry,
            unlit([r, g, b, 255].map(|channel| f32::from(channel) / 255.0)),
        )
    }

    /// A white wall at z = 0 from `left` to `right`.
    pub fn wall(&mut self, left: f32, right: f32) -> wsg_runtime::InstanceId {
        let mesh = self.flat(&quad(), WHITE);
        self.scene
            .spawn(
                mesh,
                at(left.midpoint(right), 0.0, 0.0).with_scale(Vec3::new(
                    (right - left) / 2.0,
                    50.0,
                    1.0,
                )),
            )
            .unwrap()
    }
}

/// Plays a script in each mode, on each device.
pub fn in_every_mode(script: impl Fn(&mut Film)) {
    for stage in stages() {
        let mut film = Film {
            stage,
            takes: Vec::new(),
        };
        let [direct, frustum, occlusion] = VisibilityMode::ALL.map(|mode| {
            film.clear();
            film.scene.set_visibility_mode(mode);
            script(&mut film);
            assert!(film.takes.iter().all(|take| take.stats.mode == mode));
            std::mem::take(&mut film.takes)
        });
        for (frame, ((direct, frustum), occlusion)) in
            direct.iter().zip(&frustum).zip(&occlusion).enumerate()
        {
            assert_eq!(
                frustum.picture.differences(&direct.picture, 0),
                0,
                "frustum, frame {frame}"
            );
            assert_eq!(
                occlusion.picture.differences(&direct.picture, 0),
                0,
                "occlusion, frame {frame}"
            );
            let levels = |take: &Take| {
                take.drawn
                    .iter()
                    .map(|drawn| drawn.level)
                    .collect::<Vec<_>>()
            };
            assert_eq!(levels(frustum), levels(direct), "frame {frame}");
            let counts =
                |stats: &FrameStats| (stats.lod_counts, stats.triangles, stats.culled_by_frustum);
            assert_eq!(
                counts(&frustum.stats),
                counts(&direct.stats),
                "frame {frame}"
            );
            assert_eq!(
                occlusion.stats.culled_by_frustum,
                direct.stats.culled_by_frustum
            );
        }
    }
}
