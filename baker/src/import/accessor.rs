//! The one checked decoder of accessors, in all their forms.

use bytemuck::Pod;
use gltf::json::accessor::{BYTE, FLOAT, SHORT, UNSIGNED_BYTE, UNSIGNED_INT, UNSIGNED_SHORT};
use rayon::prelude::*;

use super::{buffers::Source, lookup, required};
use crate::{
    error::{Fault, Within, bail, ensure},
    schema::{
        Accessor, Int,
        codes::{TYPES, meaning},
    },
};

/// Fewer elements than this are not worth sharing among threads.
const PARALLEL_ELEMENTS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

/// Evaluates `$body` with `$type` as the component's Rust type, so that loops hold no match.
macro_rules! with_type {
    ($component:expr, $type:ident => $body:expr) => {
        with_type!($component, $type => $body; I8 i8, U8 u8, I16 i16, U16 u16, U32 u32, F32 f32)
    };
    ($component:expr, $type:ident => $body:expr; $($variant:ident $rust:ty),*) => {
        match $component {
            $(Component::$variant => {
                type $type = $rust;
                $body
            })*
        }
    };
}

impl Component {
    fn of(accessor: &Accessor) -> Result<Self, Fault> {
        let Int(code) = required(accessor.component_type, "componentType")?;
        Ok(match u32::try_from(code) {
            Ok(BYTE) => Self::I8,
            Ok(UNSIGNED_BYTE) => Self::U8,
            Ok(SHORT) => Self::I16,
            Ok(UNSIGNED_SHORT) => Self::U16,
            Ok(UNSIGNED_INT) => Self::U32,
            Ok(FLOAT) => Self::F32,
            _ => bail!("{code} is not a component type; export the model again"),
        })
    }

    pub fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }
}

trait Number: Pod + Send {
    /// The value that stands for one when normalised.
    const ONE: f32;
    fn float(self) -> f32;
    /// A value that is no whole number from zero up becomes one that is out of any range.
    fn index(self) -> u32;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const ONE: f32 = Self::MAX as f32;
            fn float(self) -> f32 {
                self as f32
            }
            fn index(self) -> u32 {
                self as u32
            }
        }
    )*};
}
integers!(i8, u8, i16, u16, u32);

impl Number for f32 {
    const ONE: f32 = 1.0;
    fn float(self) -> f32 {
        self
    }
    fn index(self) -> u32 {
        if self as u32 as f32 == self {
            self as u32
        } else {
            u32::MAX
        }
    }
}

/// Elements that are known to lie within their bytes, which may be unaligned.
#[derive(Clone, Copy)]
pub(super) struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: Component,
    pub normalized: bool,
    /// Components in an element.
    pub width: usize,
    pub count: usize,
    /// The elements to read, when not the first `count`.
    chosen: Option<&'a [u32]>,
}

impl<'a> Elements<'a> {
    /// All the elements of tightly packed `bytes`.
    pub fn packed(bytes: &'a [u8], component: Component, width: usize, normalized: bool) -> Self {
        let stride = component.size() * width;
        Self {
            bytes,
            stride,
            component,
            normalized,
            width,
            count: bytes.len() / stride,
            chosen: None,
        }
    }

    /// Only the first `count`.
    pub fn first(self, count: usize) -> Result<Self, Fault> {
        let found = self.count;
        ensure!(
            found >= count,
            "its accessor has {found} elements where {count} are needed; export the model again"
        );
        Ok(Self { count, ..self })
    }

    /// Only those at `indices`, each of which is under the count.
    pub fn at(self, indices: &'a [u32]) -> Self {
        Self {
            count: indices.len(),
            chosen: Some(indices),
            ..self
        }
    }

    /// Integers read as fractions, for attributes in which they mean nothing else.
    pub fn fractions(self) -> Self {
        Self {
            normalized: true,
            ..self
        }
    }

    pub fn floats<const N: usize>(&self) -> Result<Vec<[f32; N]>, Fault> {
        if self.normalized && self.component != Component::F32 {
            with_type!(self.component, T => self.map(|value: T| (value.float() / T::ONE).max(-1.0)))
        } else {
            with_type!(self.component, T => self.map(T::float))
        }
    }

    pub fn integers<const N: usize>(&self) -> Result<Vec<[u32; N]>, Fault> {
        with_type!(self.component, T => self.map(T::index))
    }

