//! Trimming, replacing and padding text, and its size in bytes.

use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;

const SIDES: [&str; 3] = ["left", "right", "both"];

fn write_replaced(out: &mut String, text: &str, from: &str, to: &str) -> Result<()> {
    if from.is_empty() {
        bail!("`from` is empty, so there is nothing to look for"; help "pass the text that is to be replaced");
    }
    let mut pieces = text.split(from);
    out.extend(pieces.next());
    for piece in pieces {
        checked_len((out.len() + to.len()) as u64, 1)?;
        out.extend([to, piece]);
    }
    Ok(())
}

fn only_character(fill: &str) -> Result<char> {
    fill.parse()
        .or_else(|_| bail!("`fill` must be one character, but is {}", quoted(fill); help "write one, as in `\"0\"`"))
}

fn pad(b: &Build<'_>, [text, width, fill]: [Wire; 3], side: &str) -> Result<Wire> {
    let halves_before = match side {
        "left" => 2,
        "both" => 1,
        "right" => 0,
        _ => {
            let error = Diagnostic::new(format!("{} is no side", quoted(side)));
            return Err(error.help(format!("the sides are {}", SIDES.join(", "))).suggest(side, SIDES));
        }
    };
    b.known(fill).as_ref().and_then(|fill| fill.as_ref().as_str()).map(only_character).transpose()?;
    let write = func!((text: &str, width: u64, fill: &str) into out -> Result<String> {
        let fill = only_character(fill)?;
        let missing = checked_len(width.saturating_sub(text.chars().count() as u64), fill.len_utf8())?;
        let before = missing * halves_before / 2;
        out.extend(std::iter::repeat_n(fill, before));
        out.push_str(text);
        out.extend(std::iter::repeat_n(fill, missing - before));
        Ok(())
    });
    Ok(b.call(write, &[text, width, fill]))
}

fn byte_len(b: &Build<'_>, value: Wire) -> Result<Wire> {
    let ty = b.type_of(value);
    if ty == Type::Bytes {
        return Ok(b.call(func!((bytes: &[u8]) -> u64 { bytes.len() as u64 }), &[value]));
    }
    let Some(text) = b.convert(value, Type::Str) else {
        bail!("`value` must be text or bytes, but is of type {ty}"; help "convert it with `as str` or `as bytes`");
    };
    Ok(b.call(func!((text: &str) -> u64 { text.len() as u64 }), &[text]))
}

nodes! {
    #![family("Editing text", yields_to_any_module)]
    #![topic(Text, 5)]

    /// The number of bytes, or of those that a text takes in UTF-8. Any other value is converted to text.
    #[example(r#"byte_len("Größe {cycle * 5}")"#)]
    fn byte_len(value: View) using b -> u64 { byte_len(b, value)? }

    /// `text` without the Unicode white space at either end.
    #[example(r#"trim("  lot {cycle}\n")"#)]
    fn trim(text: &str) -> &str { text.trim() }

    /// `text` with each `from` replaced by `to`, from the left and without overlap. Both are plain text; `regex_replace`
    /// takes a pattern. It fails if `from` is empty.
    #[example(r#"replace("a.b.{cycle}", ".", "::")"#)]
    fn replace(text: &str, from: &str, to: &str) into out -> Result<String> { write_replaced(out, text, from, to) }

    /// `text`, filled up to `width` characters on the `"left"`, on the `"right"`, or on `"both"` sides with any odd one
    /// on the right. A longer text is not cut. It fails unless `fill` is one character.
    #[example(r#"pad(cycle * 50, 5, "0")"#)]
    fn pad(text: &str, width: u64, fill: String = " ", const side: String = "left") using b -> String {
        pad(b, [text, width, fill], &side)?
    }
}
