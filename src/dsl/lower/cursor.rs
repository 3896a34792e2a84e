//! Cursors, and the fields that a name can have.

use super::Lowerer;
use super::frame::{FrameKind, Resolution};
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::TopCursor;
use crate::dsl::syntax::ast::{Body, Cursor, Name, Statement};
use crate::ir::{Input, Op, Wire};
use crate::library::{self, Outputs};
use crate::value::{Type, Value};
use smallvec::smallvec;

/// The indices of a cursor's outputs. Only a top-level cursor has `TOP_CYCLE`.
const SLICE: usize = 0;
const START: usize = 1;
const SIZE: usize = 2;
const TOP_CYCLE: usize = 3;

/// Each constructor with the fewest and the most arguments that it takes.
const CONSTRUCTORS: [(&str, usize, usize); 6] = [
    ("range", 2, 2),
    ("until_elapsed", 2, 3),
    ("until_passes", 2, 3),
    ("until_count", 2, 3),
    ("until_elapsed_and_passes", 3, 4),
    ("until_elapsed_or_passes", 3, 4),
];

impl Lowerer<'_> {
    pub(super) fn cursor(&mut self, cursor: &Cursor) -> Result<Outputs> {
        let is_top = self.frames[self.frame].kind == FrameKind::Top;
        let slice = if is_top { self.slice_of_run(cursor)? } else { self.slice_of_activation(cursor)? };
        let slice = self.build().push(Op::Volatile, &[slice], Type::Partition);
        let [start, size] = self.build().start_and_size(slice);
        let mut outputs: Outputs = smallvec![slice, start, size];
        if is_top {
            outputs.push(self.top_cycle(cursor.name.span)?);
        }
        Ok(outputs)
    }

    fn slice_of_activation(&mut self, cursor: &Cursor) -> Result<Wire> {
        let mut list = self.cursor_partitions(cursor)?;
        if self.graph[list].scope == self.graph.scope {
            list = self.at_first_cycle(|this| this.cursor_partitions(cursor))?;
        }
        let advice = |_| "go through them with `for p in partitions(…)`, and write `over p`".to_owned();
        Ok(self.build().cursor_slice(list, None, advice))
    }

    /// A run sets the slice through a hidden extern. A bare kernel computes it from the cursor's expressions.
    fn slice_of_run(&mut self, cursor: &Cursor) -> Result<Wire> {
        let (list, choice) = (self.cursor_partitions(cursor)?, self.options.partition);
        let advice = |count| {
            format!(
                "choose one with `--partition I`, or without traversals run them all in turn with `--fibers {count}`"
            )
        };
        let chosen = self.build().cursor_slice(list, choice, advice);
        self.cursors.push(TopCursor { list, chosen, input: self.graph.inputs.len() });
        let fixed = self.hidden_input(Type::Partition, Some(Value::NONE));
        Ok(self.build().or_else(fixed, chosen))
    }

    pub(super) fn hidden_input(&mut self, ty: Type, start: Option<Value>) -> Wire {
        self.graph.add_input(Input { name: String::new(), ty, nullable: start.is_some(), start, key: 0 })
    }

    /// The input `cycle`, or else any other that takes the cycle number as a u64.
    fn top_cycle(&mut self, span: Span) -> Result<Wire> {
        let symbol = self.files.names.intern("cycle");
        if self.implies_cycle && self.resolve_name(symbol).is_none_or(|found| matches!(found, Resolution::Wire(_))) {
            return self.wire_named(Name { symbol, span });
        }
        let inputs = self.graph.wires().filter_map(|wire| match self.graph[wire].op {
            Op::Input(index) if self.type_of(wire) == Type::U64 => Some((wire, &self.graph.inputs[index])),
            _ => None,
        });
        let best = inputs
            .filter(|(_, input)| input.name == "cycle" || input.start.is_none())
            .min_by_key(|(_, input)| input.name != "cycle");
        Ok(best.map(|(wire, _)| wire).unwrap_or_else(|| self.hidden_input(Type::U64, None)))
    }

    /// The partitions that a cursor takes its slice from. Also blames the next nodes on the cursor.
    fn cursor_partitions(&mut self, Cursor { name, constructor, arguments, over }: &Cursor) -> Result<Wire> {
        let written = self.text(*constructor);
        let Some((kind, fewest, most)) = CONSTRUCTORS.into_iter().find(|&(known, ..)| known == written) else {
            let known = CONSTRUCTORS.map(|(known, ..)| known);
            let error = Diagnostic::new(format!("unknown cursor constructor `{written}`")).at(constructor.span);
            return Err(error.help(format!("the constructors are {}", known.join(", "))).suggest(written, known));
        };
        if !(fewest..=most).contains(&arguments.len()) {
            let wanted = if fewest == most { most.to_string() } else { format!("{fewest} or {most}") };
            bail!(constructor.span => "`{kind}` takes {wanted} arguments, but was given {}", arguments.len());
        }
        let is_range = kind == "range";
        let mut operands = if is_range { Vec::new() } else { vec![self.build().constant(0u64)] };
        for argument in arguments {
            let wire = self.plain_argument(argument.unlabelled(kind)?)?;
            if operands.len() < 2 {
                let what = format_args!("a bound of `{kind}`");
                operands.push(self.wire_argument(what, wire, Type::U64, argument.value.span)?);
            }
        }
        if let Some(over) = over {
            let wire = self.expression(over)?;
            match self.type_of(wire) {
                Type::Str if !is_range => {
                    bail!(over.span => "`{kind}` has no end, so it cannot be over a spec; give it a partition")
                }
                Type::Str | Type::Partition | Type::Partitions => operands.push(wire),
                other => {
                    bail!(over.span => "the cursor `{}` can be over a spec, a partition or a list of them, but this is of type {other}", self.text(*name))
                }
            }
        }
        self.blame(format!("the cursor `{}`", self.text(*name)), name.span);
        Ok(self.build().cursor_partitions(&operands, is_range))
    }

    /// How many cycles an activation of the current body has.
    pub(super) fn activation_cycles(&mut self, items: &Body) -> Result<Wire> {
        let mut cycles = None;
        for number in (0..items.len()).filter(|&number| matches!(items[number].statement, Statement::Cursor(_))) {
            let size = self.statement_outputs(self.frame, number)?[SIZE];
            cycles = Some(cycles.map_or(size, |least: Wire| self.build().min(least, size)));
        }
        Ok(cycles.unwrap_or_else(|| self.build().constant(1u64)))
    }

    pub(super) fn field(&mut self, name: Name, fields: &[Name], span: Span) -> Result<Wire> {
        self.trace_read(name.symbol);
        let path: Vec<_> = fields.iter().map(|&field| self.text(field).to_owned()).collect();
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        let unknown = |this: &Self, help: &str| {
            Diagnostic::new(format!("`{}` has no field `{}`", this.text(name), path.join("."))).at(span).help(help)
        };
        if let Some(Resolution::Statement(frame, number, _)) = self.resolve_name(name.symbol)
            && matches!(self.frames[frame].items[number].statement, Statement::Cursor(_))
        {
            let outputs = self.statement_outputs(frame, number)?;
            return match path[..] {
                ["cursor"] => Ok(outputs[SLICE]),
                ["cursor", field] => self.build().slice_field(outputs[SLICE], field).map_err(|error| error.at(span)),
                ["ordinal"] => {
                    let symbol = self.files.names.intern("cycle");
                    let cycle = outputs.get(TOP_CYCLE).copied().unwrap_or_else(|| self.frames[frame].given[&symbol]);
                    let b = self.build();
                    Ok(b.add(outputs[START], b.rem(cycle, outputs[SIZE])))
                }
                _ => Err(unknown(self, "a cursor has the fields `ordinal` and `cursor`")),
            };
        }
        let wire = self.wire_named(name)?;
        match (self.type_of(wire), &path[..]) {
            (Type::Partitions, ["partitions"]) => Ok(wire),
            (Type::Str, ["partitions"]) => {
                let node = library::find("partitions").expect("the library has it");
                let extent = node.params[1].default.expect("the extent has a default");
                let operands = [wire, self.build().constant(extent())];
                Ok(self.build_node(node, "`partitions`", &[], &operands, span)?[0])
            }
            (Type::Json, _) => fields.iter().try_fold(wire, |record, &field| self.field_of(record, field)),
            _ if let Some(help) = self.other_output_help(name, path[0]) => Err(unknown(self, &help)),
            _ => Err(unknown(self, "a record or a cursor has fields, and a spec or a partition list has `partitions`")),
        }
    }
}
