//! The world's models, built in code and baked by `wsg-bake`.

use std::f32::consts::TAU;

use anyhow::Result;
use wsg_bake::{Baker, Model, Options, SourceMesh, TextureMode};
use wsg_runtime::{
    AssetFile,
    formats::{
        Channel, Clip, Geometry, Influences, Interpolation, Joint, Label, Node, Property, Skin,
    },
    glam::{Affine3A, Quat, Vec3, vec3},
};

use crate::{modelling::*, paint::Paint, terrain};

const BARK: [f32; 4] = [0.2, 0.1, 0.05, 0.0];
const STONE: [f32; 4] = [0.75, 0.68, 0.62, 0.0];
const SKIN: [f32; 4] = [0.9, 0.55, 0.36, 0.0];
/// White, for an instance's tint to colour.
const TINTED: [f32; 4] = [1.0; 4];

/// The baked files.
pub struct Models {
    /// Its scene is the terrain. Its other meshes are the props, by name.
    pub land: AssetFile,
    /// Each of these has one clip, a second long.
    pub walker: AssetFile,
    pub bird: AssetFile,
}

impl Models {
    pub fn bake() -> Result<Self> {
        // Block compression would blur texels that are meant to be seen.
        let options = Options {
            textures: TextureMode::Rgba,
            ..Default::default()
        };
        let bake = |model| -> Result<_> {
            let baked = Baker::new(&options).bake(model)?;
            Ok(AssetFile::from_bytes(baked.encode().to_bytes())?)
        };
        Ok(Self {
            land: bake(land())?,
            walker: bake(walker())?,
            bird: bake(bird())?,
        })
    }
}

fn mesh(name: &str, primitives: impl Into<Vec<Geometry>>) -> SourceMesh {
    SourceMesh {
        label: Label::named(name),
        primitives: primitives.into(),
        ..Default::default()
    }
}

fn land() -> Model {
    let mut model = Paint::model();
    for mut tile in terrain::tiles() {
        tile.material = Paint::Soil as u32;
        model.scene.nodes.push(Node {
            mesh: model.meshes.len() as u32,
            ..Node::IDENTITY
        });
        model.meshes.push(mesh("tile", [tile]));
    }
    let card = || {
        quad([
            [-0.5, 1.0, 0.0],
            [0.5, 1.0, 0.0],
            [-0.5, 0.0, 0.0],
            [0.5, 0.0, 0.0],
        ])
    };
    let lake = surface(18, 18, |uv| vec3(uv.x - 0.5, 0.0, uv.y - 0.5) * 72.0);
    model.meshes.extend([
        mesh("pine", pine()),
        mesh("oak", oak()),
        mesh("castle", castle()),
        mesh(
            "rock",
            [Paint::Soil.on(boulder(9, 0.4, 3.0), [0.4, 0.38, 0.42, 1.0])],
        ),
        mesh("grass", [Paint::Grass.on(card(), TINTED)]),
        mesh("flowers", [Paint::Flowers.on(card(), TINTED)]),
        mesh("lake", [Paint::Water.on(tiled(lake, 12.0, 12.0), TINTED)]),
    ]);
    model
}

/// Repeats a shape's texture.
fn tiled(mut shape: Geometry, across: f32, down: f32) -> Geometry {
    (shape.uvs[0].iter_mut()).for_each(|[u, v]| (*u, *v) = (*u * across, *v * down));
    shape
}

/// Foliage that darkens from the height `top` down to `bottom`, as if it shaded itself.
fn foliage(shape: Geometry, top: f32, bottom: f32) -> Geometry {
    let mut shape = Paint::Leaves.on(tiled(shape, 2.0, 1.0), TINTED);
    for (color, position) in shape.colors.iter_mut().zip(&shape.positions) {
        color[..3].fill(0.45 + 0.55 * ramp(bottom, top, position[1]));
    }
    shape
}

fn trunk(radius: f32, height: f32) -> Geometry {
    Paint::Leaves.on(lathe(5, &[[radius * 0.7, height], [radius, -0.6]]), BARK)
}

fn pine() -> [Geometry; 2] {
    let tier = |[top, radius, bottom]: [f32; 3]| {
        foliage(
            lathe(7, &[[0.0, top], [radius, bottom], [0.0, bottom + 0.3]]),
            top,
            bottom - 1.0,
        )
    };
    let tiers = [[7.0, 1.0, 4.7], [5.7, 1.5, 3.0], [4.2, 2.0, 1.2]];
    [join(tiers.map(tier)), trunk(0.3, 1.6)]
}

fn oak() -> [Geometry; 2] {
    let clumps = [
        (vec3(0.0, 4.2, 0.0), 1.9),
        (vec3(1.4, 3.2, 0.4), 1.3),
        (vec3(-1.2, 3.1, -0.6), 1.4),
    ];
    let clump = |(middle, size): (Vec3, f32)| {
        placed(
            boulder(8, 0.3, middle.x),
            vec3(size, size * 0.8, size),
            0.0,
            middle,
        )
    };
    [foliage(join(clumps.map(clump)), 5.0, 2.0), trunk(0.4, 3.2)]
}

