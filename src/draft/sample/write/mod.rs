//! From the summaries of some files to a program.

mod axis;
mod body;
mod choice;
mod keys;
mod nested;
mod numbers;
mod shape;
mod texts;
mod times;

use super::COMMON;
use super::links::Links;
use super::profile::{Kind, Table};
use crate::diagnostics::quoted;
use crate::draft::text::{self, Line, ProgramText, TableText};
use body::{Body, EarlierTime};
use foldhash::HashSet;

/// The names that are taken.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn of<'a>(names: impl Iterator<Item = &'a String>) -> Names {
        Names(names.cloned().collect())
    }

    /// A new name like `name`, which starts with `_` and needs no backticks.
    fn hidden(&mut self, name: &str) -> String {
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let name = format!("_{}", if words.is_empty() { "part".to_owned() } else { words.join("_") });
        let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        names.find(|name| self.0.insert(name.clone())).expect("there is no end to them")
    }
}

struct Draft<'a> {
    tables: &'a [Table],
    links: &'a Links<'a>,
    table_names: Names,
    /// The tables of the items of lists, which follow the one that is being written.
    item_tables: Vec<TableText>,
    warnings: Vec<String>,
}

/// The name, with as many `_` after it as set it apart, if the language needs it for itself.
fn unless_reserved<'a>(name: &str, reserved: &str, others: impl Iterator<Item = &'a String>) -> String {
    let mut name = name.to_owned();
    if name == reserved {
        let others: Vec<_> = others.collect();
        while others.contains(&&name) {
            name.push('_');
        }
    }
    text::name(&name)
}

fn rare_members(count: u64) -> String {
    format!("is drafted without the members that fewer than {COMMON} rows have, which hold {count} of its values")
}

impl Draft<'_> {
    fn name_of(&self, table: usize) -> String {
        unless_reserved(&self.tables[table].name, "scale", self.tables.iter().map(|table| &table.name))
    }

    fn column_name(&self, table: usize, column: &str) -> String {
        unless_reserved(column, "cycle", self.tables[table].columns().map(|(name, _)| name))
    }

    fn header(&self, place: usize) -> String {
        let name = self.name_of(place);
        let Some(family) = &self.links.families[place] else {
            return format!("{name} rows {} * scale", text::count(axis::about(self.tables[place].rows)));
        };
        let mut size = keys::family_size(family, &self.tables[family.parent]);
        if let Some((_, key)) = family.partner {
            size = format!("min({size}, rows({}))", self.name_of(key.table));
        }
        format!("{name} per {} rows {size}", self.name_of(family.parent))
    }

    fn table(&mut self, place: usize) -> TableText {
        let (table, header) = (&self.tables[place], self.header(place));
        if table.rows < COMMON {
            self.warnings
                .push(format!("{} has fewer than {COMMON} rows, so none of its values is copied", quoted(&table.name)));
        }
        if table.unnamed_entries() > 0 {
            self.warnings.push(format!("{} {}", quoted(&table.name), rare_members(table.unnamed_entries())));
        }
        let mut body = Body::new(self, place);
        // Each key, and whether it is never None.
        let mut keys = Vec::new();
        let family = body.family();
        let within_family = |name: &str| family.map(|family| (family.column, name.to_owned()));
        let mut pair = family.and_then(|family| within_family(family.partner?.0));
        for (name, member) in table.columns() {
            let written = body.draft.column_name(place, name);
            if name == "cycle" {
                body.warn(name, format!("is named `{written}`, since `cycle` is the number of a row"));
            }
            let value = body.field(name, &member.field, table.rows);
            if let Some(values) = member.field.scalars() {
                if value.is_unique {
                    keys.push((
                        written.clone(),
                        values.distinct.total == table.rows && !value.text.starts_with("nullable"),
                    ));
                } else if value.text.starts_with("index") {
                    pair = within_family(name);
                }
                if values.kind().0 == Kind::Time && value.ty.as_deref() != Some("str") {
                    let is_date = values.time_places.is_none();
                    body.times.push((name, written.clone(), EarlierTime { values, is_date }));
                }
            }
            body.bind(&written, value);
        }
        let mut lines = body.lines;
        let name = |column: &str| self.column_name(place, column);
        keys.extend(pair.map(|(first, second)| (format!("{}, {}", name(first), name(&second)), true)));
        let primary = keys.iter().position(|&(_, is_full)| is_full);
        for (at, (columns, _)) in keys.iter().enumerate() {
            lines.push(Line::Statement(format!(
                "{} ({columns})",
                if primary == Some(at) { "primary key" } else { "unique" }
            )));
        }
        TableText { comments: Vec::new(), header, lines }
    }
}

pub(super) fn program<'a>(tables: &'a [Table], links: &'a Links<'a>, warnings: &mut Vec<String>) -> ProgramText {
    let table_names = Names::of(tables.iter().map(|table| &table.name));
    let mut draft = Draft { tables, links, table_names, item_tables: Vec::new(), warnings: Vec::new() };
    let mut program = ProgramText {
        heading: vec![format!(
            "Drafted from samples. A value is copied only if at least {COMMON} rows have it, and bounds are rounded."
        )],
        statements: vec![
            "// 1 gives about as many rows as the samples have.".to_owned(),
            "extern scale: u64 = 1".to_owned(),
        ],
        tables: Vec::new(),
    };
    for place in 0..tables.len() {
        let table = draft.table(place);
        program.tables.push(table);
        program.tables.extend(draft.item_tables.drain(..).rev());
    }
    warnings.append(&mut draft.warnings);
    program
}
