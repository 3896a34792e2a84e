//! Keys and names in real databases and in files, and filling tables that are there already.

use crate::databases::{Database, System, generate, generate_script};
use crate::sandbox::Sandbox;

/// An empty database of each system that the machine has.
fn databases(test: &str, program: &str) -> impl Iterator<Item = (System, Database)> {
    System::ALL.into_iter().filter_map(move |system| {
        let database = Database::open(system, test)?;
        database.shop.write("case.polydat", program);
        Some((system, database))
    })
}

fn load(system: System, database: &Database, options: &str) -> Result<String, String> {
    database.try_run(&generate_script(&database.shop, &format!("--dialect {} {options}", system.dialect())))
}

fn count(database: &Database, rows: &str) -> usize {
    database.run(&format!("SELECT count(*) FROM {rows};")).trim().parse().unwrap()
}

const WAREHOUSES: &str = r#"
table orders rows 30 primary key (id) {
    id: i32   := cycle + 1
    _d        := below(draw(), rows(districts))
    d_id      := districts[_d].d_id
    w_id: i16 := districts[_d].w_id
    _code     := warehouses[cycle % 3].code
    from      := nullable(draw(), 0.5, _code)
    after     := if cycle > 0 { orders[cycle - 1].id } else { null }
    bay       := warehouses[0].bays[cycle % 2].id
    either    := if cycle % 2 == 0 { warehouses[0].id } else { (warehouses[1].id) }
    near      := warehouses[0].id + 1
    label     := "{warehouses[0].id}"
    mixed     := districts[0].d_id
    mixed_too := districts[1].w_id
}
table districts rows 6 {
    w_id := warehouses[cycle / 2].id
    d_id := cycle % 2
    primary key (w_id, d_id)
}
table warehouses rows 3 primary key (id) unique (code) { id := cycle + 1  code := "w{id}"  last := last_of(bays.id) }
table bays per warehouses rows 2 primary key (id) { id := row_number()  w := warehouses.id }
"#;

#[test]
fn look_ups_of_keys_are_foreign_keys() {
    let sandbox = Sandbox::new(WAREHOUSES);
    for engine in crate::engines() {
        let manifest = sandbox.run("check case.polydat --manifest", engine).stdout;
        let keys: Vec<_> = manifest.lines().filter_map(|line| line.trim().strip_prefix("foreign key ")).collect();
        let wanted = [
            "(w_id, d_id) references districts (w_id, d_id)",
            "(w_id) references warehouses (id)",
            "(from) references warehouses (code)",
            "(after) references orders (id)",
            "(bay) references bays (id)",
            "(either) references warehouses (id)",
            "(mixed_too) references warehouses (id)",
            "(w_id) references warehouses (id)",
            "(last) references bays (id)",
            "(w) references warehouses (id)",
        ];
        assert_eq!(keys, wanted);
        let json = sandbox.run("check case.polydat --manifest --format json", engine).stdout;
        let key = r#""primary_key":["w_id","d_id"],"unique":[],"foreign_keys":[{"columns":["w_id"],"table":"warehouses","key":["id"]}]"#;
        assert!(json.contains(key), "{json}");
        for format in ["dot", "svg"] {
            let diagram = sandbox.run(&format!("viz case.polydat --format {format}"), engine).stdout;
            assert!(diagram.contains("(bay) references bays (id)") && diagram.contains("primary key"), "{diagram}");
        }
    }
}

#[test]
fn the_keys_of_a_script_are_in_force() {
    for (system, database) in databases("keys_in_force", WAREHOUSES) {
        load(system, &database, "").unwrap();
        assert_eq!(count(&database, "orders"), 30);
        let setting = match system {
            System::Postgres => "\\set ON_ERROR_STOP on\n",
            System::Sqlite => "PRAGMA foreign_keys = ON;",
            _ => "",
        };
        let insert = |row: &str| database.try_run(&format!("{setting}INSERT INTO {row};"));
        insert("districts VALUES (1, 7)").unwrap();
        for row in ["districts VALUES (1, 7)", "districts VALUES (9, 0)", "warehouses VALUES (9, 'w1', NULL)"] {
            assert!(insert(row).is_err(), "{} took {row}", system.dialect());
        }
    }
}

