//! Types, owned values and borrowed views of them.

mod column;
mod column_text;
mod exact;
mod fraction;
mod import;
mod json;
mod owned;
mod partition;
mod sameness;
mod time;
mod types;
mod view;

pub(crate) use column::{ColumnType, Member};
pub(crate) use column_text::f32_as_written;
pub(crate) use exact::{Date, Timestamp, decimal_as_float};
pub(crate) use fraction::{Fraction, parse_decimal};
pub(crate) use json::{Json, Members, write_list};
pub use owned::Value;
pub(crate) use partition::Partition;
pub(crate) use time::is_duration_unit;
pub use types::Type;
pub use view::ValueRef;
pub(crate) use view::View;

use crate::diagnostics::{Result, bail};

/// The most bytes that one value, or one row, may take.
pub(crate) const MAX_VALUE_BYTES: usize = 128 << 20;

/// `count` as a length, unless that many items of `item_bytes` each would be too large a value.
pub(crate) fn checked_len(count: u64, item_bytes: usize) -> Result<usize> {
    if count.saturating_mul(item_bytes as u64) > MAX_VALUE_BYTES as u64 {
        bail!("a size of {count} is more than a value can hold ({} MiB)", MAX_VALUE_BYTES >> 20);
    }
    Ok(count as usize)
}
