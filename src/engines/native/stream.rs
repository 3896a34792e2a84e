//! Writing rows: for each batch, the column passes and then the row function.

use super::Native;
use crate::encode::Buffer;
use crate::engines::frame::{Code, Memory, with_stack_for};
use crate::engines::jit::ROOM;
use crate::engines::keys::Keys;
use crate::engines::planned::Planned;
use crate::engines::vector::{LANES, Lanes};
use crate::engines::{Engine, Failure, RowWriter, Steps, Stream, Summary, finish_row};
use crate::ir::{BUFFER_BYTES, RowSink, Slot};
use crate::plan::ROWS;

struct Streaming<'a> {
    program: &'a Planned<Native>,
    frame: Memory,
    columns: Box<[Lanes]>,
}

impl Stream for Planned<Native> {
    fn writer(&self) -> Box<dyn RowWriter + '_> {
        Box::new(Streaming { program: self, frame: Memory::new(&self.plan), columns: self.code.columns.allocate() })
    }

    fn steps(&self) -> Steps {
        crate::engines::jit::steps(&self.plan)
    }

    fn summary(&self) -> Summary {
        let Native { machine, columns, .. } = &self.code;
        let (native_segments, closure_steps) = (machine.functions, machine.pinned.callees.len());
        Summary {
            engine: Engine::Native,
            native_segments,
            column_passes: columns.passes(),
            closure_steps,
            interpreted_nodes: 0,
        }
    }
}

impl Streaming<'_> {
    /// Writes at least one row, and at most `LANES`.
    fn batch(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        let Planned { plan, code, .. } = self.program;
        code.columns.fill(&mut self.columns, keys, &mut self.frame.run(code, sink));
        let count = keys.rows();
        let lanes = self.columns.as_ptr().expose_provenance() as u64;
        let mut done = 0;
        while done < count {
            // The row function checks only that a row starts before the buffer is full.
            let text = &mut self.frame.buffers[ROWS].text;
            text.reserve((BUFFER_BYTES + 2 * ROOM).saturating_sub(text.len()));
            let mut run = self.frame.run(code, sink);
            run.set(code.layout.lane(), Slot::scalar(lanes + 8 * done));
            run.set(code.layout.end_lane(), Slot::scalar(lanes + 8 * count));
            let written = code.block(plan.entries[0].block, &mut run);
            let last = (run.bits(code.layout.lane()) - lanes) / 8;
            let finished = written.and_then(|()| finish_row(&mut self.frame.buffers[ROWS], sink));
            finished.map_err(|cause| Failure { row: last, cause })?;
            done = last + 1;
        }
        Ok(())
    }
}

impl RowWriter for Streaming<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.frame.buffers[ROWS]
    }

    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        with_stack_for(&self.program.plan, || {
            keys.chunks(LANES).try_for_each(|(done, keys)| {
                self.batch(keys, sink).map_err(|failure| Failure { row: done + failure.row, ..failure })
            })
        })
    }
}
