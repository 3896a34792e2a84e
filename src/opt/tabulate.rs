//! What is made of nothing but an entry of a table of constants becomes another table, by the same index.

use super::simplify::{FOLDING_BUDGET, MERGED_TABLE_LIMIT, Simplifier};
use crate::ir::{Build, Op, Scratch, Wire, WriteOp, compute};
use crate::value::{Type, Value};

/// The most calls that are made ahead, for entries of tables.
const TABULATION_BUDGET: usize = 8192;
/// The longest text that becomes an entry of a table.
const TABULATED_BYTES: usize = 31;
/// The longest table whose entries are replaced by what another has for them.
const COMPOSED_TABLE_LIMIT: usize = 128;

impl Simplifier {
    /// A call whose only varying operand is an entry of a table, as a table of its results.
    pub(super) fn tabulate(&mut self, op: &Op, operands: &[Wire]) -> Option<Wire> {
        let mut varying = operands.iter().filter(|&&wire| self.graph[wire].constant().is_none());
        let wire = *varying.next().filter(|&first| varying.all(|other| other == first))?;
        let node = &self.graph[wire];
        let (Op::Table(entries), Op::Call(func), false) = (&node.op, op, node.nullable) else { return None };
        self.tabulated = Some(self.tabulated + entries.len()).filter(|&all| all <= TABULATION_BUDGET)?;
        let mut results = Vec::new();
        for entry in entries.iter() {
            let values: Vec<_> =
                operands.iter().map(|&wire| self.graph[wire].constant().unwrap_or(entry).clone()).collect();
            let result = compute(op, &values, func.result, &mut Scratch::default()).ok()?;
            self.folded_bytes += result.view().size();
            results.push(Some(result).filter(|result| !result.view().is_none() && self.folded_bytes < FOLDING_BUDGET)?);
        }
        let index = node.operands[0];
        Some(Build::new(self).table(results, index))
    }

    /// A text whose only hole shows an entry of a small table, as a table of all that it can be.
    pub fn tabulate_text(&mut self, writes: &[WriteOp]) -> Option<Wire> {
        let mut holes = writes.iter().filter(|write_op| !matches!(write_op, WriteOp::Copy(_)));
        let (&WriteOp::Hole(wire, encoder), None) = (holes.next()?, holes.next()) else { return None };
        let node = &self.graph[wire];
        let Op::Table(entries) = &node.op else { return None };
        let applies = self.folds_calls && self.is_stream && !node.nullable && !encoder.guards_dash;
        let text = |entry: &Value| {
            let piece = |write_op: &WriteOp| match write_op {
                WriteOp::Copy(text) => (text.len() <= TABULATED_BYTES).then(|| text.clone()),
                _ => encoder.encoded(Some(entry.view()).filter(|entry| entry.size() <= TABULATED_BYTES)?).ok(),
            };
            writes.iter().map(piece).collect::<Option<String>>().filter(|text| text.len() <= TABULATED_BYTES)
        };
        (applies && entries.len() < MERGED_TABLE_LIMIT).then_some(())?;
        let (texts, index) = (entries.iter().map(text).collect::<Option<Vec<_>>>()?, node.operands[0]);
        Some(Build::new(self).table(texts, index))
    }

    /// A primitive or a look-up whose varying operands are entries of small tables, all by one index.
    pub(super) fn tabulate_scalar(&mut self, op: &Op, operands: &[Wire], ty: Type) -> Option<Wire> {
        let entry_of = |wire: Wire| match &self.graph[wire] {
            node if node.nullable => None,
            node => {
                if let Op::Table(entries) = &node.op {
                    Some((entries, node.operands[0]))
                } else {
                    None
                }
            }
        };
        let (entries, index) = operands.iter().find_map(|&operand| entry_of(operand))?;
        let most = if let Op::Table(_) = op { COMPOSED_TABLE_LIMIT } else { MERGED_TABLE_LIMIT };
        let applies = self.folds_calls && self.is_stream && ty.is_scalar();
        (applies && entries.len() < most).then_some(())?;
        let result = |place: usize| {
            let value = |&wire: &Wire| match entry_of(wire) {
                Some((own, by)) => (by == index && own.len() == entries.len()).then(|| own[place].clone()),
                None => self.graph[wire].constant().filter(|_| !self.graph[wire].nullable).cloned(),
            };
            compute(op, &operands.iter().map(value).collect::<Option<Vec<_>>>()?, ty, &mut Scratch::default()).ok()
        };
        let results = (0..entries.len()).map(result).collect::<Option<Vec<_>>>()?;
        Some(Build::new(self).table(results, index))
    }

    /// Whether a look-up gives its index as it is.
    pub(super) fn is_own_index(&self, values: &[Value], index: Wire) -> bool {
        let is_within = self.graph[index].ty == Type::U64 && self.range(index).bits().1 < values.len() as u64;
        is_within && values.iter().zip(0u64..).all(|(value, place)| value.as_scalar() == Some((Type::U64, place)))
    }
}
