//! Checks and keys that keep rows from repeating each other by accident: populations, event times and permutations.

use super::Lowerer;
use super::arguments::{Lowered, NodeCall};
use super::frame::FrameId;
use super::site::Key;
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::ir::{Effects, Flags, Op, Wire};
use crate::value::Value;
use foldhash::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Series {
    /// The first table to index each series by its `cycle`. The key is the node, the table's depth and the other
    /// arguments.
    first_calls: HashMap<(&'static str, usize, Vec<Value>), (usize, Span)>,
    /// For each element of a projection, its loop's index and the key of its row.
    elements: HashMap<Wire, (Wire, Key)>,
}

impl Lowerer<'_> {
    /// Refuses a call that would give this table the same values as another table.
    pub(super) fn check_own_series(&mut self, call: &NodeCall<'_>, lowered: &Lowered) -> Result<()> {
        let Some((frame, table)) = self.present_rows().next() else { return Ok(()) };
        let is_own_cycle = self.tables.cycles.get(&lowered.wires[0]) == Some(&frame);
        if !is_own_cycle || !lowered.wires[1..].iter().all(|&wire| self.is_fixed(wire)) {
            return Ok(());
        }
        let others = lowered.wires[1..].iter().map(|&wire| self.evaluator.value(&self.graph, wire).ok().cloned());
        let Some(others) = others.chain(lowered.constants.iter().cloned().map(Some)).collect() else { return Ok(()) };
        let series = (call.built_in, self.tables.ancestors(table).count(), others);
        let (first, first_span) = *self.series.first_calls.entry(series).or_insert((table, call.span));
        if first == table {
            return Ok(());
        }
        let (name, own, other) = (call.built_in, self.table_name(table), self.table_name(first));
        let error = Diagnostic::new(format!("`{own}` would get the same values from `{name}` as `{other}` does"))
            .at(call.span)
            .note(format!("`{other}` calls it"), first_span)
            .help(format!(
                "give it a label of its own, as in `{name}(…, \"{own}\")`; to share them, read `{other}[k].x`"
            ));
        let label = call.params.iter().position(|param| param.name == "label").and_then(|place| lowered.spans[place]);
        let last = call.arguments[call.arguments.len() - 1].value.span;
        Err(error.patch([label.map_or((last.after(), format!(", \"{own}\"")), |span| (span, format!("\"{own}\"")))]))
    }

    /// Refuses a rate (the third wire), or a zone after it, that depends on the event's number (the first).
    pub(super) fn check_constant_rate(&mut self, call: &NodeCall<'_>, lowered: &Lowered) -> Result<()> {
        let of_number = self.sources(lowered.wires[0], call.span)?;
        let spans = call.params.iter().zip(&lowered.spans).filter(|(param, _)| !param.constant).skip(2);
        let helps = [
            (
                "rate",
                "keep the rate constant; for a rate for each period, make the periods a table, and number its children by `index`",
            ),
            (
                "zone",
                "keep the zone constant; for a stream in each zone, make the places a table, and number its children by `index`",
            ),
        ];
        for ((&wire, (_, span)), (what, help)) in lowered.wires[2..].iter().zip(spans).zip(helps) {
            if !self.sources(wire, call.span)?.is_disjoint(&of_number) {
                let subject = &call.subject;
                let message = format!(
                    "the {what} of {subject} varies with the number of the event, so its times would jump about"
                );
                return Err(Diagnostic::new(message).at(span.unwrap_or(call.span)).help(help));
            }
        }
        Ok(())
    }

    /// Records the elements of the projection with this loop index, under the current key.
    pub(super) fn note_projection(&mut self, index: Wire, elements: impl Iterator<Item = Wire>) {
        self.series.elements.extend(elements.map(|element| (element, (index, self.location.key.clone()))));
    }

    /// The key of the parent or row within which `i` counts, if it varies with nothing else.
    pub(super) fn key_around(&mut self, i: Wire, span: Span) -> Result<Option<Wire>> {
        let sources: Vec<_> = self.sources(i, span)?.into_iter().collect();
        let Some(first) = sources.first() else { return Ok(None) };
        if let Some((index, key)) = self.series.elements.get(first).cloned() {
            let is_alone =
                sources.iter().all(|wire| self.series.elements.get(wire).is_some_and(|(own, _)| *own == index));
            return is_alone.then(|| self.key_wire(&key, span)).transpose();
        }
        let rows: Vec<_> = self.present_rows().map(|(frame, _)| frame).collect();
        let pair = rows.windows(2).find(|pair| sources == [self.tables.numbers[&pair[0]]]);
        Ok(pair.map(|pair| self.cycle_of(pair[1])))
    }

    /// The frames of the row that is being lowered and of its ancestors, with their tables. A module has them too.
    fn present_rows(&self) -> impl Iterator<Item = (FrameId, usize)> {
        let row = |frame: FrameId| Some((frame, self.row_of(frame)?));
        let own = self.location.key.row_cycle().and_then(|cycle| row(self.tables.cycles[&cycle]));
        std::iter::successors(own, move |(_, own)| row(own.parent?)).map(|(frame, row)| (frame, row.table))
    }

    /// What a value varies with: the numbers of the current rows, elements, inputs and non-deterministic calls.
    /// It does not look behind a row's number, so that the answer is the same when that row is looked up.
    pub(super) fn sources(&mut self, wire: Wire, span: Span) -> Result<HashSet<Wire>> {
        let numbers: Vec<_> = self.present_rows().map(|(frame, _)| self.tables.numbers[&frame]).collect();
        let (mut pending, mut seen, mut sources) = (vec![wire], HashSet::default(), HashSet::default());
        while let Some(wire) = pending.pop() {
            let node = &self.graph[wire];
            let is_source = match &node.op {
                _ if numbers.contains(&wire) || self.series.elements.contains_key(&wire) => true,
                Op::Input(_) => node.effects.contains(Effects::INPUT),
                Op::Element => true,
                Op::Call(func) => func.flags.contains(Flags::NONDETERMINISTIC),
                _ => false,
            };
            if is_source {
                sources.insert(wire);
            } else if seen.insert(wire) {
                node.visit_reads(|read| pending.push(read));
            }
        }
        self.spend(seen.len() / 32, span).map(|()| sources)
    }
}
