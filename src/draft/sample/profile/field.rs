//! A summary of a column, or of a part of one: scalars, lists or objects.

use super::sketch::{RowCount, Spread};
use super::values::Values;
use super::{Cell, Declared, MOST_FIELDS};
use indexmap::IndexMap;

/// So many fields get large sketches, and the rest small ones.
const LARGE_FIELDS: usize = 100;
const MOST_DEPTH: usize = 12;
/// How many members of an object are followed at a time.
const MOST_MEMBERS: usize = 300;
const MOST_NAME_BYTES: usize = 200;
/// A rare member that so many rows have lacked makes way for others.
const STALE_ROWS: u64 = 200;

/// What all the fields of a table share.
#[derive(Default)]
pub(crate) struct Room {
    /// The row that is being read, from 1.
    pub row: u64,
    pub fields: usize,
    /// Whether a member found no room since the last pruning.
    pub is_tight: bool,
}

/// Where a value stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    levels: usize,
    /// In how many objects it is taken for the value of a map. Each doubles the work.
    maps: usize,
}

pub(crate) struct Field {
    capacity: usize,
    /// What the file's schema says, if it is a scalar.
    pub declared: Option<Declared>,
    /// The values that lie too deep, or for which there was no room.
    pub lost: u64,
    pub values: Option<Box<Values>>,
    pub list: Option<Box<List>>,
    pub object: Option<Box<Object>>,
}

pub(crate) struct List {
    pub lengths: Spread,
    pub total: u64,
    pub items: Field,
}

pub(crate) struct Member {
    pub field: Field,
    pub count: u64,
    pub seen: RowCount,
    /// Whether a header or a schema names it.
    pub is_declared: bool,
}

/// Objects are summed up both as records and as maps, since only the end shows which they are.
pub(crate) struct Object {
    pub members: IndexMap<String, Member>,
    pub sizes: Spread,
    pub entries: u64,
    pub keys: Values,
    /// The values of members while those were rare, and how many they are.
    pub others: Field,
    pub other_count: u64,
    pub is_declared_map: bool,
}

impl Member {
    pub(super) fn new(field: Field, is_declared: bool) -> Member {
        Member { field, count: 0, seen: RowCount::default(), is_declared }
    }

    /// Whether its name may be copied.
    pub fn is_named(&self) -> bool {
        self.is_declared || self.seen.is_common()
    }
}

impl Field {
    pub(super) fn new(room: &mut Room) -> Field {
        room.fields += 1;
        let capacity = if room.fields <= LARGE_FIELDS { 8192 } else { 512 };
        Field { capacity, declared: None, lost: 0, values: None, list: None, object: None }
    }

    pub(super) fn declared(declared: &Declared, room: &mut Room, levels: usize) -> Field {
        let mut field = Field::new(room);
        let mut part = |declared| Field::declared(declared, room, levels + 1);
        match declared {
            Declared::List(_) | Declared::Map(_) | Declared::Record(_) if levels == MOST_DEPTH => {}
            Declared::List(item) => field.list = Some(List::new(part(item))),
            Declared::Map(value) => {
                field.object = Some(Object { is_declared_map: true, ..Object::new(part(value)) }.into())
            }
            Declared::Record(members) => {
                let members = members.iter().map(|(name, ty)| (name.clone(), Member::new(part(ty), true))).collect();
                field.object = Some(Object { members, ..Object::new(Field::new(room)) }.into());
            }
            scalar => field.declared = Some(scalar.clone()),
        }
        field
    }

    pub(super) fn add(&mut self, cell: &Cell, room: &mut Room, depth: Depth) {
        let can_grow = depth.levels < MOST_DEPTH && room.fields < MOST_FIELDS;
        let below = Depth { levels: depth.levels + 1, ..depth };
        match cell {
            Cell::None => {}
            Cell::Bare(text) if text == "\\N" || text == "NULL" => {}
            Cell::Bare(text) | Cell::Quoted(text) => {
                let values = self.values.get_or_insert_with(|| Values::new(self.capacity).into());
                values.add(text, matches!(cell, Cell::Quoted(_)), room.row);
            }
            Cell::List(items) if can_grow || self.list.is_some() => {
                let list = self.list.get_or_insert_with(|| List::new(Field::new(room)));
                list.lengths.add(items.len() as f64);
                list.total += items.len() as u64;
                items.iter().for_each(|item| list.items.add(item, room, below));
            }
            Cell::Object(members) if can_grow || self.object.is_some() => {
                self.object.get_or_insert_with(|| Object::new(Field::new(room)).into()).add(members, room, below);
            }
            Cell::List(_) | Cell::Object(_) => self.lost += 1,
        }
    }

