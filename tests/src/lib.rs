//! Tests that cross crates, model generators and benchmarks.
//!
//! ```
//! use wsg_tests::{Gltf, shapes};
//!
//! let glb = Gltf::of(&shapes::sphere(8)).to_glb();
//! assert_eq!(Gltf::from_glb(&glb).geometry(0, 0).triangle_count(), 768);
//! ```

mod gltf;
pub mod models;
pub mod pictures;
pub mod shapes;

pub use gltf::Gltf;
