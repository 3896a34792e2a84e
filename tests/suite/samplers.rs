//! The samplers against their distributions. Seeds are fixed, so a fit passes always or never.

use crate::engines;
use polydat::{Compiler, Format, Program, Rows};
use statrs::function::erf::{erf_inv, erfc, erfc_inv};
use statrs::function::gamma::gamma_ur;
use std::f64::consts::SQRT_2;
use std::fmt::Debug;
use std::str::FromStr;

const ROWS: u64 = 40_000;
/// The rows on which the engines are compared. The fastest alone gives the rest.
const COMPARED_ROWS: u64 = 300;
const TWO_TO_64: f64 = u64::MAX as f64;

/// The text of some rows, on which all engines agree.
fn text(compiler: Compiler, source: &str, rows: u64) -> String {
    text_of(compiler, source, rows, Program::rows)
}

fn text_of(compiler: Compiler, source: &str, rows: u64, select: impl Fn(&Program) -> Rows) -> String {
    let run = |engine, rows| {
        let program = compiler.clone().engine(engine).compile(source).unwrap_or_else(|error| panic!("{error}"));
        let mut text = Vec::new();
        select(&program).range(0..rows).write(Format::Csv, &mut text).unwrap_or_else(|error| panic!("{error}"));
        String::from_utf8(text).unwrap()
    };
    let mut engines: Vec<_> = engines().collect();
    let all = run(engines.pop().unwrap(), rows);
    for engine in engines {
        assert!(all.starts_with(&run(engine, rows.min(COMPARED_ROWS))), "{engine:?} differs on {source}");
    }
    all.split_once('\n').unwrap().1.to_owned()
}

