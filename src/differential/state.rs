//! Generated programs with `prev`, `until`, paths and `order by`, held to a plain evaluation.
//!
//! The plain one runs the program without `until` and `order by`, which lists whole families in the order of their keys.
//! It checks each `prev` against the row above it, and does the cutting, numbering, totals and sorting itself.

use super::setup::{compile, reference, rivals};
use crate::api::Program;
use crate::run::Format;
use fastrand::Rng;
use serde_json::{Map, Value, json};

type Row = Map<String, Value>;

const TABLES: [&str; 3] = ["a", "b", "c"];

/// What a column `x` may be. `y` is another such column, and `UP` a u64 of the parent or else the row.
const CARRIED: &[&str] = &[
    "prev(x, UP) + below(draw(), 9)",
    "clamp(prev(x, 5) + between(draw(), -3, 3), -4, 12)",
    "prev(x, 0) * 0.5 - below(draw(), 4)",
    "prev(x, 0) + between(draw(), decimal(\"-2.50\"), decimal(\"2.50\"))",
    "default_or(prev(x), timestamp(\"2024-01-01\")) + between(draw(), 0us, 2s)",
    "if prev(x, \"new\") == \"new\" { choose(draw(), \"new\", \"paid\") } else { choose(draw(), \"new\", \"lost\", null) }",
    "if flip(draw(), 0.3) { \"{UP}\" } else { prev(x, \"\") + \"{below(draw(), 10)}\" }",
    "if flip(draw(), 0.5) { json_array(UP) } else { json_array(prev(x, json_array()), 1) }",
    "nullable(draw(), 0.3, default_or(prev(x), 0) + 1)",
    "hash(prev(x, 1) + UP)",
    "!prev(x, flip(draw(), 0.5))",
    "hash_text(\"{default_or(prev(y) as str, \\\"\\\")}\") % 7",
    "below(draw(), 100)",
];
/// What the time `t` may be, in the root and in a child. Some rise, some only start from the parent's, and some do neither.
const ROOT_TIMES: &[&str] = &[
    "arrival(cycle, timestamp(\"2024-01-01\"), 2)",
    "timestamp(\"2024-01-01\") + cycle / 4 * 1s",
    "prev(t, timestamp(\"2024-01-01\")) + 1s * exponential(draw(), 1)",
    "timestamp(\"2024-01-01\") + cycle * 1s + between(draw(), -5s, 5s)",
    "timestamp(\"2024-01-01\") + below(draw(), 50) * 1s",
    "timestamp(\"2024-01-01\")",
];
const CHILD_TIMES: &[&str] = &[
    "prev(t, START) + 1s * lognormal(draw(), 0, 1)",
    "prev(t, START) + below(draw(), 3) * 1s",
    "prev(t, START) + between(draw(), -1s, 3s)",
    "START + index * 500ms",
    "START + index * 250us",
    "START - 3s + between(draw(), 0s, 20s)",
    "max(prev(t, START), START + below(draw(), 9) * 1s)",
    "if flip(draw(), 0.5) { prev(t, START) + 2s } else { prev(t, START + 1s) }",
    "timestamp(\"2024-01-01\") + index * 1s",
    "START - index * 1s",
    "START",
];
/// What a table may be ordered by, besides `t`.
const ORDERS: &[&str] = &["t", "t", "t", "t", "nullable(draw(), 0.2, t)", "t as date"];

struct Generated {
    /// With `UNTIL_` and `ORDER_` before each table's name, where those clauses go.
    source: String,
    has_until: [bool; 3],
}

