//! Lists, records and maps. The items of a list or map are the rows of a table that is not written.

use super::axis::{Axis, about};
use super::body::{Body, Value};
use super::choice::{enclose, nullable};
use super::shape::counts;
use super::texts::{patterns, regex};
use crate::draft::sample::profile::{Field, Form, Kind, List, Object};
use crate::draft::text;

impl Body<'_, '_> {
    /// `all` is the number of places where it could have had a value.
    pub(super) fn field(&mut self, name: &str, field: &Field, all: u64) -> Value {
        let (scalars, lists, objects) = field.counts();
        let count = scalars.max(lists).max(objects);
        let others = scalars + lists + objects - count;
        if others > 0 {
            self.warn(
                name,
                format!("mixes scalars, lists or objects: {others} values of the rarer kinds are left out"),
            );
        }
        if field.lost > 0 {
            self.warn(name, "is nested too deep, or the table has too many parts: it is left empty".to_owned());
        }
        let (all, none) = (all.max(count + others) - others, all.saturating_sub(count + others));
        let value = match (field.scalars(), &field.list, &field.object) {
            (Some(values), ..) => return self.scalar(name, field, values, all),
            (_, Some(list), _) if lists >= objects => self.list(name, list),
            (.., Some(object)) if object.is_map() => self.map(name, object),
            (.., Some(object)) => self.record(name, object),
            _ => return self.empty(field),
        };
        Value { ty: None, text: nullable(value, none, all), is_unique: false }
    }

    fn list(&mut self, name: &str, list: &List) -> String {
        let (count, most) = counts(list.lengths.sorted(), 0.0, self.most_items);
        let mut items = self.items(name, most);
        let value = items.field(name, &list.items, list.total);
        let item = items.hidden_value("item", value);
        format!("list_of({}.{item})", items.close(&count))
    }

    fn map(&mut self, name: &str, object: &Object) -> String {
        let keys = &object.keys;
        let mut common: Vec<_> = object.named().map(|(key, member)| (&**key, member.count)).collect();
        if object.is_declared_map {
            common = keys.frequent.common();
        }
        let is_listed =
            common.iter().map(|(_, count)| count).sum::<u64>() * 10 >= object.entries * 9 && !common.is_empty();
        let is_listed = is_listed && common.iter().all(|(key, _)| !key.contains('@'));
        let pattern = patterns(keys).0.swap_remove(0).0;
        let choices = match () {
            () if is_listed => common.len() as u64,
            () if keys.form().is_some() || keys.kind().0 == Kind::Time => {
                1000.max(keys.distinct.estimate().min(10_000))
            }
            () => about((pattern.texts * 0.9).min(keys.distinct.estimate().max(1000) as f64) as u64).max(1),
        };
        let (count, most) = counts(object.sizes.sorted(), 0.0, self.most_items.min(choices));
        let (place, label) = (format!("permute(index, {})", text::count(choices)), self.label(name));
        let key = match keys.form() {
            _ if is_listed => {
                format!("{}[{place}]", enclose("[", common.iter().map(|(key, _)| text::string(key)).collect(), "]"))
            }
            Some(Form::Email) => format!("person({place}, {label}).email"),
            Some(_) => format!("hashed_uuid(draw({place}, {label}))"),
            None if keys.kind().0 == Kind::Time => {
                let start = Axis::Date.round(keys.times.min.min(2e11), f64::INFINITY, false);
                format!("{} + {place}", Axis::Date.literal(start))
            }
            None => format!("unique_match({place}, {})", regex(&pattern)),
        };
        let mut items = self.items(name, most);
        let key = items.hidden("key", key);
        let value = items.field(name, &object.others, object.other_count);
        let value = items.hidden_value("value", value);
        let table = items.close(&count);
        format!("map_of({table}.{key}, {table}.{value})")
    }

    fn record(&mut self, name: &str, object: &Object) -> String {
        if object.unnamed_entries() > 0 {
            self.warn(name, super::rare_members(object.unnamed_entries()));
        }
        let outer = std::mem::replace(&mut self.owner, name.to_owned());
        // The items of a list have its name already.
        let depth = self.path.len();
        if depth > self.outer_path || self.path.last().is_none_or(|last| last != name) {
            self.path.push(name.to_owned());
        }
        let mut parts = Vec::new();
        for (own, member) in object.named() {
            let value = self.field(own, &member.field, object.sizes.count);
            let wire = self.hidden_value(&format!("{}_{own}", self.path[self.outer_path..].join("_")), value);
            parts.push(format!("{}: {wire}", text::name(if own.is_empty() { "unnamed" } else { own })));
        }
        self.path.truncate(depth);
        self.owner = outer;
        if parts.is_empty() { "json_object()".to_owned() } else { enclose("record(", parts, ")") }
    }
}
