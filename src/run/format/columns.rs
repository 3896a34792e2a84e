//! What several formats need of a column.

use crate::encode::{Encoder, Notation};
use crate::ir::{Build, Graph, Wire};
use crate::run::schema::Field;
use crate::text::Escape;
use crate::value::{ColumnType, Type};

/// The value for a signed column: a plain u64 fails from 2^63, so its bits are those of the same i64.
pub(super) fn signed(graph: &mut Graph, value: Wire, ty: &ColumnType) -> Wire {
    if *ty == ColumnType::Plain(Type::U64) { Build::new(graph).within_i64(value) } else { value }
}

/// A value's text for a database. That of a vector is JSON.
pub(super) fn text_encoder(ty: Type) -> Encoder {
    Encoder {
        notation: if ty.vector_item().is_some() { Notation::Json } else { Notation::Shown },
        ..Encoder::default()
    }
}

/// A field of PostgreSQL's `COPY`.
pub(super) fn copy_encoder(field: &Field) -> Encoder {
    let text = Encoder { null: "\\N", ..text_encoder(field.ty) };
    match field.ty {
        ty if ty.is_scalar() => text,
        Type::Bytes => Encoder { quotes: ["\\\\x", ""], ..text },
        ty => Encoder { escape: Escape::Copy, refuses_nul: (ty == Type::Str).then_some(field.span), ..text },
    }
}
