//! What goes with `--partition-by` and `--file-size`.

use crate::diagnostics::{Diagnostic, Result, quoted};
use crate::dsl::Compiled;
use crate::run::format::SQL;
use crate::run::options::{Length, RunOptions};

/// Less is most likely a size without its unit.
const LEAST_FILE_SIZE: u64 = 1000;

/// Those of the names that partition a table: among several tables, each takes the ones that are its columns.
pub(crate) fn partitions_of(program: &Compiled, among_others: Option<usize>, names: &[String]) -> Vec<String> {
    let has = |name: &&String| {
        among_others.is_none_or(|table| program.tables[table].columns().any(|column| column.name == **name))
    };
    names.iter().filter(has).cloned().collect()
}

pub(crate) fn check_split(program: &Compiled, options: &RunOptions, tables: &[usize]) -> Result<()> {
    let request = &options.request;
    let refusal = |message: String, help: &str| Err(Diagnostic::new(message).help(help));
    if request.is_split() && (options.length == Length::Open || request.control.is_paced()) {
        let message = "--partition-by and --file-size find all the rows before they write any";
        return refusal(message.to_owned(), "leave out --forever, --duration, --rate and --speed");
    } else if let Some(size) = request.file_size.filter(|&size| size < LEAST_FILE_SIZE) {
        return refusal(format!("a file size of {size} bytes is less than 1KB"), "give it a unit, as in 256MB");
    } else if !request.partition_by.is_empty() && request.format == Some(&SQL) {
        let message = "a database would not get the columns that are in the names of folders";
        return refusal(message.to_owned(), "leave out --partition-by, or write parquet, csv or jsonl");
    }
    let columns = || tables.iter().flat_map(|&table| program.tables[table].columns()).map(|column| &*column.name);
    let mut seen = foldhash::HashMap::default();
    for name in &request.partition_by {
        // Most readers take no notice of the case of a column's name.
        if let Some(other) = seen.insert(name.to_lowercase(), name) {
            return refusal(format!("the rows are partitioned by {} twice", quoted(other)), "name each column once");
        } else if tables.len() > 1 && !columns().any(|column| column == name) {
            let error = Diagnostic::new(format!("no table has a column {} to partition by", quoted(name)));
            return Err(error.help("`polydat check --manifest` lists the columns").suggest(name, columns()));
        }
    }
    Ok(())
}
