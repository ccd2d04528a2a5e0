//! The runtime through its public API, on whatever adapter is fastest.
//!
//! Each GPU test runs on a device with all of the adapter's features and on one with almost none.
//! With `WSG_TEST_PICTURES` set to a folder, every picture is saved there.

mod materials;
mod shapes;
mod support;
