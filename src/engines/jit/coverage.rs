//! Which steps become native code, and which are calls of their closures.

use super::runtime::ROOM;
use crate::engines::traits::{CallOut, Steps};
use crate::plan::{Plan, Step, WriteStep};

/// The longest static text, and the longest text of a `Pick`, that is stored inline.
pub(super) const MAX_COPY: usize = 256;
const MAX_PICK: usize = 255;

const _: () = assert!(MAX_COPY <= ROOM && MAX_PICK < ROOM);

pub(super) fn has_lowering(step: &Step) -> bool {
    match step {
        Step::Write(_, WriteStep::Copy(text)) => text.len() <= MAX_COPY,
        Step::Write(_, WriteStep::Pick { texts, .. }) => texts.iter().all(|text| text.len() <= MAX_PICK),
        Step::Write(_, write) => matches!(write, WriteStep::Word { .. } | WriteStep::Excerpt { .. }),
        Step::Call(_) | Step::Enumerate(_) | Step::Row { .. } => false,
        _ => true,
    }
}

/// Classifies the steps that are left in a plan once its column passes are hoisted.
pub(crate) fn steps(plan: &Plan) -> Steps {
    let mut steps = Steps::default();
    for step in plan.blocks.iter().flatten() {
        steps.calls.push(match step {
            Step::Render { buffer, .. } => CallOut::Text(plan.buffers[*buffer].clone()),
            _ if has_lowering(step) => {
                steps.native += 1;
                continue;
            }
            Step::Call(call) => CallOut::Node(call.site.clone()),
            Step::Write(_, WriteStep::Hole(value, _)) => CallOut::Encoder(value.ty),
            Step::Write(_, WriteStep::Fixup(_)) => CallOut::Other("a check of commas, quotes or a number"),
            Step::Write(_, WriteStep::Cell { .. }) => CallOut::Other("storing a cell"),
            Step::Write(..) => CallOut::Other("copying a long text"),
            Step::Enumerate(_) => CallOut::Other("enumerating a comprehension"),
            _ => CallOut::Other("handing over a row"),
        });
    }
    steps
}
