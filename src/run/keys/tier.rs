//! The open families of one table in a timeline, each with its floor.

use super::batch::Batch;
use super::children::BATCH;
use super::counter::Counter;
use super::lineage::Naming;
use super::source::LevelStreams;
use super::walker::{NO_PARENT, Segment, Walker};
use crate::diagnostics::Result;
use crate::engines::Keys;
use crate::run::control::RunControl;
use std::ops::Range;

/// From so many families on, each is advanced by one row at a time, and all side by side in column passes.
const FEWEST_ABREAST: usize = if cfg!(test) { 4 } else { 96 };

pub(super) struct Tier<'a> {
    pub walker: Walker<'a>,
    naming: &'a Naming,
    /// They compute the number of rows under each parent, and the floor of each row.
    counter: Option<Counter<'a>>,
    prober: Option<Counter<'a>>,
    /// For each family, what none of its further rows, nor any under them, comes before.
    pub floors: Vec<u64>,
    /// The same for each row that was just listed.
    row_floors: Vec<u64>,
    /// The families that have rows left, in the order of their opening, and those that the round has yet to advance.
    pub open: Vec<u32>,
    pub due: Vec<u32>,
    spare: Batch,
}

impl<'a> Tier<'a> {
    pub fn new(level: &'a LevelStreams, naming: &'a Naming) -> Tier<'a> {
        let walker = Walker::new(level, naming);
        Tier {
            spare: Batch::new(walker.families.columns.len()),
            walker,
            naming,
            counter: level.count.as_ref().map(|stream| Counter::new(&**stream, 1)),
            prober: level.floor.as_ref().map(|stream| Counter::new(&**stream, 1)),
            floors: Vec::new(),
            row_floors: Vec::new(),
            open: Vec::new(),
            due: Vec::new(),
        }
    }

    pub fn open_root(&mut self, cycles: Range<u64>, control: &RunControl) -> Result<()> {
        self.floors.push(0);
        self.open.push(0);
        self.walker.seek(NO_PARENT, cycles, control)
    }

    /// Opens the families of the rows that the tier above has just listed.
    pub fn open_under(&mut self, above: &Tier<'_>) -> Result<()> {
        let (parents, counter) = (above.walker.rows.keys(), self.counter.as_mut().expect("only a root has no count"));
        counter.count(parents).map_err(|failure| self.naming.locate(failure, parents))?;
        let opened = self.walker.open(parents, counter.column(0));
        let families = self.floors.len() as u32..(self.floors.len() + opened.len()) as u32;
        self.open.extend(families.clone());
        self.due.extend(families);
        self.floors.extend(opened.iter().map(|&parent| above.row_floors[parent as usize]));
        Ok(())
    }

    /// Forgets the families that are done. The others are moved together now and then, to stay in the cache.
    pub fn close_finished(&mut self) {
        retain(&mut self.open, |family| self.walker.left(family as usize) > 0);
        if self.open.len() < self.floors.len() - self.floors.len() / 4 {
            self.walker.families.select(&self.open, &mut self.spare);
            for (new, family) in self.open.iter_mut().enumerate() {
                self.floors[new] = self.floors[std::mem::replace(family, new as u32) as usize];
            }
            self.floors.truncate(self.open.len());
        }
    }

    /// How many rows to take of each of so many families, for about `wanted` in all.
    pub fn steps(&self, families: usize, wanted: usize) -> usize {
        if families >= FEWEST_ABREAST && self.prober.is_some() { 1 } else { (wanted / families.max(1)).clamp(1, BATCH) }
    }

    /// Lists further rows of some families, and raises their floors.
    pub fn advance(&mut self, chosen: &[u32], steps: usize) -> Result<Keys<'_>> {
        self.walker.rows.truncate(0);
        if steps == 1 { self.walker.step(chosen) } else { self.walker.advance(chosen, steps as u64, false) }?;
        let rows = self.walker.rows.keys();
        self.row_floors.clear();
        match &mut self.prober {
            Some(prober) => {
                prober.count(rows).map_err(|failure| self.naming.locate(failure, rows))?;
                std::mem::swap(&mut self.row_floors, prober.column(0));
            }
            None => self.row_floors.resize(rows.rows() as usize, 0),
        }
        let mut raise = |family: usize, own: &mut u64| {
            *own = self.floors[family].max(*own);
            self.floors[family] = *own;
        };
        let mut of_rows = self.row_floors.iter_mut();
        if steps == 1 {
            chosen.iter().zip(of_rows).for_each(|(&family, own)| raise(family as usize, own));
        } else {
            for &Segment { family, len } in &self.walker.segments {
                of_rows.by_ref().take(len).for_each(|own| raise(family, own));
            }
        }
        Ok(rows)
    }
}

/// `Vec::retain` without a branch on each outcome, which no processor could predict.
#[inline]
pub(super) fn retain(items: &mut Vec<u32>, mut keeps: impl FnMut(u32) -> bool) {
    let mut kept = 0;
    for place in 0..items.len() {
        let item = items[place];
        items[kept] = item;
        kept += usize::from(keeps(item));
    }
    items.truncate(kept);
}
