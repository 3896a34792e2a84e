//! Writing one value into a buffer, in a way that was chosen at compile time.

use super::buffer::Buffer;
use super::format::{HoleFormat, Radix};
use crate::diagnostics::{Result, Span, bail, quoted};
use crate::text::{Escape, takes_in_minus, write_fixed, write_hex_bytes, write_plain, write_shown, write_shown_f32};
use crate::value::{Json, View, checked_len, write_list};

/// How a hole is written: its text is made, padded, escaped and quoted, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Encoder {
    pub notation: Notation,
    pub format: HoleFormat,
    pub escape: Escape,
    pub quotes: [&'static str; 2],
    /// The whole output for None, without padding or quotes. If it is empty, None is an empty text.
    pub null: &'static str,
    /// Whether `null` also stands for a float that is not finite.
    pub finite_only: bool,
    /// Whether a space must keep a minus sign from joining the SQL operator before it.
    pub guards_dash: bool,
    /// The column to blame for U+0000, if that cannot be written.
    pub refuses_nul: Option<Span>,
}

/// The text of a value. Each differs from `Shown` only as it says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Notation {
    #[default]
    Shown,
    /// A JSON string gives its content.
    Content,
    /// A float has no exponent and no `.0`.
    Plain,
    /// A bool is `TRUE` or `FALSE`.
    Sql,
    /// All is as in `--emit jsonl`.
    Json,
}

impl Encoder {
    /// Writes a text that is JSON already.
    pub fn document() -> Encoder {
        Encoder { null: "null", ..Encoder::default() }
    }

    /// The value's text and nothing more.
    pub fn bare(notation: Notation, format: HoleFormat) -> Encoder {
        Encoder { notation, format, ..Encoder::default() }
    }

    /// How a str is escaped, and what goes around it.
    pub fn for_text(&self) -> (Escape, [&'static str; 2]) {
        if self.notation == Notation::Json { (Escape::Json, ["\""; 2]) } else { (self.escape, self.quotes) }
    }

    pub fn write(&self, value: View<'_>, buffer: &mut Buffer) -> Result<()> {
        let out = &mut buffer.text;
        let is_null = value.is_none() || self.finite_only && matches!(value, View::F64(x) if !x.is_finite());
        if is_null && !self.null.is_empty() {
            out.push_str(self.null);
            return Ok(());
        }
        push_quote(out, self.quotes[0]);
        let start = out.len();
        match value {
            View::Str(text) if self.format.width == 0 && self.notation != Notation::Json => {
                self.escape.write(out, text)
            }
            View::U64(n) if self.format.places.is_none() && self.format.pads_with_digits() => {
                self.format.write_digits(out, n)
            }
            _ => {
                self.write_text(value, out)?;
                if self.format.width > 0 {
                    self.format.pad(out, start, value);
                }
                if !value.is_none() {
                    self.escape.apply(out, start, &mut buffer.spare);
                }
            }
        }
        if let Some(span) = self.refuses_nul
            && out.as_bytes()[start..].contains(&0)
        {
            bail!(span => "the text {} holds U+0000, which PostgreSQL cannot store", quoted(&out[start..]));
        }
        if self.guards_dash && out[start..].starts_with('-') && takes_in_minus(&out[buffer.mark..start]) {
            out.insert(start, ' ');
        }
        push_quote(out, self.quotes[1]);
        buffer.check_size()
    }

    /// The text of a constant. It fails only if that is too large.
    pub fn encoded(&self, value: View<'_>) -> Result<String> {
        let mut buffer = Buffer::default();
        self.write(value, &mut buffer)?;
        Ok(buffer.text)
    }

    #[inline]
    fn write_text(&self, value: View<'_>, out: &mut String) -> Result<()> {
        let HoleFormat { places, radix, .. } = self.format;
        let unpadded = HoleFormat { width: 0, ..self.format };
        match (value, places) {
            (View::F64(x), Some(places)) => write_fixed(out, x, places),
            (View::U64(n), Some(places)) => write_fixed(out, n as f64, places),
            (View::I64(n), Some(places)) => write_fixed(out, n as f64, places),
            _ if self.notation == Notation::Json => value.write_json(out),
            (View::F64(x), _) if self.notation == Notation::Plain => write_plain(out, x),
            (View::U64(n), _) if radix != Radix::Decimal => unpadded.write_digits(out, n),
            (View::I64(n), _) if radix != Radix::Decimal => {
                out.push_str(if n < 0 { "-" } else { "" });
                unpadded.write_digits(out, n.unsigned_abs());
            }
            (View::Bool(b), _) if self.notation == Notation::Sql => out.push_str(if b { "TRUE" } else { "FALSE" }),
            (View::Bytes(bytes), _) => write_hex_bytes(out, bytes, radix == Radix::UpperHex),
            (View::Json(Json::Str(text)), _) if self.notation == Notation::Content => out.push_str(text),
            (View::VecF32(items), _) => self.write_floats(out, items, write_shown_f32)?,
            (View::VecF64(items), _) => self.write_floats(out, items, write_shown)?,
            _ => value.write_shown(out),
        }
        Ok(())
    }

    fn write_floats<T: Copy + Into<f64>>(
        &self,
        out: &mut String,
        items: &[T],
        shortest: fn(&mut String, T),
    ) -> Result<()> {
        checked_len(items.len() as u64, self.format.places.unwrap_or(0).into())?;
        write_list(out, ['[', ']'], items, |out, &item| match self.format.places {
            _ if self.finite_only && !item.into().is_finite() => out.push_str(self.null),
            Some(places) => write_fixed(out, item.into(), places),
            None => shortest(out, item),
        });
        Ok(())
    }
}

#[inline]
fn push_quote(out: &mut String, quote: &str) {
    // Most quotes are empty, and none is worth a call of `memcpy`.
    quote.chars().for_each(|c| out.push(c));
}
