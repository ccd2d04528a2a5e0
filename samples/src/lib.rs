//! A viewer for .wsgmesh files, and example games on wsg-runtime.
