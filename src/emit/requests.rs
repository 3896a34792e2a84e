//! From an order to a request for each of its tables.

use super::order::{Length, Order};
use super::{Format, Request, Style};
use crate::dsl::Compiled;
use crate::error::Result;

/// A request for all the wanted rows of each wanted table. There is at least one.
pub(super) fn for_tables(program: &Compiled, order: &Order) -> Result<Vec<Request>> {
    let shared = &order.request;
    let style =
        Style { name: program.sources.stem().to_owned(), is_part: order.parts.is_some(), ..shared.style.clone() };
    if shared.format == Some(Format::Sql) {
        style.dialect.check_name(&style.name, &mut foldhash::HashMap::default())?;
    }
    let cycles = match order.length {
        Length::Usual => Request::default().cycles,
        Length::Cycles(cycles) => cycles,
        Length::Open => u64::MAX,
    };
    Ok(vec![Request { cycles, style, ..shared.clone() }])
}
