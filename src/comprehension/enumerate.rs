//! Stepping through the tuples of a space.

use super::context::{HostEnv, Quota, deeper};
use super::grid::{Axis, Grid, capped, point_count};
use super::orders::Ordered;
use super::sequence::{as_integer, widened};
use super::shape::{Clause, Element, Expression, Order, Space};
use super::sources::Zipped;
use super::{Host, Strategy};
use crate::diagnostics::Result;
use crate::value::{Type, Value};
use smallvec::SmallVec;

pub(crate) struct Enumerator<'a> {
    tuples: Tuples<'a>,
    watched: Vec<Value>,
}

impl<'a> Enumerator<'a> {
    pub fn open(space: &'a Space, host: &mut dyn Host) -> Result<Enumerator<'a>> {
        let mut watched = Vec::new();
        let mut quota = Quota::FULL;
        let tuples = Tuples::open(space, &mut HostEnv { host, watched: &mut watched }, &mut quota)?;
        Ok(Enumerator { tuples, watched })
    }

    /// A lower bound on the number of tuples, known on opening.
    pub fn least_len(&self) -> u64 {
        self.tuples.least_len()
    }

    /// Binds the space's elements to its next tuple, or gives false when there is none, after which it is not called again.
    /// Only the elements that change are bound, so the host must keep the others.
    #[inline]
    pub fn advance(&mut self, host: &mut dyn Host) -> Result<bool> {
        self.tuples.advance(&mut HostEnv { host, watched: &mut self.watched })
    }
}

// A plain product is opened for every row of a tile, so it is the one that is not boxed.
#[allow(clippy::large_enum_variant)]
enum Tuples<'a> {
    Product(Product<'a>),
    Union(Box<Union<'a>>),
    Filtered(Box<Tuples<'a>>, Expression),
    /// At most this many more.
    First(Box<Tuples<'a>>, u64),
    Ordered(Box<Ordered<'a>>),
}

impl<'a> Tuples<'a> {
    fn open(space: &'a Space, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Tuples<'a>> {
        let mut boxed = |base| deeper(|| Tuples::open(base, env, quota).map(Box::new));
        Ok(match space {
            Space::Filter { base, predicate } => Tuples::Filtered(boxed(base)?, *predicate),
            Space::Ordered { base, order } if order.strategy == Strategy::Lex => {
                Tuples::First(boxed(base)?, order.count.unwrap_or(u64::MAX))
            }
            Space::Ordered { base, order } => {
                Tuples::Ordered(deeper(|| open_ordered(base, order, env, quota).map(Box::new))?)
            }
            Space::Product { clauses, dependent } => Tuples::Product(Product::open(clauses, *dependent, env, quota)?),
            Space::Union { members, elements } => {
                Tuples::Union(Box::new(Union { waiting: members.iter(), elements, member: None, quota: *quota }))
            }
        })
    }

    fn least_len(&self) -> u64 {
        match self {
            Tuples::Product(Product { dependent: false, wheels, .. }) => {
                wheels.iter().fold(1, |len, wheel| len.saturating_mul(wheel.clause.len.try_into().unwrap_or(u64::MAX)))
            }
            Tuples::First(base, most) => base.least_len().min(*most),
            _ => 0,
        }
    }

    fn advance(&mut self, env: &mut HostEnv<'_>) -> Result<bool> {
        match self {
            Tuples::Product(product) => product.advance(env),
            Tuples::Union(union) => deeper(|| union.advance(env)),
            Tuples::Filtered(base, predicate) => deeper(|| {
                while base.advance(env)? {
                    if env.holds(*predicate)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }),
            Tuples::First(_, 0) => Ok(false),
            Tuples::First(base, left) => {
                *left -= 1;
                deeper(|| base.advance(env))
            }
            Tuples::Ordered(ordered) => ordered.advance(env),
        }
    }
}

fn open_ordered<'a>(base: &'a Space, order: &Order, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Ordered<'a>> {
    let opened = open_grid(base, order.strategy, env, quota).and_then(|grid| Ordered::new(grid, order, env, quota));
    opened.map_err(|error| match error.span() {
        Some(_) => error,
        None => error.within(format_args!("the order `{}`", order.strategy.name())).at(order.span),
    })
}

/// The grid on which `strategy` orders a space.
fn open_grid<'a>(space: &'a Space, strategy: Strategy, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Grid<'a>> {
    let (base, filters) = space.grid_for(strategy);
    let axes = match base {
        Space::Product { clauses, dependent: false } => {
            clauses.iter().map(|clause| Axis::of_clause(clause, env, quota)).collect::<Result<_>>()?
        }
        Space::Ordered { base: inner, order } if is_addressable(base) => {
            vec![deeper(|| flatten(inner, order, env, quota))?]
        }
        _ => vec![materialize(base, env, quota)?],
    };
    Ok(Grid::new(axes, filters))
}

/// Whether a space's tuples can be found by position, without going through them.
fn is_addressable(mut space: &Space) -> bool {
    while let Space::Ordered { base, order: Order { strategy: Strategy::Lex | Strategy::ReverseLex, .. } } = space {
        space = base;
    }
    matches!(space, Space::Product { dependent: false, .. })
}

fn flatten<'a>(base: &'a Space, order: &Order, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<(Axis<'a>, u64)> {
    let grid = open_grid(base, order.strategy, env, quota)?;
    let size = match order.count {
        Some(count) => capped(count, &grid.sizes),
        None => point_count(&grid.sizes)?,
    };
    let point = vec![0; grid.sizes.len()];
    Ok((Axis::Flattened { grid, point, backwards: order.strategy == Strategy::ReverseLex }, size))
}

fn materialize<'a>(space: &'a Space, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<(Axis<'a>, u64)> {
    let elements = space.elements();
    env.watch(&elements);
    let mut scratch = *quota;
    let mut tuples = Tuples::open(space, env, &mut scratch)?;
    let mut values = Vec::new();
    while tuples.advance(env)? {
        elements.iter().try_for_each(|element| quota.push(&mut values, env.watched[element.0].clone()))?;
    }
    let size = (values.len() / elements.len()) as u64;
    Ok((Axis::Held(elements, values), size))
}

/// An odometer. In a dependent product, each clause is opened anew for every tuple of those before it.
struct Product<'a> {
    clauses: &'a [Clause],
    dependent: bool,
    started: bool,
    wheels: SmallVec<[Wheel<'a>; 2]>,
    quota: Quota,
}

struct Wheel<'a> {
    clause: Zipped<'a>,
    index: u64,
    /// What is left for the later clauses.
    quota: Quota,
}

impl<'a> Product<'a> {
    fn open(clauses: &'a [Clause], dependent: bool, env: &mut HostEnv<'_>, quota: &mut Quota) -> Result<Product<'a>> {
        let mut product = Product { clauses, dependent, started: false, wheels: SmallVec::new(), quota: *quota };
        if !dependent {
            for _ in clauses {
                *quota = product.add_wheel(env)?;
            }
        }
        Ok(product)
    }

    /// Opens the next clause, and gives the quota that is left.
    fn add_wheel(&mut self, env: &mut HostEnv<'_>) -> Result<Quota> {
        let mut quota = self.wheels.last().map_or(self.quota, |wheel| wheel.quota);
        let clause = Zipped::open(&self.clauses[self.wheels.len()], env, &mut quota)?;
        self.wheels.push(Wheel { clause, index: 0, quota });
        Ok(quota)
    }

    /// Advances the last unfinished one of the first `count` wheels. Gives its position plus 1.
    #[inline]
    fn turn(&mut self, count: usize, env: &mut HostEnv<'_>) -> Option<usize> {
        let mut wheels = self.wheels[..count].iter_mut().enumerate();
        let (place, wheel) = wheels.rfind(|(_, wheel)| u128::from(wheel.index) + 1 < wheel.clause.len)?;
        wheel.index += 1;
        wheel.clause.bind(wheel.index, env);
        Some(place + 1)
    }

    #[inline]
    fn advance(&mut self, env: &mut HostEnv<'_>) -> Result<bool> {
        let started = std::mem::replace(&mut self.started, true);
        let mut in_place = if started { self.turn(self.clauses.len(), env) } else { Some(0) };
        while let Some(place) = in_place.filter(|&place| place < self.clauses.len()) {
            if self.dependent {
                self.wheels.truncate(place);
                self.add_wheel(env)?;
            }
            let wheel = &mut self.wheels[place];
            in_place = match wheel.clause.len {
                0 if self.dependent => self.turn(place, env),
                0 => None,
                1 if started && !self.dependent => Some(place + 1),
                _ => {
                    wheel.index = 0;
                    wheel.clause.bind(0, env);
                    Some(place + 1)
                }
            };
        }
        Ok(in_place.is_some())
    }
}

struct Union<'a> {
    waiting: std::slice::Iter<'a, Space>,
    elements: &'a [(Element, Type)],
    /// The present member, with its own elements.
    member: Option<(Tuples<'a>, Vec<Element>)>,
    quota: Quota,
}

impl Union<'_> {
    fn advance(&mut self, env: &mut HostEnv<'_>) -> Result<bool> {
        loop {
            if let Some((tuples, own)) = &mut self.member
                && tuples.advance(env)?
            {
                for (own, &(element, ty)) in own.iter().zip(self.elements) {
                    let value = env.watched[own.0].clone();
                    let value = match ty {
                        Type::F64 => widened(value),
                        Type::I64 => as_integer(&value, ty)?,
                        _ => value,
                    };
                    env.bind(element, value);
                }
                return Ok(true);
            }
            self.member = None;
            let Some(next) = self.waiting.next() else { return Ok(false) };
            let own = next.elements();
            let mut quota = self.quota;
            env.watch(&own);
            self.member = Some((Tuples::open(next, env, &mut quota)?, own));
        }
    }
}
