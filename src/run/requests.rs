//! From the options of a run to a request for each of its tables.

use super::format::{SQL, Style};
use super::options::{Length, Request, RunOptions};
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::dsl::{Compiled, TableRows};

/// A request for all the wanted rows of each wanted table. There is at least one.
pub(super) fn for_tables(program: &Compiled, options: &RunOptions) -> Result<Vec<Request>> {
    if let Some(parts) = options.parts {
        if !program.top.traversals.is_empty() {
            bail!("a program with traversals cannot be cut into parts, since its rows are not counted ahead");
        }
        parts.check()?;
    }
    let shared = &options.request;
    let tables = wanted_tables(program, options)?;
    let request = |table: Option<usize>| {
        let style = Style { is_part: options.parts.is_some(), ..shared.style.clone() };
        Request { table, cycles: cycles(program, options, table), style, ..shared.clone() }
    };
    let requests = match tables.len() {
        0 => vec![request(None)],
        _ if options.length == Length::Open => bail!("a program with tables cannot run on, since its rows have an end"),
        2.. if shared.selection.is_some() || shared.filter.is_some() => {
            let names: Vec<_> = tables.iter().map(|&table| program.tables[table].name.as_str()).collect();
            let error = Diagnostic::new("choosing wires or rows needs exactly one table");
            return Err(error.help(format!("name one with --table: {}", names.join(", "))));
        }
        _ => tables.into_iter().map(Some).map(request).collect(),
    };
    let mut seen = foldhash::HashMap::default();
    for request in requests.iter().filter(|_| shared.format == Some(&SQL)) {
        shared.style.dialect.check_name(program.name_of(request.table), &mut seen)?;
    }
    Ok(requests)
}

/// Refuses a table that is cut short, though another one that has rows in the run may look up any row of it.
pub(super) fn check_look_ups<'r>(program: &Compiled, requests: impl Iterator<Item = &'r Request>) -> Result<()> {
    let written = requests.filter(|request| request.format.is_some());
    let written: Vec<_> = written.filter_map(|request| Some((request.table?, request.cycles))).collect();
    for &(number, cycles) in &written {
        let table = &program.tables[number];
        let TableRows::Root(rows) = table.rows else { continue };
        let mut others = written.iter().filter(|&&(other, count)| cycles < rows && other != number && count > 0);
        if let Some(&(reader, _)) = others.find(|&&(other, _)| program.tables[other].looks_up.contains(&number)) {
            let (name, reader) = (&table.name, &program.tables[reader].name);
            let message = format!(
                "only {cycles} of the {rows} rows of `{name}` would be written, but `{reader}` looks up any of them"
            );
            return Err(Diagnostic::new(message).at(table.span).help(how_to_scale(program)));
        }
    }
    Ok(())
}

fn how_to_scale(program: &Compiled) -> String {
    let externs = program.graph.inputs.iter().filter(|input| input.ty.is_number() && !input.name.is_empty());
    let externs: Vec<_> = externs.map(|input| format!("`{}`", input.name)).collect();
    let way = match externs.is_empty() {
        true => "lower each `rows`, or compute them from an `extern scale: u64 = 1` and assign that".to_owned(),
        false => format!("lower each `rows`, or assign an extern that they read; it has {}", externs.join(", ")),
    };
    format!("for fewer rows whose keys resolve, leave out --cycles and --start, and scale the program: {way}")
}

/// In written order, and once each. Unless it is named, a table that only serves others, having no column, is left out.
fn wanted_tables(program: &Compiled, options: &RunOptions) -> Result<Vec<usize>> {
    let named = options.tables.iter().map(|name| program.table_named(name)).collect::<Result<Vec<_>>>()?;
    let has_columns = |&table: &usize| program.tables[table].columns().next().is_some();
    let mut wanted: Vec<_> =
        (0..program.tables.len()).filter(|table| named.is_empty() || named.contains(table)).collect();
    if named.is_empty() && wanted.iter().any(has_columns) {
        wanted.retain(has_columns);
    }
    Ok(wanted)
}

fn cycles(program: &Compiled, options: &RunOptions, table: Option<usize>) -> u64 {
    let asked = match options.length {
        Length::Cycles(cycles) => cycles,
        Length::Usual if table.is_none() => Request::default().cycles,
        Length::Usual | Length::Open => u64::MAX,
    };
    table.map_or(asked, |table| asked.min(program.root_rows(table).saturating_sub(options.request.start)))
}
