//! Skins and animation clips.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::span;

/// The joints that pose a mesh. As in glTF, they alone place it: its node's transform is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Skin {
    /// The first of its joints.
    pub first_joint: u32,
    /// The number of joints.
    pub joint_count: u32,
}

impl Skin {
    /// Its range in the joint table.
    pub fn joints(&self) -> Range<usize> {
        span(self.first_joint, self.joint_count)
    }
}

/// A joint of a skin.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Joint {
    /// The node that moves it.
    pub node: u32,
    /// The inverse bind matrix, as four columns of three.
    pub joint_from_mesh: [f32; 12],
}

/// An animation.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Clip {
    /// The first of its channels.
    pub first_channel: u32,
    /// The number of channels.
    pub channel_count: u32,
    /// The time of its last key, in seconds.
    pub duration: f32,
}

impl Clip {
    /// Its range in the channel table.
    pub fn channels(&self) -> Range<usize> {
        span(self.first_channel, self.channel_count)
    }
}

crate::coded_enum! {
    /// What a channel sets on its node.
    Property {
        /// Three floats.
        #[default]
        Translation = 0,
        /// Four floats, `xyzw`.
        Rotation = 1,
        /// Three floats.
        Scale = 2,
        /// A float for each morph target of the node's mesh.
        Weights = 3,
    }
}

crate::coded_enum! {
    /// How a channel gets from key to key, as glTF defines it.
    Interpolation {
        /// Holds each value until the next key.
        Step = 0,
        /// Straight lines, and arcs for rotations.
        #[default]
        Linear = 1,
        /// Hermite splines. Each key has an in-tangent, a value and an out-tangent.
        Cubic = 2,
    }
}

/// The keys of one property of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Channel {
    /// The node. Unless the property is the weights, it has no matrix.
    pub node: u32,
    /// A [`Property`].
    pub property: u32,
    /// An [`Interpolation`].
    pub interpolation: u32,
    /// The number of keys; at least one.
    pub key_count: u32,
    /// Floats in one value.
    pub width: u32,
    /// Where the keys' times start in the floats.
    pub first_time: u32,
    /// Where the keys' values start in the floats.
    pub first_value: u32,
}

impl Channel {
    /// What it sets.
    pub fn property(&self) -> Property {
        Property::from_code(self.property).unwrap_or_default()
    }

    /// How it gets from key to key.
    pub fn interpolation(&self) -> Interpolation {
        Interpolation::from_code(self.interpolation).unwrap_or_default()
    }

    /// The range of its times in the floats.
    pub fn times(&self) -> Range<usize> {
        span(self.first_time, self.key_count)
    }

    /// The range of its values in the floats.
    pub fn values(&self) -> Range<usize> {
        let per_key = if self.interpolation() == Interpolation::Cubic {
            3
        } else {
            1
        };
        let count = (self.key_count as usize * per_key).saturating_mul(self.width as usize);
        self.first_value as usize..count.saturating_add(self.first_value as usize)
    }
}
