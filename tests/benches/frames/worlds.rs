//! The scenes that are timed.

use glam::{Affine3A, Quat, Vec3};
use wsg_formats::{
    Asset, Channel, Clip, Geometry, Influences, Interpolation, Joint, LevelData, Material,
    MeshData, NONE, Node, Property, Skin,
};
use wsg_runtime::{Camera, Gpu, InstanceId, Result, Scene, Transform};
use wsg_tests::shapes;

pub struct World {
    pub asset: Asset<'static>,
    /// Each instance's mesh, and its place.
    pub instances: Vec<(usize, Transform)>,
    eye: Vec3,
    gaze: Vec3,
}

impl World {
    /// The camera sways a little, so that what is visible keeps changing.
    pub fn camera(&self, frame: usize) -> Camera {
        let sway = Quat::from_rotation_y((frame as f32 * 0.02).sin() * 0.15);
        Camera::looking_at(self.eye, self.eye + sway * self.gaze)
    }

    /// An asset with nodes is spawned as a prefab.
    pub fn build(&self, gpu: &Gpu) -> Result<(Scene, Vec<InstanceId>)> {
        let mut scene = Scene::new(gpu)?;
        let asset = scene.load_bytes(self.asset.encode().to_bytes())?;
        let meshes: Vec<_> = scene.asset(asset)?.meshes().collect();
        let spawn = |&(mesh, transform): &(usize, Transform)| match self.asset.nodes.is_empty() {
            true => scene.spawn(meshes[mesh], transform),
            false => scene.spawn_prefab(asset, transform),
        };
        let instances = self.instances.iter().map(spawn).collect::<Result<_>>()?;
        Ok((scene, instances))
    }
}

fn mesh(levels: impl IntoIterator<Item = (Geometry, f32)>, material: usize) -> MeshData<'static> {
    let pack = |(geometry, error)| {
        LevelData::pack(
            &[Geometry {
                material: material as u32,
                ..geometry
            }],
            error,
        )
        .expect("it is valid")
    };
    MeshData::new(levels.into_iter().map(pack).collect(), &[])
}

/// Rocks of 768, 192, 48 and 12 triangles, with about the errors that the baker would measure.
fn rocks(count: usize, materials: usize) -> Asset<'static> {
    let levels = [(8, 0.0), (4, 0.04), (2, 0.12), (1, 0.35)]
        .map(|(side, error)| (shapes::rock(side), error));
    let material = |index: usize| Material {
        base_color: [0.2 + index as f32 / materials as f32 * 0.6, 0.5, 0.4, 1.0],
        metallic: 0.0,
        ..Material::default()
    };
    Asset {
        meshes: (0..count)
            .map(|index| mesh(levels.clone(), index % materials))
            .collect(),
        materials: (0..materials).map(material).collect(),
        ..Asset::default()
    }
}

/// `count` places on a square grid round the origin.
fn grid(count: usize, spacing: f32) -> impl Iterator<Item = Vec3> {
    let side = (count as f32).sqrt().ceil() as usize;
    (0..count).map(move |index| {
        (Vec3::new((index % side) as f32, 0.0, (index / side) as f32)
            - Vec3::new(0.5, 0.0, 0.5) * side as f32)
            * spacing
    })
}

/// Rocks in the open, seen from above their middle, so that few hide others.
pub fn field(count: usize, meshes: usize, materials: usize) -> World {
    let mut rng = fastrand::Rng::with_seed(1);
    let place = |at: Vec3| {
        let turned =
            Transform::from_translation(at).with_rotation(Quat::from_rotation_y(rng.f32() * 6.0));
        (
            rng.usize(..meshes),
            turned.with_scale(Vec3::splat(0.5 + rng.f32())),
        )
    };
    let height = (count as f32).sqrt() * 0.3;
    World {
        asset: rocks(meshes, materials),
        instances: grid(count, 6.0).map(place).collect(),
        eye: Vec3::Y * height,
        gaze: Vec3::new(0.1, -0.3, -1.0),
    }
}

