//! The files that a model refers to: finding them as people name them, and reading them safely.

use std::{
    collections::{BTreeMap, HashMap},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use wsg_formats::Input;

use super::map_all;
use crate::{
    error::{Fault, Within, bail, ensure, fault},
    limits,
    model::Blob,
    zeros::zeros,
};

const BUFFER_EXTENSIONS: [&str; 3] = ["bin", "glbin", "glbuf"];
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// What a URI is read as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Any bytes are a valid buffer, so a stranger's model could copy any file into its output.
    Buffer,
    Image,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Location<'a> {
    /// What follows `data:`.
    Data(&'a str),
    /// A path from the model's folder, with `/` between its parts.
    File(String),
}

/// The surroundings of one model, and the record of what was read from them.
pub(super) struct Files {
    folder: PathBuf,
    /// By folder, its entries under their [`loose`] names.
    listings: HashMap<PathBuf, HashMap<String, Vec<String>>>,
    hashes: BTreeMap<String, u128>,
}

impl Files {
    pub fn beside(model: &Path) -> Self {
        Self {
            folder: model.parent().unwrap_or(model).into(),
            listings: HashMap::new(),
            hashes: BTreeMap::new(),
        }
    }

    /// Where the file that `uri` names is, or should be.
    pub fn path_of(&mut self, uri: &str) -> Option<PathBuf> {
        match self.locate(uri) {
            Ok(Location::File(path)) => Some(self.folder.join(path)),
            _ => None,
        }
    }

    /// Reads URIs in parallel, and each file once. Each comes with the name of the part that has it.
    pub fn load(&mut self, uris: &[(String, &str)], role: Role) -> Result<Vec<Arc<Blob>>, Fault> {
        let mut paths = Vec::new();
        let mut places = HashMap::new();
        let mut distinct = Vec::new();
        for (part, uri) in uris {
            let location = self.locate(uri).within(|| part)?;
            let (identity, path) = match &location {
                Location::Data(_) => (Err(paths.len()), None),
                Location::File(path) => {
                    let real = self
                        .resolve(path, role)
                        .within(|| format!("{part}: {path:?}"))?;
                    (Ok(real), Some(path.clone()))
                }
            };
            let place = *places.entry(identity).or_insert_with(|| {
                distinct.push((part, location));
                distinct.len() - 1
            });
            paths.push((place, path));
        }
        let blobs = map_all(distinct, |(part, location)| {
            let bytes = match location {
                Location::Data(data) => decode_data(data),
                Location::File(path) => {
                    read(&self.folder.join(&path)).within(|| format!("{path:?}"))
                }
            };
            bytes.map(Blob::new).within(|| part)
        })?;
        let record = |(place, path): (usize, Option<String>)| {
            self.hashes
                .extend(path.map(|path| (path, blobs[place].hash)));
            blobs[place].clone()
        };
        Ok(paths.into_iter().map(record).collect())
    }

    pub fn into_inputs(self) -> Vec<Input> {
        let input = |(path, hash)| Input { path, hash };
        self.hashes.into_iter().map(input).collect()
    }

    fn locate<'a>(&mut self, uri: &'a str) -> Result<Location<'a>, Fault> {
        if let Some((scheme, data)) = uri.split_at_checked(5)
            && scheme.eq_ignore_ascii_case("data:")
        {
            return Ok(Location::Data(data));
        }
        let decoded = relative_path(&percent_decode_str(uri).decode_utf8_lossy())?;
        // Some exporters leave a `%` in a name as it is.
        let spellings = [decoded.clone(), relative_path(uri)?];
        if let Some(path) = spellings
            .iter()
            .find(|path| self.folder.join(path).exists())
        {
            return Ok(Location::File(path.clone()));
        }
        for path in &spellings {
            if let Some(found) = self.find_loosely(path)? {
                return Ok(Location::File(found));
            }
        }
        Ok(Location::File(decoded))
    }

    /// The one path on disk that differs from `path` only as [`loose`] allows.
    fn find_loosely(&mut self, path: &str) -> Result<Option<String>, Fault> {
        let mut folder = self.folder.join(".");
        let mut names = Vec::new();
        for name in path.split('/') {
            let mut found = name.to_string();
            if !folder.join(name).exists() {
                let listing = self.listings.entry(folder.clone());
                let listing = listing.or_insert_with_key(|folder| list(folder));
                match listing.get(&loose(name)).map(Vec::as_slice) {
                    Some([only]) => found.clone_from(only),
                    Some(several) => bail!(
                        "{path:?} is missing, and {several:?} all differ from it only in letter \
                         case; give the exact name"
                    ),
                    None => return Ok(None),
                }
            }
            folder.push(&found);
            names.push(found);
        }
        Ok(Some(names.join("/")))
    }

    /// The file that `path` leads to through any links, if it may be read in this role.
    fn resolve(&self, path: &str, role: Role) -> Result<PathBuf, Fault> {
        let real = self.folder.join(path).canonicalize().map_err(unreadable)?;
        let extension = real.extension().unwrap_or_default();
        let is_buffer = |known: &&str| extension.eq_ignore_ascii_case(known);
        if role == Role::Buffer && !BUFFER_EXTENSIONS.iter().any(is_buffer) {
            let folder = self.folder.join(".").canonicalize().map_err(unreadable)?;
            ensure!(
                real.starts_with(folder),
                "a buffer outside the model's folder must be a .bin, .glbin or .glbuf file, once \
                 links are resolved; move it beside the model"
            );
        }
        Ok(real)
    }
}

