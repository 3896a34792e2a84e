//! The grid that an order works on: axes whose tuples can be reached by number.

use super::Strategy;
use super::context::{Context, Room, deeper};
use super::enumerate::Tuples;
use super::measures::{Interval, UNIT_STEPS};
use super::shape::{Binding, Clause, Element, Expression, Order, Source, Space};
use super::sources::Zipped;
use crate::diagnostics::{Diagnostic, Result, bail};
use crate::value::Value;

pub(super) struct Grid<'a> {
    axes: Vec<Axis<'a>>,
    pub sizes: Vec<u64>,
    /// The point whose tuple the elements have.
    bound: Vec<Option<u64>>,
    /// The predicates that mark the survivors, in the order in which they apply.
    pub filters: Vec<Expression>,
}

enum Axis<'a> {
    Clause(Zipped<'a>),
    /// Its points are the multiples of `1 / UNIT_STEPS`.
    Continuous(Element, Interval),
    /// Tuples, one after another.
    Held(Vec<Element>, Vec<Value>),
    /// The points of another grid by position, from its start or its end.
    Flattened {
        grid: Grid<'a>,
        point: Vec<u64>,
        backwards: bool,
    },
}

impl<'a> Grid<'a> {
    /// The grid on which `strategy` orders a space.
    pub fn open(space: &'a Space, strategy: Strategy, cx: &mut Context<'_>, room: &mut Room) -> Result<Grid<'a>> {
        let (base, filters) = space.grid_for(strategy);
        let (axes, sizes): (Vec<_>, _) = match base {
            Space::Product { clauses, dependent: false } => {
                clauses.iter().map(|clause| Axis::of_clause(clause, cx, room)).collect::<Result<_>>()?
            }
            Space::Ordered { base: inner, order } if is_addressable(base) => {
                [deeper(|| Axis::flattened(inner, order, cx, room))].into_iter().collect::<Result<_>>()?
            }
            _ => [Axis::held(base, cx, room)].into_iter().collect::<Result<_>>()?,
        };
        Ok(Grid { bound: vec![None; axes.len()], axes, sizes, filters })
    }

    pub fn is_continuous(&self) -> bool {
        self.axes.iter().any(Axis::is_continuous)
    }

    /// Moves the continuous axes behind the others, and gives how many those are.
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

    pub fn bind(&mut self, point: &[u64], cx: &mut Context<'_>) {
        for ((axis, bound), &index) in self.axes.iter_mut().zip(&mut self.bound).zip(point) {
            if bound.replace(index) != Some(index) {
                axis.bind(index, cx);
            }
        }
    }

    /// Binds a point's tuple, and gives whether it passes the filters.
    pub fn survives(&mut self, point: &[u64], cx: &mut Context<'_>) -> Result<bool> {
        self.bind(point, cx);
        for &predicate in &self.filters {
            if !cx.holds(predicate)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether a space's tuples can be found by position, without going through them.
fn is_addressable(mut space: &Space) -> bool {
    while let Space::Ordered { base, order: Order { strategy: Strategy::Lex | Strategy::ReverseLex, .. } } = space {
        space = base;
    }
    matches!(space, Space::Product { dependent: false, .. })
}

impl<'a> Axis<'a> {
    fn of_clause(clause: &'a Clause, cx: &mut Context<'_>, room: &mut Room) -> Result<(Axis<'a>, u64)> {
        let first = &clause.bindings[0];
        if let Binding { source: Source::Continuous { measure, interval }, element, .. } = first {
            let interval =
                Interval::open(measure.as_ref(), interval.as_ref(), cx).map_err(|error| first.blame(error))?;
            return Ok((Axis::Continuous(*element, interval), UNIT_STEPS));
        }
        let zipped = Zipped::open(clause, cx, room)?;
        let size = u64::try_from(zipped.len)
            .map_err(|_| first.blame(Diagnostic::new("it has 2^64 elements or more, which are too many to order")))?;
        Ok((Axis::Clause(zipped), size))
    }

    fn flattened(base: &'a Space, order: &Order, cx: &mut Context<'_>, room: &mut Room) -> Result<(Axis<'a>, u64)> {
        let grid = Grid::open(base, order.strategy, cx, room)?;
        let size = match order.count {
            Some(count) => capped(count, &grid.sizes),
            None => point_count(&grid.sizes)?,
        };
        let (point, backwards) = (vec![0; grid.sizes.len()], order.strategy == Strategy::ReverseLex);
        Ok((Axis::Flattened { grid, point, backwards }, size))
    }

    fn held(space: &'a Space, cx: &mut Context<'_>, room: &mut Room) -> Result<(Axis<'a>, u64)> {
        let (elements, mut values, mut passing) = (space.elements(), Vec::new(), *room);
        cx.watch(&elements);
        let mut tuples = Tuples::open(space, cx, &mut passing)?;
        while tuples.advance(cx)? {
            elements.iter().try_for_each(|element| room.push(&mut values, cx.watched[element.0].clone()))?;
        }
        let size = (values.len() / elements.len()) as u64;
        Ok((Axis::Held(elements, values), size))
    }

    fn is_continuous(&self) -> bool {
        matches!(self, Axis::Continuous(..))
    }

    fn bind(&mut self, index: u64, cx: &mut Context<'_>) {
        match self {
            Axis::Clause(zipped) => zipped.bind(index, cx),
            Axis::Continuous(element, interval) => {
                cx.bind(*element, interval.at(index as f64 / UNIT_STEPS as f64).into())
            }
            Axis::Held(elements, values) => {
                let tuple = &values[index as usize * elements.len()..];
                elements.iter().zip(tuple).for_each(|(&element, value)| cx.bind(element, value.clone()));
            }
            Axis::Flattened { grid, point, backwards } => {
                locate(index, &grid.sizes, point);
                if *backwards {
                    point.iter_mut().zip(&grid.sizes).for_each(|(index, size)| *index = size - 1 - *index);
                }
                deeper(|| grid.bind(point, cx));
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
