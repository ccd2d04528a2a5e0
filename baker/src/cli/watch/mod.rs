//! `wsg-bake --watch`
//!
//! Events only say where to look. What is baked follows from a new plan and from the hashes in the
//! outputs, so a lost, doubled or reordered event cannot give a wrong result.

mod folders;

use std::{
    collections::{HashMap, HashSet},
    env,
    path::{Path, PathBuf},
    time::Instant,
};

use rayon::prelude::*;

use self::folders::{Changes, Folders, Key};
use super::{
    Stop, console,
    progress::Monitor,
    results::{Results, Style},
};
use crate::{
    batch::{Failure, Job, Plan, Request, Runner, Status},
    referenced_files,
    settings::Search,
};

struct Watch<'a> {
    request: &'a Request,
    runner: Runner,
    style: Style,
    folders: Folders,
    /// By source.
    tracked: HashMap<PathBuf, Tracked>,
    /// The failures of the last plan, which have been printed.
    known_failures: HashSet<Failure>,
}

/// A job as it last ran.
struct Tracked {
    job: Job,
    triggers: Vec<Key>,
    failed: bool,
}

impl From<notify::Error> for Stop {
    fn from(error: notify::Error) -> Self {
        let path = error.paths.first().map_or(Path::new("."), PathBuf::as_path);
        let advice = "on Linux, raise fs.inotify.max_user_watches and max_user_instances";
        Failure::new(path, format!("cannot watch it: {error}; {advice}")).into()
    }
}

/// Bakes, and then bakes what changes, until the process is ended.
pub(super) fn run(request: &Request, runner: Runner, style: Style) -> Result<(), Stop> {
    let here = env::current_dir().map_err(|error| Failure::reading(Path::new("."), &error))?;
    let mut watch = Watch {
        request,
        runner,
        style,
        folders: Folders::new(here.clone())?,
        tracked: HashMap::new(),
        known_failures: HashSet::new(),
    };
    watch.update(&Changes::default())?;
    watch.runner.force = false;
    if style != Style::Quiet {
        console::note("watching for changes; press Ctrl-C to stop");
    }
    loop {
        super::allocator::release_freed_memory();
        let changes = watch.folders.wait();
        // The current folder itself may have been replaced. While it is gone, the plan says so.
        let _ = env::set_current_dir(&here);
        watch.update(&changes)?;
    }
}

impl Watch<'_> {
    fn update(&mut self, changes: &Changes) -> Result<(), Stop> {
        let start = Instant::now();
        let Plan {
            mut jobs,
            mut failures,
            ..
        } = self.watched_plan()?;
        let printed =
            std::mem::replace(&mut self.known_failures, failures.iter().cloned().collect());
        failures.retain(|failure| !printed.contains(failure));
        failures.iter().for_each(console::error);
        self.drop_all_but(&jobs);

        jobs.retain(|job| {
            let tracked = self.tracked.get(&job.source);
            tracked.is_none_or(|last| {
                last.job != *job || last.triggers.iter().any(|key| changes.touch(key))
            })
        });
        let is_news = |job: &Job| self.tracked.get(&job.source).is_none_or(|last| last.failed);
        let any_news = jobs.iter().any(is_news);
        // The files are followed before they are read, so that no save falls between the two.
        let inputs: Vec<_> = jobs
            .par_iter()
            .map(|job| referenced_files(&job.source))
            .collect();
        for (job, inputs) in jobs.iter().zip(inputs) {
            self.track(job, &inputs)?;
        }

        let outcomes = Monitor::show(self.style, |monitor| self.runner.run(&jobs, monitor));
        for (job, outcome) in jobs.iter().zip(&outcomes) {
            if let Some(tracked) = self.tracked.get_mut(&job.source) {
                tracked.failed = matches!(outcome.status, Status::Failed(_));
            }
        }
        let results = Results {
            jobs: &jobs,
            outcomes: &outcomes,
            failures: &failures,
            time: start.elapsed(),
        };
        if any_news || results.baked() + results.failed() > 0 {
            results.print(self.style)?;
        }
        Ok(())
    }

    /// A plan that was made while all its folders were watched.
    fn watched_plan(&mut self) -> notify::Result<Plan> {
        loop {
            let plan = self.request.plan();
            let config = match &self.request.search {
                Search::File(path) => Some(path),
                _ => None,
            };
            let failed = plan.failures.iter().map(|failure| &failure.path);
            for path in self.request.inputs.iter().chain(config).chain(failed) {
                self.folders.follow(path)?;
            }
            for folder in &plan.folders {
                self.folders.search(folder)?;
            }
            if !self.folders.take_growth() {
                return Ok(plan);
            }
        }
    }

    fn drop_all_but(&mut self, jobs: &[Job]) {
        let planned: HashSet<&PathBuf> = jobs.iter().map(|job| &job.source).collect();
        for (source, last) in self
            .tracked
            .extract_if(|source, _| !planned.contains(source))
        {
            if !source.exists() && last.job.output.exists() {
                let (source, output) = (source.display(), last.job.output.display());
                console::warning(format_args!("{source} is gone; {output} is kept"));
            }
        }
    }

    fn track(&mut self, job: &Job, inputs: &[PathBuf]) -> notify::Result<()> {
        let mut triggers = Vec::new();
        for path in job.dependencies(inputs) {
            triggers.extend(self.folders.follow(&path)?);
        }
        let tracked = Tracked {
            job: job.clone(),
            triggers,
            failed: false,
        };
        self.tracked.insert(job.source.clone(), tracked);
        Ok(())
    }
}
