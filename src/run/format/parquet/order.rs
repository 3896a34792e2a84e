//! The order of floats. The `parquet` crate declares the total order of IEEE 754, and readers that do not know that one
//! refuse the whole file. So a file declares the order of each type, and its statistics keep the rules of that.

use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::statistics::{Statistics, ValueStatistics};

/// A `ColumnOrder` in Thrift's compact form: the field `TYPE_ORDER`, and the ends of it and of the union.
const TYPE_ORDER: [u8; 3] = [0x1c, 0, 0];
const TOTAL_ORDER: [u8; 3] = [0x2c, 0, 0];
/// The list of orders is the last field of the metadata. Its end, its length and the magic number follow.
const AFTER_ORDERS: usize = 1 + 4 + 4;

/// Changes the end of a file with so many columns, since the crate's writer takes no order.
pub(super) fn declare_type_order(footer: &mut [u8], columns: usize) {
    let end = footer.len() - AFTER_ORDERS;
    for order in footer[end - TYPE_ORDER.len() * columns..end].as_chunks_mut().0 {
        assert!([TYPE_ORDER, TOTAL_ORDER].contains(order), "the metadata ends in the order of each column");
        *order = TYPE_ORDER;
    }
}

pub(super) fn restate_bounds(chunk: &mut ColumnCloseResult) -> Result<()> {
    let statistics = match chunk.metadata.statistics() {
        Some(Statistics::Float(floats)) => Statistics::Float(by_type_order(floats)),
        Some(Statistics::Double(floats)) => Statistics::Double(by_type_order(floats)),
        _ => return Ok(()),
    };
    chunk.metadata = chunk.metadata.clone().into_builder().set_statistics(statistics).build()?;
    Ok(())
}

/// A bound of zero takes in both zeros. With a NaN there are no bounds, since readers differ on where it sorts.
fn by_type_order<T: Copy + PartialEq + From<f32>>(floats: &ValueStatistics<T>) -> ValueStatistics<T> {
    let bound = |bound: Option<&T>, zero: f32| {
        let bound = *bound.filter(|_| floats.nan_count_opt().unwrap_or(0) == 0)?;
        Some(if bound == zero.into() { zero.into() } else { bound })
    };
    ValueStatistics::new(
        bound(floats.min_opt(), -0.0),
        bound(floats.max_opt(), 0.0),
        None,
        floats.null_count_opt(),
        false,
    )
}
