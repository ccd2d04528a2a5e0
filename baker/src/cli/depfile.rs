//! Dependency rules in the syntax that Make, Ninja and CMake share.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::batch::{Failure, Job, Outcome, Status, atomic, listing::is_source, same_file};

/// Where a name stands in a rule, which decides what Make would misread.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Target,
    FirstPrerequisite,
    LaterPrerequisite,
}

/// Writes a rule for each job, all of which succeeded.
pub(super) fn write(path: &Path, jobs: &[Job], outcomes: &[Outcome]) -> Result<(), Failure> {
    let mut text = Vec::new();
    let mut removable = BTreeSet::new();
    for (job, outcome) in jobs.iter().zip(outcomes) {
        let dependencies = job.dependencies(&outcome.inputs);
        if is_source(path)
            || dependencies
                .iter()
                .chain([&job.output])
                .any(|used| same_file(used, path))
        {
            return Err(Failure::new(
                path,
                "the bake uses it; choose another name for the depfile",
            ));
        }
        if matches!(outcome.status, Status::Unchanged) {
            make_newest(&job.output, &dependencies)?;
        }
        text.extend(escaped(&job.output, Place::Target));
        text.extend(b": ");
        text.extend(escaped(&job.source, Place::FirstPrerequisite));
        for dependency in &dependencies[1..] {
            text.push(b' ');
            text.extend(escaped(dependency, Place::LaterPrerequisite));
        }
        text.push(b'\n');
        removable.extend(dependencies.into_iter().skip(1));
    }
    // Make stops at a prerequisite that is gone, unless it has a rule.
    for file in removable {
        let name = escaped(&file, Place::Target);
        let special = name.starts_with(b".") && !name.contains(&b'/');
        if !special && name == escaped(&file, Place::LaterPrerequisite) {
            text.extend(name);
            text.extend(b":\n");
        }
    }
    atomic::remove_leftovers(atomic::folder_of(path));
    atomic::write(path, |file| file.write_all(&text))
}

/// Build systems go by times, and would run the bake again and again for a file that was saved
/// with no change.
fn make_newest(output: &Path, dependencies: &[PathBuf]) -> Result<(), Failure> {
    let modified = |path: &Path| fs::metadata(path).and_then(|found| found.modified()).ok();
    let baked_at = modified(output);
    if dependencies.iter().all(|path| modified(path) <= baked_at) {
        return Ok(());
    }
    let file = File::options().write(true).open(output);
    file.and_then(|file| file.set_modified(SystemTime::now()))
        .map_err(|error| Failure::writing(output, &error))
}

fn escaped(path: &Path, place: Place) -> Vec<u8> {
    let mut name = Vec::new();
    let mut bytes = path
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .enumerate()
        .peekable();
    while let Some((index, &byte)) = bytes.next() {
        match byte {
            b'\\' if cfg!(windows) => name.push(b'/'),
            b':' if cfg!(windows) && index == 1 => name.push(byte),
            b'$' => name.extend(b"$$"),
            b' ' | b'#' | b':' => name.extend([b'\\', byte]),
            b'%' if place == Place::Target => name.extend(br"\%"),
            b'=' if place != Place::LaterPrerequisite => name.extend(br"\="),
            // These have no sure escape, and would start a recipe, a rule or an archive's member. Make
            // finds the file by the wildcard; Ninja misses it, and runs the bake every time.
            b';' | b'|' | b'*' | b'\\' | ..b' ' => name.push(b'?'),
            b')' | b'&' if bytes.peek().is_none() => name.push(b'?'),
            _ => name.push(byte),
        }
    }
    name
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn names_stay_names() {
        for (name, place, expected) in [
            ("a b/#1 $x:é.png", Place::Target, r"a\ b/\#1\ $$x\:é.png"),
            (
                "a;touch b\n.png",
                Place::LaterPrerequisite,
                r"a?touch\ b?.png",
            ),
            ("50%=x.png", Place::Target, r"50\%\=x.png"),
            ("50%=x.png", Place::LaterPrerequisite, "50%=x.png"),
            (r"a\", Place::LaterPrerequisite, "a?"),
        ] {
            assert_eq!(escaped(Path::new(name), place), expected.as_bytes());
        }
    }
}
