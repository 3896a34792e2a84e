//! Finding the wires that a nested value is made of, or else reading them back from its JSON.

use crate::ir::{Carried, Domain, Effects, Graph, Intrinsic, Loop, Op, Scope, WriteOp, deeper};
use crate::library::prelude::*;
use crate::value::{ColumnType, Member};
use foldhash::HashMap;

/// How many parts of types one walk may spell out for the items of lists and the arms of choices. A shared value counts
/// each time, which could else be exponential.
const BUDGET: usize = 20_000;

/// The entries of a list or a map.
pub(crate) enum Entries {
    Listed(Vec<Wire>),
    /// A counted loop, and in it an item, or a key and its value.
    Looped(Loop, Vec<Wire>),
}

/// What makes a value of one that is not None and is no choice.
pub(super) type Mapping<'f> = dyn FnMut(&mut Graph, Wire) -> Result<Wire> + 'f;

impl Graph {
    pub fn is_none(&self, wire: Wire) -> bool {
        self[wire].constant().is_some_and(|value| value.view().is_none())
    }

    /// The operands of the call that builds a list or a record, if the wire is one.
    pub(super) fn composed_of(&self, wire: Wire) -> Option<Vec<Wire>> {
        let is_composed =
            matches!(&self[wire].op, Op::Call(func) if matches!(func.intrinsic, Some(Intrinsic::Compose)));
        is_composed.then(|| self[wire].operands.to_vec())
    }

    /// The items of a list that is written in brackets.
    pub fn listed(&self, mut list: Wire) -> Option<Vec<Wire>> {
        while matches!(self[list].op, Op::After) && self[self[list].operands[0]].constant().is_some() {
            list = self[list].operands[1];
        }
        self.composed_of(list)
    }

    /// The loop that a wire gathers, and its entry. One with effects may not run twice.
    pub(super) fn gathered_of(&self, wire: Wire) -> Option<(Loop, Vec<Wire>)> {
        let Op::Loop(head) = &self[wire].op else { return None };
        let add = &self[head.carried[0].next];
        let gathers = matches!(&add.op, Op::Call(func) if matches!(func.intrinsic, Some(Intrinsic::Gather)));
        (gathers && !self[wire].effects.intersects(Effects::IMPURE))
            .then(|| (Loop { carried: head.carried[1..].to_vec(), ..Loop::clone(head) }, add.operands[2..].to_vec()))
    }

    /// How often a counted loop repeats.
    pub fn repetitions(&mut self, head: &Loop) -> Wire {
        if let (Domain::Count(count), None) = (&head.domain, head.until) {
            return *count;
        }
        let (previous, mut head) = (self.add_element(head.index, Type::U64), head.clone());
        let b = Build::new(self);
        head.carried.insert(0, Carried { previous, first: b.constant(0u64), next: b.add(head.index, 1) });
        b.fold(head)[0]
    }

    /// Applies `map` to each value that a wire may pass on, and gives a wire of type `ty` that chooses among the results alike.
    pub(super) fn through(&mut self, wire: Wire, ty: Type, map: &mut Mapping<'_>) -> Result<Wire> {
        self.through_with(wire, ty, map, &mut HashMap::default())
    }

    fn through_with(
        &mut self,
        wire: Wire,
        ty: Type,
        map: &mut Mapping<'_>,
        done: &mut HashMap<Wire, Wire>,
    ) -> Result<Wire> {
        if let Some(&mapped) = done.get(&wire) {
            return Ok(mapped);
        }
        let (op, mut operands) = (self[wire].op.clone(), self[wire].operands.clone());
        let mapped = match op {
            _ if self.is_none(wire) => Build::new(self).none(ty),
            Op::If | Op::After => {
                for value in &mut operands[1..] {
                    *value = deeper(|| self.through_with(*value, ty, map, done))?;
                }
                Build::new(self).push(op, &operands, ty)
            }
            // What is made of a value that is there may still be None, so it stays as it is.
            Op::Unwrap => deeper(|| self.through_with(operands[0], ty, map, done))?,
            _ => {
                let present = self.unwrapped(wire);
                let mapped = map(self, present)?;
                Build::new(self).unless_none(&[wire], mapped)
            }
        };
        done.insert(wire, mapped);
        Ok(mapped)
    }

    /// A wire in a place where it is known not to be None.
    pub(super) fn unwrapped(&mut self, wire: Wire) -> Wire {
        let ty = self[wire].ty;
        if self[wire].nullable { Build::new(self).push(Op::Unwrap, &[wire], ty) } else { wire }
    }

    /// An operand of a constructor as a wire of its member's type. `null` had none when the call was made.
    pub(super) fn as_member(&mut self, part: Wire, member: &Member) -> Wire {
        if self.is_none(part) { Build::new(self).none(member.ty.value_type()) } else { part }
    }

