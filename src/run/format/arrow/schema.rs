//! The skeleton of a row of cells, and the Arrow type of each.

use crate::diagnostics::{Result, bail};
use crate::encode::HoleFormat;
use crate::ir::{Build, Graph, WriteOp};
use crate::run::format::columns::signed;
use crate::run::format::spec::OutputFormat;
use crate::run::format::style::Style;
use crate::run::schema::{Field, Schema};
use crate::value::Type;
use arrow_schema::{DataType, SchemaRef, TimeUnit};

const DECIMAL_DIGITS: u8 = 18;

/// The defaults of a format that is made from record batches.
pub(crate) const COLUMNAR: OutputFormat = OutputFormat {
    is_binary: true,
    row,
    column_type: Some(|schema, field, _| data_type(schema, field).to_string()),
    ..OutputFormat::LINES
};

fn row(graph: &mut Graph, schema: &Schema, _: &Style, out: &mut Vec<WriteOp>) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for (column, field) in schema.fields.iter().enumerate() {
        if !seen.insert(&field.name) {
            bail!(field.span => "`{}` is selected twice, but the columns of a schema need different names", field.name);
        }
        let value = match field.ty {
            Type::Json | Type::Partition | Type::Partitions => {
                Build::new(graph).formatted("", field.wire, HoleFormat::default())
            }
            _ if schema.is_table => signed(graph, field),
            _ => field.wire,
        };
        out.push(WriteOp::Cell { column, value });
    }
    Ok(())
}

pub(crate) fn arrow_schema(schema: &Schema) -> SchemaRef {
    let field = |field: &Field| arrow_schema::Field::new(&field.name, data_type(schema, field), field.nullable);
    arrow_schema::Schema::new(schema.fields.iter().map(field).collect::<Vec<_>>()).into()
}

fn data_type(schema: &Schema, field: &Field) -> DataType {
    let list = |item| DataType::new_list(item, false);
    match field.ty {
        Type::U64 if schema.is_table => DataType::Int64,
        Type::U64 => DataType::UInt64,
        Type::I64 => DataType::Int64,
        Type::F64 => DataType::Float64,
        Type::Bool => DataType::Boolean,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Millisecond, Some("UTC".into())),
        Type::FineTimestamp { places: 6 } => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        Type::FineTimestamp { .. } => DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())),
        Type::Decimal { scale } | Type::Duration { places: scale } => {
            DataType::Decimal128(DECIMAL_DIGITS, scale.cast_signed())
        }
        Type::Str | Type::Json | Type::Partition | Type::Partitions => DataType::Utf8,
        Type::Bytes => DataType::Binary,
        Type::VecF32 => list(DataType::Float32),
        Type::VecF64 => list(DataType::Float64),
        Type::VecI32 => list(DataType::Int32),
        Type::VecI64 => list(DataType::Int64),
    }
}
