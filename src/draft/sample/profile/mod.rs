//! What is kept of a file's rows. Its size depends on neither their number nor that of the names in them.

mod field;
mod patterns;
mod scalar;
mod sketch;
mod values;

pub(super) use field::{Field, List, Member, Object};
pub(super) use patterns::Pattern;
pub(super) use scalar::{DAY, Form, Scalar, read_formatted};
pub(super) use sketch::Spread;
pub(super) use values::{Kind, Values};

use super::COMMON;
use crate::comprehension::splitmix64;
use field::{Depth, Room};
use indexmap::IndexMap;
use sketch::Distinct;
use std::collections::BTreeMap;

/// The most columns, and parts of them, of one table.
pub(super) const MOST_FIELDS: usize = 4000;
/// Among so many of the first columns, pairs are tested for being a key.
const PAIRED_COLUMNS: usize = 4;
/// So many columns of times are compared with each other.
const COMPARED_TIMES: usize = 8;

/// A value of a file.
pub(super) enum Cell {
    None,
    /// Text whose type is what it spells.
    Bare(String),
    /// Text that the file marks as such.
    Quoted(String),
    List(Vec<Cell>),
    Object(Vec<(String, Cell)>),
}

/// A type in a file's schema.
#[derive(Clone, PartialEq)]
#[cfg_attr(not(feature = "arrow"), allow(dead_code))]
pub(super) enum Declared {
    Bool,
    Integer {
        bits: u8,
        is_signed: bool,
    },
    Float {
        bits: u8,
    },
    Decimal {
        digits: u8,
        places: u8,
    },
    Text,
    Uuid,
    Bytes,
    Date,
    Timestamp {
        places: u8,
        has_zone: bool,
    },
    Time {
        places: u8,
    },
    List(Box<Declared>),
    Record(Vec<(String, Declared)>),
    /// With the type of its values.
    Map(Box<Declared>),
}

pub(super) struct Table {
    pub name: String,
    pub rows: u64,
    members: IndexMap<String, Member>,
    /// The members of all rows, if those are objects.
    entries: u64,
    room: Room,
    /// By the places of two columns: their values together, and the seconds from the first to the second.
    pairs: BTreeMap<(usize, usize), Distinct>,
    gaps: BTreeMap<(usize, usize), Spread>,
}

impl Table {
    pub fn new(name: &str) -> Table {
        let (members, room, pairs, gaps) = Default::default();
        Table { name: name.to_owned(), rows: 0, members, entries: 0, room, pairs, gaps }
    }

    pub fn width(&self) -> usize {
        self.members.len()
    }

    /// A column without a name is named after its place, and a second one of a name gets a number.
    pub fn add_column(&mut self, name: &str) -> &mut Field {
        let name = if name.is_empty() { format!("column{}", self.width() + 1) } else { name.to_owned() };
        let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        let name = names.find(|name| !self.members.contains_key(name)).expect("there is no end to them");
        &mut self.members.entry(name).or_insert(Member::new(Field::new(&mut self.room), true)).field
    }

    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub fn add_declared_column(&mut self, name: &str, declared: &Declared) {
        let field = Field::declared(declared, &mut self.room, 0);
        *self.add_column(name) = field;
        self.room.fields -= 1;
    }

    pub fn add_row(&mut self, cells: impl Iterator<Item = Cell>) {
        self.room.row += 1;
        for (member, cell) in self.members.values_mut().zip(cells) {
            member.field.add(&cell, &mut self.room, Depth::default());
        }
        self.end_row();
    }

    pub fn add_object(&mut self, members: Vec<(String, Cell)>) {
        self.room.row += 1;
        self.entries += members.len() as u64;
        for member in &members {
            field::add_member(&mut self.members, MOST_FIELDS / 2, member, &mut self.room, Depth::default());
        }
        self.end_row();
        if self.rows.is_multiple_of(256) && std::mem::take(&mut self.room.is_tight) {
            let before: Vec<_> = self.members.keys().cloned().collect();
            self.room.fields = field::prune(&mut self.members, self.rows);
            let kept = self.members.keys().zip(&before).take_while(|(now, before)| now == before).count();
            self.pairs.retain(|&(_, second), _| second < kept);
            self.gaps.retain(|&(_, second), _| second < kept);
        }
    }

    fn end_row(&mut self) {
        self.rows += 1;
        let all =
            self.members.values().enumerate().filter_map(|(at, member)| Some((at, member.field.values.as_deref()?)));
        let is_here = |(_, values): &(usize, &Values)| values.seen.last == self.rows;
        let firsts: Vec<_> = all.clone().take_while(|&(at, _)| at < PAIRED_COLUMNS).filter(is_here).collect();
        for (a, b) in pairs_of(&firsts) {
            let pair = self.pairs.entry((a.0, b.0)).or_insert_with(|| Distinct::new(8192));
            if !pair.has_repeats {
                pair.add(splitmix64(splitmix64(a.1.last.0) ^ b.1.last.0));
            }
        }
        let times: Vec<_> =
            all.filter(|(_, values)| values.times.count > 0).take(COMPARED_TIMES).filter(is_here).collect();
        for (a, b) in pairs_of(&times) {
            if let (Some(first), Some(second)) = (a.1.last.1, b.1.last.1) {
                self.gaps.entry((a.0, b.0)).or_insert_with(|| Spread::new(2048)).add(second - first);
            }
        }
    }

    /// Those whose names may be copied. In a short file of objects, what every row has serves as a header.
    pub fn columns(&self) -> impl Iterator<Item = (&String, &Member)> {
        let is_header = |member: &Member| (2..COMMON).contains(&self.rows) && member.seen.rows == self.rows;
        self.members.iter().filter(move |(_, member)| member.is_named() || is_header(member))
    }

    /// The members of rows that are in no column.
    pub fn unnamed_entries(&self) -> u64 {
        self.entries - self.columns().map(|(_, member)| member.count).sum::<u64>()
    }

    fn places(&self, first: &str, second: &str) -> Option<(usize, usize)> {
        self.members.get_index_of(first).zip(self.members.get_index_of(second))
    }

    /// Whether no two rows agree in both columns.
    pub fn is_unique_pair(&self, first: &str, second: &str) -> bool {
        let pair = self.places(first, second).and_then(|(a, b)| self.pairs.get(&(a.min(b), a.max(b))));
        pair.is_some_and(|pair| !pair.has_repeats && pair.total == self.rows)
    }

    /// The seconds from a column to one that stands after it.
    pub fn gap(&self, first: &str, second: &str) -> Option<&Spread> {
        self.gaps.get(&self.places(first, second)?)
    }
}

fn pairs_of<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(|(at, first)| items[at + 1..].iter().map(move |second| (first, second)))
}
