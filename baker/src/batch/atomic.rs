//! Replaces a file by rename, so that a reader sees the old one or the new one, whole.
//!
//! A writer holds a lock on its temporary file. The lock dies with the process, which is how a
//! later run tells the leftovers of a killed bake from the work of a running one. Nothing is
//! synced: after a power cut the checksums refuse a torn file, and the next run bakes it again.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::Failure;

const PREFIX: &str = ".wsg-";
const SUFFIX: &str = ".tmp";
const RANDOM_LETTERS: usize = 12;

/// Makes `path` hold what `fill` writes, or leaves it as it was. Missing folders are made.
pub(crate) fn write(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<(), Failure> {
    let attempt = || {
        let target = match fs::symlink_metadata(path) {
            Ok(found) if found.is_symlink() => link_target(path)?,
            // A rename would replace the device or pipe itself.
            Ok(found) if !found.is_file() => {
                return fill(&mut File::options().write(true).open(path)?);
            }
            _ => path.into(),
        };
        let mut temporary = locked_temporary(folder_of(&target))?;
        fill(temporary.as_file_mut())?;
        temporary
            .persist(target)
            .map(drop)
            .map_err(|failed| failed.error)
    };
    attempt().map_err(|error| Failure::writing(path, &error))
}

/// Sets room aside in a file that is about to be filled. Without that, ext4 starts to write the file
/// to the disk within the rename, which takes longer than a small bake.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn reserve(file: &File, bytes: u64) {
    // If there is no room, the write says so.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes);
}

/// Removes the temporary files in `folder` whose writers are gone.
pub(crate) fn remove_leftovers(folder: &Path) {
    let is_temporary = |name: &str| {
        let random = name
            .strip_prefix(PREFIX)
            .and_then(|rest| rest.strip_suffix(SUFFIX));
        random.is_some_and(|random| random.len() == RANDOM_LETTERS)
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            // What cannot be removed now does no harm, and the next run tries again.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The folder that holds `path`, in a form that can be opened.
pub(crate) fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// A link is followed only to a file of its own type, so that a link in a stranger's folder
/// cannot turn a bake against another file.
fn link_target(link: &Path) -> io::Result<PathBuf> {
    let target = fs::canonicalize(link).ok();
    target
        .filter(|target| target.is_file() && target.extension() == link.extension())
        .ok_or_else(|| {
            io::Error::other("it is a link to something of another type; remove the link")
        })
}

fn locked_temporary(folder: &Path) -> io::Result<NamedTempFile> {
    let mut names = tempfile::Builder::new();
    names
        .prefix(PREFIX)
        .suffix(SUFFIX)
        .rand_bytes(RANDOM_LETTERS);
    // Opened here, so that it gets an ordinary file's permissions.
    let create = || names.make_in(folder, |path| File::create_new(path));
    loop {
        let temporary = match create() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(folder)?;
                create()?
            }
            made => made?,
        };
        // Where files cannot be locked, none is taken for a leftover either.
        let _ = temporary.as_file().lock();
        // Another run may have removed it in the moment before the lock.
        if temporary.path().try_exists()? {
            return Ok(temporary);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn names(folder: &Path) -> Vec<String> {
        let name =
            |entry: io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
        fs::read_dir(folder).unwrap().map(name).collect()
    }

    #[test]
    fn a_full_disk_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let failure = write(&path, |file| {
            file.write_all(b"ne")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failure.unwrap_err().message.contains("free some space"));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(names(folder.path()), ["out"]);
    }

    #[test]
    fn a_running_write_is_not_a_leftover() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(folder.path().join(".wsg-0123456789ab.tmp"), "dead").unwrap();
        write(&path, |file| {
            remove_leftovers(folder.path());
            file.write_all(b"new")
        })
        .unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(names(folder.path()), ["out"]);
    }
}
