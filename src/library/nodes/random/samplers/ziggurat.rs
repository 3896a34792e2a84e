//! Many normal variates at once, by Marsaglia and Tsang's ziggurat: 98.5% of them take a hash and a multiplication.

use super::cut::open_unit;
use super::uniform::{HashChain, MOST_TRIES};
use crate::comprehension::{GOLDEN_GAMMA, splitmix64};
use crate::library::prelude::*;
use libm::{exp, log};
use std::sync::LazyLock;

const LAYERS: usize = 256;
/// Where the tail starts, and the area of each layer under `exp(−x² / 2)`.
const TAIL: f64 = 3.654_152_885_361_009;
const AREA: f64 = 0.004_928_673_233_974_655;

/// The half-width of each layer from the bottom up, with the density there. The lowest counts the tail as width.
struct Ziggurat {
    widths: [f64; LAYERS + 1],
    heights: [f64; LAYERS + 1],
}

fn density(x: f64) -> f64 {
    exp(-0.5 * x * x)
}

static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    (widths[0], widths[1]) = (AREA / density(TAIL), TAIL);
    for layer in 2..LAYERS {
        widths[layer] = (-2.0 * log(AREA / widths[layer - 1] + density(widths[layer - 1]))).sqrt();
    }
    Ziggurat { widths, heights: widths.map(density) }
});

impl Ziggurat {
    /// A layer from the low bits, a point across it from the high ones, and whether that is surely under the curve.
    #[inline]
    fn point(&self, bits: u64) -> (usize, f64, bool) {
        let layer = bits as usize % LAYERS;
        let x = (bits as i64 >> 11) as f64 / (1u64 << 52) as f64 * self.widths[layer];
        (layer, x, x.abs() < self.widths[layer + 1])
    }

    #[inline]
    fn sample(&self, bits: u64) -> f64 {
        match self.point(bits) {
            (_, x, true) => x,
            _ => self.sample_edge(bits),
        }
    }

    #[cold]
    fn sample_edge(&self, bits: u64) -> f64 {
        let mut draws = HashChain(bits);
        for _ in 0..MOST_TRIES {
            let (layer, x, is_inside) = self.point(draws.bits());
            let mut unit = || open_unit(draws.bits());
            if layer == 0 && !is_inside {
                let mut tries = (0..MOST_TRIES).map(|_| (-log(unit()) / TAIL, -log(unit())));
                return (TAIL + tries.find(|&(x, y)| 2.0 * y > x * x).map_or(0.0, |(x, _)| x)).copysign(x);
            }
            let (low, high) = (self.heights[layer], self.heights[layer + 1]);
            if is_inside || low + unit() * (high - low) < density(x) {
                return x;
            }
        }
        0.0
    }
}

nodes! {
    #![family("Random vectors", yields_to_any_module)]
    #![topic(Vectors, 1)]

    /// A vector of `n` independent standard normal numbers, as for an embedding; `vec_norm` makes that a unit vector.
    /// Element `i`, from 0, is drawn from `hash(r + i × 0x9e3779b97f4a7c15)` by a ziggurat of 256 layers, so a larger
    /// `n` only adds elements at the end. More than 2^25 elements fail.
    #[example("normal_vector(hash(cycle), 3)")]
    #[flags(COSTLY)]
    fn normal_vector(r: u64, n: u64) into out -> Result<Vec<f32>> {
        let (ziggurat, n) = (&*ZIGGURAT, checked_len(n, size_of::<f32>())? as u64);
        out.extend((0..n).map(|i| ziggurat.sample(splitmix64(r.wrapping_add(i.wrapping_mul(GOLDEN_GAMMA)))) as f32));
        Ok(())
    }
}

#[test]
fn the_top_layer_has_the_area_of_the_others() {
    let Ziggurat { widths, heights } = &*ZIGGURAT;
    assert!((widths[LAYERS - 1] * (1.0 - heights[LAYERS - 1]) / AREA - 1.0).abs() < 1e-9);
}
