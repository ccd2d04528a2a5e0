//! Broken rules, gathered for one asset.

use std::{fmt::Display, path::Path};

use rayon::prelude::*;
use serde::Serialize;
use wsg_formats::{BakedFile, FormatError, MeshData, Metadata};

use crate::{
    batch::{Failure, describe::mesh_title},
    settings::{Policy, Rule, Severity},
};

#[derive(Clone, Debug, Serialize)]
pub(in crate::cli) struct Finding {
    /// The file to mend: the baked one if it is damaged, else the source where that is known.
    pub file: String,
    /// The baked file that was examined, if one was.
    pub baked: Option<String>,
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
}

impl Finding {
    /// A path that could not be searched. No setting excuses it.
    pub(super) fn unreadable(failure: Failure) -> Self {
        Self {
            file: failure.path.display().to_string(),
            baked: None,
            rule: Rule::Source,
            severity: Severity::Error,
            message: failure.message,
        }
    }
}

/// A rule that a mesh breaks, and how.
pub(super) type Fault = (Rule, String);

#[derive(Clone)]
pub(super) struct Findings {
    file: String,
    baked: Option<String>,
    pub policy: Policy,
    list: Vec<Finding>,
}

impl Findings {
    pub fn new(file: &Path, baked: Option<&Path>, policy: Policy) -> Self {
        Self {
            file: file.display().to_string(),
            baked: baked.map(|path| path.display().to_string()),
            policy,
            list: Vec::new(),
        }
    }

    /// Records that `rule` is broken, unless it is off.
    pub fn add(&mut self, rule: Rule, message: impl Display) {
        let severity = self.policy.severity(rule);
        let damaged = matches!(rule, Rule::Integrity | Rule::Bounds | Rule::RisingErrors);
        let file = self
            .baked
            .as_ref()
            .filter(|_| damaged)
            .unwrap_or(&self.file);
        if severity != Severity::Off {
            self.list.push(Finding {
                file: file.clone(),
                baked: self.baked.clone(),
                rule,
                severity,
                message: message.to_string(),
            });
        }
    }

    /// Records the faults that `examine` finds in each mesh, in parallel.
    pub fn add_for_meshes(
        &mut self,
        file: &BakedFile,
        metadata: &Metadata,
        examine: impl Fn(&MeshData, &Policy) -> Vec<Fault> + Sync,
    ) -> Result<(), FormatError> {
        let meshes = (0..file.meshes().len()).into_par_iter();
        let results: Vec<_> = meshes
            .map(|index| {
                file.mesh_data(index)
                    .map(|mesh| examine(&mesh, &self.policy))
            })
            .collect();
        for (index, faults) in results.into_iter().enumerate() {
            for (rule, message) in faults? {
                self.add(
                    rule,
                    format_args!("{}: {message}", mesh_title(&metadata.meshes, index)),
                );
            }
        }
        Ok(())
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.list
    }
}
