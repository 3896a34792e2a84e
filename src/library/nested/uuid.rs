//! UUIDs. One is held as its text, from whose skeleton a binary format takes the bits.

use crate::encode::{Encoder, HoleFormat, Notation, Radix};
use crate::ir::{Graph, Op, Prim, WriteOp};
use crate::library::prelude::*;

/// Each run of digits: the text before it, the half that it is from, its shift in that, and its length.
const GROUPS: [(&str, usize, u64, u16); 6] =
    [("", 0, 32, 8), ("-", 0, 16, 4), ("-", 0, 0, 4), ("-", 1, 48, 4), ("-", 1, 32, 4), ("", 1, 0, 8)];

fn hex(digits: u16) -> Encoder {
    Encoder::bare(Notation::Shown, HoleFormat::zero_padded(digits, Radix::Hex))
}

fn mask(digits: u16) -> u64 {
    (1 << (4 * digits)) - 1
}

/// The usual text of the UUID whose first and last eight bytes, read as big-endian numbers, are `high` and `low`.
pub(crate) fn uuid_text(b: &Build<'_>, high: Wire, low: Wire) -> Wire {
    let writes = GROUPS.into_iter().flat_map(|(before, half, shift, digits)| {
        let group = b.and(b.shr([high, low][half], shift), mask(digits));
        [WriteOp::Copy(before.to_owned()), WriteOp::Hole(group, hex(digits))]
    });
    b.text(writes.collect())
}

fn parse(value: View<'_>) -> Result<u128> {
    let read = match value {
        View::Bytes(bytes) => bytes.try_into().ok().map(u128::from_be_bytes),
        View::Str(text) => {
            let is_dash = |at: usize| text.len() == 36 && [8, 13, 18, 23].contains(&at);
            let add = |n: u128, (at, c): (usize, char)| match is_dash(at) {
                true => (c == '-').then_some(n),
                false => Some(n << 4 | u128::from(c.to_digit(16)?)),
            };
            [32, 36].contains(&text.len()).then(|| text.char_indices().try_fold(0, add)).flatten()
        }
        _ => None,
    };
    read.ok_or_else(|| {
        crate::diagnostics::Diagnostic::new(format!("{} does not fit its declared type, uuid", quoted(&value.shown())))
            .help("a UUID is 32 hex digits, as in 0190e1a2-0000-7000-8000-00000000000a, or 16 bytes")
    })
}

impl Graph {
    /// The text of a UUID in its usual form, from any other, or from 16 bytes.
    pub(super) fn as_uuid(&mut self, value: Wire) -> Wire {
        let [high, low] = self.uuid_halves(value);
        uuid_text(&Build::new(self), high, low)
    }

    /// The two halves of a UUID, as `uuid_text` takes them.
    pub fn uuid_halves(&mut self, uuid: Wire) -> [Wire; 2] {
        [0, 1].map(|half| {
            let bits = self.through(uuid, Type::U64, &mut |graph, uuid| Ok(graph.uuid_half(uuid, half)));
            let bits = bits.expect("no half fails");
            if self[uuid].nullable { bits } else { self.unwrapped(bits) }
        })
    }

    fn uuid_half(&mut self, uuid: Wire, wanted: usize) -> Wire {
        let (groups, b) = (self.uuid_groups(uuid), Build::new(self));
        let Some(groups) = groups else {
            let read = func!((uuid: View) -> Result<u64> { Ok((parse(uuid)? >> (64 - 64 * wanted)) as u64) });
            return b.call(read, &[uuid]);
        };
        let own = groups.into_iter().zip(GROUPS).filter(|&(_, (_, half, ..))| half == wanted);
        let placed = own.map(|(group, (_, _, shift, _))| b.shl(group, shift));
        placed.reduce(|all, group| b.or(all, group)).expect("each half has groups")
    }

    /// The numbers in a text that `uuid_text` made.
    fn uuid_groups(&self, text: Wire) -> Option<Vec<Wire>> {
        let Op::Render(writes) = &self[text].op else { return None };
        let group = |(pair, (before, _, _, digits)): (&[WriteOp], (&str, usize, u64, u16))| {
            let [WriteOp::Copy(copied), WriteOp::Hole(group, encoder)] = pair else { return None };
            let is_masked = matches!(self[*group].op, Op::Prim(Prim::And))
                && self[self[*group].operands[1]].constant() == Some(&mask(digits).into());
            (copied == before && *encoder == hex(digits) && is_masked).then_some(*group)
        };
        (writes.len() == 2 * GROUPS.len()).then(|| writes.chunks(2).zip(GROUPS).map(group).collect())?
    }
}