pub fn column<T: FromStr<Err: Debug>>(expression: &str, rows: u64) -> Vec<T> {
    let text = text(Compiler::new(), &format!("input cycle: u64\nx := {expression}"), rows);
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// The values of a call for each of some `r`.
pub fn at<T: FromStr<Err: Debug>>(node: &str, parameters: &str, rs: &[u64]) -> Vec<T> {
    let listed: Vec<_> = rs.iter().map(u64::to_string).collect();
    column(
        &format!("{node}(hash(0) * 0 + fixed_values_u64(cycle, {}), {parameters})", listed.join(", ")),
        rs.len() as u64,
    )
}

/// A chi-square test of the bins between rising `edges`, where `below` is the probability of less than an edge.
/// A bin that expects too few values joins the next.
pub fn assert_fits<T: PartialOrd + Copy>(what: &str, values: &[T], edges: &[T], below: impl Fn(T) -> f64) {
    let (total, mut counts) = (values.len() as f64, vec![0.0; edges.len() + 1]);
    values.iter().for_each(|value| counts[edges.partition_point(|edge| edge <= value)] += 1.0);
    let ends = edges.iter().map(|&edge| below(edge) * total).chain([total]);
    let (mut start, mut seen, mut chi_square, mut bins) = (0.0, 0.0, 0.0, 0.0);
    for (bin, (count, end)) in counts.into_iter().zip(ends).enumerate() {
        seen += count;
        if bin == edges.len() || (end - start >= 7.0 && total - end >= 7.0) {
            chi_square += (seen - (end - start)).powi(2) / (end - start);
            (start, seen, bins) = (end, 0.0, bins + 1.0);
        }
    }
    assert!(bins >= 2.0, "{what} has too few values to judge");
    let is_likely = chi_square == 0.0 || gamma_ur((bins - 1.0) / 2.0, chi_square / 2.0) > 1e-4;
    assert!(is_likely, "{what}: chi-square is {chi_square} for {bins} bins");
}

/// Each number below `n` is as likely as the others, and no other occurs.
pub fn assert_even(what: &str, values: impl IntoIterator<Item = u64>, n: u64) {
    let values: Vec<_> = values.into_iter().collect();
    assert!(values.iter().all(|&value| value < n), "{what} leaves its range");
    assert_fits(what, &values, &Vec::from_iter(1..n), |edge| edge as f64 / n as f64);
}

/// The bins are hundredths of the probability, and finer in the tails.
pub fn assert_follows(expression: &str, distribution: impl Fn(f64) -> f64) {
    let probabilities: Vec<_> = column(expression, ROWS).into_iter().map(distribution).collect();
    let mut edges: Vec<_> = (1..100).map(|i| f64::from(i) / 100.0).collect();
    edges.extend([2e-4, 1e-3, 3e-3].into_iter().flat_map(|tail| [tail, 1.0 - tail]));
    edges.sort_by(f64::total_cmp);
    assert_fits(expression, &probabilities, &edges, |edge| edge);
}

pub fn normal_below(z: f64) -> f64 {
    0.5 * erfc(-z / SQRT_2)
}

#[test]
fn continuous_samplers_fit() {
    assert_follows("normal(hash(cycle), 100, 15)", |x| normal_below((x - 100.0) / 15.0));
    assert_follows("lognormal(hash(cycle + 1M), -2.0, 1.5)", |x| normal_below((x.ln() + 2.0) / 1.5));
    assert_follows("exponential(hash(cycle + 2M), 0.25)", |x| 1.0 - (-0.25 * x).exp());
    assert_follows("pareto(hash(cycle + 3M), 10, 1.16)", |x| 1.0 - (10.0 / x).powf(1.16));
    assert_follows("(normal(hash(cycle + 4M), cycle, cycle + 1) - cycle) / (cycle + 1)", normal_below);
}

#[test]
fn quantiles_are_accurate_to_both_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rs = vec![0, 1, (1 << 63) - 1];
    rs.extend((1..64).map(|shift| random.u64(..) >> shift).flat_map(|r| [r, (1 << 63) - 1 - r]));
    rs.extend((0..200).map(|step| step * (u64::MAX / 400)));
    rs.extend(rs.clone().into_iter().map(|r| !r));
    let low = |r: u64| (r as f64 + 0.5) / TWO_TO_64;
    let normal = |r: u64| match r >> 62 {
        0 => -SQRT_2 * erfc_inv(2.0 * low(r)),
        3 => SQRT_2 * erfc_inv(2.0 * low(!r)),
        _ => SQRT_2 * erf_inv(((i128::from(r) - (1 << 63)) as f64 + 0.5) * 2.0 / TWO_TO_64),
    };
    let exponential = |r: u64| if r < 1 << 63 { -(-low(r)).ln_1p() } else { -low(!r).ln() };
    let assert_close = |node, parameters, exact: &dyn Fn(u64) -> f64| {
        for (&r, value) in rs.iter().zip(at::<f64>(node, parameters, &rs)) {
            assert!((value / exact(r) - 1.0).abs() < 1e-12, "{node}({r}, {parameters}) is {value}, not {}", exact(r));
        }
    };
    assert_close("normal", "0, 3", &|r| 3.0 * normal(r));
    assert_close("lognormal", "1, 2", &|r| (1.0 + 2.0 * normal(r)).exp());
    assert_close("exponential", "0.3", &|r| exponential(r) / 0.3);
    assert_close("pareto", "7, 1.5", &|r| 7.0 * low(!r).powf(-1.0 / 1.5));
    // These parameters are about the widest that are accepted.
    assert_close("normal", "0, 1.95e307", &|r| 1.95e307 * normal(r));
    assert_close("lognormal", "0, 77", &|r| (77.0 * normal(r)).exp());
    assert_close("exponential", "2.6e-307", &|r| exponential(r) / 2.6e-307);
    assert_close("pareto", "1, 0.064", &|r| low(!r).powf(-1.0 / 0.064));
}

#[test]
fn poisson_fits_small_and_middling_means() {
    for mean in [0.002f64, 0.7, 4.0, 31.9, 32.0, 47.5, 1000.25] {
        let counts = column::<u64>(&format!("poisson(hash(cycle + {}), {mean:?})", mean.to_bits()), ROWS);
        let edges = Vec::from_iter(1..2 * mean as u64 + 20);
        assert_fits(&format!("poisson {mean}"), &counts, &edges, |edge| gamma_ur(edge as f64, mean));
    }
}

#[test]
fn poisson_fits_enormous_means_to_the_last_digit() {
    for mean in [1e9f64, 1e15, 1e19] {
        let counts = column::<u64>(&format!("poisson(hash(cycle), {mean:?})"), ROWS);
        let scores: Vec<_> = counts.iter().map(|&count| count.wrapping_sub(mean as u64) as i64 as f64).collect();
        let edges: Vec<_> = (-40..=40).map(|tenths| f64::from(tenths) / 10.0 * mean.sqrt()).collect();
        assert_fits(&format!("poisson {mean}"), &scores, &edges, |edge| normal_below(edge / mean.sqrt()));
        assert_even("the last bits", counts.iter().map(|count| count % 64), 64);
    }
}

