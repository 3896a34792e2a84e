//! How the cycles of a run lead to its rows.

use crate::diagnostics::{Diagnostic, Span};
use crate::engines::{Failure, Keys};
use crate::ir::{Graph, Wire};
use crate::value::Type;
use std::sync::Arc;

/// The most rows that may wait for their turn at once, and the most open families of one table.
pub(super) const MOST_HELD: u64 = 64_000_000;

/// The cycles that a job runs.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// `count` cycles from `start` on, after so many for `warmup`. With `may_spread`, threads may share a cycle's children.
    Cycles { start: u64, count: u64, warmup: u64, may_spread: bool },
    /// One cycle, whose skeleton has loops with rows inside them.
    Nested { cycle: u64 },
}

/// The opened loops between a cycle and its rows.
#[derive(Clone)]
pub(crate) struct Lineage {
    pub naming: Naming,
    /// The cycles, and then each loop.
    pub levels: Vec<Level>,
    pub order: Option<Ordering>,
    /// 1 for the rows that are written, and 0 for the others.
    pub filter: Option<Wire>,
    /// A key that counts on through the whole run, which starts at cycle 0, and not from 0 for each parent.
    pub running_key: Option<usize>,
    /// A key that some cycle must get as far as, or there is no header.
    pub heading_key: Option<usize>,
}

/// The cycles or a loop. Its rows have the keys of their parent, their index, their carried keys and the computed ones.
#[derive(Clone, Default)]
pub(crate) struct Level {
    /// For a loop, its most repetitions.
    pub count: Option<Wire>,
    pub walk: Option<Arc<Walk>>,
    /// The computed keys, in a graph that has the earlier ones.
    pub computed: Option<Arc<(Graph, Vec<Wire>)>>,
    /// A sort key that never falls within a family, and that no row from here down comes before.
    pub floor: Option<Wire>,
}

/// A skeleton that goes through some rows of a family, and puts what each hands on in cells.
///
/// Its keys are those of the parent, the index of the first row, how many rows are wanted, and what the first is handed.
pub(crate) struct Walk {
    pub graph: Graph,
    pub row: Wire,
    /// The same for just one row, without a loop. It is there if all the values are scalars.
    pub step: Option<(Graph, Wire)>,
    /// Those of the carried values, which have a cell each.
    pub types: Vec<Type>,
    /// Whether a last cell holds `ENDED` and `PAUSED`. The walk stops after a row that has either.
    pub has_flags: bool,
    /// The keys that the rows get from it, and their bounds.
    pub keys: Vec<CarriedKey>,
    pub bounds: Vec<(u64, u64)>,
}

pub(crate) const ENDED: u64 = 1;
pub(crate) const PAUSED: u64 = 2;

/// What a row was handed, or what it hands on, by the number of the value.
#[derive(Clone, Copy)]
pub(crate) enum CarriedKey {
    Previous(usize),
    Next(usize),
}

/// `order by`
#[derive(Clone)]
pub(crate) struct Ordering {
    /// The column, where the header names it.
    pub name: String,
    pub span: Span,
    /// Whether it is there, if it can be None, and then its value as a u64 of the same order.
    pub keys: Vec<Wire>,
    /// If it is a time that is never None, the seconds in one step of it.
    pub seconds: Option<f64>,
}

impl Level {
    /// How many keys it adds.
    pub fn own_keys(&self) -> usize {
        1 + self.walk.as_ref().map_or(0, |walk| walk.keys.len()) + self.computed.as_ref().map_or(0, |keys| keys.1.len())
    }
}

impl Lineage {
    /// For counted loops that carry nothing.
    pub fn of_counts(counts: impl IntoIterator<Item = Wire>) -> Lineage {
        let counts = [None].into_iter().chain(counts.into_iter().map(Some));
        let levels = counts.map(|count| Level { count, ..Level::default() }).collect();
        Lineage { naming: Naming::Cycles, levels, order: None, filter: None, running_key: None, heading_key: None }
    }

    pub fn counts(&self) -> impl Iterator<Item = Wire> {
        self.levels.iter().filter_map(|level| level.count)
    }

    /// The type of each key of a row.
    pub fn key_types(&self) -> Vec<Type> {
        let mut types = Vec::new();
        for level in &self.levels {
            let end = types.len() + level.own_keys();
            types.push(Type::U64);
            if let Some(walk) = &level.walk {
                types.extend(walk.keys.iter().map(|&(CarriedKey::Previous(n) | CarriedKey::Next(n))| walk.types[n]));
            }
            types.resize(end, Type::U64);
        }
        types
    }

    pub fn too_many_to_sort(&self) -> Diagnostic {
        let Ordering { name, span, .. } = self.order.as_ref().expect("only ordered rows wait");
        let message = format!("to order the rows by `{name}`, more than {MOST_HELD} would have to be held at once");
        Diagnostic::new(message).at(*span).help(format!(
            "have it rise, and they stream: in a root table, compute it as `arrival(cycle, …)` or `start + cycle * step`; \
             in a child, as `prev({name}, PARENT.start)` or `PARENT.start`, plus what is never negative; \
             or sort fewer at a time, with --parts"
        ))
    }
}

/// The bounds of a key that takes at most `most` values for one parent.
pub(crate) fn key_bounds(most: u64, is_running: bool) -> (u64, u64) {
    (0, if is_running { u64::MAX } else { most.saturating_sub(1) })
}

/// What a message calls a row's keys.
#[derive(Clone, Default)]
pub(crate) enum Naming {
    #[default]
    Cycles,
    /// The names of the root table and of each below it, with the key that is its index.
    Tables(Vec<(String, usize)>),
    /// For each traversal of a nest, the key that is its activation, and the one that is its cycle.
    Activations(Vec<(usize, Option<usize>)>),
}

impl Naming {
    /// A failure with the row in which it happened.
    pub fn locate(&self, Failure { row, cause }: Failure, keys: Keys<'_>) -> Diagnostic {
        let key = |key| keys.get(key, row);
        match self {
            Naming::Cycles => cause.when(format_args!("in cycle {}", key(0))),
            Naming::Activations(levels) => {
                let known = levels.iter().filter(|&&(activation, _)| activation < keys.depth());
                let level = |&(activation, cycle): &(usize, Option<usize>)| {
                    let cycle = cycle.filter(|&at| at < keys.depth()).map(|at| format!(", cycle {}", key(at)));
                    format!("in activation {}{}", key(activation), cycle.unwrap_or_default())
                };
                match known.map(level).collect::<Vec<_>>().join(", and within that ") {
                    place if place.is_empty() => cause.when(format_args!("between activations")),
                    place => cause.when(format_args!("{place}")),
                }
            }
            Naming::Tables(tables) => {
                let known = tables[1..].iter().filter(|&&(_, at)| at < keys.depth());
                let children: String = known.map(|(name, at)| format!(", child {} of `{name}`", key(*at))).collect();
                cause.when(format_args!("in row {} of `{}`{children}", key(0), tables[0].0))
            }
        }
    }
}
