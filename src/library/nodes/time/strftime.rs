//! `strftime` formats as skeletons. Nearly every directive depends on one small field, so jiff writes its text for each
//! value of that field at compile time, with whatever flags it has, and a row only picks one.

use super::epoch::civil_date;
use super::local::{Local, since_monday};
use super::zones::Zone;
use crate::diagnostics::Diagnostic;
use crate::encode::{Fill, HoleFormat, Radix};
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;
use crate::text::{DAYS_BEFORE_EPOCH, DAYS_FROM_MARCH_TO_JANUARY};
use jiff::civil::Weekday;
use jiff::fmt::strtime::BrokenDownTime;
use std::ops::RangeInclusive;

const MAX_FORMAT_BYTES: usize = 1000;
/// The widest padding that jiff gives a number.
const MAX_WIDTH: u16 = 20;

type Setter = fn(&mut BrokenDownTime, i16) -> Result<(), jiff::Error>;

/// `%`, `modifiers` and `letter`.
struct TimeDirective<'a> {
    text: &'a str,
    modifiers: &'a str,
    letter: char,
}

impl TimeDirective<'_> {
    /// The directive that `rest` starts with.
    fn read(rest: &str) -> Result<TimeDirective<'_>> {
        let is_letter = |&(_, c): &(usize, char)| !c.is_ascii_digit() && !"-_^#:.".contains(c);
        match rest.char_indices().skip(1).find(is_letter) {
            Some((at, letter)) => {
                Ok(TimeDirective { text: &rest[..at + letter.len_utf8()], modifiers: &rest[1..at], letter })
            }
            None => Err(refusal(rest)),
        }
    }

    /// Its text for each of the `values` of a field.
    fn texts(&self, values: RangeInclusive<i16>, set: Setter) -> Result<Vec<String>> {
        let text = |value| {
            let mut time = BrokenDownTime::default();
            set(&mut time, value)?;
            time.to_string(self.text)
        };
        values.map(text).collect::<Result<_, _>>().map_err(|_| refusal(self.text))
    }

    /// The padding of a number that has too many values to list.
    fn padding(&self, usual: HoleFormat) -> Result<HoleFormat> {
        let (fill, digits) = match self.modifiers.split_at_checked(1) {
            Some(("-", "")) => return Ok(HoleFormat::default()),
            Some(("_", digits)) => (Fill::Before, digits),
            Some(("0", digits)) => (Fill::Zeros, digits),
            _ => (usual.fill, self.modifiers),
        };
        let width = if digits.is_empty() { usual.width } else { digits.parse().map_err(|_| refusal(self.text))? };
        Ok(HoleFormat { fill, width: width.min(MAX_WIDTH), ..usual })
    }
}

fn refusal(directive: &str) -> Diagnostic {
    Diagnostic::new(format!("{} is no directive", quoted(directive)))
        .help("the usual ones are %Y %m %d %H %M %S, %3f for milliseconds, %b and %a for names, and %% for `%`")
}

/// What a directive is short for, in the POSIX locale.
fn expansion(directive: &str) -> Option<&'static str> {
    Some(match directive {
        "%F" => "%Y-%m-%d",
        "%D" | "%x" => "%m/%d/%y",
        "%T" | "%X" => "%H:%M:%S",
        "%R" => "%H:%M",
        "%r" => "%I:%M:%S %p",
        "%c" => "%a %b %e %H:%M:%S %Y",
        _ => return None,
    })
}

/// What no directive reads is dropped from the graph later.
impl Local<'_, '_> {
    fn write(&self, mut format: &str, mut out: TextBuilder) -> Result<TextBuilder> {
        while let Some(at) = format.find('%') {
            let directive = TimeDirective::read(&format[at..])?;
            out = out.text(&format[..at]);
            out = match expansion(directive.text) {
                Some(expansion) => self.write(expansion, out)?,
                None => self.directive(&directive, out)?,
            };
            format = &format[at + directive.text.len()..];
        }
        Ok(out.text(format))
    }

