//! A script that fills tables, and creates them unless they are there, for PostgreSQL, MySQL, SQLite or DuckDB.

mod create;
mod dialect;
mod orphans;
mod rows;
mod script;
mod sequences;

pub use dialect::Dialect;
pub(crate) use script::SQL;
