//! The text of a nested or declared value, as a skeleton.

use super::parts::{Entries, Walk};
use crate::encode::{Encoder, Notation};
use crate::ir::{Graph, Op, WriteOp, push_text};
use crate::library::prelude::*;
use crate::text::Escape;
use crate::value::{ColumnType, f32_as_written};

/// What appends the write ops of a value that is not nested, and may be None.
type Leaf<'s> = dyn Fn(&mut Graph, Wire, &ColumnType, &mut Vec<WriteOp>) + 's;

/// How a language writes nested values.
pub(crate) struct Syntax<'s> {
    pub null: &'s str,
    pub list: [&'s str; 2],
    pub record: [&'s str; 2],
    pub map: [&'s str; 2],
    pub leaf: &'s Leaf<'s>,
    /// Writes the name of a field, or the key of a map.
    pub key: &'s Leaf<'s>,
    /// Whether a value that is built anyway may be written whole.
    pub is_json: bool,
}

const JSON: Syntax<'static> = Syntax {
    null: "null",
    list: ["[", "]"],
    record: ["{", "}"],
    map: ["{", "}"],
    leaf: &|graph, value, ty, out| {
        let value = graph.as_written(value, ty);
        match graph[value].is_document {
            true => out.push(WriteOp::Hole(graph.compact(value), Encoder::document())),
            false => json_leaf(&Build::new(graph), value, out),
        }
    },
    key: &|graph, key, ty, out| {
        let key = graph.as_written(key, ty);
        let escape = if graph[key].ty == Type::Str { Escape::Json } else { Escape::None };
        push_text(out, "\"");
        out.push(WriteOp::Hole(key, Encoder { escape, ..Encoder::document() }));
        push_text(out, "\"");
    },
    is_json: true,
};

/// Appends a plain value as `--emit jsonl` writes it. The quotes are write ops of their own, so passes can escape them.
pub(crate) fn json_leaf(b: &Build<'_>, value: Wire, out: &mut Vec<WriteOp>) {
    let (quote, encoder) = match b.type_of(value) {
        Type::Str => ("\"", Encoder { escape: Escape::Json, ..Encoder::document() }),
        ty if ty.is_scalar() && ty != Type::F64 => (if ty.is_time() { "\"" } else { "" }, Encoder::document()),
        _ => ("", Encoder { notation: Notation::Json, ..Encoder::document() }),
    };
    let write = |value, out: &mut Vec<WriteOp>| {
        push_text(out, quote);
        out.push(WriteOp::Hole(value, encoder));
        push_text(out, quote);
    };
    if b.is_nullable(value) {
        let (condition, mut then) = (b.present(value), Vec::new());
        write(b.push(Op::Unwrap, &[value], b.type_of(value)), &mut then);
        out.push(WriteOp::Branch { condition, then, otherwise: vec![WriteOp::Copy("null".to_owned())] });
    } else {
        write(value, out);
    }
}

impl Graph {
    /// A plain value that is written as this one should be. For a nested one that is a document.
    pub fn as_written(&mut self, value: Wire, ty: &ColumnType) -> Wire {
        match ty {
            ColumnType::Json(Some(source)) => self.spelt(value, source, &JSON),
            _ if ty.is_nested() => self.spelt(value, ty, &JSON),
            ColumnType::F32 => Build::new(self).call(func!((x: f64) -> f64 { f32_as_written(x) }), &[value]),
            _ if ty.has_own_text() => {
                let ty = ty.clone();
                let write = func!((time: View) into out -> String { ty.write_time(time.bits() as i64, out) });
                Build::new(self).call(write, &[value])
            }
            _ => value,
        }
    }

    /// The text of a nested value, which is None where that is.
    pub fn spelt(&mut self, value: Wire, ty: &ColumnType, syntax: &Syntax<'_>) -> Wire {
        let text = self.through(value, Type::Str, &mut |graph, value| {
            let mut writes = Vec::new();
            syntax.write(&mut Walk::new(graph, value), value, ty, &mut writes);
            let text = Build::new(graph).render(writes);
            if syntax.is_json {
                graph.mark_document(text);
                graph.compacted.insert(text, text);
            }
            Ok(text)
        });
        let text = text.expect("no text fails");
        if self[value].nullable { text } else { self.unwrapped(text) }
    }
}

impl Syntax<'_> {
    fn write(&self, walk: &mut Walk<'_>, value: Wire, ty: &ColumnType, out: &mut Vec<WriteOp>) {
        if !ty.is_nested() {
            return (self.leaf)(walk.graph, value, ty, out);
        }
        walk.branches(value, ty, out, &mut |walk, value, out| match (value, ty) {
            (None, _) => push_text(out, self.null),
            (Some(record), ColumnType::Record(fields)) if !self.is_json || walk.graph.composed_of(record).is_some() => {
                let parts = walk.graph.fields(record, ty);
                for (place, ((name, member), part)) in fields.iter().zip(parts).enumerate() {
                    push_text(out, if place > 0 { "," } else { self.record[0] });
                    let name = Build::new(walk.graph).constant(&**name);
                    self.write_entry(walk, &[name, part], &[&ColumnType::Plain(Type::Str), &member.ty], out);
                }
                push_text(out, self.record[1]);
            }
            (Some(value), _) if !self.is_json => {
                let entries = walk.entries(value, ty);
                self.write_entries(walk, entries, ty, out)
            }
            (Some(value), _) => match walk.own_entries(value, ty) {
                Some(entries) => self.write_entries(walk, entries, ty, out),
                None => out.push(WriteOp::Hole(value, Encoder::document())),
            },
        });
    }

    fn write_entries(&self, walk: &mut Walk<'_>, entries: Entries, ty: &ColumnType, out: &mut Vec<WriteOp>) {
        let types: Vec<_> = ty.members().into_iter().map(|member| &member.ty).collect();
        let [open, close] = if types.len() == 1 { self.list } else { self.map };
        push_text(out, open);
        match entries {
            Entries::Listed(items) => {
                for (place, item) in items.into_iter().enumerate() {
                    push_text(out, if place > 0 { "," } else { "" });
                    self.write_entry(walk, &[item], &types, out);
                }
            }
            Entries::Looped(head, entry) => {
                let then = vec![WriteOp::Copy(",".to_owned())];
                let comma = WriteOp::Branch { condition: head.index, then, otherwise: Vec::new() };
                out.push(walk.repeat(head, |walk, body| {
                    body.push(comma);
                    self.write_entry(walk, &entry, &types, body);
                }));
            }
        }
        push_text(out, close);
    }

    /// Writes a value, after its key if it has one.
    fn write_entry(&self, walk: &mut Walk<'_>, entry: &[Wire], types: &[&ColumnType], out: &mut Vec<WriteOp>) {
        if let [key, _] = *entry {
            (self.key)(walk.graph, key, types[0], out);
            push_text(out, ":");
        }
        self.write(walk, entry[entry.len() - 1], types[entry.len() - 1], out);
    }
}
