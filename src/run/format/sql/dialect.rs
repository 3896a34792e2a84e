//! What each database calls a type, and which names it takes.

use crate::diagnostics::{Result, bail};
use crate::value::Type;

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

    pub(super) fn column_type(self, ty: Type, is_signed: bool) -> String {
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
