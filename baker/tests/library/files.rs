//! Files as people save them, and the files that a model may and may not refer to.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use wsg_bake::{Baker, Error, Options, TextureMode, referenced_files};
use wsg_formats::{Asset, Geometry, Provenance};
use wsg_tests::{Gltf, pictures, shapes};
use xxhash_rust::xxh3::xxh3_128;

use crate::assert_says;

fn bake_path(path: &Path) -> Result<Asset<'static>, Error> {
    Ok(Baker::new(&Options::default()).bake_file(path)?.asset)
}

fn contents(path: &Path) -> Asset<'static> {
    Asset {
        provenance: Provenance::default(),
        ..bake_path(path).unwrap()
    }
}

fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn png() -> Vec<u8> {
    pictures::png(&pictures::marble(4, 4, 1))
}

fn textured(uri: &str) -> Gltf {
    let mut gltf = Gltf::of(&Geometry {
        material: 0,
        ..shapes::square(1)
    });
    let texture = gltf.external_texture(uri);
    gltf.add("materials", json!({"emissiveTexture": {"index": texture}}));
    gltf
}

#[test]
fn every_spelling_of_a_file_gives_the_clean_result() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let mut gltf = textured("a.png");
    gltf.write(at("clean.gltf"));
    write(at("a.png"), png());
    let clean = contents(&at("clean.gltf"));

    gltf.json["images"][0]["mimeType"] = "image/jpeg".into();
    let (text, inner) = (gltf.to_text(Some("clean.bin")), gltf.to_text(None));
    let utf16: Vec<u16> = format!("\u{feff}{text}").encode_utf16().collect();
    let encoded = BASE64_STANDARD.encode(&gltf.binary);
    let embedded =
        |body: &str| gltf.to_text(Some(&format!("data:application/gltf-buffer;base64,{body}")));
    for (name, bytes) in [
        ("bom.gltf", format!("\u{feff}\r\n {text}\r\n").into_bytes()),
        ("utf16.gltf", bytemuck::cast_slice(&utf16).to_vec()),
        (
            "floats.gltf",
            text.replace("\"count\":4", "\"count\":4.0")
                .replace(":5126", ":5.126e3")
                .into(),
        ),
        ("embedded.gltf", embedded(&encoded).into()),
        (
            "unpadded.gltf",
            embedded(&format!("\n{}", encoded.trim_end_matches('='))).into(),
        ),
        (
            "nul.glb",
            Gltf::wrap(format!("{inner}\0").as_bytes(), 0, &gltf.binary),
        ),
        (
            "bom.glb",
            Gltf::wrap(format!("\u{feff}{inner}").as_bytes(), b' ', &gltf.binary),
        ),
        ("trailing.glb", [gltf.to_glb(), vec![0; 5]].concat()),
        ("UPPER.GLB", gltf.to_glb()),
        ("binary.gltf", gltf.to_glb()),
        ("text ü.glb", text.clone().into()),
    ] {
        write(at(name), bytes);
        assert!(contents(&at(name)) == clean, "{name}");
    }
}

