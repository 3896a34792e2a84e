//! Reading other rows: `PARENT.x`, `T[k].x`, `T[k].C[j].x`, and the functions that take a table.

use super::Lowerer;
use super::frame::{FrameId, Resolution};
use super::nested::Step;
use super::table::Row;
use super::totals::TOTALS;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Argument, Expr, ExprKind, Name};
use crate::ir::{Effects, Wire};
use crate::value::Type;

/// The functions that are forms of the language, since they take a table, a column's name or labels of their own.
pub(super) const FORMS: [&str; 11] =
    ["rows", "sum_of", "min_of", "max_of", "last_of", "list_of", "map_of", "join_of", "prev", "row_number", "record"];

/// A row that a path names by its number, which must be checked before anything in it is read.
struct Numbered {
    rows: Row,
    /// An error if its expression was wrong. The path is followed all the same, to find further mistakes.
    number: Result<Wire>,
    count: Wire,
}

fn written_steps(expr: &Expr) -> Vec<Step<'_>> {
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

    /// The names of a path, in which a table with its schema is one. As any table, it is meant before `.` or `[`, and at
    /// the end too if the path `may_end` in one.
    fn steps<'e>(&mut self, expr: &'e Expr, may_end: bool) -> Vec<Step<'e>> {
        let (mut path, mut place) = (written_steps(expr), 0);
        while let [(schema, index), (own, row), ref rest @ ..] = path[place..] {
            if index.is_none() && self.tables.schemas.contains(&schema.symbol) {
                let table = self.files.names.qualified(schema, own);
                let is_known = self.sees_table(table) || self.frames[0].poisoned.contains(&table.symbol);
                let is_only_schema =
                    place == 0 && !self.sees_table(schema) && self.resolve_name(schema.symbol).is_none();
                if is_only_schema || is_known && (may_end || row.is_some() || !rest.is_empty()) {
                    path.splice(place..place + 2, [(table, row)]);
                }
            }
            if !self.sees_table(path[place].0) {
                break;
            }
            place += 1;
        }
        path
    }

    /// Whether names with dots between them start with that of a table.
    pub(super) fn names_table(&mut self, expr: &Expr) -> bool {
        let (written, first) = (written_steps(expr)[0].0, self.steps(expr, false)[0].0);
        self.sees_table(first) || first.symbol != written.symbol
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

    /// How many names at the start of a path are those of tables. A column may have a child table's name, and the table
    /// is then meant before `.` or `[`, and at the end of the path too if it `may_end` in one.
    fn tables_in(&self, path: &[Step<'_>], may_end: bool) -> usize {
        let is_table = |&(place, &(name, index)): &(usize, &Step<'_>)| {
            let is_followed = may_end || index.is_some() || place + 1 < path.len();
            place == 0 || is_followed && self.sees_table(name)
        };
        path.iter().enumerate().take_while(is_table).count()
    }

    /// Names with fields and indices: a column of another row, or a part of a value.
    pub(super) fn path(&mut self, expr: &Expr) -> Result<Wire> {
        let path = self.steps(expr, false);
        let first = path[0].0;
        let is_value = !self.sees_table(first) && self.resolve_name(first.symbol).is_some();
        if is_value || self.tables.is_empty() {
            return self.wire_named(first).and_then(|value| self.follow_parts(value, &path));
        }
        let (tables, column) = path.split_at(self.tables_in(&path, false));
        let Some(&(name, _)) = column.first() else {
            let table = self.visible_table(tables[tables.len() - 1].0)?;
            bail!(expr.span => "this is a row of `{}`, which is no value", self.table_name(table);
                help "add `.` and the name of a column; a list with the name of a table needs another to be indexed");
        };
        let mut numbered = Vec::new();
        let frame = self.follow(tables, name, &mut numbered)?.expect("a path starts with a table");
        let value = self.column(frame, name)?;
        self.note_look_up(frame, matches!(column, [(_, None)]).then_some(name), expr.span);
        let value = self.follow_parts(value, column)?;
        self.checked(numbered, value, expr.span)
    }

    /// Lowers the call if it is of one of the `FORMS`.
    pub(super) fn form(&mut self, function: Name, arguments: &[Argument], span: Span) -> Result<Option<Wire>> {
        let Some(word) = FORMS.into_iter().find(|&word| word == self.text(function)) else { return Ok(None) };
        if matches!(word, "prev" | "row_number" | "record") {
            // Their arguments name no table, so a module of the same name comes first.
            return match (self.resolve_callee(function), word) {
                (Ok(None), "prev") => self.prev(arguments, span).map(Some),
                (Ok(None), "record") => self.record(arguments, span).map(Some),
                (Ok(None), _) => self.row_number(arguments, span).map(Some),
                _ => Ok(None),
            };
        }
        let count = if matches!(word, "map_of" | "join_of") { 2 } else { 1 };
        if arguments.len() != count || arguments.iter().any(|argument| argument.label.is_some()) {
            return Ok(None);
        }
        let (value, last) = (&arguments[0].value, &arguments[count - 1].value);
        let may_end = matches!(word, "rows" | "list_of");
        let path = self.steps(value, may_end);
        let Some(&(first, _)) = path.first() else { return Ok(None) };
        let has_schema = first.symbol != written_steps(value)[0].0.symbol;
        let is_path =
            (has_schema || matches!(value.kind, ExprKind::Path(_))) && self.resolve_name(first.symbol).is_none();
        if !is_path && !self.sees_table(first) && (word != "rows" || !self.tables.written.contains_key(&first.symbol)) {
            return Ok(None);
        }
        // Only the last table has no row chosen, unless those before it are ancestors.
        let known = if word == "rows" { path.len() } else { self.tables_in(&path, word == "list_of") };
        let is_child = |end: usize| self.table_named(path[end - 1].0).ok().and_then(|table| self.tables.parents[table]);
        let is_below = |&end: &usize| end == 1 || is_child(end) == self.table_named(path[end - 2].0).ok();
        let (tables, column) = path.split_at((1..=known).rfind(is_below).filter(|_| word != "rows").unwrap_or(known));
        let (&(table, index), above) = tables.split_last().expect("a path starts with a table");
        if index.is_some() || column.is_empty() && !matches!(word, "rows" | "list_of") {
            return Ok(None);
        }
        let mut numbered = Vec::new();
        let above = self.follow(above, table, &mut numbered)?;
        let rows = self.rows_named(above, table)?;
        self.trace_rows(table.symbol);
        match (word, column) {
            ("rows", _) if rows.parent.is_none() => self.note_follows(rows.table),
            ("min_of" | "max_of" | "last_of", &[(name, None)]) => self.note_choice(rows.table, name, span),
            _ => {}
        }
        let value = match word {
            "rows" => self.row_count(rows)?,
            "list_of" => self.over_family(rows, span, |this| this.list_of(rows, column, span))?,
            "join_of" => self.join_of(rows, column, last, span)?,
            "map_of" => {
                let other = self.steps(last, false);
                let text =
                    |path: &[Step<'_>]| self.files.sources.text(path[0].0.span.to(path[tables.len() - 1].0.span));
                if other.len() <= tables.len() || text(&other) != text(&path) {
                    bail!(last.span => "the keys and the values of a map are columns of the same rows";
                        help "write `{}.column` here too", text(&path));
                }
                self.over_family(rows, span, |this| this.map_of(rows, [column, &other[tables.len()..]], span))?
            }
            _ => {
                let (_, total) = TOTALS.into_iter().find(|&(name, _)| name == word).expect("the rest are totals");
                self.total(total, &format!("`{word}`"), rows, column, span)?
            }
        };
        self.checked(numbered, value, span).map(Some)
    }
}
