//! From encoded images to mip chains in the formats that the GPU samples.

mod specular;

pub(crate) use specular::Specular;
