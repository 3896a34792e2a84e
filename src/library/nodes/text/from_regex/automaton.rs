//! A pattern as a deterministic automaton, in which each text has one path however many ways the pattern can spell it.

use super::pattern::Pattern;
use crate::diagnostics::{Result, bail};
use indexmap::IndexSet;
use std::ops::Range;

/// The most places and ranges that are visited, which takes about a tenth of a second.
const BUDGET: usize = 3_000_000;

/// A place in the pattern with its repetitions written out. It leads only to places of lower numbers, and 0 is the end.
enum Place {
    Read(Vec<Range<u32>>, usize),
    Either(Vec<usize>),
}

/// Consecutive characters that lead to one state.
pub(super) struct Edge {
    pub codes: Range<u32>,
    pub target: usize,
}

pub(super) struct State {
    pub may_end: bool,
    pub edges: Vec<Edge>,
}

struct Places {
    all: Vec<Place>,
    budget: usize,
}

impl Places {
    fn spend(&mut self, work: usize) -> Result<()> {
        let Some(left) = self.budget.checked_sub(work) else {
            bail!("the pattern is too intricate for its texts to be counted";
                help "shorten its repetitions, or put a separator between parts that can match the same characters");
        };
        self.budget = left;
        Ok(())
    }

    fn push(&mut self, place: Place) -> Result<usize> {
        // A place is weighed by its memory too.
        self.spend(10 + if let Place::Read(ranges, _) = &place { ranges.len() } else { 0 })?;
        self.all.push(place);
        Ok(self.all.len() - 1)
    }

    /// The place at which `pattern` starts, when `next` follows it.
    fn add(&mut self, pattern: &Pattern, next: usize) -> Result<usize> {
        self.spend(1)?;
        match pattern {
            Pattern::Text(text) => {
                text.chars().rev().map(u32::from).try_fold(next, |next, code| {
                    self.push(Place::Read(std::iter::once(code..code + 1).collect(), next))
                })
            }
            Pattern::Class(class) => self.push(Place::Read(class.ranges().collect(), next)),
            Pattern::Sequence(parts) => parts.iter().rev().try_fold(next, |next, part| self.add(part, next)),
            Pattern::Choice(arms) => {
                let starts = arms.iter().map(|arm| self.add(arm, next)).collect::<Result<_>>()?;
                self.push(Place::Either(starts))
            }
            Pattern::Repeat { least, most, body } => {
                let optional = (*least..*most).try_fold(next, |rest, _| {
                    let again = self.add(body, rest)?;
                    self.push(Place::Either(vec![again, next]))
                })?;
                (0..*least).try_fold(optional, |rest, _| self.add(body, rest))
            }
        }
    }

    /// The places that read or end, and that these lead to without a character, in order.
    fn reached(&mut self, mut pending: Vec<usize>) -> Result<Vec<usize>> {
        let (mut seen, mut reached) = (foldhash::HashSet::default(), Vec::new());
        while let Some(number) = pending.pop() {
            self.spend(1)?;
            match &self.all[number] {
                _ if !seen.insert(number) => {}
                Place::Either(places) => pending.extend(places),
                Place::Read(..) => reached.push(number),
            }
        }
        reached.sort_unstable();
        Ok(reached)
    }

    /// The edges from a set of places. The sets that they lead to are added to `sets`.
    fn edges(&mut self, set: &[usize], sets: &mut IndexSet<Vec<usize>>) -> Result<Vec<Edge>> {
        let mut reads = Vec::new();
        for &number in set {
            if let Place::Read(ranges, next) = &self.all[number] {
                reads.extend(ranges.iter().map(|codes| (codes.clone(), *next)));
            }
        }
        self.spend(reads.len())?;
        reads.sort_unstable_by_key(|(codes, _)| std::cmp::Reverse(codes.start));
        let mut cuts: Vec<_> = reads.iter().flat_map(|(codes, _)| [codes.start, codes.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let (mut edges, mut open) = (Vec::new(), Vec::new());
        for pair in cuts.windows(2) {
            open.extend(std::iter::from_fn(|| reads.pop_if(|(codes, _)| codes.start == pair[0])));
            open.retain(|(codes, _)| codes.end > pair[0]);
            if !open.is_empty() {
                let target = sets.insert_full(self.reached(open.iter().map(|&(_, next)| next).collect())?).0;
                edges.push(Edge { codes: pair[0]..pair[1], target });
            }
        }
        Ok(edges)
    }
}

/// The states, of which the first is the start, and their numbers in an order that has each after all that it leads to.
pub(super) fn states(pattern: &Pattern) -> Result<(Vec<State>, Vec<usize>)> {
    let mut places = Places { all: vec![Place::Read(Vec::new(), 0)], budget: BUDGET };
    let start = places.add(pattern, 0)?;
    let (mut sets, mut states) = (IndexSet::from([places.reached(vec![start])?]), Vec::new());
    while let Some(set) = sets.get_index(states.len()).cloned() {
        states.push(State { may_end: set[0] == 0, edges: places.edges(&set, &mut sets)? });
    }
    // Every character lowers the highest place of a set.
    let mut order: Vec<_> = (0..states.len()).collect();
    order.sort_by_key(|&number| sets[number].last());
    Ok((states, order))
}
