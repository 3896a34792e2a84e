//! A load driver: one program, shared by threads that each have a kernel of their own.

use polydat::{Compiler, Engine, Error, Program};
use std::ops::Range;

pub fn compile(engine: Engine) -> Result<Program, Error> {
    Compiler::new().engine(engine).assign("customers", 1000u64).compile(include_str!("orders.polydat"))
}

/// Makes the requests of some cycles, and gives their bytes. A real driver would send each.
fn drive(program: &Program, cycles: impl Iterator<Item = u64>) -> Result<usize, Error> {
    let (mut kernel, mut bytes) = (program.kernel(), 0);
    let (cycle, doc) = (kernel.input_index("cycle")?, kernel.output_index("doc")?);
    for n in cycles {
        kernel.set_input_at(cycle, n.into())?;
        bytes += kernel.pull_at(doc)?.as_str().map_or(0, str::len);
    }
    Ok(bytes)
}

/// Request N is the same whichever thread makes it, so the threads need not talk to each other.
pub fn drive_on(threads: usize, program: &Program, cycles: Range<u64>) -> Result<usize, Error> {
    std::thread::scope(|scope| {
        let shares = (0..threads).map(|thread| cycles.clone().skip(thread).step_by(threads));
        let drivers: Vec<_> = shares.map(|share| scope.spawn(|| drive(program, share))).collect();
        drivers.into_iter().map(|driver| driver.join().expect("a driver does not panic")).sum()
    })
}