#[test]
fn only_tables_of_one_script_get_foreign_keys() {
    let sandbox = Sandbox::new(WAREHOUSES);
    let keys = |options| generate_script(&sandbox, options).matches("FOREIGN KEY").count();
    assert_eq!(["", "--table orders --table bays", "--table districts", "--shard 0/2"].map(keys), [10, 2, 0, 0]);
    assert!(!generate_script(&sandbox, "--table districts --outputs d_id").contains("KEY"));
}

#[test]
fn rows_that_break_a_stated_key_fail() {
    let null = "primary key (id) { id := if cycle == 2 { null } else { cycle + 5 } }";
    for body in ["unique (id) { id := cycle / 2 }", "primary key (id) { id := 1 }", null] {
        for options in ["", "--shard 0/1"] {
            for (system, database) in databases("broken_keys", &format!("table t rows 3 {body}")) {
                assert!(load(system, &database, options).is_err(), "{} took {body}", system.dialect());
            }
        }
    }
}

#[test]
fn the_shop_fills_tables_that_are_there() {
    for system in System::ALL {
        let Some(database) = Database::open(system, "shop_data_only") else { continue };
        load(system, &database, "--cycles 0").unwrap();
        load(system, &database, "--data-only").unwrap();
        database.check();
    }
}

/// The children come first, and no key is stated.
const FAMILY: &str = r#"
extern stray: u64 = 0
extern breaks: u64 = 1000
table pets rows 700 { id := cycle + 1  owner := below(draw(), rows(people)) + 1 + stray  age := 1 / (breaks - cycle) }
table people rows 20 { id := cycle + 1  boss := if cycle > 0 { people[cycle - 1].id } else { null } }
"#;

