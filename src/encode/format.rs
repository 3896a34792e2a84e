//! Widths, precisions and radixes.

use crate::diagnostics::{Diagnostic, Result, bail, quoted};
use crate::text::{write_hex, write_padded, write_radix};
use crate::value::{Type, View};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct HoleFormat {
    /// The least number of characters.
    pub width: u16,
    pub fill: Fill,
    pub places: Option<u16>,
    pub radix: Radix,
}

/// Where the padding goes, and what it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Fill {
    #[default]
    Before,
    After,
    Around,
    Zeros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Radix {
    #[default]
    Decimal,
    Binary,
    Octal,
    Hex,
    UpperHex,
}

impl HoleFormat {
    pub fn places(places: u16) -> HoleFormat {
        HoleFormat { places: Some(places), ..HoleFormat::default() }
    }

    pub fn zero_padded(width: u16, radix: Radix) -> HoleFormat {
        HoleFormat { width, fill: Fill::Zeros, places: None, radix }
    }

    /// Reads the format of a tile's hole, for a value of type `ty`.
    pub fn parse(text: &str, ty: Type) -> Result<HoleFormat> {
        let (fill, rest) = match text.split_at_checked(1) {
            Some((">", rest)) => (Fill::Before, rest),
            Some(("<", rest)) => (Fill::After, rest),
            Some(("^", rest)) => (Fill::Around, rest),
            Some(("0", rest)) => (Fill::Zeros, rest),
            _ => (Fill::Before, text),
        };
        let (width, rest) = HoleFormat::number(rest)?;
        let mut format = HoleFormat { width: width.unwrap_or(0), fill, ..HoleFormat::default() };
        match (rest, rest.strip_prefix('.').map(HoleFormat::number).transpose()?) {
            ("", _) => {}
            ("x", _) => format.radix = Radix::Hex,
            ("X", _) => format.radix = Radix::UpperHex,
            (_, Some((places @ Some(_), ""))) => format.places = places,
            _ => {
                let help =
                    "a format is like `8`, `<8`, `08`, `.2`, `8.2` or `08x`; for the operator `|`, use parentheses";
                return Err(Diagnostic::new(format!("unknown format {}", quoted(text))).help(help));
            }
        }
        let takes_places = ty.is_number() || ty.is_fixed_point() || matches!(ty, Type::VecF32 | Type::VecF64);
        let takes_radix = ty.is_integer() || ty == Type::Bytes;
        if format.places.is_some() && !takes_places || format.radix != Radix::Decimal && !takes_radix {
            bail!("the format `{text}` does not apply to a {ty}");
        }
        Ok(format)
    }

    /// The width or precision that `text` starts with, if any, and the rest.
    pub fn number(text: &str) -> Result<(Option<u16>, &str)> {
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        match digits.parse() {
            Ok(number) => Ok((Some(number), rest)),
            Err(_) if digits.is_empty() => Ok((None, rest)),
            Err(_) => bail!("the width or precision {} is above 65535", quoted(digits)),
        }
    }

    /// Whether the padding of an integer, if there is any, is only more digits.
    pub fn pads_with_digits(self) -> bool {
        self.width == 0 || self.fill == Fill::Zeros
    }

    /// Writes a magnitude in the radix, with at least as many digits as the width.
    #[inline]
    pub fn write_digits(self, out: &mut String, n: u64) {
        let width = usize::from(self.width.max(1));
        match self.radix {
            Radix::Decimal => write_padded(out, n, width),
            Radix::Hex | Radix::UpperHex => write_hex(out, n, width, self.radix == Radix::UpperHex),
            Radix::Octal => write_radix(out, n, width, 3),
            Radix::Binary => write_radix(out, n, width, 1),
        }
    }

    /// Pads what `out` holds from `start` on. Zeros go after the sign of a number, and None gets spaces.
    pub(super) fn pad(self, out: &mut String, start: usize, value: View<'_>) {
        let is_number = matches!(value, View::I64(_) | View::F64(_) | View::Decimal(..) | View::Duration(..));
        let missing = usize::from(self.width).saturating_sub(out[start..].chars().count());
        let (at, before, blanks) = match self.fill {
            Fill::Before => (start, missing, SPACES),
            Fill::After => (start, 0, SPACES),
            Fill::Around => (start, missing / 2, SPACES),
            Fill::Zeros if value.is_none() => (start, missing, SPACES),
            Fill::Zeros => (start + usize::from(is_number && out[start..].starts_with('-')), missing, ZEROS),
        };
        for done in (0..before).step_by(blanks.len()) {
            out.insert_str(at + done, &blanks[..blanks.len().min(before - done)]);
        }
        out.extend(std::iter::repeat_n(' ', missing - before));
    }
}

const SPACES: &str = "                                ";
const ZEROS: &str = "00000000000000000000000000000000";
