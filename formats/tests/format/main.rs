//! The writer and the reader.

mod damage;
mod frozen;
mod round_trip;

use wsg_formats::AlignedBytes;

/// Files written by the first release, one for each feature. They are never written again.
const FIXTURES: [&str; 8] = [
    "empty",
    "levels",
    "compressed",
    "attributes",
    "materials",
    "scene",
    "skin",
    "morph",
];

fn fixture(name: &str) -> AlignedBytes {
    AlignedBytes::read(format!(
        "{}/tests/fixtures/v1-{name}.wsgmesh",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}