impl Generated {
    fn new(random: &mut Rng) -> Generated {
        let counts: [&[&str]; 3] = [
            &["1", "7", "40"],
            &["between(draw(), 0, 6)", "3", "a.n % 5", "if a.i == 0 { 1100 } else { 1 }"],
            &["between(draw(), 0, 3)", "2", "b.n % 3"],
        ];
        let mut source = String::new();
        for (level, table) in TABLES.into_iter().enumerate() {
            let parent = level.checked_sub(1).map(|above| TABLES[above]);
            let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
            let per = parent.map_or(String::new(), |parent| format!("per {parent}"));
            let (up, start) =
                parent.map_or(("cycle".to_owned(), String::new()), |up| (format!("{up}.n"), format!("{up}.t")));
            // A root that is looked up must not carry what is read there.
            let n = pick(if level == 0 {
                &["below(draw(), 9)"]
            } else {
                &["below(draw(), 9)", "prev(n, 1) % 7 + below(draw(), 3)"]
            });
            let (x, y) = (pick(CARRIED), pick(&CARRIED[..7]).replace("(x", "(y"));
            let t = pick(if level == 0 { ROOT_TIMES } else { CHILD_TIMES }).replace("START", &start);
            let (count, order, stop) =
                (pick(counts[level]), pick(ORDERS), pick(&["n == 3", "flip(draw(), 0.002)", "n > 5"]));
            let path = ["i := cycle", "i := a.i  j := index", "i := a.i  j := b.j  k := index"][level];
            let body = format!(
                "{path}  id := row_number()\n n := {n}\n x := {x}\n y := {y}\n t := {t}\n rank := {order}\n stop := {stop}\n\
                 before_n := prev(n)  before_x := prev(x)  before_y := prev(y)  before_t := prev(t)"
            );
            source += &format!(
                "table {table} {per} rows {count} UNTIL_{table} ORDER_{table} {{\n{}\n}}\n",
                body.replace("UP", &up)
            );
        }
        source += "table probe rows rows(a) {
            count := rows(a[cycle].b)
            sum   := sum_of(a[cycle].b.n)
            most  := max_of(a[cycle].b.n)
            last  := last_of(a[cycle].b.x)
            j     := if count { below(draw(), count) } else { null }
            y     := a[cycle].b[j].y
            id    := a[cycle].b[j].id
            under := last_of(a[cycle].b[j].c.id)
            tile all := \"@for j in 0..count { ${a[cycle].b[j].n}; }@for j in [2, 0, 1] where j < count { ${a[cycle].b[j].n}; }\"
        }";
        Generated { source, has_until: [false, random.bool(), random.bool()] }
    }

    fn text(&self, is_plain: bool) -> String {
        TABLES.into_iter().zip(self.has_until).fold(self.source.clone(), |source, (table, has_until)| {
            let source =
                source.replace(&format!("UNTIL_{table}"), if has_until && !is_plain { "until stop" } else { "" });
            source.replace(&format!("ORDER_{table}"), if is_plain { "" } else { "order by rank" })
        })
    }
}

fn parsed(rows: crate::Rows) -> Vec<Row> {
    let mut bytes = Vec::new();
    rows.write(Format::Jsonl, &mut bytes).unwrap();
    serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
}

fn indices(row: &Row) -> Vec<u64> {
    ["i", "j", "k"].into_iter().filter_map(|name| row.get(name)?.as_u64()).collect()
}

/// The rows of each table in the order of their keys, as `until` leaves them.
fn plain_rows(generated: &Generated) -> Vec<Vec<Row>> {
    let program = compile(&generated.text(true), reference()).unwrap();
    let mut tables: Vec<Vec<Row>> = Vec::new();
    for (table, has_until) in TABLES.into_iter().zip(generated.has_until) {
        let parents: Option<foldhash::HashSet<_>> = tables.last().map(|rows| rows.iter().map(indices).collect());
        let (mut kept, mut above, mut has_stopped) = (Vec::new(), Row::new(), false);
        for mut row in parsed(program.rows().table(table)) {
            let mut parent = indices(&row);
            if parent.pop() == Some(0) {
                (above, has_stopped) = (Row::new(), false);
            }
            for name in ["n", "x", "y", "t"] {
                assert_eq!(
                    &row[&format!("before_{name}")],
                    above.get(name).unwrap_or(&Value::Null),
                    "{table}: {row:?}"
                );
            }
            above = row.clone();
            if !has_stopped && parents.as_ref().is_none_or(|parents| parents.contains(&parent)) {
                has_stopped = has_until && row["stop"] == true;
                row["id"] = json!(kept.len() + 1);
                kept.push(row);
            }
        }
        tables.push(kept);
    }
    tables
}

