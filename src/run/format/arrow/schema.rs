//! The skeleton of a row of cells, and the Arrow type of each.

use crate::diagnostics::{Result, bail};
use crate::dsl::Named;
use crate::encode::HoleFormat;
use crate::ir::{Build, Graph, WriteOp};
use crate::run::format::output_format::Style;
use crate::run::layout::Column;
use crate::value::Type;
use arrow_schema::{DataType, Field, Schema, TimeUnit};

const DECIMAL_DIGITS: u8 = 18;

/// Appends a cell for each column.
pub(crate) fn row(graph: &mut Graph, columns: &[&Named], style: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for (column, named) in columns.iter().enumerate() {
        if !seen.insert(&named.name) {
            bail!(named.span => "`{}` is selected twice, but the columns of a schema need different names", named.name);
        }
        let value = match graph[named.wire].ty {
            Type::Json | Type::Partition | Type::Partitions => {
                Build::new(graph).formatted("", named.wire, HoleFormat::default())
            }
            _ if style.is_signed => crate::run::format::sql::signed(graph, named),
            _ => named.wire,
        };
        out.push(WriteOp::Cell { column, value });
    }
    Ok(())
}

pub(crate) fn of(columns: &[Column]) -> Schema {
    let field = |column: &Column| Field::new(&column.name, data_type(column.ty), column.nullable);
    Schema::new(columns.iter().map(field).collect::<Vec<_>>())
}

fn data_type(ty: Type) -> DataType {
    let list = |item| DataType::new_list(item, false);
    match ty {
        Type::U64 => DataType::UInt64,
        Type::I64 => DataType::Int64,
        Type::F64 => DataType::Float64,
        Type::Bool => DataType::Boolean,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
        Type::Decimal { scale } => DataType::Decimal128(DECIMAL_DIGITS, scale.cast_signed()),
        Type::Str | Type::Json | Type::Partition | Type::Partitions => DataType::Utf8,
        Type::Bytes => DataType::Binary,
        Type::VecF32 => list(DataType::Float32),
        Type::VecF64 => list(DataType::Float64),
        Type::VecI32 => list(DataType::Int32),
        Type::VecI64 => list(DataType::Int64),
    }
}
