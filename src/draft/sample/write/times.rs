//! Columns of dates and times.

use super::axis::{Axis, duration, figure};
use super::body::{Body, Column};
use super::choice::enclose;
use super::numbers::{common, measures, shape};
use super::shape::{Sample, Shape, counts};
use crate::diagnostics::quoted;
use crate::draft::sample::COMMON;
use crate::draft::sample::profile::{DAY, Declared, Scalar, Spread, read_formatted};
use crate::draft::text;

/// Within about the years 1700 to 2250, nothing that is added to a time takes it out of range.
fn is_ordinary(times: &Spread) -> bool {
    times.min > -8.5e9 && times.max < 8.8e9
}

/// The percentage in each hour of the day, unless they are about alike.
fn hours(times: &Spread) -> Option<Vec<String>> {
    let (sorted, mut counts) = (times.sorted(), [0.0f64; 24]);
    sorted.iter().for_each(|time| counts[(time.rem_euclid(DAY) / 3600.0) as usize % 24] += 1.0);
    let mean = sorted.len() as f64 / 24.0;
    let spread: f64 = counts.iter().map(|count| (count - mean) * (count - mean) / mean).sum();
    let is_telling =
        sorted.len() >= 100 && times.max - times.min > 7.0 * DAY && spread > 60.0 + 0.03 * sorted.len() as f64;
    is_telling.then(|| counts.iter().map(|count| (count / mean / 0.24).round().to_string()).collect())
}

impl Body<'_, '_> {
    pub(super) fn time(&mut self, column: &mut Column<'_>) -> String {
        let values = column.values;
        let (places, has_zone) = match column.declared {
            Some(&Declared::Timestamp { places, has_zone }) => (Some(places), has_zone),
            _ => (values.time_places, values.has_zone),
        };
        let places = places.map(|places| if is_ordinary(&values.times) { places } else { places.min(6) });
        column.ty = match places {
            Some(3) if has_zone => None,
            _ => places.map(|places| format!("{}timestamp({places})", if has_zone { "" } else { "local_" })),
        };
        let axis = places.map_or(Axis::Date, Axis::Timestamp);
        let read = |text: &str| match Scalar::read(text) {
            Scalar::Time { seconds, .. } => Some(seconds),
            _ => None,
        };
        self.after_earlier(column, axis).unwrap_or_else(|| self.instants(column, &values.times, axis, read))
    }

    pub(super) fn formatted_time(&mut self, column: &mut Column<'_>) -> String {
        let (format, times) = &column.values.formats[0];
        let has_other_order = |other: &String| other[..2] != format[..2];
        if column.values.formats.iter().any(|(other, _)| has_other_order(other) && !other.starts_with("%B")) {
            self.warn(column.name, format!("could have its day or its month first: it is read as {}", quoted(format)));
        }
        let axis = if format.contains("%M") { Axis::Timestamp(0) } else { Axis::Date };
        let time = self.instants(column, times, axis, |text| read_formatted(text, format));
        column.is_unique &= !format.contains("%y");
        format!("format_time({time}, {})", text::string(format))
    }

    pub(super) fn clock(&mut self, column: &mut Column<'_>) -> String {
        let places = if let Some(&Declared::Time { places }) = column.declared { places } else { 0 };
        column.ty = Some(format!("time({places})"));
        let (values, axis) = (column.values, Axis::Clock);
        let read = |text: &str| if let Scalar::Clock(seconds) = Scalar::read(text) { Some(seconds) } else { None };
        measures(values, &values.clocks, axis, axis.limits(), common(values, axis, axis.limits(), read))
    }

