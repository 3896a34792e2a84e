//! Reading other rows: `PARENT.x`, `T[k].x`, `rows(T)`, and sums over children.

use super::Lowerer;
use super::expression::{Overflow, Term};
use super::frame::{FrameId, Resolution};
use super::table::Row;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Argument, Binary, Expr, ExprKind, Name};
use crate::ir::{Carried, Effects, Op, Wire};
use crate::value::{Type, Value};

pub(super) const TABLE_FUNCTIONS: [&str; 4] = ["rows", "sum_of", "min_of", "max_of"];

impl Lowerer<'_> {
    /// Whether a name is that of a table, in a place that sees tables. A module does not.
    pub(super) fn sees_table(&self, name: Name) -> bool {
        self.tables.written.contains_key(&name.symbol) && self.visible_frames().any(|frame| frame == 0)
    }

    fn visible_table(&self, name: Name) -> Result<usize> {
        let table = self.table_named(name)?;
        if !self.sees_table(name) {
            bail!(name.span => "a module sees no table; pass it the value");
        }
        Ok(table)
    }

    /// The frame of the current row, or of its ancestor, that belongs to `table`.
    pub(super) fn row_in(&self, table: usize) -> Option<FrameId> {
        let present = self.visible_frames().find_map(|frame| self.frames[frame].row);
        std::iter::successors(present, |&frame| self.row_of(frame)?.parent)
            .find(|&frame| self.row_of(frame).is_some_and(|row| row.table == table))
    }

    /// The rows that a table's name stands for here: all of a root table, or the children of a current row.
    fn rows_named(&self, name: Name) -> Result<Row> {
        let table = self.visible_table(name)?;
        let Some(parent) = self.tables.parents[table] else { return Ok(Row { table, parent: None }) };
        let (child, above) = (self.text(name), self.table_name(parent));
        let error = || {
            Diagnostic::new(format!("`{child}` has rows only for a row of `{above}`, and there is none here"))
                .at(name.span)
                .help(format!("compute it in a column of `{above}`, and read that as `{above}[k].x`"))
        };
        Ok(Row { table, parent: Some(self.row_in(parent).ok_or_else(error)?) })
    }

    /// `PARENT.x`
    pub(super) fn ancestor_column(&mut self, name: Name, fields: &[Name], span: Span) -> Result<Wire> {
        let table = self.visible_table(name)?;
        let text = self.text(name);
        let &[column] = fields else { bail!(span => "a column has no fields") };
        let Some(frame) = self.row_in(table) else {
            let column = self.text(column);
            let error = Diagnostic::new(format!("`{text}` is no parent here, so it is not clear which row is meant"));
            let sums = self.tables.parents[table].map_or(String::new(), |_| format!(", or `sum_of({text}.{column})`"));
            return Err(error.at(span).help(format!("write `{text}[k].{column}`{sums}")));
        };
        self.column(frame, table, column)
    }

    fn column(&mut self, frame: FrameId, table: usize, name: Name) -> Result<Wire> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let own = &self.frames[frame];
        if !own.given.contains_key(&name.symbol)
            && !own.poisoned.contains(&name.symbol)
            && !matches!(self.resolve_name(name.symbol), Some(Resolution::Statement(at, ..)) if at == frame)
        {
            let error = Diagnostic::new(format!("`{}` has no column `{}`", self.table_name(table), self.text(name)));
            return Err(self.suggest(error.at(name.span), name, self.texts(own.defined.keys())));
        }
        let wire = self.wire_named(name)?;
        self.frame = outer;
        if self.graph[wire].effects.contains(Effects::NONDETERMINISTIC) {
            bail!(name.span => "`{}.{}` is not deterministic, so another row cannot read it", self.table_name(table), self.text(name));
        }
        Ok(wire)
    }

    /// A column of the row that has this number, which is known to be in range.
    fn column_at(&mut self, row: Row, number: Wire, name: Name) -> Result<Wire> {
        let frame = self.open_row(row, number)?;
        self.column(frame, row.table, name)
    }

    /// `T[k].x`
    pub(super) fn look_up(&mut self, table: Name, key: &Expr, column: Name, span: Span) -> Result<Wire> {
        let row = self.recover(|this| this.rows_named(table));
        let name = self.text(table).to_owned();
        let key = self.recover(|this| {
            let number = this.expression(key)?;
            this.wire_argument(format_args!("a row number of `{name}`"), number, Type::U64, key.span)
        });
        // Any row serves to check the column.
        let (row, number) = (row?, key.clone().unwrap_or_else(|_| self.hidden_input(Type::U64, None)));
        let count = self.row_count(row)?;
        if !self.tables.frames.contains_key(&(row, number)) {
            let b = self.build();
            // The check below comes first, so this only tells the optimiser the range.
            let within = b.min(if b.is_nullable(number) { b.or_else(number, count) } else { number }, b.sub(count, 1));
            let frame = self.open_row(row, within)?;
            self.tables.frames.insert((row, number), frame);
        }
        let value = self.column(self.tables.frames[&(row, number)], row.table, column)?;
        key?;
        self.blame(format!("the look-up in `{name}`"), span);
        let b = self.build();
        let check = b.require_row(number, count);
        let wire = b.unless_none(&[number], b.after(check, value));
        self.tables.look_ups.extend(row.parent.is_none().then_some((check, row.table)));
        Ok(wire)
    }

    /// Lowers the call if it is of one of the `TABLE_FUNCTIONS`.
    pub(super) fn table_call(&mut self, function: Name, arguments: &[Argument], span: Span) -> Result<Option<Wire>> {
        let [Argument { value, label: None }] = arguments else { return Ok(None) };
        match (self.text(function), &value.kind) {
            ("rows", &ExprKind::Name(symbol)) if self.tables.written.contains_key(&symbol) => {
                self.trace_rows(symbol);
                self.row_count(self.rows_named(Name { symbol, span: value.span })?).map(Some)
            }
            (word @ ("sum_of" | "min_of" | "max_of"), ExprKind::Field(table, fields))
                if fields.len() == 1 && self.sees_table(*table) =>
            {
                let row = self.rows_named(*table)?;
                let word = word.to_owned();
                if row.parent.is_none() {
                    bail!(span => "`{word}` goes over a row's children, but `{}` is a root table", self.text(*table));
                }
                self.trace_rows(table.symbol);
                let count = self.row_count(row)?;
                match word.as_str() {
                    "sum_of" => self.sum_of(row, count, fields[0], span),
                    "min_of" => self.extreme_of(row, count, fields[0], Binary::Lt, span),
                    _ => self.extreme_of(row, count, fields[0], Binary::Gt, span),
                }
                .map(Some)
            }
            _ => Ok(None),
        }
    }

    fn sum_of(&mut self, row: Row, count: Wire, column: Name, span: Span) -> Result<Wire> {
        self.blame("`sum_of`", span);
        let index = self.graph.enter_loop();
        let term = self.column_at(row, index, column)?;
        let term = self.check_not_child_key(term, span).map(|term| self.build().counted(term))?;
        let ty = self.type_of(term);
        if !ty.is_number() && !ty.is_decimal() {
            bail!(span => "`sum_of` adds numbers, but `{}` is of type {ty}", self.text(column));
        }
        self.blame("`sum_of`", span);
        let b = self.build();
        let (zero, so_far) = (b.constant(Value::zero(ty)), b.push(Op::Element, &[], ty));
        let next = b.checked_sum(so_far, if b.is_nullable(term) { b.or_else(term, zero) } else { term });
        self.graph.leave_loop();
        Ok(self.build().fold(index, count, Carried { previous: so_far, first: zero, next }))
    }

    /// The loop finds the number of the best child, which serves for any type that has an order.
    fn extreme_of(&mut self, row: Row, count: Wire, column: Name, better: Binary, span: Span) -> Result<Wire> {
        self.blame(if better == Binary::Lt { "`min_of`" } else { "`max_of`" }, span);
        let index = self.graph.enter_loop();
        let best = self.build().push(Op::Element, &[], Type::U64);
        let (new, old) = (self.column_at(row, index, column)?, self.column_at(row, best, column)?);
        let ty = self.type_of(new);
        if !ty.is_scalar() && ty != Type::Str {
            bail!(span => "`{}` is of type {ty}, which has no order", self.text(column));
        }
        let [candidate, so_far] = [new, old].map(|wire| Term { wire, span });
        let is_better = self.operate(better, candidate, so_far, span, Overflow::Fails)?;
        // This passes over None and NaN alike.
        let is_real = self.operate(Binary::Eq, so_far, so_far, span, Overflow::Fails)?;
        let b = self.build();
        let next = b.branch(is_real, b.branch(is_better, index, best), b.branch(b.present(new), index, best));
        self.graph.leave_loop();
        let b = self.build();
        let best = b.fold(index, count, Carried { previous: best, first: b.constant(0u64), next });
        let value = self.column_at(row, best, column)?;
        let b = self.build();
        Ok(b.branch(count, value, b.none(ty)))
    }
}
