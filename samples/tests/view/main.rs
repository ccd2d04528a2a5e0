//! Tests of `wsg-view` and the examples, through their real binaries.

mod examples;
mod faults;
mod pictures;
mod profile;
mod support;
#[cfg(target_os = "linux")]
mod window;
