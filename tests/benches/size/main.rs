//! Baked files beside their sources, plain and with `--compress`: `tests/bench size MODEL.glb...`.

use std::{error::Error, fs, path::PathBuf};

use wsg_bake::{Baker, Options};
use wsg_formats::{BakedFile, Encoded, SectionKind as Kind};

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| Model | Source, MB | Baked, MB | Of the source | Compressed, MB | Of the plain geometry |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    let paths = std::env::args_os().skip(1).filter(|word| word != "--bench");
    for path in paths.map(PathBuf::from) {
        let asset = Baker::new(&Options::default()).bake_file(&path)?.asset;
        let (plain, compressed) = (asset.encode(), asset.encode_compressed());
        let bytes = compressed.to_bytes();
        let decoded = BakedFile::parse(&bytes)?.to_asset()?;
        assert!(
            decoded.encode().to_bytes() == plain.to_bytes(),
            "it is not lossless"
        );

        let sizes = [
            fs::metadata(&path)?.len() as usize,
            plain.size(),
            compressed.size(),
        ];
        let [source, baked, small] = sizes.map(|size| size as f64 / 1e6);
        println!(
            "| {} | {source:.2} | {baked:.2} | {:.2} | {small:.2} | {:.3} |",
            path.file_stem().unwrap_or_default().display(),
            baked / source,
            geometry_bytes(&compressed) / geometry_bytes(&plain),
        );
    }
    Ok(())
}

fn geometry_bytes(file: &Encoded) -> f64 {
    let kinds = [
        Kind::Positions,
        Kind::Attributes,
        Kind::Indices,
        Kind::CompressedParts,
        Kind::CompressedGeometry,
    ];
    let sections = file.sections().iter();
    let geometry = sections.filter(|section| kinds.map(|kind| kind as u32).contains(&section.kind));
    geometry.map(|section| section.size as f64).sum()
}
