//! How each command and library call grows with its input. Peak memory is GNU time's.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use wsg_bake::{Baker, Model, Options, export_glb};
use wsg_formats::BakedFile;
use wsg_tests::{
    models::STRESS,
    timing::{median, timed},
};

use crate::{folder, milliseconds, program, watch::Watch};

const TINY_FILES: &str = "tiny-files";

pub fn kinds() -> Vec<&'static str> {
    STRESS.iter().map(|row| row.0).chain([TINY_FILES]).collect()
}

/// A step with its milliseconds and, if it is a process, its peak megabytes.
type Cost = (&'static str, f64, Option<f64>);

pub fn table(share: f64, only: &[String], bake_only: bool, runs: usize) {
    println!("At {} and at {share} of full size:\n", share / 10.0);
    println!("| Input | Step | ms | Growth | Peak MB | Growth |\n|---|---|--:|--:|--:|--:|");
    let growth = |small: f64, large: f64| format!("{small:.1}, {large:.1} | {:.1}×", large / small);
    let is_chosen = |kind: &&str| only.is_empty() || only.iter().any(|only| only == kind);
    for kind in kinds().into_iter().filter(is_chosen) {
        let [small, large] = [share / 10.0, share].map(|share| costs(kind, share, bake_only, runs));
        for (small, large) in small.into_iter().zip(large) {
            let memory = small
                .2
                .zip(large.2)
                .map_or(" | ".into(), |(a, b)| growth(a, b));
            println!(
                "| {kind} | {} | {} | {memory} |",
                small.0,
                growth(small.1, large.1)
            );
        }
    }
}

fn costs(kind: &str, share: f64, bake_only: bool, runs: usize) -> Vec<Cost> {
    let folder = tempfile::tempdir().unwrap();
    let steps: fn(&Path) -> Vec<Cost> = match STRESS.iter().find(|row| row.0 == kind) {
        Some((_, generate)) => {
            generate(share).write(folder.path().join("m.gltf"));
            if bake_only { bake } else { one_file }
        }
        None => {
            folder::generate(folder.path(), (f64::from(folder::FILES) * share) as u32, 4);
            many_files
        }
    };
    let runs: Vec<_> = (0..runs).map(|_| steps(folder.path())).collect();
    let middle = |(step, &(name, _, peak)): (usize, &Cost)| {
        let peaks = runs.iter().filter_map(|run| run[step].2);
        (
            name,
            median(runs.iter().map(|run| run[step].1)),
            peak.map(|_| median(peaks)),
        )
    };
    runs[0].iter().enumerate().map(middle).collect()
}

fn bake(folder: &Path) -> Vec<Cost> {
    vec![process(folder, ("bake", "m.gltf --force"))]
}

fn one_file(folder: &Path) -> Vec<Cost> {
    let path = folder.join("m.gltf");
    let lines = [
        ("inspect", "inspect m.wsgmesh --json"),
        ("export", "export m.wsgmesh -o out.glb"),
        ("check", "check m.wsgmesh"),
        ("report", "report m.wsgmesh"),
    ];
    let mut costs = bake(folder);
    costs.extend(lines.map(|step| process(folder, step)));
    costs.push(("watch rebake", Watch::start(&path).edit(&path).0, None));

    let options = Options::default();
    let (model, importing) = timed(|| Model::import(&path, &options).unwrap());
    let (baked, baking) = timed(|| Baker::new(&options).bake(model).unwrap());
    let (bytes, encoding) = timed(|| baked.encode().to_bytes());
    drop(baked);
    let (file, parsing) = timed(|| BakedFile::parse(&bytes).unwrap());
    let (_, exporting) = timed(|| export_glb(&file, 0).unwrap());
    costs.extend([
        ("`Model::import`", importing, None),
        ("`Baker::bake`", baking, None),
        ("`encode().to_bytes()`", encoding, None),
        ("`BakedFile::parse`", parsing, None),
        ("`export_glb`", exporting, None),
    ]);
    costs
}

fn many_files(folder: &Path) -> Vec<Cost> {
    let lines = [
        ("bake", "assets -o baked"),
        ("unchanged", "assets -o baked"),
        ("check", "check assets -o baked"),
    ];
    let mut costs = Vec::from(lines.map(|step| process(folder, step)));
    let [assets, baked] = ["assets", "baked"].map(|name| folder.join(name));
    let edited = assets.join("edited.gltf");
    wsg_tests::Gltf::of(&wsg_tests::shapes::rock(4)).write(&edited);
    costs.push(("watch rebake", Watch::start(&assets).edit(&edited).0, None));
    fs::remove_dir_all(&baked).unwrap();
    let (_, time) = timed(|| wsg_bake::bake_path(&assets, &baked).unwrap());
    costs.push(("`bake_path`", time, None));
    fs::remove_dir_all(&baked).unwrap();
    costs
}

fn process(folder: &Path, (name, line): (&'static str, &str)) -> Cost {
    let mut command = Command::new("time");
    command.current_dir(folder).args(["-f", "%M", "-o", "peak"]);
    command.arg(program()).args(line.split(' '));
    let time = milliseconds(command.stdout(Stdio::null()).stderr(Stdio::null()));
    let peak = fs::read_to_string(folder.join("peak")).unwrap();
    let kibibytes: f64 = peak.trim().parse().unwrap();
    (name, time, Some(kibibytes * 1024.0 / 1e6))
}
