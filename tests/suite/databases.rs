//! The shop, with awkward text and nulls, loaded into real databases and read back.
//!
//! These need `sqlite3`, `duckdb`, `psql` and `mariadb` on the path, and two throwaway servers: a socket folder in
//! `POLYDAT_TEST_POSTGRES` and a socket in `POLYDAT_TEST_MARIADB`.
//! A test that lacks its tool says so and passes, unless `POLYDAT_REQUIRE_DATABASES` is set.

use crate::sandbox::Sandbox;
use serde_json::Value;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

const TABLES: [&str; 4] = ["customers", "products", "orders", "lines"];

/// The example, smaller, and with the columns that careless writers get wrong.
fn shop() -> Sandbox {
    let changes = [
        ("10K * scale", "1000"),
        ("100K * scale", "1200"),
        ("    joined  :=", "note := awkward_text(draw())  joined :="),
        ("    price :=", "name := nullable(draw(), 0.2, awkward_text(draw()))  price :="),
        ("    total       :=", "paid := nullable(draw(), 0.1, placed as timestamp + below(draw(), 86400K))  total :="),
        ("* quantity", "* quantity  remark := nullable(draw(), 0.5, awkward_text(draw()))"),
    ];
    let mut program = include_str!("../../examples/shop.polydat").to_owned();
    for (old, new) in changes {
        assert!(program.contains(old), "the example no longer has `{old}`");
        program = program.replace(old, new);
    }
    Sandbox::new(&program)
}

/// Writes some files on every engine, and checks that they agree.
pub fn generate(shop: &Sandbox, options: &str, files: &[String]) {
    let mut runs = crate::engines().map(|engine| {
        let outcome = shop.run(&format!("run case.polydat {options}"), engine);
        assert_eq!(outcome.status, Some(0), "{options} on {engine}: {}", outcome.stderr);
        files.iter().map(|file| std::fs::read(shop.path(file)).unwrap()).collect::<Vec<_>>()
    });
    let first = runs.next().unwrap();
    assert!(runs.all(|other| other == first), "the engines differ under {options}");
}

/// Writes `data/TABLE.FORMAT` for each table.
fn generate_tables(shop: &Sandbox, format: &str, options: &str) {
    let files = TABLES.map(|table| format!("data/{table}.{format}"));
    generate(shop, &format!("--emit {format} {options} --out data/"), &files);
}

pub fn generate_script(shop: &Sandbox, options: &str) -> String {
    generate(shop, &format!("{options} --out shop.sql"), &["shop.sql".to_owned()]);
    std::fs::read_to_string(shop.path("shop.sql")).unwrap()
}

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Postgres,
    Sqlite,
    Duckdb,
    Mariadb,
}

impl System {
    pub const ALL: [System; 4] = [System::Postgres, System::Sqlite, System::Duckdb, System::Mariadb];

    pub fn dialect(self) -> &'static str {
        ["postgres", "sqlite", "duckdb", "mysql"][self as usize]
    }
}

/// An empty database, and the shop that is to fill it.
pub struct Database {
    system: System,
    name: String,
    pub shop: Sandbox,
}

impl Database {
    /// None, with a note that the test is left out, if this machine lacks the system.
    pub fn open(system: System, test: &str) -> Option<Database> {
        let has = |tool| Command::new(tool).arg("--version").output().is_ok_and(|output| output.status.success());
        let (is_there, needs) = match system {
            System::Postgres => (socket_folder().is_some() && has("psql"), "psql and POLYDAT_TEST_POSTGRES"),
            System::Sqlite => (has("sqlite3"), "sqlite3"),
            System::Duckdb => (has("duckdb"), "duckdb"),
            System::Mariadb => (mariadb_socket().is_some() && has("mariadb"), "mariadb and POLYDAT_TEST_MARIADB"),
        };
        if !is_there {
            assert!(std::env::var_os("POLYDAT_REQUIRE_DATABASES").is_none(), "this test needs {needs}");
            // The harness would swallow `eprintln!`.
            let note = format!("LEFT OUT: the database test `{test}` needs {needs}; .ci/run provides them all\n");
            std::io::stderr().write_all(note.as_bytes()).unwrap();
            return None;
        }
        // Each server has a database that is named after its dialect.
        let (mut database, name) =
            (Database { system, name: system.dialect().to_owned(), shop: shop() }, test.to_owned());
        if matches!(system, System::Postgres | System::Mariadb) {
            database.run(&format!("DROP DATABASE IF EXISTS {name}; CREATE DATABASE {name};"));
            database.name = name;
        }
        Some(database)
    }

