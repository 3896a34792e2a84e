//! Every number that a node, a comprehension or the command line takes, at 10^12 and at 2^64 − 1.

use super::{capped, command, finish, streams};
use crate::engines;
use crate::sandbox::Sandbox;
use polydat::{Compiler, Format};

const ENORMOUS: [&str; 2] = ["1000000000000", "18446744073709551615"];
const GROUP: &str = "POLYDAT_SURVIVAL_GROUP";
const GROUPS: usize = 16;

const SPACES: &[&str] = &[
    "k in 1..9 step 2",
    "k in 1.0..9.0 step 2.0",
    "k in fib(5)",
    "k in fib_until(5)",
    "k in pow2(5)",
    "k in pow2_until(5)",
    "k in binomial(5)",
    "k in geometric(1, 2, 3)",
    "k in geometric_until(1, 2, 9)",
    "k in linear_starts(1, 2, 3)",
    "k in linear_steps(1, 2, 3)",
    "k in log_steps(1, 2, 3)",
    "k in unique(0..3)",
    "k in intersect(0..3, 0..2)",
    "k in subtract(0..3, 0..2)",
    "k in interleave(0..3, 0..2)",
    "k in take(skip(cycle(0..3, 2), 1), 4)",
    "k in concat_seq(\"3:r, 2:w\")",
    "k in bucket(\"3:r, 2:w\")",
    "k in interval_seq(\"3:r, 2:w\")",
    "(k, j) in zip_cycle(0..3, 0..2)",
    "k in 0..9, j in 0..9 order shells/2",
    "k in 0..9, j in 0..9 order extrema/2",
    "k in 0..9, j in 0..9 order diagonal/3",
    "k in 0..9, j in 0..9 order halton/3",
    "k in 0..9, j in 0..9 order sobol/3",
    "k in 0..9, j in 0..9 order lhs/3",
    "k in 0..9 order shuffle(count=3, seed=1)",
    "k in beta(2, 3) order lhs/3",
    "k in gamma(2, 3) order halton/3",
    "k in partitions(\"1%x2,~3,*/4 in 5..90\", 100)",
    "k in partitions(\"7,...\", 100)",
    "k in partitions(\"zipf:1,3\")",
    "k in partitions(\"bin:3\")",
    "k in partitions(\"*/fib:3\")",
    "k in partitions(\"mul:1,2\")",
];

/// The text, once for each of its numbers, with that one replaced.
fn with_each_number(text: &str, number: &str) -> Vec<String> {
    let is_start = |&(at, digit): &(usize, char)| {
        let before = &text[..at];
        let is_fraction = before.ends_with('.') && !before.ends_with("..");
        digit.is_ascii_digit()
            && !is_fraction
            && !before.ends_with(|c: char| c.is_ascii_digit() || c.is_alphabetic() && c != 'x' || c == '_')
    };
    let replaced =
        |(at, _)| format!("{}{number}{}", &text[..at], text[at..].trim_start_matches(|c: char| c.is_ascii_digit()));
    text.char_indices().filter(is_start).map(replaced).collect()
}

