//! From an order to a request for each of its tables.

use super::order::{Length, Order};
use super::{Format, Request, Style};
use crate::dsl::{Compiled, TableRows};
use crate::error::{Diagnostic, Result, bail};

/// A request for all the wanted rows of each wanted table. There is at least one.
pub(super) fn for_tables(program: &Compiled, order: &Order) -> Result<Vec<Request>> {
    let (shared, tables) = (&order.request, wanted_tables(program, order)?);
    let request = |table: Option<usize>| {
        let name = table.map_or(program.sources.stem(), |table| &program.tables[table].name).to_owned();
        let style = Style { name, is_signed: table.is_some(), is_part: order.parts.is_some(), ..shared.style.clone() };
        let cycles = cycles(program, order, table);
        Request { table: table.map(|_| style.name.clone()), cycles, style, ..shared.clone() }
    };
    let requests = match tables.len() {
        0 => vec![request(None)],
        _ if order.length == Length::Open => bail!("a program with tables cannot run on, since its rows have an end"),
        2.. if shared.selection.is_some() || shared.filter.is_some() => {
            let names: Vec<_> = tables.iter().map(|&table| program.tables[table].name.as_str()).collect();
            let error = Diagnostic::new("choosing wires or rows needs exactly one table");
            return Err(error.help(format!("name one with --table: {}", names.join(", "))));
        }
        _ => tables.into_iter().map(Some).map(request).collect(),
    };
    let mut seen = foldhash::HashMap::default();
    for Request { style, .. } in requests.iter().filter(|_| shared.format == Some(Format::Sql)) {
        style.dialect.check_name(&style.name, &mut seen)?;
    }
    Ok(requests)
}

/// A warning for each written table that is cut short, though another written one looks up all of it.
pub(super) fn warnings(program: &Compiled, order: &Order) -> Vec<Diagnostic> {
    let tables = wanted_tables(program, order).unwrap_or_default();
    let warning = |&number: &usize| {
        let (table, written) = (&program.tables[number], cycles(program, order, Some(number)));
        let TableRows::Root(rows) = table.rows else { return None };
        let looks_up = |other: &&usize| **other != number && program.tables[**other].looks_up.contains(&number);
        let reader = &program.tables[*tables.iter().filter(|_| written < rows).find(looks_up)?].name;
        let message = format!(
            "only {written} of the {rows} rows of `{}` are written, but `{reader}` may look up the others",
            table.name
        );
        Some(Diagnostic::new(message).at(table.span).help("for a smaller data set whose keys resolve, lower `rows`"))
    };
    tables.iter().filter_map(warning).collect()
}

/// In written order, and once each. Unless it is named, a table that only serves others, having no column, is left out.
fn wanted_tables(program: &Compiled, order: &Order) -> Result<Vec<usize>> {
    let named = order.tables.iter().map(|name| program.table_named(name)).collect::<Result<Vec<_>>>()?;
    let has_columns = |&table: &usize| program.tables[table].columns().next().is_some();
    let mut wanted: Vec<_> =
        (0..program.tables.len()).filter(|table| named.is_empty() || named.contains(table)).collect();
    if named.is_empty() && wanted.iter().any(has_columns) {
        wanted.retain(has_columns);
    }
    Ok(wanted)
}

fn cycles(program: &Compiled, order: &Order, table: Option<usize>) -> u64 {
    let asked = match order.length {
        Length::Cycles(cycles) => cycles,
        Length::Usual if table.is_none() => Request::default().cycles,
        Length::Usual | Length::Open => u64::MAX,
    };
    table.map_or(asked, |table| asked.min(program.root_rows(table).saturating_sub(order.request.start)))
}
