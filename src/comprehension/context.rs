//! What all parts of an enumerator share: the host, and the memory that they may hold.

use super::Host;
use super::shape::{Element, Expression};
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::value::{Type, Value};

/// The memory limit of one enumeration. Each thread of a traversal has its own.
const MAX_HELD_BYTES: usize = 64 << 20;

pub(super) struct HostEnv<'a> {
    pub host: &'a mut dyn Host,
    /// Copies of the elements that must be read back. It stays empty for a plain product.
    pub watched: &'a mut Vec<Value>,
}

impl HostEnv<'_> {
    #[inline]
    pub fn bind(&mut self, element: Element, value: Value) {
        if let Some(copy) = self.watched.get_mut(element.0) {
            copy.clone_from(&value);
        }
        self.host.bind(element, value);
    }

    /// Keeps a copy of what these elements are bound to from now on.
    pub fn watch(&mut self, elements: &[Element]) {
        let len = elements.iter().map(|element| element.0 + 1).fold(self.watched.len(), usize::max);
        self.watched.resize(len, Value::NONE);
    }

    pub fn holds(&mut self, predicate: Expression) -> Result<bool> {
        Ok(self.host.evaluate(predicate)?.view().holds())
    }

    /// The value of `what`, which must not be None.
    pub fn required(&mut self, what: &str, expression: Expression) -> Result<Value> {
        let value = self.host.evaluate(expression)?;
        if value.view().is_none() {
            bail!("{what} is None");
        }
        Ok(value)
    }

    pub fn float(&mut self, what: &str, expression: Expression) -> Result<f64> {
        Ok(f64::from_bits(self.required(what, expression)?.view().bits()))
    }
}

/// The bytes that may still be allocated. Temporary data is charged to a copy.
#[derive(Clone, Copy)]
pub(super) struct Quota(usize);

impl Quota {
    pub const FULL: Quota = Quota(MAX_HELD_BYTES);

    /// Charges for `count` items, and gives `count` as a length.
    pub fn take(&mut self, count: impl Into<u128>, item_bytes: usize) -> Result<usize> {
        let count = count.into();
        match usize::try_from(count.saturating_mul(item_bytes as u128)) {
            Ok(bytes) if bytes <= self.0 => {
                self.0 -= bytes;
                Ok(count as usize)
            }
            _ => Err(too_large()),
        }
    }

    /// Appends a value, and charges for its contents too, since nothing else may own them.
    pub fn push(&mut self, values: &mut Vec<Value>, value: Value) -> Result<()> {
        let view = value.view();
        let contents = if view.ty().is_some_and(Type::is_scalar) { 0 } else { 32 + view.size() };
        self.take(1u64, size_of::<Value>() + contents)?;
        values.push(value);
        Ok(())
    }
}

#[cold]
fn too_large() -> Diagnostic {
    let limit = MAX_HELD_BYTES >> 20;
    Diagnostic::new(format!("it is too large to hold: a comprehension may keep at most {limit} MiB in memory"))
}

/// Recurses into a nested space, on a stack that grows as needed.
#[inline]
pub(super) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
