//! A number that changes just when a value does, so that a result can be kept on the strength of comparing numbers.

use crate::ir::{Arg, Func, Slot};
use crate::library::prelude::*;

/// The last value that was seen, in buffers that are used again.
#[derive(Default)]
struct Seen {
    version: u64,
    is_none: bool,
    is_copied: bool,
    text: String,
    bytes: Vec<u8>,
    other: Option<Value>,
}

impl Seen {
    fn holds(&self, value: View<'_>) -> bool {
        match value {
            View::None => self.is_none,
            _ if !self.is_copied => false,
            View::Str(text) => self.text == text,
            View::Bytes(bytes) => self.bytes == bytes,
            View::Json(_) => self.other.as_ref().is_some_and(|other| other.view().is_same(value)),
            _ => self.other.as_ref().is_some_and(|other| other.view() == value),
        }
    }

    fn copy(&mut self, value: View<'_>) {
        match value {
            View::Str(text) => text.clone_into(&mut self.text),
            View::Bytes(bytes) => bytes.clone_into(&mut self.bytes),
            _ => self.other = Some(value.to_value()),
        }
    }
}

impl Build<'_> {
    /// The version of a value that is no scalar. Of a large one that `may_be_held`, no copy is kept and no byte read:
    /// it counts as changed at every call, so the caller must know a cheaper sign that it has not.
    pub fn version(&self, value: Wire, may_be_held: bool) -> Wire {
        let step = move |mut args: crate::ir::Args<'_>, scratch: &mut crate::ir::Scratch| {
            let (value, seen) = (View::read(&mut args), scratch.get::<Seen>());
            let is_skipped = may_be_held && value.is_large() && !matches!(value, View::Json(_));
            if is_skipped || !seen.holds(value) {
                (seen.version, seen.is_none, seen.is_copied) =
                    (seen.version + 1, value.is_none(), !is_skipped && !value.is_none());
                if seen.is_copied {
                    seen.copy(value);
                }
            }
            Ok(Slot::scalar(seen.version))
        };
        // SAFETY: a u64 borrows nothing.
        self.call(unsafe { Func::new(Type::U64, Flags::SEES_NONE, step) }, &[value])
    }
}