#[test]
fn poisson_keeps_its_rarest_counts() {
    // One `r` in 2^64 has a probability of 5.4e-20, so a mean of 1e-18 is worth 18 of them.
    assert_eq!(at::<u64>("poisson", "1e-18", &[0, !18, !17, !0]), [0, 0, 1, 1]);
    assert_eq!(at::<u64>("poisson", "0", &[0, !0]), [0, 0]);
    for mean in [0.01, 4.0, 31.0] {
        let rs = [0, !(1 << 40), !(1 << 24), !0];
        let counts = at::<u64>("poisson", &format!("{mean:?}"), &rs);
        let beyond = |count: u64| {
            let terms = (1..300u64).scan(f64::exp(-mean), |term, k| {
                *term *= mean / k as f64;
                Some(*term)
            });
            terms.skip(count as usize).sum::<f64>()
        };
        let exact = |r: u64| (0..).find(|&count| beyond(count) <= !r as f64 / TWO_TO_64).unwrap();
        assert_eq!(counts[..3], [0, exact(rs[1]), exact(rs[2])], "{mean}");
        assert!(beyond(counts[3]) < 1e-14 && beyond(counts[3] - 2) > 1e-21, "{mean}: {counts:?}");
    }
    assert!(at::<u64>("poisson", "1000", &[0, 1, !1, !0]).iter().all(|count| (700..1300).contains(count)));
}

/// The weight of the first `n` keys: term by term, and past a thousand as an integral, which is then as good.
fn zipf_weight(n: u64, s: f64) -> f64 {
    let head: f64 = (1..=n.min(1000)).map(|rank| (rank as f64).powf(-s)).sum();
    let span = ((n.max(1000) as f64 + 0.5) / 1000.5).ln();
    head + if s == 1.0 { span } else { 1000.5f64.powf(1.0 - s) * ((1.0 - s) * span).exp_m1() / (1.0 - s) }
}

#[test]
fn zipf_fits_every_size_and_exponent() {
    const TRILLION: u64 = 1_000_000_000_000;
    let cases = [
        (2, 1.0),
        (10, 0.0),
        (10, 0.5),
        (30, 2.0),
        (1000, 1.0),
        ((1 << 20) + 100, 0.0),
        (3_000_000, 0.3),
        (TRILLION, 0.0),
        (TRILLION, 0.99),
        (TRILLION, 1f64.next_down()),
        (TRILLION, 1.0),
        (TRILLION, 1f64.next_up()),
        (TRILLION, 1.2),
        (u64::MAX, 0.0),
        (u64::MAX, 0.8),
        (u64::MAX, 1.0),
        (u64::MAX, 9.0),
    ];
    for (case, (n, s)) in cases.into_iter().enumerate() {
        let expression = format!("zipf(hash(cycle + {case} * 1M), {n}, {s:?})");
        let keys = column::<u64>(&expression, ROWS);
        let mut edges: Vec<_> = (1..30).chain((5..64).map(|bits| 1 << bits)).filter(|&edge| edge < n).collect();
        edges.extend((1..16).map(|part| n / 16 * part).chain([n - 1 - n / 1000]).filter(|&edge| edge > 0));
        edges.sort_unstable();
        assert_fits(&expression, &keys, &edges, |edge| zipf_weight(edge, s) / zipf_weight(n, s));
        // A key that had passed through a float would have lost its last bits.
        if n >= TRILLION && s <= 1.2 {
            assert_even(&expression, keys.iter().filter(|&&key| key > n >> 20).map(|key| key % 64), 64);
        }
    }
}

#[test]
fn zipf_does_not_heap_rejected_keys_on_the_last() {
    // The last block of 4096 keys has only one within the range.
    let n = 1 << 20;
    assert!(column::<u64>(&format!("zipf(hash(cycle), {n}, 0)"), ROWS).iter().filter(|&&key| key == n - 1).count() < 3);
}

