//! Distributions that are cut at bounds, against the shapes that they must keep.

use crate::samplers::{assert_fits, assert_follows, at, column, normal_below};

/// The distribution function between bounds, from the probability of a greater value.
fn cut(min: f64, max: f64, beyond: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    move |x| {
        assert!(min < x && x < max, "{x} is not between {min} and {max}");
        (beyond(min) - beyond(x)) / (beyond(min) - beyond(max))
    }
}

#[test]
fn a_normal_keeps_its_shape_wherever_it_is_cut() {
    let open = 1e9;
    for (min, max) in [(-1.0, 2.0), (0.0, open), (4.9, 6.0), (5.0, open), (30.0, 30.1), (-0.1, 0.1), (2.0, 2.2)] {
        let shape = || cut(min, max, |z| normal_below(-z));
        let (low, high) = (10.0 + 2.0 * min, 10.0 + 2.0 * max);
        assert_follows(&format!("(normal(draw(), 10, 2, min: {low:?}, max: {high:?}) - 10) / 2"), shape());
        assert_follows(&format!("-normal(draw(), 0, 1, min: {:?}, max: {:?})", -max, -min), shape());
    }
    // So far out it is an exponential, and so narrow it is flat.
    assert_follows("normal(draw(), -1e9, 1, min: 0) * 1e9", cut(0.0, open, |x| (-x).exp()));
    assert_follows("normal(draw(), 0, 1e30, min: 1, max: 2)", cut(1.0, 2.0, |x| -x));
    assert_follows("normal(draw(), cycle, 1, max: cycle) - cycle", cut(-open, 0.0, |z| normal_below(-z)));
}

#[test]
fn so_do_the_other_continuous_ones() {
    let lognormal = |x: f64| normal_below((1.0 - x.ln()) / 0.5);
    assert_follows("lognormal(draw(), 1, 0.5, min: -3, max: 4)", cut(0.0, 4.0, lognormal));
    assert_follows("lognormal(draw(), 1, 0.5, min: 1000)", cut(1000.0, 1e99, lognormal));
    assert_follows("exponential(draw(), 0.5, max: 3)", cut(0.0, 3.0, |x| (-0.5 * x).exp()));
    assert_follows("exponential(draw(), 2, min: 5000) - 5000", cut(0.0, 1e9, |x| (-2.0 * x).exp()));
    assert_follows("pareto(draw(), 10, 1.16, min: 3, max: 50)", cut(10.0, 50.0, |x| x.powf(-1.16)));
    assert_follows("pareto(draw(), 10, 0.01, min: 1e9, max: 1e12)", cut(1e9, 1e12, |x| x.powf(-0.01)));
}

#[test]
fn a_poisson_keeps_the_ratios_of_its_counts() {
    let cases: [(f64, u64, u64); 9] = [
        (3.0, 1, 40),
        (0.01, 1, 9),
        (4.5, 0, 5),
        (2.0, 100, 140),
        (1000.0, 0, 30),
        (1000.0, 900, 1020),
        (1000.0, 1100, 1400),
        (1e18, 10u64.pow(18), 10u64.pow(18) + 20),
        (9e17, 10u64.pow(18), 10u64.pow(18) + 200),
    ];
    for (mean, min, max) in cases {
        let call = format!("poisson(draw(), {mean:?}, min: {min}, max: {max})");
        let counts: Vec<u64> = column(&call, 20_000);
        assert!(counts.iter().all(|count| (min..=max).contains(count)), "{call}");
        let mut weights = vec![1.0];
        (min..max).for_each(|count| weights.push(weights[weights.len() - 1] * mean / (count + 1) as f64));
        let below = |edge: u64| weights[..(edge - min) as usize].iter().sum::<f64>() / weights.iter().sum::<f64>();
        assert_fits(&call, &counts, &Vec::from_iter(min + 1..=max), below);
    }
    assert_follows("((poisson(draw(), 1e18, min: 1) - 10 ** 18) as f64) / 1e9", normal_below);
}

#[test]
fn extreme_parameters_give_values_within_the_bounds() {
    let rs = [0, 1, 1 << 63, 0x1234_5678_9abc_def0, u64::MAX];
    let bounds = [(1e-300, 1e300), (1.0, 1.0), (1.0, 1f64.next_up()), (1e300, f64::MAX), (1e-320, 1e-310)];
    let calls =
        [("normal", "-1e300, 1e-300"), ("normal", "0, 1e300"), ("lognormal", "0, 1e300"), ("exponential", "1e300")];
    for (node, parameters) in calls.into_iter().chain([("exponential", "1e-300"), ("pareto", "1e-320, 1e-9")]) {
        for (min, max) in bounds {
            let values: Vec<f64> = at(node, &format!("{parameters}, min: {min:?}, max: {max:?}"), &rs);
            assert!(values.iter().all(|x| (min..=max).contains(x)), "{node}({parameters}) gives {values:?}");
        }
    }
    for mean in ["5e-324", "1", "1e19"] {
        for (min, max) in [(0, 0), (1, u64::MAX), (u64::MAX - 1, u64::MAX), (0, u64::MAX - 1)] {
            let counts: Vec<u64> = at("poisson", &format!("{mean}, min: {min}, max: {max}"), &rs);
            assert!(counts.iter().all(|count| (min..=max).contains(count)), "poisson({mean}) gives {counts:?}");
        }
    }
}
