//! What all encodings' readers share. Each follows every path through a template at once.

use super::template::Hole;
use crate::diagnostics::Result;
use crate::encode::HoleContext;
use crate::ir::{WriteOp, push_text};

/// The states that any path so far can be in, a bit for each.
pub(super) type States = u32;

/// Recognises one encoding, and writes the skeleton as it goes.
pub(super) trait Reader {
    fn start(&mut self, out: &mut Vec<WriteOp>) -> States;
    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States>;
    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States>;

    fn finish(&mut self, _states: States, _out: &mut Vec<WriteOp>) -> Result<()> {
        Ok(())
    }

    /// Comes before a directive, and at the end of a body or separator.
    fn edge(&mut self, states: States, _out: &mut Vec<WriteOp>) -> Result<States> {
        Ok(states)
    }

    fn enter_body(&mut self) {}

    /// Checks a body or separator that began in `before` and ended in `after`.
    fn leave_body(&mut self, _before: States, _after: States) -> Result<()> {
        Ok(())
    }

    /// Sets whether white space without meaning is dropped, and gives the former setting.
    fn set_compact(&mut self, _compact: bool) -> bool {
        false
    }

    /// Whether a separator here is copied with its backslashes.
    fn keeps_escapes(&self) -> bool {
        false
    }
}

pub(super) fn push_char(out: &mut Vec<WriteOp>, c: char) {
    push_text(out, c.encode_utf8(&mut [0; 4]));
}

/// The states that `step` takes each of `states` to.
pub(super) fn advance(states: States, step: impl Fn(States) -> Result<States>) -> Result<States> {
    let each = (0..States::BITS - states.leading_zeros()).map(|bit| 1 << bit).filter(|state| states & state != 0);
    each.map(step).try_fold(0, |all, next| Ok(all | next?))
}

/// The encoding in which every hole is raw.
pub(super) struct TextReader;

impl Reader for TextReader {
    fn start(&mut self, _: &mut Vec<WriteOp>) -> States {
        1
    }

    fn character(&mut self, states: States, c: char, out: &mut Vec<WriteOp>) -> Result<States> {
        push_char(out, c);
        Ok(states)
    }

    fn hole(&mut self, states: States, hole: &Hole, out: &mut Vec<WriteOp>) -> Result<States> {
        out.push(hole.write_op(HoleContext::RAW));
        Ok(states)
    }
}
