//! What no program can reach: many keys for one permutation, and parameters that the checks stop.

use super::permutation::place;
use super::poisson::Poisson;
use super::zipf::Zipf;
use crate::comprehension::splitmix64;
use statrs::function::gamma::gamma_ur;
use std::collections::HashMap;
use std::hash::Hash;

/// Over many keys, each of the `outcomes` is as likely as the others.
fn assert_even<T: Hash + Eq>(outcomes: u64, outcome: impl Fn(u64) -> T) {
    let (keys, mut counts) = ((outcomes * 15).max(5000), HashMap::<T, f64>::new());
    (0..keys).for_each(|key| *counts.entry(outcome(splitmix64(key))).or_default() += 1.0);
    assert_eq!(counts.len() as u64, outcomes);
    let expected = keys as f64 / outcomes as f64;
    let chi_square: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(gamma_ur((outcomes - 1) as f64 / 2.0, chi_square / 2.0) > 1e-4, "{chi_square} for {outcomes} outcomes");
}

#[test]
fn every_order_of_a_small_range_is_as_likely() {
    for (n, orders) in [(2, 2), (3, 6), (4, 24), (6, 720)] {
        assert_even(orders, |key| (0..n).map(|i| place(i, n, key)).collect::<Vec<_>>());
    }
}

#[test]
fn neighbours_go_to_unrelated_places() {
    for (n, other) in [(32, 1), (33, 1), (33, 8), (64, 1), (64, 8)] {
        assert_even(n * (n - 1), |key| (place(0, n, key), place(other, n, key)));
    }
    for n in [4096, 4097, 1 << 40, u64::MAX] {
        let eighth = |i, key| u128::from(place(i, n, key)) * 8 / u128::from(n);
        assert_even(64, |key| (eighth(0, key), eighth(1, key)));
        assert_even(64, |key| (place(n - 1, n, key) % 8, place(n - 2, n, key) % 8));
    }
}

#[test]
fn sampling_ends_for_any_bits() {
    let counts = [0, 1, 2, 33, (1 << 20) - 1, 1 << 20, 1 << 63, u64::MAX];
    let floats = [f64::NAN, f64::NEG_INFINITY, -300.0, -1.0, -0.0, 5e-324, 1.0, 40.0, 1e19, f64::MAX, f64::INFINITY];
    let (mut zipf, mut poisson) = (Zipf::default(), Poisson::default());
    for (r, n) in counts.into_iter().flat_map(|r| counts.map(|n| (r, n))) {
        assert!(place(r, n, r) < n.max(1));
        for x in floats {
            // What a workspace held before must not show.
            assert_eq!(poisson.with_mean(x).sample(r), Poisson::default().with_mean(x).sample(r));
            assert_eq!(zipf.with(n, x).sample(r), Zipf::default().with(n, x).sample(r), "{r} {n} {x}");
        }
    }
}
