//! The rows of a table in the order of a column.
//!
//! It works in rounds. Each advances the families that lag, at every level, and their rows wait. A row is released once
//! no open family can give an earlier one, which the family's floor tells, and the released rows are sorted. Without
//! floors, that is when all rows are there. Ties go by the rows' indices, so the order does not depend on the rounds.

use super::batch::Batch;
use super::children::BATCH;
use super::counter::Counter;
use super::lineage::MOST_HELD;
use super::sort::Sorter;
use super::source::KeySource;
use super::tier::{Tier, retain};
use crate::diagnostics::{Diagnostic, Result};
use crate::run::control::RunControl;

/// The rows of a round, unless many more wait.
/// The crate's own tests have many rounds in few rows.
const WINDOW: usize = if cfg!(test) { 16 } else { 8192 };
/// How many of the waiting rows are looked at to choose how far a round goes.
const SAMPLE: usize = 64;

/// A place in the order: a first sort key, and then indices from the root down.
type Position = Vec<u64>;

/// Some rows, each with its sort keys after its own, and their order. Whoever writes them puts them in that.
#[derive(Default)]
pub(super) struct Sorted {
    pub rows: Batch,
    pub order: Vec<u32>,
}

pub(super) struct Timeline<'a> {
    source: &'a KeySource,
    control: &'a RunControl,
    tiers: Vec<Tier<'a>>,
    filter: Option<Counter<'a>>,
    sort_keys: Counter<'a>,
    /// The rows that wait, in the order in which they were listed: their keys, and then their sort keys.
    rows: Batch,
    spare: Batch,
    sorter: Sorter,
    /// The position of the last row that was released.
    last: Position,
    is_started: bool,
}

