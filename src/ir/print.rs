//! The graph as text, for `polydat explain ir` and for the tests of passes.

use super::graph::Graph;
use super::loops::{Domain, Loop};
use super::op::Op;
use super::wire::Wire;
use super::write_op::WriteOp;
use crate::diagnostics::cut;
use crate::encode::{Encoder, HoleFormat};
use crate::text::Escape;
use crate::value::{Value, View};
use std::fmt::Write;

/// How much of a text, and how many entries of a list, are shown.
const MOST_CHARACTERS: usize = 60;
const MOST_ENTRIES: usize = 4;

/// A line for each node that the roots need, in order. Constants stand where they are read, or as `?` if they are secret.
pub(crate) fn print(graph: &Graph, roots: &[Wire], hides_constants: bool) -> String {
    let mut printer = Printer { graph, hides_constants, numbers: Default::default(), out: String::new() };
    let uses = graph.uses(roots);
    for wire in graph.wires().filter(|wire| uses[wire.index()] > 0) {
        printer.node(wire);
    }
    let roots = printer.names(roots.iter().copied());
    printer.out + &format!("return {roots}\n")
}

struct Printer<'a> {
    graph: &'a Graph,
    hides_constants: bool,
    /// Wires are numbered as they appear, so that dead nodes leave no gaps.
    numbers: indexmap::IndexSet<Wire>,
    out: String,
}

impl Printer<'_> {
    fn line(&mut self, depth: usize, text: &str) {
        _ = writeln!(self.out, "{:1$}{text}", "", 2 * depth);
    }

    fn name(&mut self, wire: Wire) -> String {
        match self.graph[wire].constant() {
            Some(value) => self.value(value),
            None => format!("%{}", self.numbers.insert_full(wire).0),
        }
    }

    fn names(&mut self, wires: impl IntoIterator<Item = Wire>) -> String {
        wires.into_iter().map(|wire| self.name(wire)).collect::<Vec<_>>().join(", ")
    }

    fn text(&self, text: &str) -> String {
        if self.hides_constants { "?".to_owned() } else { format!("{:?}", cut(text, MOST_CHARACTERS)) }
    }

    fn value(&self, value: &Value) -> String {
        match value.view() {
            View::None => "null".to_owned(),
            View::Str(text) => self.text(text),
            scalar if value.as_scalar().is_some() && !self.hides_constants => scalar.shown(),
            other => self.text(&other.shown()),
        }
    }

    fn node(&mut self, wire: Wire) {
        let node = &self.graph[wire];
        let operation = match &node.op {
            Op::Const(_) => return,
            Op::Input(index) => match &self.graph.inputs[*index] {
                input if input.name.is_empty() => format!("key {}", input.key),
                input => format!("input {}", input.name),
            },
            Op::Prim(prim) => prim.name().to_owned(),
            Op::Table(values) => format!("table {}", list(values, |value| self.value(value))),
            Op::Call(_) => format!("call {}", node.site.as_ref().map_or("a function", |site| &site.subject)),
            Op::Loop(_) => "loop".to_owned(),
            Op::Final(number) => format!("final {number} of"),
            Op::Render(_) => "render".to_owned(),
            plain => format!("{plain:?}").to_lowercase(),
        };
        let name = self.name(wire);
        let operands = self.names(node.operands.iter().copied());
        let mark = if node.nullable { "?" } else { "" };
        self.line(0, format!("{name}: {}{mark} = {operation} {operands}", node.ty).trim_end());
        match &node.op {
            Op::Loop(head) => self.repeat(head, &[], 1),
            Op::Render(writes) => self.writes(writes, 1),
            _ => {}
        }
    }

    fn repeat(&mut self, head: &Loop, body: &[WriteOp], depth: usize) {
        let index = self.name(head.index);
        let domain = match &head.domain {
            Domain::Count(count) => format!("below {}", self.name(*count)),
            Domain::Space { expressions, elements, .. } => {
                format!("with {} in a space of ({})", self.names(elements.clone()), self.names(expressions.clone()))
            }
        };
        self.line(depth, &format!("for {index} {domain}"));
        self.writes(body, depth + 1);
        for carried in &head.carried {
            let [previous, first, next] = [carried.previous, carried.first, carried.next].map(|wire| self.name(wire));
            self.line(depth + 1, &format!("carry {previous} from {first} by {next}"));
        }
        if let Some(until) = head.until.map(|until| self.name(until)) {
            self.line(depth + 1, &format!("until {until}"));
        }
    }

    fn writes(&mut self, writes: &[WriteOp], depth: usize) {
        for write_op in writes {
            let operands = self.names(write_op.operands());
            let line = match write_op {
                WriteOp::Repeat(head, body) => {
                    self.repeat(head, body, depth);
                    continue;
                }
                WriteOp::Copy(text) => format!("copy {}", self.text(text)),
                WriteOp::Hole(_, encoder) => format!("hole {operands}{}", options(encoder)),
                WriteOp::Branch { .. } => format!("if {operands}"),
                WriteOp::Fixup(fixup) => {
                    format!("fix {}", format!("{fixup:?}").split(['(', ' ']).next().unwrap_or_default())
                }
                WriteOp::Demand(_) => format!("demand {operands}"),
                WriteOp::Cell { column, .. } => format!("cell {column} {operands}"),
                WriteOp::Row { heading, .. } => if heading.is_some() { "heading" } else { "row" }.to_owned(),
                WriteOp::Pick { texts, .. } => format!("pick {} {operands}", list(texts, |text| self.text(text))),
                WriteOp::Excerpt { text, .. } => format!("excerpt {} {operands}", self.text(text)),
                WriteOp::Word { .. } => format!("word {operands}"),
            };
            self.line(depth, &line);
            for (number, body) in write_op.bodies().enumerate() {
                if number > 0 && !body.is_empty() {
                    self.line(depth, "else");
                }
                self.writes(body, depth + 1);
            }
        }
    }
}

fn list<T>(entries: &[T], show: impl Fn(&T) -> String) -> String {
    let mut shown: Vec<_> = entries.iter().take(MOST_ENTRIES).map(show).collect();
    shown.extend((entries.len() > MOST_ENTRIES).then(|| format!("… {} in all", entries.len())));
    format!("[{}]", shown.join(", "))
}

/// What an encoder does beyond showing its value.
fn options(encoder: &Encoder) -> String {
    let options = [
        (encoder.format != HoleFormat::default()).then(|| " formatted".to_owned()),
        (encoder.escape != Escape::None).then(|| format!(" escaped as {:?}", encoder.escape)),
        (!encoder.quotes[0].is_empty()).then(|| format!(" in {:?}", encoder.quotes.concat())),
    ];
    options.into_iter().flatten().collect()
}
