//! Writing in native code: stores that may run past their text into the buffer's room, and then a move of the cursor.
//!
//! Every index and length is masked or clamped here, so memory safety does not rest on the range analysis: loads stay
//! in their table, and the cursor moves only over bytes that were stored. That a `Word` is ASCII is not checked.

use super::lower::Lowering;
use super::pinned::{PickTable, padded};
use super::runtime::{Access, ROOM};
use crate::ir::AsciiText;
use crate::plan::{BufferId, SlotId, WriteStep};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I32, I64};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Value};
use std::sync::Arc;

/// For text, which is not aligned, and whose first byte is the lowest of a word.
const TEXT: MemFlagsData = MemFlagsData::new().with_notrap().with_endianness(Endianness::Little);

impl Lowering<'_> {
    pub(super) fn write(&mut self, buffer: BufferId, write: &WriteStep) {
        match *write {
            WriteStep::Copy(ref text) => self.copy(buffer, text.as_bytes()),
            WriteStep::Pick { index, ref texts } => self.pick(buffer, index, texts),
            WriteStep::Excerpt { ref text, start, len, most } => self.excerpt(buffer, text, start, len, most.into()),
            WriteStep::Word { bits, len } => {
                self.make_room(buffer, 8);
                let bits = self.bits(bits);
                self.put(bits, 0);
                match self.shared.plan.constant(len) {
                    Some(len) => self.pending += len.min(8) as usize,
                    None => {
                        let len = self.clamped(len, 8);
                        self.advance(len);
                    }
                }
            }
            WriteStep::Hole(..) | WriteStep::Fixup(_) | WriteStep::Cell { .. } => {
                unreachable!("these have no lowering")
            }
        }
    }

    /// Makes sure that `bytes` more may be stored, and counts them as used. Most calls add no instruction.
    fn make_room(&mut self, buffer: BufferId, bytes: usize) {
        if self.room < bytes {
            let (cursor, limit) = (self.settled_cursor(), self.load(self.shared.layout.limit(buffer)));
            let fits = self.b.ins().icmp(IntCC::UnsignedLessThanOrEqual, cursor, limit);
            // The call lends the buffer anew, and that reserves `ROOM`.
            self.branch(
                fits,
                |_| (),
                |this| {
                    this.b.set_cold_block(this.b.current_block().expect("an arm is a block"));
                    this.call_closure(Box::new(move |exec| exec.buffers[buffer].check_size()), Access::Writes(buffer));
                },
            );
            self.room = ROOM;
        }
        self.room -= bytes;
    }

    fn put(&mut self, value: Value, offset: usize) {
        let cursor = self.b.use_var(self.cursor);
        self.b.ins().store(TEXT, value, cursor, (self.pending + offset) as i32);
    }

    fn advance(&mut self, len: Value) {
        let cursor = self.b.use_var(self.cursor);
        let cursor = self.b.ins().iadd(cursor, len);
        self.b.def_var(self.cursor, cursor);
    }

    fn copy(&mut self, buffer: BufferId, text: &[u8]) {
        let stored = text.len().next_multiple_of(16);
        self.make_room(buffer, stored);
        for (offset, chunk) in (0..).step_by(16).zip(text.chunks(16)) {
            let value = if chunk.len() <= 4 {
                self.b.ins().iconst(I32, i64::from(u32::from_le_bytes(padded(chunk))))
            } else {
                self.bytes(padded(chunk))
            };
            self.put(value, offset);
        }
        self.pending += text.len();
        self.room += stored - text.len();
    }

    fn excerpt(&mut self, buffer: BufferId, text: &AsciiText, start: SlotId, len: SlotId, most: usize) {
        let (words, last_start) = self.pinned.text(text);
        self.make_room(buffer, most.next_multiple_of(16));
        let start = self.clamped(start, last_start);
        let len = self.clamped(len, most);
        let from = self.entry(words, start, 1);
        for offset in (0..most).step_by(16) {
            let chunk = self.b.ins().load(I8X16, TEXT, from, offset as i32);
            self.put(chunk, offset);
        }
        self.advance(len);
    }

    fn pick(&mut self, buffer: BufferId, index: SlotId, texts: &Arc<[String]>) {
        let table = self.pinned.picks.entry(Arc::as_ptr(texts).addr()).or_insert_with(|| PickTable::new(texts));
        let PickTable { longest, is_even, stride, mask, .. } = *table;
        let start = table.words.as_ptr();
        self.make_room(buffer, stride);
        let index = self.bits(index);
        let index = self.b.ins().band_imm_u(index, mask as i64);
        let entry = self.entry(start, index, stride);
        for offset in (0..longest).step_by(16) {
            let chunk = self.b.ins().load(if stride == 8 { I64 } else { I8X16 }, TEXT, entry, offset as i32);
            self.put(chunk, offset);
        }
        if is_even {
            self.pending += longest;
        } else {
            let len = self.b.ins().uload8(I64, TEXT, entry, stride as i32 - 1);
            self.advance(len);
        }
    }
}
