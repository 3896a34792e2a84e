//! Columns of numbers.

use super::axis::{Axis, about, significant};
use super::body::{Body, Column};
use super::choice::Choice;
use super::shape::{Sample, Shape};
use crate::draft::sample::profile::{Declared, Scalar, Spread, Values};
use crate::draft::text;

/// The most numbers or times that are listed as categories.
const MOST_LISTED: usize = 24;
/// Numbers with more places than these are floats.
const MOST_PLACES: u8 = 6;
/// A key keeps a narrow type that holds it at this scale.
const ROOMY_SCALE: f64 = 1000.0;

/// Measures, each with its literal and its count.
pub(super) type Common = Vec<(f64, String, u64)>;

pub(super) fn common(values: &Values, axis: Axis, limits: (f64, f64), read: impl Fn(&str) -> Option<f64>) -> Common {
    let mut common = Common::new();
    for (text, count) in values.frequent.common() {
        let Some(x) = read(text).filter(|x| (limits.0..=limits.1).contains(x)) else { continue };
        match common.iter_mut().find(|known| known.0 == x && x.abs() < 9e15) {
            Some(known) => known.2 += count,
            // A float would round a long integer.
            None if axis == Axis::Integer && x.abs() >= 9e15 => common.push((x, text.to_owned(), count)),
            None => common.push((x, axis.literal(x), count)),
        }
    }
    common.sort_by(|a, b| a.0.total_cmp(&b.0));
    common
}

pub(super) fn shape(values: &Values, spread: &Spread, axis: Axis, limits: (f64, f64), common: &Common) -> Shape {
    let common: Vec<_> = common.iter().map(|known| known.0).collect();
    let rows = values.seen.rows.min(spread.count);
    Shape::new(axis, Sample { sorted: spread.sorted(), range: (spread.min, spread.max), rows, common: &common }, limits)
}

/// Categories, or else a shape, beside any values that stand out of it.
pub(super) fn measures(values: &Values, spread: &Spread, axis: Axis, limits: (f64, f64), mut common: Common) -> String {
    let (whole, mut choice) = (shape(values, spread, axis, limits, &common), Choice::default());
    let covered = |common: &Common| common.iter().map(|known| known.2).sum::<u64>();
    let is_listed = common.len() <= MOST_LISTED && covered(&common) * 100 >= spread.count * 97;
    let has_gaps = (whole.hi - whole.lo) / axis.unit() >= common.len() as f64;
    if whole.is_even() && !(is_listed && has_gaps) && whole.lo < whole.hi {
        return whole.expression();
    }
    let exact: Vec<_> = common.iter().map(|known| known.0).collect();
    if !is_listed {
        let usual = spread.count as f64 / values.distinct.estimate().max(1) as f64;
        let counts: Vec<_> = common.iter().map(|known| known.2).collect();
        let mut neighbours = (0..counts.len()).map(|at| {
            let beside = [at.wrapping_sub(1), at + 1]
                .into_iter()
                .filter(|&next| exact.get(next).is_some_and(|x| (x - exact[at]).abs() <= 1.5 * axis.unit()));
            beside.map(|next| counts[next] as f64).fold(usual, f64::max)
        });
        common.retain(|known| {
            neighbours.next().is_some_and(|beside| known.2 as f64 > 3.0 * beside) && known.2 * 50 >= spread.count
        });
    }
    common.iter().for_each(|(_, literal, count)| choice.add(literal, *count as f64));
    let mut rest = spread.sorted();
    rest.retain(|x| !common.iter().any(|known| known.0 == *x));
    if let (false, Some(&first), Some(&last)) = (is_listed, rest.first(), rest.last()) {
        let is_taken = |x: f64| common.iter().any(|known| known.0 == x);
        let range = (
            if is_taken(spread.min) { first } else { spread.min },
            if is_taken(spread.max) { last } else { spread.max },
        );
        let rows = values.seen.rows.min(rest.len() as u64);
        let left = spread.count.saturating_sub(covered(&common)).max(1);
        Shape::new(axis, Sample { sorted: rest, range, rows, common: &exact }, limits).add_to(&mut choice, left as f64);
    }
    choice.expression()
}

