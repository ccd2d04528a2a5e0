//! Times the runtime's frames at 1080p, beside its `direct` mode and a command-per-instance
//! baseline: `tests/bench frames [--rounds N] [--scale S] [TABLE...]`.
//!
//! The ways of drawing take turns, a few frames each. Every frame is waited for, so its time is
//! that of the CPU and the GPU together.

mod baseline;
mod methods;
mod worlds;

use std::{error::Error, time::Instant};

use clap::{Parser, ValueEnum};
use methods::{Method, Sample, Targets, Way, microseconds};
use worlds::World;
use wsg_runtime::{Gpu, InstanceId, Result, Scene, VisibilityMode};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    /// From 1,000 to 1,000,000 instances, and 10,000 distinct meshes.
    Instances,
    /// An open field and a city, at 1, 2, 5 and 10 times the content.
    Content,
    /// 100,000 of 1,000,000 instances move in each frame.
    Moving,
    /// Skinned characters, each at its own time in a clip.
    Characters,
}

#[derive(Parser)]
struct Arguments {
    /// The tables to print; all by default.
    tables: Vec<Table>,
    /// How many turns each way of drawing gets.
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// Multiplies every count, to try the benchmark on a software adapter.
    #[arg(long, default_value_t = 1.0)]
    scale: f32,
    /// Prints the GPU time of each pass too.
    #[arg(long)]
    passes: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

const FRUSTUM: Way = Way::Flat(VisibilityMode::GpuFrustum);
const OCCLUSION: Way = Way::Flat(VisibilityMode::GpuOcclusion);
const DIRECT: Way = Way::Flat(VisibilityMode::Direct);
const COMPARED: [Way; 4] = [FRUSTUM, OCCLUSION, DIRECT, Way::Baseline];
const PBR: [Way; 2] = [
    Way::Forward { shadows: false },
    Way::Forward { shadows: true },
];
/// The frames of a turn: some to settle, and those that count.
const TURN: (usize, usize) = (4, 20);

type Change<'a> = &'a dyn Fn(&mut Scene, &[InstanceId], usize) -> Result<()>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let gpu = pollster::block_on(Gpu::headless())?;
    if !(gpu.capabilities().draw_count && gpu.capabilities().timestamps) {
        return Err("the benchmark needs timestamps and a GPU-side draw count".into());
    }
    println!(
        "{}; {}. Medians, in µs.",
        gpu.device().adapter_info().name,
        wsg_tests::hardware()
    );
    let scaled = |count: usize| (count as f32 * arguments.scale).ceil() as usize;
    let bench = Bench {
        targets: Targets::new(&gpu)?,
        gpu,
        arguments: &arguments,
    };
    let still: Change = &|_, _, _| Ok(());
    for table in Table::value_variants()
        .iter()
        .filter(|table| arguments.tables.is_empty() || arguments.tables.contains(table))
    {
        if *table != Table::Moving {
            println!(
                "\n| Scene | Way | Visible | Triangles | Draw calls | GPU compute | GPU draw | CPU main pass | CPU frame | Frame | Frame p95 |"
            );
            println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
        }
        match table {
            Table::Instances => {
                let ways = [&COMPARED[..], &PBR].concat();
                for count in [1000, 10_000, 100_000, 1_000_000].map(scaled) {
                    bench.run(
                        &format!("{count} of 100 meshes"),
                        &worlds::field(count, 100, 10),
                        &ways,
                        still,
                    )?;
                }
                let (count, meshes, materials) = (scaled(1_000_000), scaled(10_000), scaled(1000));
                bench.run(
                    &format!("{count} of {meshes} meshes, {materials} materials"),
                    &worlds::field(count, meshes, materials),
                    &ways,
                    still,
                )?;
            }
            Table::Content => {
                for count in [100_000, 200_000, 500_000, 1_000_000].map(scaled) {
                    bench.run(
                        &format!("Field of {count}"),
                        &worlds::field(count, 100, 10),
                        &COMPARED,
                        still,
                    )?;
                    bench.run(
                        &format!("City of {count}"),
                        &worlds::city(count),
                        &COMPARED,
                        still,
                    )?;
                }
            }
            Table::Moving => bench.moving(&worlds::field(scaled(1_000_000), 100, 10))?,
            Table::Characters => {
                let animate: Change = &|scene, instances, frame| {
                    let clip = scene
                        .assets()
                        .flat_map(|asset| asset.clips())
                        .next()
                        .expect("it has one");
                    let time = |index: usize| (frame as f32 / 60.0 + index as f32 * 0.137).fract();
                    scene.animate(
                        &instances
                            .iter()
                            .enumerate()
                            .map(|(index, &instance)| (instance, clip, time(index)))
                            .collect::<Vec<_>>(),
                    )
                };
                for count in [100, 1000, 10_000].map(scaled) {
                    let name = format!("{count} characters of {} joints", worlds::JOINTS);
                    bench.run(
                        &name,
                        &worlds::characters(count),
                        &[FRUSTUM, DIRECT, PBR[1]],
                        animate,
                    )?;
                }
            }
        }
    }
    Ok(())
}

