//! How each command grows with its input.

use wsg_tests::models::{Generator, STRESS};

use crate::{baker, milliseconds, watch::Watch};

const KINDS: [&str; 3] = ["one-mesh", "many-meshes", "many-placements"];
const LINES: [&str; 5] = [
    "m.gltf",
    "inspect m.wsgmesh --json",
    "export m.wsgmesh -o out.glb",
    "check m.wsgmesh",
    "report m.wsgmesh",
];

pub fn table(share: f64) {
    println!(
        "Milliseconds at {} and at {share} of full size, one run each:\n",
        share / 10.0
    );
    println!(
        "| Input | Bake | Inspect | Export | Check | Report | Watch rebake |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    for (kind, generate) in STRESS.into_iter().filter(|(kind, _)| KINDS.contains(kind)) {
        let [small, large] = [share / 10.0, share].map(|share| times(generate, share));
        let cells = small
            .iter()
            .zip(large)
            .map(|(small, large)| format!(" {small:.0}, {large:.0} |"));
        println!("| {kind} |{}", cells.collect::<String>());
    }
}

fn times(generate: Generator, share: f64) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("m.gltf");
    generate(share).write(&model);
    let mut times =
        Vec::from(LINES.map(|line| milliseconds(&mut baker(folder.path(), line.split(' ')))));
    times.push(Watch::start(&model).edit(&model).0);
    times
}
