//! Byte-exact writers of numbers, and escaping. Each appends to a `String`.

mod calendar;
mod escape;
mod float;
mod grammar;
mod integer;
mod name;
mod short;
#[cfg(test)]
mod tests;
mod unescape;

pub(crate) use calendar::{
    DAYS_BEFORE_EPOCH, DAYS_FROM_MARCH_TO_JANUARY, DAYS_IN_4_YEARS, DAYS_IN_400_YEARS, day_units, month_and_day,
    write_date, write_timestamp,
};
pub(crate) use escape::{END_OF_DATA, Escape};
pub(crate) use float::{write_fixed, write_json_float, write_plain, write_shown, write_shown_f32};
pub(crate) use grammar::{
    GREEDY_OPERATORS, SQL_OPERATORS, fits_xml_name, is_json_number, is_name_start, takes_in_minus,
};
#[cfg(feature = "jit")]
pub(crate) use integer::ZEROS;
pub(crate) use integer::{
    digit_count, eight_digits, eight_hex_digits, write_decimal, write_hex, write_hex_bytes, write_i64, write_padded,
    write_radix, write_u64,
};
pub(crate) use name::{as_file_name, as_word, backticked_len, in_backticks, without_backticks};
pub(crate) use short::Short;
pub(crate) use unescape::read_escape;
