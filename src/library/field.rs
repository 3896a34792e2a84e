//! The format of a placeholder or a `printf` field: `[[fill]align][+][#][0][width][,][.precision][letter]`.

use super::prelude::*;
use crate::diagnostics::Diagnostic;
use crate::encode::{Encoder, Fill, HoleFormat, Notation, Radix};
use crate::ir::WriteOp;

#[derive(Clone, Copy, Debug)]
pub(crate) struct FieldFormat {
    /// The side that is padded, if one is named, and what with.
    align: Option<(Fill, char)>,
    plus: bool,
    /// Whether `0x` or the like goes before the digits.
    prefixed: bool,
    zeros: bool,
    width: u16,
    grouped: bool,
    places: Option<u16>,
    letter: Option<char>,
}

fn side(align: char) -> Option<Fill> {
    match align {
        '>' => Some(Fill::Before),
        '<' => Some(Fill::After),
        '^' => Some(Fill::Around),
        _ => None,
    }
}

/// Takes `mark` from the start of `text`, if it is there.
fn take(text: &mut &str, mark: char) -> bool {
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

impl FieldFormat {
    pub const HELP: &str = "a format is like `>8`, `*^8`, `08`, `+`, `,`, `.2f`, `,.2f` or `#x`";

    pub fn parse(text: &str) -> Result<FieldFormat> {
        let mut chars = text.chars();
        let (first, second) = (chars.next(), chars.next());
        let (side, fill, mut rest) = match (first.and_then(side), second.and_then(side)) {
            (_, Some(side)) => (Some(side), first, chars.as_str()),
            (Some(side), None) => (Some(side), None, &text[1..]),
            (None, None) => (None, None, text),
        };
        let plus = take(&mut rest, '+');
        let prefixed = take(&mut rest, '#');
        let zeros = rest.strip_prefix('0').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let (width, mut rest) = HoleFormat::number(rest)?;
        let grouped = take(&mut rest, ',');
        let mut places = None;
        if let Some((number @ Some(_), after)) = rest.strip_prefix('.').map(HoleFormat::number).transpose()? {
            (places, rest) = (number, after);
        }
        let letter = "xXbodfs".chars().find(|&letter| take(&mut rest, letter));
        let align = side.map(|side| (side, fill.unwrap_or(if zeros { '0' } else { ' ' })));
        let field = FieldFormat { align, plus, prefixed, zeros, width: width.unwrap_or(0), grouped, places, letter };
        // So `{color:#000}` is no placeholder.
        let is_decimal = field.radix() == Radix::Decimal;
        if !rest.is_empty() || prefixed && is_decimal || grouped && !is_decimal {
            return Err(Diagnostic::new(format!("unknown format {}", quoted(text))).help(FieldFormat::HELP));
        }
        Ok(field)
    }

    fn radix(self) -> Radix {
        match self.letter {
            Some('x') => Radix::Hex,
            Some('X') => Radix::UpperHex,
            Some('b') => Radix::Binary,
            Some('o') => Radix::Octal,
            _ => Radix::Decimal,
        }
    }

    /// The hole that shows a value, with as much of the format as applies to its type.
    pub fn write_op(self, b: &Build<'_>, mut value: Wire) -> Result<WriteOp> {
        if b.type_of(value) == Type::Bool && (self.letter == Some('d') || self.zeros && self.align.is_none()) {
            value = b.retype(value, Type::U64);
        }
        let ty = b.type_of(value);
        let is_number = ty.is_number() || ty.is_fixed_point();
        let fits = [('+', !self.plus || is_number), (',', !self.grouped || is_number)];
        if let Some((mark, _)) = fits.into_iter().find(|(_, fits)| !fits) {
            let error = Diagnostic::new(format!("the `{mark}` of a format is for numbers, but this is of type {ty}"));
            return Err(error.help(format!("remove the `{mark}`")));
        }
        if self.prefixed && !ty.is_integer() {
            bail!("the `#` of a format is for integers, but this is of type {ty}";
                help "remove the `#` and the letter");
        }
        let places = self.places.filter(|_| if ty.is_integer() { self.letter == Some('f') } else { is_number });
        let radix = if ty.is_integer() { self.radix() } else { Radix::Decimal };
        let (value, digits) = b.with_places(value, HoleFormat { places, radix, ..HoleFormat::default() })?;
        let (fill, filler) = match self.align {
            Some(align) => align,
            None if self.zeros && is_number => (Fill::Zeros, ' '),
            None => (Fill::Before, ' '),
        };
        let is_padded = self.align.is_some() || is_number || ty == Type::Str || ty.is_time();
        let width = if is_padded { self.width } else { 0 };
        if filler == ' ' && !self.plus && !self.prefixed && !self.grouped {
            return Ok(WriteOp::Hole(value, Encoder::bare(Notation::Shown, HoleFormat { width, fill, ..digits })));
        }
        // The marks are added to a text, since the passes assume that a number needs no escaping.
        let adorn = func!((text: &str) into out -> String { self.write(out, text, fill, filler) });
        Ok(WriteOp::Hole(b.call(adorn, &[b.formatted("", value, digits)]), Encoder::default()))
    }

    /// Writes the plain text of a value with its sign, prefix, commas and padding.
    fn write(self, out: &mut String, text: &str, fill: Fill, filler: char) {
        let (sign, magnitude) = match text.strip_prefix('-') {
            Some(magnitude) => ("-", magnitude),
            None => (if self.plus { "+" } else { "" }, text),
        };
        let prefix = self.letter.filter(|_| self.prefixed);
        let whole = if self.grouped { magnitude.bytes().take_while(u8::is_ascii_digit).count() } else { 0 };
        let commas = |digits: usize| digits.saturating_sub(1) / 3;
        let len = sign.len() + 2 * prefix.iter().len() + magnitude.chars().count() + commas(whole);
        let missing = usize::from(self.width).saturating_sub(len);
        let (before, mut zeros, after) = match fill {
            Fill::Before => (missing, 0, 0),
            Fill::After => (0, 0, missing),
            Fill::Around => (missing / 2, 0, missing - missing / 2),
            Fill::Zeros => (0, missing, 0),
        };
        if whole > 0 {
            // The zeros are grouped too, and every fourth character is then a comma. None comes first.
            let room = whole + commas(whole) + zeros;
            zeros = room - (room - 1) / 4 - whole;
        }
        out.extend(std::iter::repeat_n(filler, before));
        out.push_str(sign);
        out.extend(prefix.into_iter().flat_map(|letter| ['0', letter]));
        let digits = std::iter::repeat_n('0', zeros).chain(magnitude[..whole].chars());
        for (digit, left) in digits.zip((0..zeros + whole).rev()) {
            out.push(digit);
            out.extend((whole > 0 && left > 0 && left % 3 == 0).then_some(','));
        }
        out.push_str(&magnitude[whole..]);
        out.extend(std::iter::repeat_n(filler, after));
    }
}
