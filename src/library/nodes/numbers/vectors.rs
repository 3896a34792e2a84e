//! Vectors.

use crate::comprehension::{GOLDEN_GAMMA, splitmix64};
use crate::ir::Working;
use crate::library::operators::canonical;
use crate::library::prelude::*;

/// `length` elements in [−1, 1], one from each index's hash.
fn fill_hashed(out: &mut Vec<f32>, length: u64, hash: impl Fn(u64) -> u64) -> Result<()> {
    let indexes = 0..checked_len(length, size_of::<f32>())?;
    out.extend(indexes.map(|i| (hash(i as u64) as f64 / u64::MAX as f64 * 2.0 - 1.0) as f32));
    Ok(())
}

fn xxh3_pair(first: u64, second: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64([first.to_le_bytes(), second.to_le_bytes()].as_flattened())
}

fn same_length(v: &[f32], w: &[f32]) -> Result<()> {
    if v.len() != w.len() {
        bail!("the vectors have different lengths: {} and {}", v.len(), w.len());
    }
    Ok(())
}

/// Sums a term for each pair of elements in four lanes. The order is part of the result.
fn lane_sum(v: &[f32], w: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    let ((v_blocks, v_rest), (w_blocks, w_rest)) = (v.as_chunks::<4>(), w.as_chunks::<4>());
    let mut lanes = [0.0; 4];
    for (x, y) in v_blocks.iter().zip(w_blocks) {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(x[lane], y[lane]));
    }
    let joined = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
    v_rest.iter().zip(w_rest).fold(joined, |sum, (&x, &y)| sum + term(x, y)).into()
}

fn dot(v: &[f32], w: &[f32]) -> f64 {
    lane_sum(v, w, |x, y| x * y)
}

/// The length of a vector, as a divisor: it fails for 0.
fn magnitude(v: &[f32]) -> Result<f64> {
    match dot(v, v).sqrt() {
        0.0 => bail!("a vector of zeros has no direction"; help "test it first, with `vec_dot(v, v) > 0.0`"),
        size => Ok(size),
    }
}

fn fill_scaled(out: &mut Vec<f32>, v: &[f32], factor: f64) {
    out.extend(v.iter().map(|x| x * factor as f32));
}

fn intrinsic_dimension(distances: &[f32]) -> Option<f64> {
    let [nearer @ .., radius] = distances else { return None };
    let log_radius = libm::log((*radius).into());
    let terms =
        nearer.iter().filter(|&&distance| distance > 0.0).map(|&distance| log_radius - libm::log(distance.into()));
    let (count, sum) = terms.fold((0.0, 0.0), |(count, sum), term| (count + 1.0, sum + term));
    (sum > 0.0).then(|| count / sum)
}

/// Reads a JSON array of numbers an element at a time, so that no tree is built.
fn parse_array<T>(out: &mut Vec<T>, text: &str, ty: Type, parse: impl Fn(&str) -> serde_json::Result<T>) -> Result<()> {
    let Some(inside) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        bail!("{} is not a JSON array", quoted(text));
    };
    if inside.trim_matches([' ', '\t', '\n', '\r']).is_empty() {
        return Ok(());
    }
    for element in inside.split(',') {
        let Ok(number) = parse(element) else {
            bail!("{} is not a {ty}, because of the element {}", quoted(text), quoted(element.trim()));
        };
        checked_len(out.len() as u64 + 1, size_of::<T>())?;
        out.push(number);
    }
    Ok(())
}

/// By bits, except that all NaNs are alike, since processors differ in the ones they make.
fn same_floats<T: Copy + Into<f64>>(v: &[T], w: &[T]) -> bool {
    let bits = |&x: &T| canonical(x.into()).to_bits();
    v.len() == w.len() && v.iter().map(bits).eq(w.iter().map(bits))
}

fn element_at<T: Copy + Into<i64>>(v: &[T], index: u64) -> Result<i64> {
    match usize::try_from(index).ok().and_then(|index| v.get(index)) {
        Some(&element) => Ok(element.into()),
        None => bail!("there is no element {index} among {}, which are numbered from 0", v.len();
            help "keep the index below the vector's length, which `vec_len_i32` and `vec_len_i64` give"),
    }
}

/// The least or greatest element, if there is any.
fn extreme(element: Option<i64>) -> Result<i64> {
    let Some(element) = element else {
        bail!("the vector is empty"; help "test its length first, with `vec_len_i32` or `vec_len_i64`");
    };
    Ok(element)
}

fn widened<T: Copy + Into<i64>>(v: &[T]) -> impl Iterator<Item = i64> {
    v.iter().map(|&element| element.into())
}

