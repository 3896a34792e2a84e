//! Computing a few numbers for each of some rows, such as how many rows it becomes.

use crate::engines::{Failure, Keys, RowWriter, Settings, Stream, compile_stream};
use crate::ir::{Build, Graph, NoSink, Wire, WriteOp};

/// The stream that a `Counter` runs: a cell for each number.
pub(crate) fn compile_counts(
    graph: &mut Graph,
    numbers: &[Wire],
    bounds: &[(u64, u64)],
    rows: u64,
    settings: Settings,
) -> Box<dyn Stream> {
    let cells = numbers.iter().enumerate().map(|(column, &value)| WriteOp::Cell { column, value });
    let row = Build::new(graph).render(cells.collect());
    compile_stream(graph, row, bounds, rows, settings)
}

pub(crate) struct Counter<'a>(Box<dyn RowWriter + 'a>);

impl<'a> Counter<'a> {
    /// For a stream of so many numbers.
    pub fn new(stream: &'a dyn Stream, width: usize) -> Counter<'a> {
        let mut writer = stream.writer();
        writer.buffer().cells.resize_with(width, Default::default);
        Counter(writer)
    }

    /// Appends to the columns. After a failure, those are good up to the row that failed.
    pub fn append(&mut self, keys: Keys<'_>) -> Result<(), Failure> {
        self.0.write(keys, &mut NoSink)
    }

    /// The same, after emptying them.
    pub fn count(&mut self, keys: Keys<'_>) -> Result<(), Failure> {
        self.0.buffer().cells.iter_mut().for_each(|cells| cells.clear());
        self.append(keys)
    }

    pub fn column(&mut self, number: usize) -> &mut Vec<u64> {
        &mut self.0.buffer().cells[number].words
    }
}
