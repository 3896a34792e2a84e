//! Finding the shapes of carried columns, which may depend on themselves.
//!
//! A *trial* lowers the columns with guessed shapes, in rows of its own, and takes what comes out as the next guesses,
//! until nothing changes. It reports nothing: a mistake is found again when the column is lowered for real.

use super::Lowerer;
use super::carried::Shape;
use super::frame::FrameId;
use super::money::OverlongProducts;
use super::table::{Row, RowCache};
use super::tracing::Tracing;
use crate::diagnostics::{Diagnostic, Result};
use crate::dsl::mistakes::Mistakes;
use crate::dsl::syntax::ast::Symbol;
use crate::ir::Scope;
use crate::value::Type;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use std::mem::{swap, take};

/// What is tried in turn for a column that cannot be lowered without a guess. Text fits nearly all, so it comes late.
const CANDIDATES: [Type; 13] = [
    Type::U64,
    Type::F64,
    Type::Decimal { scale: 0 },
    Type::Timestamp,
    Type::Date,
    Type::Duration { places: 3 },
    Type::Str,
    Type::Json,
    Type::Bytes,
    Type::VecF32,
    Type::VecF64,
    Type::VecI32,
    Type::VecI64,
];
/// The rounds of a trial, beyond one for each column.
const MOST_ROUNDS: usize = 64;

pub(super) struct Trial {
    /// By table and column.
    guesses: IndexMap<(usize, Symbol), Guess>,
    /// Those of the real compile while the trial runs, and its own while it is suspended.
    set_aside: Records,
}

#[derive(Default)]
struct Guess {
    shape: Option<Shape>,
    /// Whether the shape came out of the column, and if not, how many candidates were tried.
    was_seen: bool,
    tried: usize,
}

/// All that lowering leaves behind, apart from nodes and frames that nothing reads.
#[derive(Default)]
struct Records {
    mistakes: Mistakes,
    warnings: Vec<Diagnostic>,
    events: Vec<String>,
    tracing: Option<Box<Tracing>>,
    overlong_products: OverlongProducts,
    blamed_files: HashSet<usize>,
    rows: RowCache,
}

impl Lowerer<'_> {
    /// The shape of a carried column. There is none before the first guess, nor for a column that has a mistake.
    pub(super) fn shape_of(&mut self, table: usize, column: Symbol) -> Result<Option<Shape>> {
        if let Some(settled) = self.tables.shapes.get(&(table, column)) {
            return settled.clone();
        }
        if let Some(trial) = &mut self.trial {
            return Ok(trial.guesses.entry((table, column)).or_default().shape.clone());
        }
        let mut set_aside = Records::default();
        self.swap_records(&mut set_aside);
        self.trial = Some(Trial { guesses: [((table, column), Guess::default())].into(), set_aside });
        let mut rounds = 0;
        let outcome = loop {
            rounds += 1;
            match self.try_guesses() {
                Ok(true) if rounds <= MOST_ROUNDS + self.guesses().len() => {}
                outcome => break outcome,
            }
        };
        let Trial { guesses, mut set_aside } = self.trial.take().expect("it was set above");
        self.swap_records(&mut set_aside);
        for (key, Guess { shape, was_seen, .. }) in guesses {
            self.tables.shapes.entry(key).or_insert(outcome.clone().map(|_| shape.filter(|_| was_seen)));
        }
        self.tables.shapes[&(table, column)].clone()
    }

    fn guesses(&mut self) -> &mut IndexMap<(usize, Symbol), Guess> {
        &mut self.trial.as_mut().expect("a trial is under way").guesses
    }

    /// One round of a trial. It tells whether any guess has changed.
    fn try_guesses(&mut self) -> Result<bool> {
        self.swap_records(&mut Records::default());
        let (mut frames, mut shapes) = (HashMap::default(), Vec::new());
        // A column may bring up further ones.
        while let Some((&(table, column), _)) = self.guesses().get_index(shapes.len()) {
            let frame = self.trial_row(table, &mut frames)?;
            let wire = self.own_column(frame, column);
            let guess = self.guesses()[shapes.len()].shape.as_ref().map(|shape| shape.ty);
            let is_float = wire.as_ref().is_ok_and(|&wire| self.type_of(wire) == Type::F64);
            let overlong = take(&mut self.overlong_products);
            if guess.is_some_and(Type::is_decimal) && overlong.values().any(|error| is_float || error.is_some()) {
                let name = self.defined_name(frame, column);
                let error = Diagnostic::new(format!("`{}` would get more places with every row", self.text(name)));
                return Err(error.at(name.span).help("round it in each, with `to_decimal(…, places)`"));
            }
            shapes.push(wire.ok().map(|wire| self.shape_of_wire(wire)));
        }
        let mut has_changed = false;
        for (guess, shape) in self.guesses().values_mut().zip(shapes) {
            if shape.is_some() {
                has_changed |= guess.shape != shape;
                (guess.shape, guess.was_seen) = (shape, true);
            } else if !guess.was_seen && guess.tried < 2 * CANDIDATES.len() {
                // Twice round, as it may have failed for the sake of another.
                guess.shape = Some(Shape::least(CANDIDATES[guess.tried % CANDIDATES.len()]));
                guess.tried += 1;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    fn trial_row(&mut self, table: usize, frames: &mut HashMap<usize, FrameId>) -> Result<FrameId> {
        if let Some(&frame) = frames.get(&table) {
            return Ok(frame);
        }
        let parent = self.tables.parents[table].map(|parent| self.trial_row(parent, frames)).transpose()?;
        let number = self.graph.add_rows(parent.map_or(Scope::CYCLE, |parent| self.frames[parent].scope));
        let frame = self.open_row(Row { table, parent }, number)?;
        frames.insert(table, frame);
        Ok(frame)
    }

    /// Lowers something that all rows share, and that must therefore not rest on a guess.
    pub(super) fn outside_trial<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let Some(mut trial) = self.trial.take() else { return lower(self) };
        self.swap_records(&mut trial.set_aside);
        let lowered = lower(self);
        self.swap_records(&mut trial.set_aside);
        self.trial = Some(trial);
        lowered
    }

    fn swap_records(&mut self, other: &mut Records) {
        swap(&mut self.mistakes, &mut other.mistakes);
        swap(&mut self.warnings, &mut other.warnings);
        swap(&mut self.events, &mut other.events);
        swap(&mut self.tracing, &mut other.tracing);
        swap(&mut self.overlong_products, &mut other.overlong_products);
        swap(&mut self.files.blamed, &mut other.blamed_files);
        swap(&mut self.tables.cache, &mut other.rows);
    }
}
