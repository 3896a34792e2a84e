//! A regular expression of a schema as one that `from_regex` can draw from, within the lengths of a column.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

pub(super) struct Pattern {
    pub text: String,
    /// It has at least so many different texts.
    pub count: u128,
}

impl Pattern {
    /// One whose texts all match `regex`, unless none is found.
    pub fn within(regex: &str, (least, most): (u32, u32)) -> Option<Pattern> {
        let short = (1..=8).rev().map(|most| (1, most));
        let mut repetitions = [(4, 8)].into_iter().chain(short).chain((2..=64).map(|count| (count, count)));
        repetitions.find_map(|repetition| {
            let text = bounded(regex, repetition);
            let (shortest, longest, count) = measure(&regex_syntax::parse(&text).ok()?)?;
            let fits = shortest >= least.into() && longest <= most.min(200_000).into() && text.len() < 10_000;
            fits.then_some(Pattern { text, count })
        })
    }
}

/// A pattern without its anchors, with letters for `.`, and with these counts for `*` and `+`.
fn bounded(regex: &str, (least, most): (u32, u32)) -> String {
    let (mut out, mut depth, mut chars) = (String::new(), 0u32, regex.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => out.extend([c].into_iter().chain(chars.next())),
            '[' | ']' => {
                depth = if c == '[' { depth + 1 } else { depth.saturating_sub(1) };
                out.push(c);
            }
            _ if depth > 0 => out.push(c),
            '^' if out.is_empty() => {}
            '$' if chars.peek().is_none() => {}
            '.' => out.push_str("[a-z]"),
            '*' | '+' if least == most => out += &format!("{{{most}}}"),
            '*' | '+' => out += &format!("{{{least},{most}}}"),
            ',' if chars.peek() == Some(&'}') => {
                let own = out.rsplit('{').next().and_then(|digits| digits.parse::<u32>().ok()).unwrap_or(0);
                out += &format!(",{}", own.max(most));
            }
            _ => out.push(c),
        }
    }
    out
}

/// The least and the most characters of its texts, and how many there are of one shape.
fn measure(hir: &Hir) -> Option<(u64, u64, u128)> {
    Some(match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::Start | Look::End) => (0, 0, 1),
        HirKind::Literal(text) => {
            let len = str::from_utf8(&text.0).ok()?.chars().count() as u64;
            (len, len, 1)
        }
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c));
            (1, 1, (' '..='~').filter(has).count().max(1) as u128)
        }
        HirKind::Capture(group) => measure(&group.sub)?,
        HirKind::Repetition(repetition) => {
            let ((least, most, count), times) = (measure(&repetition.sub)?, repetition.max?);
            (
                least.saturating_mul(repetition.min.into()),
                most.saturating_mul(times.into()),
                count.saturating_pow(times),
            )
        }
        HirKind::Concat(parts) => parts.iter().try_fold((0u64, 0u64, 1u128), |all, part| {
            let own = measure(part)?;
            Some((all.0.saturating_add(own.0), all.1.saturating_add(own.1), all.2.saturating_mul(own.2)))
        })?,
        HirKind::Alternation(parts) => parts.iter().try_fold((u64::MAX, 0, 0), |all, part| {
            measure(part).map(|own| (all.0.min(own.0), all.1.max(own.1), all.2.max(own.2)))
        })?,
        HirKind::Look(_) | HirKind::Class(_) => return None,
    })
}
