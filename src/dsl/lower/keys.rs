//! The keys that tables state, and the foreign keys that follow from their look-ups.

use super::Lowerer;
use super::frame::FrameId;
use super::site::Owner;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Expr, ExprKind, KeyDecl, Name, Statement, Symbol, TableDecl};
use crate::dsl::{CompiledTable, ForeignKey, Named, TableKeys};
use crate::ir::deeper;
use crate::text::without_backticks;
use crate::value::ColumnType;
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

/// A column of another row, whose value is taken as it is.
#[derive(Clone, Copy)]
struct Source {
    table: usize,
    column: Symbol,
    /// Nothing if it is one of several rows, so that no other column is known to be of the same.
    row: Option<FrameId>,
}

/// What is noted of look-ups as they are lowered.
#[derive(Default)]
pub(super) struct References {
    /// By the row that reads, and the place of the expression.
    sources: HashMap<(FrameId, Span), Source>,
    /// The same for a row's names, once they are asked for.
    of_names: HashMap<(FrameId, Symbol), Option<Source>>,
    /// From the table that reads to the one that is read.
    follows: IndexSet<(usize, usize)>,
    /// The row of each table that is written.
    rows: HashMap<usize, FrameId>,
}

impl Lowerer<'_> {
    pub(super) fn note_follows(&mut self, table: usize) {
        if let Owner::Table(reader) = self.location.outermost().owner {
            let reader = self.tables.written.get_index_of(&reader);
            self.tables.references.follows.extend(reader.map(|reader| (reader, table)));
        }
    }

    /// Notes that the expression at `span` reads another row, and gives just this column of it, if it does.
    pub(super) fn note_look_up(&mut self, row: FrameId, column: Option<Name>, span: Span) {
        let table = self.row_at(row).table;
        // A row that reads itself or a parent needs no order beyond that of the family.
        if self.row_in(table) != Some(row) {
            self.note_follows(table);
        }
        let source = column.map(|column| Source { table, column: column.symbol, row: Some(row) });
        self.tables.references.sources.extend(source.map(|source| ((self.frame, span), source)));
    }

    /// Notes that the expression at `span` gives this column of some row.
    pub(super) fn note_choice(&mut self, table: usize, column: Name, span: Span) {
        self.tables.references.sources.insert((self.frame, span), Source { table, column: column.symbol, row: None });
    }

    /// Checks the keys of the table whose row this is. One that repeats another is left out.
    pub(super) fn stated_keys(&mut self, frame: FrameId, table: &TableDecl) -> TableKeys {
        self.tables.references.rows.insert(self.row_at(frame).table, frame);
        let (mut keys, mut seen, mut primary) = (TableKeys::default(), HashSet::default(), None);
        let mut stated: Vec<_> = table.keys.iter().collect();
        stated.sort_by_key(|key| !key.is_primary);
        for key in stated {
            if let Some(first) = key.is_primary.then(|| primary.replace(key.span)).flatten() {
                let error =
                    Diagnostic::new("a table has only one primary key").at(key.span).note("the first is", first);
                self.report(error.help("state this one as `unique (…)`, or list all the columns in one key"));
            }
            let Ok(columns) = self.recover(|this| this.key_columns(frame, key)) else { continue };
            let mut sorted = columns.clone();
            sorted.sort();
            match seen.insert(sorted) {
                true if key.is_primary => keys.primary = Some(columns),
                true => keys.unique.push(columns),
                false => {}
            }
        }
        keys
    }

    fn key_columns(&mut self, frame: FrameId, key: &KeyDecl) -> Result<Vec<String>> {
        let mut seen = HashSet::default();
        self.each(&key.columns, |this, &name| {
            let (row, text) = (&this.frames[frame], this.text(name));
            let statement = row.defined.get(&name.symbol).map(|&(number, _)| &row.items[number].statement);
            if row.poisoned.contains(&name.symbol) {
                return Err(Diagnostic::reported());
            } else if statement.is_none() && !row.given.contains_key(&name.symbol) {
                let error = this.no_column(frame, name);
                return Err(if error.advice().is_some() {
                    error
                } else {
                    error.help("a key lists columns of its table")
                });
            } else if text.starts_with('_') || matches!(statement, None | Some(Statement::Producer { .. })) {
                bail!(name.span => "`{text}` is not written, so it cannot be part of a key";
                    help "bind it to a column, as in `id := …`, and list that");
            } else if !seen.insert(name.symbol) {
                bail!(name.span => "`{text}` is in this key twice"; help "remove one of them");
            }
            Ok(this.bare(name).into_owned())
        })
    }

    /// Gives each table its foreign keys, and its place among the others.
    pub(super) fn find_foreign_keys(&mut self, tables: &mut [CompiledTable]) {
        let columns: Vec<HashMap<_, _>> =
            tables.iter().map(|table| table.columns().map(|column| (&*column.name, column)).collect()).collect();
        let found: Vec<_> = (0..tables.len()).map(|table| self.foreign_keys(table, tables, &columns)).collect();
        tables.iter_mut().zip(found).for_each(|(table, foreign)| table.keys.foreign = foreign);
        super::load_order::assign(tables, self.tables.references.follows.iter().copied());
    }

    fn foreign_keys(
        &mut self,
        table: usize,
        tables: &[CompiledTable],
        columns: &[HashMap<&str, &Named>],
    ) -> Vec<ForeignKey> {
        let (frame, written) = (self.tables.references.rows[&table], self.tables.written[table].clone());
        // For each row that is read: which of its columns are taken, and by which of the table's own.
        let mut rows = IndexMap::<_, HashMap<&str, Vec<&str>>>::new();
        for (place, &name) in written.body.iter().flat_map(|item| item.statement.names()).enumerate() {
            let Some(own) = self.written_column(&columns[table], name.symbol) else { continue };
            let mut next = self.source_of_name(frame, name.symbol);
            while let Some(source) = next {
                next = source.row.and_then(|row| self.source_of_name(row, source.column));
                let Some(other) = self.written_column(&columns[source.table], source.column) else { continue };
                if !compares_with(&own.ty, &other.ty) {
                    break;
                }
                let row = rows.entry((source.table, source.row.ok_or(place))).or_default();
                row.entry(&other.name).or_default().push(&own.name);
                // Where that column leads is then a matter for its own table's key.
                if tables[source.table].keys.stated().any(|key| key.iter().eq([&other.name])) {
                    break;
                }
            }
        }
        let mut found = IndexSet::new();
        for (&(table, _), taken) in &rows {
            for key in tables[table].keys.stated() {
                let Some(takers) = key.iter().map(|name| taken.get(&**name)).collect::<Option<Vec<_>>>() else {
                    continue;
                };
                for turn in 0..takers.iter().map(|own| own.len()).max().unwrap_or(0) {
                    let columns = takers.iter().map(|own| own[turn.min(own.len() - 1)].to_owned()).collect();
                    found.insert(ForeignKey { columns, table, key: key.clone() });
                }
            }
        }
        found.into_iter().collect()
    }

    fn written_column<'c>(&self, columns: &HashMap<&str, &'c Named>, name: Symbol) -> Option<&'c Named> {
        let spelling = &self.files.names[name];
        columns.get(&*without_backticks(spelling)).copied().filter(|_| !spelling.starts_with('_'))
    }

    fn source_of_name(&mut self, frame: FrameId, name: Symbol) -> Option<Source> {
        if let Some(&known) = self.tables.references.of_names.get(&(frame, name)) {
            return known;
        }
        let &(number, _) = self.frames[frame].defined.get(&name)?;
        let item = self.frames[frame].items[number].clone();
        let Statement::Binding { value, .. } = &item.statement else { return None };
        let source = deeper(|| self.source_of(frame, value));
        self.tables.references.of_names.insert((frame, name), source);
        source
    }

    /// The column that an expression gives whenever it is not None.
    fn source_of(&mut self, frame: FrameId, expr: &Expr) -> Option<Source> {
        match &expr.kind {
            &ExprKind::Name(name) => self.source_of_name(frame, name),
            ExprKind::Cast(value, types) if types.iter().all(|&ty| matches!(self.text(ty), "i64" | "u64")) => {
                deeper(|| self.source_of(frame, value))
            }
            ExprKind::Call(function, arguments, _) if self.is_nullable_node(*function) => {
                let is_value = |label: Name| self.text(label) == "v";
                let labelled = arguments.iter().find(|argument| argument.label.is_some_and(is_value));
                let value = labelled.or(arguments.iter().rfind(|argument| argument.label.is_none()))?;
                deeper(|| self.source_of(frame, &value.value))
            }
            ExprKind::If(arms, otherwise) => {
                let arms = arms.iter().map(|(_, arm)| arm).chain([&**otherwise]);
                let arms: Vec<_> = arms.filter(|arm| !self.is_null_in(frame, arm)).collect();
                let mut sources = arms.into_iter().map(|arm| deeper(|| self.source_of(frame, arm)));
                let first = sources.next()??;
                sources.try_fold(first, |all, source| {
                    let source = source.filter(|own| (own.table, own.column) == (all.table, all.column))?;
                    Some(Source { row: all.row.filter(|_| all.row == source.row), ..all })
                })
            }
            ExprKind::Call(..) | ExprKind::Field(..) | ExprKind::Path(_) => {
                self.tables.references.sources.get(&(frame, expr.span)).copied()
            }
            _ => None,
        }
    }

    fn is_nullable_node(&mut self, function: Name) -> bool {
        self.text(function) == "nullable"
            && matches!(self.resolve_callee(function), Ok(Some(super::call::Callee::Node(_))))
    }

    fn is_null_in(&mut self, frame: FrameId, expr: &Expr) -> bool {
        let value = if let ExprKind::Cast(value, _) = &expr.kind { value } else { expr };
        let outer = std::mem::replace(&mut self.frame, frame);
        let is_null = self.is_null(value);
        self.frame = outer;
        is_null
    }
}

/// Whether a value is still the same, to a database, once it is declared as the other type.
fn compares_with(a: &ColumnType, b: &ColumnType) -> bool {
    use ColumnType::*;
    let is_special = |ty: &ColumnType| {
        matches!(ty, F32 | Uuid | Time { .. } | Timestamp { places: 0, .. } | Timestamp { is_local: true, .. })
    };
    let (x, y) = (a.value_type(), b.value_type());
    a == b || !is_special(a) && !is_special(b) && (x == y || x.is_integer() && y.is_integer())
}
