//! Reading a partition spec.

use super::count::{checked_count, parse_count};
use super::recipes;
use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::value::View;

pub(super) struct Spec {
    pub cut: Cut,
    pub window: Option<[Amount; 2]>,
    pub arrangement: Arrangement,
}

pub(super) enum Cut {
    Range([Amount; 2]),
    List(Vec<Entry>),
}

#[derive(Clone)]
pub(super) enum Entry {
    Part(Amount),
    Gap(Amount),
    /// `*`
    Rest,
    /// `...`, with the amount before it.
    Fill(Amount),
    /// `*/N`
    Split(u64),
    /// `*/name:args`, as percentages.
    Shaped(Vec<f64>),
}

#[derive(Clone, Copy)]
pub(super) enum Amount {
    Count(u64),
    Fraction(f64),
    Percent(f64),
}

#[derive(Clone, Copy)]
pub(super) enum Arrangement {
    Unchanged,
    SmallestFirst,
    LargestFirst,
    Random,
}

impl Spec {
    pub fn parse(text: &str) -> Result<Spec> {
        let bare = text.replace(['[', ']', '(', ')'], "");
        let mut words: Vec<_> = bare.split_whitespace().collect();
        let mut arrangement = Arrangement::Unchanged;
        if let [_, .., last] = words[..]
            && is_name(last)
            && last != "in"
        {
            arrangement = Arrangement::parse(last)?;
            words.pop();
        }
        let mut parts = words.splitn(2, |&word| word == "in").map(<[&str]>::concat);
        let cut = Cut::parse(&parts.next().unwrap_or_default())?;
        Ok(Spec { cut, window: parts.next().map(|window| range(&window)).transpose()?, arrangement })
    }

    /// The seed of the order `random`: a hash of the spec in a fixed notation.
    pub fn seed(&self) -> u64 {
        let entries = if let Cut::List(entries) = &self.cut { &entries[..] } else { &[] };
        let deltas = entries.iter().map(Entry::notation).collect::<Vec<_>>().join(", ");
        let window = match self.window {
            Some([from, to]) => format!("Some(({}, {}))", from.notation(), to.notation()),
            None => "None".to_owned(),
        };
        let chunking = format!("DeltaList {{ deltas: [{deltas}] }}");
        let text = format!("PartitionSpec {{ chunking: {chunking}, window: {window}, order: Random }}");
        xxhash_rust::xxh3::xxh3_64(text.as_bytes())
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphabetic() || c == '_')
}

fn range(text: &str) -> Result<[Amount; 2]> {
    let Some((from, to)) = text.split_once("..") else { bail!("{} is no range `X..Y`", quoted(text)) };
    Ok([Amount::parse(from)?, Amount::parse(to)?])
}

impl Arrangement {
    fn parse(word: &str) -> Result<Arrangement> {
        use Arrangement::*;
        let known = [
            ("unchanged", Unchanged),
            ("smallest_first", SmallestFirst),
            ("largest_first", LargestFirst),
            ("random", Random),
        ];
        known.into_iter().find(|&(name, _)| name == word).map(|(_, arrangement)| arrangement).ok_or_else(|| {
            let help = format!("the orders are {}", known.map(|(name, _)| name).join(", "));
            Diagnostic::new(format!("unknown order {}", quoted(word))).help(help)
        })
    }
}

impl Cut {
    fn parse(text: &str) -> Result<Cut> {
        if let Some((name, arguments)) = text.split_once(':').filter(|(name, _)| is_name(name)) {
            let percentages = recipes::percentages(name, arguments)?;
            return Ok(Cut::List(percentages.into_iter().map(Amount::Percent).map(Entry::Part).collect()));
        }
        if text.contains("..") && !text.contains(',') && text != "..." {
            return range(text).map(Cut::Range);
        }
        let (mut entries, mut rest) = (Vec::new(), Some(text));
        while let Some(text) = rest {
            let (mut item, after) = text.split_once(',').map_or((text, None), |(item, after)| (item, Some(after)));
            // A recipe takes all the rest, commas included.
            (item, rest) = if item.starts_with("*/") && item.contains(':') { (text, None) } else { (item, after) };
            let (entry, repeats) = Entry::parse(item, entries.last())?;
            if rest.is_some() && matches!(entry, Entry::Fill(_) | Entry::Split(_)) {
                bail!("{} must be the last entry", quoted(item));
            }
            entries.resize(checked_count(repeats.saturating_add(entries.len() as u64))?, entry);
        }
        if entries.iter().filter(|entry| !matches!(entry, Entry::Part(_) | Entry::Gap(_))).count() > 1 {
            bail!("only one entry can take the remainder: `*`, `...` or `*/`");
        }
        if entries.iter().all(|entry| matches!(entry, Entry::Gap(_))) {
            bail!("it has only gaps");
        }
        Ok(Cut::List(entries))
    }
}

