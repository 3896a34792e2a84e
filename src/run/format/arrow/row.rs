//! The skeleton of a row of cells. A nested value is taken apart, so that each leaf goes straight to its own.

use super::schema::{Kind, Layout, layouts};
use crate::diagnostics::{Result, bail};
use crate::encode::HoleFormat;
use crate::ir::{Build, Graph, Wire, WriteOp};
use crate::library::{Entries, Walk};
use crate::run::format::columns::signed;
use crate::run::format::spec::OutputFormat;
use crate::run::format::style::Style;
use crate::run::schema::{Field, Schema};
use crate::value::{ColumnType, Type};
use arrow_schema::DataType;

/// The defaults of a format that is made from record batches.
pub(crate) const COLUMNAR: OutputFormat =
    OutputFormat { is_binary: true, row, column_type: Some(column_type), ..OutputFormat::LINES };

fn column_type(schema: &Schema, field: &Field, _: &Style) -> String {
    let alone =
        Schema { name: String::new(), is_table: schema.is_table, fields: vec![field.clone()], ..Schema::default() };
    layouts(&alone).0[0].field.data_type().to_string()
}

fn row(graph: &mut Graph, schema: &Schema, _: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for (field, layout) in schema.fields.iter().zip(layouts(schema).0) {
        if !seen.insert(&field.name) {
            bail!(field.span => "`{}` is selected twice, but the columns of a schema need different names", field.name);
        }
        field.blamed(graph, |graph| write(&mut Walk::new(graph, field.wire), field.wire, &layout, out));
    }
    Ok(())
}

fn write(walk: &mut Walk<'_>, value: Wire, layout: &Layout, out: &mut Vec<WriteOp>) {
    let (graph, ty, column) = (&mut *walk.graph, &layout.ty, layout.cell);
    let value = match layout.kind {
        Kind::Scalar if *layout.field.data_type() == DataType::Int64 => signed(graph, value, ty),
        Kind::Sized if matches!(ty, ColumnType::Json(Some(_))) => graph.as_written(value, ty),
        Kind::Sized if ty.value_type() == Type::Json || ty.value_type().is_ext() => {
            Build::new(graph).formatted("", value, HoleFormat::default())
        }
        Kind::Scalar | Kind::Sized => value,
        Kind::Uuid => {
            let halves = graph.uuid_halves(value).into_iter().zip(column..);
            return out.extend(halves.map(|(value, column)| WriteOp::Cell { column, value }));
        }
        Kind::List(_) | Kind::Record { .. } => {
            return walk.branches(value, ty, out, &mut |walk, value, out| write_nested(walk, value, layout, out));
        }
    };
    out.push(WriteOp::Cell { column, value });
}

fn write_nested(walk: &mut Walk<'_>, value: Option<Wire>, layout: &Layout, out: &mut Vec<WriteOp>) {
    let cell = |value| WriteOp::Cell { column: layout.cell, value };
    let b = Build::new(walk.graph);
    match (&layout.kind, value) {
        (Kind::Record { fields, is_marked }, _) => {
            out.extend(is_marked.then(|| cell(value.map_or_else(|| b.none(Type::U64), |_| b.constant(0u64)))));
            let parts = match value {
                Some(record) => walk.graph.fields(record, &layout.ty),
                None => fields.iter().map(|field| b.none(field.ty.value_type())).collect(),
            };
            parts.into_iter().zip(fields).for_each(|(part, field)| write(walk, part, field, out));
        }
        (Kind::List(item), Some(list)) => match walk.entries(list, &layout.ty) {
            Entries::Listed(items) => {
                out.push(cell(Build::new(walk.graph).constant(items.len() as u64)));
                items.into_iter().for_each(|value| write(walk, value, item, out));
            }
            Entries::Looped(head, entry) => {
                let parts = match &item.kind {
                    Kind::Record { fields, .. } if entry.len() > 1 => &fields[..],
                    _ => std::slice::from_ref(&**item),
                };
                out.push(cell(walk.graph.repetitions(&head)));
                out.push(walk.repeat(head, |walk, body| {
                    entry.into_iter().zip(parts).for_each(|(value, part)| write(walk, value, part, body))
                }));
            }
        },
        _ => out.push(cell(b.none(Type::U64))),
    }
}
