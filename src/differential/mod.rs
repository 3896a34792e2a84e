//! The differential test: generated programs must give the same values, bytes and errors on the interpreter without any
//! pass as on every engine, at every vector level. `POLYDAT_DIFFERENTIAL_SECONDS` makes it go on for longer, and
//! `POLYDAT_DIFFERENTIAL_FROM` gives the first seed.

mod expression;
mod loops;
mod nested;
mod program;
mod setup;
mod state;
mod tables;
mod template;
mod traversals;

use crate::api::Program;
use crate::engines::Settings;
use crate::run::format::TEXT;
use crate::run::{Dialect, Format, Length, OutputFormat, Request, RunOptions, Style};
use crate::value::{Type, Value};
use fastrand::Rng;
use program::{DocumentShape, Generator};
use setup::{compile, reference, rivals};
use std::time::Instant;

const DIALECTS: [Dialect; 4] = [Dialect::Postgres, Dialect::MySql, Dialect::Sqlite, Dialect::DuckDb];

const EDGES: [u64; 8] =
    [0, 1, 99_999_970, (1 << 32) - 30, 9_999_999_999_999_970, (1 << 63) - 30, 1 << 63, u64::MAX - 30];

/// Every format that has a name, and the forms of those on standard output.
fn formats() -> Vec<&'static OutputFormat> {
    OutputFormat::all().into_iter().flat_map(|format| [Some(format), format.on_stdout]).flatten().collect()
}

/// What a host sees in a seeded series of sets and pulls, and the costly steps after each pull. With `is_fresh`, each
/// turn has a new kernel, which can have kept nothing.
fn pulled(program: &Program, seed: u64, is_fresh: bool) -> (Vec<String>, Vec<String>) {
    let (mut random, mut kernel, mut seen, mut steps) =
        (Rng::with_seed(seed), program.kernel(), Vec::new(), Vec::new());
    let (outputs, mut sets): (Vec<_>, Vec<(_, Value)>) =
        (program.outputs().map(|(name, _)| name).collect(), Vec::new());
    for turn in 0..30 {
        sets.push(match random.u8(..6) {
            0 => ("cycle", [0, 1 << 63, u64::MAX, random.u64(..)][turn % 4].into()),
            1 | 2 => ("cycle", random.u64(..6).into()),
            3 => ("unset", if random.bool() { Value::NONE } else { random.u64(..4).into() }),
            4 => ("gain", (f64::from(random.u8(..4)) * 2.5 - 4.0).into()),
            _ => (
                "note",
                [Value::NONE, "a,\"b\"\n".into(), "".into(), "long ".repeat(900).into()][random.usize(..4)].clone(),
            ),
        });
        if is_fresh {
            kernel = program.kernel();
        }
        for (name, value) in &sets[if is_fresh { 0 } else { turn }..] {
            kernel.set_input(name, value.clone()).unwrap();
        }
        for _ in 0..random.usize(..outputs.len()) {
            let name = outputs[random.usize(..outputs.len()).max(random.usize(..outputs.len()))];
            let value = kernel.pull(name).map_or_else(|error| error.to_string(), |value| format!("{value:?}"));
            seen.push(format!("turn {turn}, {name}: {value}"));
            steps.push(format!("turn {turn}, {name}: {} steps", kernel.counts().steps));
        }
    }
    (seen, steps)
}

/// The lines of a seeded series of runs, each with its error if it has one.
fn streamed(program: &Program, seed: u64) -> Vec<String> {
    let (mut random, mut seen) = (Rng::with_seed(seed), Vec::new());
    let outputs: Vec<_> = program.outputs().map(|(name, _)| name.to_owned()).collect();
    for format in formats().into_iter().chain([&TEXT]) {
        let mut selection: Vec<_> = match format {
            _ if format == &TEXT => vec![outputs[outputs.len() - 1].clone()],
            _ => random
                .choice(&outputs)
                .into_iter()
                .chain(outputs.iter().filter(|_| random.u8(..3) == 0))
                .cloned()
                .collect(),
        };
        if format.column_type.is_some() {
            // A schema has each column once.
            selection.sort();
            selection.dedup();
        }
        let start = if random.bool() { 0 } else { random.choice(EDGES).unwrap() };
        let request = Request {
            selection: Some(selection),
            format: Some(format),
            style: Style { dialect: random.choice(DIALECTS).unwrap(), ..Style::default() },
            start,
            cycles: 70,
            threads: random.usize(1..3),
            ..Request::default()
        };
        run(program, &request, &mut seen);
    }
    seen
}

/// The lines of each table, with and without a filter, and its error if it has one.
fn tables_streamed(program: &Program, seed: u64) -> Vec<String> {
    let (mut random, mut seen) = (Rng::with_seed(seed), Vec::new());
    for (number, table) in program.tables().enumerate() {
        let format = random.choice(formats());
        // Random bits soon fail in the signed columns of a schema.
        let columns = table.columns().filter(|column| column.name != "seed").map(|column| column.name.to_owned());
        let request = Request {
            table: Some(number),
            selection: Some(columns.collect()),
            filter: random.bool().then(|| "last".to_owned()),
            format,
            start: random.u64(..20),
            cycles: 40,
            chunk: random.u64(1..40),
            ..Request::default()
        };
        run(program, &request, &mut seen);
    }
    seen
}

