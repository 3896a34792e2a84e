//! `prev`, and the form in which a loop carries a column from one row to the next.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::formula::Formula;
use super::frame::FrameId;
use super::origin::Marks;
use super::walk::State;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Argument, ExprKind, Name, Symbol};
use crate::ir::{Effects, Flags, Op, Prim, Wire};
use crate::value::{ColumnType, Type, Value};
use foldhash::HashSet;
use indexmap::IndexSet;
use smallvec::SmallVec;

/// The most texts among which a column is carried by its number, and the most nodes searched for them.
const MOST_CHOICES: usize = 48;
const MOST_SEARCHED: usize = 1000;

/// The parts of a carried value: itself or its number among the choices, and then whether it is there, if it can be None.
pub(super) type Words = SmallVec<[Wire; 2]>;

/// What is known of a column in every row.
#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    pub ty: Type,
    nullable: bool,
    is_random: bool,
    is_document: bool,
    declared: Option<ColumnType>,
    /// All the texts that it can be, if they are few. A state machine then carries and compares numbers.
    choices: Option<IndexSet<Value>>,
}

impl Shape {
    pub fn of_type(ty: Type) -> Shape {
        Shape { ty, nullable: false, is_random: false, is_document: false, declared: None, choices: None }
    }

    /// The least that a column of this type can be.
    pub fn least(ty: Type) -> Shape {
        Shape { choices: (ty == Type::Str).then(|| [Value::from("")].into()), ..Shape::of_type(ty) }
    }

    pub fn word_types(&self) -> impl Iterator<Item = Type> + use<> {
        let value = if self.choices.is_some() { Type::U64 } else { self.ty };
        [value].into_iter().chain(self.nullable.then_some(Type::Bool))
    }

    fn holds(&self, other: &Shape) -> bool {
        let has_choices = |own: &IndexSet<Value>| other.choices.as_ref().is_some_and(|others| others.is_subset(own));
        self.ty == other.ty
            && self.declared == other.declared
            && self.nullable >= other.nullable
            && self.choices.as_ref().is_none_or(has_choices)
    }
}

