//! Choosing a row of a file by its weight.

use super::csv::Sheet;
use super::{DataFile, from_file, once};
use crate::library::nodes::random::WeightedIndex;
use crate::library::prelude::*;
use crate::sheet::lines::Raw;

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
}

nodes! {
    #![family("Weights from a file", yields_to_any_module)]

    /// The number of a row of a CSV file, for `csv_field`, chosen by the weights in `column` as by `alias_sample`. Its time
    /// does not grow with the rows. A row of weight 0 is never chosen. A weight that is missing, negative or no number is
    /// refused, and so is a column of zeros.
    #[example(r#"csv_weighted(hash(cycle), "guides/data/parts.csv", "price")"#)]
    fn csv_weighted(r: u64, const file: String, const column: String) using b -> u64
    where setup {}
    { from_file(setup, &file, |data| data.weighted(&column)?.of(b, r))? }
}
