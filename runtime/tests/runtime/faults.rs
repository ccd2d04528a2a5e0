//! Device limits, a lost device, and files that are valid but strange.

use wsg_runtime::{
    AssetFile, Camera, Error, Scene, ShadowSettings, Transform, VisibilityMode,
    formats::{Asset, BakedFile, ImageFormat, LevelData, MeshData, Node},
    glam::Vec3,
};

use crate::{shapes::*, support::*};

#[test]
fn past_a_device_limit_the_call_fails_and_the_scene_goes_on() {
    let gpu = device(|descriptor| {
        plain(descriptor);
        let limits = &mut descriptor.required_limits;
        (
            limits.max_buffer_size,
            limits.max_storage_buffer_binding_size,
        ) = (1 << 20, 1 << 16);
        (
            limits.max_texture_dimension_2d,
            limits.max_compute_workgroups_per_dimension,
        ) = (64, 4);
    });
    let mut stage = Stage::new(&gpu);
    let red = asset(
        vec![mesh(&[with_material(quad(), 0)])],
        vec![unlit([1.0, 0.0, 0.0, 1.0])],
    );
    let (small, _) = stage.place(&red);
    let before = stage.scene.memory_usage().used_bytes;
    let too_large = [
        asset(vec![mesh(&[wsg_tests::shapes::square(200)])], Vec::new()),
        Asset {
            images: vec![
                image(ImageFormat::Rgba8, 1, &[0; 4]),
                image(ImageFormat::Rgba8, 128, &[0; 65536]),
            ],
            ..red.clone()
        },
        Asset {
            nodes: vec![
                Node {
                    mesh: 0,
                    ..Node::IDENTITY
                };
                2000
            ],
            ..red.clone()
        },
    ];
    for asset in &too_large {
        let file = AssetFile::from_bytes(bytes(asset)).unwrap();
        assert!(matches!(stage.scene.load(&file), Err(Error::Limit { .. })));
        assert!(matches!(
            stage.scene.reload_from(small, &file),
            Err(Error::Limit { .. })
        ));
        assert_eq!(
            (
                stage.scene.memory_usage().used_bytes,
                stage.scene.memory_usage().images
            ),
            (before, 0)
        );
    }

    let spawned: Vec<_> =
        std::iter::from_fn(|| stage.scene.spawn_prefab(small, at(0.0, 0.0, -1.0)).ok()).collect();
    assert!(matches!(
        stage.scene.spawn_prefab(small, Transform::IDENTITY),
        Err(Error::Limit { .. })
    ));
    let doubled = AssetFile::from_bytes(bytes(&Asset {
        nodes: red.nodes.repeat(2),
        ..red
    }))
    .unwrap();
    assert!(matches!(
        stage.scene.reload_from(small, &doubled),
        Err(Error::Limit { .. })
    ));
    assert_eq!(stage.shoot(&front(1.0)).count(RED), 64 * 64);
    assert_eq!(stage.stats().visible, 65536 / 48);
    stage.scene.remove(spawned[7]).unwrap();
    stage
        .scene
        .spawn_prefab(small, Transform::IDENTITY)
        .unwrap();
}

#[test]
fn a_lost_device_is_an_error_and_the_scene_can_be_built_again() {
    let model = asset(
        vec![mesh(&[with_material(quad(), 0)])],
        vec![unlit([0.0, 1.0, 0.0, 1.0])],
    );
    let mut stage = Stage::new(&device(|_| ()));
    let (asset, instance) = stage.place(&model);
    let target = stage.gpu.create_target([64, 64], FORMAT).unwrap();
    stage
        .renderer
        .render(&mut stage.scene, &front(1.0), &target)
        .unwrap();
    stage.gpu.device().destroy();
    let frames = std::iter::repeat_with(|| {
        stage.scene.set_transform(instance, at(0.0, 0.0, -1.0))?;
        std::thread::sleep(std::time::Duration::from_millis(5));
        stage
            .renderer
            .render(&mut stage.scene, &front(1.0), &target)
    });
    let results = [
        frames.take(2000).collect(),
        stage.scene.load_bytes(bytes(&model)).map(drop),
        stage.gpu.read_target(&target).map(drop),
        stage.gpu.wait(),
        Scene::new(&stage.gpu).map(drop),
    ];
    assert!(
        results
            .iter()
            .all(|result| matches!(result, Err(Error::DeviceLost(_)))),
        "{results:?}"
    );

    let mut stage = Stage::new(&device(|_| ()));
    assert_eq!(stage.show(&model).center(), GREEN);
    assert!(matches!(stage.scene.asset(asset), Err(Error::Stale(_))));
}

