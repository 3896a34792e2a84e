//! What a user asks a run for.

use super::control::RunControl;
use super::format::{OutputFormat, Style};
use super::parts::Parts;
use crate::value::Type;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct RunOptions {
    /// What the jobs share. Each gets its own table and cycles.
    pub request: Request,
    /// The names of the tables. With no name, all are wanted.
    pub tables: Vec<String>,
    pub length: Length,
    pub parts: Option<Parts>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Length {
    /// All the rows of a table, or ten cycles.
    #[default]
    Usual,
    Cycles(u64),
    /// No row limit: it runs until it is cancelled or its duration is over.
    Open,
}

/// The wires of a row by name, or else the outputs.
pub(crate) type Selection = Option<Vec<String>>;

/// What one job writes. Neither `threads`, `chunk` nor `warmup` changes a byte.
#[derive(Clone)]
pub(crate) struct Request {
    /// The number of the table, in a program that has tables.
    pub table: Option<usize>,
    pub selection: Selection,
    /// A wire that must hold for a row to be written.
    pub filter: Option<String>,
    /// Without one the selection is evaluated and not written, or a traversal is listed.
    pub format: Option<&'static OutputFormat>,
    pub style: Style,
    /// The wires whose values name the folders of a row, outermost first. The files leave them out.
    pub partition_by: Vec<String>,
    /// The bytes near which a file ends.
    pub file_size: Option<u64>,
    /// For merged tables: the type that their order's columns have in common, and whether any can be None.
    pub order_type: Option<(Type, bool)>,
    /// The cycles. For a table they are rows of its root.
    pub start: u64,
    pub cycles: u64,
    pub threads: usize,
    /// A cursor that is over this many partitions runs all the cycles for each in turn.
    pub fibers: Option<u64>,
    /// The most cycles in a unit of work.
    pub chunk: u64,
    /// Cycles that are evaluated first, unwritten and untimed.
    pub warmup: u64,
    /// Whether it is only reported on and never run, so that its externs need no values.
    pub is_dry: bool,
    pub control: Arc<RunControl>,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            table: None,
            selection: None,
            filter: None,
            format: None,
            style: Style::default(),
            partition_by: Vec::new(),
            file_size: None,
            order_type: None,
            start: 0,
            cycles: 10,
            threads: usize::MAX,
            fibers: None,
            chunk: u64::MAX,
            warmup: 0,
            is_dry: false,
            control: Default::default(),
        }
    }
}

impl Request {
    /// Whether its rows decide which files there are.
    pub fn is_split(&self) -> bool {
        !self.partition_by.is_empty() || self.file_size.is_some()
    }

    /// The request for one part of this one.
    pub fn part(&self, parts: Parts, part: u64) -> Request {
        let share = parts.share(part, self.cycles);
        Request { start: self.start.wrapping_add(share.start), cycles: share.end - share.start, ..self.clone() }
    }
}
