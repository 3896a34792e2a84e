//! Writing in native code: stores that may run past their text into the buffer's room, and then a move of the cursor.

use super::lower::Lowering;
use super::runtime::{Access, ROOM};
use crate::plan::{BufferId, SlotId, WriteStep};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I32, I64};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Value};
use std::sync::Arc;

/// For text, which is not aligned, and whose first byte is the lowest of a word.
const TEXT: MemFlagsData = MemFlagsData::new().with_notrap().with_endianness(Endianness::Little);

/// The longest static run, and the longest text of a choice, that is stored inline.
const MAX_COPY: usize = 256;
const MAX_PICK: usize = 255;

const _: () = assert!(MAX_COPY <= ROOM && MAX_PICK < ROOM);

pub(crate) fn has_lowering(write: &WriteStep) -> bool {
    match write {
        WriteStep::Copy(text) => text.len() <= MAX_COPY,
        WriteStep::Pick { texts, .. } => texts.iter().all(|text| text.len() <= MAX_PICK),
        WriteStep::Word { .. } | WriteStep::Excerpt { .. } => true,
        WriteStep::Hole(..) | WriteStep::Fixup(_) | WriteStep::Cell { .. } => false,
    }
}

/// The first bytes of a text, with zeros after them.
fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().unwrap_or(0))
}

impl Lowering<'_> {
    pub(super) fn write(&mut self, buffer: BufferId, write: &WriteStep) {
        match *write {
            WriteStep::Copy(ref text) => self.copy(buffer, text.as_bytes()),
            WriteStep::Pick { index, ref texts } => self.pick(buffer, index, texts),
            WriteStep::Excerpt { text, start, len, most } => self.excerpt(buffer, text, [start, len], most.into()),
            WriteStep::Word { bits, len } => {
                self.make_room(buffer, 8);
                let bits = self.bits(bits);
                self.put(bits, 0);
                match self.shared.plan.constant(len) {
                    Some(len) => self.pending += len as usize,
                    None => {
                        let len = self.bits(len);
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
            // Lending the buffer anew is what makes the room.
            self.branch(
                fits,
                |_| (),
                |this| {
                    this.b.set_cold_block(this.b.current_block().expect("an arm is a block"));
                    this.call_closure(Box::new(move |run| run.buffers[buffer].check_size()), Access::Writes(buffer));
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

    fn excerpt(&mut self, buffer: BufferId, text: &'static str, slots: [SlotId; 2], most: usize) {
        // The copy has room after it for the loads that run past a stretch.
        let with_room = || {
            text.as_bytes().chunks(8).chain([&[][..]; ROOM / 8]).map(|word| u64::from_ne_bytes(padded(word))).collect()
        };
        let words = self.pinned.lookups.entry(text.as_ptr().addr()).or_insert_with(with_room).as_ptr();
        self.make_room(buffer, most.next_multiple_of(16));
        let [start, len] = slots.map(|slot| self.bits(slot));
        let from = self.entry(words, start, 1);
        for offset in (0..most).step_by(16) {
            let chunk = self.b.ins().load(I8X16, TEXT, from, offset as i32);
            self.put(chunk, offset);
        }
        self.advance(len);
    }

    fn pick(&mut self, buffer: BufferId, index: SlotId, texts: &Arc<[String]>) {
        let table = self.pinned.picks.entry(Arc::as_ptr(texts).addr()).or_insert_with(|| PickTable::new(texts));
        let (start, longest, stride) = (table.words.as_ptr(), table.longest, table.stride);
        self.make_room(buffer, stride);
        let index = self.bits(index);
        let entry = self.entry(start, index, stride);
        for offset in (0..longest).step_by(16) {
            let chunk = self.b.ins().load(if stride == 8 { I64 } else { I8X16 }, TEXT, entry, offset as i32);
            self.put(chunk, offset);
        }
        let len = self.b.ins().uload8(I64, TEXT, entry, stride as i32 - 1);
        self.advance(len);
    }
}

/// The texts of a choice, each padded to one size and with its length in the last byte.
pub(crate) struct PickTable {
    words: Box<[u64]>,
    longest: usize,
    stride: usize,
}

impl PickTable {
    fn new(texts: &[String]) -> PickTable {
        let longest = texts.iter().map(String::len).max().unwrap_or(0);
        let stride = (longest + 1).next_power_of_two().max(8);
        let mut bytes = vec![0; stride * texts.len()];
        for (entry, text) in bytes.chunks_mut(stride).zip(texts) {
            entry[..text.len()].copy_from_slice(text.as_bytes());
            entry[stride - 1] = text.len() as u8;
        }
        PickTable { words: bytes.chunks(8).map(|word| u64::from_ne_bytes(padded(word))).collect(), longest, stride }
    }
}