    /// The system's own shell, with no flag that says what to do at an error.
    fn shell(&self) -> Command {
        let (tool, options) = match self.system {
            System::Postgres => ("psql", "-X -q -A -t -U postgres"),
            System::Sqlite => ("sqlite3", "-list -noheader"),
            System::Duckdb => ("duckdb", "-list -noheader -cmd 'SET autoinstall_known_extensions = false'"),
            System::Mariadb => ("mariadb", "--no-defaults --protocol=socket -u root --skip-column-names --raw"),
        };
        let mut shell = Command::new(tool);
        shell.args(shlex::split(options).unwrap()).current_dir(self.shop.path(""));
        if self.system == System::Postgres {
            // Such variables could lead to another server.
            for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PG")) {
                shell.env_remove(name);
            }
            shell.arg("-h").arg(socket_folder().unwrap());
        } else if self.system == System::Mariadb {
            shell.arg("--socket").arg(mariadb_socket().unwrap());
        }
        shell.arg(&self.name);
        shell
    }

    /// Feeds a script to the shell, and gives what that prints, or its complaints if its status is a failure.
    pub fn try_run(&self, script: &str) -> Result<String, String> {
        self.shop.write("script", script);
        let output = self.shell().stdin(File::open(self.shop.path("script")).unwrap()).output().unwrap();
        let [printed, complaints] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        if output.status.success() { Ok(printed) } else { Err(complaints) }
    }

    /// The same for a script that must succeed. In MariaDB too, `"` is for names and `||` joins texts.
    pub fn run(&self, script: &str) -> String {
        let setting = match self.system {
            System::Postgres => "\\set ON_ERROR_STOP on\n",
            System::Mariadb => {
                "SET NAMES utf8mb4; SET sql_mode = CONCAT(@@sql_mode, ',ANSI_QUOTES,PIPES_AS_CONCAT');\n"
            }
            _ => "",
        };
        let outcome = self.try_run(&format!("{setting}{script}"));
        let printed = outcome.unwrap_or_else(|complaints| panic!("{} failed: {complaints}", self.system.dialect()));
        if self.system == System::Mariadb { printed.replace('\t', "|") } else { printed }
    }

    /// The SQL that shows a column as `expected_cell` does.
    fn cell(&self, column: &str) -> String {
        let quoted = format!("\"{column}\"");
        let shown = match (Kind::of(column), self.system) {
            (Kind::Text, System::Postgres) => format!("encode(convert_to({quoted}, 'UTF8'), 'hex')"),
            (Kind::Text, System::Sqlite | System::Mariadb) => format!("lower(hex({quoted}))"),
            (Kind::Text, System::Duckdb) => format!("lower(hex(encode({quoted})))"),
            (Kind::Time, System::Postgres) => {
                format!(r#"to_char({quoted} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"#)
            }
            (Kind::Time, System::Sqlite) => format!("strftime('%Y-%m-%dT%H:%M:%fZ', {quoted})"),
            (Kind::Time, System::Duckdb) => format!("strftime(epoch_ms(epoch_ms({quoted})), '%Y-%m-%dT%H:%M:%S.%gZ')"),
            (Kind::Time, System::Mariadb) => format!("left(date_format({quoted}, '%Y-%m-%dT%H:%i:%s.%f'), 23) || 'Z'"),
            (Kind::Money, System::Mariadb) => format!("round({quoted} * 100)"),
            (Kind::Money, _) => cents(&quoted),
            (Kind::Plain, _) => quoted.clone(),
        };
        let text = if self.system == System::Mariadb { "CHAR" } else { "TEXT" };
        format!("CASE WHEN {quoted} IS NULL THEN 'null' ELSE CAST({shown} AS {text}) END")
    }

    /// Checks that the database holds the shop: each cell as JSON lines have it, and the relations among them.
    pub fn check(&self) {
        generate_tables(&self.shop, "jsonl", "");
        let [_, _, orders, lines] = TABLES.map(|table| self.check_cells(table));
        // SQLite keeps decimals as floats. The others must be exact.
        let money = |sum: &str| if self.system == System::Sqlite { cents(sum) } else { sum.to_owned() };
        let [total, amount, product] = ["o.total", "l.amount", "p.price * l.quantity"].map(money);
        let sums = format!("SELECT order_id, sum({amount}) AS total FROM \"lines\" l GROUP BY order_id");
        for (count, rows) in [
            (orders, "orders o JOIN customers c ON c.id = o.customer_id WHERE o.placed >= c.joined".to_owned()),
            (lines, "\"lines\" l JOIN orders o ON o.id = l.order_id".to_owned()),
            (lines, format!("\"lines\" l JOIN products p ON p.id = l.product_id WHERE {amount} = {product}")),
            (orders, format!("orders o JOIN ({sums}) s ON s.order_id = o.id WHERE {total} = s.total")),
        ] {
            assert_eq!(self.run(&format!("SELECT count(*) FROM {rows};")).trim(), count.to_string(), "{rows}");
        }
    }

    /// Gives the number of rows.
    fn check_cells(&self, table: &str) -> usize {
        let text = std::fs::read_to_string(self.shop.path(&format!("data/{table}.jsonl"))).unwrap();
        let rows: Vec<serde_json::Map<_, _>> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let cells: Vec<_> = rows[0].keys().map(|column| self.cell(column)).collect();
        let order = if table == "lines" { "order_id, line" } else { "id" };
        let stored = self.run(&format!("SELECT {} FROM \"{table}\" ORDER BY {order};", cells.join(" || ',' || ")));
        assert_eq!(stored.lines().count(), rows.len(), "the rows of {table}");
        for (stored, row) in stored.lines().zip(&rows) {
            let expected: Vec<_> = row.iter().map(|(column, value)| expected_cell(column, value)).collect();
            assert_eq!(stored, expected.join(","), "{table}: {row:?}");
        }
        let values = || rows.iter().flat_map(|row| row.values());
        assert!(values().any(Value::is_null), "{table} has no null to test");
        for awkward in ['\'', '"', '\\', ',', '\t', '\r', '\n'].into_iter().filter(|_| table == "lines") {
            assert!(values().filter_map(Value::as_str).any(|text| text.contains(awkward)), "no {awkward:?} to test");
        }
        assert!(table != "lines" || values().any(|value| value == ""), "no empty text to tell from null");
        rows.len()
    }
}

