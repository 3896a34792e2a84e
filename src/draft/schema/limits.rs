//! What the values of a column must meet, and narrowing that until a condition is sure to hold.

use super::condition::{Condition, Relation, Test};
use super::kind::Kind;
use super::model::Table;
use super::pattern::Pattern;
use crate::ir::deeper;

/// The least and the greatest, in the units of a kind.
pub(super) type Range = (i128, i128);

#[derive(Clone)]
pub(super) struct Limits {
    /// For a kind that is counted: in order, and apart.
    pub ranges: Vec<Range>,
    /// Whether each of the ranges is to get rows, as the partitions of a table are.
    pub covers_ranges: bool,
    /// For any other kind: all that it may be, and else what it may not.
    pub values: Option<Vec<String>>,
    pub excluded: Vec<String>,
    pub lengths: (u32, u32),
    pub pattern: Option<String>,
    pub case: Option<&'static str>,
    pub is_json: bool,
    /// Whether it must be None, or must not.
    pub null: Option<bool>,
    /// The columns that it must not be below, and the least units that it is above each by. `None` makes them equal.
    pub follows: Vec<(usize, Option<i128>)>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            ranges: Vec::new(),
            covers_ranges: false,
            values: None,
            excluded: Vec::new(),
            lengths: (0, u32::MAX),
            pattern: None,
            case: None,
            is_json: false,
            null: None,
            follows: Vec::new(),
        }
    }
}

/// Some ranges in order, with those that touch made one.
fn merged(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, last| {
        let touches = next.0 <= last.1.saturating_add(1);
        last.1 = if touches { last.1.max(next.1) } else { last.1 };
        touches
    });
    ranges
}

pub(super) fn overlap(ranges: &[Range], others: &[Range]) -> Vec<Range> {
    let pairs = ranges.iter().flat_map(|own| others.iter().map(move |other| (own.0.max(other.0), own.1.min(other.1))));
    merged(pairs.filter(|(least, most)| least <= most).collect())
}

/// The whole numbers that stand in a relation to a number, which is given rounded down.
fn related(relation: Relation, (floor, is_exact): (i128, bool)) -> Vec<Range> {
    let below = relation.less.then_some((i128::MIN, floor - i128::from(is_exact)));
    let equal = (relation.equal && is_exact).then_some((floor, floor));
    merged([below, equal, relation.greater.then_some((floor + 1, i128::MAX))].into_iter().flatten().collect())
}

impl Limits {
    pub fn within(range: Range) -> Limits {
        Limits { ranges: vec![range], ..Limits::default() }
    }

    /// Keeps to some ranges, and tells whether any value is left. If none would be, nothing changes.
    pub fn restrict(&mut self, ranges: &[Range]) -> bool {
        let left = overlap(&self.ranges, ranges);
        (!left.is_empty()).then(|| self.ranges = left).is_some()
    }

    pub fn span(&self) -> Range {
        self.ranges.first().zip(self.ranges.last()).map_or((0, 0), |(first, last)| (first.0, last.1))
    }

    /// Keeps to what another column of the same kind allows, as far as any value is left.
    pub fn meet(&mut self, other: &Limits) {
        self.restrict(&other.ranges);
        self.restrict_lengths(other.lengths);
        self.pattern = self.pattern.take().or(other.pattern.clone());
        self.case = self.case.or(other.case);
        other.values.iter().for_each(|values| _ = self.restrict_values(values));
    }

    fn restrict_lengths(&mut self, (least, most): (u32, u32)) -> bool {
        let lengths = (self.lengths.0.max(least), self.lengths.1.min(most));
        let has_pattern = |pattern: &String| Pattern::within(pattern, lengths).is_some();
        let is_met = lengths.0 <= lengths.1.min(10_000) && self.pattern.as_ref().is_none_or(has_pattern);
        is_met.then(|| self.lengths = lengths).is_some()
    }

    fn restrict_values(&mut self, values: &[String]) -> bool {
        let allowed: Option<foldhash::HashSet<_>> = self.values.as_ref().map(|own| own.iter().collect());
        let is_allowed = |value: &&String| {
            allowed.as_ref().is_none_or(|own| own.contains(value))
                && !self.excluded.contains(value)
                && value.chars().count() <= self.lengths.1 as usize
        };
        let left: indexmap::IndexSet<_> = values.iter().filter(is_allowed).cloned().collect();
        (!left.is_empty()).then(|| self.values = Some(left.into_iter().collect())).is_some()
    }