fn position<T: Copy + Into<i64>>(v: &[T], x: i64) -> u64 {
    widened(v).position(|element| element == x).unwrap_or(v.len()) as u64
}

/// Scratch space for the distinct values of two vectors.
#[derive(Default)]
struct Sets([Vec<i64>; 2]);

impl Sets {
    fn sorted<T: Copy + Into<i64>>(&mut self, v: &[T], w: &[T]) -> &[Vec<i64>; 2] {
        for (set, vector) in self.0.iter_mut().zip([v, w]) {
            set.clear();
            set.extend(widened(vector));
            set.sort_unstable();
            set.dedup();
        }
        &self.0
    }

    fn count_shared<T: Copy + Into<i64>>(&mut self, v: &[T], w: &[T]) -> u64 {
        let [left, right] = self.sorted(v, w);
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(x), Some(y)) = (left.get(i), right.get(j)) {
            shared += u64::from(x == y);
            i += usize::from(x <= y);
            j += usize::from(y <= x);
        }
        shared
    }

    fn are_equal<T: Copy + Into<i64>>(&mut self, v: &[T], w: &[T]) -> bool {
        let [left, right] = self.sorted(v, w);
        left == right
    }
}

nodes! {
    #![family("Vectors")]
    #![topic(Vectors, 2)]

    /// A vector of `length` elements in [−1, 1], which `key` picks. Element `i`, from 0, is the f32 nearest to
    /// `unit_interval(hash(key + i × 0x9e3779b97f4a7c15)) × 2 − 1`. More than 2^25 elements fail.
    #[example("hash_vec(cycle, 3)")]
    #[flags(COSTLY)]
    fn hash_vec(key: u64, length: u64) into out -> Result<Vec<f32>> {
        fill_hashed(out, length, |i| splitmix64(key.wrapping_add(i.wrapping_mul(GOLDEN_GAMMA))))
    }

    /// A vector like that of `hash_vec`, from another hash. That of element `i` is XXH3-64 of 16 bytes: the eight of
    /// `key` and then the eight of `i`, each least significant first.
    #[example("xxhash3_vec(cycle, 3)")]
    #[flags(COSTLY)]
    fn xxhash3_vec(key: u64, length: u64) into out -> Result<Vec<f32>> { fill_hashed(out, length, |i| xxh3_pair(key, i)) }

    /// The sum of each pair of elements. Different lengths fail.
    #[example("vec_add(hash_vec(cycle, 3), hash_vec(7, 3))")]
    #[flags(COSTLY)]
    fn vec_add(x: &[f32], y: &[f32]) into out -> Result<Vec<f32>> {
        same_length(x, y)?;
        out.extend(x.iter().zip(y).map(|(x, y)| x + y));
        Ok(())
    }

    /// Each element times the f32 nearest to `factor`.
    #[example("vec_scale(hash_vec(cycle, 3), 10.0)")]
    #[flags(COSTLY)]
    fn vec_scale(vector: &[f32], factor: f64) into out -> Vec<f32> { fill_scaled(out, vector, factor) }

    /// The dot product, summed in f32. In each whole block of four, term `i` goes to the sum `s(i mod 4)`; these are
    /// joined as `(s0 + s1) + (s2 + s3)`, and the other terms are added one by one. Different lengths fail.
    #[example("vec_dot(hash_vec(cycle, 3), hash_vec(7, 3))")]
    #[flags(COSTLY)]
    fn vec_dot(x: &[f32], y: &[f32]) -> Result<f64> {
        same_length(x, y)?;
        Ok(dot(x, y))
    }

    /// The Euclidean distance: the f64 root of the squared differences, which are summed as in `vec_dot`.
    /// Different lengths fail.
    #[example("vec_l2(hash_vec(cycle, 3), hash_vec(7, 3))")]
    #[flags(COSTLY)]
    fn vec_l2(x: &[f32], y: &[f32]) -> Result<f64> {
        same_length(x, y)?;
        Ok(lane_sum(x, y, |x, y| (x - y) * (x - y)).sqrt())
    }

    /// The cosine similarity of two vectors. It is `vec_dot(x, y) / (sqrt(vec_dot(x, x)) × sqrt(vec_dot(y, y)))`.
    /// Different lengths fail, and so does a root of 0.
    #[example("vec_cosine(hash_vec(cycle, 3), hash_vec(7, 3))")]
    #[flags(COSTLY)]
    fn vec_cosine(x: &[f32], y: &[f32]) -> Result<f64> {
        same_length(x, y)?;
        Ok(dot(x, y) / (magnitude(x)? * magnitude(y)?))
    }

    /// The vector scaled to length 1: `vec_scale(vector, 1 / sqrt(vec_dot(vector, vector)))`. It fails when the root is
    /// 0.
    #[example("vec_norm(hash_vec(cycle, 3))")]
    #[flags(COSTLY)]
    fn vec_norm(vector: &[f32]) into out -> Result<Vec<f32>> { magnitude(vector).map(|size| fill_scaled(out, vector, 1.0 / size)) }

    /// Estimates the local intrinsic dimension from the first `k` of the `distances`. `k` loses its fraction, and
    /// counts as 0 if it is negative or NaN. With `r` the last of those, it is `c / Σ (ln r − ln d)` over the `c`
    /// positive distances `d` before it. It fails with fewer than two distances, or when `r` or the sum is 0 or less.
    #[example(r#"lid_mle(str_to_vec_i32("[1, 2, 4, 1{cycle}]"), 4.0)"#)]
    #[flags(COSTLY)]
    fn lid_mle(distances: &[f32], k: f64) -> Result<f64> {
        let Some(dimension) = intrinsic_dimension(&distances[..distances.len().min(k as usize)]) else {
            bail!("these distances give no estimate"; help "pass at least two that are above 0 and differ, in rising order, and a `k` of 2 or more");
        };
        Ok(dimension)
    }

    /// The trimmed text as a JSON array of integers that fit in an i32. Anything else fails, even `[2.0]`.
    #[example(r#"str_to_vec_i32("[-1, {cycle}]")"#)]
    #[flags(COSTLY)]
    fn str_to_vec_i32(text: &str) into out -> Result<Vec<i32>> {
        parse_array(out, text, Type::VecI32, |element| serde_json::from_str(element))
    }

    /// The trimmed text as a JSON array of integers that fit in an i64. Anything else fails, even `[2.0]`.
    #[example(r#"str_to_vec_i64("[-1, {cycle}]")"#)]
    #[flags(COSTLY)]
    fn str_to_vec_i64(text: &str) into out -> Result<Vec<i64>> {
        parse_array(out, text, Type::VecI64, |element| serde_json::from_str(element))
    }

    /// The trimmed text as a JSON array of numbers. Anything else fails.
    #[example(r#"str_to_vec_f64("[0.5, {cycle}]")"#)]
    #[flags(COSTLY)]
    fn str_to_vec_f64(text: &str) into out -> Result<Vec<f64>> {
        parse_array(out, text, Type::VecF64, |element| serde_json::from_str(element))
    }

    /// Whether the lengths and all elements are the same, by bits: `0.0` differs from `-0.0`, and NaN equals NaN.
    #[example("vec_eq_f32(hash_vec(cycle, 3), hash_vec(1, 3))")]
    #[flags(COSTLY)]
    fn vec_eq_f32(x: &[f32], y: &[f32]) -> bool { same_floats(x, y) }

    /// Whether the lengths and all elements are the same, by bits: `0.0` differs from `-0.0`, and NaN equals NaN.
    #[example(r#"vec_eq_f64(str_to_vec_f64("[{cycle}]"), str_to_vec_f64("[1.0]"))"#)]
    #[flags(COSTLY)]
    fn vec_eq_f64(x: &[f64], y: &[f64]) -> bool { same_floats(x, y) }

    /// Whether the lengths and all elements are the same.
    #[example(r#"vec_eq_i32(str_to_vec_i32("[{cycle}]"), str_to_vec_i32("[1]"))"#)]
    #[flags(COSTLY)]
    fn vec_eq_i32(x: &[i32], y: &[i32]) -> bool { x == y }

    /// Whether the lengths and all elements are the same.
    #[example(r#"vec_eq_i64(str_to_vec_i64("[{cycle}]"), str_to_vec_i64("[1]"))"#)]
    #[flags(COSTLY)]
    fn vec_eq_i64(x: &[i64], y: &[i64]) -> bool { x == y }

    /// The number of elements.
    ///
    /// Prefer [`len`](#len), which takes any vector or list.
    #[example(r#"vec_len_i32(str_to_vec_i32("[4, 5, 6]"))"#)]
    fn vec_len_i32(vector: &[i32]) -> u64 { vector.len() as u64 }

    /// The number of elements.
    ///
    /// Prefer [`len`](#len), which takes any vector or list.
    #[example(r#"vec_len_i64(str_to_vec_i64("[4, 5, 6]"))"#)]
    fn vec_len_i64(vector: &[i64]) -> u64 { vector.len() as u64 }

    /// Element `index`, from 0. It fails past the end.
    #[example(r#"vec_at_i32(str_to_vec_i32("[4, 5]"), cycle % 2)"#)]
    fn vec_at_i32(vector: &[i32], index: u64) -> Result<i64> { element_at(vector, index) }

    /// Element `index`, from 0. It fails past the end.
    #[example(r#"vec_at_i64(str_to_vec_i64("[4, 5]"), cycle % 2)"#)]
    fn vec_at_i64(vector: &[i64], index: u64) -> Result<i64> { element_at(vector, index) }

    /// The least element. It fails if there is none.
    #[example(r#"vec_min_i32(str_to_vec_i32("[1, {cycle}]"))"#)]
    #[flags(COSTLY)]
    fn vec_min_i32(vector: &[i32]) -> Result<i64> { extreme(widened(vector).min()) }

    /// The least element. It fails if there is none.
    #[example(r#"vec_min_i64(str_to_vec_i64("[1, {cycle}]"))"#)]
    #[flags(COSTLY)]
    fn vec_min_i64(vector: &[i64]) -> Result<i64> { extreme(widened(vector).min()) }

    /// The greatest element. It fails if there is none.
    #[example(r#"vec_max_i32(str_to_vec_i32("[1, {cycle}]"))"#)]
    #[flags(COSTLY)]
    fn vec_max_i32(vector: &[i32]) -> Result<i64> { extreme(widened(vector).max()) }

    /// The greatest element. It fails if there is none.
    #[example(r#"vec_max_i64(str_to_vec_i64("[1, {cycle}]"))"#)]
    #[flags(COSTLY)]
    fn vec_max_i64(vector: &[i64]) -> Result<i64> { extreme(widened(vector).max()) }

    /// 1 if `value` is an element, else 0.
    #[example(r#"vec_contains_i32(str_to_vec_i32("[2, 0]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_contains_i32(vector: &[i32], value: i64) -> u64 { widened(vector).any(|element| element == value).into() }

    /// 1 if `value` is an element, else 0.
    #[example(r#"vec_contains_i64(str_to_vec_i64("[2, 0]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_contains_i64(vector: &[i64], value: i64) -> u64 { widened(vector).any(|element| element == value).into() }

    /// The first index of `value`, from 0; the length if it is absent.
    #[example(r#"vec_position_i32(str_to_vec_i32("[2, 0]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_position_i32(vector: &[i32], value: i64) -> u64 { position(vector, value) }

    /// The first index of `value`, from 0; the length if it is absent.
    #[example(r#"vec_position_i64(str_to_vec_i64("[2, 0]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_position_i64(vector: &[i64], value: i64) -> u64 { position(vector, value) }

    /// How many elements are less than `value`.
    #[example(r#"vec_count_below_i32(str_to_vec_i32("[1, 0, -1]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_count_below_i32(vector: &[i32], value: i64) -> u64 { widened(vector).filter(|&element| element < value).count() as u64 }

    /// How many elements are less than `value`.
    #[example(r#"vec_count_below_i64(str_to_vec_i64("[1, 0, -1]"), cycle)"#)]
    #[flags(COSTLY)]
    fn vec_count_below_i64(vector: &[i64], value: i64) -> u64 { widened(vector).filter(|&element| element < value).count() as u64 }

    /// How many distinct values are in both vectors.
    #[example(r#"vec_intersect_count_i32(str_to_vec_i32("[1, {cycle}]"), str_to_vec_i32("[2, 1]"))"#)]
    #[flags(COSTLY)]
    fn vec_intersect_count_i32(x: &[i32], y: &[i32]) into sets -> Working<Sets, u64> { sets.count_shared(x, y) }

    /// How many distinct values are in both vectors.
    #[example(r#"vec_intersect_count_i64(str_to_vec_i64("[1, {cycle}]"), str_to_vec_i64("[2, 1]"))"#)]
    #[flags(COSTLY)]
    fn vec_intersect_count_i64(x: &[i64], y: &[i64]) into sets -> Working<Sets, u64> { sets.count_shared(x, y) }

    /// 1 if both vectors have the same distinct values, else 0.
    #[example(r#"vec_set_eq_i32(str_to_vec_i32("[1, {cycle}]"), str_to_vec_i32("[2, 1]"))"#)]
    #[flags(COSTLY)]
    fn vec_set_eq_i32(x: &[i32], y: &[i32]) into sets -> Working<Sets, u64> { sets.are_equal(x, y).into() }

    /// 1 if both vectors have the same distinct values, else 0.
    #[example(r#"vec_set_eq_i64(str_to_vec_i64("[1, {cycle}]"), str_to_vec_i64("[2, 1]"))"#)]
    #[flags(COSTLY)]
    fn vec_set_eq_i64(x: &[i64], y: &[i64]) into sets -> Working<Sets, u64> { sets.are_equal(x, y).into() }
}
