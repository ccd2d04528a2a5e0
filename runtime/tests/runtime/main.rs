//! The runtime through its public API, on whatever adapter is fastest.
//!
//! Each GPU test runs on a device with all of the adapter's features and on one with almost none.
//! With `WSG_TEST_PICTURES` set to a folder, every picture is saved there.

mod animation;
mod faults;
mod film;
mod levels;
mod materials;
mod modes;
mod overrides;
mod own_shaders;
mod reload;
mod scene;
mod shadows;
mod shapes;
mod support;
mod swatches;