/// Blocks of one building and 99 props each, seen from a street.
pub fn city(count: usize) -> World {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut asset = rocks(99, 10);
    asset.meshes.push(mesh([(shapes::cube(), 0.0)], 0));
    let (mut instances, side) = (Vec::new(), (count as f32 / 100.0).sqrt().ceil());
    for block in grid(count / 100, 40.0) {
        let height = 10.0 + rng.f32() * 25.0;
        instances.push((
            99,
            Transform::from_translation(block + Vec3::Y * height)
                .with_scale(Vec3::new(15.0, height, 15.0)),
        ));
        for prop in 0..99 {
            let pavement = Quat::from_rotation_y((prop % 4) as f32 * std::f32::consts::FRAC_PI_2)
                * Vec3::new(rng.f32() * 32.0 - 16.0, rng.f32() * 12.0, 16.0);
            instances.push((
                prop,
                Transform::from_translation(block + pavement)
                    .with_scale(Vec3::splat(0.4 + rng.f32() * 0.5)),
            ));
        }
    }
    let street = if side % 2.0 == 0.0 { 20.0 } else { 0.0 };
    World {
        asset,
        instances,
        eye: Vec3::new(street, 1.8, 3.0),
        gaze: Vec3::new(0.2, 0.05, -1.0),
    }
}

pub const JOINTS: u32 = 32;

/// Tubes of 2,048 down to 128 triangles on a chain of joints, with a clip that turns every joint.
pub fn characters(count: usize) -> World {
    let step = 3.0 / JOINTS as f32;
    let tube = |rings: u32| {
        let tube = shapes::skinned_cylinder(rings);
        let influences = tube.positions.iter().map(|position| {
            let along = (position[1] / step).min(JOINTS as f32 - 1.001);
            Influences {
                joints: [along as u16, along as u16 + 1, 0, 0],
                weights: [1.0 - along.fract(), along.fract(), 0.0, 0.0],
            }
        });
        Geometry {
            influences: influences.collect(),
            ..tube
        }
    };
    let mut asset = Asset {
        meshes: vec![mesh(
            [(64, 0.0), (24, 0.01), (10, 0.03), (4, 0.08)]
                .map(|(rings, error)| (tube(rings), error)),
            0,
        )],
        ..rocks(0, 1)
    };
    const KEYS: u32 = 30;
    asset
        .floats
        .extend((0..KEYS).map(|key| key as f32 / (KEYS - 1) as f32));
    for joint in 0..JOINTS {
        let rise = if joint == 0 { 0.0 } else { step };
        asset.nodes.push(Node {
            parent: joint.checked_sub(1).unwrap_or(NONE),
            translation: [0.0, rise, 0.0],
            ..Node::IDENTITY
        });
        asset.joints.push(Joint {
            node: joint,
            joint_from_mesh: Affine3A::from_translation(Vec3::NEG_Y * step * joint as f32)
                .to_cols_array(),
        });
        asset.channels.push(Channel {
            node: joint,
            property: Property::Rotation as u32,
            interpolation: Interpolation::Linear as u32,
            key_count: KEYS,
            width: 4,
            first_time: 0,
            first_value: asset.floats.len() as u32,
        });
        let turn = |key: u32| {
            Quat::from_rotation_z((key as f32 * 0.22 + joint as f32 * 0.3).sin() * 0.2).to_array()
        };
        asset.floats.extend((0..KEYS).flat_map(turn));
    }
    asset.nodes.push(Node {
        mesh: 0,
        skin: 0,
        ..Node::IDENTITY
    });
    asset.skins.push(Skin {
        first_joint: 0,
        joint_count: JOINTS,
    });
    asset.clips.push(Clip {
        first_channel: 0,
        channel_count: JOINTS,
        duration: 1.0,
    });
    let side = (count as f32).sqrt() * 2.0;
    let instances = grid(count, 2.0)
        .map(|at| (0, Transform::from_translation(at)))
        .collect();
    World {
        asset,
        instances,
        eye: Vec3::new(0.0, side * 0.3, side * 1.1),
        gaze: Vec3::new(0.0, -0.3, -1.0),
    }
}