/// Uses all that a file has. wgpu panics on any validation error.
fn exercise(stage: &mut Stage, file: &AssetFile, mode: VisibilityMode) {
    let scene = &mut stage.scene;
    let asset = match scene.load(file) {
        Err(Error::Limit { .. } | Error::Format { .. }) => return,
        other => other.unwrap(),
    };
    let prefab = scene.spawn_prefab(asset, Transform::IDENTITY).unwrap();
    let loaded = scene.asset(asset).unwrap();
    let (meshes, clips): (Vec<_>, Vec<_>) = (loaded.meshes().collect(), loaded.clips().collect());
    meshes
        .into_iter()
        .for_each(|mesh| _ = scene.spawn(mesh, at(0.0, 1.0, 0.0)).unwrap());
    clips
        .into_iter()
        .for_each(|clip| scene.animate(&[(prefab, clip, 0.4)]).unwrap());
    scene.set_visibility_mode(mode);
    stage.shoot(&Camera::looking_at(Vec3::new(2.0, 3.0, 9.0), Vec3::ZERO));
    let drawn = stage.renderer.view().read_back(&stage.scene).unwrap();
    assert_eq!(drawn.len(), stage.stats().visible as usize);
    assert!(stage.scene.debug_dump().contains("asset"));
    stage.scene.reload_from(asset, file).unwrap();
    stage.scene.unload(asset).unwrap();
}

/// `WSG_TEST_MUTATIONS` sets how many are tried on each device.
#[test]
fn whatever_the_reader_accepts_can_be_loaded_and_drawn() {
    let mut kinds = crate::rigs::rigged(wsg_tests::shapes::skinned_cylinder(2));
    kinds.meshes.extend([
        ball(Vec3::ZERO, 1),
        mesh(&[wsg_tests::shapes::morphing_square(1)]),
        MeshData::new(vec![LevelData::default()], &[]),
    ]);
    kinds.nodes.extend((1..4).map(|mesh| Node {
        mesh,
        parent: 3,
        ..Node::IDENTITY
    }));
    kinds.materials.push(unlit([0.5; 4]));
    (
        kinds.materials[1].textures[0].image,
        kinds.materials[1].textures[0].sampler,
    ) = (0, 0);
    (kinds.images, kinds.samplers) = (
        vec![image(ImageFormat::Bc7Srgb, 4, &[64; 16])],
        vec![Default::default()],
    );
    let original = bytes(&kinds);
    let sections = BakedFile::parse(&original).unwrap().sections().to_vec();
    let words = [0, 1, 2, 3, 4, 255, 65535, 1 << 31, u32::MAX];
    let floats = [
        -1.0,
        1e-40,
        1e20,
        f32::MAX,
        f32::MIN,
        f32::INFINITY,
        f32::NAN,
    ]
    .map(f32::to_bits);
    let count = std::env::var("WSG_TEST_MUTATIONS").map_or(600, |count| count.parse().unwrap());

    for (seed, mut stage) in (0..).zip(stages()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        stage.size = [16, 16];
        stage.renderer.settings.shadows = Some(ShadowSettings {
            cascades: 1,
            resolution: 16,
            distance: 20.0,
        });
        let mut accepted = 0;
        for _ in 0..count {
            let mut mutant = original.clone();
            for _ in 0..rng.u32(1..4) {
                let section = sections[rng.usize(..sections.len())];
                let at = (section.offset + rng.u64(..section.size / 4) * 4) as usize;
                let word = rng
                    .choice(words.iter().chain(&floats).collect::<Vec<_>>())
                    .unwrap();
                mutant[at..at + 4].copy_from_slice(&word.to_le_bytes());
            }
            wsg_tests::reseal(&mut mutant);
            if let Ok(file) = AssetFile::from_bytes(mutant) {
                exercise(&mut stage, &file, VisibilityMode::ALL[accepted % 3]);
                accepted += 1;
            }
        }
        assert!(accepted > count / 10, "only {accepted} were accepted");
    }
}
