//! Which steps of a row function are native code, and which are calls.

use super::lower::has_lowering;
use crate::engines::{Call, Steps};
use crate::plan::{Plan, Step, Write};

/// The steps of a plan from which the column passes were taken.
pub(crate) fn steps(plan: &Plan) -> Steps {
    let mut steps = Steps::default();
    for step in plan.blocks.iter().flatten() {
        steps.calls.push(match step {
            Step::Render { page, .. } => Call::Text(plan.pages[*page].clone()),
            _ if has_lowering(step) => {
                steps.native += 1;
                continue;
            }
            Step::Call(call) => Call::Node(call.site.clone()),
            Step::Write(_, Write::Hole(value, _)) => Call::Encoder(value.ty),
            Step::Write(_, Write::Fix(_)) => Call::Other("a check of commas, quotes or a number"),
            Step::Write(_, Write::Cell { .. }) => Call::Other("storing a cell"),
            Step::Write(..) => Call::Other("copying a long text"),
            Step::Each(_) => Call::Other("enumerating a comprehension"),
            _ => Call::Other("handing over a row"),
        });
    }
    steps
}
