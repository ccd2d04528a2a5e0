//! A file that the reader accepts can be followed everywhere, as it is and with valid checksums.

#![no_main]

use wsg_formats::{AlignedBytes, BakedFile, world_transforms};

libfuzzer_sys::fuzz_target!(init: wsg_fuzz::use_one_thread(), |input: &[u8]| {
    let mut bytes = AlignedBytes::from(input);
    follow(&bytes);
    wsg_tests::reseal(&mut bytes);
    follow(&bytes);
});

fn follow(bytes: &[u8]) {
    let Ok(file) = BakedFile::parse(bytes) else {
        return;
    };
    world_transforms(file.nodes(), file.floats());
    for level in [0, 3] {
        let _ = wsg_bake::export_glb(&file, level);
    }
    let Ok(asset) = file.to_asset() else {
        return;
    };
    for data in &asset.images {
        data.image.mips().for_each(|mip| drop(data.decode(&mip)));
    }
    for encoded in [asset.encode(), asset.encode_compressed()] {
        let bytes = encoded.to_bytes();
        BakedFile::parse(&bytes)
            .and_then(|again| again.to_asset())
            .unwrap();
    }
}
