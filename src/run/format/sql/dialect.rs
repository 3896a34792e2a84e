//! What each database calls a type, and which names it takes.

use crate::diagnostics::{Result, bail};
use crate::run::schema::Schema;
use crate::text::{Escape, in_backticks};
use crate::value::{ColumnType, Type};

/// The database that [`Format::Sql`](crate::Format::Sql) is written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL, through `psql`: the rows follow `COPY … FROM stdin`.
    #[default]
    Postgres,
    /// SQLite: batched `INSERT`s.
    Sqlite,
    /// DuckDB: batched `INSERT`s.
    DuckDb,
    /// MySQL and MariaDB: batched `INSERT`s.
    MySql,
}

/// PostgreSQL cuts a longer name short.
const POSTGRES_NAME_BYTES: usize = 63;
const MYSQL_NAME_CHARACTERS: usize = 64;
/// MySQL counts four bytes for each character of a `VARCHAR` towards the 65,535 of a row.
const MYSQL_VARCHAR: u32 = 768;

impl Dialect {
    pub(super) fn identifier(self, name: &str) -> String {
        if self == Dialect::MySql { in_backticks(name) } else { format!("\"{}\"", name.replace('"', "\"\"")) }
    }

    /// Names in parentheses.
    pub(super) fn list<'a>(self, names: impl IntoIterator<Item = &'a String>) -> String {
        format!("({})", names.into_iter().map(|name| self.identifier(name)).collect::<Vec<_>>().join(", "))
    }

    /// The schema and the name that a table has in the database. SQLite has one schema, so any other joins the name.
    pub(super) fn table_parts(self, table: &Schema) -> (Option<&str>, &str) {
        match table.namespace.as_deref() {
            Some("main") if self == Dialect::Sqlite => (None, table.own_name()),
            _ if self == Dialect::Sqlite => (None, &table.name),
            namespace => (namespace, table.own_name()),
        }
    }

    pub(super) fn table(self, table: &Schema) -> String {
        let (namespace, own) = self.table_parts(table);
        namespace.into_iter().chain([own]).map(|part| self.identifier(part)).collect::<Vec<_>>().join(".")
    }

    /// A string literal, for a text that is made of names.
    pub(super) fn text(self, text: &str) -> String {
        let (mut literal, escape) = match self {
            Dialect::Postgres if text.contains('\\') => ("E'".to_owned(), Escape::Backslashes),
            Dialect::MySql => ("'".to_owned(), Escape::MySql),
            _ => ("'".to_owned(), Escape::Apostrophes),
        };
        escape.write(&mut literal, text);
        literal + "'"
    }

    fn product(self) -> &'static str {
        ["PostgreSQL", "SQLite", "DuckDB", "MySQL"][self as usize]
    }

    /// Refuses a name that the database, or its client, would change or misread.
    pub(crate) fn check_spelling(self, name: &str) -> Result<()> {
        let (is_mysql, length) = (self == Dialect::MySql, name.chars().count());
        let limit = if self == Dialect::Postgres && name.len() > POSTGRES_NAME_BYTES {
            format!("takes names of up to {POSTGRES_NAME_BYTES} bytes, and this one has {}", name.len())
        } else if is_mysql && length > MYSQL_NAME_CHARACTERS {
            format!("takes names of up to {MYSQL_NAME_CHARACTERS} characters, and this one has {length}")
        } else if is_mysql && (name.ends_with([' ', '\t', '\n']) || name.contains(|c| c > '\u{ffff}')) {
            "takes no name that ends in white space, or holds a character past U+FFFF".to_owned()
        } else if is_mysql && (name.ends_with('\\') || name.contains("\\`")) {
            "has clients that would misread the backslash in this name".to_owned()
        } else if self != Dialect::Postgres && name.contains(|c| c < ' ' && c != '\t' && c != '\n') {
            "has a shell that would drop, or act on, the control character in this name".to_owned()
        } else {
            return Ok(());
        };
        bail!("{} {limit}", self.product(); help "choose another name")
    }

    /// Refuses a table's or column's name that the database would not keep apart from those that were `seen`.
    pub(crate) fn check_distinct<'a>(self, name: &'a str, seen: &mut foldhash::HashMap<String, &'a str>) -> Result<()> {
        let folded = match self {
            Dialect::Postgres => name.to_owned(),
            Dialect::MySql => name.to_lowercase(),
            _ => name.to_ascii_lowercase(),
        };
        match seen.insert(folded, name) {
            Some(other) if other == name => bail!("`{name}` is selected twice, but SQL columns need different names"),
            Some(other) => bail!("`{other}` and `{name}` differ only in case, so the database takes them for one name"),
            None => Ok(()),
        }
    }

    /// With `is_signed`, a plain u64 gets a signed column.
    pub(super) fn column_type(self, ty: &ColumnType, is_signed: bool) -> String {
        if self == Dialect::MySql {
            return mysql_type(ty, is_signed);
        }
        let of = |ty: &ColumnType| self.column_type(ty, is_signed);
        let [postgres, sqlite, duckdb] = match *ty {
            ColumnType::Integer { is_signed, bits } => {
                let names = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "NUMERIC(20)"];
                let (own, is_unsigned) = (bits.ilog2() as usize - 3, usize::from(!is_signed));
                let sqlite = if bits == 64 { "TEXT" } else { "INTEGER" };
                [names[(own + is_unsigned).max(1)], sqlite, &format!("{}{}", "U".repeat(is_unsigned), names[own])]
                    .map(str::to_owned)
            }
            ColumnType::F32 => ["REAL", "REAL", "FLOAT"].map(str::to_owned),
            ColumnType::Decimal { digits, scale } => {
                let numeric = format!("NUMERIC({digits},{scale})");
                [numeric.clone(), "REAL".to_owned(), numeric]
            }
            ColumnType::Text(length) => [(); 3].map(|()| format!("VARCHAR({length})")),
            ColumnType::Uuid => ["UUID", "TEXT", "UUID"].map(str::to_owned),
            ColumnType::Json(_) | ColumnType::Document => ["JSONB", "TEXT", "JSON"].map(str::to_owned),
            ColumnType::Time { places: 9 } => ["TEXT", "TEXT", "TIME_NS"].map(str::to_owned),
            ColumnType::Time { places } => [&format!("TIME({places})"), "TEXT", "TIME"].map(str::to_owned),
            ColumnType::Timestamp { places: places @ ..9, is_local } => {
                let local = ["TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP"][usize::from(places / 3)];
                let (postgres, duckdb) = if is_local { ("TIMESTAMP", local) } else { ("TIMESTAMPTZ", "TIMESTAMPTZ") };
                [&format!("{postgres}({places})"), "TEXT", duckdb].map(str::to_owned)
            }
            ColumnType::List(ref item) if self == Dialect::DuckDb || self.has_array_of(ty) => {
                return of(&item.ty) + "[]";
            }
            ColumnType::Record(ref fields) if self == Dialect::DuckDb => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, own)| format!("{} {}", self.identifier(name), of(&own.ty))).collect();
                return format!("STRUCT({})", fields.join(", "));
            }
            ColumnType::Map(ref entry) if self == Dialect::DuckDb => {
                return format!("MAP({}, {})", of(&entry[0].ty), of(&entry[1].ty));
            }
            _ if ty.is_nested() => return of(&ColumnType::Json(None)),
            _ => return self.plain_type(ty.value_type(), is_signed),
        };
        match self {
            Dialect::Postgres => postgres,
            Dialect::Sqlite => sqlite,
            _ => duckdb,
        }
    }

    /// Whether a list is an array of PostgreSQL. Its arrays of arrays must be rectangular, so all others are `jsonb`.
    pub(super) fn has_array_of(self, ty: &ColumnType) -> bool {
        let is_simple = |ty: &ColumnType| ty.value_type() != Type::Json && *ty != ColumnType::Document;
        self == Dialect::Postgres && matches!(ty, ColumnType::List(item) if is_simple(&item.ty))
    }

    fn plain_type(self, ty: Type, is_signed: bool) -> String {
        let [postgres, sqlite, duckdb] = match ty {
            Type::U64 if !is_signed => ["NUMERIC(20)", "TEXT", "NUMERIC(20)"],
            Type::U64 | Type::I64 => ["BIGINT", "INTEGER", "BIGINT"],
            Type::F64 => ["DOUBLE PRECISION", "REAL", "DOUBLE"],
            Type::Bool => ["BOOLEAN"; 3],
            Type::Bytes => ["BYTEA", "BLOB", "BLOB"],
            Type::Date => ["DATE", "TEXT", "DATE"],
            // `TIMESTAMPTZ` would round to microseconds.
            Type::FineTimestamp { places: 9 } => ["TEXT", "TEXT", "TIMESTAMP_NS"],
            Type::Timestamp | Type::FineTimestamp { .. } => ["TIMESTAMPTZ", "TEXT", "TIMESTAMPTZ"],
            _ if ty.is_fixed_point() && self == Dialect::Sqlite => return "REAL".to_owned(),
            Type::Decimal { scale } | Type::Duration { places: scale } => return format!("NUMERIC(18,{scale})"),
            _ => ["TEXT"; 3],
        };
        match self {
            Dialect::Postgres => postgres.to_owned(),
            Dialect::Sqlite => sqlite.to_owned(),
            _ => duckdb.to_owned(),
        }
    }
}