    /// The fields of a record that is not None and is no choice.
    pub fn fields(&mut self, record: Wire, ty: &ColumnType) -> Vec<Wire> {
        let parts = self.composed_of(record);
        let field = |(place, member): (usize, &Member)| match &parts {
            Some(parts) => self.as_member(parts[place], member),
            None => {
                let place = Build::new(self).constant(place as u64);
                self.stored_at(record, place, member)
            }
        };
        ty.members().into_iter().enumerate().map(field).collect()
    }

    /// A loop that reads the entries back from a list or a map that is not None.
    pub(super) fn stored_entries(&mut self, built: Wire, ty: &ColumnType) -> (Loop, Vec<Wire>) {
        let count = self.stored_len(built);
        let own = self[built].scope;
        let outer = std::mem::replace(&mut self.scope, own);
        let index = self.enter_loop();
        self.scope = outer;
        let members = ty.members();
        let mut entry = vec![self.stored_at(built, index, members[members.len() - 1])];
        if let [key, _] = members[..] {
            let name = func!((map: &Json, index: u64) -> &str {
                let Json::Object(members) = map else { return "" };
                members.get_index(index as usize).map_or("", |(name, _)| name)
            });
            let name = Build::new(self).call(name, &[built, index]);
            entry.insert(0, self.read_text(name, &key.ty));
        }
        (Loop::new(index, Domain::Count(count)), entry)
    }

    pub(super) fn stored_len(&mut self, built: Wire) -> Wire {
        let len = func!((built: &Json) -> u64 {
            match built {
                Json::Array(items) => items.len() as u64,
                Json::Object(members) => members.len() as u64,
                _ => 0,
            }
        });
        Build::new(self).call(len, &[built])
    }

    /// Reads back the item, field or value that has this place.
    pub(super) fn stored_at(&mut self, built: Wire, place: Wire, member: &Member) -> Wire {
        let part = func!((built: &Json, place: u64) -> &Json {
            match built {
                Json::Array(items) => items.get(place as usize),
                Json::Object(members) => members.get_index(place as usize).map(|(_, member)| member),
                _ => None,
            }.unwrap_or(&Json::Null)
        });
        let part = Build::new(self).call(part, &[built, place]);
        self.read_back(part, member)
    }

    /// Undoes `ColumnType::json_of`.
    pub(super) fn read_back(&mut self, part: Wire, member: &Member) -> Wire {
        let (ty, b) = (member.ty.value_type(), Build::new(self));
        let text = func!((part: &Json) -> &str { if let Json::Str(text) = part { text.as_str() } else { "" } });
        let value = match member.ty {
            ColumnType::Document => {
                let text = b.call(func!((part: &Json) into out -> String { part.write(out) }), &[part]);
                self.mark_document(text);
                text
            }
            ColumnType::F32 => b.call(func!((part: &Json) -> f64 { (float_of(part) as f32).into() }), &[part]),
            _ if ty == Type::Json => part,
            _ if ty == Type::F64 => b.call(func!((part: &Json) -> f64 { float_of(part) }), &[part]),
            _ if ty.vector_item().is_some() => b.vector_of(part, ty),
            _ if ty.is_scalar() && !ty.is_time() && !member.ty.has_own_text() => {
                b.retype(b.call(func!((part: &Json) -> u64 { bits_of(part) }), &[part]), ty)
            }
            _ => {
                let text = b.call(text, &[part]);
                self.read_text(text, &member.ty)
            }
        };
        if !member.nullable {
            return value;
        }
        let b = Build::new(self);
        b.branch(b.call(func!((part: &Json) -> bool { !matches!(part, Json::Null) }), &[part]), value, b.none(ty))
    }

    /// A leaf from the text that it was stored as.
    fn read_text(&mut self, text: Wire, ty: &ColumnType) -> Wire {
        let b = Build::new(self);
        match (ty, ty.value_type()) {
            (ColumnType::Time { places }, _) => b.time_of_day(b.read_clock(text), *places),
            (_, Type::Bytes) => b.call(
                func!((text: &str) into out -> Vec<u8> {
                    out.extend(data_encoding::HEXLOWER.decode(text.as_bytes()).unwrap_or_default())
                }),
                &[text],
            ),
            (_, own @ Type::Duration { places }) => b.retype(b.read_decimal(text, places), own),
            (_, own) => b.cast(text, own).expect("text casts to any scalar"),
        }
    }
}