    /// The days since 1 January.
    fn day_of_year(&self, date: Wire) -> Wire {
        let b = self.b;
        let (year, since_march) = b.year_and_day(date);
        let is_leap = b.eq(b.and(year, b.select(b.rem(year, 100), 3, 15)), 0);
        let in_winter = b.le(DAYS_FROM_MARCH_TO_JANUARY, since_march);
        b.select(in_winter, b.sub(since_march, DAYS_FROM_MARCH_TO_JANUARY), b.add(since_march, b.add(is_leap, 59)))
    }

    /// A fraction of a second that has too many values to list.
    fn fine_fraction(&self, directive: &TimeDirective, out: TextBuilder) -> Result<TextBuilder> {
        let (b, format) = (self.b, directive.text.to_owned());
        let write = move |nanoseconds: u64, out: &mut String| {
            let mut time = BrokenDownTime::default();
            time.set_subsec_nanosecond(Some(nanoseconds as i32))
                .and_then(|()| time.format(&format, out))
                .map_err(|_| refusal(&format))
        };
        let (mut full, mut zero) = (String::new(), String::new());
        write(123_456_789, &mut full)?;
        write(0, &mut zero)?;
        let second = 10u64.pow(self.places.into());
        let nanoseconds = b.mul(b.rem(self.time, second), 1_000_000_000 / second);
        let digits = full.trim_start_matches('.');
        if full.len() == zero.len() && !digits.is_empty() && "123456789".starts_with(digits) {
            let shown = b.div(nanoseconds, 10u64.pow(9 - digits.len() as u32));
            let format = HoleFormat::zero_padded(digits.len() as u16, Radix::Decimal);
            return Ok(out.text(&full[..full.len() - digits.len()]).formatted(shown, format));
        }
        let trimmed = func!((nanoseconds: u64) into out -> Result<String> { write(nanoseconds, out) });
        Ok(out.show(b.call(trimmed, &[nanoseconds])))
    }

    /// `%z` or one of its forms with colons, in a zone.
    fn offset_text(&self, directive: &TimeDirective, zone: Wire) -> Result<Wire> {
        let format = directive.text.to_owned();
        let write = move |seconds: i64, out: &mut String| {
            let mut time = BrokenDownTime::default();
            time.set_offset(jiff::tz::Offset::from_seconds(seconds as i32).ok());
            time.format(&format, out).map_err(|_| refusal(&format))
        };
        write(0, &mut String::new())?;
        let text =
            func!((seconds: i64, zone: u64) into out -> Result<String> { write(Zone(zone).offset_at(seconds), out) });
        Ok(self.b.call(text, &[self.instant(), zone]))
    }

    fn abbreviation(&self, zone: Wire) -> Wire {
        let text = func!((seconds: i64, zone: u64) into out -> String { Zone(zone).write_abbreviation(seconds, out) });
        self.b.call(text, &[self.instant(), zone])
    }

