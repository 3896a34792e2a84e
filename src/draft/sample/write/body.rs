//! The body of one table, as it is being written.

use super::choice::nullable;
use super::{Draft, Names, axis::figure};
use crate::diagnostics::quoted;
use crate::draft::sample::links::Family;
use crate::draft::sample::names;
use crate::draft::sample::profile::{Declared, Field, Kind, Table, Values};
use crate::draft::text::{self, Line, TableText};

/// The most items that the lists within each other may give one row.
const MOST_ITEMS: u64 = 100_000;

pub(super) struct Value {
    pub ty: Option<String>,
    pub text: String,
    pub is_unique: bool,
}

/// A column of scalars, or such a part of one.
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub values: &'a Values,
    pub declared: Option<&'a Declared>,
    /// Whether its values all differ, and each has a row of its own.
    pub may_be_unique: bool,
    /// Whether its name or its use says that they must.
    pub is_key: bool,
    /// What is decided along with its value.
    pub ty: Option<String>,
    pub is_unique: bool,
}

/// A column of times that later ones may follow.
pub(super) struct EarlierTime<'a> {
    pub values: &'a Values,
    pub is_date: bool,
}

pub(super) struct Body<'a, 'd> {
    pub draft: &'d mut Draft<'a>,
    /// Of the sample's table.
    pub place: usize,
    /// As it is written.
    name: String,
    /// Of the table whose list or map this one gives the items of.
    gatherer: Option<String>,
    pub lines: Vec<Line>,
    wires: Names,
    /// The records and lists around the value, of which the first `outer_path` lie outside this table.
    pub path: Vec<String>,
    pub outer_path: usize,
    /// The nearest of those, or else the table.
    pub owner: String,
    pub most_items: u64,
    /// Each with its name in the sample and in the program.
    pub times: Vec<(&'a str, String, EarlierTime<'a>)>,
}

impl<'a, 'd> Body<'a, 'd> {
    pub fn new(draft: &'d mut Draft<'a>, place: usize) -> Body<'a, 'd> {
        let (table, name) = (&draft.tables[place], draft.name_of(place));
        let (wires, owner) = (Names::of(table.columns().map(|(name, _)| name)), table.name.clone());
        let (lines, path, times) = Default::default();
        Body {
            draft,
            place,
            name,
            gatherer: None,
            lines,
            wires,
            path,
            outer_path: 0,
            owner,
            most_items: MOST_ITEMS,
            times,
        }
    }

    /// A table for up to `most` items.
    pub fn items(&mut self, name: &str, most: u64) -> Body<'a, '_> {
        let own = self.draft.table_names.hidden(&format!("{}_{name}", self.name));
        let mut path = self.path.clone();
        path.extend((path.last().is_none_or(|last| last != name)).then(|| name.to_owned()));
        let (gatherer, most_items) = (Some(self.name.clone()), (self.most_items / most.max(1)).max(1));
        let (outer_path, owner) = (path.len(), name.to_owned());
        Body {
            name: own,
            gatherer,
            wires: Names::default(),
            outer_path,
            path,
            owner,
            most_items,
            ..Body::new(self.draft, self.place)
        }
    }

    /// Ends a table of items, and gives its name.
    pub fn close(self, count: &str) -> String {
        let header = format!("{} per {} rows {count}", self.name, self.gatherer.unwrap_or_default());
        self.draft.item_tables.push(TableText { comments: Vec::new(), header, lines: self.lines });
        self.name
    }

