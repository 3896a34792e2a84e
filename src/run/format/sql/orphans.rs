//! Loading rows that refer to later ones, where a database checks each row as it comes.
//!
//! The checks are turned off, which any user may do, and made up for before the commit. They go by the keys that the
//! database has, and rows that led nowhere before the load are no fault of it.

use super::dialect::Dialect;
use crate::run::schema::Schema;

/// The statements before and after the rows.
pub(super) type Guard = [String; 2];

/// Makes the query that counts a table's rows whose foreign keys lead nowhere. `{{x}}` is the name in column `x`.
const MYSQL_QUERY: &str = "(
  SELECT CONCAT('SELECT 0', COALESCE(GROUP_CONCAT(term SEPARATOR ''), ''), ' INTO @polydat_orphans') FROM (
    SELECT CONCAT(
      ' + (SELECT count(*) FROM ', {{TABLE_SCHEMA}}, '.', {{TABLE_NAME}}, ' c WHERE ',
      GROUP_CONCAT('c.', {{COLUMN_NAME}}, ' IS NOT NULL AND ' SEPARATOR ''),
      'NOT EXISTS (SELECT 1 FROM ', {{REFERENCED_TABLE_SCHEMA}}, '.', {{REFERENCED_TABLE_NAME}}, ' p WHERE ',
      GROUP_CONCAT('p.', {{REFERENCED_COLUMN_NAME}}, ' = c.', {{COLUMN_NAME}} SEPARATOR ' AND '), '))'
    ) AS term
    FROM information_schema.KEY_COLUMN_USAGE
    WHERE TABLE_SCHEMA = @polydat_schema AND TABLE_NAME = @polydat_table AND REFERENCED_TABLE_NAME IS NOT NULL
    GROUP BY TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME
  ) AS terms
)";

pub(super) fn mysql(tables: &[&Schema]) -> Guard {
    let dialect = Dialect::MySql;
    let query = MYSQL_QUERY.replace("{{", "'`', REPLACE(").replace("}}", ", '`', '``'), '`'");
    let (mut before, mut after) = ("SET group_concat_max_len = 1048576;\n".to_owned(), String::new());
    for (number, table) in tables.iter().enumerate() {
        let (namespace, own) = dialect.table_parts(table);
        let namespace = namespace.map_or("DATABASE()".to_owned(), |name| dialect.text(name));
        // With literals, the server opens only that table.
        let (head, tail) = query.split_once("@polydat_schema AND TABLE_NAME = @polydat_table").expect("it has them");
        before += &format!(
            "SET @polydat_query = {head}{namespace} AND TABLE_NAME = {}{tail};\n\
             PREPARE polydat_{number} FROM @polydat_query;\n\
             EXECUTE polydat_{number};\n\
             SET @polydat_before_{number} = @polydat_orphans;\n",
            dialect.text(own)
        );
        // Only a stored program can raise an error. A mode that does not exist is one too, and is shown in it.
        let message = dialect.text(&format!("a foreign key of {} leads to no row", own.replace(',', " ")));
        after += &format!(
            "EXECUTE polydat_{number};\n\
             SET sql_mode = IF(@polydat_orphans > @polydat_before_{number}, {message}, @@sql_mode);\n\
             DEALLOCATE PREPARE polydat_{number};\n"
        );
    }
    [before + "SET foreign_key_checks = 0;\n", after + "SET foreign_key_checks = 1;\n"]
}

/// Deferred checks would do too, but they search a whole table for each row that closes a cycle.
pub(super) fn sqlite(tables: &[&Schema]) -> Guard {
    let name = |table: &&Schema| format!("({})", Dialect::Sqlite.text(Dialect::Sqlite.table_parts(table).1));
    let names = tables.iter().map(name).collect::<Vec<_>>().join(", ");
    let before = format!(
        "CREATE TEMP TABLE \"polydat orphans\" (name, earlier, later, \
         CONSTRAINT \"a foreign key leads to no row\" CHECK (later <= earlier));\n\
         INSERT INTO temp.\"polydat orphans\" (name, earlier)\n\
         SELECT column1, (SELECT count(*) FROM pragma_foreign_key_check(column1)) FROM (VALUES {names});\n"
    );
    let after = "UPDATE OR ROLLBACK temp.\"polydat orphans\" SET later = (SELECT count(*) FROM pragma_foreign_key_check(name));\n\
                 DROP TABLE temp.\"polydat orphans\";\n";
    [before, after.to_owned()]
}
