//! A thin wgpu runtime that culls and draws .wsgmesh files on the GPU.