fn create_family(system: System, database: &Database) {
    let [people, pets] = match system {
        System::Postgres => ["INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "INT PRIMARY KEY DEFAULT nextval('s')"],
        System::Sqlite => ["INTEGER PRIMARY KEY AUTOINCREMENT", "INTEGER PRIMARY KEY ON CONFLICT REPLACE"],
        System::Duckdb => ["INT PRIMARY KEY DEFAULT nextval('r')", "INT PRIMARY KEY DEFAULT nextval('s')"],
        System::Mariadb => ["INT AUTO_INCREMENT PRIMARY KEY"; 2],
    };
    if matches!(system, System::Postgres | System::Duckdb) {
        database.run("CREATE SEQUENCE r; CREATE SEQUENCE s;");
    }
    database.run(&format!(
        "CREATE TABLE people (id {people}, boss INT, FOREIGN KEY (boss) REFERENCES people (id));
         CREATE TABLE pets (age INT, kind VARCHAR(9) NOT NULL DEFAULT 'cat', id {pets}, owner INT NOT NULL,
                            FOREIGN KEY (owner) REFERENCES people (id));"
    ));
}

#[test]
fn parents_come_first_and_the_next_insert_works() {
    for (system, database) in databases("next_insert", FAMILY) {
        create_family(system, &database);
        load(system, &database, "--data-only").unwrap();
        database.run("INSERT INTO people (boss) VALUES (1); INSERT INTO pets (owner) VALUES (21);");
        assert_eq!(count(&database, "pets WHERE kind = 'cat'"), 701);
        assert_eq!(database.run("SELECT id FROM pets WHERE owner = 21;"), "701\n", "{}", system.dialect());
    }
}

#[test]
fn a_failed_load_leaves_nothing_and_says_so() {
    for (system, database) in databases("failed_load", FAMILY) {
        create_family(system, &database);
        let rows = || (count(&database, "people"), count(&database, "pets"));
        assert!(load(system, &database, "--data-only stray=5").is_err(), "{}", system.dialect());
        assert_eq!(rows(), (0, 0));
        for engine in crate::engines() {
            let options = format!("--emit sql --data-only --dialect {} breaks=600", system.dialect());
            let outcome = database.shop.run(&format!("run case.polydat {options}"), engine);
            assert_eq!(outcome.status, Some(1));
            assert!(database.try_run(&outcome.stdout).unwrap_err().contains("polydat failed"));
            assert_eq!(rows(), (0, 0));
        }
        // The row that is in the way stays as it is.
        load(system, &database, "--data-only --table people").unwrap();
        database.run("INSERT INTO pets (id, owner, kind) VALUES (650, 1, 'dog');");
        assert!(load(system, &database, "--data-only --table pets").is_err());
        assert_eq!(database.run("SELECT id, kind FROM pets;"), "650|dog\n");
    }
}

#[test]
fn a_cycle_of_keys_loads_for_an_ordinary_owner() {
    let program = "extern stray: u64 = 0
        table store rows 600 { id := cycle + 1  manager := staff[cycle * 2].id + stray }
        table staff rows 1200 { id := cycle + 1  store := store[cycle / 2].id  mate := staff[1199 - cycle].id }";
    // DuckDB can have no such keys.
    for (system, database) in databases("cycle_of_keys", program).filter(|(system, _)| *system != System::Duckdb) {
        let id = if system == System::Postgres { "INT GENERATED ALWAYS AS IDENTITY" } else { "INT" };
        let owner = match system {
            System::Postgres => {
                database
                    .run("DROP ROLE IF EXISTS keeper; CREATE ROLE keeper; GRANT CREATE ON SCHEMA public TO keeper;");
                "SET ROLE keeper;\n"
            }
            _ => "",
        };
        let key = "FOREIGN KEY (manager) REFERENCES staff (id)";
        let [early, late] = match system {
            System::Sqlite => [format!(", {key}"), String::new()],
            _ => [String::new(), format!("ALTER TABLE store ADD {key};")],
        };
        database.run(&format!(
            "{owner}CREATE TABLE store (id {id} PRIMARY KEY, manager INT NOT NULL{early});
             CREATE TABLE staff (id {id} PRIMARY KEY, store INT NOT NULL, mate INT NOT NULL,
                 FOREIGN KEY (store) REFERENCES store (id), FOREIGN KEY (mate) REFERENCES staff (id));
             {late}"
        ));
        let setting = if system == System::Sqlite { "PRAGMA foreign_keys = ON;\n" } else { owner };
        let load = |stray: u64| {
            let options = format!("--data-only --dialect {} stray={stray}", system.dialect());
            database.try_run(&format!("{setting}{}", generate_script(&database.shop, &options)))
        };
        let complaint = load(2).unwrap_err();
        assert!(complaint.contains("foreign key"), "{complaint}");
        assert_eq!((count(&database, "store"), count(&database, "staff")), (0, 0));
        load(0).unwrap();
        assert_eq!(count(&database, "store JOIN staff ON staff.id = manager AND staff.store = store.id"), 600);
    }
}

#[test]
fn postgres_takes_its_own_types_and_moves_sequences_only_forward() {
    let Some(database) = Database::open(System::Postgres, "own_types") else { return };
    database.run(
        "CREATE TYPE mood AS ENUM ('up', 'down'); CREATE DOMAIN key AS int CHECK (VALUE > 0);
         CREATE SEQUENCE fresh START 3; CREATE SEQUENCE ahead START 50; CREATE SEQUENCE falling INCREMENT -1;
         CREATE SEQUENCE old;
         CREATE TABLE t (a key DEFAULT nextval('fresh'), b int DEFAULT nextval('ahead'), c int DEFAULT nextval('falling'),
             d serial, e int DEFAULT nextval('old'::text), f text DEFAULT 'n' || nextval('ahead'),
             moods mood[], words tsvector, address inet) PARTITION BY RANGE (a);
         CREATE TABLE t_all PARTITION OF t DEFAULT;",
    );
    let program = r#"table public.t rows 3 {
        a := cycle + 1  b := a  c := -a  d := a * 2  e := a * 3  f := "x"
        moods := ["up", "down"]  words := "fat cat"  address := "192.0.2.{a}"
    }"#;
    database.shop.write("case.polydat", program);
    load(System::Postgres, &database, "--data-only").unwrap();
    assert_eq!(database.run("INSERT INTO t (f) VALUES ('') RETURNING a, b, c, d, e;"), "4|50|-4|7|10\n");
    assert_eq!(count(&database, "t WHERE moods[2] = 'down' AND words @@ 'cat' AND address << '192.0.2.0/24'"), 3);
}

