//! The runtime through its public API, on whatever adapter is fastest.
//!
//! Each GPU test runs on a device with all of the adapter's features and on one with almost none.
//! With `WSG_TEST_PICTURES` set to a folder, every picture is saved there.

mod animation;
mod faults;
mod film;
#[cfg(feature = "bake")]
mod imported;
mod levels;
mod materials;
mod modes;
mod overrides;
mod own_shaders;
mod posing;
mod reload;
mod rigs;
mod scene;
mod shadows;
mod shapes;
mod support;
mod swatches;
