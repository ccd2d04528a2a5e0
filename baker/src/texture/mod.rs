//! From encoded images to mip chains in the formats that the GPU samples.

mod blocks;
mod chain;
mod coverage;
mod decode;
mod pixels;
mod plan;
mod resample;
mod specular;

use std::{cmp::Reverse, collections::HashMap, sync::Mutex};

use rayon::prelude::*;
use wsg_formats::{Asset, BakedFile, ImageData, Label, Material, NONE, Slot};
use xxhash_rust::xxh3::xxh3_128;

use self::plan::{Job, Output, Plan, Usage};
pub(crate) use self::specular::Specular;
use crate::{Options, Progress, SourceImage, error::Fault, limits};

/// Texels that take about as long as a triangle does, for the progress count.
const TEXELS_PER_WORK: u64 = 16;

/// The baked images, each distinct.
#[derive(Default)]
pub(crate) struct BakedImages {
    pub reused: usize,
    images: Vec<ImageData<'static>>,
    labels: Vec<Label>,
    keys: Vec<u128>,
    /// By material and slot, an index into the images or [`NONE`].
    maps: Vec<[u32; Slot::ALL.len()]>,
}

impl BakedImages {
    /// Puts the images in the asset whose materials they were baked for.
    pub fn install(self, asset: &mut Asset<'static>) {
        for (material, maps) in asset.materials.iter_mut().zip(self.maps) {
            material
                .textures
                .iter_mut()
                .zip(maps)
                .for_each(|(slot, image)| slot.image = image);
        }
        asset.images = self.images;
        asset.metadata.images = self.labels;
        asset.provenance.image_keys = self.keys;
    }
}

/// An image for one of the plan's outputs.
struct Finished {
    number: usize,
    data: ImageData<'static>,
    is_reused: bool,
    hash: u128,
}

/// Bakes the images that `materials` use, in the forms that their uses call for.
pub(crate) fn bake(
    images: Vec<SourceImage>,
    materials: &[Material],
    options: &Options,
    previous: Option<BakedFile>,
    progress: &Progress,
) -> Result<BakedImages, Fault> {
    let Plan {
        outputs,
        mut jobs,
        maps,
    } = Plan::new(images, materials, options)?;
    let kept = previous.map(kept_images).unwrap_or_default();
    let is_new = |number: &usize| !kept.contains_key(&outputs[*number].key);
    jobs.iter_mut().for_each(|job| job.outputs.retain(is_new));
    jobs.retain(|job| !job.outputs.is_empty());

    let reuse = |(number, output): (usize, &Output)| {
        let ImageData { image, texels } = kept.get(&output.key)?;
        let data = ImageData {
            image: wsg_formats::Image {
                offset: 0,
                ..*image
            },
            texels: texels.to_vec().into(),
        };
        Some(Finished {
            number,
            hash: xxh3_128(texels),
            data,
            is_reused: true,
        })
    };
    let mut finished: Vec<Finished> = outputs.par_iter().enumerate().filter_map(reuse).collect();
    finished.extend(run(jobs, &outputs, options, progress)?);
    finished.sort_by_key(|image| image.number);
    Ok(merge_equal(finished, outputs, maps))
}

fn kept_images(previous: BakedFile<'_>) -> HashMap<u128, ImageData<'_>> {
    let keys = previous.provenance().unwrap_or_default().image_keys;
    let images = (0..previous.images().len()).map(|index| previous.image_data(index));
    keys.into_iter().zip(images).collect()
}

/// Runs the jobs, largest first. They wait in a queue for a fixed number of workers, since a
/// parallel iterator's threads start new items whenever they wait, and each holds a decoded image.
fn run(
    jobs: Vec<Job>,
    outputs: &[Output],
    options: &Options,
    progress: &Progress,
) -> Result<Vec<Finished>, Fault> {
    let sizes: Vec<u64> = jobs
        .iter()
        .map(|job| decode::texel_count(&job.texels))
        .collect::<Result<_, _>>()?;
    limits::check(sizes.iter().sum(), limits::TEXELS, "texels")?;
    let cost = |job: &Job, size: u64| {
        size * job
            .outputs
            .iter()
            .map(|&n| outputs[n].usage.cost())
            .sum::<u64>()
    };
    let mut queue: Vec<(u64, Job)> = jobs
        .into_iter()
        .zip(sizes)
        .map(|(job, size)| (cost(&job, size), job))
        .collect();
    queue.sort_by_key(|(cost, _)| Reverse(*cost));
    progress.expect(queue.iter().map(|(cost, _)| cost / TEXELS_PER_WORK).sum());

    let workers = queue.len().min(rayon::current_num_threads());
    let queue = Mutex::new(queue.into_iter());
    let next = || queue.lock().ok()?.next();
    let work = |(cost, job): (u64, Job)| {
        let first = job.outputs[0];
        let finished = run_one(job, outputs, options);
        progress.advance(cost / TEXELS_PER_WORK);
        (first, finished)
    };
    let worker = |_| std::iter::from_fn(next).map(work).collect::<Vec<_>>();
    let mut results: Vec<_> = (0..workers)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(worker)
        .collect();
    results.sort_by_key(|(first, _)| *first);
    let results: Result<Vec<_>, Fault> =
        results.into_iter().map(|(_, finished)| finished).collect();
    Ok(results?.into_iter().flatten().collect())
}

fn run_one(job: Job, outputs: &[Output], options: &Options) -> Result<Vec<Finished>, Fault> {
    let decoded = decode::texels(job.texels)?;
    let finish = |&number: &usize| {
        let usage = outputs[number].usage;
        let data = chain::build(decoded.for_usage(usage), usage, options);
        Finished {
            number,
            hash: xxh3_128(&data.texels),
            data,
            is_reused: false,
        }
    };
    Ok(job.outputs.iter().map(finish).collect())
}

/// Different files, or different uses of one, may still come out the same.
fn merge_equal(
    finished: Vec<Finished>,
    outputs: Vec<Output>,
    mut maps: Vec<[u32; Slot::ALL.len()]>,
) -> BakedImages {
    let mut baked = BakedImages::default();
    let (mut distinct, mut numbers) = (HashMap::new(), Vec::new());
    for (image, output) in finished.into_iter().zip(outputs) {
        let record = image.data.image;
        let identity = (
            image.hash,
            record.format,
            record.width,
            record.height,
            output.usage == Usage::Normal,
        );
        numbers.push(*distinct.entry(identity).or_insert_with(|| {
            baked.reused += usize::from(image.is_reused);
            baked.images.push(image.data);
            baked.labels.push(output.label);
            baked.keys.push(output.key);
            baked.images.len() as u32 - 1
        }));
    }
    for image in maps
        .as_flattened_mut()
        .iter_mut()
        .filter(|image| **image != NONE)
    {
        *image = numbers[*image as usize];
    }
    BakedImages { maps, ..baked }
}
