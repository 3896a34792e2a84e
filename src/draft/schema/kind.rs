//! The types of SQL, by the values that they take.

use super::limits::Limits;
use crate::run::Dialect;
use crate::text::{day_units, write_date, write_timestamp};
use crate::value::Type;
use sqlparser::ast::{DataType, EnumMember};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// With the type that holds it.
    Integer(&'static str),
    /// With its digits and places, if it has any limit.
    Decimal(Option<(u8, u8)>),
    Float(&'static str),
    Bool,
    /// With its length, and whether that is fixed.
    Text(Option<u32>, bool),
    /// Text of a form that its limits give.
    Formatted,
    Uuid,
    Json,
    Bytes(Option<u32>),
    Date,
    Timestamp {
        places: u8,
        is_local: bool,
    },
    Time(u8),
    Array(Box<Kind>),
    /// With its name.
    Unknown(String),
}

const DAY: i128 = day_units(0) as i128;

/// What a type allows, and whether the database numbers its values. The type is known by its spelling, which has far
/// fewer forms than `DataType` has variants.
pub(super) fn kind_of(ty: &DataType, dialect: Dialect) -> (Kind, Limits, bool) {
    let labels = match ty {
        DataType::Set(labels) => Some(labels.clone()),
        DataType::Enum(members, _) => {
            let label = |(EnumMember::Name(name) | EnumMember::NamedValue(name, _)): &EnumMember| name.clone();
            Some(members.iter().map(label).collect())
        }
        _ => None,
    };
    if labels.is_some() {
        return (Kind::Text(None, false), Limits { values: labels, ..Limits::default() }, false);
    }
    let spelt = ty.to_string().to_ascii_lowercase().replace(['"', '`'], "");
    let (before, rest) = spelt.split_once('(').unwrap_or((&spelt, ""));
    let (inside, after) = rest.split_once(')').unwrap_or((rest, ""));
    let numbers: Vec<u32> =
        inside.split(',').map_while(|number| number.split_whitespace().next()?.parse().ok()).collect();
    let words = format!("{}{after}", before.rsplit('.').next().unwrap_or(before));
    let first = words.split_whitespace().next().unwrap_or("");
    let (kind, limits) =
        named(first, &words, &numbers, dialect).unwrap_or((Kind::Unknown(spelt.clone()), Limits::default()));
    (kind, limits, first.contains("serial"))
}

fn named(first: &str, words: &str, numbers: &[u32], dialect: Dialect) -> Option<(Kind, Limits)> {
    let (length, is_unsigned) = (numbers.first().copied(), words.contains("unsigned") || words.contains("zerofill"));
    let integer = |bits: u32| {
        let bits = if dialect == Dialect::Sqlite { 64 } else { bits };
        let is_unsigned = is_unsigned && dialect != Dialect::Sqlite;
        let types = if is_unsigned { ["u8", "u16", "u32", "u64"] } else { ["i8", "i16", "i32", "i64"] };
        let range = if is_unsigned { (0, (1 << bits) - 1) } else { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) };
        Some((Kind::Integer(types[bits.next_power_of_two().ilog2() as usize - 3]), Limits::within(range)))
    };
    let formatted =
        |pattern: &str| Some((Kind::Formatted, Limits { pattern: Some(pattern.into()), ..Limits::default() }));
    let places = length.unwrap_or(if dialect == Dialect::Postgres { 6 } else { 0 }).min(6) as u8 / 3 * 3;
    let kind = match first {
        "bool" | "boolean" => Kind::Bool,
        "tinyint" if length == Some(1) => Kind::Bool,
        "bit" | "varbit" if dialect == Dialect::Postgres => {
            return formatted(&format!("[01]{{{}}}", length.unwrap_or(1)));
        }
        "bit" if length.is_none_or(|bits| bits <= 1) => Kind::Bool,
        "bit" => return Some((Kind::Integer("u64"), Limits::within((0, (1 << length?.min(62)) - 1)))),
        "tinyint" => return integer(8),
        "smallint" | "int2" | "smallserial" | "serial2" => return integer(16),
        "mediumint" => return integer(24),
        "int" | "integer" | "int4" | "serial" | "serial4" => return integer(32),
        "bigint" | "int8" | "bigserial" | "serial8" | "unsigned" => return integer(64),
        "oid" => return Some((Kind::Integer("u32"), Limits::within((0, u32::MAX.into())))),
        "year" => return Some((Kind::Integer("i16"), Limits::within((1901, 2155)))),
        "money" => Kind::Decimal(Some((17, 2))),
        "numeric" | "decimal" | "dec" | "number" => match *numbers {
            [] if dialect == Dialect::MySql => Kind::Decimal(Some((10, 0))),
            [] => Kind::Decimal(None),
            [digits @ 1..=u32::MAX] => Kind::Decimal(Some((digits.min(38) as u8, 0))),
            [digits @ 1..=u32::MAX, scale] if scale <= digits => {
                Kind::Decimal(Some((((digits - scale).min(29) + scale.min(9)) as u8, scale.min(9) as u8)))
            }
            _ => return None,
        },
        "real" | "float4" if dialect == Dialect::Postgres => Kind::Float("f32"),
        "float" if dialect == Dialect::MySql || length.is_some_and(|bits| bits < 25) => Kind::Float("f32"),
        "real" | "float" | "float4" | "float8" | "double" => Kind::Float("f64"),
        "char" | "character" | "nchar" | "bpchar" | "national" | "native" if !words.contains("var") => {
            Kind::Text(length.or((dialect != Dialect::Sqlite && first != "bpchar").then_some(1)), true)
        }
        "char" | "character" | "nchar" | "national" | "varchar" | "nvarchar" | "varchar2" | "varying" | "string" => {
            Kind::Text(length, false)
        }
        "name" => Kind::Text(Some(63), false),
        "tinytext" => Kind::Text(Some(255), false),
        "" | "text" | "mediumtext" | "longtext" | "clob" | "citext" | "any" => Kind::Text(None, false),
        "uuid" | "uniqueidentifier" | "guid" => Kind::Uuid,
        "json" | "jsonb" => Kind::Json,
        "binary" => Kind::Bytes(length.or(Some(1))),
        "bytea" | "blob" | "tinyblob" | "mediumblob" | "longblob" | "varbinary" => Kind::Bytes(length),
        "date" => Kind::Date,
        "datetime" | "timestamp" | "timestamptz" => {
            let has_zone = first == "timestamptz" || words.contains("with time zone");
            Kind::Timestamp { places, is_local: !has_zone && (first != "timestamp" || dialect != Dialect::MySql) }
        }
        "time" | "timetz" => Kind::Time(places),
        "interval" => return formatted("[1-9][0-9]{0,2} days"),
        "inet" | "inet4" => return formatted(r"10(\.[1-9][0-9]?){3}"),
        "inet6" => return formatted("2001:db8:(:[1-9a-f][0-9a-f]{3}){2}"),
        "cidr" => return formatted(r"10(\.[1-9][0-9]?){2}\.0/24"),
        "macaddr" | "macaddr8" => return formatted("02(:[0-9a-f]{2}){5}"),
        "xml" => return formatted("<note>[a-z]{4,9}</note>"),
        "tsvector" | "tsquery" | "ltree" => return formatted("[a-z]{4,9}"),
        "hstore" => return formatted("[a-z]{4}=>[a-z]{6}"),
        "point" if dialect == Dialect::Postgres => return formatted(r"\([1-8]?[0-9],[1-8]?[0-9]\)"),
        "int4range" | "int8range" | "numrange" => return formatted(r"\[[0-9],[1-9][0-9]\)"),
        "daterange" | "tsrange" | "tstzrange" => return formatted(r"\[2023-0[1-9]-1[0-9],2024-0[1-9]-1[0-9]\)"),
        "vector" if dialect == Dialect::Postgres => {
            return formatted(&format!(r"\[0\.[1-9](,0\.[0-9]){{{}}}\]", length.unwrap_or(3).clamp(1, 16_000) - 1));
        }
        // SQLite takes any name, and goes by its letters.
        _ if dialect == Dialect::Sqlite && words.contains("int") => return integer(64),
        _ if dialect == Dialect::Sqlite => Kind::Text(None, false),
        _ => return None,
    };
    let mut limits = kind.limits();
    if let (Kind::Timestamp { is_local: false, .. }, Dialect::MySql) = (&kind, dialect) {
        limits.restrict(&[(DAY, i128::from(i32::MAX) - DAY)]);
    } else if let (Kind::Float(_), &[digits, scale]) = (&kind, numbers) {
        let most = 10i128.pow(digits.saturating_sub(scale).min(12) + 2) - 100;
        limits.restrict(&[(-most, most)]);
    }
    if is_unsigned {
        limits.restrict(&[(0, i128::MAX)]);
    }
    Some((kind, limits))
}

