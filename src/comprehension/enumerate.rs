//! Stepping through the tuples of a space.

use super::context::{Context, Room, deeper};
use super::orders::Ordered;
use super::sequence::{as_integer, widened};
use super::shape::{Clause, Element, Expression, Space};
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
        let (mut watched, mut room) = (Vec::new(), Room::WHOLE);
        let tuples = Tuples::open(space, &mut Context { host, watched: &mut watched }, &mut room)?;
        Ok(Enumerator { tuples, watched })
    }

    /// How many tuples are sure to come, as far as that is known on opening.
    pub fn least_len(&self) -> u64 {
        self.tuples.least_len()
    }

    /// Binds the space's elements to its next tuple, or gives false when there is none, after which it is not called again.
    /// Only the elements that change are bound, so the host must keep the others.
    #[inline]
    pub fn advance(&mut self, host: &mut dyn Host) -> Result<bool> {
        self.tuples.advance(&mut Context { host, watched: &mut self.watched })
    }
}

// A plain product is opened for every row of a tile, so it is the one that is not boxed.
#[allow(clippy::large_enum_variant)]
pub(super) enum Tuples<'a> {
    Product(Product<'a>),
    Union(Box<Union<'a>>),
    Filtered(Box<Tuples<'a>>, Expression),
    /// At most this many more.
    First(Box<Tuples<'a>>, u64),
    Ordered(Box<Ordered<'a>>),
}

impl<'a> Tuples<'a> {
    pub fn open(space: &'a Space, cx: &mut Context<'_>, room: &mut Room) -> Result<Tuples<'a>> {
        let mut boxed = |base| deeper(|| Tuples::open(base, cx, room).map(Box::new));
        Ok(match space {
            Space::Filter { base, predicate } => Tuples::Filtered(boxed(base)?, *predicate),
            Space::Ordered { base, order } if order.strategy == Strategy::Lex => {
                Tuples::First(boxed(base)?, order.count.unwrap_or(u64::MAX))
            }
            Space::Ordered { base, order } => {
                Tuples::Ordered(deeper(|| Ordered::open(base, order, cx, room).map(Box::new))?)
            }
            Space::Product { clauses, dependent } => Tuples::Product(Product::open(clauses, *dependent, cx, room)?),
            Space::Union { members, elements } => {
                Tuples::Union(Box::new(Union { waiting: members.iter(), elements, member: None, room: *room }))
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

    pub fn advance(&mut self, cx: &mut Context<'_>) -> Result<bool> {
        match self {
            Tuples::Product(product) => product.advance(cx),
            Tuples::Union(union) => deeper(|| union.advance(cx)),
            Tuples::Filtered(base, predicate) => deeper(|| {
                while base.advance(cx)? {
                    if cx.holds(*predicate)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }),
            Tuples::First(_, 0) => Ok(false),
            Tuples::First(base, left) => {
                *left -= 1;
                deeper(|| base.advance(cx))
            }
            Tuples::Ordered(ordered) => ordered.advance(cx),
        }
    }
}

/// An odometer. In a dependent product, each clause is opened anew for every tuple of those before it.
pub(super) struct Product<'a> {
    clauses: &'a [Clause],
    dependent: bool,
    started: bool,
    wheels: SmallVec<[Wheel<'a>; 2]>,
    room: Room,
}

struct Wheel<'a> {
    clause: Zipped<'a>,
    index: u64,
    /// What it leaves for the later ones.
    room: Room,
}

impl<'a> Product<'a> {
    fn open(clauses: &'a [Clause], dependent: bool, cx: &mut Context<'_>, room: &mut Room) -> Result<Product<'a>> {
        let mut product = Product { clauses, dependent, started: false, wheels: SmallVec::new(), room: *room };
        if !dependent {
            for _ in clauses {
                *room = product.add_wheel(cx)?;
            }
        }
        Ok(product)
    }

    /// Opens the next clause, and gives the room that is left.
    fn add_wheel(&mut self, cx: &mut Context<'_>) -> Result<Room> {
        let mut room = self.wheels.last().map_or(self.room, |wheel| wheel.room);
        let clause = Zipped::open(&self.clauses[self.wheels.len()], cx, &mut room)?;
        self.wheels.push(Wheel { clause, index: 0, room });
        Ok(room)
    }

    /// Turns the last of the first `count` wheels that is not at its end, and gives how many are then in place.
    #[inline]
    fn turn(&mut self, count: usize, cx: &mut Context<'_>) -> Option<usize> {
        let mut wheels = self.wheels[..count].iter_mut().enumerate();
        let (place, wheel) = wheels.rfind(|(_, wheel)| u128::from(wheel.index) + 1 < wheel.clause.len)?;
        wheel.index += 1;
        wheel.clause.bind(wheel.index, cx);
        Some(place + 1)
    }

    #[inline]
    fn advance(&mut self, cx: &mut Context<'_>) -> Result<bool> {
        let started = std::mem::replace(&mut self.started, true);
        let mut in_place = if started { self.turn(self.clauses.len(), cx) } else { Some(0) };
        while let Some(place) = in_place.filter(|&place| place < self.clauses.len()) {
            if self.dependent {
                self.wheels.truncate(place);
                self.add_wheel(cx)?;
            }
            let wheel = &mut self.wheels[place];
            in_place = match wheel.clause.len {
                0 if self.dependent => self.turn(place, cx),
                0 => None,
                1 if started && !self.dependent => Some(place + 1),
                _ => {
                    wheel.index = 0;
                    wheel.clause.bind(0, cx);
                    Some(place + 1)
                }
            };
        }
        Ok(in_place.is_some())
    }
}

pub(super) struct Union<'a> {
    waiting: std::slice::Iter<'a, Space>,
    elements: &'a [(Element, Type)],
    /// The present member, with its own elements.
    member: Option<(Tuples<'a>, Vec<Element>)>,
    room: Room,
}

impl Union<'_> {
    fn advance(&mut self, cx: &mut Context<'_>) -> Result<bool> {
        loop {
            if let Some((tuples, own)) = &mut self.member
                && tuples.advance(cx)?
            {
                for (own, &(element, ty)) in own.iter().zip(self.elements) {
                    let value = cx.watched[own.0].clone();
                    let value = match ty {
                        Type::F64 => widened(value),
                        Type::I64 => as_integer(&value, ty)?,
                        _ => value,
                    };
                    cx.bind(element, value);
                }
                return Ok(true);
            }
            self.member = None;
            let Some(next) = self.waiting.next() else { return Ok(false) };
            let (own, mut room) = (next.elements(), self.room);
            cx.watch(&own);
            self.member = Some((Tuples::open(next, cx, &mut room)?, own));
        }
    }
}
