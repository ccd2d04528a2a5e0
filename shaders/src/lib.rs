//! The WGSL shaders of wsg-runtime.
