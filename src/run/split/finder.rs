//! The first pass, which finds the partitions and the rows of each.

use super::hive::folder_name;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::Named;
use crate::encode::{Buffer, Cells, Encoder};
use crate::engines::{Failure, KeyColumn, Settings};
use crate::ir::{BUFFER_BYTES, Build, Graph, Input, WriteOp, push_text};
use crate::run::keys::{Batch, Extent, KeyList, KeySource, KeyStore, Lineage, Naming};
use crate::run::report::{Report, Stop};
use crate::run::schedule::{ChunkEncoder, Schedule, ScheduledRows};
use crate::text::Escape;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Each holds a block of keys in memory. Readers are slow long before this.
const MOST_PARTITIONS: usize = 10_000;
const CHUNK_ROWS: usize = 1 << 14;

/// The stream that writes, for each row, a line with the values that name its folders, and its keys as cells.
pub(crate) struct Finder {
    rows: ScheduledRows<'static>,
    wires: Vec<Named>,
    is_scalar: Vec<bool>,
    naming: Naming,
}

pub(super) struct Partition {
    /// Its path within the table's folder.
    pub folder: PathBuf,
    pub keys: Arc<KeyList>,
}

pub(crate) struct Found {
    pub(super) store: Arc<KeyStore>,
    /// In the order of their first rows. Rows that are not partitioned have one, even if there are none.
    pub(super) partitions: Vec<Partition>,
    pub report: Report,
}

impl Found {
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.partitions.iter().map(|partition| partition.folder.as_path())
    }
}

impl Finder {
    pub fn new(
        mut graph: Graph,
        wires: Vec<Named>,
        lineage: &Lineage,
        extent: Extent,
        settings: Settings,
        schedule: Schedule,
    ) -> Finder {
        let mut writes = Vec::new();
        // The line is the items of a JSON array: each value's text as a string, or null.
        for (place, named) in wires.iter().enumerate() {
            let value = graph.as_written(named.wire, &named.ty);
            let escape = if graph[value].ty.is_scalar() { Escape::None } else { Escape::Json };
            push_text(&mut writes, if place > 0 { "," } else { "" });
            let encoder = Encoder { escape, quotes: ["\""; 2], null: "null", ..Encoder::default() };
            writes.push(WriteOp::Hole(value, encoder));
        }
        push_text(&mut writes, "\n");
        let types = lineage.key_types();
        for (column, &ty) in types.iter().enumerate() {
            writes.push(WriteOp::Cell { column, value: graph.add_input(Input::typed_key(column, ty)) });
        }
        let row = Build::new(&mut graph).render(writes);
        let source = KeySource::new(&mut graph, row, lineage, extent, settings);
        // Progress is that of the files.
        let rows = ScheduledRows::of(source, Schedule { control: Arc::new(schedule.control.aside()), ..schedule });
        let is_scalar = types.iter().map(|ty| ty.is_scalar()).collect();
        Finder { rows, wires, is_scalar, naming: lineage.naming.clone() }
    }

    /// Goes through all the rows. Keys that do not fit in memory wait in `folder`.
    pub fn find(&self, folder: &Path) -> Result<Found, Stop> {
        let store = KeyStore::new(self.is_scalar.clone(), folder);
        let mut sorter = Sorter { finder: self, store, numbers: Default::default(), lists: Vec::new() };
        if self.wires.is_empty() {
            sorter.open(b"").map_err(Stop::Failed)?;
        }
        let mut failure = None;
        let outcome = self.rows.encode(|_| KeyEncoder { is_scalar: &self.is_scalar }, &mut |chunk| {
            sorter.take(chunk).map_err(|stop| {
                failure = Some(stop);
                io::ErrorKind::Other.into()
            })
        });
        let report = outcome.map_err(|stop| failure.unwrap_or(stop))?;
        let Sorter { mut store, lists, .. } = sorter;
        let complete =
            |(folder, mut keys)| store.end_block(&mut keys).map(|()| Partition { folder, keys: Arc::new(keys) });
        let partitions = lists.into_iter().map(complete).collect::<io::Result<_>>()?;
        Ok(Found { store: Arc::new(store), partitions, report: Report { rows: 0, ..report } })
    }
}

