//! `wsg-bake check`

mod budgets;
mod findings;
mod integrity;
mod pairing;
mod print;
mod quality;

use std::{fs, path::Path};

use wsg_formats::{BakedFile, FormatError, Provenance};

pub(super) use self::findings::Finding;
use self::{findings::Findings, pairing::Subject};
use super::{Stop, args::CheckArgs, stats::Stats};
use crate::{
    Baker, Options,
    batch::{Failure, FileBytes, Reason, Runner, describe::describe_shortfalls},
    import::memory_needed,
    settings::{Budgets, Choices, Finder, Rule, Search, SettingsFile, Severity},
};

/// Bytes of memory for measuring each byte of a baked file.
const MEASURING_MEMORY: u64 = 16;

pub(super) fn run(args: &CheckArgs) -> Result<(), Stop> {
    let search = args.config.search();
    let mut finder = Finder::new(&search);
    let (subjects, unreadable) = pairing::subjects(&args.paths, args.baked.as_deref());
    let mut checks = Vec::new();
    for subject in subjects {
        let found = finder.settings_for(subject.path())?;
        if subject.named || !found.settings.excludes(&found.subject) {
            checks.push(Check::new(subject, found, &args.budgets, &args.rules));
        }
    }
    if checks.is_empty() && unreadable.is_empty() {
        let message = "there is no .wsgmesh, .gltf or .glb file to check";
        return Err(Failure::new(&args.paths[0], message).into());
    }

    let mut findings: Vec<_> = unreadable.into_iter().map(Finding::unreadable).collect();
    findings.extend(
        Runner::default()
            .within_memory(&checks, Check::memory_needed, Check::run)
            .concat(),
    );
    print::findings(&findings, checks.len(), args.format)?;
    if findings
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        Err(Stop::Reported)
    } else {
        Ok(())
    }
}

/// What `check` finds in one baked file.
pub(super) fn of_file(path: &Path, search: &Search) -> Result<Vec<Finding>, Failure> {
    let subject = Subject::of_baked(path.into());
    let found = Finder::new(search).settings_for(subject.path())?;
    Ok(Check::new(subject, found, &Budgets::default(), &[]).run())
}

struct Check {
    subject: Subject,
    settings: SettingsFile,
    /// None yet; each run fills a copy.
    findings: Findings,
}

impl Check {
    fn new(
        subject: Subject,
        settings: SettingsFile,
        budgets: &Budgets,
        rules: &[(Rule, Severity)],
    ) -> Self {
        let mut policy = settings.settings.policy_for(&settings.subject);
        policy.budgets.update(budgets);
        policy.severities.extend(rules.iter().copied());
        Self {
            findings: Findings::new(subject.path(), subject.baked.as_deref(), policy),
            subject,
            settings,
        }
    }

    fn memory_needed(&self) -> u64 {
        match &self.subject.baked {
            Some(path) => fs::metadata(path).map_or(0, |found| found.len() * MEASURING_MEMORY),
            None => memory_needed(self.subject.path()),
        }
    }

    fn run(&self) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        let bytes = match &self.subject.baked {
            Some(path) => self.open(path, &mut findings),
            None => self.bake(&mut findings),
        };
        if let Some(Err(error)) = bytes.map(|bytes| self.examine(&bytes, &mut findings)) {
            findings.add(Rule::Integrity, error);
        }
        findings.into_list()
    }

    fn open(&self, path: &Path, findings: &mut Findings) -> Option<FileBytes> {
        let opened = FileBytes::open(path).inspect_err(|error| {
            if self.subject.source.is_some() && !path.exists() {
                findings.add(
                    Rule::Stale,
                    format!("it has not been baked to {}; bake it", path.display()),
                );
            } else {
                findings.add(Rule::Integrity, Failure::reading(path, error).message);
            }
        });
        opened.ok()
    }

    /// A source with no output is baked in memory.
    fn bake(&self, findings: &mut Findings) -> Option<FileBytes> {
        let source = self.subject.path();
        match Baker::new(&self.options_over(Options::default())).bake_file(source) {
            Ok(baked) => {
                for warning in &baked.warnings {
                    findings.add(Rule::SourceWarning, warning);
                }
                Some(FileBytes::Read(baked.encode().to_bytes()))
            }
            Err(error) => {
                findings.add(Rule::Source, Failure::baking(source, error).message);
                None
            }
        }
    }

    fn examine(&self, bytes: &[u8], findings: &mut Findings) -> Result<(), FormatError> {
        let file = BakedFile::parse(bytes)?;
        let (metadata, recorded) = (file.metadata()?, file.provenance()?);
        if let (Some(source), Some(_)) = (&self.subject.source, &self.subject.baked) {
            self.freshness(source, &recorded, findings);
        }
        budgets::check(&Stats::of(&file, &metadata), &file, &metadata, findings);
        findings.add_for_meshes(&file, &metadata, |mesh, wanted| {
            // Distances to a position that is not finite mean nothing.
            let faults = integrity::faults(mesh);
            let sound = faults.iter().all(|(rule, _)| *rule != Rule::Integrity);
            [
                faults,
                if sound {
                    quality::faults(mesh, wanted)
                } else {
                    Vec::new()
                },
            ]
            .concat()
        })?;
        for shortfall in describe_shortfalls(&recorded.shortfalls, &metadata.meshes) {
            findings.add(Rule::MissedRatio, shortfall);
        }
        Ok(())
    }

    /// The flags of the bake are not known here, so only options that `wsg.toml` sets can be stale.
    fn freshness(&self, source: &Path, recorded: &Provenance, findings: &mut Findings) {
        let used: Options = serde_json::from_str(&recorded.options).unwrap_or_default();
        if let Some(reason) = Reason::between(recorded, source, &self.options_over(used.clone())) {
            findings.add(
                Rule::Stale,
                format!("its output is stale, as {reason}; bake it again"),
            );
        } else if let Some(path) = &self.settings.path
            && used != self.options_over(Options::default())
        {
            findings.add(
                Rule::Options,
                format!(
                    "it was baked with options that {} does not set",
                    path.display()
                ),
            );
        }
    }

    fn options_over(&self, options: Options) -> Options {
        let SettingsFile {
            settings, subject, ..
        } = &self.settings;
        settings.options_over(options, subject, &Choices::default())
    }
}