/// How a column's numbers are written, within which limits, and the type that it declares.
fn axis_of(column: &Column<'_>) -> (Axis, (f64, f64), Option<String>) {
    let (numbers, places) = (&column.values.numbers, column.values.places);
    let size = numbers.min.abs().max(numbers.max.abs());
    let exact = |places: u8| if places == 0 { Axis::Integer } else { Axis::Decimal(places) };
    let spelled = places.filter(|&places| places <= MOST_PLACES).map(exact);
    let spelled = spelled.filter(|axis| *axis == Axis::Integer || size < 1e14 * axis.unit()).unwrap_or(Axis::Float);
    let unsigned = (Axis::Integer, (0.0, 1.84e19), Some("u64".to_owned()));
    match column.declared {
        Some(Declared::Integer { bits: 64, is_signed: false }) => unsigned,
        Some(&Declared::Integer { bits: bits @ ..64, is_signed }) => {
            let count = (1u64 << bits) as f64;
            let limits = if is_signed { (-count / 2.0, count / 2.0 - 1.0) } else { (0.0, count - 1.0) };
            (Axis::Integer, limits, Some(format!("{}{bits}", if is_signed { 'i' } else { 'u' })))
        }
        Some(Declared::Integer { .. }) => (Axis::Integer, Axis::Integer.limits(), None),
        Some(Declared::Float { bits: 32 }) if size > 1e6 => (Axis::Float, (-3.4e38, 3.4e38), Some("f32".to_owned())),
        Some(Declared::Float { bits }) => (spelled, spelled.limits(), Some(format!("f{bits}"))),
        Some(&Declared::Decimal { digits, places }) => {
            let (axis, whole) = (exact(places.min(9)), digits.saturating_sub(places));
            let most = libm::pow(10.0, whole.into());
            let most = (most - axis.unit().max(most * 1e-12)).min(9e17 * axis.unit());
            if size > 9e17 * axis.unit() {
                return (Axis::Float, Axis::Float.limits(), None);
            }
            (axis, (-most, most), Some(format!("decimal({}, {})", (whole + places.min(9)).clamp(1, 38), places.min(9))))
        }
        _ if spelled == Axis::Integer && numbers.min >= 0.0 && numbers.max > 9.23e18 => unsigned,
        _ => (spelled, spelled.limits(), None),
    }
}

impl Body<'_, '_> {
    pub(super) fn number(&mut self, column: &mut Column<'_>) -> String {
        let (values, numbers) = (column.values, &column.values.numbers);
        let (axis, limits, ty) = axis_of(column);
        column.ty = ty;
        if let Some(first) = self.counts_children(values) {
            return offset("index", first as f64);
        }
        let common = common(values, axis, limits, |text| match Scalar::read(text) {
            Scalar::Number { value, .. } => Some(value),
            _ => None,
        });
        let shape = shape(values, numbers, axis, limits, &common);
        // So many values would not all differ by chance.
        let (count, span) = (numbers.count as f64, numbers.max - numbers.min + 1.0);
        let is_crowded = count * count > 10.0 * span && count >= 10.0;
        let is_wide = shape.is_even() && count >= 20.0 && span > 1e4;
        if axis != Axis::Integer || !column.may_be_unique || !(column.is_key || is_crowded || is_wide) {
            return measures(values, numbers, axis, limits, common);
        }
        column.is_unique = true;
        let start = match numbers.min {
            min if min.abs() < 10.0 || significant(min - 1.0, 1) == min - 1.0 && min < 1e15 => min,
            _ => shape.lo.min(9e18),
        };
        let (step, row) = ((span / count).round().max(1.0), self.row());
        let width = (shape.hi.min(if limits.1 > 1e19 { 1.8e19 } else { 9.2e18 }) - start).clamp(1.0, 9e18);
        let width = Axis::Integer.round(width, width / 100.0, false);
        let is_in_order = numbers.is_rising() && step <= 1000.0;
        let step = if is_in_order { about(step as u64) } else { 1 };
        if start + count * step as f64 * ROOMY_SCALE > limits.1 {
            column.ty = column.ty.take().filter(|ty| ty.ends_with("64"));
        }
        match self.rows() {
            _ if is_in_order && step > 1 => offset(&format!("{row} * {step}"), start),
            _ if !is_in_order && width >= 1e12 => {
                offset(&format!("permute({row}, {})", text::count(width as u64)), start)
            }
            Some(rows) if !is_in_order && span < 1.1 * count => offset(&format!("permute(cycle, {rows})"), start),
            Some(rows) if !is_in_order => {
                offset(&format!("permute(cycle, max({rows}, {}))", text::count(width as u64)), start)
            }
            Some(_) => offset(row, start),
            None => offset(row, start - 1.0),
        }
    }
}

pub(super) fn offset(value: &str, by: f64) -> String {
    match by {
        0.0 => value.to_owned(),
        _ => format!("{value} {} {}", if by < 0.0 { '-' } else { '+' }, Axis::Integer.literal(by.abs())),
    }
}
