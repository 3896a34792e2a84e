//! The schema of a file, and the leaves of a batch, each of which is a column of Parquet.

use crate::run::format::arrow::{EXTENSION, JSON, UUID};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, FieldRef, Schema};
use parquet::arrow::{ArrowSchemaConverter, PARQUET_FIELD_ID_META_KEY};
use parquet::basic::LogicalType;
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};

pub(super) fn parquet_schema(schema: &Schema) -> Result<TypePtr> {
    let fields = numbered(&schema.fields, &mut 0);
    // Coercion gives the parts of a list the names that the format prescribes.
    let converted = ArrowSchemaConverter::new().with_coerce_types(true).convert(&Schema::new(fields.clone()))?;
    let mut leaves = Vec::new();
    fields.iter().for_each(|field| leaf_fields(field, &mut leaves));
    annotated(&converted.root_schema_ptr(), &mut leaves.into_iter())
}

/// Fields with the ids that Iceberg gives a new table: first to those of one level, and then within each of them.
fn numbered(fields: &[FieldRef], last: &mut usize) -> Vec<FieldRef> {
    let first = *last + 1;
    *last += fields.len();
    let number = |(field, id): (&FieldRef, usize)| {
        let data_type = match field.data_type() {
            DataType::Struct(fields) => DataType::Struct(numbered(fields, last).into()),
            DataType::List(item) => DataType::List(numbered(std::slice::from_ref(item), last).remove(0)),
            DataType::Map(entries, is_sorted) if let DataType::Struct(pair) = entries.data_type() => {
                let pair = DataType::Struct(numbered(pair, last).into());
                DataType::Map(entries.as_ref().clone().with_data_type(pair).into(), *is_sorted)
            }
            other => other.clone(),
        };
        let mut field = field.as_ref().clone().with_data_type(data_type);
        field.metadata_mut().insert(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string());
        field.into()
    };
    fields.iter().zip(first..).map(number).collect()
}

fn leaf_fields(field: &FieldRef, out: &mut Vec<FieldRef>) {
    match field.data_type() {
        DataType::Struct(fields) => fields.iter().for_each(|field| leaf_fields(field, out)),
        DataType::List(inner) | DataType::Map(inner, _) => leaf_fields(inner, out),
        _ => out.push(field.clone()),
    }
}

/// The same schema, with the logical types that Arrow has as extensions.
fn annotated(ty: &TypePtr, leaves: &mut impl Iterator<Item = FieldRef>) -> Result<TypePtr> {
    let info = ty.get_basic_info();
    let id = info.has_id().then(|| info.id());
    if ty.is_group() {
        let fields = ty.get_fields().iter().map(|field| annotated(field, leaves)).collect::<Result<_>>()?;
        return Ok(Type::GroupType { basic_info: info.clone(), fields }.into());
    }
    let leaf = leaves.next().expect("both schemas have the same leaves");
    let (logical, length) = match leaf.metadata().get(EXTENSION).map(|name| &**name) {
        Some(UUID) => (LogicalType::Uuid, 16),
        Some(JSON) => (LogicalType::Json, -1),
        _ => return Ok(ty.clone()),
    };
    let leaf = Type::primitive_type_builder(info.name(), ty.get_physical_type()).with_repetition(info.repetition());
    Ok(leaf.with_logical_type(Some(logical)).with_length(length).with_id(id).build()?.into())
}

/// The values of each leaf.
pub(super) fn leaves(batch: &RecordBatch) -> Vec<ArrayRef> {
    fn add(array: &ArrayRef, out: &mut Vec<ArrayRef>) {
        let within = |offsets: &[i32], entries: &dyn arrow_array::Array| {
            entries.slice(offsets[0] as usize, (offsets[offsets.len() - 1] - offsets[0]) as usize)
        };
        match array.data_type() {
            DataType::Struct(_) => array.as_struct().columns().iter().for_each(|field| add(field, out)),
            DataType::List(_) => add(&within(array.as_list::<i32>().offsets(), array.as_list::<i32>().values()), out),
            DataType::Map(..) => add(&within(array.as_map().offsets(), array.as_map().entries()), out),
            _ => out.push(array.clone()),
        }
    }
    let mut out = Vec::new();
    batch.columns().iter().for_each(|column| add(column, &mut out));
    out
}
