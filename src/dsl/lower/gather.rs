//! Gathering the children of a row into a list, a map or a text. Each walks the family once.

use super::Lowerer;
use super::frame::FrameId;
use super::nested::Step;
use super::table::Row;
use crate::diagnostics::{Result, Span, bail};
use crate::dsl::syntax::ast::{self, Expr, Name};
use crate::encode::{Encoder, HoleFormat, Notation};
use crate::ir::{Carried, Op, Wire, WriteOp};
use crate::value::{ColumnType, Type};

impl Lowerer<'_> {
    /// `list_of(C.x)`, or with an empty path `list_of(C)`.
    pub(super) fn list_of(&mut self, rows: Row, column: &[Step<'_>], span: Span) -> Result<Wire> {
        let (head, item) = self.walk_rows(rows, "`list_of`", span, |this, frame| {
            let item = if column.is_empty() { this.whole_row(frame, span) } else { this.value_in(frame, column) };
            Ok((Vec::new(), item?))
        })?;
        self.gather(ColumnType::List(self.member(item).into()), head, &[item], "`list_of`", span)
    }

    /// `map_of(C.key, C.value)`
    pub(super) fn map_of(&mut self, rows: Row, [keys, values]: [&[Step<'_>]; 2], span: Span) -> Result<Wire> {
        let (mut head, [key, value]) = self.walk_rows(rows, "`map_of`", span, |this, frame| {
            Ok((Vec::new(), [this.value_in(frame, keys)?, this.value_in(frame, values)?]))
        })?;
        let key = self.graph.plain_text(key);
        let mut of_keys = self.member(key);
        let ty = self.type_of(key);
        if ty == Type::F64 || !ty.is_scalar() && ty != Type::Str {
            bail!(keys[0].0.span => "the key of a map cannot be of type {}", of_keys.ty;
                help "use a text, an integer, a decimal, a date or a time");
        }
        self.blame("`map_of`", span);
        let key = self.graph.distinct_key(key, &of_keys.ty, &mut head);
        of_keys.nullable = false;
        self.gather(ColumnType::Map([of_keys, self.member(value)].into()), head, &[key, value], "`map_of`", span)
    }

    fn gather(
        &mut self,
        ty: ColumnType,
        head: crate::ir::Loop,
        entry: &[Wire],
        what: &str,
        span: Span,
    ) -> Result<Wire> {
        self.check_nested_type(&ty, span)?;
        self.blame(what, span);
        let value = self.graph.gathered(&ty, head, entry);
        Ok(self.set_type(value, Some(ty)))
    }

    /// `join_of(C.x, separator)`, which passes over None.
    pub(super) fn join_of(&mut self, rows: Row, column: &[Step<'_>], separator: &Expr, span: Span) -> Result<Wire> {
        let between = self.expression(separator)?;
        let between = self.wire_argument("the separator of `join_of`", between, Type::Str, separator.span)?;
        match self.is_fixed(between) {
            true => self.over_family(rows, span, |this| this.joined(rows, column, between, span)),
            false => self.joined(rows, column, between, span),
        }
    }

    fn joined(&mut self, rows: Row, column: &[Step<'_>], between: Wire, span: Span) -> Result<Wire> {
        let is_empty = self.graph[between].constant().is_some_and(|text| text.as_ref().as_str() == Some(""));
        let hole = |wire| WriteOp::Hole(wire, Encoder::bare(Notation::Plain, HoleFormat::default()));
        let (head, body) = self.walk_rows(rows, "`join_of`", span, |this, frame| {
            let item = this.value_in(frame, column)?;
            let (item, index) = (this.as_shown(item, false), this.tables.numbers[&frame]);
            let joined = |condition| {
                vec![WriteOp::Branch { condition, then: vec![hole(between)], otherwise: Vec::new() }, hole(item)]
            };
            let b = this.build();
            if !b.is_nullable(item) {
                return Ok((Vec::new(), if is_empty { vec![hole(item)] } else { joined(index) }));
            }
            let (has_any, is_there) = (b.push(Op::Element, &[], Type::U64), b.present(item));
            let carried = Carried { previous: has_any, first: b.constant(0u64), next: b.or(has_any, is_there) };
            Ok((
                vec![carried],
                vec![WriteOp::Branch { condition: is_there, then: joined(has_any), otherwise: Vec::new() }],
            ))
        })?;
        self.blame("`join_of`", span);
        let b = self.build();
        Ok(b.unless_none(&[between], b.render(vec![WriteOp::Repeat(Box::new(head), body)])))
    }

    /// A column of another row, or a part of it.
    pub(super) fn value_in(&mut self, frame: FrameId, path: &[Step<'_>]) -> Result<Wire> {
        let column = self.column(frame, path[0].0)?;
        self.check_not_child_key(column, path[0].0.span)?;
        self.follow_parts(column, path)
    }

    /// The record of the columns that a row's table writes.
    fn whole_row(&mut self, frame: FrameId, span: Span) -> Result<Wire> {
        let table = self.tables.written[self.row_at(frame).table].clone();
        let is_written = |name: &&Name| !self.text(**name).starts_with('_') && self.text(**name) != ast::UNTIL;
        let columns = table.body.iter().filter(|item| !matches!(item.statement, ast::Statement::Producer { .. }));
        let names: Vec<_> = columns.flat_map(|item| item.statement.names()).filter(is_written).copied().collect();
        if names.is_empty() {
            bail!(span => "`{}` writes no column, so its rows make no records", self.text(table.name);
                help "name a column, as in `list_of({}._x)`", self.text(table.name));
        }
        let wires = self.each(&names, |this, &name| this.value_in(frame, &[(name, None)]))?;
        let fields = names.iter().zip(&wires).map(|(&name, &wire)| (self.bare(name).into(), self.member(wire)));
        self.compose(ColumnType::Record(fields.collect()), &wires, "`list_of`", span)
    }
}