fn socket_folder() -> Option<PathBuf> {
    // `psql` would take a relative path for the name of a host.
    std::env::var_os("POLYDAT_TEST_POSTGRES").map(|folder| std::path::absolute(folder).unwrap())
}

fn mariadb_socket() -> Option<std::ffi::OsString> {
    std::env::var_os("POLYDAT_TEST_MARIADB")
}

fn cents(money: &str) -> String {
    format!("CAST(round({money} * 100) AS BIGINT)")
}

enum Kind {
    Text,
    Money,
    Time,
    Plain,
}

impl Kind {
    fn of(column: &str) -> Kind {
        match column {
            "first" | "last" | "email" | "phone" | "note" | "name" | "remark" => Kind::Text,
            "balance" | "price" | "total" | "amount" => Kind::Money,
            "paid" => Kind::Time,
            _ => Kind::Plain,
        }
    }
}

/// Text in hex and money in cents, which no shell changes on the way out.
fn expected_cell(column: &str, value: &Value) -> String {
    match (Kind::of(column), value) {
        (Kind::Text, Value::String(text)) => data_encoding::HEXLOWER.encode(text.as_bytes()),
        (Kind::Money, Value::Number(money)) => ((money.as_f64().unwrap() * 100.0).round() as i64).to_string(),
        (_, Value::String(text)) => text.clone(),
        _ => value.to_string(),
    }
}

fn load_script(system: System, dialect: &str) {
    let Some(database) = Database::open(system, &format!("{dialect}_script")) else { return };
    database.run(&generate_script(&database.shop, &format!("--dialect {dialect}")));
    database.check();
}

fn copy_into_postgres(format: &str, options: &str, copy_options: &str) {
    let Some(database) = Database::open(System::Postgres, &format!("postgres_{format}")) else { return };
    database.run(&generate_script(&database.shop, "--cycles 0"));
    generate_tables(&database.shop, format, options);
    // The server reads each file itself, since psql 15's `\copy` ends at a line `\.` even within quotes.
    for table in TABLES {
        let file = socket_folder().unwrap().join(format!("{table}.{format}"));
        std::fs::copy(database.shop.path(&format!("data/{table}.{format}")), &file).unwrap();
        database.run(&format!("COPY {table} FROM '{}' ({copy_options}, ENCODING 'UTF8');", file.display()));
    }
    database.check();
}

