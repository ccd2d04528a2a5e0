//! `wsg-bake INPUT...`

use std::time::Instant;

use super::{
    Stop,
    args::BakeArgs,
    console, depfile,
    progress::Monitor,
    results::{Results, Style},
    watch,
};
use crate::batch::{Plan, Request, Runner};

pub(super) fn run(args: BakeArgs) -> Result<(), Stop> {
    let start = Instant::now();
    args.choices
        .validate()
        .map_err(|error| Stop::Usage(error.to_string()))?;
    let mut runner = Runner {
        force: args.force,
        ..Runner::default()
    };
    runner.memory = args
        .memory
        .map_or(runner.memory, |mib| u64::from(mib) << 20);
    let request = Request {
        inputs: args.inputs,
        output: args.output,
        search: args.config.search(),
        flags: args.choices,
    };
    let one_file = matches!(&request.inputs[..], [input] if !input.is_dir());
    let style = match (args.json, args.quiet) {
        (true, _) => Style::Json,
        (_, true) => Style::Quiet,
        _ if one_file && !args.watch => Style::Table,
        _ => Style::Lines,
    };

    if args.watch {
        return watch::run(&request, runner, style);
    }

    let Plan { jobs, failures, .. } = request.plan();
    failures.iter().for_each(console::error);
    let outcomes = Monitor::show(style, |monitor| runner.run(&jobs, monitor));
    let results = Results {
        jobs: &jobs,
        outcomes: &outcomes,
        failures: &failures,
        time: start.elapsed(),
    };
    results.print(style)?;
    if results.failed() > 0 {
        return Err(Stop::Reported);
    }
    match args.depfile {
        Some(path) => Ok(depfile::write(&path, &jobs, &outcomes)?),
        None => Ok(()),
    }
}
