//! Strings that match a regular expression.

mod automaton;
mod pattern;
mod unique;

use crate::library::choices::{ChoiceStream, SmallChoices};
use crate::library::prelude::*;
use crate::library::text_builder::TextBuilder;
use pattern::{Class, Pattern};

// A pattern within both limits is a skeleton, and any other is walked for each row. The two choose differently, so
// moving a limit changes rows.
const MOST_PICKS: usize = 64;
const LARGEST_TABLE: usize = 256;

fn texts(arms: &[Pattern]) -> Option<Vec<&str>> {
    arms.iter().map(|arm| if let Pattern::Text(text) = arm { Some(text.as_str()) } else { None }).collect()
}

/// The most choices among texts that the skeleton of a pattern takes.
fn picks(pattern: &Pattern) -> usize {
    match pattern {
        Pattern::Class(class) if class.len > LARGEST_TABLE => usize::MAX,
        Pattern::Text(_) | Pattern::Class(_) => 1,
        Pattern::Choice(arms) if arms.len() <= LARGEST_TABLE && texts(arms).is_some() => 1,
        Pattern::Sequence(parts) | Pattern::Choice(parts) => parts.iter().map(picks).fold(0, usize::saturating_add),
        Pattern::Repeat { most, body, .. } => picks(body).saturating_mul(*most),
    }
}

/// Appends a pattern without a branch, which no processor could predict: unless `wanted` is 1, each pick is empty.
fn unroll(
    b: &Build<'_>,
    choices: &mut SmallChoices,
    pattern: &Pattern,
    wanted: Option<Wire>,
    out: TextBuilder,
) -> TextBuilder {
    let mut pick = |out: TextBuilder, texts: Vec<&str>| match wanted {
        None => out.show(choices.choose(texts)),
        Some(wanted) => {
            let index = b.select(wanted, choices.below(texts.len()), texts.len() as u64);
            out.show(b.table(texts.into_iter().chain([""]), index))
        }
    };
    let wanted_if = |condition| Some(wanted.map_or(condition, |wanted| b.and(wanted, condition)));
    match pattern {
        Pattern::Text(text) if wanted.is_none() => out.text(text),
        Pattern::Text(text) => pick(out, vec![text]),
        Pattern::Class(class) => {
            let characters: Vec<_> = (0..class.len).map(|n| class.nth(n).to_string()).collect();
            pick(out, characters.iter().map(String::as_str).collect())
        }
        Pattern::Sequence(parts) => parts.iter().fold(out, |out, part| unroll(b, choices, part, wanted, out)),
        Pattern::Choice(arms) => match texts(arms) {
            Some(texts) => pick(out, texts),
            None => {
                let chosen = choices.below(arms.len());
                (0u64..).zip(arms).fold(out, |out, (k, arm)| unroll(b, choices, arm, wanted_if(b.eq(chosen, k)), out))
            }
        },
        Pattern::Repeat { least, most, body } => {
            let extra = choices.below(most - least + 1);
            let out = (0..*least).fold(out, |out, _| unroll(b, choices, body, wanted, out));
            (0..(most - least) as u64).fold(out, |out, k| unroll(b, choices, body, wanted_if(b.lt(k, extra)), out))
        }
    }
}

fn walk(pattern: &Pattern, stream: &mut ChoiceStream, out: &mut String) {
    match pattern {
        Pattern::Text(text) => out.push_str(text),
        Pattern::Class(class) => out.push(class.nth(stream.below(class.len))),
        Pattern::Sequence(parts) => parts.iter().for_each(|part| walk(part, stream, out)),
        Pattern::Choice(arms) => walk(&arms[stream.below(arms.len())], stream, out),
        Pattern::Repeat { least, most, body } => {
            let count = least + stream.below(most - least + 1);
            let Pattern::Class(Class { ascii: Some(ascii), .. }) = &**body else {
                return (0..count).for_each(|_| walk(body, stream, out));
            };
            let mut own = ChoiceStream(stream.0);
            // SAFETY: they are ASCII.
            unsafe { out.as_mut_vec() }.extend((0..count).map(|_| ascii[own.below(ascii.len())]));
            *stream = own;
        }
    }
}

nodes! {
    #![family("Text from a pattern", yields_to_modules)]
    #![topic(Text, 1)]

    /// A string that matches all of `re`, in the syntax of Rust's `regex` crate. The characters of a class, the
    /// alternatives and the numbers of repetitions are each chosen evenly. `*` and `+` repeat at most 8 times, and `{n,}`
    /// at most `n + 7`. `.`, `\d`, `\w`, `\s` and negated classes draw from printable ASCII.
    ///
    /// Refused are word boundaries, an anchor anywhere but at an end, a class with nothing to draw, a pattern of over
    /// 10,000 bytes, and one that could give over a million characters.
    #[example(r#"from_regex(hash(cycle), "(INV|ORD)-[A-Z]{2}-\d{4,6}")"#)]
    fn from_regex(r: u64, const re: String) using b -> String
    where { let pattern = Pattern::parse(&re)?; }
    {
        if picks(&pattern) <= MOST_PICKS {
            unroll(b, &mut SmallChoices::new(b, r), &pattern, None, TextBuilder::default()).finish(b, r)
        } else {
            let text = func!(Flags::COSTLY, (r: u64) into out -> String { walk(&pattern, &mut ChoiceStream(r), out) });
            b.call(text, &[r])
        }
    }
}