#[test]
fn postgres_loads_the_script() {
    load_script(System::Postgres, "postgres");
}

#[test]
fn sqlite_loads_the_script() {
    load_script(System::Sqlite, "sqlite");
}

#[test]
fn duckdb_loads_the_script() {
    load_script(System::Duckdb, "duckdb");
}

#[test]
fn mariadb_loads_the_script() {
    load_script(System::Mariadb, "mysql");
}

/// The database gives each row back as JSON, which must be that of `jsonl`.
fn load_nested(system: System, dialect: &str, query: &str) {
    let Some(database) = Database::open(system, &format!("{dialect}_nested")) else { return };
    let program = include_str!("../../python/readers/nested.polydat").replace("rows 9000", "rows 700");
    database.shop.write("case.polydat", program);
    database.run(&generate_script(&database.shop, &format!("--table orders --dialect {dialect}")));
    generate(&database.shop, "--table orders --out rows.jsonl", &["rows.jsonl".to_owned()]);
    let rows = |text: &str| -> Vec<Value> {
        serde_json::Deserializer::from_str(text).into_iter().map(|row| comparable(row.unwrap())).collect()
    };
    let wanted = rows(&std::fs::read_to_string(database.shop.path("rows.jsonl")).unwrap());
    let mut stored = database.run(query);
    if system == System::Mariadb {
        stored =
            String::from_utf8(data_encoding::HEXUPPER.decode(stored.replace('\n', "").as_bytes()).unwrap()).unwrap();
    }
    let stored = rows(&stored);
    assert_eq!(stored.len(), 700);
    stored.iter().zip(&wanted).for_each(|(stored, wanted)| assert_eq!(stored, wanted));
}

/// A row whose numbers and times are spelt in one way.
fn comparable(mut row: Value) -> Value {
    for name in ["share", "price", "wide"] {
        row[name] = row[name].as_f64().into();
    }
    for (name, digits) in [("taken", 20), ("wall", 14), ("clock", 9)] {
        let text = row[name].as_str().unwrap().split('+').next().unwrap().replace(|c: char| !c.is_ascii_digit(), "");
        row[name] = format!("{text:0<digits$}").into();
    }
    row
}

#[test]
fn postgres_loads_declared_and_nested_columns() {
    load_nested(System::Postgres, "postgres", "SET TIME ZONE 'UTC'; SELECT to_json(o) FROM orders o ORDER BY id;");
}

#[test]
fn duckdb_loads_declared_and_nested_columns() {
    let columns = "* REPLACE (make_timestamp(epoch_us(taken)) AS taken, wide::DOUBLE AS wide)";
    load_nested(
        System::Duckdb,
        "duckdb",
        &format!("SELECT to_json(o) FROM (SELECT {columns} FROM orders) o ORDER BY id;"),
    );
}

#[test]
fn mariadb_loads_declared_and_nested_columns() {
    let plain = "id tiny small large bits share price wide code key doc taken wall clock tags items stock home";
    let pairs: Vec<_> = plain.split(' ').map(|name| format!("'{name}', \"{name}\"")).collect();
    let query = format!("SELECT hex(JSON_OBJECT({})) FROM orders ORDER BY id;", pairs.join(", "));
    load_nested(System::Mariadb, "mysql", &query);
}

/// The first shard stays within its `COPY` while the others load, and then the others start at once on a new database.
#[test]
fn postgres_loads_shards_at_the_same_time() {
    let Some(database) = Database::open(System::Postgres, "postgres_shards") else { return };
    let scripts: Vec<_> = (0..4).map(|shard| generate_script(&database.shop, &format!("--shard {shard}/4"))).collect();
    let start = |script: &str| {
        let mut shell = database.shell().stdin(Stdio::piped()).spawn().unwrap();
        shell.stdin.as_mut().unwrap().write_all(script.as_bytes()).unwrap();
        shell
    };
    let finish = |mut shell: Child, rest: &str| {
        shell.stdin.take().unwrap().write_all(rest.as_bytes()).unwrap();
        assert!(shell.wait().unwrap().success());
    };
    let (begun, rest) = scripts[0].split_at(scripts[0].rfind("\\.\n").unwrap());
    let first = start(begun);
    let copying = "SELECT count(*) FROM pg_stat_progress_copy WHERE datname = current_database();";
    assert!((0..1000).any(|_| database.run(copying).trim() == "1"));
    // Waiting for the first shard would be waiting for ever.
    scripts[1..].iter().for_each(|script| _ = database.run(&format!("SET lock_timeout = '60s';\n{script}")));
    finish(first, rest);
    database.check();

    database.run(&format!("DROP TABLE {};", TABLES.join(", ")));
    let shells: Vec<_> = scripts.iter().map(|script| (start(""), script)).collect();
    std::thread::scope(|scope| {
        shells.into_iter().for_each(|(shell, script)| _ = scope.spawn(move || finish(shell, script)))
    });
    database.check();
}

