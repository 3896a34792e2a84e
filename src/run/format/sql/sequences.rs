//! Moving sequences past the keys that were loaded, so that a row with a default key fits in.
//!
//! Only the database knows which there are, so the script asks its catalog. MySQL and SQLite need no help.

use super::dialect::Dialect;
use crate::run::schema::Schema;

/// A sequence belongs to a column, or is named in its default: as an object, or in old schemas as a text.
const POSTGRES: &str = "
  FOR own IN
    SELECT a.attrelid::regclass AS tab, a.attname, s.seqrelid::regclass AS seq, s.seqincrement, s.seqmin, s.seqmax
    FROM pg_catalog.pg_attribute a
    JOIN pg_catalog.pg_type t ON t.oid = a.atttypid AND t.typcategory = 'N'
    LEFT JOIN pg_catalog.pg_attrdef f ON (f.adrelid, f.adnum) = (a.attrelid, a.attnum)
    CROSS JOIN LATERAL (
      SELECT objid FROM pg_catalog.pg_depend
      WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum) AND classid = refclassid
      UNION SELECT refobjid FROM pg_catalog.pg_depend
      WHERE (classid, objid, refclassid) = ('pg_attrdef'::regclass, f.oid, 'pg_class'::regclass)
      UNION SELECT to_regclass(substring(pg_get_expr(f.adbin, f.adrelid) FROM 'nextval[(]+''([^'']+)''::text'))::oid
    ) AS used (id)
    JOIN pg_catalog.pg_sequence s ON s.seqrelid = used.id
    WHERE a.attrelid = ANY (tables)
  LOOP
    EXECUTE format(
      'SELECT setval($1, loaded.last) FROM %1$s AS s,
         (SELECT %2$s(%3$I)::bigint AS last FROM %4$s WHERE %3$I BETWEEN $3 AND $4) AS loaded
       WHERE sign(loaded.last::numeric - s.last_value) = sign($2) OR loaded.last = s.last_value AND NOT s.is_called',
      own.seq, CASE WHEN own.seqincrement > 0 THEN 'max' ELSE 'min' END, own.attname, own.tab
    ) USING own.seq, own.seqincrement::numeric, own.seqmin, own.seqmax;
  END LOOP;
";

/// It cannot set a sequence, so it takes as many numbers as lie between.
const DUCKDB: &str = r#"SET VARIABLE polydat_query = (
  SELECT 'SELECT 0 AS n' || coalesce(string_agg(format(
    ' UNION ALL SELECT max({0}) FROM (SELECT (SELECT max("{1}") FROM "{2}"."{3}")::HUGEINT - {0} AS gap),
      range(if(gap > 1e9, error(''a sequence is over a billion behind its keys''), greatest(gap, 0))::BIGINT)',
    column_default, replace(column_name, '"', '""'), replace(schema_name, '"', '""'), replace(table_name, '"', '""')
  ), ''), '')
  FROM duckdb_columns()
  WHERE regexp_full_match(column_default, 'nextval[(]''([^'']|'''')+''[)]') AND numeric_scale = 0
    AND database_name = current_database() AND (lower(schema_name), lower(table_name)) IN"#;

/// The statements that come last before the commit, since no rollback undoes them.
pub(super) fn advance(tables: &[&Schema], dialect: Dialect, lock: u64) -> String {
    let list = |name: &dyn Fn(&Schema) -> String| tables.iter().map(|table| name(table)).collect::<Vec<_>>().join(", ");
    match dialect {
        Dialect::Postgres => {
            let names = list(&|table| dialect.text(&dialect.table(table)));
            // Under the lock, a shard that ends later cannot set a sequence back.
            let block = format!(
                "\nDECLARE\n  tables oid[] := ARRAY[{names}]::regclass[];\n  own record;\n\
                 BEGIN\n  PERFORM pg_advisory_xact_lock({lock});{POSTGRES}END "
            );
            let mut tag = "polydat".to_owned();
            while block.contains(&format!("${tag}$")) {
                tag.push('_');
            }
            format!("DO ${tag}${block}${tag}$;\n")
        }
        Dialect::DuckDb => {
            let names = list(&|table| {
                let namespace = table.namespace.as_ref().map_or("current_schema()".to_owned(), |own| dialect.text(own));
                format!("(lower({namespace}), lower({}))", dialect.text(table.own_name()))
            });
            format!(
                "{DUCKDB} (VALUES {names})\n);\n\
                 SET VARIABLE polydat_query = (SELECT max(n) FROM query(getvariable('polydat_query')));\n"
            )
        }
        Dialect::Sqlite | Dialect::MySql => String::new(),
    }
}
