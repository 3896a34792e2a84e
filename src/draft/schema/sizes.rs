//! How many rows each table gets. Sizes only grow with the scale, so what fits at a scale of 1 fits at any.

use super::hints;
use super::plan::{Counter, Plan};
use crate::draft::text::count;
use crate::ir::deeper;

/// The most rows under one parent, on average.
const MOST_CHILDREN: u64 = 20;
/// No run comes near so many rows, so a table needs no cap to stay within them.
const BEYOND_REACH: u128 = 1 << 40;

pub(super) struct Sizes<'p> {
    plan: &'p Plan<'p>,
    /// For a root: the most rows that its keys, and those of its descendants, allow.
    caps: Vec<u128>,
    /// For a root: the tables that it may have no more rows than.
    within: Vec<Vec<usize>>,
    /// For a root its rows at a scale of 1, and for a child the most under one parent.
    known: Vec<Option<u64>>,
}

impl<'p> Sizes<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Sizes<'p> {
        let (caps, tables) = (plan.tables.iter().map(|table| table.capacity).collect(), plan.tables.len());
        let mut sizes = Sizes { plan, caps, within: vec![Vec::new(); tables], known: vec![None; tables] };
        for (number, table) in plan.schema.live() {
            let counted = table
                .references
                .iter()
                .zip(&plan.tables[number].choices)
                .filter(|(_, own)| own.counts == Some(Counter::Row));
            counted.for_each(|(reference, _)| sizes.bound(number, reference.target));
        }
        sizes.known.fill(None);
        plan.schema.live().for_each(|(number, _)| _ = sizes.own(number));
        for (number, _) in plan.schema.live().filter(|(number, _)| plan.tables[*number].parent.is_some()) {
            let root = sizes.root(number);
            sizes.caps[root] =
                sizes.caps[root].min(plan.tables[number].capacity / u128::from(sizes.under(number, root)));
        }
        sizes
    }

    fn root(&self, table: usize) -> usize {
        self.plan.lineage(table).last().unwrap_or(table)
    }

    /// Keeps a root no larger than another table. If that one's size follows from this, both keep their first.
    fn bound(&mut self, number: usize, target: usize) {
        let (mut pending, mut seen) = (vec![self.root(target)], foldhash::HashSet::default());
        while let Some(root) = pending.pop() {
            if seen.insert(root) {
                pending.extend(self.within[root].iter().map(|&other| self.root(other)));
            }
        }
        if !seen.contains(&number) {
            self.within[number].push(target);
        } else if self.root(target) != number {
            self.known.fill(None);
            self.caps[number] = self.caps[number].min(self.least(target).into());
        }
    }

    /// The rows of a table at a scale of 1.
    fn least(&mut self, table: usize) -> u64 {
        Vec::from_iter(self.plan.lineage(table)).into_iter().map(|own| self.own(own)).product()
    }

    fn own(&mut self, number: usize) -> u64 {
        if let Some(known) = self.known[number] {
            return known;
        }
        // Should its size turn out to depend on itself, no table is smaller than this.
        self.known[number] = Some(1);
        let size = deeper(|| match self.plan.parent_reference(number) {
            Some(parent) => self.family(number, parent.target),
            None => {
                let own =
                    u128::from(hints::size(&self.plan.schema.tables[number]).0).min(rounded(self.caps[number])) as u64;
                self.within[number].clone().into_iter().fold(own, |size, other| size.min(self.least(other)))
            }
        });
        *self.known[number].insert(size.max(1))
    }

    fn family(&mut self, number: usize, parent: usize) -> u64 {
        let (table, plan) = (&self.plan.schema.tables[number], &self.plan.tables[number]);
        let mean = (hints::size(&self.plan.schema.tables[number]).0 / self.least(parent)).clamp(3, MOST_CHILDREN);
        let mut most =
            u128::from(if plan.is_referred_to { mean } else { 2 * mean - 1 }).min(plan.family_capacity) as u64;
        for (reference, choice) in
            table.references.iter().zip(&plan.choices).filter(|(_, own)| own.counts == Some(Counter::Index))
        {
            let top = choice.under.map(|(_, ancestor)| ancestor);
            let below = Vec::from_iter(self.plan.lineage(reference.target).take_while(|&own| Some(own) != top));
            let rows: u64 = below.into_iter().map(|own| self.own(own)).product();
            // Rows that follow each other round a circle make no pair twice, either way round.
            most = most.min(if choice.apart_from.is_some() { (rows - 1) / 2 } else { rows });
        }
        most
    }

    /// The rows of a table under one row of an ancestor, or of itself.
    pub fn under(&self, table: usize, ancestor: usize) -> u64 {
        self.plan.lineage(table).take_while(|&own| own != ancestor).map(|own| self.known[own].unwrap_or(1)).product()
    }

    /// The number of all rows of a table that others refer to, as a program writes it.
    pub fn total(&self, table: usize, names: &[String]) -> String {
        let root = self.root(table);
        match self.under(table, root) {
            1 => format!("rows({})", names[root]),
            each => format!("rows({}) * {each}", names[root]),
        }
    }

    /// What follows `rows` in a table's header.
    pub fn header(&self, number: usize, names: &[String], has_children: bool) -> String {
        let (own, plan) = (self.known[number].unwrap_or(1), &self.plan.tables[number]);
        if plan.parent.is_some() {
            return if plan.is_referred_to || own == 1 {
                own.to_string()
            } else {
                format!("between(draw(), 1, {own})")
            };
        }
        let ((size, scales), cap) = (hints::size(&self.plan.schema.tables[number]), rounded(self.caps[number]));
        let mut bounds = match scales || has_children {
            true if cap > size.into() => vec![format!("{} * scale", count(size))],
            _ => vec![count(u128::from(size).min(cap) as u64)],
        };
        bounds.extend((bounds[0].contains("scale") && cap < BEYOND_REACH).then(|| count(cap as u64)));
        bounds.extend(self.within[number].iter().map(|&other| self.total(other, names)));
        if let [only] = &bounds[..] { only.clone() } else { format!("min({})", bounds.join(", ")) }
    }
}

/// A capacity cut to its first digits, which leaves room for the application's own rows.
fn rounded(capacity: u128) -> u128 {
    match capacity {
        ..100 => capacity.max(1),
        _ => {
            let unit = 10u128.pow(capacity.ilog10() - 1 + u32::from(capacity > 1_000_000_000));
            (capacity - 1) / unit * unit
        }
    }
}