impl Entry {
    /// An entry, and its repeat count.
    fn parse(text: &str, before: Option<&Entry>) -> Result<(Entry, u64)> {
        let entry = if let Some(parts) = text.strip_prefix("*/") {
            match parts.split_once(':') {
                Some(("linear", _)) => bail!("even parts of the remainder are written `*/N`, not `*/linear:N`"),
                Some((name, arguments)) => Entry::Shaped(recipes::percentages(name, arguments)?),
                None => Entry::Split(parse_count(parts)?),
            }
        } else if let Some(amount) = text.strip_prefix('~') {
            Entry::Gap(Amount::parse(amount)?)
        } else if let Some((amount, repeats)) = text.split_once('x') {
            return Ok((Entry::Part(Amount::parse(amount)?), parse_count(repeats)?));
        } else {
            match (text, before) {
                ("*" | "*%", _) => Entry::Rest,
                ("...", Some(&Entry::Part(amount))) => Entry::Fill(amount),
                ("...", _) => bail!("`...` must follow the amount that it repeats"),
                _ => Entry::Part(Amount::parse(text)?),
            }
        };
        Ok((entry, 1))
    }

    fn notation(&self) -> String {
        match self {
            Entry::Part(amount) => amount.notation(),
            Entry::Gap(amount) => format!("Gap({})", amount.notation()),
            Entry::Rest => "Star".to_owned(),
            Entry::Fill(_) => "Fill".to_owned(),
            Entry::Split(count) => format!("StarSplit({count})"),
            Entry::Shaped(percentages) => {
                let numbers: Vec<_> = percentages.iter().map(|&percent| View::F64(percent).shown()).collect();
                format!("StarShaped([{}])", numbers.join(", "))
            }
        }
    }
}

impl Amount {
    fn parse(text: &str) -> Result<Amount> {
        let up_to = |text: &str, most: f64| text.parse().ok().filter(|number| (0.0..=most).contains(number));
        let amount = match text.strip_suffix('%') {
            Some(percent) => up_to(percent, 100.0).map(Amount::Percent),
            None if text.contains('.') => up_to(text, 1.0).map(Amount::Fraction),
            None => text.parse().ok().map(Amount::Count),
        };
        amount.ok_or_else(|| {
            let help = "an amount is a count (250), a fraction up to 1.0 (0.25) or a percentage up to 100 (25%)";
            Diagnostic::new(format!("{} is no amount", quoted(text))).help(help)
        })
    }

    pub fn size(self, domain: u64) -> f64 {
        match self {
            Amount::Count(count) => count as f64,
            Amount::Fraction(fraction) => fraction * domain as f64,
            Amount::Percent(percent) => (percent / 100.0) * domain as f64,
        }
    }

    /// The amount as an end of a range.
    pub fn offset(self, domain: u64) -> u64 {
        if let Amount::Count(count) = self { count.min(domain) } else { rounded(self.size(domain), domain) }
    }

    fn notation(self) -> String {
        match self {
            Amount::Count(count) => format!("Ord({count})"),
            Amount::Fraction(fraction) => format!("Frac({})", View::F64(fraction).shown()),
            Amount::Percent(percent) => format!("Pct({})", View::F64(percent).shown()),
        }
    }
}

/// The nearest offset in a domain.
pub(super) fn rounded(position: f64, domain: u64) -> u64 {
    (position.round() as u64).min(domain)
}
