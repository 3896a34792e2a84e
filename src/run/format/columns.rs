//! What several formats need of a column.

use crate::diagnostics::Site;
use crate::encode::{Encoder, Notation};
use crate::ir::{Build, Graph, Wire};
use crate::run::schema::Field;
use crate::text::Escape;
use crate::value::Type;
use std::sync::Arc;

/// Builds checks whose failure names a column.
pub(super) fn blaming<T>(graph: &mut Graph, field: &Field, build: impl FnOnce(&Build<'_>) -> T) -> T {
    let site = Site { subject: format!("writing `{}`", field.name), span: field.span, is_tile: false };
    let outer = graph.site.replace(Arc::new(site));
    let built = build(&Build::new(graph));
    graph.site = outer;
    built
}

/// The value for a signed column: a u64 fails from 2^63, so its bits are those of the same i64.
pub(super) fn signed(graph: &mut Graph, field: &Field) -> Wire {
    if field.ty == Type::U64 { blaming(graph, field, |b| b.within_i64(field.wire)) } else { field.wire }
}

/// A value's text for a database. That of a vector is JSON.
pub(super) fn text_encoder(ty: Type) -> Encoder {
    let is_vector = matches!(ty, Type::VecF32 | Type::VecF64 | Type::VecI32 | Type::VecI64);
    Encoder { notation: if is_vector { Notation::Json } else { Notation::Shown }, ..Encoder::default() }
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
