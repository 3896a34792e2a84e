//! How a value of a [`ColumnType`] is shown, and held within a nested value, where that differs from its plain type.

use super::column::ColumnType;
use super::json::Json;
use super::view::View;
use crate::diagnostics::Result;
use crate::text::{day_units, write_date, write_padded};

/// The f64 that is written with the shortest digits of an f32, which is given widened.
pub(crate) fn f32_as_written(x: f64) -> f64 {
    if x.is_finite() { zmij::Buffer::new().format_finite(x as f32).parse().expect("it is a float's text") } else { x }
}

impl ColumnType {
    /// Appends the text of a declared timestamp or time, from the bits of its wire.
    pub fn write_time(&self, bits: i64, out: &mut String) {
        let (ColumnType::Timestamp { places, .. } | ColumnType::Time { places }) = *self else { return };
        let (day, second) = (day_units(places.max(3)), 10u64.pow(places.max(3).into()));
        if matches!(self, ColumnType::Timestamp { .. }) {
            write_date(out, bits.div_euclid(day));
            out.push('T');
        }
        let of_day = bits.rem_euclid(day) as u64;
        let seconds = of_day / second;
        for (before, n) in [("", seconds / 3600), (":", seconds / 60 % 60), (":", seconds % 60)] {
            out.push_str(before);
            write_padded(out, n, 2);
        }
        if places > 0 {
            out.push('.');
            write_padded(out, of_day % second, places.into());
        }
        if matches!(self, ColumnType::Timestamp { is_local: false, .. }) {
            out.push('Z');
        }
    }

    /// A value of this type as a part of a nested one. It is written as in `--emit jsonl`, and can be read back exactly.
    pub fn json_of(&self, value: View<'_>) -> Result<Json> {
        Ok(match (self, value) {
            (_, View::None) => Json::Null,
            (ColumnType::F32, View::F64(x)) => Json::F64(f32_as_written(x)),
            (_, View::F64(x)) => Json::F64(x),
            (_, View::Bytes(_)) => Json::text(value.shown()),
            (_, View::VecF32(items)) => Json::array(items.iter().map(|&x| Json::F64(x.into())).collect())?,
            (_, View::VecF64(items)) => Json::array(items.iter().map(|&x| Json::F64(x)).collect())?,
            (ColumnType::Document, View::Str(text)) => Json::parse(text)?,
            _ if self.has_own_text() => {
                let mut text = String::new();
                self.write_time(value.bits() as i64, &mut text);
                Json::text(text)
            }
            _ => Json::of(value)?,
        })
    }
}