#[test]
fn a_shard_fills_an_older_table_by_the_names_of_its_columns() {
    for (system, dialect) in System::ALL.map(|system| (system, system.dialect())) {
        let Some(database) = Database::open(system, "older_table") else { continue };
        database.shop.write("case.polydat", "table t rows 2 { low := cycle + 1  high := cycle + 100 }");
        database.run("CREATE TABLE t (note TEXT, high BIGINT, low BIGINT);");
        database.run(&generate_script(&database.shop, &format!("--dialect {dialect} --shard 0/1")));
        assert_eq!(database.run("SELECT low, high FROM t ORDER BY low;"), "1|100\n2|101\n", "{dialect}");
    }
}

#[test]
fn postgres_copies_csv() {
    copy_into_postgres("csv", "", "FORMAT csv, HEADER");
}

#[test]
fn psql_copies_past_a_field_like_its_end_marker() {
    let Some(database) = Database::open(System::Postgres, "postgres_marker") else { return };
    let program = r#"note := if cycle == 2 { null } else { fixed_values_str(cycle, "\\.", "", "", "last") }"#;
    database.shop.write("case.polydat", program);
    generate(&database.shop, "--cycles 4 --out notes.csv", &["notes.csv".to_owned()]);
    let script = "CREATE TABLE t (note TEXT);\n\\copy t FROM 'notes.csv' (FORMAT csv, HEADER)\n";
    let stored = database.run(&format!("{script}SELECT coalesce('[' || note || ']', 'null') FROM t;"));
    assert_eq!(stored, "[\\.]\n[]\nnull\n[last]\n");
}

/// Has a database check the values that an `sql` tile gives it. `raw` and `hex` hold the bytes of the text `s`.
fn run_tile(system: System, test: &str, condition: &str) {
    let Some(database) = Database::open(system, test) else { return };
    let program = format!(
        r#"s := regex_replace(awkward_text(draw()), "\r", "") + choose(draw(), "", "\\", "\\'", "*/")
        raw := s as bytes
        hex := to_hex(raw)
        x := to_i64(cycle) - 300
        tile t : sql := <<<SELECT CASE WHEN 0!=${{x}} AND 1-${{x}} > 1 AND 0%${{x}} = 0 AND {condition} THEN 'ok' END;>>>"#
    );
    database.shop.write("case.polydat", program);
    generate(&database.shop, "--cycles 200 --emit tile:t --out t.txt", &["t.txt".to_owned()]);
    assert_eq!(database.run(&std::fs::read_to_string(database.shop.path("t.txt")).unwrap()), "ok\n".repeat(200));
}

#[test]
fn postgres_reads_the_values_of_a_tile() {
    let texts = r"convert_to(${s}, 'UTF8') = ${raw} /* /* */ ' */ AND E'\'${s}' = '''' || '${s}'";
    run_tile(System::Postgres, "postgres_tile", &format!("encode(${{raw}}, 'hex') = ${{hex}} AND {texts}"));
}

#[test]
fn sqlite_reads_the_values_of_a_tile() {
    run_tile(System::Sqlite, "sqlite_tile", "CAST(${s} AS BLOB) = X'${raw}' AND lower(hex('${s}')) = ${hex}");
}

#[test]
fn postgres_copies_tsv() {
    copy_into_postgres("tsv", "", "FORMAT text");
}

#[cfg(feature = "arrow")]
#[test]
fn duckdb_reads_parquet() {
    let Some(database) = Database::open(System::Duckdb, "duckdb_parquet") else { return };
    generate_tables(&database.shop, "parquet", "");
    database.run(&TABLES.map(|table| format!("CREATE VIEW {table} AS FROM 'data/{table}.parquet';\n")).concat());
    database.check();
    let types = database.run("SELECT column_type FROM (DESCRIBE orders);");
    let expected = ["BIGINT", "BIGINT", "DATE", "TIMESTAMP WITH TIME ZONE", "DECIMAL(18,2)"];
    assert_eq!(types.lines().collect::<Vec<_>>(), expected);
}
