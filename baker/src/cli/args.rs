//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint, value_parser};

use crate::settings::{Budgets, Choices, Rule, Search, Severity};

const EXAMPLES: &str = "\
Examples:
  wsg-bake model.gltf                          Write model.wsgmesh beside the model
  wsg-bake model.glb -o out.wsgmesh --ratios 0.5,0.25,0.125
  wsg-bake assets/ -o baked/                   Mirror a folder, skipping what is up to date
  wsg-bake assets/ -o baked/ --watch           Bake again at every save
  wsg-bake check assets/ baked/ --max-triangles 100000 --format github
  wsg-bake inspect model.wsgmesh --json
  wsg-bake export model.wsgmesh --level 2 -o level2.glb
  wsg-bake report model.wsgmesh -o model.html

Exit codes: 0 success, 1 bad input or a failed check, 2 wrong usage.";

const CHECK_EXAMPLES: &str = "\
Examples:
  wsg-bake check model.wsgmesh --max-triangles 100000
  wsg-bake check assets/                       Sources with no output are baked in memory
  wsg-bake check assets/ -o baked/ --format github --rule cracks=error";

/// Bakes glTF into .wsgmesh: welded, with LOD levels and GPU-ready textures
#[derive(Parser)]
#[command(name = "wsg-bake", version, after_help = EXAMPLES, args_override_self = true)]
#[command(override_usage = "wsg-bake [OPTIONS] <INPUT>...\n       wsg-bake <COMMAND>")]
#[command(arg_required_else_help = true, subcommand_negates_reqs = true)]
#[group(skip)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// How many threads to use [default: all cores]
    #[arg(long, short = 'j', global = true, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    #[command(flatten)]
    pub bake: BakeArgs,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show what a baked file holds
    #[command(after_help = "Example:\n  wsg-bake inspect model.wsgmesh --json")]
    Inspect(InspectArgs),

    /// Write one level of a baked file as plain glTF
    #[command(after_help = "Example:\n  wsg-bake export model.wsgmesh --level 2 -o level2.glb")]
    Export(ExportArgs),

    /// Check integrity, staleness, quality and budgets
    #[command(after_help = format!("Rules: {}\n\n{CHECK_EXAMPLES}", Rule::NAMES.join(", ")))]
    Check(CheckArgs),

    /// Write one HTML page that shows a baked file's levels, textures and findings
    #[command(after_help = "Example:\n  wsg-bake report model.wsgmesh -o model.html")]
    Report(ReportArgs),

    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(wsg-bake completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct BakeArgs {
    /// .gltf or .glb files, or folders of them
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,

    /// The file to write, or the folder to fill [default: beside each input]
    #[arg(long, short, value_name = "OUT", value_hint = ValueHint::AnyPath)]
    pub output: Option<PathBuf>,

    /// Bake everything afresh, even what is up to date
    #[arg(long, short)]
    pub force: bool,

    /// Keep running, and bake whatever changes
    #[arg(long, short, conflicts_with = "depfile")]
    pub watch: bool,

    /// Write the files that were read as rules for Make, Ninja or CMake
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub depfile: Option<PathBuf>,

    /// Print the results as one line of JSON, with the reason for each bake
    #[arg(long)]
    pub json: bool,

    /// Print only warnings and errors
    #[arg(long, short, conflicts_with = "json")]
    pub quiet: bool,

    /// The memory that simultaneous bakes may take; a larger bake runs alone [default: 2048]
    #[arg(long, value_name = "MiB", value_parser = value_parser!(u32).range(1..))]
    pub memory: Option<u32>,

    #[command(flatten)]
    pub config: ConfigArgs,

    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Args)]
pub(super) struct ConfigArgs {
    /// The settings file [default: the nearest wsg.toml at or above each input]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    config: Option<PathBuf>,

    /// Read no wsg.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ConfigArgs {
    pub fn search(&self) -> Search {
        match &self.config {
            Some(path) => Search::File(path.clone()),
            None if self.no_config => Search::Nowhere,
            None => Search::Nearest,
        }
    }
}

#[derive(Args)]
pub(super) struct InspectArgs {
    /// A .wsgmesh file
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,

    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(super) struct ExportArgs {
    /// A .wsgmesh file
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,

    /// The level; a mesh with fewer gives its coarsest
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub level: usize,

    /// The .glb file to write
    #[arg(long, short, value_name = "OUT.glb", value_hint = ValueHint::FilePath)]
    pub output: PathBuf,
}

#[derive(Args)]
pub(super) struct CheckArgs {
    /// Baked files, sources, or folders of either
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,

    /// The -o of the bake; every source must then have a fresh output there
    #[arg(long = "output", short = 'o', value_name = "OUT", value_hint = ValueHint::AnyPath)]
    pub baked: Option<PathBuf>,

    /// How findings are printed
    #[arg(long, default_value = "text", ignore_case = true)]
    pub format: Format,

    /// Set a rule to off, warning or error; may be repeated
    #[arg(long = "rule", value_name = "NAME=LEVEL", value_parser = rule)]
    pub rules: Vec<(Rule, Severity)>,

    #[command(flatten)]
    pub config: ConfigArgs,

    #[command(flatten)]
    pub budgets: Budgets,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Github,
}

fn rule(text: &str) -> Result<(Rule, Severity), String> {
    let (name, level) = text.split_once('=').unwrap_or((text, ""));
    let unknown = || format!("the rules are {}", Rule::NAMES.join(", "));
    let rule = Rule::named(name.trim()).ok_or_else(unknown)?;
    let severity = Severity::from_str(level.trim(), true);
    Ok((
        rule,
        severity.map_err(|_| format!("write {name}=off, {name}=warning or {name}=error"))?,
    ))
}

#[derive(Args)]
pub(super) struct ReportArgs {
    /// A .wsgmesh file
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,

    /// The page to write [default: beside the file]
    #[arg(long, short, value_name = "OUT.html", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,

    #[command(flatten)]
    pub config: ConfigArgs,
}
