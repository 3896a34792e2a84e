//! The SQL that `draft` reads, in each dialect.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use polydat::{Dialect, Draft};
use polydat_fuzz::{check, start_from_schemas};

fuzz_target!(init: start_from_schemas(), |sql: &str| -> Corpus {
    let dialect = [None, Some(Dialect::Postgres), Some(Dialect::MySql), Some(Dialect::Sqlite)][sql.len() % 4];
    match Draft::from_schema(sql, dialect) {
        Ok(draft) => check(draft.source()),
        Err(error) => {
            assert!(error.to_string().len() < 4096, "{error}");
            Corpus::Keep
        }
    }
});
