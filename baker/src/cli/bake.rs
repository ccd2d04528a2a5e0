//! `wsg-bake INPUT...`

use std::{path::PathBuf, time::Instant};

use clap::CommandFactory;

use super::{
    Stop,
    args::{BakeArgs, Cli},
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
    refuse_stray_words(&args.inputs)?;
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

/// Any word can be an input, so a slip of the hand would bake the others in a way not meant.
fn refuse_stray_words(inputs: &[PathBuf]) -> Result<(), Stop> {
    let missing = inputs.iter().filter(|input| !input.exists());
    for word in missing.filter_map(|input| input.to_str()) {
        if word.split(',').any(|item| item.parse::<f32>().is_ok()) {
            return Err(Stop::Usage(format!(
                "{word} is not a file; write a list with commas and no spaces, like 0.5,0.25"
            )));
        }
        let command = Cli::command();
        let mut names = command.get_subcommands().map(clap::Command::get_name);
        if let Some(name) = names.find(|name| strsim::osa_distance(&word.to_lowercase(), name) <= 1)
        {
            return Err(Stop::Usage(format!(
                "{word} is not a file; did you mean `wsg-bake {name}`?"
            )));
        }
    }
    Ok(())
}