#[test]
fn every_spelling_of_a_uri_finds_its_file() {
    for (uri, on_disk) in [
        ("a b.png", "a b.png"),
        ("a%20b.png", "a b.png"),
        ("a%20b.png", "a%20b.png"),
        ("100%#?.png", "100%#?.png"),
        ("%E2%9D%A4.png", "❤.png"),
        ("caf\u{e9}.png", "cafe\u{301}.png"),
        (".\\maps\\a.png", "maps/a.png"),
        ("../textures/a.png", "../textures/a.png"),
        ("../Textures/WOOD.PNG", "../textures/wood.png"),
        ("a.jpg", "a.jpg"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let model = folder.path().join("models/model.glb");
        textured(uri).write(&model);
        write(model.with_file_name(on_disk), png());
        let asset = bake_path(&model).unwrap();
        assert_eq!(
            (asset.images.len(), asset.provenance.inputs[0].hash),
            (1, xxh3_128(&png())),
            "{uri}"
        );
        assert!(
            model
                .with_file_name(&asset.provenance.inputs[0].path)
                .exists(),
            "{uri}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn two_files_that_differ_only_in_case_are_not_guessed_between() {
    let folder = tempfile::tempdir().unwrap();
    textured("wood.png").write(folder.path().join("model.glb"));
    for name in ["Wood.png", "WOOD.png"] {
        write(folder.path().join(name), png());
    }
    assert_says(
        bake_path(&folder.path().join("model.glb")).unwrap_err(),
        &["Wood.png", "WOOD.png", "letter case"],
    );
}

#[test]
fn provenance_and_watchers_get_the_files_that_matter() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    textured("maps/a.png").write(at("model.gltf"));
    assert_says(
        bake_path(&at("model.gltf")).unwrap_err(),
        &["model.gltf", "image 0", "maps/a.png", "missing"],
    );
    assert_eq!(
        referenced_files(at("model.gltf")),
        [at("maps/a.png"), at("model.bin")]
    );

    let options = Options {
        textures: TextureMode::None,
        ..Options::default()
    };
    let asset = Baker::new(&options)
        .bake_file(at("model.gltf"))
        .unwrap()
        .asset;
    assert_eq!(
        asset.provenance.source_hash,
        xxh3_128(&fs::read(at("model.gltf")).unwrap())
    );
    assert_eq!(
        asset
            .provenance
            .inputs
            .iter()
            .map(|input| &input.path)
            .collect::<Vec<_>>(),
        ["model.bin"]
    );
    assert!(asset.images.is_empty());

    write(
        at("maps/a.png"),
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\n",
    );
    assert_says(
        bake_path(&at("model.gltf")).unwrap_err(),
        &["maps/a.png", "Git LFS pointer"],
    );
}

#[test]
fn only_relative_paths_are_followed() {
    let folder = tempfile::tempdir().unwrap();
    let (model, image) = (folder.path().join("model.glb"), folder.path().join("a.png"));
    write(&image, png());
    let absolute = image.to_str().unwrap();
    let escaped = absolute.replace('/', "%2F");
    for uri in [
        absolute,
        &escaped,
        &format!("file://{absolute}"),
        "C:\\a.png",
        "\\\\host.invalid\\a.png",
        "https://host.invalid/a.png",
    ] {
        textured(uri).write(&model);
        assert_says(
            bake_path(&model).unwrap_err(),
            &["image 0", "relative path"],
        );
        assert!(referenced_files(&model).is_empty());
    }
}

#[test]
fn a_buffer_outside_the_folder_must_look_like_one() {
    let folder = tempfile::tempdir().unwrap();
    let (gltf, model) = (
        Gltf::of(&shapes::square(1)),
        folder.path().join("models/model.gltf"),
    );
    let attempt = |uri: &str| {
        write(&model, gltf.to_text(Some(uri)));
        bake_path(&model).map(drop)
    };
    for name in [
        "models/inside.dat",
        "outside.bin",
        "outside.GLBUF",
        "notes.txt",
    ] {
        write(folder.path().join(name), &gltf.binary);
    }
    for uri in ["inside.dat", "../outside.bin", "../outside.GLBUF"] {
        attempt(uri).unwrap();
    }
    assert_says(
        attempt("../notes.txt").unwrap_err(),
        &["buffer 0", "outside the model's folder"],
    );
    assert_says(attempt("../models").unwrap_err(), &["not a regular file"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../notes.txt", model.with_file_name("link.bin")).unwrap();
        assert_says(
            attempt("link.bin").unwrap_err(),
            &["outside the model's folder"],
        );
        let _socket =
            std::os::unix::net::UnixListener::bind(model.with_file_name("socket.bin")).unwrap();
        assert_says(attempt("socket.bin").unwrap_err(), &["not a regular file"]);
    }
}
