//! A script that creates the tables and fills them, for PostgreSQL, SQLite or DuckDB.

mod dialect;
mod rows;
mod script;

pub use dialect::Dialect;
pub(crate) use script::SQL;
