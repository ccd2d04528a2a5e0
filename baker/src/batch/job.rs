//! One source, and the output that is kept up to date with it.

use std::{io, path::PathBuf, time::Instant};

use wsg_formats::{BakedFile, MAGIC, Provenance};

use super::{
    Failure, FileBytes, Reason, Written, atomic, freshness::input_path, listing::is_baked,
    same_file,
};
use crate::{Baker, Options, Progress, referenced_files};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub source: PathBuf,
    pub output: PathBuf,
    pub options: Options,
    /// The `wsg.toml` that the options came from.
    pub settings: Option<PathBuf>,
}

/// How a job ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub status: Status,
    /// The files that the source refers to, as far as they are known.
    pub inputs: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) enum Status {
    Unchanged,
    Baked(Written),
    Failed(Failure),
}

impl Job {
    /// Every file that the output depends on, given those that the source refers to.
    pub fn dependencies(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        [
            std::slice::from_ref(&self.source),
            inputs,
            self.settings.as_slice(),
        ]
        .concat()
    }

    /// The outcome if the output is up to date, or else why it is not.
    pub(super) fn confirm(&self) -> Result<Outcome, Reason> {
        let bytes = FileBytes::open(&self.output).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Reason::NoOutput,
            _ => Reason::DamagedOutput,
        })?;
        let recorded = BakedFile::parse(&bytes)
            .and_then(|file| file.provenance())
            .or(Err(Reason::DamagedOutput))?;
        match Reason::between(&recorded, &self.source, &self.options) {
            Some(reason) => Err(reason),
            None => Ok(Outcome {
                status: Status::Unchanged,
                inputs: self.inputs(&recorded),
            }),
        }
    }

    /// Bakes, keeping what it can from the previous output. A failure leaves that output whole.
    pub(super) fn bake(&self, reason: Reason, progress: &Progress) -> Result<Outcome, Failure> {
        let start = Instant::now();
        let previous = FileBytes::open(&self.output).ok();
        self.refuse_to_overwrite(previous.as_deref())?;
        let mut baker = Baker::new(&self.options).reporting_to(progress);
        if !matches!(reason, Reason::Forced | Reason::BakerChanged)
            && let Some(Ok(file)) = previous.as_deref().map(BakedFile::parse)
        {
            baker = baker.reusing(file);
        }
        let baked = baker
            .bake_file(&self.source)
            .map_err(|error| Failure::baking(&self.source, error))?;
        // Windows cannot rename over a mapped file.
        drop(previous);

        let encoded = baked.encode();
        let size = encoded.size() as u64;
        atomic::write(&self.output, |file| {
            atomic::reserve(file, size);
            encoded.write_to(file)
        })?;
        let written = Written::new(&baked, reason, size, start.elapsed());
        Ok(Outcome {
            status: Status::Baked(written),
            inputs: self.inputs(&baked.asset.provenance),
        })
    }

    fn inputs(&self, recorded: &Provenance) -> Vec<PathBuf> {
        let path = |input| input_path(&self.source, input);
        recorded.inputs.iter().map(path).collect()
    }

    /// Only a baked file is replaced, or something with a baked file's name that is not an input.
    fn refuse_to_overwrite(&self, existing: Option<&[u8]>) -> Result<(), Failure> {
        let Some(existing) = existing.filter(|bytes| !bytes.starts_with(&MAGIC)) else {
            return Ok(());
        };
        let refuse = |why| {
            Err(Failure::new(
                &self.output,
                format!("{why}; choose another output"),
            ))
        };
        if self
            .dependencies(&referenced_files(&self.source))
            .iter()
            .any(|input| same_file(input, &self.output))
        {
            refuse("it is an input of the bake, and will not be overwritten")
        } else if !existing.is_empty() && !is_baked(&self.output) {
            refuse("it is not a baked file, and will not be overwritten")
        } else {
            Ok(())
        }
    }
}
