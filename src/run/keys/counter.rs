//! Computing how many rows each of some rows becomes.

use crate::engines::{Failure, Keys, RowWriter, Settings, Stream, compile_stream};
use crate::ir::{Build, Graph, NoSink, Wire, WriteOp};

/// The stream that a `Counter` runs: one cell, which holds the count.
pub(crate) fn compile_count(
    graph: &mut Graph,
    count: Wire,
    bounds: &[(u64, u64)],
    rows: u64,
    settings: Settings,
) -> Box<dyn Stream> {
    let cell = Build::new(graph).render(vec![WriteOp::Cell { column: 0, value: count }]);
    compile_stream(graph, cell, bounds, rows, settings)
}

pub(crate) struct Counter<'a>(Box<dyn RowWriter + 'a>);

impl<'a> Counter<'a> {
    pub fn new(stream: &'a dyn Stream) -> Counter<'a> {
        let mut writer = stream.writer();
        writer.buffer().cells = vec![Default::default()];
        Counter(writer)
    }

    /// Appends to `counts`. After a failure, those are good up to the row that failed.
    pub fn count(&mut self, keys: Keys<'_>) -> Result<(), Failure> {
        self.0.write(keys, &mut NoSink)
    }

    pub fn counts(&mut self) -> &mut Vec<u64> {
        &mut self.0.buffer().cells[0].words
    }
}
