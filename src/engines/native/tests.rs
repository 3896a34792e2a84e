//! Each primitive's lowering and column passes against its formula, and the bounds of native writes.

use crate::engines::memory::{Code, Memory};
use crate::engines::vector::{LANES, Lanes, SimdLevel};
use crate::engines::{Keys, Stream};
use crate::ir::{Build, Graph, Input, NoSink, Prim, Slot, WriteOp};
use crate::plan::{Plan, ROWS, Retention};
use crate::value::Type;

/// Awkward integers and floats, as bits, and then seeded ones of every size.
fn samples() -> Vec<u64> {
    let integers =
        [0, 1, 2, 7, 8, 63, 64, 97, 99_999_999, 1 << 32, (1 << 32) - 1, 1 << 63, (1 << 63) - 1, u64::MAX - 1, u64::MAX];
    let floats =
        [0.5, Prim::BELOW_HALF, 1.5, 2.5, 0.0, 5e-324, Prim::TWO_TO_52 + 1.0, 1e19, 1e20, f64::INFINITY, f64::NAN];
    let mut random = fastrand::Rng::with_seed(1);
    let mut samples: Vec<_> =
        integers.into_iter().chain(floats.into_iter().flat_map(|x| [x, -x]).map(f64::to_bits)).collect();
    samples.resize_with(LANES, || random.u64(..) >> random.u32(0..64));
    samples
}

/// The bits of a result, with all that a program cannot see taken out.
fn visible(prim: Prim, operands: [u64; 3], result: u64) -> u64 {
    use Prim::*;
    match prim {
        FloatAdd | FloatSub | FloatMul | FloatMulAdd | FloatDiv | Sqrt | Floor | Ceil | Round
            if f64::from_bits(result).is_nan() =>
        {
            0
        }
        Nearest if f64::from_bits(operands[0]).is_nan() => 0,
        Digits if operands[0] >= 100_000_000 => 0,
        _ => result,
    }
}

#[test]
fn lowerings_equal_formulas() {
    let mut graph = Graph::default();
    let inputs = [(); 3].map(|()| graph.add_input(Input::key(0)));
    let roots: Vec<_> =
        Prim::ALL.iter().map(|&prim| Build::new(&mut graph).prim(prim, &inputs[..prim.arity()], Type::U64)).collect();
    let program = super::compile(Plan::pull(&graph, &roots, Retention::AllButArithmetic), None).unwrap();
    let (plan, mut memory, samples) = (&program.plan, Memory::new(&program.plan), samples());
    for (turn, (&a, &b)) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))).enumerate() {
        let operands = [a, b, samples[turn % 61]];
        plan.inputs
            .iter()
            .zip(operands)
            .for_each(|(input, bits)| memory.slots[input.slot as usize].set(Slot::scalar(bits)));
        for (&prim, entry) in Prim::ALL.iter().zip(&plan.entries) {
            program.code.block(entry.block, &mut memory.execution(&program.code, &mut NoSink)).unwrap();
            let results = [memory.slots[entry.result.slot as usize].get().bits, prim.apply(operands)];
            let [native, formula] = results.map(|result| visible(prim, operands, result));
            assert_eq!(native, formula, "{prim:?} of {operands:x?}");
        }
    }
}

#[test]
fn column_passes_equal_formulas_at_every_level() {
    let samples = samples();
    let rotated = |by: usize| Lanes::new(std::array::from_fn(|lane| samples[(lane + by) % LANES]));
    for (level, &prim) in
        SimdLevel::available().into_iter().flat_map(|level| Prim::ALL.iter().map(move |prim| (level, prim)))
    {
        for (turn, uniform) in (0..LANES).flat_map(|turn| [(turn, false), (turn, true)]) {
            let ([a, b, c], mut out) = ([0, turn, 3 * turn].map(rotated), rotated(0));
            // SAFETY: the level is available.
            unsafe { level.kernel(prim, uniform)(&mut out, &a, &b, &c, &[0, b.0[0], c.0[0]]) };
            for lane in 0..LANES {
                let other = if uniform { 0 } else { lane };
                let operands = [a.0[lane], b.0[other], c.0[other]];
                let [pass, formula] = [out.0[lane], prim.apply(operands)].map(|result| visible(prim, operands, result));
                assert_eq!(pass, formula, "{prim:?} of {operands:x?} at {level:?}");
            }
        }
    }
}

#[test]
fn round_equals_the_standard_one() {
    let halves = (0..2000).map(|n| f64::from(n) / 2.0).chain((48..54).map(|power| (1u64 << power) as f64 - 0.5));
    for x in halves.flat_map(|x| [x.next_down(), x, x.next_up(), -x]) {
        assert_eq!(Prim::Round.apply([x.to_bits(), 0, 0]), x.round().to_bits(), "{x:?}");
    }
}

#[test]
fn writes_stay_in_bounds() {
    let mut graph = Graph::default();
    let key = graph.add_input(Input::key(0));
    let b = Build::new(&mut graph);
    let bits = b.constant(u64::from_le_bytes(*b"12345678"));
    let writes = [key, b.constant(u64::MAX - 1)].into_iter().flat_map(|wild| {
        [
            WriteOp::Pick { index: wild, texts: ["é", "b", "c"].map(str::to_owned).into() },
            WriteOp::Word { bits, len: wild },
            WriteOp::Excerpt {
                text: crate::ir::AsciiText::new("wxyz".to_owned().into()).unwrap(),
                start: wild,
                len: wild,
                most: 3,
            },
        ]
    });
    let row = b.render(writes.collect());
    let program = super::compile(Plan::stream(&graph, row), Some(SimdLevel::available()[0])).unwrap();

    let mut writer = program.writer();
    let columns = [vec![0, 1, 3, 9, 1 << 40, u64::MAX]];
    let columns = columns.map(Into::into);
    assert!(writer.write(Keys::Listed { columns: &columns, first: 0, count: 6 }, &mut NoSink).is_ok());
    let rows = ["é", "b1x", "123z\0\0", "b12345678\0\0\0", "é12345678\0\0\0", "12345678\0\0\0"];
    assert_eq!(writer.buffer().text, rows.map(|row| format!("{row}c12345678\0\0\0")).concat());

    // In a buffer with nothing reserved, the row loop stops where the room ends, which is after one row.
    let code = &program.code;
    let columns = code.columns.allocate();
    let lanes = columns.as_ptr().expose_provenance() as u64;
    let mut memory = Memory::new(&program.plan);
    memory.slots[code.layout.lane() as usize].set(Slot::scalar(lanes));
    memory.slots[code.layout.end_lane() as usize].set(Slot::scalar(lanes + 8 * LANES as u64));
    code.block(program.plan.entries[0].block, &mut memory.execution(code, &mut NoSink)).unwrap();
    assert_eq!(memory.buffers[ROWS].text, "éc12345678\0\0\0");
}
