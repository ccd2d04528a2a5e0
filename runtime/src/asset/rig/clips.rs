//! Samples animation clips, as glTF defines them.

use glam::{Quat, Vec3, Vec4};
use wsg_formats::{Channel, Interpolation, Property};

use super::{Locals, Rig};

impl Rig {
    /// Sets what clip `index` animates to its value at `time`.
    pub fn sample(&self, index: usize, time: f32, locals: &mut Locals) {
        for channel in &self.channels[self.clips[index].channels()] {
            let keys = Keys::around(channel, &self.floats, time);
            let node = &mut locals.nodes[channel.node as usize];
            match channel.property() {
                Property::Translation => node.translation = Vec3::from(keys.values()),
                Property::Scale => node.scale = Vec3::from(keys.values()),
                Property::Rotation => node.rotation = keys.rotation(),
                Property::Weights => {
                    let weights = locals.weights[self.weights_of(channel.node)].iter_mut();
                    weights
                        .enumerate()
                        .for_each(|(target, weight)| *weight = keys.value(target));
                }
            }
        }
    }
}

/// The keys on either side of a time.
struct Keys<'a> {
    interpolation: Interpolation,
    width: usize,
    before: &'a [f32],
    after: &'a [f32],
    /// From 0 at the key before to 1 at the one after.
    progress: f32,
    seconds: f32,
}

impl<'a> Keys<'a> {
    #[inline]
    fn around(channel: &Channel, floats: &'a [f32], time: f32) -> Self {
        let (times, values) = (&floats[channel.times()], &floats[channel.values()]);
        let passed = times.partition_point(|&key| key <= time);
        let (before, after) = (passed.saturating_sub(1), passed.min(times.len() - 1));
        let (interpolation, width) = (channel.interpolation(), channel.width as usize);
        let stride = if interpolation == Interpolation::Cubic {
            width * 3
        } else {
            width
        };
        let seconds = times[after] - times[before];
        let moves = seconds > 0.0 && interpolation != Interpolation::Step;
        Self {
            interpolation,
            width,
            before: &values[before * stride..],
            after: &values[after * stride..],
            progress: if moves {
                (time - times[before]) / seconds
            } else {
                0.0
            },
            seconds,
        }
    }

    #[inline]
    fn value(&self, component: usize) -> f32 {
        let (t, u) = (self.progress, 1.0 - self.progress);
        if self.interpolation != Interpolation::Cubic {
            return self.before[component] * u + self.after[component] * t;
        }
        // A key is an in-tangent, a value and an out-tangent.
        let at = |key: &[f32], third: usize| key[third * self.width + component];
        let tangents = (at(self.before, 2) * u - at(self.after, 0) * t) * (t * u * self.seconds);
        at(self.before, 1) * (1.0 + 2.0 * t) * u * u
            + at(self.after, 1) * (3.0 - 2.0 * t) * t * t
            + tangents
    }

    #[inline]
    fn values<const N: usize>(&self) -> [f32; N] {
        std::array::from_fn(|component| self.value(component))
    }

    fn rotation(&self) -> Quat {
        let unit = |value: Vec4| Quat::from_vec4(value.normalize_or(Vec4::W));
        match self.interpolation {
            Interpolation::Linear => unit(Vec4::from_slice(self.before))
                .slerp(unit(Vec4::from_slice(self.after)), self.progress),
            _ => unit(Vec4::from(self.values())),
        }
    }
}