    pub fn table(&self) -> &'a Table {
        &self.draft.tables[self.place]
    }

    pub fn family(&self) -> Option<&'a Family<'a>> {
        self.draft.links.families[self.place].as_ref()
    }

    pub fn is_top_level(&self) -> bool {
        self.path.is_empty()
    }

    pub fn is_first(&self, name: &str) -> bool {
        self.is_top_level() && self.table().columns().next().is_some_and(|(first, _)| first == name)
    }

    /// Whether no column hides the extern.
    pub fn sees_scale(&self) -> bool {
        self.gatherer.is_some() || self.table().columns().all(|(name, _)| name != "scale")
    }

    /// The number of rows, if `cycle` counts them.
    pub fn rows(&self) -> Option<String> {
        (self.gatherer.is_none() && self.family().is_none()).then(|| format!("rows({})", self.name))
    }

    /// A number that differs in each row.
    pub fn row(&self) -> &'static str {
        if self.rows().is_some() { "cycle" } else { "row_number()" }
    }

    /// A label that no other column has.
    pub fn label(&self, name: &str) -> String {
        let parts = [&self.table().name].into_iter().chain(&self.path).map(String::as_str).chain([name]);
        text::string(parts.collect::<Vec<_>>().join(".").trim_end_matches('.'))
    }

    /// The same person for `billing_first_name` and `billing_email`, and another for `shipping_email`.
    pub fn person(&self, name: &str) -> String {
        const PARTS: [&str; 16] = [
            "first",
            "last",
            "given",
            "family",
            "full",
            "name",
            "firstname",
            "lastname",
            "fullname",
            "surname",
            "forename",
            "e",
            "mail",
            "email",
            "address",
            "addr",
        ];
        let role: Vec<_> = names::words(name).into_iter().filter(|word| !PARTS.contains(&&**word)).collect();
        let label = self.label(&role.join("_"));
        if self.gatherer.is_some() {
            format!("person(below(draw(cycle, {label}), 1M), {label})")
        } else {
            format!("person({}, {label})", self.row())
        }
    }

    pub fn warn(&mut self, name: &str, what: String) {
        let outer = self.path.iter().map(String::as_str).filter(|&part| part != name);
        let path: Vec<_> = [&*self.table().name].into_iter().chain(outer).chain([name]).collect();
        self.draft.warnings.push(format!("{} {what}", quoted(&path.join("."))));
    }

    pub fn bind(&mut self, name: &str, value: Value) {
        let target = value.ty.map_or_else(|| name.to_owned(), |ty| format!("{name}: {ty}"));
        self.lines.push(Line::Binding(target, value.text));
    }

    /// Binds a name that is no column.
    pub fn hidden_value(&mut self, name: &str, value: Value) -> String {
        let name = self.wires.hidden(name);
        self.bind(&name, value);
        name
    }

    pub fn hidden(&mut self, name: &str, text: String) -> String {
        self.hidden_value(name, Value { ty: None, text, is_unique: false })
    }

    /// A column that never has a value.
    pub fn empty(&self, field: &Field) -> Value {
        let (plain, ty) = match field.declared {
            Some(Declared::Bool) => ("bool", None),
            Some(Declared::Integer { bits, is_signed }) => {
                ("i64", Some(format!("{}{bits}", if is_signed { 'i' } else { 'u' })))
            }
            Some(Declared::Float { bits }) => ("f64", Some(format!("f{bits}"))),
            Some(Declared::Decimal { digits, places }) => {
                ("f64", Some(format!("decimal({}, {})", digits.min(38), places.min(9))))
            }
            Some(Declared::Uuid) => ("str", Some("uuid".to_owned())),
            Some(Declared::Bytes) => ("bytes", None),
            Some(Declared::Date) => ("date", None),
            Some(Declared::Timestamp { places, has_zone }) => {
                ("timestamp", Some(format!("{}timestamp({places})", if has_zone { "" } else { "local_" })))
            }
            Some(Declared::Time { places }) => ("duration", Some(format!("time({places})"))),
            _ => ("str", None),
        };
        Value { ty: ty.filter(|ty| ty != plain), text: format!("null as {plain}"), is_unique: false }
    }

    pub fn scalar(&mut self, name: &str, field: &Field, values: &Values, all: u64) -> Value {
        let declared = field.declared.as_ref();
        let (kind, count) = match declared {
            Some(Declared::Integer { .. } | Declared::Float { .. } | Declared::Decimal { .. }) => {
                (Kind::Number, values.numbers.count)
            }
            Some(Declared::Bytes | Declared::Uuid) => (Kind::Text, values.count),
            _ => values.kind(),
        };
        if count == 0 {
            return self.empty(field);
        }
        let strays = (values.count - values.missing).saturating_sub(count);
        if strays > 0 {
            self.warn(name, format!("is drafted without the {strays} of its values that are of another type"));
        }
        let may_be_unique = self.gatherer.is_none() && values.all_differ();
        let is_key = self.draft.links.is_referenced(values)
            || names::is_key(name)
            || self.is_first(name) && values.numbers.is_rising();
        let mut column = Column { name, values, declared, may_be_unique, is_key, ty: None, is_unique: false };
        if let Some(key) = self.draft.links.target(values) {
            let text = self.reference(&mut column, key, all);
            return Value { ty: None, text, is_unique: column.is_unique };
        }
        let text = match kind {
            _ if declared == Some(&Declared::Bytes) => {
                let lengths = values.lengths.sorted();
                let length = lengths.get(lengths.len() / 2).map_or(0, |digits| *digits as u64 / 2);
                // Eight bytes of a draw differ in every row.
                column.is_unique = may_be_unique && is_key;
                format!("bytes_from_hash(draw(), {})", length.clamp(if column.is_unique { 8 } else { 0 }, 65_536))
            }
            Kind::Bool => match values.bools {
                [0, _] => "true".to_owned(),
                [_, 0] => "false".to_owned(),
                [_, trues] => format!(
                    "flip(draw(), {})",
                    figure(trues as f64 / count as f64, if trues * 10 > count * 9 { 3 } else { 2 })
                ),
            },
            Kind::Number => self.number(&mut column),
            Kind::Time => self.time(&mut column),
            Kind::Formatted => self.formatted_time(&mut column),
            Kind::Clock => self.clock(&mut column),
            Kind::Text => self.text(&mut column),
        };
        let stays_text = declared == Some(&Declared::Text) && kind != Kind::Clock
            || values.quoted * 2 > values.count && matches!(kind, Kind::Number | Kind::Bool);
        let ty = match kind {
            _ if declared == Some(&Declared::Uuid) => Some("uuid".to_owned()),
            Kind::Text | Kind::Formatted => None,
            _ if stays_text => Some("str".to_owned()),
            _ => column.ty,
        };
        Value {
            ty,
            text: nullable(text, (all - strays).saturating_sub(count), all - strays),
            is_unique: column.is_unique,
        }
    }
}
