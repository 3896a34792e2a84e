//! Gradient noise.

use crate::ir::Prim;
use crate::library::prelude::*;

const SKEW: f64 = 0.3660254037844386;
const UNSKEW: f64 = 0.21132486540518713;
const MOST_OCTAVES: u64 = 64;
const PERLIN_LIMIT: f64 = (1u64 << 31) as f64;
/// The sum of the coordinates, which skewing multiplies by √3.
const SIMPLEX_LIMIT: f64 = 1_239_850_262.0;

fn fade(t: f64) -> f64 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

fn mix(t: f64, from: f64, to: f64) -> f64 {
    from + t * (to - from)
}

/// `offset`, negated for an odd `hash`. A branch here would be mispredicted half of the time.
fn slope(hash: u8, offset: f64) -> f64 {
    f64::from_bits(offset.to_bits() ^ u64::from(hash) << 63)
}

fn gradient(hash: u8, x: f64, y: f64) -> f64 {
    slope(hash, x) + slope(hash >> 1, y)
}

/// The cell that holds a coordinate, and the offset into it.
fn locate(coordinate: f64) -> (i32, f64) {
    let floor = coordinate.floor();
    (floor as i32, coordinate - floor)
}

/// The seeded permutation that gives each lattice point its gradient.
struct Lattice([u8; 256]);

impl Lattice {
    fn new(seed: u64) -> Lattice {
        let (mut table, mut state) = (std::array::from_fn(|i| i as u8), seed);
        for i in (1..256).rev() {
            state = Prim::Xxh3.apply([state, 0, 0]);
            table.swap(i, (state % (i as u64 + 1)) as usize);
        }
        Lattice(table)
    }

    /// The entry at `cell + step`, of which only the low byte counts.
    fn hash(&self, cell: i32, step: u8) -> u8 {
        self.0[usize::from((cell as u8).wrapping_add(step))]
    }

    fn perlin_1d(&self, x: f64) -> f64 {
        let (i, a) = locate(x);
        mix(fade(a), slope(self.hash(i, 0), a), slope(self.hash(i, 1), a - 1.0))
    }

    fn perlin_2d(&self, x: f64, y: f64) -> f64 {
        let ((i, a), (j, b)) = (locate(x), locate(y));
        let corner =
            |d: u8, e: u8| gradient(self.hash(j, self.hash(i, d).wrapping_add(e)), a - f64::from(d), b - f64::from(e));
        mix(fade(b), mix(fade(a), corner(0, 0), corner(1, 0)), mix(fade(a), corner(0, 1), corner(1, 1)))
    }

    fn simplex_2d(&self, x: f64, y: f64) -> f64 {
        let skew = (x + y) * SKEW;
        let (i, j) = (locate(x + skew).0, locate(y + skew).0);
        let unskew = f64::from(i.wrapping_add(j)) * UNSKEW;
        let (a, b) = (x - (f64::from(i) - unskew), y - (f64::from(j) - unskew));
        let corner = |number: f64, d: u8, e: u8| {
            let (p, q) = (a - f64::from(d) + number * UNSKEW, b - f64::from(e) + number * UNSKEW);
            let falloff = 0.5 - p * p - q * q;
            let hash = self.hash(i, self.hash(j, e).wrapping_add(d));
            if falloff > 0.0 { (falloff * falloff) * (falloff * falloff) * gradient(hash, p, q) } else { 0.0 }
        };
        let across = u8::from(a > b);
        70.0 * (corner(0.0, 0, 0) + corner(1.0, across, 1 - across) + corner(2.0, 1, 1))
    }
}

/// The place of `x` on the lattice. Beyond `limit`, the number of its cell would not fit.
fn coordinate(x: u64, frequency: f64, limit: f64) -> Result<f64> {
    let place = x as f64 * frequency;
    if place.abs() < limit {
        return Ok(place);
    }
    bail!("{x} at the frequency {frequency:?} lies beyond the noise, which ends at {limit}";
        help "lower the frequency, or pass a remainder, such as `x % 1000000`")
}

