//! From text to a syntax tree. Nothing here knows a type or what a name means.

pub(super) mod ast;
mod delimiters;
mod excerpt;
mod expression;
mod habits;
mod interpolation;
mod lex;
mod parser;
pub(super) mod pieces;
mod recover;
mod space;
mod statement;
mod string;
mod structural;
mod table;
mod template;
mod tile;
mod tokens;

use crate::diagnostics::{Diagnostic, Result, quoted};
use ast::{Interner, Item};
pub(crate) use delimiters::Delimiters;
use excerpt::Origin;
pub(crate) use lex::count;
use parser::{ParseContext, Parser};
use std::rc::Rc;
pub(super) use tile::host_tile;
pub(super) use tokens::count_tokens;

/// Parses a file whose first byte has the given offset, and gives its mistakes too.
/// Only in the `standard` one may a parameter be `const`.
pub(super) fn parse(
    text: &str,
    offset: u32,
    names: &mut Interner,
    delimiters: &Delimiters,
    standard: bool,
) -> (Vec<Rc<Item>>, Vec<Diagnostic>) {
    if matches!(text.as_bytes(), [0, ..] | [_, 0, _, 0, ..]) {
        let mistake = Diagnostic::new("this file has zero bytes, so it is UTF-16 or no text; save it as UTF-8");
        return (Vec::new(), vec![mistake.at(Origin::file(offset).span(0..0)).fatal()]);
    }
    let mut context = ParseContext::new(names, delimiters, standard);
    let items = Parser::new(text, 0, &Origin::file(offset), &mut context, true).program();
    (items, context.mistakes)
}

/// Refuses a name from a host that a program could not write.
pub(super) fn check_name(name: &str, what: &str) -> Result<()> {
    let help = if !name.bytes().next().is_some_and(lex::is_word_start) || lex::word_len(name) < name.len() {
        "a name is ASCII letters, digits and `_`, and does not start with a digit"
    } else if parser::RESERVED.contains(&name) || matches!(name, "true" | "false" | "if" | "polytile" | "polytile_json")
    {
        "the language reserves this word"
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("{} cannot be the name of {what}", quoted(name))).help(help))
}
