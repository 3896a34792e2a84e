//! Reading a part of a list, record, map or vector.

use super::compose::key_text;
use crate::ir::Graph;
use crate::library::prelude::*;
use crate::value::{ColumnType, Member};

impl Graph {
    /// `through`, for a part that is None only if the whole or the member is.
    fn part_of(&mut self, whole: Wire, member: &Member, mut part: impl FnMut(&mut Graph, Wire) -> Wire) -> Wire {
        let read = self.through(whole, member.ty.value_type(), &mut |graph, value| Ok(part(graph, value)));
        let read = read.expect("no part fails");
        if member.nullable || self[whole].nullable { read } else { self.unwrapped(read) }
    }

    /// The field that has this place in a record.
    pub fn field(&mut self, record: Wire, place: usize, member: &Member) -> Wire {
        self.part_of(record, member, |graph, record| match graph.composed_of(record) {
            Some(fields) => graph.as_member(fields[place], member),
            None => {
                let place = Build::new(graph).constant(place as u64);
                graph.stored_at(record, place, member)
            }
        })
    }

    /// How many items a list has.
    pub fn list_len(&mut self, list: Wire) -> Wire {
        let count = Member { ty: ColumnType::Plain(Type::U64), nullable: false };
        self.part_of(list, &count, |graph, list| match (graph.composed_of(list), graph.gathered_of(list)) {
            (Some(items), _) => Build::new(graph).constant(items.len() as u64),
            (_, Some((head, _))) => graph.repetitions(&head),
            _ => graph.stored_len(list),
        })
    }

    /// Item `index` of a list that is known to have it.
    pub fn known_item(&mut self, list: Wire, index: Wire, member: &Member) -> Wire {
        self.part_of(list, member, |graph, list| {
            let Some(items) = graph.composed_of(list) else { return graph.stored_at(list, index, member) };
            let items: Vec<_> = items.into_iter().map(|item| graph.as_member(item, member)).collect();
            let b = Build::new(graph);
            match b.known(index).and_then(|place| items.get(place.view().bits() as usize)) {
                Some(&item) => item,
                None if items.is_empty() => b.zero(member.ty.value_type()),
                None => b.nth(&items, index),
            }
        })
    }

    /// `list[index]`, which fails past the end.
    pub fn item(&mut self, list: Wire, index: Wire, member: &Member) -> Wire {
        let (count, place) = (self.list_len(list), Build::new(self).or_zero(index));
        let item = self.known_item(list, place, member);
        let b = Build::new(self);
        let refuse = func!((index: u64, count: u64) -> Result<bool> { Err(no_item(index, count)) });
        b.unless_none(&[index], b.after(b.require(b.lt(index, count), refuse, &[index, count]), item))
    }

    /// `map[key]`, which is None if the map lacks it.
    pub fn value_at(&mut self, map: Wire, key: Wire, [keys, values]: &[Member; 2]) -> Wire {
        let keys = keys.ty.clone();
        let find = func!((map: &Json, key: View) -> Result<Json> {
            let Json::Object(members) = map else { return Ok(Json::Null) };
            let found = match key {
                View::Str(text) => members.get(text),
                _ => members.get(&*key_text(&keys.json_of(key)?)),
            };
            Ok(found.cloned().unwrap_or_default())
        });
        let found = Build::new(self).call(find, &[map, key]);
        self.read_back(found, &Member { nullable: true, ..values.clone() })
    }

    /// `vector[index]`, which fails past the end.
    pub fn vector_item(&mut self, vector: Wire, index: Wire, ty: Type) -> Wire {
        fn at<T: Copy>(items: &[T], index: u64) -> Result<T> {
            let item = usize::try_from(index).ok().and_then(|index| items.get(index));
            item.copied().ok_or_else(|| no_item(index, items.len() as u64))
        }
        let read = func!((vector: View, index: u64) -> Result<u64> {
            Ok(match vector {
                View::VecF32(items) => f64::from(at(items, index)?).to_bits(),
                View::VecF64(items) => at(items, index)?.to_bits(),
                View::VecI32(items) => i64::from(at(items, index)?) as u64,
                View::VecI64(items) => at(items, index)? as u64,
                _ => unreachable!("the front end made sure of a vector"),
            })
        });
        let b = Build::new(self);
        b.retype(b.call(read, &[vector, index]), ty)
    }
}

fn no_item(index: u64, count: u64) -> crate::diagnostics::Diagnostic {
    crate::diagnostics::Diagnostic::new(format!("there is no item {index} among {count}, which are numbered from 0"))
        .help("keep the index below `len(…)`, as in `xs[i % len(xs)]`")
}
