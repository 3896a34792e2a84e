//! `polydat draft` on schemas, and the databases that must take its rows.

use crate::databases::{Database, System, generate_script};
use crate::sandbox::{Outcome, Sandbox};
use polydat::{Draft, Engine};

/// Drafts `case.polydat` from some files.
fn draft(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let outcome = sandbox.run(&format!("draft {arguments}"), Engine::Closures);
    sandbox.write("case.polydat", &outcome.stdout);
    outcome
}

/// Fills the tables of a schema at two scales, and checks that some queries then count rows, and others none.
fn fill(system: System, schema: &str, some: &[&str], none: &[&str]) {
    for scale in [1, 3] {
        let Some(database) = Database::open(system, &format!("drafted_{scale}")) else { return };
        database.try_run(schema).unwrap();
        database.shop.write("schema.sql", schema);
        assert_eq!(draft(&database.shop, "schema.sql").stderr, "");
        let options = format!("scale={scale} --data-only --dialect {}", system.dialect());
        database.try_run(&generate_script(&database.shop, &options)).unwrap();
        database.run("INSERT INTO notes (body) VALUES ('next');");
        let count = |rows: &str| database.run(&format!("SELECT count(*) FROM {rows};")).trim().parse::<u64>().unwrap();
        assert_eq!(count("notes"), 1000 * scale + 1);
        some.iter().for_each(|rows| assert!(count(rows) > 0, "no {rows}"));
        none.iter().for_each(|rows| assert_eq!(count(rows), 0, "{rows}"));
    }
}

#[test]
fn postgres_takes_the_rows() {
    let some = [
        "follows",
        "projects WHERE done IS NULL",
        "billing.early",
        "billing.late",
        "users WHERE manager_id IS NOT NULL",
        "users WHERE feeling = 'it''s {late}'",
        "users WHERE feeling = 'a\"b\\c'",
        "users WHERE feeling = 'new'",
    ];
    let none = ["users WHERE updated_at < created_at", "users WHERE email NOT LIKE '%@example.%'"];
    fill(System::Postgres, include_str!("../schemas/postgres.sql"), &some, &none);
}

#[test]
fn mariadb_takes_the_rows() {
    let some = ["likes", "posts WHERE reply_to IS NOT NULL", "members WHERE role = 2", "members WHERE role = 3"];
    let none = ["members WHERE updated_at < created_at", "boards WHERE pinned_id NOT IN (SELECT id FROM posts)"];
    fill(System::Mariadb, include_str!("../schemas/mysql.sql"), &some, &none);
}

#[test]
fn sqlite_takes_the_rows() {
    let none = ["pragma_foreign_key_check", "books WHERE NOT julianday(updated_at) >= julianday(created_at)"];
    fill(System::Sqlite, include_str!("../schemas/sqlite.sql"), &["loans", "history"], &none);
}

#[test]
fn a_table_stays_within_its_key() {
    let sandbox = Sandbox::new("");
    sandbox.write("a.sql", "CREATE TABLE a (id smallserial PRIMARY KEY, code char(4) NOT NULL UNIQUE);");
    draft(&sandbox, "a.sql");
    for engine in crate::engines() {
        let outcome = sandbox.run("run case.polydat scale=1M --outputs code --emit csv", engine);
        let codes = Vec::from_iter(outcome.stdout.lines().skip(1));
        assert!((30_000..32_767).contains(&codes.len()), "{}", outcome.stderr);
        assert_eq!(std::collections::HashSet::<&&str>::from_iter(&codes).len(), codes.len());
    }
}

#[test]
fn migrations_apply_in_their_order() {
    let sandbox = Sandbox::new("");
    sandbox.write("1.up.sql", "CREATE TABLE a (x int, y int); CREATE TABLE schema_migrations (version bigint);");
    sandbox.write("1.down.sql", "DROP TABLE a;");
    sandbox.write("2.sql", "-- +goose Up\r\nALTER TABLE a RENAME TO b;\r\n-- +goose Down\r\nDROP TABLE b;\r\n");
    sandbox.write("3.sql", "\u{feff}ALTER TABLE b DROP x, ADD z text;");
    assert_eq!(draft(&sandbox, "1.up.sql 1.down.sql 2.sql 3.sql").stderr, "");
    for engine in crate::engines() {
        assert_eq!(sandbox.run("run case.polydat --table b --emit csv", engine).stdout.lines().next(), Some("y,z"));
        assert_eq!(sandbox.run("run case.polydat --table schema_migrations", engine).status, Some(1));
    }
}

#[test]
fn what_is_not_understood_is_said() {
    let schema = "CREATE TABLE t (\nid int,\nshape geometry,\nn int DEFAULT 7 CHECK (is_prime(n)))";
    let draft = Draft::from_schema(schema, None).unwrap();
    let [check, kind] = draft.warnings() else { panic!("{:?}", draft.warnings()) };
    assert!(check.contains("is_prime") && check.contains("`n` takes its default"), "{check}");
    assert!(kind.contains("geometry") && kind.contains("`shape` is None"), "{kind}");
    assert_eq!(draft.source().matches("// Note:").count(), 2);

    for (schema, line, message) in [
        ("CREATE TABLE a (x int);\n\nCREATE TABLE b (\nx int,,\n);", 4, "this table cannot be read"),
        ("CREATE TABLE a (x int);\nCREATE TABLE b (x int, PRIMARY KEY (y));", 2, "no column `y`"),
        ("CREATE TABLE a (x int);\nSELECT 'open;\nCREATE TABLE b (x int);", 2, "never closed"),
    ] {
        let error = Draft::from_schema(schema, None).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(error.position().map(|at| at.line()), Some(line), "{error}");
    }
    assert!(Draft::from_schema("SELECT 1;", None).unwrap_err().to_string().contains("no table"));
}

#[test]
fn names_stay_text() {
    let schema = r#"CREATE TABLE "a`} table {x
b" ("if" int PRIMARY KEY, "_h" text CHECK ("_h" IN ('{cycle}"; --')) NOT NULL, "cycle" int CHECK (odd("cycle", '*/
x := 1')));"#;
    let sandbox = Sandbox::new(Draft::from_schema(schema, None).unwrap().source());
    for engine in crate::engines() {
        let outcome = sandbox.run("run case.polydat --cycles 1 --emit jsonl", engine);
        assert_eq!(outcome.stdout.trim(), r#"{"if":1,"_h":"{cycle}\"; --","cycle":null}"#, "{}", outcome.stderr);
    }
}
