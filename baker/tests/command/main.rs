//! The `wsg-bake` command, through the real binary.

mod arguments;
mod check;
mod depfile;
mod faults;
mod folders;
mod one_file;
mod report;
mod settings;
mod staleness;
mod support;
mod watch;
