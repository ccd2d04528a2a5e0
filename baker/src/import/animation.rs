//! Nodes' morph weights, and the clips that move the scene's nodes.

use std::collections::{HashMap, HashSet};

use glam::Affine3A;
use wsg_formats::{Asset, Channel, Clip, Interpolation, NONE, Property};

use super::{
    buffers::Source,
    describe,
    hierarchy::{Tree, unit_quaternion},
    lookup,
    metadata::label,
    required, some_of,
};
use crate::{
    Model,
    error::{Fault, Within, bail, ensure},
    schema::{
        self, Int,
        codes::{INTERPOLATIONS, PROPERTIES, meaning},
    },
};

pub(super) fn read(source: &Source, tree: &Tree, model: &mut Model) -> Result<(), Fault> {
    let target_counts = model.meshes.iter().map(|mesh| mesh.weights.len()).collect();
    let mut reader = Reader {
        source,
        tree,
        scene: &mut model.scene,
        target_counts,
        stored: HashMap::new(),
    };
    reader.node_weights()?;
    let mut incomplete = Vec::new();
    for (index, animation) in source.root.animations.iter().enumerate() {
        let name = || describe("animation", index, animation);
        if !reader.clip(animation).within(name)? {
            incomplete.push(name());
        }
    }
    model.warnings.extend(some_of(incomplete).map(|names| {
        format!("{names}: channels that move no node or morph target of the scene are left out")
    }));
    Ok(())
}

/// How an accessor's values were prepared for the floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Times,
    Values { components: usize },
    UnitQuaternions,
}

struct Reader<'a> {
    source: &'a Source<'a>,
    tree: &'a Tree,
    scene: &'a mut Asset<'static>,
    /// By mesh.
    target_counts: Vec<usize>,
    /// Where the accessors that channels share start in the floats, and how many floats they have.
    stored: HashMap<(Option<Int>, Form), (u32, usize)>,
}

