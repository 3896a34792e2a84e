//! Which steps of a row function are native code, and which are calls.

use super::lower::has_lowering;
use crate::engines::{CallOut, Steps};
use crate::plan::{Plan, Step, WriteStep};

/// The steps of a plan from which the column passes were taken.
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
