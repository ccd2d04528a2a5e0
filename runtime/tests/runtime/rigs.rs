//! Skinned and animated models.

use std::f32::consts::FRAC_PI_2;

use wsg_runtime::{
    formats::{Asset, Channel, Clip, Geometry, Interpolation, Joint, NONE, Node, Property, Skin},
    glam::{Affine3A, Quat, Vec3},
};

use crate::shapes::*;

/// Adds a clip of one channel, with keys at 1 and 3 seconds.
pub fn add_clip(
    asset: &mut Asset,
    node: u32,
    property: Property,
    interpolation: Interpolation,
    width: u32,
    values: &[f32],
) {
    let first_time = asset.floats.len() as u32;
    asset.floats.extend([1.0, 3.0].iter().chain(values));
    asset.clips.push(Clip {
        first_channel: asset.channels.len() as u32,
        channel_count: 1,
        duration: 3.0,
    });
    asset.channels.push(Channel {
        node,
        property: property as u32,
        interpolation: interpolation as u32,
        key_count: 2,
        width,
        first_time,
        first_value: first_time + 2,
    });
}

/// `geometry` on node 0, skinned to nodes 1 to 3 at heights 0, 1 and 2. Its clip turns node 2 by
/// 90° about z.
pub fn rigged(geometry: Geometry) -> Asset<'static> {
    let mut rig = asset(
        vec![mesh(&[with_material(geometry, 0)])],
        vec![unlit([1.0, 0.0, 0.0, 1.0])],
    );
    // A skinned mesh's own transform must be ignored.
    (rig.nodes[0].skin, rig.nodes[0].translation) = (0, [100.0; 3]);
    rig.nodes
        .extend([(NONE, 0.0), (1, 1.0), (2, 1.0)].map(|(parent, y)| Node {
            parent,
            translation: [0.0, y, 0.0],
            ..Node::IDENTITY
        }));
    let joint = |index: u32| Joint {
        node: index + 1,
        joint_from_mesh: Affine3A::from_translation(Vec3::NEG_Y * index as f32).to_cols_array(),
    };
    (rig.joints, rig.skins) = (
        (0..3).map(joint).collect(),
        vec![Skin {
            first_joint: 0,
            joint_count: 3,
        }],
    );
    let turns = [Quat::IDENTITY, Quat::from_rotation_z(-FRAC_PI_2)].map(|turn| turn.to_array());
    add_clip(
        &mut rig,
        2,
        Property::Rotation,
        Interpolation::Linear,
        4,
        turns.as_flattened(),
    );
    rig
}