#[test]
fn mariadb_takes_each_value_as_it_was() {
    let Some(database) = Database::open(System::Mariadb, "own_types") else { return };
    database.run(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, e ENUM('a', 'b'), s SET('x', 'y'), y YEAR, bit BIT(1), bits BIT(8),
             raw BLOB, text TEXT CHARACTER SET utf8mb4, at TIMESTAMP(3) NULL, f FLOAT, d DOUBLE);",
    );
    let program = r#"table t rows 1 {
        id := 0  e := "b"  s := "x,y"  y := 2006  bit := true  bits := 200
        text := "\\'\u{0}\u{1a}\r\n\\q;\u{1f600}"  raw := text as bytes
        at := timestamp("2024-01-31 09:30:00.123")  f: f32 := 3.4028234e38  d := 0.1 + 0.2
    }"#;
    database.shop.write("case.polydat", program);
    let script = generate_script(&database.shop, "--dialect mysql --data-only");
    database.try_run(&format!("SET time_zone = '+05:00', sql_mode = 'NO_BACKSLASH_ESCAPES';\n{script}")).unwrap();
    let stored = database
        .run("SELECT id, e, s, y, bit + 0, bits + 0, hex(raw), hex(text), unix_timestamp(at), f > 3e38, d FROM t;");
    let hex = "5C27001A0D0A5C713BF09F9880";
    assert_eq!(stored, format!("0|b|x,y|2006|1|200|{hex}|{hex}|1706693400.123|1|0.30000000000000004\n"));
}

#[test]
fn names_stay_text_in_sql() {
    let name = "a'b\"c`d $polydat$ :e;\n\\q {0}\n.quit\né";
    let spelt = format!("`{}`", name.replace('`', "``"));
    let program = format!(
        "table odd_names.{spelt} rows 2 primary key ({spelt}) {{ {spelt} := cycle + 1  up := odd_names.{spelt}[0].{spelt} }}"
    );
    for (system, database) in databases("odd_names", &program) {
        load(system, &database, "--cycles 0").unwrap();
        load(system, &database, "--data-only").unwrap();
        let own = name.replace('"', "\"\"");
        let table =
            if system == System::Sqlite { format!("\"odd_names.{own}\"") } else { format!("odd_names.\"{own}\"") };
        assert_eq!(database.run(&format!("SELECT sum(\"{own}\" + up) FROM {table};")), "5\n", "{}", system.dialect());
    }
}

#[test]
fn names_stay_in_their_folder() {
    let sandbox = Sandbox::new("table `..`.`/x` rows 1 { `../a=` := 1  b := 2 }  table `..` rows 1 { b := 3 }");
    generate(&sandbox, "--out flat.csv/", &["flat.csv/%2E..%2Fx.csv".into(), "flat.csv/%2E%2E.csv".into()]);
    let files = ["hive.csv/%2E..%2Fx/%2E.%2Fa%3D=1/part-00000.csv".into(), "hive.csv/%2E%2E/part-00000.csv".into()];
    generate(&sandbox, "--partition-by ../a= --out hive.csv/", &files);
    assert_eq!(std::fs::read_to_string(sandbox.path(&files[0])).unwrap(), "b\n2\n");
}

#[test]
fn names_cannot_drive_the_terminal() {
    let program = "extern `e#`: u64 = 1  const `c#` := 1  `m#`(`p#`: u64) -> (`o#`: u64) := { `o#` := `p#` }
        table `s#`.`t#` rows 2 order by `a#` primary key (`a#`) {
            `a#` := `m#`(cycle) + `e#`  r := record(`f#`: 1)  up := `s#`.`t#`[0].`a#`  tile `x#` := \"${`a#`}\"
        }";
    let sandbox = Sandbox::new(&program.replace('#', "\x1b[2J"));
    let commands =
        ["check", "check --manifest --events", "explain", "describe", "viz", "viz --format svg", "run --emit map"];
    for engine in crate::engines() {
        for command in commands {
            let outcome = sandbox.run(&format!("{command} case.polydat"), engine);
            assert_eq!(outcome.status, Some(0), "{command}: {}", outcome.stderr);
            let lines: Vec<_> = outcome.stdout.lines().filter(|line| line.contains('\x1b')).collect();
            assert!(lines.is_empty(), "{command}: {lines:?}");
        }
        let refusal = sandbox.run("run case.polydat --table other", engine).stderr;
        assert!(refusal.contains("the tables are") && !refusal.contains('\x1b'), "{refusal:?}");
    }
}
