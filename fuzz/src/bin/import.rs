//! Any input is refused, or bakes to a file that the reader accepts and whose export imports.

#![no_main]

use std::{fs, sync::LazyLock};

use tempfile::TempDir;
use wsg_bake::{Baker, Model, Options};
use wsg_formats::BakedFile;
use wsg_tests::Gltf;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(init: wsg_fuzz::use_one_thread(), |input: &[u8]| {
    // JSON, a NUL and a buffer are wrapped as a GLB, so that a mutation may change their lengths.
    let path = FOLDER.path().join("model.glb");
    match input.iter().position(|&byte| byte == 0).filter(|_| input.starts_with(b"{")) {
        Some(end) => fs::write(&path, Gltf::wrap(&input[..end], b' ', &input[end + 1..])),
        None => fs::write(&path, input),
    }
    .unwrap();

    let options = Options { max_texture_size: Some(64), ..Options::default() };
    let Ok(baked) = Baker::new(&options).bake_file(&path) else {
        return;
    };
    let bytes = baked.encode().to_bytes();
    let file = BakedFile::parse(&bytes).unwrap();
    fs::write(&path, wsg_bake::export_glb(&file, input.len() % 4).unwrap()).unwrap();
    Model::import(&path, &options).unwrap();
});
