//! A week whose hours have weights, through which the times of events are stretched.

use super::local::since_monday;
use super::zones::Zone;
use crate::diagnostics::Diagnostic;
use crate::ir::Working;
use crate::library::nodes::random::checked_total;
use crate::library::prelude::*;
use std::sync::Arc;

const HOURS: usize = 7 * 24;

/// The share of a week's events that come before each of its hours, from Monday, and lastly 1.
#[derive(Clone)]
pub(super) struct Week(Arc<[f64]>);

/// A time in which a zone's offset stays the same. Events are counted in weeks' worth, from an origin of no meaning.
struct Season {
    /// In seconds since 1970.
    start: i64,
    offset: i64,
    events_before: f64,
    /// The events of the hours that were repeated before it, less those of the hours that were skipped.
    extra: f64,
}

/// The seasons of each zone, as far as they have been needed.
type Seasons = foldhash::HashMap<u64, Vec<Season>>;

/// The weights of a list as shares of their total. Without a list they are even.
fn shares(name: &str, list: &str, count: usize) -> Result<Vec<f64>> {
    let help = format!("give it {count} numbers in brackets, of which none is negative and one is above 0");
    let number = |word: &str| word.trim().parse().or_else(|_| bail!("{} is no number", quoted(word.trim())));
    let read = || {
        let weights =
            if list.is_empty() { vec![1.0; count] } else { list.split(',').map(number).collect::<Result<_>>()? };
        if weights.len() != count {
            bail!("it takes {count} weights, but was given {}", weights.len());
        }
        let total = checked_total(&weights)?;
        Ok(weights.iter().map(|weight| weight / total).collect())
    };
    read().map_err(|error| Diagnostic::new(format!("`{name}` is wrong: {}", error.message())).help(help))
}

impl Week {
    /// None if neither list is given.
    pub fn new(by_hour: &str, by_weekday: &str) -> Result<Option<Week>> {
        if by_hour.is_empty() && by_weekday.is_empty() {
            return Ok(None);
        }
        let (hours, days) = (shares("by_hour", by_hour, 24)?, shares("by_weekday", by_weekday, 7)?);
        let mut sums = vec![0.0];
        for hour in 0..HOURS {
            sums.push(sums[hour] + days[hour / 24] * hours[hour % 24]);
        }
        Ok(Some(Week(sums.iter().map(|sum| sum / sums[HOURS]).collect())))
    }

    /// The share of a week's events that come before `time`, in units of which an hour has `hour`.
    fn share_before(&self, time: u64, hour: u64) -> f64 {
        let slot = (time / hour) as usize % HOURS;
        self.0[slot] + (self.0[slot + 1] - self.0[slot]) * ((time % hour) as f64 / hour as f64)
    }

    /// The inverse, over any number of weeks. It never falls as `weeks` rises, and lies in no hour without weight.
    fn time_at(&self, weeks: f64, hour: u64) -> u64 {
        let (whole, share) = (weeks as u64, weeks - weeks.floor());
        let slot = self.0[1..HOURS].partition_point(|&before| before <= share);
        let within = (share - self.0[slot]) / (self.0[slot + 1] - self.0[slot]) * hour as f64;
        let of_week = slot as u64 * hour + (within as u64).min(hour - 1);
        whole.saturating_mul(HOURS as u64 * hour).saturating_add(of_week)
    }

    /// The units of `start` from it to an event that would come `evenly` units after it if all hours weighed the same.
    pub fn stretched(&self, b: &Build<'_>, start: Wire, evenly: Wire) -> Wire {
        let hour = 3600 * 10u64.pow(b.places_of(start).into());
        let (date, time) = b.day_and_time(start);
        let since_monday = b.add(b.mul(since_monday(b, date), 24 * hour), time);
        let (week, same) = (self.clone(), self.clone());
        let before = b.call(func!((time: u64) -> f64 { week.share_before(time, hour) }), &[since_monday]);
        let weeks = b.float_add(before, b.float_div(evenly, (HOURS as u64 * hour) as f64));
        let time = b.call(func!((weeks: f64) -> u64 { same.time_at(weeks, hour) }), &[weeks]);
        // Rounding may put the first event just before the start.
        b.sub(b.max(time, since_monday), since_monday)
    }

    /// The week of a local time since 1970, and the share of its events that come before that time.
    fn place(&self, local: i128, hour: u64) -> (i128, f64) {
        // 1970 began on a Thursday.
        let (time, week) = (local + i128::from(72 * hour), i128::from(HOURS as u64 * hour));
        (time.div_euclid(week), self.share_before(time.rem_euclid(week) as u64, hour))
    }

    /// The number of the last season that `has_begun`. It adds seasons until it has the next one too, if there is one.
    fn season(&self, zone: Zone, seasons: &mut Vec<Season>, has_begun: impl Fn(&Season) -> bool) -> usize {
        if seasons.is_empty() {
            let offset = zone.offset_at(i64::MIN);
            seasons.push(Season { start: i64::MIN, offset, events_before: f64::MIN, extra: 0.0 });
        }
        while let Some(last) = seasons.last().filter(|last| has_begun(last))
            && let Some(start) = zone.next_change(last.start)
        {
            let offset = zone.offset_at(start);
            let [old, new] = [last.offset, offset].map(|offset| self.place((start + offset).into(), 3600));
            let events_before = (old.0 as f64 + old.1 + last.extra).max(last.events_before);
            let extra = last.extra + ((old.0 - new.0) as f64 + (old.1 - new.1));
            seasons.push(Season { start, offset, events_before, extra });
        }
        seasons.partition_point(has_begun).saturating_sub(1)
    }

    /// The units from `start` to the event that has `weeks` of events between them, by the clocks of a zone.
    fn elapsed(&self, zone: Zone, seasons: &mut Vec<Season>, start: i64, weeks: f64, second: i64) -> u64 {
        let (hour, units) = (3600 * second as u64, |seconds: i64| i128::from(seconds) * i128::from(second));
        let first = self.season(zone, seasons, |season| season.start <= start.div_euclid(second));
        let (week, share) = self.place(i128::from(start) + units(seasons[first].offset), hour);
        // Counting from the start's own week keeps the last places. No date is a million weeks from another.
        let (weeks, extra) = (share + weeks.min(1e6), seasons[first].extra);
        let number = self.season(zone, seasons, |season| season.events_before <= week as f64 + (weeks + extra));
        let season = &seasons[number];
        let weeks = weeks + (extra - season.extra);
        let of_week = self.time_at((weeks - weeks.floor()).min(1f64.next_down()), hour);
        let monday = ((week + weeks.floor() as i128) * HOURS as i128 - 72) * i128::from(hour);
        // Rounding may put an event just outside its season, or the first just before the start.
        let end = seasons.get(number + 1).map_or(i128::MAX, |next| units(next.start) - 1);
        let instant = (monday + i128::from(of_week) - units(season.offset)).max(units(season.start)).min(end);
        (instant - i128::from(start)).clamp(0, u64::MAX.into()) as u64
    }

    /// As `stretched`, with the hours of a zone.
    pub fn stretched_in(self, b: &Build<'_>, zone: Wire, start: Wire, evenly: Wire) -> Wire {
        let second = 10i64.pow(b.places_of(start).into());
        let weeks = b.float_div(evenly, (HOURS as i64 * 3600 * second) as f64);
        let elapsed = func!((start: i64, weeks: f64, zone: u64) into seasons -> Working<Seasons, u64> {
            self.elapsed(Zone(zone), seasons.entry(zone).or_default(), start, weeks, second)
        });
        b.call(elapsed, &[b.retype(start, Type::I64), weeks, zone])
    }
}