    fn apply(&mut self, kind: &Kind, test: &Test) -> bool {
        let is_text = matches!(kind, Kind::Text(..));
        match test {
            Test::Null(wanted) => *self.null.get_or_insert(*wanted) == *wanted,
            Test::Value(relation, text) if kind.is_counted() => kind.units(text).is_some_and(|units| {
                // An f32 may be rounded to either side of a bound.
                let is_near = matches!(kind, Kind::Float(_)) && relation.less != relation.greater && units.0 % 25 != 0;
                self.restrict(&related(Relation { equal: relation.equal && !is_near, ..*relation }, units))
            }),
            Test::Value(relation, text) if relation.less == relation.greater => {
                let text =
                    if *kind == Kind::Bool { matches!(&**text, "true" | "t" | "1").to_string() } else { text.clone() };
                if relation.equal {
                    return self.restrict_values(&[text]);
                }
                let known = self.values.clone().or((*kind == Kind::Bool).then(|| vec!["true".into(), "false".into()]));
                self.excluded.push(text);
                known.is_none_or(|values| self.restrict_values(&values))
            }
            Test::Value(relation, text) => is_text && text.is_empty() && relation.greater,
            Test::Length(relation, length) if is_text || matches!(kind, Kind::Bytes(_)) => {
                let allowed = overlap(&related(*relation, ((*length).into(), true)), &[(0, u32::MAX.into())]);
                allowed.last().is_some_and(|&(least, most)| self.restrict_lengths((least as u32, most as u32)))
            }
            Test::Matches(pattern) if is_text => match (&self.values, regex::Regex::new(pattern)) {
                (Some(values), Ok(regex)) => {
                    self.restrict_values(&Vec::from_iter(values.iter().filter(|value| regex.is_match(value)).cloned()))
                }
                _ => {
                    Pattern::within(pattern, self.lengths).is_some()
                        && self.pattern.get_or_insert(pattern.clone()) == pattern
                }
            },
            Test::Case(node) => *self.case.get_or_insert(node) == *node,
            Test::Json => {
                self.is_json = true;
                is_text || *kind == Kind::Json
            }
            Test::Length(..) | Test::Matches(_) => false,
        }
    }
}

/// Narrows the limits of a table's columns until conditions hold.
pub(super) struct Solver<'t> {
    table: &'t mut Table,
    /// What each change replaced, so that an alternative which fails can be taken back.
    trail: Vec<(usize, Limits)>,
}

impl<'t> Solver<'t> {
    /// Tells whether a condition now holds in every row. If not, as much of it does as is understood.
    pub fn meet(table: &'t mut Table, condition: &Condition) -> bool {
        Solver { table, trail: Vec::new() }.hold(condition)
    }

    fn limits(&mut self, column: usize) -> &mut Limits {
        self.trail.push((column, self.table.columns[column].limits.clone()));
        &mut self.table.columns[column].limits
    }

    fn undo(&mut self, changes: usize) {
        self.trail.drain(changes..).rev().for_each(|(column, limits)| self.table.columns[column].limits = limits);
    }

    fn hold(&mut self, condition: &Condition) -> bool {
        match *condition {
            Condition::All(ref parts) => parts.iter().filter(|part| !deeper(|| self.hold(part))).count() == 0,
            Condition::Any(ref parts) => self.hold_together(parts) || self.hold_one(parts),
            Condition::Test(column, ref test) => {
                let own = &self.table.columns[column];
                let (kind, is_needed) = (own.kind.clone(), !own.nullable || self.table.is_keyed(column));
                let is_known =
                    own.sources.is_none() && (!matches!(kind, Kind::Array(_)) || matches!(test, Test::Null(_)));
                is_known && !(is_needed && matches!(test, Test::Null(true))) && self.limits(column).apply(&kind, test)
            }
            Condition::Compared(first, relation, second) if relation.less => self.order(first, relation, second),
            Condition::Compared(first, relation, second) => self.order(second, relation.mirrored(), first),
            Condition::Unknown => false,
        }
    }

