//! Writes an export or a report, without harm to a source or a baked file.

use std::{io::Write, path::Path};

use wsg_formats::{BakedFile, MAGIC};

use super::{Stop, console};
use crate::batch::{Failure, FileBytes, atomic, hash_file, listing::is_source};

/// Writes something made from a baked file.
pub(super) fn save(output: &Path, bytes: &[u8]) -> Result<(), Stop> {
    atomic::remove_leftovers(atomic::folder_of(output));
    atomic::write(output, |file| file.write_all(bytes))?;
    let (name, size) = (
        console::plain(output.display()),
        console::size(bytes.len() as u64),
    );
    console::print(&format!("wrote {name}, {size}\n"))
}

/// Protects baked files, and the files that `file`, at `path`, was baked from.
pub(super) fn refuse_to_overwrite(
    output: &Path,
    path: &Path,
    file: &BakedFile,
) -> Result<(), Failure> {
    let Ok(existing) = FileBytes::open(output) else {
        return Ok(());
    };
    let recorded = file.provenance().unwrap_or_default();
    let mut hashes = recorded
        .inputs
        .iter()
        .map(|input| input.hash)
        .chain([recorded.source_hash]);
    let was_read = hash_file(output).is_ok_and(|hash| hashes.any(|input| input == hash));
    // A source that has been edited since the bake is known only by its name.
    let is_namesake = is_source(output) && output.file_stem() == path.file_stem();
    if existing.starts_with(&MAGIC) {
        Err(Failure::new(
            output,
            "it is a baked file, and will not be overwritten; choose another output",
        ))
    } else if was_read || is_namesake && !is_export(&existing) {
        Err(Failure::new(
            output,
            "it looks like the model's source, and will not be overwritten; choose another output",
        ))
    } else {
        Ok(())
    }
}

fn is_export(glb: &[u8]) -> bool {
    const MARK: &[u8] = br#""generator":"wsg-bake "#;
    glb.is_empty() || glb.windows(MARK.len()).any(|window| window == MARK)
}