#[test]
fn zipf_gives_the_first_key_when_no_other_has_weight() {
    for parameters in ["1, 0", "1, 1", "1000, 70", "18446744073709551615, 128", "1000, 1e308"] {
        assert!(column::<u64>(&format!("zipf(hash(cycle), {parameters})"), 1000).iter().all(|&key| key == 0));
        assert_eq!(at::<u64>("zipf", parameters, &[0, 1, !1, !0]), [0; 4], "{parameters}");
    }
}

#[test]
fn parameters_may_change_from_row_to_row() {
    let rows = |expression: &str| column::<u64>(expression, 900);
    let n = "fixed_values_u64(cycle, 5, 5, 5000000000)";
    let varying = [
        rows(&format!("zipf(hash(cycle), {n}, fixed_values_f64(cycle, 0.0, 1.5, 1.5))")),
        rows("poisson(hash(cycle), fixed_values_f64(cycle, 0.0, 3.0, 99.0))"),
    ];
    let fixed = [
        ["5, 0", "5, 1.5", "5000000000, 1.5"].map(|parameters| rows(&format!("zipf(hash(cycle), {parameters})"))),
        [0, 3, 99].map(|mean| rows(&format!("poisson(hash(cycle), {mean})"))),
    ];
    for (varying, fixed) in varying.into_iter().zip(fixed) {
        assert_eq!(varying, Vec::from_iter((0..900).map(|row| fixed[row % 3][row])));
    }
}

#[test]
fn hotspot_is_even_within_each_group() {
    let cases = [(100, 0.07, 7, 0.8), (10, 0.25, 3, 0.5), (50, 0.5, 25, 0.0), (50, 0.5, 25, 1.0), (50, 1e-300, 1, 0.3)];
    for (n, fraction, hot, p) in cases {
        let expression = format!("hotspot(hash(cycle), {n}, {fraction:?}, {p:?})");
        let below = |edge: u64| {
            p * edge.min(hot) as f64 / hot as f64 + (1.0 - p) * edge.saturating_sub(hot) as f64 / (n - hot) as f64
        };
        assert_fits(&expression, &column(&expression, ROWS), &Vec::from_iter(1..n), below);
    }
    assert_even("no hot keys", column("hotspot(hash(cycle), 20, 0, 1)", ROWS), 20);
    assert_even("no cold keys", column("hotspot(hash(cycle), 20, 1, 0.5)", ROWS), 20);
    assert_eq!(at::<u64>("hotspot", "2, 0.5, 1", &[0, !0]), [0, 0]);
    assert_eq!(at::<u64>("hotspot", "2, 0.5, 0", &[0, !0]), [1, 1]);
}

#[test]
fn permute_gives_each_value_once() {
    for n in [1, 2, 3, 31, 32, 33, 64, 65, 127, 1000, 4096, 4097, 20_011] {
        let mut values = column::<u64>(&format!("permute(cycle, {n})"), n);
        assert!(n < 30 || !values.is_sorted());
        values.sort_unstable();
        assert_eq!(values, Vec::from_iter(0..n));
    }
}

