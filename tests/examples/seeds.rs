//! Writes the first inputs of the fuzz targets: `seeds fuzz/corpus`.

use std::{fs, path::PathBuf};

use wsg_bake::{Baker, Options};

fn main() {
    let corpus = PathBuf::from(std::env::args_os().nth(1).expect("usage: seeds FOLDER"));
    for target in ["reader", "settings"] {
        fs::create_dir_all(corpus.join(target)).unwrap();
    }
    let examples = include_str!("../../docs/baking.md")
        .split("```toml")
        .skip(1);
    for (index, example) in examples
        .filter_map(|rest| rest.split("```").next())
        .enumerate()
    {
        fs::write(corpus.join(format!("settings/{index}.toml")), example).unwrap();
    }
    for (name, gltf) in wsg_tests::features::all() {
        let source = corpus.join(format!("import/{name}.glb"));
        gltf.write(&source);
        let chunks = [gltf.to_text(None).as_bytes(), &gltf.binary].join(&0);
        fs::write(source.with_extension("chunks"), chunks).unwrap();
        for compress in [false, true] {
            let options = Options {
                compress,
                ..Options::default()
            };
            let baked = Baker::new(&options).bake_file(&source).unwrap();
            fs::write(
                corpus.join(format!("reader/{name}-{compress}")),
                baked.encode().to_bytes(),
            )
            .unwrap();
        }
    }
}
