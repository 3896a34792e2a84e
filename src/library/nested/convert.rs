//! Converting a value from one column type to another.

use crate::ir::Graph;
use crate::library::prelude::*;
use crate::value::{ColumnType, Member};

impl Graph {
    /// A value as one of a type that its own has in common with others.
    pub fn widened_to(&mut self, value: Wire, from: &ColumnType, to: &ColumnType) -> Result<Wire> {
        let ty = to.value_type();
        if self.is_none(value) {
            return Ok(Build::new(self).none(ty));
        } else if from.is_held_as(to) {
            return Ok(value);
        } else if from.is_nested() {
            return self.with_parts(value, from, to, Graph::widened_to);
        }
        let value = if ty == Type::Str { self.as_written(value, from) } else { value };
        let (value, b) = (self.plain_text(value), Build::new(self));
        let is_rounded = ty == Type::F64 && b.type_of(value).is_decimal();
        match if is_rounded { b.cast(value, ty) } else { b.convert(value, ty) } {
            Some(converted) => Ok(converted),
            None => bail!("the types {from} and {to} have none in common"; help "convert one of them with `as`"),
        }
    }

    /// A value as one of the type that its binding declares, and what its type then is. A list's items get that type.
    pub fn declared_as(&mut self, value: Wire, from: &ColumnType, to: &ColumnType) -> Result<(Wire, ColumnType)> {
        let to = declared_type(from, to, self[value].is_document);
        Ok((self.narrowed_to(value, from, &to)?, to))
    }

    fn narrowed_to(&mut self, value: Wire, from: &ColumnType, to: &ColumnType) -> Result<Wire> {
        match to {
            _ if self.is_none(value) || *from == ColumnType::Unknown => Ok(Build::new(self).none(to.value_type())),
            _ if from == to => Ok(value),
            ColumnType::List(_) => self.with_parts(value, from, to, Graph::narrowed_to),
            _ => self.fitted(value, from, to),
        }
    }

    /// A list of numbers as a vector, unless it is none such.
    pub fn as_vector(&mut self, list: Wire, from: &ColumnType, vector: Type) -> Option<Wire> {
        let ColumnType::List(item) = from else { return None };
        let own = item.ty.value_type();
        let ty = match vector {
            _ if item.nullable || !own.is_number() && !own.is_decimal() => return None,
            Type::VecF32 => ColumnType::F32,
            Type::VecF64 => ColumnType::Plain(Type::F64),
            Type::VecI32 => ColumnType::Integer { is_signed: true, bits: 32 },
            Type::VecI64 => ColumnType::Plain(Type::I64),
            _ => return None,
        };
        let (list, _) = self.declared_as(list, from, &ty).ok()?;
        Some(Build::new(self).vector_of(list, vector))
    }

    /// The same list, record or map, with each part converted.
    fn with_parts(
        &mut self,
        whole: Wire,
        from: &ColumnType,
        to: &ColumnType,
        convert: fn(&mut Graph, Wire, &ColumnType, &ColumnType) -> Result<Wire>,
    ) -> Result<Wire> {
        let members: Vec<_> = from.members().into_iter().zip(to.members()).collect();
        let each = |graph: &mut Graph, parts: Vec<Wire>| -> Result<Vec<Wire>> {
            let parts = parts.into_iter().zip(members.iter().cycle());
            parts.map(|(part, (own, wanted))| convert(graph, part, &own.ty, &wanted.ty)).collect()
        };
        let converted = self.through(whole, Type::Json, &mut |graph, value| {
            let parts = match from {
                ColumnType::Record(_) => Some(graph.fields(value, from)),
                _ => graph.composed_of(value),
            };
            if let Some(parts) = parts {
                return each(graph, parts).map(|parts| graph.composed(to, &parts));
            }
            let (head, entry) = graph.gathered_of(value).unwrap_or_else(|| graph.stored_entries(value, from));
            each(graph, entry).map(|entry| graph.gathered(to, head, &entry))
        })?;
        Ok(if self[whole].nullable { converted } else { self.unwrapped(converted) })
    }
}

fn declared_type(from: &ColumnType, to: &ColumnType, is_document: bool) -> ColumnType {
    match (from, to) {
        (_, ColumnType::Json(_)) if is_document => ColumnType::Document,
        (_, ColumnType::Json(_)) if from.is_nested() => ColumnType::Json(Some(from.clone().into())),
        (ColumnType::Json(_), ColumnType::Json(_)) => from.clone(),
        (ColumnType::List(item), _) if to.value_type().vector_item().is_none() => {
            ColumnType::List(Member { ty: declared_type(&item.ty, to, false), nullable: item.nullable }.into())
        }
        _ => to.clone(),
    }
}
