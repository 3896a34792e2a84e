//! Reading other rows: `PARENT.x`, `T[k].x`, `T[k].C[j].x`, and the functions that take a table.

use super::Lowerer;
use super::frame::{FrameId, Resolution};
use super::table::Row;
use super::totals::TOTALS;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Argument, Expr, ExprKind, Name};
use crate::ir::{Effects, Wire};
use crate::value::Type;

pub(super) const TABLE_FUNCTIONS: [&str; 7] = ["rows", "sum_of", "min_of", "max_of", "last_of", "prev", "row_number"];

/// A name of a path, and the number of a row if one follows it.
type Step<'e> = (Name, Option<&'e Expr>);

/// A row that a path names by its number, which must be checked before anything in it is read.
struct Numbered {
    rows: Row,
    /// An error if its expression was wrong. The path is followed all the same, to find further mistakes.
    number: Result<Wire>,
    count: Wire,
}

fn steps(expr: &Expr) -> Vec<Step<'_>> {
    match &expr.kind {
        &ExprKind::Name(symbol) => vec![(Name { symbol, span: expr.span }, None)],
        ExprKind::Field(first, rest) => [first].into_iter().chain(rest).map(|&name| (name, None)).collect(),
        ExprKind::Path(steps) => steps.iter().map(|(name, row)| (*name, row.as_ref())).collect(),
        _ => Vec::new(),
    }
}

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

    pub(super) fn present_row(&self) -> Option<FrameId> {
        self.visible_frames().find_map(|frame| self.frames[frame].row)
    }

    /// The frame of the current row, or of its ancestor, that belongs to `table`.
    pub(super) fn row_in(&self, table: usize) -> Option<FrameId> {
        std::iter::successors(self.present_row(), |&frame| self.row_of(frame)?.parent)
            .find(|&frame| self.row_of(frame).is_some_and(|row| row.table == table))
    }

    /// The rows that a table's name stands for: its children of the row `above`, or at the start of a path, all of a
    /// root table or the children of a current row.
    fn rows_named(&self, above: Option<FrameId>, name: Name) -> Result<Row> {
        let table = self.visible_table(name)?;
        let child = self.text(name);
        if let Some(above) = above {
            let parent = self.row_at(above).table;
            if self.tables.parents[table] != Some(parent) {
                bail!(name.span => "`{child}` is no child table of `{}`", self.table_name(parent));
            }
            return Ok(Row { table, parent: Some(above) });
        }
        let Some(parent) = self.tables.parents[table] else { return Ok(Row { table, parent: None }) };
        let above = self.table_name(parent);
        let error = || {
            Diagnostic::new(format!("`{child}` has rows only for a row of `{above}`, and there is none here"))
                .at(name.span)
                .help(format!("say which, as in `{above}[k].{child}`"))
        };
        Ok(Row { table, parent: Some(self.row_in(parent).ok_or_else(error)?) })
    }

    /// The row that a path leads to, or nothing if it is empty. `next` is the name after it.
    fn follow(&mut self, path: &[Step<'_>], next: Name, numbered: &mut Vec<Numbered>) -> Result<Option<FrameId>> {
        let mut above = None;
        for &(name, key) in path {
            above = Some(match key {
                Some(key) => self.numbered_row(above, name, key, numbered)?,
                None => self.ancestor(above, name, next)?,
            });
        }
        Ok(above)
    }

    /// The row that a table's name stands for without a number.
    fn ancestor(&self, above: Option<FrameId>, name: Name, next: Name) -> Result<FrameId> {
        if above.is_some() && !self.sees_table(name) {
            bail!(name.span.to(next.span) => "a column has no fields");
        }
        let table = self.visible_table(name)?;
        self.row_in(table).filter(|_| above.is_none()).ok_or_else(|| {
            let (text, column) = (self.text(name), self.text(next));
            let error = Diagnostic::new(format!("`{text}` is no parent here, so it is not clear which row is meant"));
            let sums = self.tables.parents[table].map_or(String::new(), |_| format!(", or `sum_of({text}.{column})`"));
            error.at(name.span.to(next.span)).help(format!("write `{text}[k].{column}`{sums}"))
        })
    }

    fn numbered_row(
        &mut self,
        above: Option<FrameId>,
        table: Name,
        key: &Expr,
        numbered: &mut Vec<Numbered>,
    ) -> Result<FrameId> {
        let rows = self.recover(|this| this.rows_named(above, table));
        let name = self.text(table).to_owned();
        let number = self.recover(|this| {
            let number = this.expression(key)?;
            this.wire_argument(format_args!("a row number of `{name}`"), number, Type::U64, key.span)
        });
        let rows = rows?;
        let count = self.row_count(rows)?;
        // Any row serves to check the column.
        let any = number.clone().unwrap_or_else(|_| self.hidden_input(Type::U64, None));
        numbered.push(Numbered { rows, number, count });
        self.row_within(rows, any, count)
    }

    /// The frame of the row that has this number, or of the last of `count` if there is none such.
    pub(super) fn row_within(&mut self, rows: Row, number: Wire, count: Wire) -> Result<FrameId> {
        if let Some(&frame) = self.tables.cache.frames.get(&(rows, number)) {
            return Ok(frame);
        }
        let b = self.build();
        // A look-up's check comes first, so there this only tells the optimiser the range.
        let within = b.min(if b.is_nullable(number) { b.or_else(number, count) } else { number }, b.sub(count, 1));
        let frame = self.open_row(rows, within)?;
        self.tables.cache.frames.insert((rows, number), frame);
        self.note_resumable(frame, number, count);
        Ok(frame)
    }

    /// A value from the end of a path, after the checks on its way.
    fn checked(&mut self, numbered: Vec<Numbered>, mut value: Wire, span: Span) -> Result<Wire> {
        for Numbered { rows, number, count } in numbered.into_iter().rev() {
            let number = number?;
            self.blame(format!("the look-up in `{}`", self.table_name(rows.table)), span);
            let b = self.build();
            let check = b.require_row(number, count);
            value = b.unless_none(&[number], b.after(check, value));
            self.tables.look_ups.extend(rows.parent.is_none().then_some((check, rows.table)));
        }
        Ok(value)
    }

    /// A column of another row.
    pub(super) fn column(&mut self, frame: FrameId, name: Name) -> Result<Wire> {
        let table = self.row_at(frame).table;
        let outer = std::mem::replace(&mut self.frame, frame);
        let own = &self.frames[frame];
        if !own.given.contains_key(&name.symbol)
            && !own.poisoned.contains(&name.symbol)
            && !matches!(self.resolve_name(name.symbol), Some(Resolution::Statement(at, ..)) if at == frame)
        {
            return Err(self.no_column(frame, name));
        }
        let wire = self.wire_named(name)?;
        self.frame = outer;
        if self.graph[wire].effects.contains(Effects::NONDETERMINISTIC) {
            bail!(name.span => "`{}.{}` is not deterministic, so another row cannot read it", self.table_name(table), self.text(name));
        }
        Ok(wire)
    }

    pub(super) fn no_column(&self, frame: FrameId, name: Name) -> Diagnostic {
        let table = self.table_name(self.row_at(frame).table);
        let error = Diagnostic::new(format!("`{table}` has no column `{}`", self.text(name)));
        self.suggest(error.at(name.span), name, self.texts(self.frames[frame].defined.keys()))
    }

    /// A path that ends in a column.
    pub(super) fn look_up(&mut self, expr: &Expr) -> Result<Wire> {
        let (mut path, mut numbered) = (steps(expr), Vec::new());
        let (column, _) = path.pop().expect("a path has two names");
        let frame = self.follow(&path, column, &mut numbered)?.expect("a path has two names");
        let value = self.column(frame, column)?;
        self.checked(numbered, value, expr.span)
    }

    /// Lowers the call if it is of one of the `TABLE_FUNCTIONS`.
    pub(super) fn table_call(&mut self, function: Name, arguments: &[Argument], span: Span) -> Result<Option<Wire>> {
        let Some(word) = TABLE_FUNCTIONS.into_iter().find(|&word| word == self.text(function)) else { return Ok(None) };
        if matches!(word, "prev" | "row_number") {
            // Their arguments name no table, so a module of the same name comes first.
            return match self.resolve_callee(function) {
                Ok(None) if word == "prev" => self.prev(arguments, span).map(Some),
                Ok(None) => self.row_number(arguments, span).map(Some),
                _ => Ok(None),
            };
        }
        let [Argument { value, label: None }] = arguments else { return Ok(None) };
        let mut path = steps(value);
        let is_path = matches!(value.kind, ExprKind::Path(_));
        let column = path.pop_if(|_| word != "rows").map(|(column, _)| column);
        let names_table = |&(first, _): &Step<'_>| {
            is_path || self.sees_table(first) || word == "rows" && self.tables.written.contains_key(&first.symbol)
        };
        let Some(&(table, None)) = path.last().filter(|_| names_table(&path[0])) else { return Ok(None) };
        let mut numbered = Vec::new();
        let above = self.follow(&path[..path.len() - 1], table, &mut numbered)?;
        let rows = self.rows_named(above, table)?;
        self.trace_rows(table.symbol);
        let value = match column.zip(TOTALS.into_iter().find(|&(name, _)| name == word)) {
            None => self.row_count(rows)?,
            Some(_) if rows.parent.is_none() => {
                bail!(span => "`{word}` goes over a row's children, but `{}` is a root table", self.text(table))
            }
            Some((column, (_, total))) => self.total(total, &format!("`{word}`"), rows, column, span)?,
        };
        self.checked(numbered, value, span).map(Some)
    }
}
