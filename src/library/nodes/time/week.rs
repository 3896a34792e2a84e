//! A week whose hours have weights, through which the times of events are stretched.

use crate::diagnostics::Diagnostic;
use crate::library::nodes::random::checked_total;
use crate::library::prelude::*;
use crate::text::DAYS_BEFORE_EPOCH;
use std::sync::Arc;

const HOURS: usize = 7 * 24;

/// The share of a week's events that come before each of its hours, from Monday in UTC, and lastly 1.
#[derive(Clone)]
pub(super) struct Week(Arc<[f64]>);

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
        // 1 March of the year 0 was a Wednesday.
        let since_monday = b.add(b.mul(b.rem(b.add(date, DAYS_BEFORE_EPOCH + 2), 7), 24 * hour), time);
        let (week, same) = (self.clone(), self.clone());
        let before = b.call(func!((time: u64) -> f64 { week.share_before(time, hour) }), &[since_monday]);
        let weeks = b.float_add(before, b.float_div(evenly, (HOURS as u64 * hour) as f64));
        let time = b.call(func!((weeks: f64) -> u64 { same.time_at(weeks, hour) }), &[weeks]);
        // Rounding may put the first event just before the start.
        b.sub(b.max(time, since_monday), since_monday)
    }
}
