//! The results of bakes, for a person or as JSON.

use std::{path::Path, time::Duration};

use serde_json::{Value, json};

use super::{
    Stop,
    console::{self, count, counted, distance, plain, size, time},
};
use crate::batch::{Failure, Job, Outcome, Reason, Status, Written};

/// More missed targets than this in one file are only counted.
const MOST_SHORTFALLS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// The levels of one file.
    Table,
    /// A line for each bake, and a summary.
    Lines,
    Json,
    Quiet,
}

/// Tells of a bake that has just ended.
pub(super) fn announce(job: &Job, outcome: &Outcome, style: Style) {
    let written = match &outcome.status {
        Status::Unchanged => return,
        Status::Failed(failure) => return console::error(failure),
        Status::Baked(written) => written,
    };
    let source = job.source.display();
    let shortfalls = written.shortfalls.iter().take(MOST_SHORTFALLS);
    for warning in written.warnings.iter().chain(shortfalls) {
        console::warning(format_args!("{source}: {warning}"));
    }
    if let Some(more @ 1..) = written.shortfalls.len().checked_sub(MOST_SHORTFALLS) {
        console::warning(format_args!(
            "{source}: {more} more missed targets; --json lists them"
        ));
    }
    if style == Style::Lines {
        // The summary meets the same fault, and reports it.
        let _ = console::print(&headline(job, written));
    }
}

fn headline(job: &Job, written: &Written) -> String {
    let (source, output) = (job.source.display(), job.output.display());
    let (bytes, took) = (size(written.bytes), time(written.time));
    let mut line = format!("baked {source} -> {output}, {bytes} in {took}");
    if !matches!(written.reason, Reason::NoOutput | Reason::Forced) {
        line += &format!(" ({}", written.reason);
        if written.reused_meshes + written.reused_images > 0 {
            let meshes = counted(written.reused_meshes, "mesh", "meshes");
            let images = counted(written.reused_images, "image", "images");
            line += &format!("; kept {meshes} and {images}");
        }
        line.push(')');
    }
    plain(line) + "\n"
}

fn level_table(written: &Written) -> String {
    let finest = written.levels.first().map_or(0, |level| level.triangles);
    let rows = written.levels.iter().enumerate().map(|(number, level)| {
        [
            number.to_string(),
            count(level.triangles),
            format!(
                "{:.1}%",
                100.0 * level.triangles.max(1) as f64 / finest.max(1) as f64
            ),
            count(level.vertices),
            distance(level.error.into()),
            size(level.bytes),
        ]
    });
    let table = console::table(
        ["level", "triangles", "share", "vertices", "error", "size"],
        rows,
    );
    let meshes = counted(written.meshes, "mesh", "meshes");
    match written.images {
        0 if written.meshes == 0 => "  there is nothing to draw\n".into(),
        0 => format!("{table}  {meshes}\n"),
        images => {
            let images = counted(images, "image", "images");
            format!(
                "{table}  {meshes}, {images} of {}\n",
                size(written.image_bytes)
            )
        }
    }
}

/// One run over some jobs.
pub(super) struct Results<'a> {
    pub jobs: &'a [Job],
    pub outcomes: &'a [Outcome],
    /// Those that belong to no job.
    pub failures: &'a [Failure],
    pub time: Duration,
}

impl Results<'_> {
    pub fn baked(&self) -> usize {
        self.count(|status| matches!(status, Status::Baked(_)))
    }

    pub fn failed(&self) -> usize {
        self.count(|status| matches!(status, Status::Failed(_))) + self.failures.len()
    }

    fn count(&self, counts: impl Fn(&Status) -> bool) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| counts(&outcome.status))
            .count()
    }

    pub fn print(&self, style: Style) -> Result<(), Stop> {
        let (baked, failed) = (self.baked(), self.failed());
        let unchanged = self.count(|status| matches!(status, Status::Unchanged));
        let mut ended = self.jobs.iter().zip(self.outcomes);
        match style {
            Style::Quiet => Ok(()),
            Style::Table => ended.try_for_each(|(job, outcome)| match &outcome.status {
                Status::Baked(written) => {
                    console::print(&(headline(job, written) + &level_table(written)))
                }
                Status::Unchanged => {
                    console::print(&format!("{} is up to date\n", plain(job.output.display())))
                }
                Status::Failed(_) => Ok(()),
            }),
            Style::Lines => {
                let took = time(self.time);
                console::print(&format!(
                    "{baked} baked, {unchanged} unchanged, {failed} failed in {took}\n"
                ))
            }
            Style::Json => {
                let unplanned = self.failures.iter().map(|failure| {
                    json!({"source": text(&failure.path), "status": "failed", "error": failure.to_string()})
                });
                let assets: Vec<Value> = ended.map(asset_json).chain(unplanned).collect();
                console::print_json(&json!({
                    "assets": assets,
                    "baked": baked,
                    "unchanged": unchanged,
                    "failed": failed,
                    "seconds": self.time.as_secs_f64(),
                }))
            }
        }
    }
}

fn asset_json((job, outcome): (&Job, &Outcome)) -> Value {
    let mut asset = match &outcome.status {
        Status::Unchanged => json!({"status": "unchanged"}),
        Status::Failed(failure) => json!({"status": "failed", "error": failure.to_string()}),
        Status::Baked(written) => json!({
            "status": "baked",
            "reason": written.reason.code(),
            "changed": match &written.reason {
                Reason::SourceChanged => Some(text(&job.source)),
                Reason::InputChanged(path) => Some(text(path)),
                _ => None,
            },
            "seconds": written.time.as_secs_f64(),
            "bytes": written.bytes,
            "levels": written.levels,
            "meshes": written.meshes,
            "reused_meshes": written.reused_meshes,
            "images": written.images,
            "reused_images": written.reused_images,
            "warnings": written.warnings,
            "missed_targets": written.shortfalls,
        }),
    };
    asset["source"] = text(&job.source);
    asset["output"] = text(&job.output);
    asset
}

fn text(path: &Path) -> Value {
    path.to_string_lossy().into()
}
