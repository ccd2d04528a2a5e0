//! Loading, handles, prefabs, geometry from code, and statistics.

use wsg_runtime::{
    AssetFile, Camera, Error, Transform, VisibilityMode,
    formats::{Asset, Geometry, LevelData, MeshData, NONE, Node},
    glam::Vec3,
};

use crate::{shapes::*, support::*};

/// A red body, with a green arm that holds a blue hand, as the left, top and right quarters.
fn figure() -> Asset<'static> {
    let colors = [
        [1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.0, 0.0, 1.0, 1.0],
    ];
    let mut figure = asset(
        (0..3)
            .map(|material| mesh(&[with_material(quad(), material)]))
            .collect(),
        colors.map(unlit).to_vec(),
    );
    for (node, (parent, translation)) in figure.nodes.iter_mut().zip([
        (NONE, [-1.0, -1.0, 0.0]),
        (0, [0.0, 2.0, 0.0]),
        (1, [2.0, 0.0, 0.0]),
    ]) {
        (node.parent, node.translation) = (parent, translation);
    }
    figure.metadata.nodes = labels(&["body", "arm", "hand"]);
    figure.metadata.meshes = labels(&["red", "green", "blue"]);
    figure
}

#[test]
fn prefabs_spawn_move_hide_and_go_as_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.wsgmesh");
    std::fs::write(&path, bytes(&figure())).unwrap();
    for mut stage in stages() {
        let asset = stage.scene.load_baked(&path).unwrap();
        let look = |stage: &mut Stage| stage.shoot(&front(2.0)).quarters();
        assert_eq!(look(&mut stage), [BLACK; 4]);
        let prefab = stage
            .scene
            .spawn_prefab(asset, Transform::IDENTITY)
            .unwrap();
        assert_eq!(look(&mut stage), [GREEN, BLUE, RED, BLACK]);

        let loaded = stage.scene.asset(asset).unwrap();
        let (arm, hand, blue) = (
            loaded.find_node("arm").unwrap(),
            loaded.find_node("hand").unwrap(),
            loaded.find_mesh("blue").unwrap(),
        );
        assert_eq!(
            loaded.prefab_from_node(hand).unwrap().translation,
            Vec3::new(1.0, 1.0, 0.0).into()
        );
        assert_eq!(
            (loaded.bounds().unwrap().max, loaded.find_mesh("arm")),
            ([2.0, 2.0, 0.0], None)
        );
        let alone = stage.scene.spawn(blue, at(1.0, -1.0, -1.0)).unwrap();
        stage.scene.set_node_visible(prefab, arm, false).unwrap();
        assert_eq!(look(&mut stage), [BLACK, BLACK, RED, BLUE]);
        stage.scene.set_node_visible(prefab, arm, true).unwrap();
        stage
            .scene
            .set_transform(prefab, at(0.0, -2.0, 0.0))
            .unwrap();
        stage.scene.remove(alone).unwrap();
        assert_eq!(look(&mut stage), [BLACK, BLACK, GREEN, BLUE]);
        stage.scene.set_visible(prefab, false).unwrap();
        assert_eq!((look(&mut stage), stage.stats().instances), ([BLACK; 4], 0));
    }
}

#[test]
fn many_instances_move_at_once_or_not_at_all() {
    let mut stage = Stage::new(&full());
    let mesh = stage.mesh(&quad(), unlit([1.0; 4]));
    let mut ids: Vec<_> = (0..16_384)
        .map(|_| stage.scene.spawn(mesh, at(0.0, 0.0, 99.0)).unwrap())
        .collect();
    fastrand::Rng::with_seed(7).shuffle(&mut ids);
    let cell = |index: usize| {
        let scale = Vec3::new(if index.is_multiple_of(3) { -0.4 } else { 0.4 }, 0.4, 1.0);
        at(
            (index % 128) as f32 - 63.5,
            (index / 128) as f32 - 63.5,
            0.0,
        )
        .with_scale(scale)
    };
    let mut changes = vec![(ids[9], at(0.0, 0.0, 99.0))];
    changes.extend(ids.iter().enumerate().map(|(index, &id)| (id, cell(index))));
    stage.size = [128, 128];
    let spoiled = [&changes[..], &[(ids[0], at(f32::NAN, 0.0, 0.0))]].concat();
    assert!(matches!(
        stage.scene.set_transforms(&spoiled),
        Err(Error::Invalid(_))
    ));
    stage.scene.set_transforms(&[]).unwrap();
    assert_eq!(stage.shoot(&front(64.0)).count(WHITE), 0);
    stage.scene.set_transforms(&changes).unwrap();
    assert_eq!(stage.shoot(&front(64.0)).count(WHITE), 16_384);
    stage.scene.remove(ids[5]).unwrap();
    assert!(matches!(
        stage.scene.set_transforms(&changes),
        Err(Error::Stale(_))
    ));
}

