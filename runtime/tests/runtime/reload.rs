//! Reloading in place.

use std::{
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use wsg_runtime::{
    AssetFile, AssetId, Error, Transform,
    formats::{Asset, ImageFormat},
    glam::Vec3,
};

use crate::{shapes::*, support::*};

/// A square for each name, side by side, in the colour of the name's own image.
fn row(names: &[&str]) -> Asset<'static> {
    let square = |index: u32| {
        mesh(&[with_material(
            wsg_tests::shapes::square(names.len() as u32),
            index,
        )])
    };
    let material = |index: u32| {
        let mut material = unlit([1.0; 4]);
        material.textures[0].image = index;
        material
    };
    let texel = |name: &&str| {
        ["red", "green", "blue", ""].map(|channel| if name.contains(channel) { 255 } else { 0 })
    };
    let count = names.len() as u32;
    let mut row = asset(
        (0..count).map(square).collect(),
        (0..count).map(material).collect(),
    );
    row.images = names
        .iter()
        .map(|name| image(ImageFormat::Rgba8Srgb, 1, &texel(name)))
        .collect();
    (0..)
        .zip(&mut row.nodes)
        .for_each(|(index, node)| node.translation[0] = index as f32 * 2.0);
    (
        row.metadata.meshes,
        row.metadata.nodes,
        row.metadata.materials,
    ) = (labels(names), labels(names), labels(names));
    row
}

/// Replaces a file as the baker does.
fn save(path: &Path, asset: &Asset) {
    let fresh = path.with_extension("tmp");
    std::fs::write(&fresh, bytes(asset)).unwrap();
    std::fs::rename(fresh, path).unwrap();
}

fn place_red_row(stage: &mut Stage, path: &Path) -> AssetId {
    save(path, &row(&["red"]));
    let asset = stage.scene.load_baked(path).unwrap();
    stage
        .scene
        .spawn_prefab(asset, Transform::IDENTITY)
        .unwrap();
    asset
}

#[test]
fn handles_instances_and_transforms_survive_and_follow_names() {
    for mut stage in stages() {
        let asset = stage.load(&row(&["red", "green"]));
        let loaded = stage.scene.asset(asset).unwrap();
        let (green, red_node) = (
            loaded.find_mesh("green").unwrap(),
            loaded.find_node("red").unwrap(),
        );
        let prefab = stage.scene.spawn_prefab(asset, at(-1.0, 1.0, 0.0)).unwrap();
        let alone = stage.scene.spawn(green, at(1.0, -1.0, 0.0)).unwrap();
        let pose = stage.scene.rest_pose(asset).unwrap();
        let reload = |stage: &mut Stage, names: &[&str]| {
            stage
                .scene
                .reload_from(asset, &AssetFile::from_bytes(bytes(&row(names))).unwrap())
                .unwrap();
            stage.shoot(&front(2.0)).quarters()
        };
        assert_eq!(
            reload(&mut stage, &["red", "green"]),
            [RED, GREEN, BLACK, GREEN]
        );
        stage.scene.set_pose(prefab, &pose).unwrap();
        assert_eq!(
            reload(&mut stage, &["green", "blue", "red"]),
            [GREEN, BLUE, BLACK, GREEN]
        );
        assert!(matches!(
            stage.scene.set_pose(prefab, &pose),
            Err(Error::Stale("pose"))
        ));
        stage
            .scene
            .set_node_visible(prefab, red_node, false)
            .unwrap();

        // A mesh that goes draws nothing, and is back when it returns.
        assert_eq!(
            reload(&mut stage, &["red", "blue"]),
            [BLACK, BLUE, BLACK, BLACK]
        );
        assert!(matches!(
            stage.scene.spawn(green, Transform::IDENTITY),
            Err(Error::Stale("mesh"))
        ));
        stage
            .scene
            .set_transform(alone, at(-1.0, -1.0, 0.0))
            .unwrap();
        assert_eq!(reload(&mut stage, &["green"]), [GREEN, BLACK, GREEN, BLACK]);
        assert_eq!(
            reload(&mut stage, &["red green blue"]),
            [WHITE, BLACK, WHITE, BLACK],
            "a renaming"
        );
        assert_eq!(
            stage.scene.transform(prefab).unwrap().translation,
            Vec3::new(-1.0, 1.0, 0.0)
        );
    }
}