impl Lowerer<'_> {
    /// `prev(x)` or `prev(x, first)`
    pub(super) fn prev(&mut self, arguments: &[Argument], span: Span) -> Result<Wire> {
        let frame = self.own_row("`prev`", span)?;
        let values = arguments.iter().map(|argument| argument.unlabelled("prev")).collect::<Result<Vec<_>>>()?;
        let (column, first) = match values[..] {
            [column] => (column, None),
            [column, first] => (column, Some(first)),
            _ => {
                bail!(span => "this is written `prev(column)`, or `prev(column, first)` with its value in the first row")
            }
        };
        let ExprKind::Name(symbol) = column.kind else {
            let error = Diagnostic::new("`prev` takes the name of a column of its own table").at(column.span);
            return Err(error.help("give the value a name first; one that starts with `_` is not written"));
        };
        if self.frames[frame].poisoned.contains(&symbol) {
            return Err(Diagnostic::reported());
        } else if !self.frames[frame].defined.contains_key(&symbol) {
            return Err(self.no_column(frame, Name { symbol, span: column.span }));
        }
        self.trace_read(symbol);
        let first = first.map(|first| self.arm(first, Overflow::Fails)).transpose()?.flatten();
        let shape = match (self.shape_of(self.row_at(frame).table, symbol)?, first) {
            (Some(shape), _) => shape,
            // The column's type is not known yet, or it has a mistake that is about to be found.
            (None, Some(first)) => return Ok(first.wire),
            (None, None) => Shape::of_type(Type::U64),
        };
        let words = self.handed(frame, State::Column(symbol), &shape, span)?;
        let before = Term { wire: self.unpacked(&words, &shape), span };
        let arms = self.unified(&[Some(before), first], "the column and the first value of this `prev`", span)?;
        let number = self.tables.numbers[&frame];
        let value = self.build().branch(number, arms[0], arms[1]);
        self.note_formula(value, Formula::Previous { frame, column: symbol, first: arms[1] });
        if first.is_none() {
            self.tables.unstarted.insert(value, (frame, symbol, span));
        }
        Ok(value)
    }

    /// The frame of the row whose column or tile is being lowered, for `what`.
    pub(super) fn own_row(&self, what: &str, span: Span) -> Result<FrameId> {
        Some(self.body_frame()).filter(|&frame| self.row_of(frame).is_some()).ok_or_else(|| {
            let error = Diagnostic::new(format!("{what} stands only in the columns and tiles of a table")).at(span);
            error.help(match self.tables.is_empty() {
                true => "put the bindings in a table: `table NAME rows 1000 { … }`",
                false => "compute it in a column, and read that here or pass it to the module",
            })
        })
    }

    /// A column that a row is known to have.
    pub(super) fn own_column(&mut self, frame: FrameId, column: Symbol) -> Result<Wire> {
        let (number, place) = self.frames[frame].defined[&column];
        Ok(self.statement_outputs(frame, number)?[place])
    }

    /// The name of a column where it is defined.
    pub(super) fn defined_name(&self, frame: FrameId, column: Symbol) -> Name {
        let (number, place) = self.frames[frame].defined[&column];
        self.frames[frame].items[number].statement.names()[place]
    }

    pub(super) fn shape_of_wire(&mut self, wire: Wire) -> Shape {
        let is_random = self.has(wire, Marks::RANDOM);
        let node = &self.graph[wire];
        let choices = (node.ty == Type::Str && !node.is_document).then(|| self.choices(wire)).flatten();
        Shape {
            ty: node.ty,
            nullable: node.nullable,
            is_random,
            is_document: node.is_document,
            declared: self.declared_type(wire),
            choices,
        }
    }

    pub(super) fn choices(&self, wire: Wire) -> Option<IndexSet<Value>> {
        let (mut pending, mut seen, mut choices) = (vec![wire], HashSet::default(), IndexSet::new());
        while let Some(wire) = pending.pop() {
            let node = &self.graph[wire];
            match &node.op {
                _ if !seen.insert(wire) || self.is_none(wire) => {}
                Op::Const(value) => _ = choices.insert(value.clone()),
                Op::Table(values) if values.len() <= MOST_CHOICES => choices.extend(values.iter().cloned()),
                Op::If | Op::After => pending.extend(&node.operands[1..]),
                Op::Unwrap => pending.push(node.operands[0]),
                _ => return None,
            }
            (choices.len() <= MOST_CHOICES && seen.len() <= MOST_SEARCHED).then_some(())?;
        }
        Some(choices).filter(|choices| !choices.is_empty())
    }

    fn unpacked(&mut self, words: &Words, shape: &Shape) -> Wire {
        let b = self.build();
        let value = shape.choices.as_ref().map_or(words[0], |choices| b.table(choices.iter().cloned(), words[0]));
        if shape.is_random {
            self.mark(value, Marks::RANDOM);
        }
        if shape.is_document {
            self.graph.mark_document(value);
        }
        self.set_type(value, shape.declared.clone());
        let b = self.build();
        words.get(1).map_or(value, |&is_there| b.branch(is_there, value, b.none(shape.ty)))
    }

    /// The words that a row hands to the next for one of its columns.
    pub(super) fn handed_on(&mut self, frame: FrameId, column: Symbol) -> Result<Words> {
        let wire = self.own_column(frame, column)?;
        let name = self.defined_name(frame, column);
        self.check_not_child_key(wire, name.span)?;
        self.check_started(frame, column, wire)?;
        let own = self.shape_of_wire(wire);
        let shape = self.shape_of(self.row_at(frame).table, column)?.filter(|shape| shape.holds(&own));
        let text = self.text(name);
        if self.graph[wire].effects.intersects(Effects::IMPURE) {
            bail!(name.span => "`{text}` is no pure function of its row, so `prev` cannot read it");
        }
        let Some(shape) = shape else {
            let error = Diagnostic::new(format!("the type of `{text}` cannot be told, as it depends on itself"));
            return Err(error
                .at(name.span)
                .help(format!("give `prev({text}, first)` a first value of the type that is meant")));
        };
        let b = self.build();
        let value = shape.choices.map_or(wire, |choices| b.position_among(choices, wire));
        Ok([b.or_zero(value)].into_iter().chain(shape.nullable.then(|| b.present(wire))).collect())
    }

    /// Refuses a column that is None whenever its own `prev` is, and so in every row.
    fn check_started(&self, frame: FrameId, column: Symbol, wire: Wire) -> Result<()> {
        let (mut pending, mut seen) = (vec![wire], HashSet::default());
        while let Some(wire) = pending.pop() {
            let node = &self.graph[wire];
            match (&node.op, self.tables.unstarted.get(&wire)) {
                (_, Some(&(at, of, span))) if (at, of) == (frame, column) => {
                    let name = &self.files.names[column];
                    let message = format!("`{name}` would be None in every row, since this is None in the first");
                    let help = format!("give it a first value, as in `prev({name}, 0)`");
                    return Err(Diagnostic::new(message).at(span).help(help));
                }
                _ if !seen.insert(wire) => {}
                (Op::Call(func), _) if func.flags.contains(Flags::SEES_NONE) => {}
                (Op::Prim(_) | Op::Table(_) | Op::Call(_), _) if node.nullable => pending.extend(&node.operands),
                (Op::After, _) => pending.push(node.operands[1]),
                (Op::If, None) if self.is_none(node.operands[2]) => {
                    pending.extend(self.tested_for_none(node.operands[0]))
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The operands of the condition that `Build::unless_none` makes.
    fn tested_for_none(&self, condition: Wire) -> impl Iterator<Item = Wire> {
        let conjunction = |wire: Wire| Some(&self.graph[wire]).filter(|node| matches!(node.op, Op::Prim(Prim::And)));
        let terms = std::iter::successors(conjunction(condition), move |node| conjunction(node.operands[0]));
        let tests = terms.map(|node| &self.graph[node.operands[1]]);
        tests.filter(|test| matches!(test.op, Op::Present)).map(|test| test.operands[0])
    }
}
