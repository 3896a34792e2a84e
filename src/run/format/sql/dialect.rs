//! What each database calls a type, and which names it takes.

use crate::diagnostics::{Result, bail};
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
}

/// PostgreSQL cuts a longer name short.
const POSTGRES_NAME_BYTES: usize = 63;

pub(super) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Dialect {
    /// Refuses a table's or column's name that the database would not keep apart from those that were `seen`.
    pub(crate) fn check_name<'a>(self, name: &'a str, seen: &mut foldhash::HashMap<String, &'a str>) -> Result<()> {
        let is_postgres = self == Dialect::Postgres;
        if is_postgres && name.len() > POSTGRES_NAME_BYTES {
            bail!("PostgreSQL takes names of up to {POSTGRES_NAME_BYTES} bytes, and this one has {}", name.len());
        }
        match seen.insert(if is_postgres { name.to_owned() } else { name.to_ascii_lowercase() }, name) {
            Some(other) if other == name => bail!("`{name}` is selected twice, but SQL columns need different names"),
            Some(other) => bail!("`{other}` and `{name}` differ only in case, so {self:?} takes them for one name"),
            None => Ok(()),
        }
    }

    /// With `is_signed`, a plain u64 gets a signed column.
    pub(super) fn column_type(self, ty: &ColumnType, is_signed: bool) -> String {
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
                    fields.iter().map(|(name, own)| format!("{} {}", identifier(name), of(&own.ty))).collect();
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
            Dialect::DuckDb => duckdb,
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
            Dialect::DuckDb => duckdb.to_owned(),
        }
    }
}
