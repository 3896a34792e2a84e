//! How the cycles of a run lead to its rows.

use crate::diagnostics::Diagnostic;
use crate::engines::{Failure, Keys};
use crate::ir::Wire;

/// The cycles that a job runs.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    /// `count` cycles from `start` on, after so many for `warmup`. With `may_spread`, threads may share a cycle's children.
    Cycles { start: u64, count: u64, warmup: u64, may_spread: bool },
    /// One cycle, whose skeleton has loops with rows inside them.
    Nested { cycle: u64 },
}

/// The opened loops between a cycle and its rows.
#[derive(Clone, Default)]
pub(crate) struct Lineage {
    pub naming: Naming,
    /// For each loop, its number of repetitions. The index of loop `n` is key `n + 1`.
    pub counts: Vec<Wire>,
    /// 1 for the rows that are written, and 0 for the others.
    pub filter: Option<Wire>,
    /// A key that counts on through the whole run, which starts at cycle 0, and not from 0 for each parent.
    pub running_key: Option<usize>,
    /// A key that some cycle must get as far as, or there is no header.
    pub heading_key: Option<usize>,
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
    /// The names of the root table and of each below it.
    Tables(Vec<String>),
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
                let children: String =
                    (1..keys.depth()).map(|at| format!(", child {} of `{}`", key(at), tables[at])).collect();
                cause.when(format_args!("in row {} of `{}`{children}", key(0), tables[0]))
            }
        }
    }
}
