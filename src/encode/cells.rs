//! A column of unencoded values, for the binary formats.

use crate::value::{Value, View};

/// What a `WriteOp::Cell` has appended, a row at a time.
#[derive(Default)]
pub(crate) struct Cells {
    /// For each row: the bits of a scalar, which are 0 for None, or else where the value ends in `bytes`.
    pub words: Vec<u64>,
    /// Text as UTF-8, and the items of vectors in the machine's byte order.
    pub bytes: Vec<u8>,
    /// The rows that are None, in order.
    pub absent: Vec<usize>,
    /// For each row or for none: a small number that is the same only for equal texts, which saves comparing them.
    pub codes: Vec<u32>,
    /// If it is there, it takes the values that are no scalars, of any type, in place of all the above.
    pub values: Option<Vec<Value>>,
}

impl Cells {
    #[inline]
    pub fn push_scalar(&mut self, bits: Option<u64>) {
        self.absent.extend(bits.is_none().then_some(self.words.len()));
        self.words.push(bits.unwrap_or(0));
    }

    /// Appends None, text, bytes or a vector.
    #[inline]
    pub fn push_sized(&mut self, value: View<'_>) {
        match value {
            View::None => self.absent.push(self.words.len()),
            View::Str(text) => self.bytes.extend_from_slice(text.as_bytes()),
            View::Bytes(bytes) => self.bytes.extend_from_slice(bytes),
            View::VecF32(items) => self.bytes.extend(items.iter().flat_map(|item| item.to_ne_bytes())),
            View::VecF64(items) => self.bytes.extend(items.iter().flat_map(|item| item.to_ne_bytes())),
            View::VecI32(items) => self.bytes.extend(items.iter().flat_map(|item| item.to_ne_bytes())),
            View::VecI64(items) => self.bytes.extend(items.iter().flat_map(|item| item.to_ne_bytes())),
            _ => unreachable!("a value of any other type is made text first"),
        }
        self.words.push(self.bytes.len() as u64);
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.bytes.clear();
        self.absent.clear();
        self.codes.clear();
        self.values.iter_mut().for_each(Vec::clear);
    }
}