/// A name without the differences that Windows and macOS ignore: letter case and composition.
fn loose(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

fn list(folder: &Path) -> HashMap<String, Vec<String>> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort();
    let mut listing: HashMap<_, Vec<_>> = HashMap::new();
    for name in names {
        listing.entry(loose(&name)).or_default().push(name);
    }
    listing
}

fn relative_path(uri: &str) -> Result<String, Fault> {
    let names = || {
        uri.split(['/', '\\'])
            .filter(|name| !matches!(*name, "" | "."))
    };
    // A colon ends a scheme or, on Windows, a drive, which restarts a path wherever it stands.
    let has_root = uri.starts_with(['/', '\\'])
        || names().next().is_some_and(|first| first.contains(':'))
        || (cfg!(windows) && uri.contains(':'));
    ensure!(
        !has_root,
        "the URI {uri:?} is an absolute path or a network address, which is never read; \
         put the file beside the model and use a relative path"
    );
    ensure!(
        names().next().is_some(),
        "its URI names no file; export the model again"
    );
    Ok(names().collect::<Vec<_>>().join("/"))
}

fn decode_data(data: &str) -> Result<Vec<u8>, Fault> {
    let Some((header, body)) = data.split_once(',') else {
        bail!("its data URI has no comma; export the model again");
    };
    let unescaped = || percent_decode_str(body);
    if !header.to_ascii_lowercase().ends_with(";base64") {
        return Ok(unescaped().collect());
    }
    let unwrapped = || Vec::from_iter(unescaped().filter(|byte| !byte.is_ascii_whitespace()));
    let decoded = BASE64.decode(body).or_else(|_| BASE64.decode(unwrapped()));
    decoded.map_err(|error| fault!("its data URI is not base64 ({error}); export the model again"))
}

/// Reads a regular file. It is not mapped, since a writer that truncated it would end the process.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, Fault> {
    const PIECE: usize = 2 << 20;
    // Opening a pipe would wait for a writer.
    let is_file = fs::metadata(path).map_err(unreadable)?.is_file();
    ensure!(
        is_file,
        "this is a folder or a device, not a regular file; name a file"
    );
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    limits::check(size, limits::FILE_BYTES, "bytes")?;
    let mut bytes = zeros::<[u8; 4096]>(size.div_ceil(4096) as usize).into_flattened();
    bytes.truncate(size as usize);
    let pieces = bytes.par_chunks_mut(PIECE).enumerate();
    pieces
        .try_for_each(|(index, piece)| read_exact_at(&file, piece, (index * PIECE) as u64))
        .map_err(unreadable)?;
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    );
    Ok(bytes)
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    match std::os::windows::fs::FileExt::seek_read(file, bytes, offset)? {
        count if count == bytes.len() => Ok(()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

fn unreadable(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => fault!("the file is missing; restore it, or correct the path"),
        _ => fault!("the file cannot be read: {error}"),
    }
}
