//! Columns that hold the key of another row.

use super::axis::figure;
use super::body::{Body, Column};
use super::choice::nullable;
use super::shape::counts;
use crate::draft::sample::links::{Family, Key};
use crate::draft::sample::profile::{Table, Values};

/// So many of the commonest keys tell how skewed the rest are.
const LEADERS: usize = 10;

/// The exponent of Zipf's law that gives the commonest keys their share, unless chance does.
fn skew(values: &Values, keys: u64) -> Option<f64> {
    let leaders = LEADERS.min(keys.div_ceil(4) as usize);
    let lead = values.frequent.counts().iter().take(leaders).sum::<u64>() as f64;
    let (count, keys) = (values.distinct.total as f64, keys as f64);
    let mean = count / keys;
    if lead / leaders as f64 <= 1.1 * mean + 4.0 * mean.sqrt() + 3.0 {
        return None;
    }
    let share = |s: f64| {
        let head: f64 = (1..=leaders).map(|rank| libm::pow(rank as f64, -s)).sum();
        let area = |x: f64| if s == 1.0 { libm::log(x) } else { libm::pow(x, 1.0 - s) / (1.0 - s) };
        head / (head + area(keys + 0.5) - area(leaders as f64 + 0.5))
    };
    let miss = |s: f64| (share(s) - lead / count).abs();
    (1..=60).map(|step| f64::from(step) / 20.0).min_by(|a, b| miss(*a).total_cmp(&miss(*b)))
}

/// How many children a row of the parent has.
pub(super) fn family_size(family: &Family<'_>, parent: &Table) -> String {
    let distinct = &family.values.distinct;
    let childless = 1.0 - distinct.estimate() as f64 / parent.rows as f64;
    // An estimate of the distinct values is a little off.
    let least = if distinct.sizes().len() as u64 == distinct.estimate() { 0.0 } else { 0.04 };
    counts(distinct.sizes(), if childless > least { childless } else { 0.0 }, u64::from(u32::MAX)).0
}

impl Body<'_, '_> {
    /// The value, with its share of None.
    pub(super) fn reference(&mut self, column: &mut Column<'_>, key: Key<'_>, all: u64) -> String {
        let values = column.values;
        let (parent, name) = (self.draft.name_of(key.table), self.draft.column_name(key.table, key.column));
        let (keys, none) = (self.draft.tables[key.table].rows, all - values.distinct.total);
        let family = self.family().filter(|_| self.is_top_level());
        if family.is_some_and(|family| family.column == column.name) {
            return format!("{parent}.{name}");
        }
        let look_up = |row: &str| format!("{parent}[{row}].{name}");
        if family.and_then(|family| family.partner).is_some_and(|(partner, _)| partner == column.name) {
            return look_up(&format!("permute(index, rows({parent}))"));
        }
        let count = values.distinct.total as f64;
        let is_one_each = column.may_be_unique
            && (self.draft.links.is_referenced(values)
                || count * count > 4.0 * keys as f64
                || self.is_first(column.name));
        if let Some(rows) = self.rows().filter(|_| is_one_each) {
            column.is_unique = true;
            if self.table().rows <= keys {
                return nullable(look_up(&format!("permute(cycle, rows({parent}))")), none, all);
            }
            let place = self.hidden(&format!("{}_row", column.name), format!("permute(cycle, {rows})"));
            let value = format!("if {place} < rows({parent}) {{ {} }} else {{ null }}", look_up(&place));
            return nullable(value, keys.saturating_sub(values.distinct.total), keys);
        }
        // Earlier rows make a tree, whose root has no parent.
        if key.table == self.place && none > 0 && self.rows().is_some() {
            return nullable(
                format!("if cycle {{ {} }} else {{ null }}", look_up("below(draw(), cycle)")),
                none - 1,
                all,
            );
        }
        let row = match skew(values, keys) {
            Some(s) => format!("zipf(draw(), rows({parent}), {})", figure(s, 3)),
            None => format!("below(draw(), rows({parent}))"),
        };
        nullable(look_up(&row), none, all)
    }

    /// The first number, if the column numbers the children of each parent.
    pub(super) fn counts_children(&self, values: &Values) -> Option<u64> {
        let family = self.family().filter(|_| self.is_top_level())?;
        let (first, starts) = values.numbers.restarts()?;
        let families = family.values.distinct.estimate();
        (starts.abs_diff(families) * 10 <= families && values.numbers.count == self.table().rows).then_some(first)
    }
}
