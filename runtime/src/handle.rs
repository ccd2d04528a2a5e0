//! Generational handles, and the pool that gives them out.

use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use crate::memory::{Span, indices};

/// A slot, and the serial number of its tenant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Handle {
    pub index: u32,
    pub serial: u32,
}

/// A number that differs from those before. All scenes share the sequence, so that a handle from
/// one means nothing to another.
pub(crate) fn next_serial() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// A loaded file, or a mesh or material made in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(pub(crate) Handle);

/// A mesh or a whole prefab, placed in the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceId(pub(crate) Handle);

macro_rules! asset_item_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) asset: AssetId,
            pub(crate) key: u32,
        }

        impl $name {
            /// The asset that holds it.
            pub fn asset(self) -> AssetId {
                self.asset
            }
        }
    )*};
}

asset_item_ids! {
    /// A mesh of an asset. Through a reload it follows the mesh's name.
    MeshId,
    /// A material of an asset. Through a reload it follows the material's name.
    MaterialId,
    /// A node of an asset. Through a reload it follows the node's name.
    NodeId,
    /// An animation of an asset. Through a reload it follows the clip's name.
    ClipId,
}

/// A value and its serial number, or nothing. It starts a cache line.
#[repr(align(64))]
pub(crate) struct Slot<T>(Option<(u32, T)>);

impl<T> Slot<T> {
    #[inline]
    pub fn value_mut(&mut self) -> Option<&mut T> {
        self.0.as_mut().map(|(_, value)| value)
    }
}

/// Values in reused slots.
pub(crate) struct Pool<T> {
    slots: Vec<Slot<T>>,
    free: Vec<u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
        }
    }
}

impl<T> Pool<T> {
    /// The handle that the next `insert` must be given.
    pub fn vacant(&self) -> Handle {
        let index = self.free.last().copied().unwrap_or(self.slots.len() as u32);
        Handle {
            index,
            serial: next_serial(),
        }
    }

    pub fn insert(&mut self, handle: Handle, value: T) {
        let slot = Slot(Some((handle.serial, value)));
        match self.free.pop() {
            Some(index) => self.slots[index as usize] = slot,
            None => self.slots.push(slot),
        }
    }

    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        let slot = self.slots.get_mut(handle.index as usize)?;
        let (_, value) = slot.0.take_if(|(serial, _)| *serial == handle.serial)?;
        self.free.push(handle.index);
        Some(value)
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&T> {
        let (serial, value) = self.slots.get(handle.index as usize)?.0.as_ref()?;
        (*serial == handle.serial).then_some(value)
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        let (serial, value) = self.slots.get_mut(handle.index as usize)?.0.as_mut()?;
        (*serial == handle.serial).then_some(value)
    }

    /// Whichever value is in a slot.
    pub fn at(&self, index: u32) -> Option<&T> {
        self.slots[index as usize]
            .0
            .as_ref()
            .map(|(_, value)| value)
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        (0..).zip(&self.slots).filter_map(|(index, slot)| {
            let &(serial, ref value) = slot.0.as_ref()?;
            Some((Handle { index, serial }, value))
        })
    }

    /// Shares `span` out in `count` runs of slots, each with its first index.
    pub fn par_ranges_mut(
        &mut self,
        span: Span,
        count: usize,
    ) -> impl ParallelIterator<Item = (u32, &mut [Slot<T>])>
    where
        T: Send,
    {
        let (slots, length) = (
            self.slots.get_mut(indices(&span)).unwrap_or_default(),
            span.len().div_ceil(count).max(1),
        );
        slots
            .par_chunks_mut(length)
            .enumerate()
            .map(move |(run, slots)| (span.start + (run * length) as u32, slots))
    }
}
