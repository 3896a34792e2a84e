//! The spaces between the pieces of a line.

use super::{Kind, Word};

/// The keywords that stand apart from a `(`. The others are written as calls, such as `fib(10)`.
const APART: [&str; 11] = ["for", "in", "input", "key", "on", "over", "rows", "step", "unique", "until", "where"];

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    /// `(…)`, `[…]`, and the `{name}` of a `for` header.
    Tight,
    /// The arm of an `if`.
    Arm,
    Body,
}

/// Sets `spaces` and `bounds_body`.
pub(super) fn space(words: &mut [Word<'_>]) {
    let code: Vec<_> = (0..words.len()).filter(|&at| words[at].kind != Kind::Comment).collect();
    let (mut open, mut is_tile_head, mut holds_next) = (Vec::new(), false, false);
    for (place, &at) in code.iter().enumerate() {
        let (word, before) = (&words[at], &words[code[place.saturating_sub(1)]]);
        let follows_value = ends_value(before);
        let mut bracket = None;
        // Whether it touches the piece before it, and the one after.
        let (left, right) = match word.mark() {
            "(" | "[" => {
                open.push(Bracket::Tight);
                let is_attached = match before.kind {
                    // Both `if(c, a, b)` and `if (a || b) && c {` are usual.
                    Kind::Keyword if before.text == "if" && word.text == "(" => word.spaces == 0,
                    Kind::Keyword => word.text == "(" && !APART.contains(&before.text) && before.text != "if",
                    _ => follows_value && !is_tile_head,
                };
                (is_attached, true)
            }
            "{" => {
                let next = code.get(place + 1).map(|&next| &words[next]);
                bracket = Some(*open.push_mut(match next {
                    Some(next) if next.starts_statement || next.mark() == "}" => Bracket::Body,
                    _ if follows_value || before.is_keyword("else") => Bracket::Arm,
                    _ => Bracket::Tight,
                }));
                (false, bracket == Some(Bracket::Tight))
            }
            ")" | "]" | "}" => {
                bracket = open.pop();
                (bracket == Some(Bracket::Tight) || before.mark() == "{", false)
            }
            "," | "..." | "…" => (true, false),
            ":" => (!is_tile_head, false),
            "." | ".." | "..=" => (true, true),
            "!" => (false, true),
            "-" => (false, !follows_value),
            // `order halton/10` and `order halton(count=10)`
            "/" if before.kind == Kind::Keyword => (true, true),
            "=" if open.last() == Some(&Bracket::Tight) => (true, true),
            _ => (false, false),
        };
        let spaces = match word.starts_statement {
            true => 1 + usize::from(before.mark() != "{"),
            false => usize::from(!(left || holds_next)),
        };
        is_tile_head = word.is_keyword("tile") || is_tile_head && word.mark() != ":=";
        holds_next = right;
        (words[at].spaces, words[at].bounds_body) = (spaces, bracket == Some(Bracket::Body));
    }
    for at in 1..words.len() {
        let is_closing = matches!(words[at].mark(), "," | ")" | "]");
        if words[at].kind == Kind::Comment || words[at - 1].kind == Kind::Comment && !is_closing {
            words[at].spaces = 1;
        }
    }
}

fn ends_value(word: &Word<'_>) -> bool {
    matches!(word.kind, Kind::Name | Kind::Number | Kind::Text) || matches!(word.mark(), ")" | "]" | "}")
}
