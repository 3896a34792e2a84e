//! Putting the `:=` of a run of like bindings in one column. A blank line or another statement ends a run.

use super::{Kind, Word};

/// A longer name and type stand out, rather than push all the other values aside.
const MOST_ALIGNED: usize = 44;

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Name,
    /// `(a, b)`
    Names,
    /// `tile name`, without an encoding or options.
    Tile,
}

/// What stands before a `:=`.
struct Head {
    target: Target,
    width: usize,
    /// The place of the `:=` among the words.
    define: usize,
}

pub(super) fn align(words: &mut [Word<'_>]) {
    let mut run: Vec<Head> = Vec::new();
    for at in 0..words.len() {
        let word = &words[at];
        let head = if word.starts_statement && word.breaks > 0 { head(words, at) } else { None };
        let is_other =
            word.starts_statement && head.as_ref().map(|head| head.target) != run.last().map(|last| last.target);
        if word.breaks > 1 || word.bounds_body || is_other {
            pad(words, &std::mem::take(&mut run));
        }
        run.extend(head.filter(|head| head.width <= MOST_ALIGNED));
    }
    pad(words, &run);
}

/// The head of the statement that starts at `start`, if that is a binding with its `:=` on its first line.
fn head(words: &[Word<'_>], start: usize) -> Option<Head> {
    let continues = |word: &&Word<'_>| word.breaks == 0 && !word.starts_statement && word.kind != Kind::Comment;
    let define = start + 1 + words[start + 1..].iter().take_while(continues).position(|word| word.mark() == ":=")?;
    let target = match &words[start..define] {
        [first, ..] if first.mark() == "(" => Target::Names,
        [first, _] if first.is_keyword("tile") => Target::Tile,
        [first, second, ..] if first.is_keyword("tile") || second.mark() == "(" => return None,
        _ => Target::Name,
    };
    let width = words[start..define].iter().map(|word| word.spaces + word.text.chars().count()).sum::<usize>();
    Some(Head { target, width: width - words[start].spaces, define })
}

fn pad(words: &mut [Word<'_>], run: &[Head]) {
    let widest = run.iter().map(|head| head.width).max().unwrap_or(0);
    run.iter().for_each(|head| words[head.define].spaces = 1 + widest - head.width);
}