impl Build<'_> {
    /// The vector of a built list of numbers, each of which fits its items.
    pub(super) fn vector_of(&self, list: Wire, ty: Type) -> Wire {
        fn items(list: &Json) -> impl Iterator<Item = &Json> {
            if let Json::Array(items) = list { items.iter() } else { [].iter() }
        }
        let read = match ty {
            Type::VecF32 => func!((j: &Json) into out -> Vec<f32> { out.extend(items(j).map(|x| float_of(x) as f32)) }),
            Type::VecF64 => func!((j: &Json) into out -> Vec<f64> { out.extend(items(j).map(float_of)) }),
            Type::VecI32 => func!((j: &Json) into out -> Vec<i32> { out.extend(items(j).map(|n| bits_of(n) as i32)) }),
            _ => func!((j: &Json) into out -> Vec<i64> { out.extend(items(j).map(|n| bits_of(n) as i64)) }),
        };
        self.call(read, &[list])
    }
}

fn float_of(part: &Json) -> f64 {
    if let Json::F64(x) = part { *x } else { 0.0 }
}

fn bits_of(part: &Json) -> u64 {
    match *part {
        Json::U64(n) => n,
        Json::I64(n) | Json::Decimal(n, _) => n as u64,
        Json::Bool(holds) => holds.into(),
        _ => 0,
    }
}

/// Takes a nested value apart, to write it.
pub(crate) struct Walk<'g> {
    pub graph: &'g mut Graph,
    /// The scope of the write ops that are being made.
    scope: Scope,
    parts_left: usize,
}

/// What appends the write ops for a value that is no choice, or for None.
pub(crate) type Writer<'f> = dyn FnMut(&mut Walk<'_>, Option<Wire>, &mut Vec<WriteOp>) + 'f;

impl<'g> Walk<'g> {
    pub fn new(graph: &'g mut Graph, value: Wire) -> Walk<'g> {
        Walk { scope: graph[value].scope, graph, parts_left: BUDGET }
    }

    fn affords(&mut self, ty: &ColumnType, copies: usize) -> bool {
        let left = self.parts_left.checked_sub(ty.measure().0.saturating_mul(copies));
        left.map(|left| self.parts_left = left).is_some()
    }

    /// Appends a branch for each value that a wire may pass on.
    pub fn branches(&mut self, value: Wire, ty: &ColumnType, out: &mut Vec<WriteOp>, write: &mut Writer<'_>) {
        let operands = self.graph[value].operands.clone();
        match self.graph[value].op.clone() {
            _ if self.graph.is_none(value) => write(self, None, out),
            Op::After => {
                out.push(WriteOp::Demand(operands[0]));
                deeper(|| self.branches(operands[1], ty, out, write));
            }
            Op::Unwrap if matches!(self.graph[operands[0]].op, Op::If | Op::After) => {
                deeper(|| self.branches(operands[0], ty, out, write))
            }
            Op::If if self.affords(ty, 1) => {
                let [mut then, mut otherwise] = [Vec::new(), Vec::new()];
                deeper(|| self.branches(operands[1], ty, &mut then, write));
                deeper(|| self.branches(operands[2], ty, &mut otherwise, write));
                out.push(WriteOp::Branch { condition: operands[0], then, otherwise });
            }
            _ if self.graph[value].nullable => {
                let [mut then, mut otherwise] = [Vec::new(), Vec::new()];
                let (condition, present) = (Build::new(self.graph).present(value), self.graph.unwrapped(value));
                write(self, Some(present), &mut then);
                write(self, None, &mut otherwise);
                out.push(WriteOp::Branch { condition, then, otherwise });
            }
            _ => write(self, Some(value), out),
        }
    }

    /// The wires that a list or a map is made of, if they can be written in its place.
    pub fn own_entries(&mut self, value: Wire, ty: &ColumnType) -> Option<Entries> {
        if let Some(items) = self.graph.composed_of(value).filter(|items| self.affords(ty, items.len())) {
            let member = ty.members()[0];
            return Some(Entries::Listed(items.into_iter().map(|item| self.graph.as_member(item, member)).collect()));
        }
        // One from outside the present loop is built once, rather than gathered in each repetition.
        let (head, entry) = self.graph.gathered_of(value).filter(|_| self.graph[value].scope == self.scope)?;
        let entry = entry.into_iter().zip(ty.members()).map(|(part, member)| self.graph.as_member(part, member));
        Some(Entries::Looped(head, entry.collect()))
    }

    pub fn entries(&mut self, value: Wire, ty: &ColumnType) -> Entries {
        self.own_entries(value, ty).unwrap_or_else(|| {
            let (head, entry) = self.graph.stored_entries(value, ty);
            Entries::Looped(head, entry)
        })
    }

    /// The write op that repeats what `body` appends.
    pub fn repeat(&mut self, head: Loop, body: impl FnOnce(&mut Self, &mut Vec<WriteOp>)) -> WriteOp {
        let outer = std::mem::replace(&mut self.scope, self.graph[head.index].scope);
        let mut writes = Vec::new();
        body(self, &mut writes);
        self.scope = outer;
        WriteOp::Repeat(Box::new(head), writes)
    }
}
