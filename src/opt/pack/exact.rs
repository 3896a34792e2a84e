//! Dates, timestamps, durations and decimals as packed digits and choices among finished texts.

use super::state::Pack;
use crate::encode::{Encoder, HoleFormat, Notation, Radix};
use crate::ir::{Wire, WriteOp, push_text};
use crate::opt::rewriter::Rewriter;
use crate::text::month_and_day;
use crate::value::{Date, Type, View};
use std::sync::{Arc, LazyLock};

/// A date among fewer days than this is looked up in a list of texts, until a row's lists no longer fit a core's cache.
const LISTED_DAYS: u64 = 4096;
const MOST_LISTED_DAYS: u64 = 12_000;

type Texts = LazyLock<Arc<[String]>>;

static MONTHS_AND_DAYS: Texts =
    LazyLock::new(|| (0..366).map(month_and_day).map(|(month, day)| format!("-{month:02}-{day:02}")).collect());
static MINUTES: Texts = LazyLock::new(|| (0..1440).map(|n| format!("T{:02}:{:02}:", n / 60, n % 60)).collect());
static SECONDS: Texts = LazyLock::new(|| (0..60).map(|n| format!("{n:02}.")).collect());
static MILLISECONDS: Texts = LazyLock::new(|| (0..1000).map(|n| format!("{n:03}Z")).collect());

impl Rewriter<'_, Pack> {
    /// Appends an unpadded hole that shows a date, timestamp, duration or decimal which is never None.
    pub(super) fn pack_exact(&mut self, value: Wire, encoder: &Encoder, out: &mut Vec<WriteOp>) {
        let ty = self.target.graph[value].ty;
        let quotes = if encoder.notation == Notation::Json && ty.is_time() { ["\""; 2] } else { encoder.quotes };
        push_text(out, quotes[0]);
        match ty {
            Type::Decimal { scale } | Type::Duration { places: scale } => {
                let magnitude = self.integer_sign(value, out);
                self.with_point(magnitude, scale.into(), out);
            }
            Type::Date => self.date(value, out),
            _ => self.timestamp(value, out),
        }
        push_text(out, quotes[1]);
    }

    fn timestamp(&mut self, value: Wire, out: &mut Vec<WriteOp>) {
        let b = self.build();
        let ((date, time), places) = (b.day_and_time(value), b.places_of(value));
        let second = 10u64.pow(places.into());
        let seconds = b.div(time, second);
        let fields = [(b.div(seconds, 60), &MINUTES), (b.rem(seconds, 60), &SECONDS)];
        let fraction = b.rem(time, second);
        self.date(date, out);
        fields.into_iter().for_each(|(index, texts)| self.listed_text(index, texts, out));
        if places == 3 {
            return self.listed_text(fraction, &MILLISECONDS, out);
        }
        self.pack(
            fraction,
            &Encoder::bare(Notation::Shown, HoleFormat::zero_padded(places.into(), Radix::Decimal)),
            out,
        );
        push_text(out, "Z");
    }

    fn date(&mut self, date: Wire, out: &mut Vec<WriteOp>) {
        let (first, last) = self.target.range(date).signed();
        if last.abs_diff(first) < LISTED_DAYS && self.target.is_stream && self.pass.listed_days < MOST_LISTED_DAYS {
            self.pass.listed_days += last.abs_diff(first);
            let texts = (first..=last).map(|days| View::Date(Date(days)).shown()).collect();
            let index = self.build().sub(date, first as u64);
            return self.listed_text(index, &texts, out);
        }
        let (year, day_of_year) = self.build().year_and_day(date);
        let year = self.build().min(year, 9999);
        self.pack(year, &Encoder::bare(Notation::Shown, HoleFormat::zero_padded(4, Radix::Decimal)), out);
        self.listed_text(day_of_year, &MONTHS_AND_DAYS, out);
    }

    fn listed_text(&mut self, index: Wire, texts: &Arc<[String]>, out: &mut Vec<WriteOp>) {
        let index = self.build().min(index, texts.len() as u64 - 1);
        out.push(WriteOp::Pick { index, texts: Arc::clone(texts) });
    }
}
