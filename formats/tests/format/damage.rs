//! Files that are cut short, corrupt, or from a later release.

use wsg_formats::{AlignedBytes, Asset, BakedFile, FORMAT_VERSION, FormatError, NONE};
use wsg_tests::reseal;

use crate::{FIXTURES, fixture};

fn refusal(bytes: &[u8]) -> Option<FormatError> {
    BakedFile::parse(&AlignedBytes::from(bytes)).err()
}

#[test]
fn every_truncation_and_any_padding_is_refused() {
    for bytes in FIXTURES.map(fixture) {
        for length in 0..bytes.len() {
            assert!(
                matches!(
                    refusal(&bytes[..length]),
                    Some(FormatError::WrongSize { .. })
                ),
                "{length}"
            );
        }
        assert!(refusal(&[&bytes[..], &[0]].concat()).is_some());
    }
}

#[test]
fn every_flipped_bit_is_refused() {
    for mut bytes in FIXTURES.map(fixture) {
        for bit in 0..bytes.len() * 8 {
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(BakedFile::parse(&bytes).is_err(), "bit {bit}");
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn damage_under_valid_checksums_is_refused_or_harmless() {
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(2), 0);
    for clean in FIXTURES.map(fixture) {
        for at in 16..clean.len() {
            let mut bytes = clean.clone();
            bytes[at] ^= 1 << rng.u8(..8);
            reseal(&mut bytes);
            let Ok(asset) = BakedFile::parse(&bytes).and_then(|file| file.to_asset()) else {
                refused += 1;
                continue;
            };
            for (mesh, level) in asset
                .meshes
                .iter()
                .flat_map(|mesh| mesh.levels.iter().map(move |level| (mesh, level)))
            {
                for geometry in level.unpack(mesh.targets.len()) {
                    assert!(
                        geometry
                            .indices
                            .iter()
                            .all(|&index| (index as usize) < geometry.positions.len())
                    );
                }
            }
            BakedFile::parse(&asset.encode().to_bytes()).unwrap();
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_record_that_points_nowhere_is_named() {
    type Change = fn(&mut Asset);
    let cases: [(&str, Change, &str); 9] = [
        (
            "levels",
            |asset| asset.meshes[0].levels[1].parts[0].indices.to_mut()[5] = 60_000,
            "part 1 ",
        ),
        (
            "levels",
            |asset| asset.meshes[0].levels[1].error = f32::NAN,
            "mesh 0 ",
        ),
        (
            "levels",
            |asset| asset.meshes[0].levels[0].parts[0].part.material = 0,
            "part 0 ",
        ),
        ("scene", |asset| asset.nodes[1].parent = 1, "node 1 "),
        ("scene", |asset| asset.nodes[2].matrix = 5, "node 2 "),
        (
            "materials",
            |asset| asset.materials[2].textures[0].image = NONE - 1,
            "material 2 ",
        ),
        (
            "materials",
            |asset| asset.images[0].image.width = 6,
            "image 0 ",
        ),
        (
            "skin",
            |asset| asset.meshes[0].joint_bounds.truncate(1),
            "part 0 ",
        ),
        (
            "morph",
            |asset| asset.channels[1].key_count = 1000,
            "channel 1 ",
        ),
    ];
    for (name, change, record) in cases {
        let bytes = fixture(name);
        let mut asset = BakedFile::parse(&bytes).unwrap().to_asset().unwrap();
        change(&mut asset);
        let message = refusal(&asset.encode().to_bytes()).unwrap().to_string();
        assert!(message.starts_with(record), "{name}: {message}");
    }
}

#[test]
fn a_newer_version_asks_for_an_upgrade() {
    let mut bytes = fixture("levels");
    bytes[16..20].copy_from_slice(&(FORMAT_VERSION + 1).to_le_bytes());
    let error = refusal(&bytes).unwrap();
    assert_eq!(error, FormatError::NewerVersion(FORMAT_VERSION + 1));
    assert!(error.to_string().contains("upgrade"));
    assert_eq!(refusal(b"glTF and more"), Some(FormatError::NotWsgmesh));
}

#[test]
fn an_unknown_section_is_skipped_unless_it_is_required() {
    let clean = fixture("levels");
    let file = BakedFile::parse(&clean).unwrap();
    let with_section = |flags: u32| {
        let mut rows = file.sections().to_vec();
        let table_end = 32 + size_of_val(&rows[..]);
        let offset = clean.len().next_multiple_of(16) as u64;
        rows.push(wsg_formats::Section {
            kind: 1000,
            flags,
            offset,
            size: 5,
            checksum: 0,
        });
        rows.iter_mut().for_each(|row| row.offset += 32);
        let mut bytes = [
            &clean[..32],
            bytemuck::cast_slice(&rows),
            &clean[table_end..],
        ]
        .concat();
        bytes[20] += 1;
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        bytes.extend(b"later");
        reseal(&mut bytes);
        AlignedBytes::from(&bytes[..])
    };
    assert_eq!(
        BakedFile::parse(&with_section(0)).unwrap().to_asset(),
        file.to_asset()
    );
    assert_eq!(
        refusal(&with_section(1)),
        Some(FormatError::UnknownSection(1000))
    );
}

#[test]
fn misaligned_bytes_are_an_error() {
    let shifted = AlignedBytes::from(&[&[0][..], &fixture("empty")].concat()[..]);
    assert_eq!(
        BakedFile::parse(&shifted[1..]).err(),
        Some(FormatError::Misaligned)
    );
}
