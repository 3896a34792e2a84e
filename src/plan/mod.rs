//! Plans: a graph as blocks of steps over slots, with its laziness decided. Closures and native code run the same.

mod emit;
mod place;

pub(crate) use place::Retention;

use crate::comprehension::Space;
use crate::diagnostics::Site;
use crate::encode::{Encoder, Fixup};
use crate::ir::{AsciiText, Func, Operand, Prim};
use crate::value::{Type, Value};
use std::sync::Arc;

pub(crate) type SlotId = u32;
pub(crate) type BlockId = usize;
pub(crate) type BufferId = usize;

/// The slots that always hold these two numbers.
pub(crate) const ZERO: SlotId = 0;
pub(crate) const ONE: SlotId = 1;

/// The slot that counts the costly steps of pulls.
pub(crate) const STEPS: SlotId = 2;

/// The slot that counts the repetitions of a row or a pull.
pub(crate) const SPENT: SlotId = 3;

/// The buffer that collects the rows of a stream.
pub(crate) const ROWS: BufferId = 0;

#[derive(Default)]
pub(crate) struct Plan {
    pub blocks: Vec<Vec<Step>>,
    /// For each slot, its value if it is a constant.
    pub slots: Vec<Option<Value>>,
    /// What each buffer renders.
    pub buffers: Vec<Option<Arc<Site>>>,
    pub scratches: usize,
    pub inputs: Vec<Operand>,
    /// For each input, a slot that counts its changes.
    pub versions: Vec<SlotId>,
    /// One for each root. That of a stream writes a row.
    pub entries: Vec<EntryPoint>,
    /// The results that are kept from one pull to the next.
    pub memos: Vec<CachedResult>,
    /// The most blocks that can be running within each other.
    pub depth: usize,
}

/// One bit of a slot. The flags that setting an input clears are packed, so that it clears many at once.
#[derive(Clone, Copy)]
pub(crate) struct Flag {
    pub slot: SlotId,
    pub mask: u64,
}

impl Flag {
    pub fn alone(slot: SlotId) -> Flag {
        Flag { slot, mask: 1 }
    }
}

pub(crate) struct EntryPoint {
    pub block: BlockId,
    pub result: Operand,
    /// Tells that the result is known without running the block. Whoever runs the block sets it.
    /// Its mask is 0 if the block must run every time.
    pub done: Flag,
}

pub(crate) struct CachedResult {
    pub done: Flag,
    /// Bit `i mod 64` for each input `i` that it depends on.
    pub inputs: u64,
    /// Whether it lasts only until the next set, even of an equal value.
    pub is_impure: bool,
}

pub(crate) enum Step {
    /// Operands past the primitive's own repeat the first.
    Prim {
        prim: Prim,
        operands: [SlotId; 3],
        out: SlotId,
    },
    Lookup {
        table: Arc<[Value]>,
        ty: Type,
        index: SlotId,
        out: SlotId,
    },
    Move {
        from: SlotId,
        to: SlotId,
        ty: Type,
    },
    Call(Box<CallStep>),
    If {
        condition: SlotId,
        then: BlockId,
        otherwise: BlockId,
    },
    /// Runs the body and sets `done`, unless that is set. Many steps may name one body.
    Once {
        done: Flag,
        body: BlockId,
    },
    /// Copies the first slot of each pair to the second, and clears `done` if that changes any.
    Invalidate {
        keys: Arc<[[SlotId; 2]]>,
        done: SlotId,
    },
    /// Adds 1 to a slot.
    Increment(SlotId),
    /// Adds to `SPENT`, and fails if that is more than the budget.
    Spend {
        count: SlotId,
        site: Option<Arc<Site>>,
    },
    Count {
        count: SlotId,
        index: SlotId,
        /// A slot that the body moves a value to. The loop ends once that is not 0.
        until: Option<SlotId>,
        /// The buffer that the body writes to, if any.
        buffer: Option<BufferId>,
        body: BlockId,
    },
    Enumerate(Box<EnumerateStep>),
    /// Empties a buffer, runs the body, which writes to it, and gives its text.
    Render {
        buffer: BufferId,
        body: BlockId,
        out: SlotId,
    },
    /// A `WriteOp::Row`.
    Row {
        heading: Option<u32>,
        body: BlockId,
    },
    Write(BufferId, WriteStep),
}