#[test]
fn files_open_on_other_threads_and_load_from_any_bytes() {
    struct Shifted(Vec<u8>);
    impl AsRef<[u8]> for Shifted {
        fn as_ref(&self) -> &[u8] {
            &self.0[1..]
        }
    }
    let opened = std::thread::spawn(|| {
        AssetFile::from_bytes(Shifted([&[0], &bytes(&figure())[..]].concat()))
    });
    let mut stage = Stage::new(&full());
    let asset = stage.scene.load(&opened.join().unwrap().unwrap()).unwrap();
    stage
        .scene
        .spawn_prefab(asset, Transform::IDENTITY)
        .unwrap();
    assert_eq!(
        stage.shoot(&front(2.0)).quarters(),
        [GREEN, BLUE, RED, BLACK]
    );
    fn is_send<T: Send>(_: &T) {}
    is_send(&stage);
}

#[test]
fn stale_handles_are_errors_and_never_other_objects() {
    let [mut stage, mut other] = [0, 1].map(|_| Stage::new(&full()));
    let (asset, instance) = stage.place(&figure());
    let mesh = stage.scene.asset(asset).unwrap().meshes().next().unwrap();
    let material = stage
        .scene
        .asset(asset)
        .unwrap()
        .materials()
        .next()
        .unwrap();
    stage.scene.unload(asset).unwrap();
    for stage in [&mut stage, &mut other] {
        let (_, tenant) = stage.place(&figure());
        let scene = &mut stage.scene;
        let results = [
            scene.set_transform(instance, at(9.0, 0.0, 0.0)),
            scene.set_visible(instance, false),
            scene.remove(instance),
            scene.unload(asset),
            scene.reload(asset),
            scene.spawn(mesh, Transform::IDENTITY).map(drop),
            scene.spawn_prefab(asset, Transform::IDENTITY).map(drop),
            scene.override_material(tenant, None, material),
            scene.set_morph_weights(instance, &[]),
        ];
        assert!(
            results
                .iter()
                .all(|result| matches!(result, Err(Error::Stale(_)))),
            "{results:?}"
        );
        assert_eq!(
            stage.shoot(&front(2.0)).quarters(),
            [GREEN, BLUE, RED, BLACK]
        );
    }
}

#[test]
fn unloaded_space_is_reused_and_the_rest_stays_whole() {
    let tile = |index: usize, side: u32| {
        let colors = vec![
            [
                [1.0, 0.0, 0.0, 1.0],
                [0.0, 1.0, 0.0, 1.0],
                [0.0, 0.0, 1.0, 1.0],
                [1.0; 4]
            ][index];
            (side as usize + 1).pow(2)
        ];
        let place = Vec3::new(
            index as f32 % 2.0 * 2.0 - 1.0,
            1.0 - (index / 2) as f32 * 2.0,
            0.0,
        );
        let geometry = Geometry {
            colors,
            material: 0,
            ..moved(wsg_tests::shapes::square(side), place)
        };
        asset(vec![mesh(&[geometry])], vec![unlit([1.0; 4])])
    };
    for mut stage in stages() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut tiles = [0, 1, 2, 3].map(|index| stage.place(&tile(index, 30)).0);
        stage.shoot(&front(2.0));
        let first = stage.scene.memory_usage();
        for _ in 0..60 {
            let index = rng.usize(..4);
            stage.scene.unload(tiles[index]).unwrap();
            tiles[index] = stage.place(&tile(index, rng.u32(1..=30))).0;
            let picture = stage.shoot(&front(2.0));
            assert_eq!(
                [RED, GREEN, BLUE, WHITE].map(|color| picture.count(color)),
                [32 * 32; 4]
            );
        }
        assert!(stage.scene.memory_usage().reserved_bytes <= first.reserved_bytes * 2);
    }
}

