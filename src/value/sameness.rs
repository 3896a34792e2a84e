//! Telling in constant time that a value has not changed.

use super::json::Json;
use super::view::View;
use std::sync::Arc;

/// The most bytes that are compared. Larger values are the same only if they are the same memory.
const COMPARED_BYTES: usize = 4096;

impl View<'_> {
    pub fn is_large(self) -> bool {
        self.size() > COMPARED_BYTES
    }

    /// Whether two live values are certainly equal. It may miss that two large ones are.
    pub fn is_same(self, other: View<'_>) -> bool {
        use std::ptr::eq;
        match (self, other) {
            _ if !self.is_large() => self == other,
            (View::Str(a), View::Str(b)) => eq(a, b),
            (View::Bytes(a), View::Bytes(b)) => eq(a, b),
            (View::VecF32(a), View::VecF32(b)) => eq(a, b),
            (View::VecF64(a), View::VecF64(b)) => eq(a, b),
            (View::VecI32(a), View::VecI32(b)) => eq(a, b),
            (View::VecI64(a), View::VecI64(b)) => eq(a, b),
            (View::Partitions(a), View::Partitions(b)) => eq(a, b),
            (View::Json(Json::Str(a)), View::Json(Json::Str(b))) => Arc::ptr_eq(a, b),
            (View::Json(Json::Array(a)), View::Json(Json::Array(b))) => Arc::ptr_eq(a, b),
            (View::Json(Json::Object(a)), View::Json(Json::Object(b))) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}
