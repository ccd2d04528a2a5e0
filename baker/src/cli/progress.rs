//! What is shown while bakes run: each file as it ends, and on a terminal a bar.

use std::{
    io::{self, IsTerminal},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};

use super::results::{self, Style};
use crate::{
    Progress,
    batch::{Job, Observer, Outcome},
};

/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(250);
const TICK: Duration = Duration::from_millis(80);
const STEPS: u64 = 1000;

pub(super) struct Monitor {
    style: Style,
    work: Progress,
    files: AtomicU64,
    files_done: AtomicU64,
    bar: OnceLock<ProgressBar>,
}

impl Monitor {
    /// Runs `work`, which reports to the monitor.
    pub fn show<T>(style: Style, work: impl FnOnce(&Self) -> T) -> T {
        let monitor = &Self {
            style,
            work: Progress::default(),
            files: AtomicU64::new(0),
            files_done: AtomicU64::new(0),
            bar: OnceLock::new(),
        };
        if style == Style::Quiet || !io::stderr().is_terminal() {
            return work(monitor);
        }
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            scope.spawn(move || monitor.draw_until(&ended));
            work(monitor)
        })
    }

    fn draw_until(&self, ended: &Receiver<()>) {
        let mut wait = DELAY;
        while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            wait = TICK;
            let bar = self.bar.get_or_init(|| {
                let look =
                    ProgressStyle::with_template("{elapsed:>4} [{bar:40}] {percent:>3}% {msg}");
                let look = look.expect("the template is valid").progress_chars("=> ");
                ProgressBar::new(STEPS).with_style(look)
            });
            let (mut done, mut total) = (self.files_done.load(Relaxed), self.files.load(Relaxed));
            if total > 1 {
                bar.set_message(format!("{done} of {total} files"));
            } else {
                (done, total) = self.work.get();
            }
            // A bake learns of its work as it goes, and the bar must not run back.
            bar.set_position((done * STEPS / total.max(1)).max(bar.position()));
            bar.tick();
        }
        if let Some(bar) = self.bar.get() {
            bar.finish_and_clear();
        }
    }
}

impl Observer for Monitor {
    fn planned(&self, count: usize) {
        self.files.store(count as u64, Relaxed);
    }

    fn finished(&self, job: &Job, outcome: &Outcome) {
        self.files_done.fetch_add(1, Relaxed);
        let announce = || results::announce(job, outcome, self.style);
        match self.bar.get() {
            Some(bar) => bar.suspend(announce),
            None => announce(),
        }
    }

    fn progress(&self) -> Option<&Progress> {
        Some(&self.work)
    }
}