fn castle() -> [Geometry; 2] {
    let corners = [0.125, 0.375, 0.625, 0.875].map(|turns| (around(turns, 5.2, 0.0), 1.4, 7.5));
    let towers = corners.into_iter().chain([(Vec3::ZERO, 2.2, 13.0)]);
    let (mut walls, mut roofs) = (vec![], vec![]);
    walls.push(Paint::Bricks.on(
        tiled(block([0.0, -2.0, 0.0], [7.4, 7.0, 7.4]), 2.0, 2.0),
        STONE,
    ));
    for (foot, radius, height) in towers {
        let stand = |shape| placed(shape, Vec3::ONE, 0.0, foot);
        let shaft = lathe(8, &[[radius, height], [radius * 1.1, -3.0]]);
        walls.push(Paint::Bricks.on(stand(tiled(shaft, 3.0, height / 3.0)), STONE));
        let slits = [[0.5, 1.1, radius * 2.1], [radius * 2.1, 1.1, 0.5]];
        let slits = join(slits.map(|size| block([0.0, height - 2.2, 0.0], size)));
        walls.push(Paint::Bricks.on(stand(slits), [0.03, 0.03, 0.06, 0.0]));
        let cone = lathe(
            8,
            &[
                [0.0, height + radius * 2.4],
                [radius * 1.35, height],
                [0.0, height],
            ],
        );
        roofs.push(Paint::Bricks.on(stand(tiled(cone, 3.0, 1.0)), [0.8, 0.13, 0.08, 0.0]));
    }
    [join(walls), join(roofs)]
}

/// A rigid part of an actor. It turns about `pivot` by up to `swing`, an axis times an angle.
struct Limb {
    shape: Geometry,
    pivot: Vec3,
    swing: Vec3,
}

fn walker() -> Model {
    let cloth = |shape, color| Paint::Cloth.on(shape, color);
    let head = placed(boulder(8, 0.0, 0.0), Vec3::splat(0.24), 0.0, Vec3::Y * 1.55);
    let eyes = [-0.09, 0.09].map(|x| block([x, 1.52, 0.21], [0.05, 0.08, 0.04]));
    let body = join([
        cloth(
            lathe(8, &[[0.0, 1.38], [0.22, 1.3], [0.34, 0.55], [0.0, 0.55]]),
            TINTED,
        ),
        cloth(head, SKIN),
        cloth(join(eyes), [0.0; 4]),
        cloth(
            lathe(8, &[[0.0, 2.25], [0.2, 1.74], [0.42, 1.66], [0.0, 1.66]]),
            TINTED,
        ),
    ]);
    let mut limbs = vec![Limb {
        shape: body,
        pivot: Vec3::Y * 0.6,
        swing: Vec3::Z * 0.05,
    }];
    for side in [-1.0, 1.0] {
        let hand = cloth(block([0.33 * side, 0.66, 0.0], [0.13; 3]), SKIN);
        limbs.push(Limb {
            shape: join([
                cloth(block([0.33 * side, 0.79, 0.0], [0.15, 0.5, 0.17]), TINTED),
                hand,
            ]),
            pivot: vec3(0.33 * side, 1.25, 0.0),
            swing: Vec3::X * -0.6 * side,
        });
        limbs.push(Limb {
            shape: cloth(block([0.13 * side, 0.0, 0.0], [0.17, 0.7, 0.2]), BARK),
            pivot: vec3(0.13 * side, 0.68, 0.0),
            swing: Vec3::X * 0.6 * side,
        });
    }
    actor("walker", limbs)
}

fn bird() -> Model {
    let limb = |scale, middle, swing| Limb {
        shape: Paint::Cloth.on(placed(boulder(6, 0.0, 0.0), scale, 0.0, middle), TINTED),
        pivot: Vec3::ZERO,
        swing,
    };
    let wing = |side: f32| {
        limb(
            vec3(0.6, 0.06, 0.22),
            Vec3::X * 0.6 * side,
            Vec3::Z * 0.7 * side,
        )
    };
    let body = limb(vec3(0.15, 0.14, 0.5), Vec3::ZERO, Vec3::X * 0.08);
    actor("bird", vec![body, wing(-1.0), wing(1.0)])
}

/// One skinned mesh that faces +z, with a joint for each limb, and a clip that swings them all.
fn actor(name: &str, mut limbs: Vec<Limb>) -> Model {
    const KEYS: u32 = 13;
    let mut model = Paint::model();
    let scene = &mut model.scene;
    let times = (0..KEYS).map(|key| key as f32 / (KEYS - 1) as f32);
    scene.floats.extend(times.clone());
    for (node, limb) in (0..).zip(&mut limbs) {
        let influences = Influences {
            joints: [node as u16, 0, 0, 0],
            weights: [1.0, 0.0, 0.0, 0.0],
        };
        limb.shape.influences = vec![influences; limb.shape.positions.len()];
        scene.nodes.push(Node {
            translation: limb.pivot.into(),
            ..Node::IDENTITY
        });
        scene.joints.push(Joint {
            node,
            joint_from_mesh: Affine3A::from_translation(-limb.pivot).to_cols_array(),
        });
        scene.channels.push(Channel {
            node,
            property: Property::Rotation as u32,
            interpolation: Interpolation::Linear as u32,
            key_count: KEYS,
            width: 4,
            first_time: 0,
            first_value: scene.floats.len() as u32,
        });
        let turn = |time: f32| Quat::from_scaled_axis(limb.swing * (time * TAU).sin()).to_array();
        scene.floats.extend(times.clone().flat_map(turn));
    }
    scene.nodes.push(Node {
        mesh: 0,
        skin: 0,
        ..Node::IDENTITY
    });
    scene.skins.push(Skin {
        first_joint: 0,
        joint_count: limbs.len() as u32,
    });
    scene.clips.push(Clip {
        first_channel: 0,
        channel_count: limbs.len() as u32,
        duration: 1.0,
    });
    let whole = join(limbs.into_iter().map(|limb| limb.shape));
    model.meshes.push(mesh(name, [whole]));
    model
}