const _: () = assert!(size_of::<Step>() <= 48);

#[derive(Clone)]
pub(crate) struct CallStep {
    pub func: Arc<Func>,
    pub operands: Vec<Operand>,
    pub out: SlotId,
    pub scratch: usize,
    pub site: Option<Arc<Site>>,
}

/// A loop over the tuples of a space.
#[derive(Clone)]
pub(crate) struct EnumerateStep {
    pub space: Arc<Space>,
    pub index: SlotId,
    pub elements: Vec<SlotId>,
    /// Runs before each expression and each repetition, for what they have in common.
    pub prologue: BlockId,
    pub expressions: Vec<(BlockId, Operand)>,
    /// The buffer that the body writes to, if any.
    pub buffer: Option<BufferId>,
    pub body: BlockId,
    pub site: Option<Arc<Site>>,
    /// Whether it is a traversal, which may be of any length.
    pub writes_rows: bool,
}

/// The write ops of a skeleton that only write.
pub(crate) enum WriteStep {
    Copy(Arc<str>),
    Hole(Operand, Box<Encoder>),
    Pick { index: SlotId, texts: Arc<[String]> },
    Word { bits: SlotId, len: SlotId },
    Excerpt { text: Arc<AsciiText>, start: SlotId, len: SlotId, most: u8 },
    Fixup(Fixup),
    Cell { column: usize, value: Operand },
}

impl Plan {
    /// The bits of a slot that holds a constant scalar.
    pub fn constant(&self, slot: SlotId) -> Option<u64> {
        self.slots[slot as usize]
            .as_ref()
            .map(Value::view)
            .filter(|value| value.ty().is_some_and(Type::is_scalar))
            .map(|value| value.bits())
    }
}

impl Step {
    /// Visits the slots that the step itself reads.
    pub fn visit_reads(&self, mut visit: impl FnMut(SlotId)) {
        let mut operand = |operand: &Operand| std::iter::once(operand.slot).chain(operand.present).for_each(&mut visit);
        match self {
            Step::Call(call) => call.operands.iter().for_each(operand),
            Step::Enumerate(each) => each.expressions.iter().for_each(|(_, result)| operand(result)),
            Step::Write(_, WriteStep::Hole(value, _) | WriteStep::Cell { value, .. }) => operand(value),
            Step::Prim { prim, operands, .. } => operands[..prim.arity()].iter().copied().for_each(visit),
            Step::Write(_, WriteStep::Word { bits: first, len } | WriteStep::Excerpt { start: first, len, .. }) => {
                [*first, *len].into_iter().for_each(visit)
            }
            Step::Invalidate { keys, .. } => keys.iter().for_each(|&[key, _]| visit(key)),
            Step::Lookup { index: slot, .. }
            | Step::Move { from: slot, .. }
            | Step::If { condition: slot, .. }
            | Step::Spend { count: slot, .. }
            | Step::Count { count: slot, .. }
            | Step::Write(_, WriteStep::Pick { index: slot, .. }) => visit(*slot),
            Step::Once { .. } | Step::Increment(_) | Step::Render { .. } | Step::Row { .. } | Step::Write(..) => {}
        }
    }

    /// The blocks that the step runs.
    pub fn blocks(&self) -> smallvec::SmallVec<[BlockId; 2]> {
        match self {
            Step::If { then, otherwise, .. } => [*then, *otherwise].into(),
            Step::Once { body, .. } | Step::Count { body, .. } | Step::Render { body, .. } | Step::Row { body, .. } => {
                smallvec::smallvec![*body]
            }
            Step::Enumerate(each) => {
                each.expressions.iter().map(|(block, _)| *block).chain([each.prologue, each.body]).collect()
            }
            _ => smallvec::SmallVec::new(),
        }
    }
}
