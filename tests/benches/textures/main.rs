//! The texture stage beside the block encoders alone, and the quality of colour maps.
//!
//! `tests/bench textures MODEL...`; with no model, a generated one.

use std::{collections::BTreeMap, path::PathBuf};

use ctt_bc7f::bindings::cPackBC7FlagDefault;
use ctt_intel_texture_compressor::{Surface, bc4, bc5};
use rayon::prelude::*;
use wsg_bake::{Baker, Model, Options, TextureMode};
use wsg_formats::{Asset, ImageData, ImageFormat, NONE, Slot};
use wsg_tests::{
    models, pictures,
    timing::{median, timed},
};

const RUNS: usize = 7;

/// A row of blocks, laid out as its encoder takes it.
struct Strip {
    format: ImageFormat,
    width: u32,
    bytes: Vec<u8>,
}

fn main() {
    let arguments = std::env::args_os()
        .skip(1)
        .filter(|argument| argument != "--bench");
    let mut paths: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    let folder = tempfile::tempdir().unwrap();
    if paths.is_empty() {
        paths.push(folder.path().join("generated.glb"));
        models::textured_cube(2048).write(&paths[0]);
    }
    println!("{}; medians of {RUNS} runs\n", wsg_tests::hardware());
    println!(
        "| Model | Images | Mtexels | Stage, ms | Encoders alone, ms | Ratio | Worst colour map, dB |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for path in paths {
        let mut model = Model::import(&path, &Options::default()).unwrap();
        if model.images.is_empty() {
            continue;
        }
        model.meshes.clear();
        model
            .scene
            .nodes
            .iter_mut()
            .for_each(|node| node.mesh = NONE);
        println!(
            "| {} | {} |",
            path.file_stem().unwrap().display(),
            measure(&model)
        );
    }
}

fn measure(model: &Model) -> String {
    let bake = |textures| {
        let options = Options {
            textures,
            ..Options::default()
        };
        Baker::new(&options).bake(model.clone()).unwrap().asset
    };
    let (blocks, plain) = (bake(TextureMode::Bc), bake(TextureMode::Rgba));
    let (mut strips, mut worst) = (Vec::new(), f64::INFINITY);
    for (slot, blocks, plain) in pairs(&blocks, &plain) {
        strips.extend(strips_of(plain, blocks.image.format(), slot));
        let largest = |data: &ImageData| data.decode(&data.image.mips().next().unwrap());
        if blocks.image.format().is_srgb()
            && blocks.image.mips().next().unwrap().width == plain.image.width
        {
            worst = worst.min(pictures::psnr(&largest(blocks), &largest(plain)));
        }
    }

    let encoders = || {
        strips
            .par_iter()
            .with_max_len(16)
            .map(encode)
            .collect::<Vec<_>>()
    };
    let times = [(); RUNS].map(|()| [timed(|| bake(TextureMode::Bc)).1, timed(encoders).1]);
    let [stage, alone] = [0, 1].map(|column| median(times.map(|run| run[column])));
    let texels: f64 = blocks
        .images
        .iter()
        .map(|data| f64::from(data.image.width * data.image.height))
        .sum();
    let (count, millions, ratio) = (blocks.images.len(), texels / 1e6, stage / alone);
    format!("{count} | {millions:.1} | {stage:.0} | {alone:.0} | {ratio:.2} | {worst:.1}")
}

/// Each compressed image with a slot that it fills, and its uncompressed twin.
fn pairs<'a>(
    blocks: &'a Asset<'a>,
    plain: &'a Asset<'a>,
) -> Vec<(Slot, &'a ImageData<'a>, &'a ImageData<'a>)> {
    let mut pairs = BTreeMap::new();
    for (ours, theirs) in blocks.materials.iter().zip(&plain.materials) {
        for slot in Slot::ALL {
            if let (Some(ours), Some(theirs)) = (ours.texture(slot), theirs.texture(slot)) {
                pairs.insert(
                    ours.image,
                    (
                        slot,
                        &blocks.images[ours.image as usize],
                        &plain.images[theirs.image as usize],
                    ),
                );
            }
        }
    }
    pairs
        .into_values()
        .filter(|pair| pair.1.image.format().block_size() > 1)
        .collect()
}

fn strips_of(plain: &ImageData, format: ImageFormat, slot: Slot) -> Vec<Strip> {
    let first = usize::from(slot == Slot::MetallicRoughness);
    let mut strips = Vec::new();
    for mip in plain.image.mips() {
        let width = mip.width.next_multiple_of(4);
        for top in (0..mip.height).step_by(4) {
            let texel = |x: u32, y: u32| {
                let index = (top + y).min(mip.height - 1) * mip.width + x.min(mip.width - 1);
                &plain.texels[mip.bytes.start + index as usize * 4..][..4]
            };
            let bytes = |index: u32| match format {
                ImageFormat::Bc4 => &texel(index % width, index / width)[..1],
                ImageFormat::Bc5 => &texel(index % width, index / width)[first..first + 2],
                _ => texel(index / 16 * 4 + index % 4, index / 4 % 4),
            };
            strips.push(Strip {
                format,
                width,
                bytes: (0..width * 4).flat_map(bytes).copied().collect(),
            });
        }
    }
    strips
}

fn encode(
    Strip {
        format,
        width,
        bytes,
    }: &Strip,
) -> Vec<u8> {
    match format {
        ImageFormat::Bc4 => bc4::compress_blocks(&Surface::new(bytes, *width, 4, *width)),
        ImageFormat::Bc5 => bc5::compress_blocks(&Surface::new(bytes, *width, 4, width * 2)),
        _ => ctt_bc7f::compress_blocks(bytes, cPackBC7FlagDefault as _),
    }
}