fn run(program: &Program, request: &Request, seen: &mut Vec<String>) {
    let mut bytes = Vec::new();
    let table = request.table.map(|table| program.compiled().tables[table].name.clone());
    let length = Length::Cycles(request.cycles);
    let options = RunOptions { request: request.clone(), tables: Vec::from_iter(table), length, parts: None };
    let outcome = program.prepare(&options).and_then(|run| run.write(&mut bytes));
    if let Some(format) = request.format.filter(|format| format.is_binary) {
        seen.extend(bytes.chunks(64).map(|line| format!("{}: {}", format.name, data_encoding::HEXLOWER.encode(line))));
    } else {
        seen.extend(String::from_utf8(bytes).expect("rows are UTF-8").split_inclusive('\n').map(str::to_owned));
    }
    seen.extend(outcome.err().map(|error| error.to_string()));
}

fn assert_same(wanted: &[String], got: &[String], source: &str, seed: u64, settings: Settings) {
    if let Some(line) = (0..wanted.len().max(got.len())).find(|&line| wanted.get(line) != got.get(line)) {
        panic!("seed {seed}, {settings:?}\n{source}\nwanted {:?}\n   got {:?}", wanted.get(line), got.get(line));
    }
}

fn compare_streams(source: &str, seed: u64, observe: fn(&Program, u64) -> Vec<String>) {
    let wanted = observe(&compile(source, reference()).unwrap(), seed);
    for settings in rivals() {
        assert_same(&wanted, &observe(&compile(source, settings).unwrap(), seed), source, seed, settings);
    }
}

/// Every engine must give the values of a fresh kernel, and all must run the same number of costly steps.
fn compare_pulls(source: &str, seed: u64) {
    let (wanted, _) = pulled(&compile(source, reference()).unwrap(), seed, !source.contains("counter("));
    let mut wanted_steps = None;
    // Pulls use no vector instructions, so one level is enough.
    for settings in rivals().into_iter().take(3) {
        let (values, steps) = pulled(&compile(source, settings).unwrap(), seed, false);
        assert_same(&wanted, &values, source, seed, settings);
        assert_same(wanted_steps.get_or_insert_with(|| steps.clone()), &steps, source, seed, settings);
    }
}

/// JSON and CSV tiles must read back, whatever the values in their holes.
fn read_back(generator: &Generator, seed: u64) {
    let mut kernel = compile(&generator.source, reference()).unwrap().kernel();
    for cycle in (0..12).chain(EDGES) {
        kernel.set_input("cycle", cycle.into()).unwrap();
        for (name, shape) in &generator.documents {
            let Ok(text) = kernel.pull(name).map(|text| text.to_string()) else { continue };
            let is_valid = match shape {
                DocumentShape::Json => serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(),
                DocumentShape::Csv { fields } => {
                    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
                    reader.records().map(|record| record.map(|record| record.len()).ok()).eq([Some(*fields)])
                }
            };
            assert!(is_valid, "seed {seed}: `{name}` gives {text:?} in cycle {cycle}\n{}", generator.source);
        }
    }
}

/// The programs are dealt to two tests, which run side by side. Program `n` calls node `n` of the registry, and so on round.
fn check_every_other(first: u64) {
    let nodes: Vec<_> = crate::library::all_nodes().collect();
    let seconds = std::env::var("POLYDAT_DIFFERENTIAL_SECONDS")
        .map_or(0, |seconds| seconds.parse().expect("a number of seconds"));
    let started = Instant::now();
    let skipped: u64 = std::env::var("POLYDAT_DIFFERENTIAL_FROM").map_or(0, |seed| seed.parse().expect("a seed"));
    let seeds = (skipped.next_multiple_of(2) + first..)
        .step_by(2)
        .take_while(|&seed| seed < nodes.len() as u64 || started.elapsed().as_secs() < seconds);
    let checked = seeds.map(|seed| {
        let generator = Generator::program(seed, &nodes, nodes[seed as usize % nodes.len()]);
        // Should a program crash the process, this is the last word of it.
        println!("seed {seed}\n{}", generator.source);
        compare_pulls(&generator.source, seed);
        compare_streams(&generator.source, seed, streamed);
        read_back(&generator, seed);
        if seed % 8 < 2 {
            let source = Generator::new(seed, &nodes).with_tables();
            println!("{source}");
            compare_streams(&source, seed, tables_streamed);
        } else if seed % 16 < 4 {
            state::check(seed);
        } else if seed % 16 < 6 {
            nested::check(seed);
        }
    });
    println!("{} programs agree", checked.count());
}

#[test]
fn even_programs_agree() {
    check_every_other(0);
}

#[test]
fn odd_programs_agree() {
    check_every_other(1);
}

#[test]
fn benchmark_programs_agree() {
    let lines = |program: &Program, start: u64| {
        let mut bytes = Vec::new();
        let rows = program.rows().range(start..start + if program.traversals() > 0 { 2 } else { 1000 });
        if program.outputs().any(|output| output == ("doc", Type::Str)) {
            rows.clone().tile("doc").write(Format::Text, &mut bytes).unwrap();
        }
        let tables: Vec<_> = program.compiled().tables.iter().map(|table| rows.clone().table(&table.name)).collect();
        for rows in if tables.is_empty() { vec![rows] } else { tables } {
            [Format::Csv, Format::Jsonl].into_iter().for_each(|format| rows.write(format, &mut bytes).unwrap());
        }
        String::from_utf8(bytes).unwrap().lines().map(str::to_owned).collect()
    };
    let programs = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs")).unwrap();
    let read = |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry.unwrap().path()).unwrap();
    let sources: Vec<_> = programs.map(|entry| read(entry).replace("ticks: u64 = 2500", "ticks: u64 = 9")).collect();
    assert!(sources.len() >= 6);
    for source in sources {
        // Far enough out, events arrive after the year 9999, and differences do not fit an i64.
        [0, if source.contains("arrival(") { 1 << 40 } else { 1 << 62 }]
            .into_iter()
            .for_each(|start| compare_streams(&source, start, lines));
    }
}
