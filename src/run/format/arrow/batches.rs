//! Cutting the rows of some cycles into record batches, by their number and by their bytes.

use super::arrays;
use crate::diagnostics::{Result, bail};
use crate::encode::{Buffer, Cells};
use crate::engines::{Failure, Keys, RowWriter};
use crate::ir::RowSink;
use crate::run::control::RunControl;
use crate::run::job::Job;
use crate::run::keys::Walker;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use std::ops::Range;

/// The cycles between two looks at the control.
const STRIDE: u64 = 512;

/// An amount of rows. Their bytes are eight for each cell, and those of text and vectors.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub rows: usize,
    pub bytes: usize,
}

impl Size {
    pub fn reaches(self, limit: Size) -> bool {
        self.rows >= limit.rows || self.bytes >= limit.bytes
    }

    pub fn add(&mut self, more: Size) {
        (self.rows, self.bytes) = (self.rows + more.rows, self.bytes + more.bytes);
    }
}

/// What is the same for all the batches of a job.
pub(crate) struct Shape {
    schema: SchemaRef,
    /// The columns whose values have no fixed size. If there are any, the engine tells the sink of each row.
    sized: Vec<usize>,
    limit: Size,
    start: u64,
    traverses: bool,
    /// Whether a paced run ends a batch whenever it waits. The batches of a file do not depend on the pace.
    is_live: bool,
}

/// Whether all the rows that were asked for were handed over.
#[derive(PartialEq)]
pub(crate) enum Reach {
    All,
    Halted,
}

impl Shape {
    pub fn new(job: &Job<'_>, limit: Size) -> Shape {
        let columns = &job.columns;
        let sized = (0..columns.len()).filter(|&column| !columns[column].ty.is_scalar()).collect();
        let limit = Size { rows: limit.rows.min(limit.bytes.div_ceil(8 * columns.len())), ..limit };
        let is_live = job.format == Some(crate::Format::ArrowStream);
        Shape {
            schema: job.schema(),
            sized,
            limit,
            start: job.schedule.start,
            traverses: job.schedule.traverses,
            is_live,
        }
    }

    /// Gives `take` the rows of some of the job's cycles, until that returns false or the control ends the run.
    ///
    /// After a failure, all earlier rows were handed over, and the walker is of no more use.
    pub fn cut(
        &self,
        walker: &mut Walker<'_>,
        cycles: Range<u64>,
        control: &RunControl,
        take: &mut dyn FnMut(RecordBatch, Size) -> bool,
    ) -> Result<Reach> {
        walker.worker.buffer().cells.resize_with(self.schema.fields.len(), Cells::default);
        let mut cutter = Cutter { shape: self, control, take, rows: 0, earlier: 0, is_halted: false };
        let walked = cutter.walk(walker, cycles);
        if !cutter.is_halted && cutter.rows > 0 {
            _ = cutter.hand_over(walker.worker.buffer());
        }
        if cutter.is_halted { Ok(Reach::Halted) } else { walked }
    }
}

struct Cutter<'a> {
    shape: &'a Shape,
    control: &'a RunControl,
    take: &'a mut dyn FnMut(RecordBatch, Size) -> bool,
    /// The whole rows in the cells, and those that were handed over.
    rows: usize,
    earlier: u64,
    /// Whether the error on its way up only tells that no more rows are wanted.
    is_halted: bool,
}

