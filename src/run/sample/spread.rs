//! Choosing some of many rows, evenly.

use crate::comprehension::splitmix64;

/// Cuts `0..total` into equal stretches and takes a number from each. Where in its stretch varies, so that no period
/// of the rows is missed.
pub(super) fn spread(total: u128, wanted: u64) -> impl Iterator<Item = u128> {
    let stretches = total.min(wanted.into());
    let edge = move |number: u128| total / stretches * number + total % stretches * number / stretches;
    (0..stretches).map(move |number| {
        let chance = u128::from(splitmix64(number as u64)) << 64 | u128::from(splitmix64(!number as u64));
        edge(number) + chance % (edge(number + 1) - edge(number))
    })
}

#[cfg(test)]
mod tests {
    use super::spread;

    #[test]
    fn takes_one_from_each_stretch() {
        assert!(spread(5, 9).eq(0..5));
        assert_eq!(spread(0, 9).count(), 0);
        assert!(spread(1000, 100).map(|number| number / 10).eq(0..100));
        assert!((0..10).all(|digit| spread(1000, 100).any(|number| number % 10 == digit)));
        assert!(spread(u128::MAX, 4).map(|number| number >> 126).eq(0..4));
    }
}