#[test]
fn meshes_from_code_take_levels_and_refuse_bad_ones() {
    let mut stage = Stage::new(&full());
    let mesh = stage.mesh(&sphere(4), unlit([1.0, 0.0, 0.0, 1.0]));
    stage.scene.spawn(mesh, Transform::IDENTITY).unwrap();
    let far = Camera::looking_at(Vec3::Z * 30.0, Vec3::ZERO);
    for (side, error) in [(3, 0.01), (2, 0.02), (1, 0.03)] {
        stage
            .scene
            .add_mesh_lod(mesh, &sphere(side), error)
            .unwrap();
        assert_eq!(stage.shoot(&far).center(), RED);
        assert_eq!(stage.stats().triangles, u64::from(12 * side * side));
        assert!(matches!(
            stage.scene.add_mesh_lod(mesh, &sphere(1), error),
            Err(Error::Invalid(_))
        ));
    }
    assert!(matches!(
        stage.scene.add_mesh_lod(mesh, &sphere(1), 1.0),
        Err(Error::Limit { .. })
    ));
    let broken = Geometry {
        indices: vec![0, 1, 9],
        ..quad()
    };
    assert!(matches!(
        stage.scene.create_mesh(&broken, None),
        Err(Error::Geometry(_))
    ));
    assert!(matches!(
        stage.scene.spawn(mesh, at(f32::NAN, 0.0, 0.0)),
        Err(Error::Invalid(_))
    ));
}

#[cfg(feature = "bake")]
#[test]
fn the_baker_builds_levels_for_a_mesh_from_code() {
    let mut stage = Stage::new(&full());
    let mesh = stage
        .scene
        .create_mesh_with_lod(&wsg_tests::shapes::rock(16), None)
        .unwrap();
    stage.scene.spawn(mesh, Transform::IDENTITY).unwrap();
    assert_ne!(
        stage
            .shoot(&Camera::looking_at(Vec3::Z * 30.0, Vec3::ZERO))
            .center(),
        BLACK
    );
    let stats = stage.stats();
    assert!(
        stats.lod_counts == [0, 0, 0, 1] && stats.triangles < 12 * 16 * 16 / 6,
        "{stats:?}"
    );
}

/// More than a staging buffer holds, in many parts, with a colour that depends on the place.
fn large() -> Asset<'static> {
    let mut geometry = with_material(wsg_tests::shapes::square(1060), 0);
    geometry.colors = geometry
        .positions
        .iter()
        .map(|&[x, y, _]| [f32::from(x > 0.0), f32::from(y > 0.0), 1.0, 1.0])
        .collect();
    asset(vec![mesh(&[geometry])], vec![unlit([1.0; 4])])
}

#[test]
fn a_large_file_arrives_whole() {
    let (mut stage, large) = (Stage::new(&full()), large());
    let picture = stage.show(&large);
    assert!(stage.scene.memory_usage().used_bytes > 32 << 20);
    assert_eq!(
        [[0, 255, 255], WHITE, BLUE, [255, 0, 255]].map(|color| picture.count(color)),
        [32 * 32; 4]
    );
    #[cfg(feature = "compress")]
    {
        stage.clear();
        let asset = stage
            .scene
            .load_bytes(large.encode_compressed().to_bytes())
            .unwrap();
        stage
            .scene
            .spawn_prefab(asset, Transform::IDENTITY)
            .unwrap();
        assert_eq!(stage.shoot(&front(1.0)).differences(&picture, 0), 0);
    }
}

