//! Comprehensions as lazy enumerators. Their expressions reach them as callbacks, so they know no graph and no engine.

mod combinators;
mod context;
mod enumerate;
mod generators;
mod grid;
mod measures;
mod orders;
mod partitions;
mod random;
mod samplers;
mod sequence;
mod shape;
mod sources;
mod special;
mod walks;
mod words;

pub(crate) use enumerate::Enumerator;
pub(crate) use partitions::{PartitionFrame, subdivide};
pub(crate) use random::{GOLDEN_GAMMA, pcg, splitmix64};
pub(crate) use samplers::MAX_SOBOL_AXES;
pub(crate) use sequence::as_integer;
pub(crate) use shape::*;
pub(crate) use special::{log_density, normal_quantile};
pub(crate) use words::{ratio_pairs, type_of_word, value_of_word, words};

use crate::diagnostics::Result;
use crate::value::Value;

/// What an enumerator needs of whoever runs it.
pub(crate) trait Host {
    /// Evaluates an expression of the space, under the elements as they were last bound.
    fn evaluate(&mut self, expression: Expression) -> Result<Value>;

    fn bind(&mut self, element: Element, value: Value);
}