/// The items of a list that ends at its unmatched `)`, and what follows them.
fn items(text: &str) -> (Vec<&str>, &str) {
    let (mut items, mut start, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, 0, None, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' | '\'' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
            _ if quote.is_some() => {}
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                items.extend(Some(text[start..at].trim()).filter(|item| !item.is_empty()));
                if c == ')' {
                    return (items, &text[at..]);
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    panic!("no end in {text}")
}

/// A node's example with the number in each numeric argument and then in all, as a constant and as a wire.
fn calls(entry: &str, number: &str) -> Vec<String> {
    let (name, example) =
        (entry.lines().next().unwrap(), entry.split_once("```text\n").unwrap().1.lines().next().unwrap());
    let open = format!("{name}(");
    let (parameters, (before, rest)) =
        (items(entry.split_once(&open).unwrap().1).0, example.split_once(&open).unwrap());
    let (given, after) = items(rest);
    let is_numeric =
        |place: &usize| ["u64", "i64", "f64", "any"].iter().any(|ty| parameters[*place].contains(&format!(": {ty}")));
    let numeric: Vec<_> = (0..parameters.len()).filter(is_numeric).collect();
    let mut calls = with_each_number(example, number);
    for places in numeric.chunks(1).chain([&numeric[..]]) {
        for wire in [number.to_owned(), format!("{number} - cycle")] {
            let argument = |place: usize| match parameters.get(place) {
                Some(parameter) if places.contains(&place) => {
                    Some(if parameter.starts_with('#') { number } else { &wire })
                }
                parameter => given.get(place).copied().or_else(|| {
                    Some(match parameter?.split_once(" = ")?.1 {
                        "inf" => "1e999",
                        "-inf" => "-1e999",
                        default => default,
                    })
                }),
            };
            calls.push(format!("{before}{open}{}{after}", (0..).map_while(argument).collect::<Vec<_>>().join(", ")));
        }
    }
    calls
}

fn programs() -> Vec<String> {
    let entries: Vec<_> = include_str!("../../../guides/nodes.md").split("\n### ").skip(1).collect();
    assert!(entries.len() > 250);
    let mut programs = Vec::new();
    for number in ENORMOUS {
        programs.extend(entries.iter().flat_map(|entry| calls(entry, number)).map(|call| format!("out := {call}")));
        let spaces = SPACES.iter().flat_map(|space| with_each_number(space, number));
        programs
            .extend(spaces.map(|space| format!("p := for {space}\ntile out := \"@for p order lex/3 {{${{k}} }}\"")));
        let formats = ["${cycle | 5}", "${cycle | 05x}", "${cycle | >5}", "${1.5 | .2}", "${decimal('1.5') | .2}"];
        programs.extend(
            formats
                .iter()
                .flat_map(|hole| with_each_number(hole, number))
                .map(|hole| format!("tile out := <<<{hole}>>>")),
        );
    }
    programs.sort();
    programs.dedup();
    programs
}

/// There are too many for a process each, so this test runs itself under the caps, once for each group of them.
#[test]
fn in_nodes_and_comprehensions() {
    let Ok(group) = std::env::var(GROUP) else {
        for group in 0..GROUPS {
            let mut command = capped(std::env::current_exe().unwrap());
            command
                .args(["survival::numbers::in_nodes_and_comprehensions", "--exact", "--nocapture"])
                .env(GROUP, group.to_string());
            let output = command.output().unwrap();
            let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            let last: Vec<_> = stderr.lines().rev().take(12).collect();
            assert!(stdout.contains("1 passed"), "{}, last line first: {last:#?}", output.status);
        }
        return;
    };
    let (programs, mut worked) = (programs(), 0);
    for source in programs.iter().skip(group.parse().unwrap()).step_by(GROUPS) {
        eprintln!("{source}");
        let outcome = |engine| {
            let (program, mut rows) =
                (Compiler::new().engine(engine).compile(&format!("input cycle: u64\n{source}")), Vec::new());
            let written =
                program.and_then(|program| program.rows().range(0..2).tile("out").write(Format::Text, &mut rows));
            written.map(|()| rows).map_err(|error| error.to_string())
        };
        let outcomes: Vec<_> = engines().map(outcome).collect();
        let varies = ["random_", "thread_id", "current_epoch"].iter().any(|node| source.contains(node));
        assert!(varies || outcomes.iter().all(|outcome| *outcome == outcomes[0]), "the engines disagree");
        assert!(
            outcomes
                .iter()
                .filter_map(|outcome| outcome.as_ref().err())
                .all(|error| error.len() < 4096 && !error.contains("panicked"))
        );
        worked += usize::from(outcomes[0].is_ok());
    }
    assert!(3 * worked * GROUPS > programs.len(), "only {worked} got as far as their rows");
}

#[test]
fn in_options() {
    let source = "extern e: u64 = 1  input cycle: u64  n := draw() + e";
    for number in ENORMOUS {
        for option in ["--start N", "--seed N", "--threads N", "--chunk N", "--rate N", "e=N"] {
            streams(source, &format!("run case.polydat --emit csv --cycles {number} {}", option.replace('N', number)));
        }
        streams(
            source,
            &format!(
                "run case.polydat --emit arrow --cycles {number} --start {number} --threads {number} --chunk {number}"
            ),
        );
        let sandbox = Sandbox::new(source);
        for (arguments, statuses) in [
            ("run case.polydat --emit csv --cycles N --shard 7/N", &[0][..]),
            ("run case.polydat --emit csv --cycles N --parts N --out d", &[1]),
            ("run case.polydat --emit csv --shard N/N", &[2]),
            ("run case.polydat --emit csv --duration Ns", &[0, 2]),
            ("run case.polydat --emit csv --partition N", &[0, 1]),
            ("describe case.polydat --cycles 100 --sample N", &[0]),
            ("describe case.polydat --cycles N --sample 100", &[0]),
            ("explain case.polydat --cycles N", &[0]),
        ] {
            for engine in engines() {
                let ending =
                    finish(command(&sandbox, &arguments.replace('N', number), engine).spawn().unwrap(), 300_000);
                assert!(statuses.contains(&ending.status), "{arguments}: {}", ending.stderr);
            }
        }
    }
}