impl Reader<'_> {
    fn target_count(&self, place: usize) -> usize {
        let mesh = self.scene.nodes[place].mesh as usize;
        self.target_counts.get(mesh).copied().unwrap_or(0)
    }

    fn node_weights(&mut self) -> Result<(), Fault> {
        for (node, &place) in self.source.root.nodes.iter().zip(&self.tree.places) {
            if place == NONE || node.weights.is_empty() {
                continue;
            }
            let placements = self.tree.placements(place as usize);
            let count = placements
                .clone()
                .map(|place| self.target_count(place))
                .max()
                .unwrap_or(0);
            if count > 0 {
                self.source.budget.charge(count, size_of::<f32>())?;
                let first = self.scene.floats.len() as u32;
                let weights = node.weights.iter().copied().chain(std::iter::repeat(0.0));
                self.scene.floats.extend(weights.take(count));
                self.scene.nodes[placements]
                    .iter_mut()
                    .for_each(|node| node.weights = first);
            }
        }
        Ok(())
    }

    /// Adds the clip unless nothing is left of it, and says whether all of it was kept.
    fn clip(&mut self, animation: &schema::Animation) -> Result<bool, Fault> {
        let first = self.scene.channels.len();
        let (mut complete, mut targets) = (true, HashSet::new());
        for (index, channel) in animation.channels.iter().enumerate() {
            let mut add = || match self.target(channel)? {
                Some(target) if targets.insert(target) => self.channel(
                    target,
                    lookup(&animation.samplers, channel.sampler, "sampler")?,
                ),
                _ => Ok(false),
            };
            complete &= add().within(|| format!("channel {index}"))?;
        }
        let channels = &self.scene.channels[first..];
        let ends = channels
            .iter()
            .map(|channel| self.scene.floats[channel.times().end - 1]);
        if !channels.is_empty() {
            self.scene.clips.push(Clip {
                first_channel: first as u32,
                channel_count: channels.len() as u32,
                duration: ends.fold(0.0, f32::max),
            });
            self.scene
                .metadata
                .clips
                .push(label(self.source, animation)?);
        }
        Ok(complete)
    }

    fn target(&self, channel: &schema::Channel) -> Result<Option<(usize, Property)>, Fault> {
        let target = required(channel.target.as_ref(), "target")?;
        let property = target
            .path
            .as_deref()
            .and_then(|path| meaning(&PROPERTIES, path));
        let (Some(property), Some(_)) = (property, target.node) else {
            return Ok(None);
        };
        let place = *lookup(&self.tree.places, target.node, "node")?;
        Ok((place != NONE).then_some((place as usize, property)))
    }

    fn channel(
        &mut self,
        (place, property): (usize, Property),
        keys: &schema::Keys,
    ) -> Result<bool, Fault> {
        let name = keys.interpolation.as_deref().unwrap_or("LINEAR");
        let Some(interpolation) = meaning(&INTERPOLATIONS, name) else {
            bail!("the interpolation {name:?} is unknown; export the model again");
        };
        let is_cubic = interpolation == Interpolation::Cubic;
        let (places, width, form) = match property {
            Property::Weights => {
                let places = self.tree.placements(place);
                (
                    places.clone(),
                    self.target_count(places.start),
                    Form::Values { components: 1 },
                )
            }
            Property::Rotation if !is_cubic => (place..place + 1, 4, Form::UnitQuaternions),
            Property::Rotation => (place..place + 1, 4, Form::Values { components: 4 }),
            _ => (place..place + 1, 3, Form::Values { components: 3 }),
        };
        // Finding the places took time, even if the channel is then left out.
        self.source
            .budget
            .charge(places.len(), size_of::<Channel>())?;
        let (first_time, key_count) = self.store(keys.input, Form::Times).within(|| "its times")?;
        if width == 0 || key_count == 0 {
            return Ok(false);
        }
        let (first_value, found) = self.store(keys.output, form).within(|| "its values")?;
        let needed = key_count * width * if is_cubic { 3 } else { 1 };
        ensure!(
            found >= needed,
            "it has {found} numbers where its {key_count} keys need {needed}; export the model again"
        );
        if property != Property::Weights {
            self.split_matrix(place);
        }
        for place in places {
            if property != Property::Weights || self.target_count(place) == width {
                self.scene.channels.push(Channel {
                    node: place as u32,
                    property: property as u32,
                    interpolation: interpolation as u32,
                    key_count: key_count as u32,
                    width: width as u32,
                    first_time,
                    first_value,
                });
            }
        }
        Ok(true)
    }

    fn store(&mut self, accessor: Option<Int>, form: Form) -> Result<(u32, usize), Fault> {
        if let Some(&stored) = self.stored.get(&(accessor, form)) {
            return Ok(stored);
        }
        let elements = self.source.accessor(accessor)?;
        self.source
            .budget
            .charge(elements.count, elements.width * size_of::<f32>())?;
        let mut values = match form {
            Form::Times | Form::Values { components: 1 } => {
                elements.floats::<1>()?.into_flattened()
            }
            Form::Values { components: 3 } => elements.floats::<3>()?.into_flattened(),
            Form::Values { .. } => elements.floats::<4>()?.into_flattened(),
            Form::UnitQuaternions => elements
                .floats()?
                .into_iter()
                .flat_map(unit_quaternion)
                .collect(),
        };
        if form == Form::Times {
            ensure!(
                values.is_sorted(),
                "they do not rise; export the model again"
            );
            // Exporters repeat a time for a jump, and start before zero; glTF allows neither.
            let mut earliest = 0.0f32;
            for time in &mut values {
                *time = time.max(earliest);
                earliest = time.next_up();
            }
        }
        let finite = values.iter().all(|value| value.is_finite());
        ensure!(finite, "one is not finite; export the model again");
        let stored = (self.scene.floats.len() as u32, values.len());
        self.scene.floats.extend(values);
        self.stored.insert((accessor, form), stored);
        Ok(stored)
    }

    /// glTF forbids a matrix on an animated node, but viewers take it apart.
    fn split_matrix(&mut self, place: usize) {
        let node = &mut self.scene.nodes[place];
        if node.matrix != NONE {
            let matrix: Affine3A = node.parent_from_local(&self.scene.floats);
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            node.matrix = NONE;
            node.translation = translation.into();
            node.rotation = unit_quaternion(rotation.into());
            node.scale = scale.into();
        }
    }
}
