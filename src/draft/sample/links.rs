//! Keys between tables: columns whose values are those of another's unique column.

use super::names;
use super::profile::{Field, Kind, Table, Values};
use foldhash::{HashMap, HashSet};

/// A unique column without gaps, of integers or text.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub table: usize,
    pub column: &'a str,
    pub values: &'a Values,
}

/// What makes a table the child of another.
pub(super) struct Family<'a> {
    pub parent: usize,
    /// The column that holds the parent's key.
    pub column: &'a str,
    pub values: &'a Values,
    /// A key of another table that the children of one parent never share, as in a join table.
    pub partner: Option<(&'a str, Key<'a>)>,
}

/// Columns are told apart by the address of their summary.
#[derive(Default)]
pub(super) struct Links<'a> {
    targets: HashMap<*const Values, Key<'a>>,
    referenced: HashSet<*const Values>,
    /// For each table.
    pub families: Vec<Option<Family<'a>>>,
}

impl<'a> Links<'a> {
    pub fn target(&self, values: &Values) -> Option<Key<'a>> {
        self.targets.get(&std::ptr::from_ref(values)).copied()
    }

    pub fn is_referenced(&self, values: &Values) -> bool {
        self.referenced.contains(&std::ptr::from_ref(values))
    }

    fn add(&mut self, values: &Values, key: Key<'a>) {
        self.targets.insert(values, key);
        self.referenced.insert(key.values);
    }
}

fn scalar_columns(table: &Table) -> impl Iterator<Item = (&str, &Values)> {
    table.columns().filter_map(|(name, member)| Some((&**name, member.field.scalars()?)))
}

fn is_full(table: &Table, values: &Values) -> bool {
    values.distinct.total == table.rows
}

fn can_be_key(values: &Values) -> bool {
    values.is_integer() || values.kind().0 == Kind::Text
}

/// The scalars in a field, each with the name nearest to it.
fn gather<'a>(name: &'a str, field: &'a Field, found: &mut Vec<(&'a str, &'a Values)>) {
    found.extend(field.scalars().map(|values| (name, values)));
    if let Some(list) = &field.list {
        gather(name, &list.items, found);
    }
    for (own, member) in field.object.iter().flat_map(|object| object.named()) {
        // In `"customer": {"id": 7}`, the outer name tells more.
        gather(if own == "id" { name } else { own }, &member.field, found);
    }
}

pub(super) fn find(tables: &[Table]) -> Links<'_> {
    let mut keys = Vec::new();
    for (place, table) in tables.iter().enumerate() {
        let unique = scalar_columns(table).filter(|(_, values)| values.all_differ() && is_full(table, values));
        keys.extend(unique.filter(|(_, values)| can_be_key(values)).map(|(column, values)| Key {
            table: place,
            column,
            values,
        }));
    }
    let mut links = Links::default();
    for (place, table) in tables.iter().enumerate() {
        let mut columns = Vec::new();
        table.columns().for_each(|(name, member)| gather(name, &member.field, &mut columns));
        for (column, values) in columns {
            let is_key = keys.iter().any(|key| std::ptr::eq(key.values, values));
            // A key refers only to one that refers to none so far, so that there is no circle.
            let is_open = |key: &&Key<'_>| !is_key || key.table != place && links.target(key.values).is_none();
            let own = Key { table: place, column, values };
            let scored =
                keys.iter().filter(is_open).filter_map(|key| Some((evidence(tables, own, is_key, *key)?, *key)));
            let best =
                scored.min_by_key(|&(score, key)| (!score, links.target(key.values).is_some(), tables[key.table].rows));
            if let Some((_, key)) = best {
                links.add(values, key);
            }
        }
    }
    links.families = (0..tables.len()).map(|place| family(tables, place, &links)).collect();
    links
}

/// How sure it is that the column refers to the key, if it may at all.
fn evidence(tables: &[Table], own: Key<'_>, is_key: bool, key: Key<'_>) -> Option<u8> {
    let (table, parent, values) = (&tables[own.table], &tables[key.table], own.values);
    let is_named = own.table != key.table && names::refers_to(own.column, &parent.name);
    let has_same_name = names::words(own.column) == names::words(key.column) && names::words(key.column) != ["id"];
    // Of two keys, the one in the larger table, or else the earlier, is the original.
    let is_original = names::refers_to(own.column, &table.name) && names::is_key(own.column)
        || (table.rows, key.table) > (parent.rows, own.table);
    if is_key && (table.rows > parent.rows || is_original && !is_named) {
        return None;
    }
    let (numbers, all) = (&values.numbers, &key.values.numbers);
    let score = match values.kind().0 {
        kind if kind != key.values.kind().0 => return None,
        _ if is_named && (names::is_key(own.column) || !own.column.ends_with('s')) => 4,
        _ if has_same_name && names::is_key(own.column) => 3,
        Kind::Text if values.distinct.estimate() > 1 => 2,
        // Small integers lie within any run of keys, so it takes more to show it.
        _ if is_key || !names::is_key(own.column) && own.table != key.table => return None,
        Kind::Number if own.table == key.table => {
            let hints = ["parent", "manager", "boss", "supervisor", "reports", "reply", "referrer", "referred"];
            let is_hinted = names::words(own.column).iter().any(|word| hints.contains(&&**word));
            is_hinted.then_some(2)?
        }
        Kind::Number if values.distinct.estimate() >= 10 && numbers.max - numbers.min >= 0.9 * (all.max - all.min) => 1,
        _ => return None,
    };
    let holds = match values.distinct.within(&key.values.distinct) {
        // The key is so large that its sample has none of these few values.
        (0, _) => score > 2 && all.min <= numbers.min && numbers.max <= all.max,
        (compared, found) => found * 100 >= compared * if score > 2 { 80 } else { 98 },
    };
    holds.then_some(score)
}

/// A child has no row numbers, so nothing may refer to it.
fn family<'a>(tables: &'a [Table], place: usize, links: &Links<'a>) -> Option<Family<'a>> {
    let table = &tables[place];
    let columns: Vec<_> = scalar_columns(table).collect();
    let needs_numbers =
        |values: &Values| links.is_referenced(values) || values.all_differ() && links.target(values).is_some();
    if columns.iter().any(|(_, values)| needs_numbers(values)) || table.columns().any(|(name, _)| name == "index") {
        return None;
    }
    let has_own_key = columns.iter().any(|(name, values)| names::is_key(name) && values.all_differ());
    let full = columns.iter().filter(|(_, values)| is_full(table, values));
    let linked: Vec<_> = full.filter_map(|&(name, values)| Some((name, values, links.target(values)?))).collect();
    let with_partner = |&(column, values, key): &(&'a str, &'a Values, Key<'a>)| {
        let partner = linked.iter().find(|(other, ..)| table.is_unique_pair(column, other));
        Family { parent: key.table, column, values, partner: partner.map(|&(other, _, key)| (other, key)) }
    };
    let grouped = linked.iter().find(|(_, values, _)| values.distinct.is_grouped && values.distinct.estimate() > 1);
    let joined = || linked.iter().map(with_partner).find(|family| family.partner.is_some() && !has_own_key);
    grouped.map(with_partner).or_else(joined)
}
