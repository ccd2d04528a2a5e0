//! Tests that cross crates, model generators and benchmarks.
