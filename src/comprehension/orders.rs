//! Orders: which walk goes over a grid, and how its count and the filters work together.

use super::context::{HostEnv, Quota};
use super::grid::{Grid, capped, locate, point_count, position};
use super::samplers::PositionSet;
use super::shape::Order;
use super::walks::{Backwards, Diagonals, Extrema, Points, Positions, Shells, Walk};
use super::{Strategy, samplers};
use crate::diagnostics::Result;

/// The largest grid whose survivors are counted before it is sampled.
const MAX_COUNTED_POINTS: u64 = 1 << 16;
/// How many times its count a filtered continuous order samples at most.
const MAX_OVERSAMPLING: u64 = 64;

/// The tuples of any order but `lex`, which needs no grid.
pub(super) struct Ordered<'a> {
    grid: Grid<'a>,
    walk: Box<dyn Walk>,
    point: Vec<u64>,
    /// How many more points or strata are wanted.
    left: u64,
    /// The last stratum that was counted, and whether one without survivors counts too.
    stratum: Option<usize>,
    counts_every_stratum: bool,
}

impl<'a> Ordered<'a> {
    pub fn new(mut grid: Grid<'a>, order: &Order, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Ordered<'a>> {
        let counts_every_stratum = order.strategy == Strategy::Extrema && grid.is_continuous();
        let point = vec![0; grid.sizes.len()];
        let left = order.count.unwrap_or(u64::MAX);
        let walk = walk(&mut grid, order, left, env, quota)?;
        Ok(Ordered { grid, walk, point, left, stratum: None, counts_every_stratum })
    }

    pub fn advance(&mut self, env: &mut HostEnv<'_>) -> Result<bool> {
        while self.walk.next(&self.grid.sizes, &mut self.point) {
            let stratum = self.walk.stratum();
            let is_counted = stratum.is_some() && stratum == self.stratum;
            if self.left == 0 && !is_counted {
                break;
            }
            let survives = self.grid.survives(&self.point, env)?;
            if !is_counted && (survives || self.counts_every_stratum) {
                (self.left, self.stratum) = (self.left - 1, stratum);
            }
            if survives {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A walk whose first `count` survivors are the order's result.
fn walk(
    grid: &mut Grid<'_>,
    order: &Order,
    count: u64,
    env: &mut HostEnv<'_>,
    quota: &mut Quota,
) -> Result<Box<dyn Walk>> {
    Ok(match order.strategy {
        _ if count == 0 || grid.sizes.contains(&0) => Box::new(Positions(0..0)),
        Strategy::Lex => unreachable!("`lex` is streamed"),
        Strategy::ReverseLex => Box::new(Backwards::default()),
        Strategy::Diagonal => Box::new(Diagonals::new(&grid.sizes, false)),
        Strategy::Antidiagonal => Box::new(Diagonals::new(&grid.sizes, true)),
        Strategy::Shells => Box::new(Shells::new(&grid.sizes)),
        Strategy::Extrema => {
            grid.keep_ends();
            Box::new(Extrema::default())
        }
        _ if grid.is_continuous() => continuous_walk(grid, order, count, env, quota)?,
        _ if grid.filters.is_empty() => samplers::points(order, capped(count, &grid.sizes), &grid.sizes, quota)?,
        _ => {
            let positions = sample_survivors(grid, order, capped(count, &grid.sizes), env, *quota)?;
            quota.take(positions.len() as u64, size_of::<u64>())?;
            grid.filters.clear();
            Box::new(Positions(positions.into_iter()))
        }
    })
}

/// Samples in rounds of growing size, and gives the first round that has `count` survivors, or else all that there are.
///
/// Counting a large grid's survivors could take for ever where sampling them is quick. It is not needed either: if they
/// are fewer than `count`, the last round finds them all, and the result is the first round that found as many.
fn sample_survivors(
    grid: &mut Grid<'_>,
    order: &Order,
    count: u64,
    env: &mut HostEnv<'_>,
    quota: Quota,
) -> Result<Vec<u64>> {
    let total = point_count(&grid.sizes)?;
    let wanted = if total <= MAX_COUNTED_POINTS { count_survivors(grid, total, count, env)? } else { count };
    let (mut best, mut size) = (Vec::new(), count);
    while (best.len() as u64) < wanted {
        let mut quota = quota;
        let mut walks = vec![samplers::points(order, size, &grid.sizes, &mut quota)?];
        if size == total {
            walks.push(Box::new(Positions(0..total)));
        }
        let mut tried = PositionSet::new(size, total, &mut quota)?;
        let (mut found, mut point) = (Vec::new(), vec![0; grid.sizes.len()]);
        for walk in &mut walks {
            while (found.len() as u64) < wanted && walk.next(&grid.sizes, &mut point) {
                let position = position(&point, &grid.sizes);
                if tried.insert(position) && grid.survives(&point, env)? {
                    quota.take(1u64, size_of::<u64>())?;
                    found.push(position);
                }
            }
        }
        if found.len() > best.len() {
            best = found;
        }
        if size == total {
            break;
        }
        size = size.saturating_mul(2).min(total);
    }
    Ok(best)
}

fn count_survivors(grid: &mut Grid<'_>, total: u64, most: u64, env: &mut HostEnv<'_>) -> Result<u64> {
    let (mut survivors, mut point) = (0, vec![0; grid.sizes.len()]);
    for position in 0..total {
        locate(position, &grid.sizes, &mut point);
        survivors += u64::from(grid.survives(&point, env)?);
        if survivors == most {
            break;
        }
    }
    Ok(survivors)
}

fn continuous_walk(
    grid: &mut Grid<'_>,
    order: &Order,
    count: u64,
    env: &mut HostEnv<'_>,
    quota: &mut Quota,
) -> Result<Box<dyn Walk>> {
    let discrete = grid.put_discrete_first();
    let axes = grid.sizes.len();
    if grid.filters.is_empty() {
        return samplers::samples(order, count, axes, discrete, quota);
    }
    // These sequences only grow longer from round to round, so the last round suffices.
    if matches!(order.strategy, Strategy::Halton | Strategy::Sobol) {
        return samplers::samples(order, count.saturating_mul(MAX_OVERSAMPLING), axes, discrete, quota);
    }
    let wanted = quota.take(count, axes * size_of::<u64>())? * axes;
    let mut found = Vec::new();
    let mut point = vec![0; axes];
    let mut size = count;
    while found.len() < wanted && size <= count * MAX_OVERSAMPLING {
        let mut scratch = *quota;
        let mut walk = samplers::samples(order, size, axes, discrete, &mut scratch)?;
        found.clear();
        while found.len() < wanted && walk.next(&grid.sizes, &mut point) {
            if grid.survives(&point, env)? {
                found.extend(&point);
            }
        }
        size *= 2;
    }
    grid.filters.clear();
    Ok(Box::new(Points(found.into_iter())))
}