    fn instants(
        &self,
        column: &mut Column<'_>,
        times: &Spread,
        axis: Axis,
        read: impl Fn(&str) -> Option<f64>,
    ) -> String {
        let values = column.values;
        let is_midnights = times.sorted().iter().all(|time| time % DAY == 0.0);
        if is_midnights && axis == Axis::Timestamp(3) {
            column.ty.get_or_insert_with(|| "timestamp(3)".to_owned());
        }
        let axis = if is_midnights { Axis::Date } else { axis };
        let common = common(values, axis, axis.limits(), read);
        let whole = shape(values, times, axis, axis.limits(), &common);
        let (start, hours) =
            (axis.literal(whole.lo), hours(times).filter(|_| axis != Axis::Date && is_ordinary(times)));
        if let Some(rows) = self.rows().filter(|_| is_ordinary(times) && whole.lo < whole.hi) {
            if let Some(step) = times.steady_step().filter(|_| column.may_be_unique) {
                column.is_unique = true;
                return if axis == Axis::Date {
                    format!("{start} + cycle{}", times_of(step / DAY))
                } else {
                    format!("{start} + cycle * {}", duration(step))
                };
            }
            if times.is_rising() && times.count >= COMMON && whole.unevenness() < 0.1 {
                let span = whole.hi + axis.unit() - whole.lo;
                if axis == Axis::Date {
                    return format!("{start} + cycle * {} / {rows}", span / DAY);
                }
                let by_hour =
                    hours.map_or(String::new(), |hours| format!(",\n        by_hour: [{}]", hours.join(", ")));
                let per = if span % DAY == 0.0 { format!("({} * 86400.0)", span / DAY) } else { format!("{span:?}") };
                return format!("arrival(cycle, {start}, {rows} / {per}, {}{by_hour})", self.label(column.name));
            }
        }
        let Some(hours) = hours else { return measures(values, times, axis, axis.limits(), common) };
        let day = |time: f64| (time / DAY).floor() * DAY;
        let (sorted, range) = (times.sorted().into_iter().map(day).collect(), (day(times.min), day(times.max)));
        let days =
            Shape::new(Axis::Date, Sample { sorted, range, rows: values.seen.rows, common: &[] }, Axis::Date.limits());
        let hour = enclose("histribution(draw(), ", vec![text::string(&hours.join(" "))], ")");
        format!("{}\n        + {hour} * 1h\n        + between(draw(), 0s, 3599s)", days.expression())
    }

    /// A time that is never before an earlier column's, and mostly soon after it, is computed from that.
    fn after_earlier(&self, column: &Column<'_>, axis: Axis) -> Option<String> {
        let (table, times) = (self.table(), &column.values.times);
        let earlier = self.times.iter().filter_map(|(name, written, own)| {
            let gap = table.gap(name, column.name).filter(|_| self.is_top_level())?;
            let follows = gap.min >= 0.0 && gap.count == times.count && gap.count >= COMMON;
            // Far apart, they are in order by themselves.
            let overlaps = own.values.times.max > times.min && is_ordinary(&own.values.times) && is_ordinary(times);
            let is_alike = own.is_date == (axis == Axis::Date) && own.values.count - own.values.missing == table.rows;
            (follows && overlaps && is_alike && gap.max < 30.0 * 365.0 * DAY).then_some((written, gap))
        });
        let (written, gap) = earlier.min_by(|a, b| a.1.max.total_cmp(&b.1.max))?;
        let units = [DAY, 3600.0, 60.0, 1.0];
        let sorted = gap.sorted();
        let unit = match axis {
            Axis::Date => DAY,
            _ => units.into_iter().find(|unit| sorted[sorted.len() / 2] > 200.0 * unit).unwrap_or(1.0),
        };
        let (count, _) = counts(sorted.iter().map(|gap| (gap / unit).round()).collect(), 0.0, u64::from(u32::MAX));
        Some(if axis == Axis::Date {
            format!("{written} + {count}")
        } else {
            format!("{written} + {count} * {}", duration(unit))
        })
    }
}

fn times_of(factor: f64) -> String {
    if factor == 1.0 { String::new() } else { format!(" * {}", figure(factor, 15)) }
}
