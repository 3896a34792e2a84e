//! Random nests of traversals: a plain one must give the rows that its loops do.

use super::{assert_same, compile, reference, rivals, run};
use crate::api::Program;
use crate::run::format::CSV;
use crate::run::{Job, Request};
use fastrand::Rng;

/// With a sibling, no traversal is plain.
const SIBLING: &str = "\nfor never in 0..0 { even := never }";

/// The clauses of a space, in which `A` and `B` are its own elements, and `N` is a number from further out.
const OUTER: [&str; 7] = [
    "A in 0..90, B in 3..=60",
    "A in 0..100, B in 0..A",
    "A in 2..110, B in A..=100",
    "A in [7, 1, 30], B in 0..A * 120",
    "A in 0..N % 5 + 70, B in 0..64",
    "A in 0..=N % 4 - 1, B in [4, 2]",
    "A in 0..5000, B in 9..A % 12",
];
const FILTERS: [&str; 6] =
    ["", "", " where flip(draw(), 0.4)", " where (A + B) % 3 != 0", " where hash(A + B) % 50 == 0", " where A > 6000"];
const INNER: [&str; 5] = ["A in 0..2, B in [5]", "A in 0..N % 3", "A in N % 4..=2", "A in 0..N * 0", "A in [1, 0]"];

fn nest(random: &mut Rng) -> String {
    let (mut source, depth) = ("input cycle: u64  n0 := hash(cycle)\n".to_owned(), random.usize(1..4));
    for level in 1..=depth {
        let space = match level {
            1 => random.choice(OUTER).unwrap().to_owned() + random.choice(FILTERS).unwrap(),
            _ => random.choice(INNER).unwrap().to_owned(),
        };
        let mut text = format!("for {space} {{\n  n{level} := N + A + draw() % 100\n");
        text += if space.contains('B') { "  b := B\n" } else { "" };
        text += if random.u8(..4) == 0 { "  cursor c = range(0, 2)\n" } else { "" };
        text += if random.u8(..6) == 0 { "  const k := picky(\"\", A / 9)\n" } else { "" };
        let named = |letter: &str| format!("{letter}{level}");
        text = text.replace("b :=", &(named("x") + " :=")).replace("c =", &(named("c") + " ="));
        text = text.replace("k :=", &(named("k") + " :=")).replace('N', &format!("n{}", level - 1));
        source += &text.replace('A', &named("a")).replace('B', &named("b"));
    }
    source + &format!("  label := \"r{{n{depth}}}-{{cycle}}\"  even := n{depth} % 2 == 0\n") + &"}".repeat(depth)
}

fn request(seed: u64) -> Request {
    let mut random = Rng::with_seed(seed);
    Request {
        format: Some(&CSV),
        filter: (random.u8(..4) == 0).then(|| "even".to_owned()),
        start: random.u64(..9),
        cycles: random.u64(1..4),
        threads: random.usize(1..4),
        chunk: random.u64(1..200),
        ..Request::default()
    }
}

/// The rows, and the failure without its place, which the two ways name differently.
fn lines(program: &Program, seed: u64) -> Vec<String> {
    let mut seen = Vec::new();
    run(program, &request(seed), &mut seen);
    seen.iter().map(|line| line.split(" (").next().unwrap_or_default().to_owned()).collect()
}

#[test]
fn plain_traversals_agree_with_their_loops() {
    let mut plain = 0;
    for seed in 0..60 {
        let source = nest(&mut Rng::with_seed(seed));
        let wanted = lines(&compile(&(source.clone() + SIBLING), reference()).unwrap(), seed);
        for settings in rivals() {
            assert_same(&wanted, &lines(&compile(&source, settings).unwrap(), seed), &source, seed, settings);
        }
        let program = compile(&source, reference()).unwrap();
        let job = Job::new(program.compiled(), &request(seed), reference()).unwrap();
        plain += u32::from(!job.output.rows.source.is_nested());
    }
    assert!(plain >= 45, "only {plain} were plain");
}
