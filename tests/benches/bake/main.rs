//! Times `wsg-bake`, the recipe and four runs of gltfpack as whole processes, in turn:
//! `tests/bench bake [--runs N] [--no-gltfpack] MODEL...`.

mod peer;

use std::{
    error::Error,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use clap::Parser;
use wsg_formats::{AlignedBytes, BakedFile};
use wsg_tests::{recipe, timing};

#[derive(Parser)]
struct Arguments {
    /// glTF files.
    models: Vec<PathBuf>,
    /// How often each program runs; the median counts.
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Leaves gltfpack out.
    #[arg(long)]
    no_gltfpack: bool,
    /// Runs the recipe on the one model, and writes this file.
    #[arg(long, hide = true)]
    recipe_to: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A program and its arguments.
type Line<'a> = Vec<&'a OsStr>;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    if let Some(output) = &arguments.recipe_to {
        return peer::run(&arguments.models[0], output);
    }
    let this = std::env::current_exe()?;
    let baker = std::env::var_os("WSG_BAKE").unwrap_or("wsg-bake".into());
    let work = tempfile::tempdir()?;
    let [baked, cooked, packed] =
        ["out.wsgmesh", "out.bin", "out.glb"].map(|name| work.path().join(name));
    println!("{}\n", wsg_tests::hardware());
    println!(
        "| Model | Triangles | wsg-bake | Recipe | 4 × gltfpack | Peak memory | ACMR / recipe's |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for model in &arguments.models {
        let words = |text: &'static str| text.split(' ').map(OsStr::new);
        let flags = words("--force --ratios 0.5,0.25,0.125 --textures none -o");
        let ours: Line = [&*baker, model.as_ref()]
            .into_iter()
            .chain(flags)
            .chain([baked.as_ref()])
            .collect();
        let recipe: Line = vec![
            this.as_ref(),
            model.as_ref(),
            "--recipe-to".as_ref(),
            cooked.as_ref(),
        ];
        let gltfpack = |share| {
            words("gltfpack -si")
                .chain([
                    share,
                    "-i".as_ref(),
                    model.as_ref(),
                    "-o".as_ref(),
                    packed.as_ref(),
                ])
                .collect()
        };
        let shares = words("1 0.5 0.25 0.125").filter(|_| !arguments.no_gltfpack);
        let programs: [Vec<Line>; 3] = [
            vec![ours.clone()],
            vec![recipe],
            shares.map(gltfpack).collect(),
        ];

        let runs: Vec<[Option<f64>; 3]> = (0..arguments.runs)
            .map(|_| programs.each_ref().map(|lines| milliseconds(lines)))
            .collect();
        let [own, by_recipe, by_gltfpack] =
            [0, 1, 2].map(|program| median(runs.iter().map(|run| run[program])));
        let own = own.ok_or_else(|| format!("wsg-bake failed on {}", model.display()))?;
        let beside = |peer: Option<f64>| {
            peer.map_or("-".into(), |peer| {
                format!("{peer:.0} ms, {:.1}×", peer / own)
            })
        };
        let bytes = AlignedBytes::read(&baked)?;
        let file = BakedFile::parse(&bytes)?;
        println!(
            "| {} | {} | {own:.1} ms | {} | {} | {} | {} |",
            model.file_stem().unwrap_or_default().display(),
            file.meshes()
                .iter()
                .map(|mesh| file.triangle_count(&mesh.levels()[0]))
                .sum::<u64>(),
            beside(by_recipe),
            beside(by_gltfpack),
            peak_megabytes(&ours).map_or("-".into(), |peak| format!("{peak:.0} MB")),
            cache_misses(&file, model).map_or("-".into(), |[ours, theirs]| format!(
                "{ours:.3} / {theirs:.3}"
            )),
        );
    }
    Ok(())
}

/// The time that the lines take one after another, unless there are none or one fails.
fn milliseconds(lines: &[Line]) -> Option<f64> {
    let start = Instant::now();
    let run = |line: &Line| {
        Command::new(line[0])
            .args(&line[1..])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
    };
    let passed = lines
        .iter()
        .all(|line| run(line).is_ok_and(|status| status.success()));
    (passed && !lines.is_empty()).then(|| start.elapsed().as_secs_f64() * 1e3)
}

fn median(times: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    times.collect::<Option<Vec<_>>>().map(timing::median)
}

/// The most resident memory, as GNU time reports it.
fn peak_megabytes(line: &Line) -> Option<f64> {
    let output = Command::new("time")
        .args(["-f", "%M"])
        .args(line)
        .output()
        .ok()?;
    let kibibytes: f64 = String::from_utf8_lossy(&output.stderr)
        .lines()
        .last()?
        .parse()
        .ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// Vertices transformed for each triangle over all levels with a 16-entry cache: ours, and the recipe's.
fn cache_misses(file: &BakedFile, model: &Path) -> Option<[f64; 2]> {
    let ratio = |lists: Vec<Vec<u32>>| {
        let vertex_count =
            |indices: &[u32]| indices.iter().max().map_or(0, |&last| last as usize + 1);
        let misses = |indices: &Vec<u32>| {
            meshopt::analyze_vertex_cache(indices, vertex_count(indices), 16, 0, 0)
                .vertices_transformed
        };
        lists.iter().map(misses).map(f64::from).sum::<f64>()
            / lists.iter().map(|indices| indices.len() / 3).sum::<usize>() as f64
    };
    let parts = (0..file.parts().len()).filter(|&part| file.parts()[part].triangle_count() > 0);
    let ours = parts
        .map(|part| Some(file.part_data(part).ok()?.unpack(0).indices))
        .collect::<Option<_>>()?;
    let theirs = peer::read(model)
        .ok()?
        .iter()
        .flat_map(|geometry| recipe::levels(&recipe::remap(geometry)))
        .collect();
    Some([ratio(ours), ratio(theirs)])
}