#[test]
fn ninety_thousand_parts_each_find_their_own_attributes() {
    let color = |index: usize| [index % 2, index / 2 % 2, 1].map(|bit| bit as u8 * 255);
    let triangle = |index: usize| {
        let (x, y) = ((index % 300) as f32 - 150.0, 149.0 - (index / 300) as f32);
        let [r, g, b] = color(index).map(|channel| f32::from(channel / 255));
        Geometry {
            positions: vec![
                [x + 0.1, y + 0.2, 0.0],
                [x + 0.9, y + 0.2, 0.0],
                [x + 0.5, y + 0.9, 0.0],
            ],
            normals: vec![[0.0, 0.0, 1.0]; index % 3 / 2 * 3],
            colors: vec![[r, g, b, 1.0]; 3],
            indices: vec![0, 1, 2],
            material: 0,
            ..Geometry::default()
        }
    };
    let triangles: Vec<_> = (0..90_000).map(triangle).collect();
    let mut model = asset(
        triangles.chunks(1000).map(mesh).collect(),
        vec![unlit([1.0; 4])],
    );
    // Every other mesh is out of sight, so that the commands must close ranks.
    model
        .nodes
        .iter_mut()
        .step_by(2)
        .for_each(|node| node.translation[2] = -1e4);
    for mut stage in stages() {
        stage.size = [300, 300];
        stage.mesh(&cube(), matte([1.0; 3]));
        stage.place(&model);
        let expected = (0..90_000).map(|index| {
            if index / 1000 % 2 == 0 {
                BLACK
            } else {
                color(index)
            }
        });
        assert!(stage.shoot(&front(150.0)).pixels.into_iter().eq(expected));
        assert_eq!(stage.stats().draw_calls, 1);
    }
}

#[test]
fn deep_chains_empty_levels_and_a_million_placements_work() {
    let mut stage = Stage::new(&full());
    let mut chain = figure();
    let link = |index: u32| Node {
        parent: index.wrapping_sub(1),
        translation: [1.0 / 65536.0, 0.0, 0.0],
        ..Node::IDENTITY
    };
    chain.nodes = (0..100_000).map(link).collect();
    chain.nodes[99_999].mesh = 0;
    let picture = stage.show(&chain);
    assert_eq!((picture.at(0.45, 0.0), picture.at(0.6, 0.0)), (BLACK, RED));

    let mut crowd = figure();
    crowd.meshes[1] = MeshData::new(vec![LevelData::default(); 2], &[]);
    crowd.nodes = (0..1_000_000)
        .rev()
        .map(|x| Node {
            mesh: x % 3,
            translation: [x as f32 * 2.0, 0.0, 0.0],
            ..Node::IDENTITY
        })
        .collect();
    stage.clear();
    stage.place(&crowd);
    for mode in VisibilityMode::ALL {
        stage.scene.set_visibility_mode(mode);
        let picture = stage.shoot(&front(5.0));
        assert_eq!(
            [0.0, 0.4, 0.8].map(|x| picture.at(x, 0.0)),
            [RED, BLACK, BLUE]
        );
        assert_eq!(
            (stage.stats().instances, stage.stats().visible),
            (1_000_000, 4)
        );
    }
}

#[test]
fn every_frame_reports_and_the_dump_describes_the_scene() {
    let mut stage = Stage::new(&full());
    stage.place(&figure());
    stage
        .scene
        .set_visibility_mode(VisibilityMode::GpuOcclusion);
    let target = stage.gpu.create_target([64, 64], FORMAT).unwrap();
    assert!(stage.scene.stats().is_none());
    (0..6).for_each(|_| {
        stage
            .renderer
            .render(&mut stage.scene, &front(2.0), &target)
            .unwrap()
    });
    stage.gpu.wait().unwrap();
    let frames = stage.scene.take_stats();
    assert!(
        frames
            .iter()
            .map(|stats| (stats.frame, stats.visible, stats.triangles))
            .eq((0..6).map(|frame| (frame, 3, 6)))
    );
    if stage.gpu.capabilities().timestamps {
        let names: Vec<_> = frames[0].passes.iter().map(|pass| pass.name).collect();
        assert_eq!(names, ["derive", "cull", "main", "pyramid", "late_cull"]);
        assert!(frames[1].gpu_us("derive").is_none() && frames[1].gpu_us("main").unwrap() > 0.0);
    }
    let dump = stage.scene.debug_dump();
    assert!(
        [
            "gpu-occlusion",
            "\"green\"",
            "level 0: 2 triangles",
            "visible: 3"
        ]
        .iter()
        .all(|part| dump.contains(part)),
        "{dump}"
    );
}
