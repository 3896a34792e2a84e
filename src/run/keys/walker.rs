//! Advancing the families of one table: listing the keys of their next rows, with the values that those carry.

use super::batch::Batch;
use super::children::BATCH;
use super::counter::Counter;
use super::lineage::{CarriedKey, ENDED, Naming, Walk};
use super::source::LevelStreams;
use super::tier::retain;
use crate::diagnostics::Result;
use crate::encode::Cells;
use crate::engines::{Failure, KeyColumn, Keys, RowWriter};
use crate::ir::NoSink;
use crate::run::control::RunControl;
use crate::value::Value;
use std::ops::Range;

/// The most families that are walked at once on the guess that `until` ends each of them soon.
const MOST_GUESSED: usize = 64;

/// So many families or more, of at most so many rows, are walked side by side in column passes.
const FEWEST_ABREAST: usize = if cfg!(test) { 2 } else { 32 };
pub(super) const LONGEST_ABREAST: u64 = 16;

/// Takes a batch of rows.
pub(super) type Take<'t> = &'t mut dyn FnMut(Keys<'_>) -> Result<()>;

/// The rows that one family has just given.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub family: usize,
    pub len: usize,
}

/// The memory of `walk_abreast`.
struct Abreast {
    /// For each family that goes on, the places of its next row and of its end.
    places: Vec<(usize, usize)>,
    kept: Vec<u32>,
    spare: Batch,
}

pub(super) struct Walker<'a> {
    naming: &'a Naming,
    walk: Option<(&'a Walk, Box<dyn RowWriter + 'a>)>,
    stepper: Option<Counter<'a>>,
    computer: Option<(usize, Counter<'a>)>,
    /// The open families: their parent's keys, the index of their next row and the one after their last, and their state.
    pub families: Batch,
    /// How many keys a parent has.
    above: usize,
    /// What a walk is given, and what it gives.
    input: Batch,
    output: Vec<KeyColumn>,
    abreast: Abreast,
    /// What `advance` has listed. Its caller empties `rows`.
    pub rows: Batch,
    pub segments: Vec<Segment>,
    /// How many families `each_row` walks at once.
    group: usize,
}