impl Kind {
    /// What any value of it must meet.
    pub fn limits(&self) -> Limits {
        match *self {
            Kind::Decimal(Some((digits, scale))) => {
                let most = 10i128.pow((digits.min(18) - scale + self.places()).into()) - 1;
                Limits::within((-most, most))
            }
            Kind::Decimal(None) | Kind::Float(_) => Limits::within((-10i128.pow(14), 10i128.pow(14))),
            // The years 1000 to 9000, which every database takes, with room to add to them.
            Kind::Date => Limits::within((-354_285, 2_567_655)),
            Kind::Timestamp { .. } => Limits::within((-354_285 * DAY, 2_567_655 * DAY)),
            Kind::Time(_) => Limits::within((0, DAY - 1)),
            Kind::Text(Some(length), _) | Kind::Bytes(Some(length)) => {
                Limits { lengths: (0, length), ..Limits::default() }
            }
            _ => Limits::default(),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Kind::Integer(_) | Kind::Decimal(_) | Kind::Float(_))
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Kind::Date | Kind::Timestamp { .. })
    }

    /// Whether its values are counted in units: the last of its `places`, days, or seconds.
    pub fn is_counted(&self) -> bool {
        self.is_number() || self.is_time() || matches!(self, Kind::Time(_))
    }

    /// The places that its numbers are drafted with.
    pub fn places(&self) -> u8 {
        match *self {
            Kind::Decimal(Some((_, scale))) => scale.min(4),
            Kind::Decimal(None) | Kind::Float(_) => 2,
            _ => 0,
        }
    }

    /// Whether the two count in the same units.
    pub fn counts_like(&self, other: &Kind) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.places() == other.places()
    }

    /// The units of a constant, rounded down, and whether that is exact.
    pub fn units(&self, text: &str) -> Option<(i128, bool)> {
        let divided = |n: i128, unit: i128| (n.div_euclid(unit), n.rem_euclid(unit) == 0);
        if self.is_number() {
            let text =
                if text.contains(['e', 'E']) { text.parse::<f64>().ok()?.to_string() } else { text.trim().to_owned() };
            let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
            let finest: i128 = format!("{whole}{:0<12.12}", fraction).parse().ok()?;
            return Some(divided(finest, 10i128.pow((12 - self.places()).into())));
        }
        let text = if let Kind::Time(_) = self { format!("1970-01-01 {text}") } else { text.to_owned() };
        let microseconds = Type::timestamp(6).read_time(&text).ok()?.bits() as i64;
        Some(divided(microseconds.into(), if *self == Kind::Date { DAY * 1_000_000 } else { 1_000_000 }))
    }

    /// So many units as a program writes them.
    pub fn literal(&self, units: i128) -> String {
        let (mut text, unit) = (String::new(), 10i128.pow(self.places().into()));
        let fixed = || {
            let (sign, width) = (if units < 0 { "-" } else { "" }, usize::from(self.places()));
            format!("{sign}{}.{:0width$}", units.abs() / unit, units.abs() % unit)
        };
        match self {
            Kind::Float(_) => fixed(),
            Kind::Decimal(_) if unit > 1 => format!("decimal(\"{}\")", fixed()),
            Kind::Date => {
                write_date(&mut text, units as i64);
                format!("date(\"{text}\")")
            }
            Kind::Timestamp { .. } => {
                write_timestamp(&mut text, units as i64 * 1000, 3);
                format!("timestamp(\"{}\")", text[..if units % DAY == 0 { 10 } else { 19 }].replace('T', " "))
            }
            Kind::Time(_) if units % 3600 == 0 => format!("{}h", units / 3600),
            Kind::Time(_) => format!("{units}s"),
            _ => units.to_string(),
        }
    }

    /// The type that its binding declares, if it needs one.
    pub fn declared(&self) -> Option<String> {
        Some(match self {
            Kind::Integer(ty) | Kind::Float(ty) => (*ty).to_owned(),
            Kind::Decimal(Some((digits, scale))) => format!("decimal({digits}, {scale})"),
            Kind::Text(Some(length @ 1..=0xa0_0000), _) => format!("str({length})"),
            Kind::Uuid => "uuid".to_owned(),
            Kind::Json => "json".to_owned(),
            Kind::Timestamp { places, is_local: false } => format!("timestamp({places})"),
            Kind::Timestamp { places, .. } => format!("local_timestamp({places})"),
            Kind::Time(places) => format!("time({places})"),
            // A list of JSON would be one `jsonb`, and no array.
            Kind::Array(item) if **item != Kind::Json => item.declared()?,
            _ => return None,
        })
    }
}