impl Cutter<'_> {
    fn walk(&mut self, walker: &mut Walker<'_>, mut cycles: Range<u64>) -> Result<Reach> {
        while !cycles.is_empty() {
            if self.control.is_over() {
                return Ok(Reach::Halted);
            }
            let (first, count) = (self.shape.start.wrapping_add(cycles.start), STRIDE.min(cycles.end - cycles.start));
            if self.shape.traverses {
                let written = walker.worker.write(Keys::Cycles { first, count }, self);
                let rows = self.earlier + self.rows as u64;
                written.map_err(|failure| failure.cause.when(format_args!("after {rows} rows")))?;
            } else {
                match walker.walk(first, count, self.control, &mut |worker, keys| self.write(worker, keys)) {
                    Err(_) if self.control.is_over() => return Ok(Reach::Halted),
                    done => self.control.advance(done?, 0),
                }
            }
            cycles.start += count;
        }
        Ok(Reach::All)
    }

    fn write(&mut self, worker: &mut dyn RowWriter, keys: Keys<'_>) -> Result<(), Failure> {
        self.halt_if_stopped(worker.buffer()).map_err(|cause| Failure { row: 0, cause })?;
        let mut done = 0;
        while done < keys.rows() {
            let room = (keys.rows() - done).min((self.shape.limit.rows - self.rows) as u64);
            let count = self.admit(worker.buffer(), room).map_err(|cause| Failure { row: done, cause })?;
            let written = worker.write(keys.part(done..done + count), self);
            if self.shape.sized.is_empty() {
                self.rows += written.as_ref().map_or_else(|failure| failure.row, |()| count) as usize;
            }
            written.map_err(|failure| Failure { row: done + failure.row, ..failure })?;
            done += count;
            self.cut_if_full(worker.buffer()).map_err(|cause| Failure { row: done - 1, cause })?;
        }
        Ok(())
    }

    /// Rows may be so slow that the end of a batch is far off.
    fn halt_if_stopped(&mut self, buffer: &mut Buffer) -> Result<()> {
        if !self.control.is_stopped() {
            return Ok(());
        }
        if self.rows > 0 {
            self.hand_over(buffer)?;
        }
        self.is_halted = true;
        bail!("the run has ended")
    }

    /// How many of the next `wanted` rows are due. A paced run waits until one is.
    fn admit(&mut self, buffer: &mut Buffer, wanted: u64) -> Result<u64> {
        let Some(pace) = &self.control.pace else { return Ok(wanted) };
        if let due @ 1.. = pace.take(wanted) {
            return Ok(due);
        }
        let goes_on = !self.shape.is_live && pace.wait(self.control);
        if !goes_on && self.rows > 0 {
            self.hand_over(buffer)?;
        }
        self.is_halted = !(goes_on || self.shape.is_live && pace.wait(self.control));
        if self.is_halted {
            bail!("the run has ended");
        }
        Ok(pace.take(wanted))
    }

    #[inline]
    fn size(&self, cells: &[Cells]) -> Size {
        let end = |&column: &usize| self.rows.checked_sub(1).map_or(0, |last| cells[column].words[last] as usize);
        let sized: usize = self.shape.sized.iter().map(end).sum();
        Size { rows: self.rows, bytes: 8 * cells.len() * self.rows + sized }
    }

    #[inline]
    fn cut_if_full(&mut self, buffer: &mut Buffer) -> Result<()> {
        if self.size(&buffer.cells).reaches(self.shape.limit) { self.hand_over(buffer) } else { Ok(()) }
    }

    #[cold]
    fn hand_over(&mut self, buffer: &mut Buffer) -> Result<()> {
        let (size, schema) = (self.size(&buffer.cells), &self.shape.schema);
        let columns = buffer.cells.iter_mut().zip(&schema.fields);
        let arrays = columns.map(|(cells, field)| arrays::take(cells, size.rows, field.data_type())).collect();
        let batch = RecordBatch::try_new(schema.clone(), arrays).expect("the cells are as the schema says");
        (self.rows, self.earlier) = (0, self.earlier + size.rows as u64);
        self.control.advance(0, size.rows as u64);
        self.is_halted = !(self.take)(batch, size) || self.control.is_over();
        if self.is_halted {
            bail!("the run has ended");
        }
        Ok(())
    }
}

impl RowSink for Cutter<'_> {
    fn drain(&mut self, _: &mut Buffer) -> Result<()> {
        Ok(())
    }

    fn claim(&mut self, buffer: &mut Buffer, _: Option<u32>) -> Result<bool> {
        if self.shape.traverses {
            self.halt_if_stopped(buffer)?;
            self.admit(buffer, 1)?;
        }
        Ok(true)
    }

    fn end_row(&mut self, buffer: &mut Buffer) -> Result<()> {
        self.rows += 1;
        buffer.end_row();
        self.cut_if_full(buffer)
    }
}
