//! The Arrow type of each column, and the cells that hold its parts.

use crate::run::schema::Schema;
use crate::value::{ColumnType, Member, Type};
use arrow_schema::{DataType, Field, FieldRef, SchemaRef, TimeUnit};

const DECIMAL_DIGITS: u8 = 18;

pub(crate) const EXTENSION: &str = "ARROW:extension:name";
pub(crate) const UUID: &str = "arrow.uuid";
pub(crate) const JSON: &str = "arrow.json";

/// A column, or a part of one.
#[derive(Clone)]
pub(super) struct Layout {
    pub field: FieldRef,
    pub ty: ColumnType,
    /// The first of its cells.
    pub cell: usize,
    pub kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    Scalar,
    /// Text, bytes or a vector.
    Sized,
    /// A cell for each half.
    Uuid,
    /// The cell counts the entries. Those of a map are records.
    List(Box<Layout>),
    /// The cell, if it is marked, tells only where the record is None. Its fields are None there too.
    Record {
        fields: Vec<Layout>,
        is_marked: bool,
    },
}

/// The layout of each column, and how many cells they have.
pub(super) fn layouts(schema: &Schema) -> (Vec<Layout>, usize) {
    let mut maker = LayoutMaker { is_signed: schema.is_table, cells: 0 };
    // Traversals share a schema even if a column can be None in only one, so that must not change the cells.
    let columns = schema.fields.iter().map(|field| maker.layout(&field.name, &field.column_type, field.nullable, true));
    (columns.collect(), maker.cells)
}

pub(crate) fn arrow_schema(schema: &Schema) -> SchemaRef {
    arrow_schema::Schema::new(layouts(schema).0.into_iter().map(|layout| layout.field).collect::<Vec<_>>()).into()
}

struct LayoutMaker {
    /// Whether a plain u64 is stored as signed.
    is_signed: bool,
    cells: usize,
}

impl LayoutMaker {
    fn member(&mut self, name: &str, member: &Member, in_nullable: bool) -> Layout {
        let nullable = member.nullable || in_nullable;
        self.layout(name, &member.ty, nullable, nullable)
    }

    fn layout(&mut self, name: &str, ty: &ColumnType, nullable: bool, is_marked: bool) -> Layout {
        let cell = self.cells;
        self.cells += match ty {
            ColumnType::Record(_) => usize::from(is_marked),
            ColumnType::Uuid => 2,
            _ => 1,
        };
        let (data_type, kind) = match ty {
            ColumnType::Uuid => (DataType::FixedSizeBinary(16), Kind::Uuid),
            ColumnType::List(item) => {
                let item = self.member("item", item, false);
                (DataType::List(item.field.clone()), Kind::List(item.into()))
            }
            ColumnType::Map(entry) => {
                let fields = ["key", "value"].map(Into::into).into_iter().zip(entry.iter().cloned());
                let entries = self.layout("entries", &ColumnType::Record(fields.collect()), false, false);
                (DataType::Map(entries.field.clone(), false), Kind::List(entries.into()))
            }
            ColumnType::Record(members) => {
                let fields: Vec<_> = members.iter().map(|(name, member)| self.member(name, member, nullable)).collect();
                let data_type = DataType::Struct(fields.iter().map(|layout| layout.field.clone()).collect());
                (data_type, Kind::Record { fields, is_marked })
            }
            _ => (self.leaf_type(ty), if ty.value_type().is_scalar() { Kind::Scalar } else { Kind::Sized }),
        };
        let mut field = Field::new(name, data_type, nullable);
        if let ColumnType::Uuid | ColumnType::Json(_) | ColumnType::Document = ty {
            let extension = if *ty == ColumnType::Uuid { UUID } else { JSON };
            let metadata = [(EXTENSION, extension), ("ARROW:extension:metadata", "")];
            field.set_metadata(std::collections::HashMap::from(
                metadata.map(|(key, value)| (key.to_owned(), value.to_owned())),
            ));
        }
        Layout { field: field.into(), ty: ty.clone(), cell, kind }
    }

    fn leaf_type(&self, ty: &ColumnType) -> DataType {
        use DataType::*;
        let list = |item| DataType::new_list(item, false);
        // Parquet has no unit of seconds, and most readers of Arrow turn it into milliseconds.
        let unit = |places| match places {
            9 => TimeUnit::Nanosecond,
            6 => TimeUnit::Microsecond,
            _ => TimeUnit::Millisecond,
        };
        match (ty, ty.value_type()) {
            (&ColumnType::Integer { is_signed, bits }, _) => {
                let widths = if is_signed { [Int8, Int16, Int32, Int64] } else { [UInt8, UInt16, UInt32, UInt64] };
                widths[bits.ilog2() as usize - 3].clone()
            }
            (ColumnType::F32, _) => Float32,
            (&ColumnType::Decimal { digits, scale }, _) => Decimal128(digits, scale.cast_signed()),
            (&ColumnType::Timestamp { places, is_local: true }, _) => Timestamp(unit(places), None),
            (ColumnType::Time { places: ..=3 }, _) => Time32(TimeUnit::Millisecond),
            (&ColumnType::Time { places }, _) => Time64(unit(places)),
            (_, Type::U64) if !self.is_signed => UInt64,
            (_, Type::U64 | Type::I64) => Int64,
            (_, Type::F64) => Float64,
            (_, Type::Bool) => Boolean,
            (_, Type::Date) => Date32,
            (_, Type::Timestamp) => Timestamp(unit(3), Some("UTC".into())),
            (_, Type::FineTimestamp { places }) => Timestamp(unit(places), Some("UTC".into())),
            (_, Type::Decimal { scale } | Type::Duration { places: scale }) => {
                Decimal128(DECIMAL_DIGITS, scale.cast_signed())
            }
            (_, Type::Str | Type::Json | Type::Partition | Type::Partitions) => Utf8,
            (_, Type::Bytes) => Binary,
            (_, Type::VecF32) => list(Float32),
            (_, Type::VecF64) => list(Float64),
            (_, Type::VecI32) => list(Int32),
            (_, Type::VecI64) => list(Int64),
        }
    }
}
