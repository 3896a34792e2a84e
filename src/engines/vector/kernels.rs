//! Column passes: each primitive's formula as a plain loop, compiled once for each level of vector instructions.

use crate::ir::{Formula, Prim, Visitor};

/// How many rows a pass takes at a time. All the columns of a usual row then fit the L1 cache.
pub(crate) const LANES: usize = 64;

/// A column. A row reads the same lane of many, which without the padding would all fall in a few sets of the cache.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub [u64; LANES], [u64; 8]);

impl Lanes {
    pub fn new(words: [u64; LANES]) -> Lanes {
        Lanes(words, [0; 8])
    }
}

/// # Safety
/// The processor has the kernel's level.
pub(crate) type VectorFn = unsafe fn(out: &mut Lanes, &Lanes, &Lanes, &Lanes, constants: &[u64]);

/// A set of instructions that this machine has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SimdLevel(Instructions);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl SimdLevel {
    /// The levels that this machine has, best first.
    pub fn available() -> Vec<SimdLevel> {
        let mut levels = vec![SimdLevel(Instructions::Portable)];
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi1") && has!("bmi2") {
                levels.insert(0, SimdLevel(Instructions::Avx2));
                if has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl") {
                    levels.insert(0, SimdLevel(Instructions::Avx512));
                }
            }
        }
        levels
    }

    /// The loop of a primitive. If it is `uniform`, all operands but the first are constants rather than columns.
    pub fn kernel(self, prim: Prim, uniform: bool) -> VectorFn {
        prim.visit(KernelChooser(self, uniform))
    }
}

struct KernelChooser(SimdLevel, bool);

impl Visitor for KernelChooser {
    type Output = VectorFn;

    fn visit<F: Formula>(self) -> VectorFn {
        fn at<F: Formula, const UNIFORM: bool>(level: SimdLevel) -> VectorFn {
            match level.0 {
                Instructions::Portable => portable::<F, UNIFORM>,
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2 => avx2::<F, UNIFORM>,
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512 => avx512::<F, UNIFORM>,
            }
        }
        if const { F::ARITY > 1 } && self.1 { at::<F, true>(self.0) } else { at::<F, false>(self.0) }
    }
}

#[inline(always)]
fn portable<F: Formula, const UNIFORM: bool>(out: &mut Lanes, a: &Lanes, b: &Lanes, c: &Lanes, constants: &[u64]) {
    let constants = if UNIFORM { [constants[1], constants[2]] } else { [0; 2] };
    for (lane, out) in out.0.iter_mut().enumerate() {
        let [b, c] = if UNIFORM { constants } else { [b.0[lane], c.0[lane]] };
        *out = F::apply([a.0[lane], b, c]);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn avx2<F: Formula, const UNIFORM: bool>(out: &mut Lanes, a: &Lanes, b: &Lanes, c: &Lanes, constants: &[u64]) {
    portable::<F, UNIFORM>(out, a, b, c, constants);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,avx512f,avx512dq,avx512bw,avx512vl")]
fn avx512<F: Formula, const UNIFORM: bool>(out: &mut Lanes, a: &Lanes, b: &Lanes, c: &Lanes, constants: &[u64]) {
    portable::<F, UNIFORM>(out, a, b, c, constants);
}

/// The kernel of a `Step::Lookup`, whose constants are the table.
pub(crate) fn look_up(out: &mut Lanes, index: &Lanes, _: &Lanes, _: &Lanes, table: &[u64]) {
    let Some(last) = table.len().checked_sub(1) else { return };
    for (out, &index) in out.0.iter_mut().zip(&index.0) {
        *out = table[index.min(last as u64) as usize];
    }
}