impl<'a> Timeline<'a> {
    pub fn new(source: &'a KeySource, control: &'a RunControl) -> Timeline<'a> {
        let (words, sort_keys) = source.sort.as_ref().expect("the table is ordered");
        let width = source.bounds.len() + words;
        Timeline {
            source,
            control,
            tiers: source.levels.iter().map(|level| Tier::new(level, &source.lineage.naming)).collect(),
            filter: source.filter.as_ref().map(|stream| Counter::new(&**stream, 1)),
            sort_keys: Counter::new(&**sort_keys, *words),
            rows: Batch::new(width),
            spare: Batch::new(width),
            sorter: Sorter::default(),
            last: Position::new(),
            is_started: false,
        }
    }

    /// The next rows, of which there is at least one, unless all were given.
    pub fn next_rows(&mut self) -> Result<Option<Sorted>> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.tiers[0].open_root(self.source.cycles(), self.control)?;
            self.tiers[0].close_finished();
        }
        while self.held() > 0 {
            self.gather()?;
            if let Some(sorted) = self.release()? {
                return Ok(Some(sorted));
            }
        }
        Ok(None)
    }

    fn held(&self) -> usize {
        self.rows.len + self.tiers.iter().map(|tier| tier.open.len()).sum::<usize>()
    }

    fn position_in(&self, rows: &Batch, row: u32) -> impl Iterator<Item = u64> {
        let columns = [self.source.bounds.len()].into_iter().chain(self.source.levels.iter().map(|level| level.above));
        columns.map(move |column| rows.columns[column].words[row as usize])
    }

    fn row_position(&self, row: u32) -> impl Iterator<Item = u64> {
        self.position_in(&self.rows, row)
    }

    /// What a family's further rows, and those under them, do not come before.
    fn family_position(&self, tier: usize, family: u32) -> impl Iterator<Item = u64> {
        let (Tier { walker, floors, .. }, family) = (&self.tiers[tier], family as usize);
        let levels = self.source.levels[..=tier].iter();
        [floors[family]].into_iter().chain(levels.map(move |level| walker.families.columns[level.above].words[family]))
    }

    /// The position of a row that about so many of the waiting ones come before, if there are that many.
    fn horizon(&self, rows: usize) -> Option<Position> {
        let stride = self.rows.len.div_ceil(SAMPLE).max(1);
        let mut sample: Vec<_> = (0..self.rows.len as u32).step_by(stride).collect();
        sample.sort_by(|&a, &b| self.row_position(a).cmp(self.row_position(b)));
        sample.get(rows / stride).map(|&row| self.row_position(row).collect())
    }

    /// Advances the families that are behind the horizon, until none is or there are rows enough.
    fn gather(&mut self) -> Result<()> {
        // Each round looks at all that is held, so it must give enough rows to pay for that.
        let wanted = WINDOW.max(self.held() / 4);
        let horizon = self.horizon(wanted);
        let (mut made, enough) = (0, if horizon.is_some() { 4 * wanted } else { wanted });
        self.tiers.iter_mut().for_each(|tier| tier.due.clone_from(&tier.open));
        while made < enough && self.tiers.iter().any(|tier| !tier.due.is_empty()) {
            for number in 0..self.tiers.len() {
                let mut due = std::mem::take(&mut self.tiers[number].due);
                let tier = &self.tiers[number];
                retain(&mut due, |family| {
                    let is_behind = |horizon: &Position| match tier.floors[family as usize] {
                        floor if floor != horizon[0] => floor < horizon[0],
                        _ => self.family_position(number, family).le(horizon.iter().copied()),
                    };
                    (tier.walker.left(family as usize) > 0) & horizon.as_ref().is_none_or(is_behind)
                });
                let steps = tier.steps(due.len(), wanted);
                for chosen in due.chunks(BATCH.div_ceil(steps)) {
                    self.control.check_goes_on()?;
                    made += self.advance(number, chosen, steps)?;
                }
                self.tiers[number].due = due;
            }
        }
        self.tiers.iter_mut().for_each(Tier::close_finished);
        Ok(())
    }

    /// Gives how many rows the families gave.
    fn advance(&mut self, tier: usize, chosen: &[u32], steps: usize) -> Result<usize> {
        let (own, below) = self.tiers[tier..].split_first_mut().expect("it is a tier");
        let count = own.advance(chosen, steps)?.rows() as usize;
        self.control.advance(if tier == 0 { count as u64 } else { 0 }, 0);
        match below.first_mut() {
            Some(children) => children.open_under(own)?,
            None => self.add_waiting()?,
        }
        let mut held = self.tiers.iter().map(|tier| tier.open.len()).chain([self.rows.len]);
        if held.any(|held| held as u64 > MOST_HELD) { Err(self.source.lineage.too_many_to_sort()) } else { Ok(count) }
    }

    /// Takes the rows that the last tier has listed.
    fn add_waiting(&mut self) -> Result<()> {
        let listed = &self.tiers[self.tiers.len() - 1].walker.rows;
        let (first, width, naming) = (self.rows.len, listed.columns.len(), &self.source.lineage.naming);
        if let Some(filter) = &mut self.filter {
            filter.count(listed.keys()).map_err(|failure| naming.locate(failure, listed.keys()))?;
            let mut passed = Vec::from_iter(0..listed.len as u32);
            let passes = filter.column(0);
            retain(&mut passed, |row| passes[row as usize] != 0);
            self.rows.append(listed.keys(), &passed);
        } else {
            self.rows.columns.iter_mut().zip(&listed.columns).for_each(|(to, from)| to.extend(from, 0..listed.len));
            self.rows.len += listed.len;
        }
        let added = self.rows.first_keys(width, first..self.rows.len);
        self.sort_keys.count(added).map_err(|failure| naming.locate(failure, added))?;
        for (number, column) in self.rows.columns[width..].iter_mut().enumerate() {
            column.words.extend_from_slice(self.sort_keys.column(number));
        }
        Ok(())
    }

    /// The lowest position of any open family.
    fn watermark(&self) -> Option<Position> {
        let floors = self.tiers.iter().flat_map(|tier| tier.open.iter().map(|&family| tier.floors[family as usize]));
        let floor = floors.min()?;
        let lowest = self.tiers.iter().enumerate().filter_map(|(number, tier)| {
            let at_floor = tier.open.iter().copied().filter(|&family| tier.floors[family as usize] == floor);
            let first = at_floor.min_by(|&a, &b| self.family_position(number, a).cmp(self.family_position(number, b)));
            first.map(|family| self.family_position(number, family).collect())
        });
        lowest.min()
    }

    /// Takes out the rows that no open family can come before, if there are any, and sorts them.
    fn release(&mut self) -> Result<Option<Sorted>> {
        let mut rows = Batch::new(self.rows.columns.len());
        match self.watermark() {
            None => std::mem::swap(&mut rows, &mut self.rows),
            Some(watermark) => {
                let times = &self.rows.columns[self.source.bounds.len()].words[..];
                let (mut safe, mut later, mut count) = (vec![0; times.len()], vec![0; times.len()], 0);
                for (row, &time) in times.iter().enumerate() {
                    let is_safe = match time == watermark[0] {
                        true => self.row_position(row as u32).lt(watermark.iter().copied()),
                        false => time < watermark[0],
                    };
                    // Without a branch, which no processor could predict.
                    (safe[count], later[row - count]) = (row as u32, row as u32);
                    count += usize::from(is_safe);
                }
                if count > 0 {
                    rows.append(self.rows.keys(), &safe[..count]);
                    self.rows.select(&later[..self.rows.len - count], &mut self.spare);
                }
            }
        }
        // A family's rows were listed in order, so their own index is not needed.
        let above = self.source.levels[..self.tiers.len() - 1].iter().map(|level| level.above);
        let columns = (self.source.bounds.len()..rows.columns.len()).chain(above);
        let order = self.sorter.sort(&columns.map(|column| &rows.columns[column].words[..]).collect::<Vec<_>>());
        let Some((&first, &last)) = order.first().zip(order.last()) else { return Ok(None) };
        if self.position_in(&rows, first).lt(self.last.iter().copied()) {
            return Err(self.fell());
        }
        self.last = self.position_in(&rows, last).collect();
        Ok(Some(Sorted { rows, order }))
    }

    /// A proof that a column rises does not see NaN, nor a u64 that `as i64` makes negative.
    fn fell(&self) -> Diagnostic {
        let order = self.source.lineage.order.as_ref().expect("the table is ordered");
        let message =
            format!("`{}` fell below a row that was written already, though it is computed so as to rise", order.name);
        Diagnostic::new(message).at(order.span).help("keep it from being NaN, and from wrapping in a cast")
    }
}