fn mysql_type(ty: &ColumnType, is_signed: bool) -> String {
    let name = match (ty, ty.value_type()) {
        (&ColumnType::Integer { is_signed, bits }, _) => {
            let name = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT"][bits.ilog2() as usize - 3];
            &format!("{name}{}", if is_signed { "" } else { " UNSIGNED" })
        }
        (ColumnType::F32, _) => "FLOAT",
        (ColumnType::Decimal { digits, scale }, _) => &format!("DECIMAL({digits},{scale})"),
        (ColumnType::Text(length @ ..=MYSQL_VARCHAR), _) => &format!("VARCHAR({length})"),
        (ColumnType::Uuid, _) => "CHAR(36)",
        (ColumnType::Json(_) | ColumnType::Document, _) => "JSON",
        _ if ty.is_nested() => "JSON",
        // It would round them to microseconds.
        (ColumnType::Time { places: 9 }, _) | (_, Type::FineTimestamp { places: 9 }) => "VARCHAR(30)",
        (ColumnType::Time { places }, _) => &format!("TIME({places})"),
        // `TIMESTAMP` has only the years from 1970 to 2038.
        (&ColumnType::Timestamp { places, .. }, _) | (_, Type::FineTimestamp { places }) => {
            &format!("DATETIME({places})")
        }
        (_, Type::Timestamp) => "DATETIME(3)",
        (_, Type::U64) if !is_signed => "BIGINT UNSIGNED",
        (_, Type::U64 | Type::I64) => "BIGINT",
        (_, Type::F64) => "DOUBLE",
        (_, Type::Bool) => "BOOLEAN",
        (_, Type::Bytes) => "LONGBLOB",
        (_, Type::Date) => "DATE",
        (_, Type::Decimal { scale } | Type::Duration { places: scale }) => &format!("DECIMAL(18,{scale})"),
        _ => "LONGTEXT",
    };
    name.to_owned()
}
