//! From the options of a run to a request for each of its tables.

use super::format::{SQL, Style, TEXT};
use super::layout::select;
use super::options::{Length, Request, RunOptions};
use super::split::{check_split, partitions_of};
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::dsl::{Compiled, RowOrder, TableRows};
use crate::value::Type;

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
    check_compression(shared)?;
    if shared.style.data_only && shared.format != Some(&SQL) {
        bail!("--data-only is only for SQL"; help "write a file whose name ends in `.sql`");
    }
    check_split(program, options, &tables)?;
    let request = |table: Option<usize>| {
        let style = Style { is_part: options.parts.is_some() || shared.is_split(), ..shared.style.clone() };
        let partition_by = partitions_of(program, table.filter(|_| tables.len() > 1), &shared.partition_by);
        Request { table, cycles: cycles(program, options, table), style, partition_by, ..shared.clone() }
    };
    let is_merged = can_merge(program, shared, &tables);
    check_live(program, options, &tables, is_merged)?;
    let requests = match tables.len() {
        0 => vec![request(None)],
        2.. if shared.selection.is_some() && shared.format != Some(&TEXT) || shared.filter.is_some() => {
            let names: Vec<_> = tables.iter().map(|&table| program.tables[table].name.as_str()).collect();
            let error = Diagnostic::new("choosing wires or rows needs exactly one table");
            return Err(error.help(format!("name one with --table: {}", names.join(", "))));
        }
        _ => tables.iter().copied().map(Some).map(request).collect(),
    };
    let mut seen = foldhash::HashMap::default();
    for request in requests.iter().filter(|_| shared.format == Some(&SQL)) {
        let (dialect, table) = (shared.style.dialect, request.table.map(|table| &program.tables[table]));
        let name = program.name_of(request.table);
        let parts =
            table.map_or(vec![name], |table| table.schema.as_deref().into_iter().chain([table.own_name()]).collect());
        let checked = parts.into_iter().try_for_each(|part| dialect.check_spelling(part));
        let checked = checked.and_then(|()| dialect.check_distinct(name, &mut seen));
        checked.map_err(|error| if let Some(table) = table { error.at(table.span) } else { error })?;
    }
    Ok(requests)
}

fn check_compression(request: &Request) -> Result<()> {
    if request.style.compression.is_none() || request.format.is_some_and(|format| format.name == "parquet") {
        return Ok(());
    }
    let help = "to compress text, end the name of its file or folder in `.gz` or `.zst`, as in `rows.csv.zst`";
    Err(Diagnostic::new("--compression is only for Parquet").help(help))
}

/// Whether the rows of these tables can share one stream, in their common order.
pub(super) fn can_merge(program: &Compiled, request: &Request, tables: &[usize]) -> bool {
    let are_ordered = tables.iter().all(|&table| program.tables[table].order.is_some());
    tables.len() > 1 && are_ordered && request.format.is_some_and(|format| format.merges_tables)
}

/// The type in which the rows of some ordered tables are compared, and whether any can be None.
pub(super) fn common_order(program: &Compiled, requests: &[Request]) -> Result<(Type, bool)> {
    let orders: Vec<_> = requests.iter().filter_map(|request| program.tables[request.table?].order.as_ref()).collect();
    let node = |order: &RowOrder| &program.graph[order.column];
    let common = orders.iter().try_fold(node(orders[0]).ty, |so_far, order| {
        let ty = node(order).ty;
        let common = match (so_far, ty) {
            (Type::Date, time) | (time, Type::Date) if time.is_time() => Some(time),
            _ if so_far.is_time() != ty.is_time() || so_far.is_duration() != ty.is_duration() => None,
            // Any other number would be rounded.
            (Type::F64, other) | (other, Type::F64) if other != Type::F64 => None,
            _ => so_far.common_with(ty),
        };
        common.ok_or_else(|| {
            let error =
                Diagnostic::new(format!("rows that are ordered by a {ty} cannot go among those ordered by a {so_far}"));
            error.at(order.span).help("order all by the same type, or name a folder with --out")
        })
    })?;
    Ok((common, orders.iter().any(|order| node(order).nullable)))
}