struct Bench<'a> {
    gpu: Gpu,
    targets: Targets,
    arguments: &'a Arguments,
}

impl Bench<'_> {
    /// Prints a row for each way.
    fn run(&self, name: &str, world: &World, ways: &[Way], change: Change) -> Result<()> {
        let (mut scene, instances) = world.build(&self.gpu)?;
        let mut methods: Vec<_> = ways
            .iter()
            .map(|&way| Ok((Method::new(&self.gpu, way, world)?, Vec::new())))
            .collect::<Result<_>>()?;
        for round in 0..self.arguments.rounds {
            for (method, samples) in &mut methods {
                for turn in 0..TURN.0 + TURN.1 {
                    let frame = round * (TURN.0 + TURN.1) + turn;
                    let view = (&world.camera(frame), &self.targets);
                    let sample = method.frame(
                        &mut scene,
                        view,
                        turn >= TURN.0 + TURN.1 * 3 / 4,
                        |scene| change(scene, &instances, frame),
                    )?;
                    samples.extend((turn >= TURN.0).then_some(sample));
                }
            }
        }
        for (way, (_, samples)) in ways.iter().zip(&methods) {
            let cell = |share: f32, value: &dyn Fn(&Sample) -> Option<f32>| {
                percentile(samples.iter().filter_map(value), share)
            };
            let median = |value: &dyn Fn(&Sample) -> Option<f32>| cell(0.5, value);
            let cells = [
                median(&|sample| Some(sample.stats.as_ref()?.visible as f32)),
                median(&|sample| Some(sample.stats.as_ref()?.triangles as f32)),
                median(&|sample| Some(sample.stats.as_ref()?.draw_calls as f32)),
                median(&|sample| sample.cull),
                median(&|sample| sample.draw),
                median(&|sample| sample.main_cpu),
                median(&|sample| sample.cpu),
                median(&|sample| sample.frame),
                cell(0.95, &|sample| sample.frame),
            ];
            print!("| {name} | {} | {} |", way.name(), cells.join(" | "));
            for pass in samples
                .iter()
                .take(usize::from(self.arguments.passes))
                .flat_map(|sample| &sample.stats)
                .flat_map(|stats| &stats.passes)
            {
                print!(
                    " {} {}",
                    pass.name,
                    median(&|sample| sample.stats.as_ref()?.gpu_us(pass.name))
                );
            }
            println!();
        }
        Ok(())
    }

    /// Times the calls that move instances, and then the `begin_frame` that uploads them.
    fn moving(&self, world: &World) -> Result<()> {
        let (mut scene, instances) = world.build(&self.gpu)?;
        let count = instances.len();
        let mut shuffled: Vec<usize> = (0..count).collect();
        fastrand::Rng::with_seed(3).shuffle(&mut shuffled);
        let choices = [
            ("The first tenth", (0..count / 10).collect()),
            ("Every tenth", (0..count).step_by(10).collect()),
            (
                "A random tenth, in random order",
                shuffled[..count / 10].to_vec(),
            ),
        ];
        println!(
            "\n| Moved, of {count} | With | CPU, the calls | CPU, with the upload | GPU |\n|---|---|--:|--:|--:|"
        );
        for (name, chosen) in choices {
            let mut changes: Vec<_> = chosen
                .iter()
                .map(|&index| (instances[index], world.instances[index].1))
                .collect();
            for call in ["set_transforms", "set_transform"] {
                let mut times = Vec::new();
                for _ in 0..self.arguments.rounds * TURN.1 {
                    changes
                        .iter_mut()
                        .for_each(|(_, transform)| transform.translation.y += 0.01);
                    let start = Instant::now();
                    match call {
                        "set_transforms" => scene.set_transforms(&changes)?,
                        _ => changes
                            .iter()
                            .try_for_each(|&(id, to)| scene.set_transform(id, to))?,
                    }
                    let (calls, frame) = (microseconds(start), scene.begin_frame()?);
                    let whole = microseconds(start);
                    let mut encoder = self
                        .gpu
                        .device()
                        .create_command_encoder(&Default::default());
                    frame.finish(&mut encoder)?;
                    self.gpu.queue().submit([encoder.finish()]);
                    methods::spin(&self.gpu);
                    times.push([
                        Some(calls),
                        Some(whole),
                        scene.stats().and_then(|stats| stats.gpu_us("derive")),
                    ]);
                }
                let cells = [0, 1, 2]
                    .map(|column| percentile(times.iter().filter_map(|row| row[column]), 0.5));
                println!("| {name} | `{call}` | {} |", cells.join(" | "));
            }
        }
        Ok(())
    }
}

fn percentile(values: impl Iterator<Item = f32>, share: f32) -> String {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values
        .get((values.len() as f32 * share) as usize)
        .map_or(String::new(), |value| format!("{value:.0}"))
}