    /// How many of its values are scalars, lists and objects.
    pub fn counts(&self) -> (u64, u64, u64) {
        let scalars = self.values.as_ref().map_or(0, |values| values.count);
        let lists = self.list.as_ref().map_or(0, |list| list.lengths.count);
        (scalars, lists, self.object.as_ref().map_or(0, |object| object.sizes.count))
    }

    /// Its scalars, if they are the commonest kind.
    pub fn scalars(&self) -> Option<&Values> {
        let (scalars, lists, objects) = self.counts();
        self.values.as_deref().filter(|_| scalars >= lists.max(objects))
    }

    /// Forgets stale members, and gives the number of fields that are left.
    fn prune(&mut self, row: u64) -> usize {
        let items = self.list.as_mut().map_or(0, |list| list.items.prune(row));
        let parts = self.object.as_mut().map_or(0, |object| prune(&mut object.members, row) + object.others.prune(row));
        1 + items + parts
    }
}

pub(super) fn prune(members: &mut IndexMap<String, Member>, row: u64) -> usize {
    members.retain(|_, member| member.is_named() || member.seen.last + STALE_ROWS > row);
    members.values_mut().map(|member| member.field.prune(row)).sum()
}

/// Adds a value to its member if there is room for that, and tells whether the member is known to be common.
pub(super) fn add_member(
    members: &mut IndexMap<String, Member>,
    most: usize,
    (name, cell): &(String, Cell),
    room: &mut Room,
    depth: Depth,
) -> bool {
    if !members.contains_key(name) {
        if members.len() >= most || room.fields >= MOST_FIELDS || name.len() > MOST_NAME_BYTES {
            room.is_tight = true;
            return false;
        }
        members.insert(name.clone(), Member::new(Field::new(room), false));
    }
    let member = &mut members[name];
    member.count += 1;
    member.seen.add(room.row);
    member.field.add(cell, room, depth);
    member.is_named()
}

impl List {
    fn new(items: Field) -> Box<List> {
        Box::new(List { lengths: Spread::new(items.capacity), total: 0, items })
    }
}

impl Object {
    fn new(others: Field) -> Object {
        let (sizes, keys) = (Spread::new(others.capacity / 4), Values::new(others.capacity));
        Object { members: IndexMap::new(), sizes, entries: 0, keys, others, other_count: 0, is_declared_map: false }
    }

    fn add(&mut self, members: &[(String, Cell)], room: &mut Room, depth: Depth) {
        self.sizes.add(members.len() as f64);
        self.entries += members.len() as u64;
        for member in members {
            if self.is_declared_map || !add_member(&mut self.members, MOST_MEMBERS, member, room, depth) {
                self.keys.add(&member.0, true, room.row);
                if self.is_declared_map || depth.maps < 2 {
                    self.other_count += 1;
                    self.others.add(
                        &member.1,
                        room,
                        Depth { maps: depth.maps + usize::from(!self.is_declared_map), ..depth },
                    );
                }
            }
        }
    }

    pub fn named(&self) -> impl Iterator<Item = (&String, &Member)> {
        self.members.iter().filter(|(_, member)| member.is_named())
    }

    /// The entries whose names may not be copied.
    pub fn unnamed_entries(&self) -> u64 {
        self.entries - self.named().map(|(_, member)| member.count).sum::<u64>()
    }

    /// Whether its names are data: many are rare, or each object has a few out of many.
    pub fn is_map(&self) -> bool {
        let named = self.named().count() as u64;
        let is_sparse = named > 50 && self.entries * 10 < named * self.sizes.count;
        self.is_declared_map || self.unnamed_entries() * 2 > self.entries || is_sparse
    }
}