    fn map<T: Number, R: Send, const N: usize>(
        &self,
        convert: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<[R; N]>, Fault> {
        let width = self.width;
        ensure!(
            width == N,
            "its accessor has {width} components where {N} are needed; export the model again"
        );
        let read = |index: usize| self.element::<T, N>(index).map(&convert);
        Ok(match self.chosen {
            Some(chosen) => chosen.iter().map(|&index| read(index as usize)).collect(),
            None => (0..self.count)
                .into_par_iter()
                .with_min_len(PARALLEL_ELEMENTS)
                .map(read)
                .collect(),
        })
    }

    #[inline]
    fn element<T: Number, const N: usize>(&self, index: usize) -> [T; N] {
        bytemuck::pod_read_unaligned(&self.bytes[index * self.stride..][..size_of::<[T; N]>()])
    }

    fn size(&self) -> usize {
        self.component.size() * self.width
    }

    fn raw(&self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.stride..][..self.size()]
    }
}

impl Source<'_> {
    /// The count that an accessor declares, which nothing has checked.
    pub fn declared_count(&self, index: Int) -> Result<usize, Fault> {
        let accessor = lookup(&self.root.accessors, Some(index), "accessor")?;
        Ok(accessor.count.unwrap_or_default().0)
    }

    pub fn accessor(&self, index: Option<Int>) -> Result<Elements<'_>, Fault> {
        let accessor = lookup(&self.root.accessors, index, "accessor")?;
        let Int(index) = index.unwrap_or_default();
        let elements = || {
            let name = required(accessor.r#type.as_deref(), "type")?;
            let Some(width) = meaning(&TYPES, name) else {
                bail!("its type {name:?} does not suit its use; export the model again");
            };
            let Int(count) = required(accessor.count, "count")?;
            let (component, normalized) = (Component::of(accessor)?, accessor.normalized);
            let form = Elements::packed(&[0; 64], component, width, normalized);
            let base = match accessor.buffer_view {
                Some(_) => self.place(Elements { count, ..form }, accessor)?,
                None => Elements {
                    count,
                    stride: 0,
                    ..form
                },
            };
            if accessor.sparse.is_none() {
                return Ok(base);
            }
            let bytes = self.dense[index].get(|| self.densify(base, accessor))?;
            Ok(Elements::packed(bytes, component, width, normalized))
        };
        elements().within(|| format!("accessor {index}"))
    }

    /// Elements of the given form and count, at the accessor's place in its view.
    fn place<'a>(&'a self, form: Elements<'a>, accessor: &Accessor) -> Result<Elements<'a>, Fault> {
        let (view, stride) = self.view(accessor.buffer_view)?;
        let (count, size) = (form.count, form.size());
        let stride = stride.unwrap_or(size);
        ensure!(
            stride >= size,
            "its elements of {size} bytes overlap at a stride of {stride}; export the model again"
        );
        let Int(start) = accessor.byte_offset.unwrap_or_default();
        let length = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let Some(bytes) = view.get(start..start.saturating_add(length)) else {
            let found = view.len();
            bail!(
                "its {count} elements from byte {start} overrun a buffer view of {found} bytes; \
                 export the model again"
            );
        };
        Ok(Elements {
            bytes,
            stride,
            ..form
        })
    }

    fn densify(&self, base: Elements, accessor: &Accessor) -> Result<Vec<u8>, Fault> {
        let sparse = required(accessor.sparse.as_ref(), "sparse")?;
        let Int(count) = required(sparse.count, "sparse count")?;
        let (total, size) = (base.count, base.size());
        ensure!(
            count <= total,
            "it replaces {count} of {total} elements; export the model again"
        );
        let indices = required(sparse.indices.as_ref(), "sparse indices")?;
        let index_form = Elements::packed(&[], Component::of(indices)?, 1, false);
        let indices = self.place(
            Elements {
                count,
                ..index_form
            },
            indices,
        )?;
        let values = required(sparse.values.as_ref(), "sparse values")?;
        let values = self.place(Elements { count, ..base }, values)?;

        self.budget.charge(total, size)?;
        let mut bytes = vec![0; total * size];
        if accessor.buffer_view.is_some() {
            for (index, element) in bytes.chunks_exact_mut(size).enumerate() {
                element.copy_from_slice(base.raw(index));
            }
        }
        for entry in 0..count {
            let index =
                with_type!(indices.component, T => indices.element::<T, 1>(entry)[0].index());
            let index = index as usize;
            ensure!(
                index < total,
                "sparse index {index} is out of range for {total} elements; export the model again"
            );
            bytes[index * size..][..size].copy_from_slice(values.raw(entry));
        }
        Ok(bytes)
    }
}
