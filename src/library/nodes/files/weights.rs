//! Choosing a row of a file by its weight.

use super::csv::Sheet;
use super::{DataFile, from_file, once};
use crate::library::nodes::random::WeightedIndex;
use crate::library::prelude::*;
use crate::sheet::lines::Raw;
use std::sync::Arc;

/// Up to this total of weights, each unit of it has an entry in a table.
const MOST_TABULATED: u64 = 4096;

fn weight(row: Raw<'_>, field: &str) -> Result<f64> {
    match field.parse::<f64>() {
        Ok(weight) if weight.is_finite() && weight >= 0.0 => Ok(weight),
        Ok(_) => bail!("{row} has the weight {}, which is negative or not finite", quoted(field);
            help "write 0 for a row that is never to be chosen"),
        Err(_) if field.is_empty() => bail!("{row} has no weight"; help "write 0 for a row that is never to be chosen"),
        Err(_) => bail!("{row} has the weight {}, which is not a number", quoted(field);
            help "write it like `1200` or `0.25`, with no unit and nothing between the thousands"),
    }
}

fn whole_weight(row: Raw<'_>, field: &str) -> Result<u64> {
    let weight = weight(row, field)?;
    if weight.fract() != 0.0 || weight > u32::MAX.into() {
        bail!("{row} has the weight {}, which is no whole number below 2^32", quoted(field);
            help "scale the weights, or choose with `csv_weighted`");
    }
    Ok(weight as u64)
}

fn running_pick(b: &Build<'_>, totals: Arc<[u64]>, n: Wire) -> Wire {
    let total = totals[totals.len() - 1];
    let (unit, row_of) = (b.rem(n, total), move |unit: u64| totals.partition_point(|&sum| sum <= unit) as u64);
    if total <= MOST_TABULATED {
        b.table((0..total).map(row_of), unit)
    } else {
        b.call(func!((unit: u64) -> u64 { row_of(unit) }), &[unit])
    }
}

impl DataFile {
    fn weighted(&mut self, column: &str) -> Result<&WeightedIndex> {
        let sheet = Sheet::of(&mut self.sheet, &self.text, Some(column), &mut self.budget)?;
        let position = sheet.position(column)?;
        once(&mut self.weights, position, || {
            let weights = sheet.read_fields(position, weight)?;
            if weights.iter().all(|&weight| weight == 0.0) {
                bail!("no row has a weight above 0 in the column {}", quoted(column); help "give at least one row a weight");
            }
            WeightedIndex::new(weights)
        })
    }

    /// For each row, the sum of the whole weights up to and with its own. The last is not 0.
    fn running_totals(&mut self, column: &str) -> Result<&Arc<[u64]>> {
        let sheet = Sheet::of(&mut self.sheet, &self.text, Some(column), &mut self.budget)?;
        let position = sheet.position(column)?;
        once(&mut self.running_totals, position, || {
            let mut totals = sheet.read_fields(position, whole_weight)?;
            let total = totals.iter_mut().fold(0, |before, own| {
                *own += before;
                *own
            });
            if total == 0 {
                bail!("no row has a weight above 0 in the column {}", quoted(column); help "give at least one row a weight");
            }
            Ok(totals.into())
        })
    }
}

nodes! {
    #![family("Weights from a file", yields_to_any_module)]
    #![topic(Files, 2)]

    /// The number of a row of a CSV file, for `csv_field`, chosen by the weights in `column` as by `alias_sample`. Its time
    /// does not grow with the rows. A row of weight 0 is never chosen. A weight that is missing, negative or no number is
    /// refused, and so is a column of zeros.
    #[example(r#"csv_weighted(hash(cycle), "guides/data/parts.csv", "price")"#)]
    fn csv_weighted(r: u64, const file: String, const column: String) using b -> u64
    where setup {}
    { from_file(setup, &file, |data| data.weighted(&column)?.of(b, r))? }

    /// The sum of the weights in a column of a CSV file, for `csv_running_pick`.
    #[example(r#"csv_weight_total("guides/data/sizes.csv", "weight")"#)]
    fn csv_weight_total(const file: String, const column: String) using b -> u64
    where setup {}
    { from_file(setup, &file, |data| data.running_totals(&column).map(|totals| b.constant(totals[totals.len() - 1])))? }

    /// The number of a row of a CSV file, dealt out in exact shares. It is the first row whose running total of weights
    /// is above `n mod total`. So of `total` numbers in a row, each row gets exactly its weight. The weights are whole
    /// numbers below 2^32, and not all 0.
    #[example(r#"csv_running_pick(cycle, "guides/data/sizes.csv", "weight")"#)]
    fn csv_running_pick(n: u64, const file: String, const column: String) using b -> u64
    where setup {}
    { from_file(setup, &file, |data| Ok(running_pick(b, data.running_totals(&column)?.clone(), n)))? }
}
