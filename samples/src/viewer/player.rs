//! Which clip plays, and how far it has got.

use anyhow::{Result, bail};
use wsg_runtime::{
    Asset, AssetFile, AssetId, ClipId, InstanceId, Scene,
    formats::{Aabb, Label, Metadata},
};

use crate::args::Args;

/// Each copy is this share of the clip ahead of the one before, so that a crowd is out of step.
const STAGGER: f32 = 0.381_966;
/// How finely a clip is sampled to find how far it reaches.
const REACH_STEPS: u32 = 32;

/// A clip is looked up afresh in each frame, since a reload may bring it, move it or take it away.
pub struct Player {
    name: Option<String>,
    /// The clip to play in a file that has none of that name.
    number: Option<usize>,
    time: f32,
    pub is_paused: bool,
}

impl Player {
    /// Fails if a clip is asked for and none of the files has it.
    pub fn new(args: &Args, files: &[AssetFile]) -> Result<Self> {
        let mut clips: Vec<(usize, String)> = Vec::new();
        for file in files {
            let Metadata { clips: labels, .. } = file.contents().metadata()?;
            let numbers = 0..file.contents().clips().len();
            clips.extend(numbers.map(|number| (number, Label::name_in(&labels, number).into())));
        }
        let is_among_them = |wanted: &String| {
            (clips.iter()).any(|(number, name)| name == wanted || wanted.parse() == Ok(*number))
        };
        if let Some(wanted) = args.animation.as_ref().filter(|name| !is_among_them(name)) {
            let listed: Vec<_> = (clips.iter())
                .map(|(number, name)| format!("{number} {name:?}"))
                .collect();
            let known = match listed.is_empty() {
                true => "there are no animations".into(),
                false => format!("give the number or name of one of: {}", listed.join(", ")),
            };
            bail!(
                "{}: no animation is called {wanted:?}; {known}",
                args.file_names()
            );
        }
        Ok(Self {
            name: args.animation.clone(),
            number: match &args.animation {
                Some(wanted) => wanted.parse().ok(),
                None => args.time.map(|_| 0),
            },
            time: args.time.unwrap_or(0.0),
            is_paused: args.output.headless && args.time.is_some(),
        })
    }

    /// The box that an asset stays in through its clip, or at rest if it does not have it.
    pub fn reach(&self, scene: &Scene, asset: AssetId) -> Result<Option<Aabb>> {
        let Some(clip) = self.clip_of(scene.asset(asset)?) else {
            return Ok(scene.asset(asset)?.bounds());
        };
        let step = scene.asset(asset)?.clip_duration(clip)? / REACH_STEPS as f32;
        let (mut pose, mut boxes) = (scene.rest_pose(asset)?, Vec::new());
        for index in 0..=REACH_STEPS {
            pose.sample(clip, step * index as f32)?;
            boxes.extend(pose.bounds());
        }
        Ok(boxes.into_iter().reduce(Aabb::union))
    }

    /// Starts the next clip of the file that has the most, and tells which it is.
    pub fn next(&mut self, scene: &Scene) -> String {
        let most = scene.assets().max_by_key(|asset| asset.clips().len());
        let Some(asset) = most.filter(|asset| asset.clips().len() > 0) else {
            return "there are no animations".into();
        };
        let playing = self.clip_of(asset);
        let number = asset.clips().position(|clip| Some(clip) == playing);
        let number = number.map_or(0, |number| (number + 1) % asset.clips().len());
        (self.name, self.number, self.time) = (None, Some(number), 0.0);
        let name = Label::name_in(&asset.metadata().clips, number);
        format!("animation: {number} {name:?}")
    }

    /// Moves on by `seconds`, and poses the copies of each asset that has the clip.
    pub fn play(
        &mut self,
        scene: &mut Scene,
        models: &[(AssetId, Vec<InstanceId>)],
        seconds: f32,
    ) -> Result<()> {
        self.time += if self.is_paused { 0.0 } else { seconds };
        for (asset, copies) in models {
            let asset = scene.asset(*asset)?;
            let Some(clip) = self.clip_of(asset) else {
                continue;
            };
            let duration = asset.clip_duration(clip)?;
            let posed = copies.iter().enumerate().map(|(number, &copy)| {
                let time = self.time + duration * (number as f32 * STAGGER).fract();
                // The very end of a clip can be asked for; only later times wrap.
                let wraps = time > duration && duration > 0.0;
                (copy, clip, if wraps { time % duration } else { time })
            });
            scene.animate(&posed.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn clip_of(&self, asset: &Asset) -> Option<ClipId> {
        let named = self.name.as_ref().and_then(|name| asset.find_clip(name));
        named.or_else(|| asset.clips().nth(self.number?))
    }
}