fn check_octaves(octaves: u64) -> Result<()> {
    if !(1..=MOST_OCTAVES).contains(&octaves) {
        bail!("it takes 1 to {MOST_OCTAVES} octaves, not {octaves}");
    }
    Ok(())
}

/// The weighted mean of `noise` over octaves, each with twice the frequency and half the weight of the last.
fn fractal(mut frequency: f64, octaves: u64, noise: impl Fn(f64) -> f64) -> f64 {
    let (mut sum, mut total, mut weight) = (0.0, 0.0, 1.0);
    for _ in 0..octaves {
        sum += noise(frequency) * weight;
        total += weight;
        (frequency, weight) = (frequency * 2.0, weight * 0.5);
    }
    sum / total
}

nodes! {
    #![family("Noise")]
    #![topic(Math, 5)]

    /// A float that wanders smoothly as `x` rises. It is Perlin noise at `x × frequency`. That is zero at whole
    /// numbers, repeats every 256, and fails from 2^31.
    #[example("perlin_1d(cycle, 42, 0.1)")]
    fn perlin_1d(x: u64, const seed: u64, const frequency: f64) -> Result<f64>
    where { let lattice = Lattice::new(seed); }
    { Ok(lattice.perlin_1d(coordinate(x, frequency, PERLIN_LIMIT)?)) }

    /// A float that wanders smoothly over a plane. It is Perlin noise at `(x × frequency, y × frequency)`. That is zero
    /// where both are whole numbers, repeats every 256, and fails from 2^31.
    #[example("perlin_2d(cycle, 3, 42, 0.1)")]
    fn perlin_2d(x: u64, y: u64, const seed: u64, const frequency: f64) -> Result<f64>
    where { let lattice = Lattice::new(seed); }
    { Ok(lattice.perlin_2d(coordinate(x, frequency, PERLIN_LIMIT)?, coordinate(y, frequency, PERLIN_LIMIT)?)) }

    /// A float that wanders smoothly over a plane. It is simplex noise at `(x × frequency, y × frequency)`, from about
    /// −1 to 1. It fails when the two add up to 2^31 / √3.
    #[example("simplex_2d(cycle, 3, 42, 0.1)")]
    fn simplex_2d(x: u64, y: u64, const seed: u64, const frequency: f64) -> Result<f64>
    where { let lattice = Lattice::new(seed); }
    {
        coordinate(x.saturating_add(y), frequency, SIMPLEX_LIMIT)?;
        Ok(lattice.simplex_2d(x as f64 * frequency, y as f64 * frequency))
    }

    /// Smooth noise with finer detail on top. It is the weighted mean of `perlin_1d` over 1 to 64 octaves. Octave `k`,
    /// from 0, has the frequency `frequency × 2^k` and the weight `2^−k`.
    #[example("fractal_noise_1d(cycle, 42, 0.1)")]
    #[flags(COSTLY)]
    fn fractal_noise_1d(x: u64, const seed: u64, const frequency: f64, const octaves: u64 = 4) -> Result<f64>
    where {
        check_octaves(octaves)?;
        let lattice = Lattice::new(seed);
    }
    {
        coordinate(x, frequency, PERLIN_LIMIT)?;
        Ok(fractal(frequency, octaves, |frequency| lattice.perlin_1d(x as f64 * frequency)))
    }

    /// Smooth noise over a plane, with finer detail on top. It is as `fractal_noise_1d`, over `perlin_2d`.
    #[example("fractal_noise_2d(cycle, 3, 42, 0.1)")]
    #[flags(COSTLY)]
    fn fractal_noise_2d(x: u64, y: u64, const seed: u64, const frequency: f64, const octaves: u64 = 4) -> Result<f64>
    where {
        check_octaves(octaves)?;
        let lattice = Lattice::new(seed);
    }
    {
        coordinate(x.max(y), frequency, PERLIN_LIMIT)?;
        Ok(fractal(frequency, octaves, |frequency| lattice.perlin_2d(x as f64 * frequency, y as f64 * frequency)))
    }
}