    fn directive(&self, directive: &TimeDirective, out: TextBuilder) -> Result<TextBuilder> {
        let (b, date) = (self.b, self.date);
        let seconds = b.div(self.time, 10u64.pow(self.places.into()));
        let since_monday = || since_monday(b, date);
        let since_sunday = || b.rem(b.add(date, DAYS_BEFORE_EPOCH + 3), 7);
        let week = |weekday| b.div(b.sub(b.add(self.day_of_year(date), 7), weekday), 7);
        // An ISO week belongs to the year of its Thursday.
        let thursday = || b.retype(b.sub(b.add(date, 3), since_monday()), Type::Date);
        let year = || b.year_and_day(if "Gg".contains(directive.letter) { thursday() } else { date }).0;
        let (index, values, set): (Wire, _, Setter) = match directive.letter {
            'Y' | 'G' => {
                let usual = HoleFormat { width: 4, fill: Fill::Zeros, ..HoleFormat::default() };
                return Ok(out.formatted(b.min(year(), 9999), directive.padding(usual)?));
            }
            's' => return Ok(out.formatted(self.instant(), directive.padding(HoleFormat::default())?)),
            'Z' if directive.modifiers.is_empty() => {
                return Ok(match self.zone {
                    Some(zone) => out.show(self.abbreviation(zone)),
                    None => out.text("UTC"),
                });
            }
            'z' if let Some(zone) = self.zone => return Ok(out.show(self.offset_text(directive, zone)?)),
            '%' | 'n' | 't' | 'z' => {
                let in_utc: Setter = |time, _| {
                    time.set_offset(Some(jiff::tz::Offset::UTC));
                    Ok(())
                };
                return Ok(out.text(&directive.texts(0..=0, in_utc)?[0]));
            }
            'C' => (b.div(year(), 100), 0..=99, |time, n| time.set_year(Some(n * 100))),
            // jiff writes two digits only for the years 1969 to 2068.
            'y' => (b.rem(b.add(year(), 31), 100), 1969..=2068, |time, n| time.set_year(Some(n))),
            'g' => (b.rem(b.add(year(), 31), 100), 1969..=2068, |time, n| time.set_iso_week_year(Some(n))),
            'm' | 'B' | 'b' | 'h' | 'q' => {
                (b.sub(civil_date(b, date)[1], 1), 1..=12, |time, n| time.set_month(Some(n as i8)))
            }
            'd' | 'e' => (b.sub(civil_date(b, date)[2], 1), 1..=31, |time, n| time.set_day(Some(n as i8))),
            'j' => (self.day_of_year(date), 1..=366, |time, n| time.set_day_of_year(Some(n))),
            'A' | 'a' | 'u' | 'w' => (since_monday(), 0..=6, |time, n| {
                Weekday::from_monday_zero_offset(n as i8).map(|weekday| time.set_weekday(Some(weekday)))
            }),
            'U' => (week(since_sunday()), 0..=53, |time, n| time.set_sunday_based_week(Some(n as i8))),
            'W' => (week(since_monday()), 0..=53, |time, n| time.set_monday_based_week(Some(n as i8))),
            'V' => (b.div(self.day_of_year(thursday()), 7), 1..=53, |time, n| time.set_iso_week(Some(n as i8))),
            'H' | 'I' | 'k' | 'l' | 'p' | 'P' => (b.div(seconds, 3600), 0..=23, |time, n| time.set_hour(Some(n as i8))),
            'M' => (b.rem(b.div(seconds, 60), 60), 0..=59, |time, n| time.set_minute(Some(n as i8))),
            'S' => (b.rem(seconds, 60), 0..=59, |time, n| time.set_second(Some(n as i8))),
            // Python gives six digits for it, chrono nine, and jiff as few as it can.
            'f' if !directive.modifiers.contains(|c| matches!(c, '.' | '1'..='9')) => {
                bail!("{} does not say how many digits it has", quoted(directive.text);
                    help "write `%3f` for milliseconds, or `%6f` for microseconds")
            }
            'f' | 'N' if self.places > 3 => return self.fine_fraction(directive, out),
            'f' | 'N' => {
                (b.rem(self.time, 1000), 0..=999, |time, n| time.set_subsec_nanosecond(Some(i32::from(n) * 1_000_000)))
            }
            _ => return Err(refusal(directive.text)),
        };
        Ok(out.show(b.table(directive.texts(values, set)?, index)))
    }
}

pub(super) fn format_time(b: &Build<'_>, t: Wire, format: &str, zone: Wire) -> Result<Wire> {
    if format.len() > MAX_FORMAT_BYTES {
        bail!("the format is longer than {MAX_FORMAT_BYTES} bytes");
    }
    if !["%%", "%n", "%t"].iter().fold(format.to_owned(), |rest, text| rest.replace(text, "")).contains('%') {
        bail!("the format {} has no directive, so it shows nothing of the time", quoted(format);
            help "write the fields with `%`, as in `%Y-%m-%d %H:%M:%S`");
    }
    let local = Local::new(b, t, zone)?;
    Ok(local.write(format, TextBuilder::default())?.finish(b, local.date))
}
