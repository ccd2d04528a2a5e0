//! Runs jobs in parallel within a memory budget.
//!
//! Jobs run in waves whose estimates fit the budget together. A semaphore would deadlock: a rayon
//! worker that waits inside one bake steals the start of another.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
};

use rayon::prelude::*;

use super::{Failure, Job, Outcome, Reason, Status, atomic};
use crate::{Progress, import::memory_needed, referenced_files};

const DEFAULT_MEMORY: u64 = 2 << 30;

/// Hears of the work as it happens, on any thread.
pub(crate) trait Observer: Sync {
    /// `count` jobs are about to be baked.
    fn planned(&self, _count: usize) {}
    /// One of them has ended.
    fn finished(&self, _job: &Job, _outcome: &Outcome) {}
    /// Where the bakes count their work.
    fn progress(&self) -> Option<&Progress> {
        None
    }
}

impl Observer for () {}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Runner {
    /// Bakes everything afresh.
    pub force: bool,
    /// The bytes that simultaneous bakes may need. A larger bake runs alone.
    pub memory: u64,
}

impl Default for Runner {
    fn default() -> Self {
        Self {
            force: false,
            memory: DEFAULT_MEMORY,
        }
    }
}

impl Runner {
    /// Brings the outputs up to date, and gives the outcome of each job.
    pub fn run(&self, jobs: &[Job], observer: &impl Observer) -> Vec<Outcome> {
        let folders: BTreeSet<_> = jobs
            .iter()
            .map(|job| atomic::folder_of(&job.output))
            .collect();
        folders.into_iter().for_each(atomic::remove_leftovers);

        let confirm = |job: &Job| {
            if self.force {
                Err(Reason::Forced)
            } else {
                job.confirm()
            }
        };
        let (mut outcomes, mut stale) = (Vec::new(), Vec::new());
        for (index, confirmed) in jobs
            .par_iter()
            .map(confirm)
            .collect::<Vec<_>>()
            .into_iter()
            .enumerate()
        {
            match confirmed {
                Ok(outcome) => outcomes.push((index, outcome)),
                Err(reason) => stale.push((index, reason)),
            }
        }

        observer.planned(stale.len());
        let unwatched = Progress::default();
        let progress = observer.progress().unwrap_or(&unwatched);
        let need = |(index, _): &(usize, Reason)| memory_needed(&jobs[*index].source);
        outcomes.extend(self.within_memory(&stale, need, |(index, reason)| {
            let outcome = attempt(&jobs[*index], reason.clone(), progress);
            observer.finished(&jobs[*index], &outcome);
            (*index, outcome)
        }));
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// The result of `work` on each item, with no more in flight than their `need` allows.
    pub fn within_memory<T: Sync, R: Send>(
        &self,
        items: &[T],
        need: impl Fn(&T) -> u64 + Sync + Send,
        work: impl Fn(&T) -> R + Sync + Send,
    ) -> Vec<R> {
        if items.len() == 1 || rayon::current_num_threads() == 1 {
            return items.iter().map(work).collect();
        }
        let needs: Vec<u64> = items.par_iter().map(need).collect();
        let mut results = Vec::with_capacity(items.len());
        while results.len() < items.len() {
            let start = results.len();
            let wave = &items[start..][..wave_length(&needs[start..], self.memory)];
            results.par_extend(wave.par_iter().with_max_len(1).map(&work));
        }
        results
    }
}

/// How many of the first `needs` fit in `memory` together; at least one.
fn wave_length(needs: &[u64], memory: u64) -> usize {
    let left = needs.iter().scan(memory, |left, &need| {
        *left = left.checked_sub(need)?;
        Some(())
    });
    left.count().max(1)
}

/// Bakes one job. Not even a fault in the baker stops the others.
fn attempt(job: &Job, reason: Reason, progress: &Progress) -> Outcome {
    let crashed = |_| {
        Err(Failure::new(
            &job.source,
            "the baker crashed; please report this file",
        ))
    };
    let result =
        catch_unwind(AssertUnwindSafe(|| job.bake(reason, progress))).unwrap_or_else(crashed);
    result.unwrap_or_else(|failure| Outcome {
        status: Status::Failed(failure),
        inputs: referenced_files(&job.source),
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn work_in_flight_fits_the_budget_or_is_one_item() {
        let mut rng = fastrand::Rng::with_seed(3);
        let needs: Vec<u64> = (0..300).map(|_| rng.u64(1..120)).collect();
        let runner = Runner {
            force: false,
            memory: 100,
        };
        let in_flight = AtomicU64::new(0);
        let work = |&need: &u64| {
            let others = in_flight.fetch_add(need, SeqCst);
            assert!(others == 0 || others + need <= 100);
            (0..64)
                .into_par_iter()
                .for_each(|_| std::thread::yield_now());
            in_flight.fetch_sub(need, SeqCst);
            need
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(4)
            .build()
            .unwrap();
        assert_eq!(
            pool.install(|| runner.within_memory(&needs, |&need| need, work)),
            needs
        );
    }
}
