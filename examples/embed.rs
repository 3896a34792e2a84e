//! A host that compiles a program once, calls it a row at a time, and then has it write many rows.

use polydat::{Compiler, Error, Format};

fn main() -> Result<(), Error> {
    let program = Compiler::new().assign("customers", 100u64).compile(include_str!("orders.polydat"))?;

    let mut kernel = program.kernel();
    let (cycle, doc) = (kernel.input_index("cycle")?, kernel.output_index("doc")?);
    for n in [7u64, 1_000_000_000] {
        kernel.set_input_at(cycle, n.into())?;
        println!("order {n}: {}", kernel.pull_at(doc)?);
    }

    program.rows().range(0..5).outputs(["id", "customer", "status"]).write(Format::Csv, std::io::stdout())
}
