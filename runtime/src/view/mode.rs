//! The visibility modes, and their names.

use std::{fmt, str::FromStr};

use crate::{Error, Result};

/// A way to find what is visible. All give the same picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VisibilityMode {
    /// Culling on the CPU, and plain draws. It is the reference, and the fallback on a device
    /// without compute or indirect draws.
    Direct,
    /// A compute pass culls by frustum, chooses levels and writes the draws.
    #[default]
    GpuFrustum,
    /// The same, and what lies behind other things is culled against a depth pyramid.
    GpuOcclusion,
}

impl VisibilityMode {
    /// Every mode.
    pub const ALL: [Self; 3] = [Self::Direct, Self::GpuFrustum, Self::GpuOcclusion];

    /// `direct`, `gpu-frustum` or `gpu-occlusion`.
    pub fn name(self) -> &'static str {
        ["direct", "gpu-frustum", "gpu-occlusion"][self as usize]
    }
}

impl fmt::Display for VisibilityMode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for VisibilityMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|mode| mode.name() == name);
        found.ok_or(Error::Invalid(
            "the visibility modes are direct, gpu-frustum and gpu-occlusion",
        ))
    }
}
