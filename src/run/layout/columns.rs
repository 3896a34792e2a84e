//! Which wires a row writes, tests and checks.

use crate::diagnostics::{Diagnostic, Result, bail, cut, quoted};
use crate::dsl::{Compiled, CompiledBody, Named, Role};
use crate::ir::{Build, Effects, Graph, Wire, WriteOp};
use crate::run::options::Request;
use crate::text::without_backticks;

/// The wires that are asked for by name, as the last of the bodies sees them.
pub(crate) fn select<'a>(bodies: &[&'a CompiledBody], request: &Request) -> Result<Option<Vec<&'a Named>>> {
    request.selection.as_ref().map(|names| find_all(bodies, names)).transpose()
}

/// A hidden tile is found without its `_` too.
pub(super) fn find_all<'a>(bodies: &[&'a CompiledBody], names: &[String]) -> Result<Vec<&'a Named>> {
    let visible = || bodies.iter().flat_map(|body| &body.wires);
    // A column in backticks comes before a hidden name, and before the row's `cycle`.
    let in_turn = visible().chain(visible().filter(|named| named.is_quoted));
    let by_name: foldhash::HashMap<_, _> = in_turn.map(|named| (named.name.as_str(), named)).collect();
    let find = |name: &String| {
        let hidden_tile = || by_name.get(&*format!("_{name}")).filter(|named| named.role == Role::Tile);
        let named = by_name.get(name.as_str()).or_else(|| by_name.get(&*without_backticks(name)));
        named.or_else(hidden_tile).copied().ok_or_else(|| {
            let known = visible().map(|named| named.name.as_str());
            let place = if bodies.len() > 1 { "these rows have" } else { "the program has" };
            let list = cut(&known.clone().collect::<Vec<_>>().join(", "), 400);
            Diagnostic::new(format!("unknown output {}; {place}: {list}", quoted(name))).suggest(name, known)
        })
    };
    names.iter().map(find).collect()
}

/// A body's bindings, or if it has none its tiles, or else its elements.
pub(crate) fn default_columns(body: &CompiledBody, with_tiles: bool) -> Vec<&Named> {
    let tests: [&dyn Fn(&Named) -> bool; 3] =
        [&|named| named.is_output() && (with_tiles || named.role != Role::Tile), &Named::is_output, &|named| {
            named.role == Role::Element
        }];
    let candidates = tests.into_iter().map(|test| body.wires.iter().filter(|named| test(named)).collect::<Vec<_>>());
    candidates.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
}

/// The wire that chooses the rows, if one does.
pub(crate) fn filter<'a>(bodies: &[&'a CompiledBody], request: &Request) -> Result<Option<&'a Named>> {
    request.filter.as_ref().map(|name| Ok(find_all(bodies, std::slice::from_ref(name))?[0])).transpose()
}

pub(crate) fn condition(named: &Named, graph: &mut Graph) -> Result<Wire> {
    match Build::new(graph).condition(named.wire) {
        Some(condition) => Ok(condition),
        None => bail!(named.span => "`{}` is an ext, which is no condition", named.name),
    }
}

/// Refuses an input that is read, has no value assigned, and cannot take the cycle number. Tables have none.
pub(crate) fn check_inputs(program: &Compiled, graph: &Graph, roots: impl IntoIterator<Item = Wire>) -> Result<()> {
    if !program.tables.is_empty() {
        return Ok(());
    }
    let read = graph.reach(roots);
    for named in program.top.wires.iter().filter(|named| named.role == Role::Input && read.contains(&named.wire)) {
        let node = &graph[named.wire];
        if node.effects.contains(Effects::INPUT) && !node.ty.takes_cycle_number() {
            bail!(named.span => "the input `{}` is of type {}, so it cannot take the cycle number", named.name, node.ty);
        }
    }
    Ok(())
}

/// Refuses the columns that must not be written, and gives the write ops that run the assertions which no column is.
pub(crate) fn row_checks(columns: &[&Named], assertions: &[Wire], request: &Request) -> Result<Vec<WriteOp>> {
    columns.iter().find_map(|column| column.refusal.clone()).filter(|_| !request.is_dry).map_or(Ok(()), Err)?;
    let written: foldhash::HashSet<_> = columns.iter().map(|column| column.wire).collect();
    Ok(assertions.iter().filter(|wire| !written.contains(wire)).map(|&wire| WriteOp::Demand(wire)).collect())
}

pub(crate) fn assertions_of(bodies: &[&CompiledBody]) -> Vec<Wire> {
    bodies.iter().flat_map(|body| &body.assertions).copied().collect()
}