#[test]
fn a_bad_file_leaves_the_old_asset_showing() {
    let (folder, mut stage) = (tempfile::tempdir().unwrap(), Stage::new(&full()));
    let path = folder.path().join("row.wsgmesh");
    let asset = place_red_row(&mut stage, &path);
    let good = bytes(&row(&["green"]));
    for bad in [
        &good[..0],
        &good[..good.len() / 2],
        b"version https://git-lfs",
    ] {
        std::fs::write(&path, bad).unwrap();
        let error = stage.scene.reload(asset).unwrap_err();
        assert!(
            matches!(error, Error::Format { .. }) && error.to_string().contains("row.wsgmesh"),
            "{error}"
        );
        assert!(matches!(
            stage.scene.load_baked(&path),
            Err(Error::Format { .. })
        ));
        assert_eq!(stage.shoot(&front(1.0)).center(), RED);
    }
    std::fs::remove_file(&path).unwrap();
    assert!(matches!(stage.scene.reload(asset), Err(Error::Io { .. })));
    save(&path, &row(&["green"]));
    stage.scene.reload(asset).unwrap();
    assert_eq!(stage.shoot(&front(1.0)).center(), GREEN);
}

#[test]
fn a_thousand_reloads_leak_nothing() {
    let gpu = device(|_| ());
    let mut stage = Stage::new(&gpu);
    let files = [&["red"][..], &["green", "blue", "red"]]
        .map(|names| AssetFile::from_bytes(bytes(&row(names))).unwrap());
    let (asset, _) = stage.place(&row(&["blue"]));
    let mut usage_after = |reloads: usize| {
        for index in 0..reloads {
            stage.scene.reload_from(asset, &files[index % 2]).unwrap();
            if index % 25 >= 23 {
                assert_eq!(stage.shoot(&front(1.0)).center(), [RED, GREEN][index % 2]);
            }
        }
        gpu.wait().unwrap();
        let allocations = gpu
            .device()
            .generate_allocator_report()
            .map(|report| report.allocations.len());
        (stage.scene.memory_usage(), allocations)
    };
    assert_eq!(usage_after(100), usage_after(1000));
}

#[test]
fn a_rebake_during_a_load_gives_the_old_asset_or_the_new() {
    let (folder, mut stage) = (tempfile::tempdir().unwrap(), Stage::new(&full()));
    let (path, versions) = (
        folder.path().join("row.wsgmesh"),
        [row(&["red"; 20]), row(&["green"; 12])],
    );
    save(&path, &versions[0]);
    let is_done = AtomicBool::new(false);
    let seen: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            versions
                .iter()
                .cycle()
                .take_while(|_| !is_done.load(Ordering::Relaxed))
                .for_each(|version| save(&path, version))
        });
        let load = |_| {
            let asset = stage.scene.load_baked(&path)?;
            stage.scene.spawn_prefab(asset, Transform::IDENTITY)?;
            let seen = (
                stage.shoot(&front(1.0)).center(),
                stage.scene.asset(asset)?.meshes().len(),
            );
            stage.scene.unload(asset).map(|()| seen)
        };
        let seen = (0..40).map(load).collect();
        is_done.store(true, Ordering::Relaxed);
        seen
    });
    assert!(
        seen.iter()
            .all(|seen| matches!(seen, Ok((RED, 20) | (GREEN, 12)))),
        "{seen:?}"
    );
}

#[cfg(feature = "watch")]
#[test]
fn the_watcher_follows_renames_broken_saves_and_replaced_folders() {
    use std::time::{Duration, Instant};

    let (root, mut stage) = (tempfile::tempdir().unwrap(), Stage::new(&full()));
    let (folder, path) = (
        root.path().join("baked"),
        root.path().join("baked/row.wsgmesh"),
    );
    std::fs::create_dir(&folder).unwrap();
    place_red_row(&mut stage, &path);
    let mut watcher = wsg_runtime::Watcher::new().unwrap();
    let mut next = |patience_ms: u64| {
        let deadline = Instant::now() + Duration::from_millis(patience_ms);
        let mut outcomes = Vec::new();
        while outcomes.is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
            outcomes = watcher.update(&mut stage.scene);
        }
        (
            outcomes.pop().map(|(_, outcome)| outcome.is_ok()),
            stage.shoot(&front(1.0)).center(),
        )
    };
    save(&path, &row(&["blue"]));
    assert_eq!(
        next(10_000),
        (Some(true), BLUE),
        "a change before the watch began"
    );
    save(&path, &row(&["green"]));
    assert_eq!(next(10_000), (Some(true), GREEN));
    std::fs::write(folder.join("other"), "").unwrap();
    assert_eq!(next(150), (None, GREEN));
    std::fs::write(&path, "broken").unwrap();
    assert_eq!(next(10_000), (Some(false), GREEN));
    std::fs::remove_dir_all(&folder).unwrap();
    assert_eq!(next(150).1, GREEN);
    std::fs::create_dir(&folder).unwrap();
    save(&path, &row(&["red"]));
    assert_eq!(next(10_000), (Some(true), RED));
    save(&path, &row(&["blue"]));
    assert_eq!(next(10_000), (Some(true), BLUE));
}