#[test]
fn permute_scatters_the_largest_ranges() {
    for n in [1_000_000_000_000, 1 << 63, (1 << 63) + 1, u64::MAX] {
        let mut values = column::<u64>(&format!("permute(checked_sub({}, cycle), {n})", n - 1), 10_000);
        let eighth = |value: u64| (u128::from(value) * 8 / u128::from(n)) as u64;
        assert_even("neighbours", values.chunks(2).map(|pair| eighth(pair[0]) * 8 + eighth(pair[1])), 64);
        assert_even("the last bits", values.iter().map(|value| value % 64), 64);
        values.sort_unstable();
        assert!(values.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn permute_follows_the_seed() {
    let order = |seed| text(Compiler::new().seed(seed), "input cycle: u64\nx := permute(cycle, 20)", 20);
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}

#[test]
fn below_and_between_are_even_and_reach_both_ends() {
    assert_even("below", column("below(draw(), 37)", ROWS), 37);
    assert_even("below, of most of 2^64", column("below(draw(), 3 << 62) >> 58", ROWS), 48);
    assert_even("u64", column::<u64>("between(draw(), 10, 19)", ROWS).iter().map(|x| x - 10), 10);
    assert_even("i64", column::<i64>("between(draw(), -5, 5)", ROWS).iter().map(|x| (x + 5) as u64), 11);
    assert_even("every u64", column("between(draw(), 0, 18446744073709551615) >> 58", ROWS), 64);
    assert_follows("between(draw(), -1.5, 2.5)", |x| (x + 1.5) / 4.0);
    assert_eq!(at::<u64>("below", "37", &[0, !0]), [0, 36]);
    assert_eq!(at::<i64>("between", "-5, 5", &[0, !0]), [-5, 5]);
    let ends = at::<f64>("between", "1.0, 2.0", &[0, !0]);
    assert!(ends[0] == 1.0 && (1.0..2.0).contains(&ends[1]), "{ends:?}");
}

#[test]
fn flips_and_nulls_have_their_probability() {
    for p in [0.001, 0.3, 0.999] {
        for expression in [format!("flip(draw(), {p})"), format!("is_null(nullable(draw(), {p}, cycle))")] {
            assert_fits(&expression, &column(&expression, ROWS), &[true], |_| 1.0 - p);
        }
    }
    assert_eq!(at::<bool>("flip", "0.0", &[0, !0]), [false; 2]);
    assert_eq!(at::<bool>("flip", "1.0", &[0, !0]), [true; 2]);
}

#[test]
fn choices_follow_their_weights() {
    assert_even("choose", column("choose(draw(), 3, 0, 4, 1, 2)", ROWS), 5);
    let chosen = column::<u64>("choose_weighted(draw(), 0, 50, 1, 0.5, 4, 0, 2, 30, 3, 19.5)", ROWS);
    assert!(!chosen.contains(&4));
    assert_fits("choose_weighted", &chosen, &[1, 2, 3], |edge| [0.0, 0.5, 0.505, 0.805][edge as usize]);
}

/// Both the first and the last bits of a pair of draws fall evenly on a grid.
fn assert_independent(what: &str, pairs: impl Iterator<Item = (u64, u64)> + Clone) {
    assert_even(what, pairs.clone().map(|(a, b)| (a >> 61) * 8 + (b >> 61)), 64);
    assert_even(what, pairs.map(|(a, b)| a % 8 * 8 + b % 8), 64);
}

/// The numbers in each line.
fn numbers(text: &str) -> Vec<Vec<u64>> {
    let line = |line: &str| line.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()).collect();
    text.lines().map(line).collect()
}

#[test]
fn columns_rows_and_seeds_draw_independently() {
    let source = "a := draw()\nb := draw()\nc := printf(\"{} {}\", draw(), draw())";
    let [rows, reseeded] = [0, 1].map(|seed| numbers(&text(Compiler::new().seed(seed), source, 10_000)));
    assert_independent("two columns", rows.iter().map(|row| (row[0], row[1])));
    assert_independent("two draws of one column", rows.iter().map(|row| (row[2], row[3])));
    assert_independent("two rows", rows.chunks(2).map(|rows| (rows[0][0], rows[1][0])));
    assert_independent("two columns, a row apart", rows.windows(2).map(|rows| (rows[0][1], rows[1][0])));
    assert_independent("two seeds", rows.iter().zip(&reseeded).map(|(one, other)| (one[0], other[0])));
}

#[test]
fn the_elements_of_an_array_draw_independently() {
    let rows = numbers(&text(Compiler::new(), "tile t := \"@for i in 0..8 { ${draw()}; }\"", 5000));
    for (a, b) in (0..8).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert_independent("two elements", rows.iter().map(|row| (row[a], row[b])));
    }
    assert_independent("elements of two rows", rows.windows(2).map(|rows| (rows[0][1], rows[1][0])));
}

#[test]
fn parents_and_children_draw_independently() {
    let source = "table p rows 5000 { x := draw() }\ntable c per p rows 2 { above := p.x\nx := draw() }";
    let rows = numbers(&text_of(Compiler::new(), source, 5000, |program| program.rows().table("c")));
    assert_eq!(rows.len(), 10_000);
    assert_independent("parent and child", rows.iter().map(|row| (row[0], row[1])));
    assert_independent("siblings", rows.chunks(2).map(|rows| (rows[0][1], rows[1][1])));
    assert_independent("cousins", rows[1..].chunks_exact(2).map(|rows| (rows[0][1], rows[1][1])));
}
