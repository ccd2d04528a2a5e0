//! Tests that cross crates, model generators and benchmarks.
//!
//! ```
//! use wsg_tests::{Gltf, shapes};
//!
//! let glb = Gltf::of(&shapes::sphere(8)).to_glb();
//! assert_eq!(Gltf::from_glb(&glb).geometry(0, 0).triangle_count(), 768);
//! ```

pub mod features;
mod gltf;
mod hardware;
pub mod models;
pub mod pictures;
pub mod recipe;
pub mod shapes;
mod tamper;
pub mod timing;

pub use gltf::Gltf;
pub use hardware::hardware;
pub use tamper::reseal;