/// Refuses a run without an end, or at a speed, that cannot be what was meant.
fn check_live(program: &Compiled, options: &RunOptions, tables: &[usize], is_merged: bool) -> Result<()> {
    let (is_open, has_speed) = (options.length == Length::Open, options.request.control.speed.is_some());
    if has_speed && tables.is_empty() {
        let error = Diagnostic::new("--speed needs a table whose rows are in the order of their time");
        return Err(error.help("write `table NAME rows … order by COLUMN { … }`, or set the rows a second with --rate"));
    } else if tables.len() > 1 && !is_merged && (is_open || has_speed) {
        return Err(not_one_stream(program, tables));
    }
    for &table in tables {
        let (root, own) = (program.lineage(table)[0], &program.tables[table]);
        let Some(RowOrder { name, span, column, floors }) = &own.order else {
            if has_speed {
                let error =
                    Diagnostic::new(format!("--speed needs the rows of `{}` in the order of their time", own.name));
                return Err(error.at(own.span).help("add `order by COLUMN` before its `{`"));
            }
            continue;
        };
        let node = &program.graph[*column];
        if has_speed && (!node.ty.is_time() || node.nullable) {
            let error =
                Diagnostic::new(format!("--speed needs a time in every row, which `{name}` does not have")).at(*span);
            return Err(error.help("order by a timestamp that is never None, such as `start + index * 1s`"));
        } else if is_open && floors[0].is_none() {
            let root = &root.name;
            let message =
                format!("`{root}` would run on past its count, and any later row could come first by `{name}`");
            return Err(Diagnostic::new(message).at(*span).help(format!(
                "have `{name}` start from a time that rises with the rows of `{root}`, such as `arrival(cycle, …)`; \
                 or raise the `rows` that are to last, and leave out --forever and --duration"
            )));
        }
    }
    Ok(())
}

pub(super) fn not_one_stream(program: &Compiled, tables: &[usize]) -> Diagnostic {
    let names: Vec<_> = tables.iter().map(|&table| program.tables[table].name.as_str()).collect();
    Diagnostic::new(
        "--forever, --duration and --speed need one stream, but these tables would be written one after another",
    )
    .help(format!(
        "name one with --table: {}; or give each an `order by`, and write them together as jsonl or as a tile",
        names.join(", ")
    ))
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

/// In written order, and once each. Unless it is named, a table that only serves others, having no column, is left out,
/// and so is one that lacks the wanted tile.
fn wanted_tables(program: &Compiled, options: &RunOptions) -> Result<Vec<usize>> {
    let named = options.tables.iter().map(|name| program.table_named(name)).collect::<Result<Vec<_>>>()?;
    let has_columns = |&table: &usize| program.tables[table].columns().next().is_some();
    let mut wanted: Vec<_> =
        (0..program.tables.len()).filter(|table| named.is_empty() || named.contains(table)).collect();
    let has_tile = |&table: &usize| {
        options.request.format == Some(&TEXT) && select(&[&program.tables[table].body], &options.request).is_ok()
    };
    if named.is_empty() && options.request.selection.is_some() && wanted.iter().any(has_tile) {
        wanted.retain(has_tile);
    } else if named.is_empty() && wanted.iter().any(has_columns) {
        wanted.retain(has_columns);
    }
    Ok(wanted)
}

fn cycles(program: &Compiled, options: &RunOptions, table: Option<usize>) -> u64 {
    let asked = match options.length {
        Length::Cycles(cycles) => cycles,
        Length::Usual if table.is_none() => Request::default().cycles,
        Length::Usual => u64::MAX,
        Length::Open => return u64::MAX - table.map_or(0, |_| options.request.start),
    };
    table.map_or(asked, |table| asked.min(program.root_rows(table).saturating_sub(options.request.start)))
}