/// Puts each row in the list of its line.
struct Sorter<'a> {
    finder: &'a Finder,
    store: KeyStore,
    numbers: foldhash::HashMap<Box<[u8]>, usize>,
    lists: Vec<(PathBuf, KeyList)>,
}

impl Sorter<'_> {
    fn take(&mut self, Chunk { lines, keys }: &Chunk) -> Result<(), Stop> {
        let (lines, mut start) = (lines.as_bytes(), 0);
        for (row, end) in memchr::memchr_iter(b'\n', lines).enumerate() {
            let line = &lines[std::mem::replace(&mut start, end + 1)..end];
            let number = match self.numbers.get(line) {
                Some(&number) => number,
                None => self.open(line).map_err(|cause| {
                    Stop::Failed(self.finder.naming.locate(Failure { row: row as u64, cause }, keys.keys()))
                })?,
            };
            self.store.push(&mut self.lists[number].1, keys, row)?;
        }
        self.store.check_kept().map_err(Stop::Failed)
    }

    /// Starts the partition of a line, and gives its number.
    #[cold]
    fn open(&mut self, line: &[u8]) -> Result<usize> {
        let wires = &self.finder.wires;
        if self.lists.len() == MOST_PARTITIONS {
            let error = Diagnostic::new(format!("the rows fall into more than {MOST_PARTITIONS} partitions"));
            let help = "partition by fewer columns or by coarser ones, such as a month, or a key modulo 100";
            return Err(error.at(wires[wires.len() - 1].span).help(help));
        }
        let values: Vec<Option<String>> = serde_json::from_slice(&[b"[", line, b"]"].concat()).expect("it is JSON");
        let name = |(wire, value): (&Named, &Option<String>)| {
            folder_name(&wire.name, value.as_deref()).map_err(|error| error.at(wire.span))
        };
        let folder = wires.iter().zip(&values).map(name).collect::<Result<_>>()?;
        self.numbers.insert(line.into(), self.lists.len());
        self.lists.push((folder, KeyList::default()));
        Ok(self.lists.len() - 1)
    }
}

struct Chunk {
    lines: String,
    keys: Batch,
}

#[derive(Clone)]
struct KeyEncoder<'a> {
    is_scalar: &'a [bool],
}

impl ChunkEncoder for KeyEncoder<'_> {
    type Chunk = Chunk;
    const CREDIT_BYTES: usize = 4 * BUFFER_BYTES;

    fn fixed_unit(&self) -> Option<u64> {
        None
    }

    fn is_live(&self) -> bool {
        false
    }

    fn prepare(&mut self, buffer: &mut Buffer, _: Option<Chunk>) {
        let cells = |is_scalar: &bool| Cells { values: (!is_scalar).then(Vec::new), ..Cells::default() };
        if buffer.cells.is_empty() {
            buffer.cells.extend(self.is_scalar.iter().map(cells));
        }
    }

    fn room(&self) -> u64 {
        CHUNK_ROWS as u64
    }

    fn note_row_end(&mut self, _: &Buffer) -> bool {
        false
    }

    /// Keys that are no scalars may be of any size, so those never pile up.
    fn note_rows(&mut self, buffer: &Buffer, _: u64) -> bool {
        buffer.cells[0].words.len() >= CHUNK_ROWS || self.is_scalar.contains(&false)
    }

    fn take(&mut self, buffer: &mut Buffer, _: bool) -> io::Result<Option<Chunk>> {
        let lines = buffer.text[..buffer.row].to_owned();
        buffer.clear();
        let len = memchr::memchr_iter(b'\n', lines.as_bytes()).count();
        // Column passes run ahead of the row, so later cells may be there already.
        let column = |cells: &mut Cells| match &mut cells.values {
            Some(values) => KeyColumn { words: Vec::new(), values: values.drain(..len).collect() },
            None => cells.words.drain(..len).collect::<Vec<_>>().into(),
        };
        Ok(Some(Chunk { lines, keys: Batch { columns: buffer.cells.iter_mut().map(column).collect(), len } }))
    }

    fn bytes(Chunk { lines, keys }: &Chunk) -> usize {
        let values = keys.columns.iter().flat_map(|column| &column.values);
        lines.len() + 8 * keys.len * keys.columns.len() + values.map(|value| value.view().size()).sum::<usize>()
    }
}
