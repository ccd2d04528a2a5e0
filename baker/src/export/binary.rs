//! The binary chunk, with the views and accessors that describe it.

use bytemuck::Pod;
use gltf::json::{
    accessor::{FLOAT, UNSIGNED_INT, UNSIGNED_SHORT},
    buffer::{ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER},
};

use crate::{
    error::{Fault, fault},
    schema::{
        Accessor, Buffer, Int, Root, View,
        codes::{TYPES, code},
    },
};

/// What an accessor is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Attribute,
    /// An attribute whose bounds glTF requires.
    Positions,
    Indices,
    /// Keys' times, whose bounds glTF requires.
    Times,
    Other,
}

pub(super) trait Component: Pod + Into<f64> + PartialOrd {
    const CODE: u32;
}

impl Component for f32 {
    const CODE: u32 = FLOAT;
}

impl Component for u32 {
    const CODE: u32 = UNSIGNED_INT;
}

impl Component for u16 {
    const CODE: u32 = UNSIGNED_SHORT;
}

#[derive(Default)]
pub(super) struct Binary {
    bytes: Vec<u8>,
    views: Vec<View>,
    accessors: Vec<Accessor>,
}

impl Binary {
    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> Int {
        self.views.push(View {
            buffer: Some(Int(0)),
            byte_offset: Some(Int(self.bytes.len())),
            byte_length: Some(Int(bytes.len())),
            target: target.map(Int::from),
            ..View::default()
        });
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        Int(self.views.len() - 1)
    }

    /// Adds at least one element.
    pub fn accessor<T: Component, const N: usize>(
        &mut self,
        elements: &[[T; N]],
        purpose: Purpose,
    ) -> Int {
        let target = match purpose {
            Purpose::Attribute | Purpose::Positions => Some(ARRAY_BUFFER),
            Purpose::Indices => Some(ELEMENT_ARRAY_BUFFER),
            Purpose::Times | Purpose::Other => None,
        };
        let mut accessor = Accessor {
            buffer_view: Some(self.view(bytemuck::cast_slice(elements), target)),
            component_type: Some(T::CODE.into()),
            count: Some(Int(elements.len())),
            r#type: code(&TYPES, N).map(String::from),
            ..Accessor::default()
        };
        if matches!(purpose, Purpose::Positions | Purpose::Times) {
            let (mut min, mut max) = (elements[0], elements[0]);
            for element in elements {
                min = std::array::from_fn(|i| {
                    if element[i] < min[i] {
                        element[i]
                    } else {
                        min[i]
                    }
                });
                max = std::array::from_fn(|i| {
                    if element[i] > max[i] {
                        element[i]
                    } else {
                        max[i]
                    }
                });
            }
            (accessor.min, accessor.max) = (min.map(T::into).into(), max.map(T::into).into());
        }
        self.accessors.push(accessor);
        Int(self.accessors.len() - 1)
    }

    /// The whole file.
    pub fn into_glb(self, mut root: Root) -> Result<Vec<u8>, Fault> {
        (root.buffer_views, root.accessors) = (self.views, self.accessors);
        let has_buffer = !self.bytes.is_empty();
        let byte_length = Some(Int(self.bytes.len()));
        root.buffers.extend(has_buffer.then(|| Buffer {
            byte_length,
            ..Buffer::default()
        }));
        // The binary chunk is the bulk, so the rest goes in front of it in place.
        let mut head = b"glTF\x02\0\0\0sizesizeJSON".to_vec();
        serde_json::to_writer(&mut head, &root).expect("the schema has only strings as keys");
        drop(root);
        head.resize(head.len().next_multiple_of(4), b' ');
        let json_size = head.len() - 20;
        if has_buffer {
            head.extend((self.bytes.len() as u32).to_le_bytes());
            head.extend(b"BIN\0");
        }
        let size = u32::try_from(head.len() + self.bytes.len()).map_err(|_| too_large())?;
        head[8..16].copy_from_slice(bytemuck::bytes_of(&[size, json_size as u32]));
        let mut glb = self.bytes;
        glb.splice(..0, head);
        Ok(glb)
    }
}

pub(super) fn too_large() -> Fault {
    fault!(
        "the export is over the 4 GiB that a GLB can hold; export a coarser level, or split the model"
    )
}