/// It sorts as the times do, whatever their places. None comes first.
fn rank(row: &Row) -> Option<String> {
    let digits = row["rank"].as_str()?.chars().filter(char::is_ascii_digit);
    Some(format!("{:0<23}", digits.collect::<String>()))
}

fn check_orders(program: &Program, tables: &[Vec<Row>], random: &mut Rng) {
    let (start, threads) = (random.u64(..4), random.usize(1..4));
    let rows = || program.rows().range(start..1000).threads(threads);
    let later = |row: &&Row| indices(row)[0] >= start;
    for (table, plain) in TABLES.into_iter().zip(tables) {
        let filters = random.bool();
        let mut wanted: Vec<_> = plain.iter().filter(later).filter(|row| !filters || row["n"] != 0).cloned().collect();
        wanted.sort_by_cached_key(rank);
        let got = parsed(if filters { rows().table(table).filter("n") } else { rows().table(table) });
        assert!(
            got == wanted,
            "{table} from {start}: {:?}",
            got.iter().zip(&wanted).find(|(got, wanted)| got != wanted)
        );
    }
}

fn check_merged(program: &Program, tables: &[Vec<Row>]) {
    let tagged = |(table, rows): (&'static str, &Vec<Row>)| {
        let tag = |row: &Row| [("_table".to_owned(), json!(table))].into_iter().chain(row.clone()).collect::<Row>();
        rows.iter().map(tag).collect::<Vec<_>>()
    };
    let mut wanted: Vec<_> = TABLES.into_iter().zip(tables).flat_map(tagged).collect();
    wanted.sort_by_cached_key(rank);
    let got = parsed(program.rows());
    assert!(got == wanted, "merged: {:?}", got.iter().zip(&wanted).find(|(got, wanted)| got != wanted));
}

fn check_paths(program: &Program, tables: &[Vec<Row>]) {
    for (i, probe) in (0..).zip(parsed(program.rows().table("probe"))) {
        let family: Vec<_> = tables[1].iter().filter(|row| indices(row)[0] == i).collect();
        let numbers: Vec<_> = family.iter().map(|row| row["n"].as_u64().unwrap()).collect();
        let chosen = probe["j"].as_u64().map(|j| family[j as usize]);
        let under =
            tables[2].iter().rfind(|row| chosen.is_some_and(|parent| indices(row).starts_with(&indices(parent))));
        let listed = numbers.iter().chain([2, 0, 1].into_iter().filter_map(|j| numbers.get(j)));
        let wanted = json!({
            "count": family.len(),
            "sum": numbers.iter().sum::<u64>(),
            "most": numbers.iter().max(),
            "last": family.last().map(|row| &row["x"]),
            "j": probe["j"],
            "y": chosen.map(|row| &row["y"]),
            "id": chosen.map(|row| &row["id"]),
            "under": under.map(|row| &row["id"]),
            "all": listed.map(|n| format!("{n};")).collect::<String>(),
        });
        assert_eq!(Value::Object(probe), wanted, "row {i} of the probe");
    }
}

pub(super) fn check(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let generated = Generated::new(&mut random);
    let source = generated.text(false);
    println!("seed {seed}\n{source}");
    let (without_probe, _) = source.split_once("table probe").unwrap();
    let tables = plain_rows(&generated);
    for settings in [reference()].into_iter().chain(rivals()) {
        let program = compile(&source, settings).unwrap();
        check_orders(&program, &tables, &mut random);
        check_paths(&program, &tables);
        check_merged(&compile(without_probe, settings).unwrap(), &tables);
    }
}
