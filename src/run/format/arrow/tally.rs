//! Counting the bytes of the whole rows in the cells. Some cells are filled ahead of the row, so their lengths do not tell.

use super::schema::{Kind, Layout};
use crate::encode::Cells;

/// The cells that have a value for each row, or for each entry of one list.
#[derive(Clone, Default)]
struct Level {
    /// For a list: the cell that counts its entries, the level of that, and how many of its counts are added up.
    counts: (usize, usize, usize),
    values: usize,
    cells: usize,
    /// The cells whose values have no fixed size.
    sized: Vec<usize>,
}

/// The level of the rows, and then each after the one that it is in.
#[derive(Clone)]
pub(super) struct Tally(Vec<Level>);

impl Tally {
    pub fn new(columns: &[Layout]) -> Tally {
        let mut tally = Tally(vec![Level::default()]);
        columns.iter().for_each(|column| tally.add(column, 0));
        tally
    }

    fn add(&mut self, layout: &Layout, level: usize) {
        self.0[level].cells += match &layout.kind {
            Kind::Scalar => 1,
            Kind::Uuid => 2,
            Kind::Sized => {
                self.0[level].sized.push(layout.cell);
                1
            }
            Kind::List(item) => {
                self.0.push(Level { counts: (layout.cell, level, 0), ..Level::default() });
                self.add(item, self.0.len() - 1);
                1
            }
            Kind::Record { fields, is_marked } => {
                fields.iter().for_each(|field| self.add(field, level));
                usize::from(*is_marked)
            }
        };
    }

    /// The least bytes of a row.
    pub fn row_bytes(&self) -> usize {
        8 * self.0[0].cells
    }

    /// The bytes of the first `rows` rows, which are no fewer than at the last call since `clear`.
    #[inline]
    pub fn bytes(&mut self, cells: &[Cells], rows: usize) -> usize {
        self.0[0].values = rows;
        for level in 1..self.0.len() {
            let (cell, outer, added) = self.0[level].counts;
            let (lists, own) = (self.0[outer].values, &mut self.0[level]);
            own.values += cells[cell].words[added..lists].iter().sum::<u64>() as usize;
            own.counts.2 = lists;
        }
        let bytes = |level: &Level| {
            let end = |&cell: &usize| level.values.checked_sub(1).map_or(0, |last| cells[cell].words[last] as usize);
            8 * level.cells * level.values + level.sized.iter().map(end).sum::<usize>()
        };
        self.0.iter().map(bytes).sum()
    }

    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(|level| (level.values, level.counts.2) = (0, 0));
    }
}
