//! Writing rows: for each batch, the column passes and then the row function.

use super::Native;
use crate::encode::Buffer;
use crate::engines::jit::ROOM;
use crate::engines::keys::Keys;
use crate::engines::memory::{Code, Memory, with_stack_for};
use crate::engines::planned::Planned;
use crate::engines::traits::{Engine, Failure, RowWriter, Steps, Stream, Summary, finish_row};
use crate::engines::vector::{LANES, Lanes};
use crate::ir::{BUFFER_BYTES, RowSink, Slot};
use crate::plan::ROWS;

struct NativeWriter<'a> {
    program: &'a Planned<Native>,
    memory: Memory,
    columns: Box<[Lanes]>,
    /// The keys that are no scalars, and so have no column.
    values: Vec<usize>,
}

impl Stream for Planned<Native> {
    fn writer(&self) -> Box<dyn RowWriter + '_> {
        let values = (0..self.plan.inputs.len()).filter(|&key| !self.plan.inputs[key].ty.is_scalar()).collect();
        let columns = self.code.columns.allocate();
        Box::new(NativeWriter { program: self, memory: Memory::new(&self.plan), columns, values })
    }

    fn steps(&self) -> Steps {
        crate::engines::jit::steps(&self.plan)
    }

    fn summary(&self) -> Summary {
        let Native { machine, columns, .. } = &self.code;
        Summary {
            engine: Engine::Native,
            native_segments: machine.functions,
            column_passes: columns.passes(),
            closure_steps: machine.pinned.callees.len(),
            interpreted_nodes: 0,
        }
    }
}

impl NativeWriter<'_> {
    /// Writes at least one row, and at most `LANES`.
    fn batch(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        let Planned { plan, code, .. } = self.program;
        code.columns.fill(&mut self.columns, keys, &mut self.memory.execution(code, sink));
        let count = keys.rows();
        let lanes = self.columns.as_ptr().expose_provenance() as u64;
        let mut done = 0;
        while done < count {
            // Only for speed: the row function returns early when the buffer is short of room.
            let text = &mut self.memory.buffers[ROWS].text;
            text.reserve((BUFFER_BYTES + 2 * ROOM).saturating_sub(text.len()));
            let mut exec = self.memory.execution(code, sink);
            exec.set(code.layout.lane(), Slot::scalar(lanes + 8 * done));
            // Such keys are put in their slots here, so the row function must return after each row.
            self.values.iter().for_each(|&key| exec.set(plan.inputs[key].slot, keys.slot(key, done)));
            let end = if self.values.is_empty() { count } else { done + 1 };
            exec.set(code.layout.end_lane(), Slot::scalar(lanes + 8 * end));
            let written = code.block(plan.entries[0].block, &mut exec);
            code.stages.iter().for_each(|stage| stage.flush(&mut exec));
            let last = (exec.bits(code.layout.lane()) - lanes) / 8;
            let finished = written.and_then(|()| finish_row(&mut self.memory.buffers[ROWS], sink));
            finished.map_err(|cause| Failure { row: last, cause })?;
            done = last + 1;
        }
        Ok(())
    }
}

impl RowWriter for NativeWriter<'_> {
    fn buffer(&mut self) -> &mut Buffer {
        &mut self.memory.buffers[ROWS]
    }

    fn write(&mut self, keys: Keys<'_>, sink: &mut dyn RowSink) -> Result<(), Failure> {
        with_stack_for(&self.program.plan, || {
            keys.chunks(LANES).try_for_each(|(done, keys)| {
                self.batch(keys, sink).map_err(|failure| Failure { row: done + failure.row, ..failure })
            })
        })
    }
}