    /// Meets the first alternative that can be, and one that needs no None if there is any.
    fn hold_one(&mut self, parts: &[Condition]) -> bool {
        let (empties, others): (Vec<_>, Vec<_>) =
            parts.iter().partition(|part| matches!(part, Condition::Test(_, Test::Null(true))));
        let (changes, pairs) = (self.trail.len(), self.table.unequal.len());
        others.into_iter().chain(empties).any(|part| {
            let holds = deeper(|| self.hold(part));
            if !holds {
                self.undo(changes);
                self.table.unequal.truncate(pairs);
            }
            holds
        })
    }

    /// Allows all the values and ranges of alternatives that are about one column.
    fn hold_together(&mut self, parts: &[Condition]) -> bool {
        let tested =
            |part: &Condition| if let Condition::Test(column, Test::Value(..)) = *part { Some(column) } else { None };
        let only_column = |part: &Condition| match part {
            Condition::All(tests) => {
                tested(tests.first()?).filter(|&first| tests.iter().all(|test| tested(test) == Some(first)))
            }
            _ => tested(part),
        };
        let Some(column) = parts.iter().find_map(only_column) else { return false };
        let (changes, mut ranges, mut values) = (self.trail.len(), Vec::new(), Vec::new());
        let own: Vec<_> = parts.iter().filter(|part| only_column(part) == Some(column)).collect();
        for part in &own {
            if self.hold(part) {
                let limits = &self.table.columns[column].limits;
                ranges.extend(&limits.ranges);
                values.extend(limits.values.iter().flatten().cloned());
            }
            self.undo(changes);
        }
        match self.table.columns[column].kind.is_counted() {
            // Such as `kind <> 'paid' OR paid_at IS NOT NULL`, which is better met by its other part.
            _ if own.len() == 1 && parts.iter().any(|part| matches!(part, Condition::Test(_, Test::Null(false)))) => {
                false
            }
            true => self.limits(column).restrict(&merged(ranges)),
            false => self.limits(column).restrict_values(&values),
        }
    }

    /// Has `first` be below `second` where the relation allows it, and else equal.
    fn order(&mut self, first: usize, relation: Relation, second: usize) -> bool {
        let table = &*self.table;
        let target =
            |column| table.reference_of(column).map(|own| &table.references[own]).filter(|own| own.columns.len() == 1);
        if let (Some(a), Some(b)) = (target(first), target(second)) {
            let is_met = a.target == b.target && relation.less;
            self.table.unequal.extend(is_met.then_some((first, second, !relation.greater)));
            return is_met;
        }
        // A row refers to an earlier one of its own table, or to none.
        let is_own_key = |own, key| target(own).is_some_and(|own| own.written.0 == table.name && own.referred == [key]);
        if is_own_key(first, second) || is_own_key(second, first) && relation.greater {
            return table.columns[first].nullable || table.columns[second].nullable;
        }
        let [a, b] = [first, second].map(|column| &table.columns[column]);
        let are_alike = a.kind.is_counted() && a.kind.counts_like(&b.kind);
        let is_free = table.reference_of(second).is_none() && a.sources.is_none() && b.sources.is_none();
        let can_compare = are_alike || a.kind.is_time() && b.kind.is_time() && relation.less;
        if !is_free || !can_compare || follows(table, first, second) {
            return false;
        }
        let gap = relation.less.then_some(i128::from(!relation.equal));
        if are_alike && !self.keep_below(first, b.limits.span().1 - gap.unwrap_or(0)) {
            return false;
        }
        self.limits(first).null.get_or_insert(false);
        self.limits(second).follows.push((first, gap));
        true
    }

    /// Keeps a column, and those that it follows, low enough to be followed.
    fn keep_below(&mut self, column: usize, most: i128) -> bool {
        let own = &self.table.columns[column];
        let is_alike = |&&(other, _): &&(usize, Option<i128>)| own.kind.counts_like(&self.table.columns[other].kind);
        let earlier: Vec<_> = own.limits.follows.iter().filter(is_alike).copied().collect();
        own.limits.span().1 <= most
            || self.limits(column).restrict(&[(i128::MIN, most)])
                && earlier.into_iter().all(|(other, gap)| deeper(|| self.keep_below(other, most - gap.unwrap_or(0))))
    }
}

/// Whether a column is another, or is computed from it.
pub(super) fn follows(table: &Table, column: usize, other: usize) -> bool {
    let (mut pending, mut seen) = (vec![column], foldhash::HashSet::default());
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            pending.extend(table.columns[next].limits.follows.iter().map(|&(earlier, _)| earlier));
        }
    }
    seen.contains(&other)
}
