//! Skins and clips.

use std::collections::HashMap;

use glam::{Affine3A, Mat4};
use wsg_formats::{Joint, Property};

use super::{Exporter, binary::Purpose, labelled};
use crate::schema::{
    Animation, Channel, Int, Keys, Skin, Target,
    codes::{INTERPOLATIONS, PROPERTIES, code},
};

impl Exporter<'_> {
    pub fn skins(&mut self) {
        for (index, skin) in self.file.skins().iter().enumerate() {
            let joints = &self.file.joints()[skin.joints()];
            let matrix = |joint: &Joint| {
                Mat4::from(Affine3A::from_cols_array(&joint.joint_from_mesh)).to_cols_array()
            };
            let matrices: Vec<_> = joints.iter().map(matrix).collect();
            self.root.skins.push(Skin {
                joints: joints.iter().map(|joint| joint.node.into()).collect(),
                inverse_bind_matrices: Some(self.binary.accessor(&matrices, Purpose::Other)),
                ..labelled(Skin::default(), self.metadata.skins.get(index))
            });
        }
    }

    pub fn clips(&mut self) {
        let floats = self.file.floats();
        let (mut times, mut values) = (HashMap::new(), HashMap::new());
        for (index, clip) in self.file.clips().iter().enumerate() {
            let mut animation = labelled(Animation::default(), self.metadata.clips.get(index));
            for channel in &self.file.channels()[clip.channels()] {
                let (binary, property) = (&mut self.binary, channel.property());
                if property == Property::Weights
                    && self.root.nodes[channel.node as usize].mesh.is_none()
                {
                    continue;
                }
                let input = *times.entry(channel.times()).or_insert_with(|| {
                    binary.accessor(floats[channel.times()].as_chunks::<1>().0, Purpose::Times)
                });
                let keys = &floats[channel.values()];
                let output = *values
                    .entry((channel.values(), property))
                    .or_insert_with(|| match property {
                        Property::Weights => {
                            binary.accessor(keys.as_chunks::<1>().0, Purpose::Other)
                        }
                        Property::Rotation => {
                            binary.accessor(keys.as_chunks::<4>().0, Purpose::Other)
                        }
                        _ => binary.accessor(keys.as_chunks::<3>().0, Purpose::Other),
                    });
                animation.channels.push(Channel {
                    sampler: Some(Int(animation.samplers.len())),
                    target: Some(Target {
                        node: Some(channel.node.into()),
                        path: code(&PROPERTIES, property).map(String::from),
                    }),
                });
                animation.samplers.push(Keys {
                    input: Some(input),
                    output: Some(output),
                    interpolation: code(&INTERPOLATIONS, channel.interpolation()).map(String::from),
                });
            }
            self.root
                .animations
                .extend((!animation.channels.is_empty()).then_some(animation));
        }
    }
}