impl<'a> Walker<'a> {
    pub fn new(level: &'a LevelStreams, naming: &'a Naming) -> Walker<'a> {
        let walk = level.walk.as_ref().map(|(walk, stream)| {
            let mut writer = stream.writer();
            let cells = |is_scalar: bool| Cells { values: (!is_scalar).then(Vec::new), ..Cells::default() };
            let flags = walk.has_flags.then_some(true);
            writer.buffer().cells = walk.types.iter().map(|ty| ty.is_scalar()).chain(flags).map(cells).collect();
            (&**walk, writer)
        });
        let states = walk.as_ref().map_or(0, |(walk, _)| walk.types.len());
        let cells = states + usize::from(walk.as_ref().is_some_and(|(walk, _)| walk.has_flags));
        Walker {
            naming,
            walk,
            stepper: level.step.as_deref().map(|stream| Counter::new(stream, cells)),
            computer: level.computed.as_ref().map(|(width, stream)| (*width, Counter::new(&**stream, *width))),
            families: Batch::new(level.above + 2 + states),
            above: level.above,
            input: Batch::new(level.above + 2 + states),
            output: vec![KeyColumn::default(); states + 1],
            abreast: Abreast { places: Vec::new(), kept: Vec::new(), spare: Batch::new(level.above + 2 + states) },
            rows: Batch::new(level.width),
            segments: Vec::new(),
            group: 1,
        }
    }

    pub fn next_index(&self, family: usize) -> u64 {
        self.families.columns[self.above].words[family]
    }

    /// How many more rows a family has, at most.
    #[inline]
    pub fn left(&self, family: usize) -> u64 {
        self.families.columns[self.above + 1].words[family] - self.next_index(family)
    }

    /// Opens the family of each parent that has rows, and gives which those are.
    pub fn open(&mut self, parents: Keys<'_>, counts: &[u64]) -> Vec<u32> {
        let opened: Vec<_> = (0..).zip(counts).filter(|&(_, &count)| count > 0).map(|(place, _)| place).collect();
        self.families.append(parents, &opened);
        let Batch { columns, len } = &mut self.families;
        columns[self.above].words.resize(*len, 0);
        columns[self.above + 1].words.extend(opened.iter().map(|&place| counts[place as usize]));
        for (state, ty) in columns[self.above + 2..].iter_mut().zip(self.walk.iter().flat_map(|(walk, _)| &walk.types))
        {
            match ty.is_scalar() {
                true => state.words.resize(*len, 0),
                false => state.values.resize(*len, Value::zero(*ty)),
            }
        }
        opened
    }

    /// Lists up to `steps` further rows of each chosen family. With `in_order`, it stops after one that has more.
    /// After a failure, the rows before it are listed.
    pub fn advance(&mut self, chosen: &[u32], steps: u64, in_order: bool) -> Result<()> {
        let first = self.rows.len;
        let walked = self.measure(chosen, steps, in_order);
        self.list();
        self.move_on();
        self.compute(first).and(walked)
    }

    /// `advance` by one row each, which computes the families side by side. After a failure, nothing is listed.
    pub fn step(&mut self, chosen: &[u32]) -> Result<()> {
        if self.walk.is_some() && self.stepper.is_none() {
            return self.advance(chosen, 1, false);
        }
        let Walker { above, input, rows, .. } = self;
        let (above, first) = (*above, rows.len);
        input.truncate(0);
        input.append(self.families.keys(), chosen);
        let (places, states) = self.families.columns[above..].split_at_mut(2);
        chosen.iter().for_each(|&family| places[0].words[family as usize] += 1);
        rows.columns[..=above].iter_mut().zip(&input.columns).for_each(|(to, from)| to.extend(from, 0..input.len));
        rows.len += input.len;
        if let Some(((walk, _), stepper)) = self.walk.as_ref().zip(self.stepper.as_mut()) {
            let keys = input.first_keys(above + 1, 0..input.len);
            stepper.count(input.keys()).map_err(|failure| self.naming.locate(failure, keys))?;
            for (column, key) in rows.columns[above + 1..].iter_mut().zip(&walk.keys) {
                column.words.extend_from_slice(match *key {
                    CarriedKey::Next(state) => stepper.column(state),
                    CarriedKey::Previous(state) => &input.columns[above + 2 + state].words,
                });
            }
            for (number, state) in states.iter_mut().enumerate() {
                chosen
                    .iter()
                    .zip(&*stepper.column(number))
                    .for_each(|(&family, &next)| state.words[family as usize] = next);
            }
            if walk.has_flags {
                let [next, end] = places else { unreachable!("there are two") };
                for (&family, &is_last) in chosen.iter().zip(&*stepper.column(states.len())) {
                    let end = &mut end.words[family as usize];
                    *end = std::hint::select_unpredictable(is_last != 0, next.words[family as usize], *end);
                }
            }
        }
        self.compute(first)
    }

    /// Finds the segments, by running the walk if there is one.
    fn measure(&mut self, chosen: &[u32], steps: u64, in_order: bool) -> Result<()> {
        self.segments.clear();
        for family in chosen.iter().map(|&family| family as usize) {
            self.segments.push(Segment { family, len: self.left(family).min(steps) as usize });
        }
        if self.walk_abreast(chosen).is_some() {
            return Ok(());
        }
        let Some((walk, writer)) = &mut self.walk else { return Ok(()) };
        self.input.truncate(0);
        self.input.append(self.families.keys(), chosen);
        let counts = self.input.columns[self.above + 1].words.iter_mut();
        counts.zip(&self.segments).for_each(|(count, segment)| *count = segment.len as u64);

        let failure = writer.write(self.input.keys(), &mut NoSink).err();
        let cells = &mut writer.buffer().cells;
        for (column, cells) in self.output.iter_mut().zip(cells.iter_mut()) {
            std::mem::swap(&mut column.words, &mut cells.words);
            cells.values.iter_mut().for_each(|values| std::mem::swap(&mut column.values, values));
            cells.clear();
        }
        // A row's last cell tells that it is whole.
        let last = &self.output[cells.len() - 1];
        let (made, mut at) = (last.words.len() + last.values.len(), 0);
        let (next, end) = self.families.columns[self.above..].split_at_mut(1);
        for number in 0..chosen.len() {
            let Segment { family, len } = &mut self.segments[number];
            let (next, end) = (next[0].words[*family], &mut end[0].words[*family]);
            *len = (made - at).min(*len);
            if walk.has_flags
                && let Some(flagged) = last.words[at..][..*len].iter().position(|&flags| flags != 0)
            {
                *len = flagged + 1;
                *end = if last.words[at + flagged] & ENDED != 0 { next + *len as u64 } else { *end };
            }
            at += *len;
            let reached = next + *len as u64;
            if let Some(Failure { cause, .. }) = failure.as_ref().filter(|failure| failure.row == number as u64) {
                self.segments.truncate(number + 1);
                self.input.columns[self.above].words[number] = reached;
                let keys = self.input.first_keys(self.above + 1, number..number + 1);
                return Err(self.naming.locate(Failure { row: 0, cause: cause.clone() }, keys));
            } else if in_order && reached < *end {
                self.segments.truncate(number + 1);
                break;
            }
        }
        Ok(())
    }

    /// Does what the walk would for many short families: the first row of each, then the second, and so on.
    /// A failure is left for the walk, which meets the rows in their order.
    fn walk_abreast(&mut self, chosen: &[u32]) -> Option<()> {
        let is_short = |segment: &Segment| (1..=LONGEST_ABREAST).contains(&(segment.len as u64));
        let are_whole =
            self.segments.iter().all(|segment| is_short(segment) && segment.len as u64 == self.left(segment.family));
        let (walk, _) = self.walk.as_ref().filter(|(walk, _)| !walk.has_flags)?;
        let stepper = self.stepper.as_mut().filter(|_| are_whole && chosen.len() >= FEWEST_ABREAST)?;
        let (above, Abreast { places, kept, spare }) = (self.above, &mut self.abreast);
        let mut total = 0;
        places.clear();
        places.extend(self.segments.iter().map(|segment| {
            total += segment.len;
            (total - segment.len, total)
        }));
        self.output[..walk.types.len()].iter_mut().for_each(|column| column.words.resize(total, 0));
        self.input.truncate(0);
        self.input.append(self.families.keys(), chosen);
        while !places.is_empty() {
            stepper.count(self.input.keys()).ok()?;
            for (state, (output, next)) in self.output.iter_mut().zip(&mut self.input.columns[above + 2..]).enumerate()
            {
                std::mem::swap(&mut next.words, stepper.column(state));
                places.iter().zip(&next.words).for_each(|(&(place, _), &word)| output.words[place] = word);
            }
            self.input.columns[above].words.iter_mut().for_each(|index| *index += 1);
            kept.clear();
            kept.extend(0..places.len() as u32);
            retain(kept, |family| places[family as usize].0 + 1 < places[family as usize].1);
            for (new, &old) in kept.iter().enumerate() {
                places[new] = (places[old as usize].0 + 1, places[old as usize].1);
            }
            places.truncate(kept.len());
            self.input.select(kept, spare);
        }
        Some(())
    }

    /// Appends the keys of the segments' rows, apart from the computed ones.
    fn list(&mut self) {
        let (families, segments) = (&self.families.columns, &self.segments);
        let (inherited, own) = self.rows.columns.split_at_mut(self.above);
        let total = segments.iter().map(|segment| segment.len).sum();
        self.rows.len += total;
        for (column, parents) in inherited.iter_mut().zip(families) {
            match parents.values.is_empty() {
                true => append_runs(&mut column.words, segments, total, |family, _| parents.words[family]),
                false => segments.iter().for_each(|&Segment { family, len }| column.repeat(parents, family, len)),
            }
        }
        let next = &families[self.above].words;
        append_runs(&mut own[0].words, segments, total, |family, row| next[family].wrapping_add(row as u64));
        for (column, key) in own[1..].iter_mut().zip(self.walk.iter().flat_map(|(walk, _)| &walk.keys)) {
            match *key {
                CarriedKey::Next(state) => column.extend(&self.output[state], 0..total),
                // Each row gets what the one before it gave, and then the first of each family what that had.
                CarriedKey::Previous(state) if total > 0 && self.output[state].values.is_empty() => {
                    let mut at = column.words.len();
                    column.words.push(0);
                    column.extend(&self.output[state], 0..total - 1);
                    for &Segment { family, len } in segments.iter().filter(|segment| segment.len > 0) {
                        column.words[at] = families[self.above + 2 + state].words[family];
                        at += len;
                    }
                }
                CarriedKey::Previous(state) => {
                    let mut at = 0;
                    for &Segment { family, len } in segments.iter().filter(|segment| segment.len > 0) {
                        column.repeat(&families[self.above + 2 + state], family, 1);
                        column.extend(&self.output[state], at..at + len - 1);
                        at += len;
                    }
                }
            }
        }
    }

    /// Moves each family past its segment.
    fn move_on(&mut self) {
        let (places, states) = self.families.columns[self.above..].split_at_mut(2);
        let mut at = 0;
        for &Segment { family, len } in self.segments.iter().filter(|segment| segment.len > 0) {
            at += len;
            places[0].words[family] += len as u64;
            states.iter_mut().zip(&self.output).for_each(|(state, output)| state.set(family, output, at - 1));
        }
    }

    fn compute(&mut self, first: usize) -> Result<()> {
        let Some((width, computer)) = &mut self.computer else { return Ok(()) };
        let known = self.rows.columns.len() - *width;
        let keys = self.rows.first_keys(known, first..self.rows.len);
        let failure = computer.count(keys).err().map(|failure| (failure.row, self.naming.locate(failure, keys)));
        (0..*width).for_each(|number| self.rows.columns[known + number].words.append(computer.column(number)));
        let Some((good, failure)) = failure else { return Ok(()) };
        self.rows.truncate(first + good as usize);
        Err(failure)
    }

    /// Gives `take` all the rows of the open families, in order.
    pub fn each_row(&mut self, control: &RunControl, take: Take<'_>) -> Result<()> {
        let may_end = self.walk.as_ref().is_some_and(|(walk, _)| walk.has_flags);
        let (mut first, mut chosen) = (0, Vec::new());
        while first < self.families.len {
            chosen.clear();
            let mut rows = 0;
            for family in first..self.families.len {
                chosen.push(family as u32);
                rows += self.left(family).min(BATCH as u64);
                let is_enough = if may_end { chosen.len() == self.group } else { rows >= BATCH as u64 };
                if is_enough {
                    break;
                }
            }
            let advanced = control.check_goes_on().and_then(|()| self.advance(&chosen, BATCH as u64, true));
            // What follows a family that is not done was walked in vain.
            self.group = if self.segments.len() < chosen.len() { 1 } else { (2 * self.group).min(MOST_GUESSED) };
            first += chosen.iter().take_while(|&&family| self.left(family as usize) == 0).count();
            let has_values = self.rows.columns.iter().any(|column| !column.values.is_empty());
            if self.rows.len >= BATCH || has_values || first == self.families.len || advanced.is_err() {
                let taken = if self.rows.len > 0 { take(self.rows.keys()) } else { Ok(()) };
                self.rows.truncate(0);
                taken.and(advanced)?;
            }
        }
        Ok(())
    }

    /// Leaves open just the family of this parent, which `until` does not end, with the rows in a range still to come.
    /// If it was open already, it goes on from where it was.
    pub fn seek(&mut self, parent: Keys<'_>, rows: Range<u64>, control: &RunControl) -> Result<()> {
        let is_open = self.families.len == 1 && (self.above == 0 || self.families.keys().get(0, 0) == parent.get(0, 0));
        if !is_open || self.next_index(0) > rows.start {
            self.families.truncate(0);
            self.open(parent, &[u64::MAX]);
        }
        self.families.columns[self.above + 1].words[0] = rows.start;
        while self.walk.is_some() && self.left(0) > 0 {
            control.check_goes_on()?;
            self.measure(&[0], BATCH as u64, true)?;
            self.move_on();
        }
        self.families.columns[self.above].words[0] = rows.start;
        self.families.columns[self.above + 1].words[0] = rows.end;
        Ok(())
    }
}

/// Appends a word for each row of some segments, by its family and its place in the segment.
fn append_runs(out: &mut Vec<u64>, segments: &[Segment], total: usize, word: impl Fn(usize, usize) -> u64) {
    /// So many are always stored, so that a short run takes no loop, whose end no processor could predict.
    const FEW: usize = 8;
    let mut at = out.len();
    out.resize(at + total + FEW, 0);
    for &Segment { family, len } in segments {
        out[at..][..FEW].copy_from_slice(&std::array::from_fn::<_, FEW, _>(|row| word(family, row)));
        (FEW..len).for_each(|row| out[at + row] = word(family, row));
        at += len;
    }
    out.truncate(at);
}

/// The parent of a root table's rows.
pub(super) const NO_PARENT: Keys<'static> = Keys::Listed { columns: &[], first: 0, count: 1 };
