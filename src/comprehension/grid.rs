//! The grid that an order works on: axes whose tuples can be reached by number.

use super::context::{HostEnv, Quota, deeper};
use super::measures::{Interval, UNIT_STEPS};
use super::shape::{Binding, Clause, Element, Expression, Source};
use super::sources::Zipped;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::value::Value;

pub(super) struct Grid<'a> {
    axes: Vec<Axis<'a>>,
    pub sizes: Vec<u64>,
    /// The index to which each axis was last bound.
    bound: Vec<Option<u64>>,
    /// The predicates, in the order in which they apply. A point that passes all is a survivor.
    pub filters: Vec<Expression>,
}

pub(super) enum Axis<'a> {
    Clause(Zipped<'a>),
    /// Its points are the multiples of `1 / UNIT_STEPS`.
    Continuous(Element, Interval),
    /// Materialized tuples, one after another.
    Held(Vec<Element>, Vec<Value>),
    /// The points of another grid by position, from its start or its end.
    Flattened {
        grid: Grid<'a>,
        point: Vec<u64>,
        backwards: bool,
    },
}

impl<'a> Grid<'a> {
    pub fn new(axes: Vec<(Axis<'a>, u64)>, filters: Vec<Expression>) -> Grid<'a> {
        let (axes, sizes): (Vec<_>, _) = axes.into_iter().unzip();
        Grid { bound: vec![None; axes.len()], axes, sizes, filters }
    }

    pub fn is_continuous(&self) -> bool {
        self.axes.iter().any(Axis::is_continuous)
    }

    /// Moves the continuous axes behind the others, and gives the number of discrete ones.
    pub fn put_discrete_first(&mut self) -> usize {
        let mut axes: Vec<_> = self.axes.drain(..).zip(self.sizes.drain(..)).collect();
        axes.sort_by_key(|(axis, _)| axis.is_continuous());
        (self.axes, self.sizes) = axes.into_iter().unzip();
        self.axes.partition_point(|axis| !axis.is_continuous())
    }

    /// Leaves each continuous axis only its two ends.
    pub fn keep_ends(&mut self) {
        for (axis, size) in self.axes.iter_mut().zip(&mut self.sizes) {
            if let Axis::Continuous(element, interval) = axis {
                (*axis, *size) = (Axis::Held(vec![*element], interval.ends().map(Value::from).into()), 2);
            }
        }
    }

    pub fn bind(&mut self, point: &[u64], env: &mut HostEnv<'_>) {
        for ((axis, bound), &index) in self.axes.iter_mut().zip(&mut self.bound).zip(point) {
            if bound.replace(index) != Some(index) {
                axis.bind(index, env);
            }
        }
    }

    /// Binds a point's tuple, and gives whether it passes the filters.
    pub fn survives(&mut self, point: &[u64], env: &mut HostEnv<'_>) -> Result<bool> {
        self.bind(point, env);
        for &predicate in &self.filters {
            if !env.holds(predicate)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Axis<'a> {
    pub fn of_clause(clause: &'a Clause, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<(Axis<'a>, u64)> {
        let first = &clause.bindings[0];
        if let Binding { source: Source::Continuous { measure, interval }, element, .. } = first {
            let interval =
                Interval::open(measure.as_ref(), interval.as_ref(), env).map_err(|error| first.blame(error))?;
            return Ok((Axis::Continuous(*element, interval), UNIT_STEPS));
        }
        let zipped = Zipped::open(clause, env, quota)?;
        let size = u64::try_from(zipped.len)
            .map_err(|_| first.blame(Diagnostic::new("it has 2^64 elements or more, which are too many to order")))?;
        Ok((Axis::Clause(zipped), size))
    }

    fn is_continuous(&self) -> bool {
        matches!(self, Axis::Continuous(..))
    }

    fn bind(&mut self, index: u64, env: &mut HostEnv<'_>) {
        match self {
            Axis::Clause(zipped) => zipped.bind(index, env),
            Axis::Continuous(element, interval) => {
                env.bind(*element, interval.at(index as f64 / UNIT_STEPS as f64).into())
            }
            Axis::Held(elements, values) => {
                let tuple = &values[index as usize * elements.len()..];
                elements.iter().zip(tuple).for_each(|(&element, value)| env.bind(element, value.clone()));
            }
            Axis::Flattened { grid, point, backwards } => {
                locate(index, &grid.sizes, point);
                if *backwards {
                    point.iter_mut().zip(&grid.sizes).for_each(|(index, size)| *index = size - 1 - *index);
                }
                deeper(|| grid.bind(point, env));
            }
        }
    }
}

/// The lesser of `count` and the number of points.
pub(super) fn capped(count: u64, sizes: &[u64]) -> u64 {
    sizes.iter().fold(1u64, |points, &size| points.saturating_mul(size)).min(count)
}

/// The number of points, for an order that needs their positions.
pub(super) fn point_count(sizes: &[u64]) -> Result<u64> {
    match sizes.iter().try_fold(1u64, |points, &size| points.checked_mul(size)) {
        Some(points) => Ok(points),
        None if sizes.contains(&0) => Ok(0),
        None => bail!("there are 2^64 points or more, which are too many for it"),
    }
}

pub(super) fn position(point: &[u64], sizes: &[u64]) -> u64 {
    point.iter().zip(sizes).fold(0, |position, (index, size)| position * size + index)
}

/// Sets `point` to the one at a position.
pub(super) fn locate(mut position: u64, sizes: &[u64], point: &mut [u64]) {
    for (index, size) in point.iter_mut().zip(sizes).rev() {
        (*index, position) = (position % size, position / size);
    }
}
