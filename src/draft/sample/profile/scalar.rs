//! What one text spells.

use crate::sheet::summary::is_missing;
use crate::value::{Type, View};
use std::net::{Ipv4Addr, Ipv6Addr};

pub(crate) const DAY: f64 = 86_400.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scalar {
    /// A word such as `N/A`.
    Missing,
    Bool(bool),
    /// One with an exponent has no `places`.
    Number {
        value: f64,
        places: Option<u8>,
    },
    /// Seconds since 1970. A date has no `places`.
    Time {
        seconds: f64,
        places: Option<u8>,
        has_zone: bool,
    },
    /// Seconds since midnight.
    Clock(f64),
    Text,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Scalar {
    pub fn read(text: &str) -> Scalar {
        if text.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c)) && text != "-inf" {
            return number(text).or_else(|| time(text)).or_else(|| clock(text)).unwrap_or(Scalar::Text);
        }
        match text {
            _ if text.eq_ignore_ascii_case("true") => Scalar::Bool(true),
            _ if text.eq_ignore_ascii_case("false") => Scalar::Bool(false),
            "inf" | "-inf" | "" => Scalar::Missing,
            _ if is_missing(text) => Scalar::Missing,
            _ => Scalar::Text,
        }
    }

    /// Its place on a line of numbers or times.
    pub fn measure(self) -> Option<f64> {
        match self {
            Scalar::Number { value: x, .. } | Scalar::Time { seconds: x, .. } | Scalar::Clock(x) => Some(x),
            _ => None,
        }
    }
}

/// Digits after a zero, or more than an integer holds, are a code.
fn number(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, ""));
    let (value, places) = match () {
        () if whole.len() > 1 && whole.starts_with('0') && is_digits(whole) => return None,
        () if is_digits(unsigned) => {
            (text.parse::<i64>().map(|n| n as f64).or(text.parse::<u64>().map(|n| n as f64)).ok()?, Some(0))
        }
        () if text.contains(['e', 'E']) => (text.parse().ok()?, None),
        () if !is_digits(fraction) => return None,
        // `1,234` could be either.
        () if text.contains(',') && fraction.len() == 3 && whole != "0" && whole.len() <= 3 => return None,
        () => (text.replace(',', ".").parse().ok()?, u8::try_from(fraction.len()).ok()),
    };
    value.is_finite().then_some(Scalar::Number { value: value.clamp(-1e300, 1e300) + 0.0, places })
}

fn time(text: &str) -> Option<Scalar> {
    if text.len() < 10 || !text.is_ascii() || text.as_bytes()[4] != b'-' || text.as_bytes()[7] != b'-' {
        return None;
    }
    // Finer places than milliseconds are only counted.
    let (start, rest) = text.split_once('.').unwrap_or((text, ""));
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    let cut = if digits > 3 { &format!("{start}.{}{}", &rest[..3], &rest[digits..]) } else { text };
    let cut = cut.strip_suffix(" UTC").unwrap_or(cut);
    let milliseconds = Type::Timestamp.read_time(cut).ok().as_ref().map(|time: &View<'_>| time.bits() as i64)?;
    let places = (text.len() > 10).then_some(digits.min(9).next_multiple_of(3) as u8);
    Some(Scalar::Time {
        seconds: milliseconds as f64 / 1000.0,
        places,
        has_zone: text[10..].contains(['Z', 'U', '+', '-']),
    })
}

fn clock(text: &str) -> Option<Scalar> {
    let bytes = text.as_bytes();
    let has_form = bytes.get(2) == Some(&b':') && (bytes.len() == 5 || bytes.get(5) == Some(&b':'));
    let time: jiff::civil::Time = has_form.then(|| text.parse().ok())??;
    Some(Scalar::Clock(time.duration_since(jiff::civil::Time::midnight()).as_secs() as f64))
}

/// Formats of dates other than ISO 8601, as `format_time` takes them. Each may be followed by one of `CLOCKS`.
const DATES: [&str; 13] = [
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%b %d %Y",
    "%B %d, %Y",
    "%m/%d/%y",
    "%d/%m/%y",
];
const CLOCKS: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

pub(crate) fn formats_of(text: &str) -> Vec<String> {
    if text.len() > 40 || !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let all = DATES.iter().flat_map(|date| CLOCKS.map(|clock| format!("{date}{clock}")));
    all.filter(|format| read_formatted(text, format).is_some()).collect()
}

/// Seconds since 1970.
pub(crate) fn read_formatted(text: &str, format: &str) -> Option<f64> {
    let time = jiff::civil::DateTime::strptime(format, text).ok().filter(|time| time.year() >= 1000)?;
    Some(time.duration_since(jiff::civil::date(1970, 1, 1).into()).as_secs() as f64)
}

/// A kind of text that has a node of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Email,
    Uuid,
    Url,
    Ipv4,
    Ipv6,
    UserAgent,
}

impl Form {
    pub const ALL: [Form; 6] = [Form::Email, Form::Uuid, Form::Url, Form::Ipv4, Form::Ipv6, Form::UserAgent];

    pub fn of(text: &str) -> Option<Form> {
        let fits_uuid =
            |(at, c): (usize, char)| if [8, 13, 18, 23].contains(&at) { c == '-' } else { c.is_ascii_hexdigit() };
        let is_email = |(user, host): (&str, &str)| !user.is_empty() && host.contains('.') && !text.contains(' ');
        Some(match () {
            () if text.starts_with("http://") || text.starts_with("https://") => Form::Url,
            () if text.starts_with("Mozilla/") => Form::UserAgent,
            () if text.split_once('@').is_some_and(is_email) => Form::Email,
            () if text.len() == 36 && text.char_indices().all(fits_uuid) => Form::Uuid,
            () if text.parse::<Ipv4Addr>().is_ok() => Form::Ipv4,
            () if text.parse::<Ipv6Addr>().is_ok() => Form::Ipv6,
            () => return None,
        })
    }
}
