//! The Game of Life's rule for one cell, read from a world that the kernel holds and never copies.

use polydat::{Compiler, Engine, Error, InputIndex, Kernel, OutputIndex, Value};

const RULE: &str = "
    input (world: json, x, y)

    // Past an edge there is JSON null, which counts as dead. `u64_sub` wraps, so that 0 − 1 is past an edge too.
    cell(row: json, x: u64) -> (alive: u64) := { alive := default_or(json_at(row, x) as u64, 0) }
    three(row: json, x: u64) -> (alive: u64) := { alive := cell(row, u64_sub(x, 1)) + cell(row, x) + cell(row, x + 1) }

    alive      := cell(json_at(world, y), x)
    neighbours := three(json_at(world, u64_sub(y, 1)), x) + three(json_at(world, y), x) + three(json_at(world, y + 1), x) - alive
    lives      := neighbours == 3 || alive && neighbours == 2
";

/// Rows of ones and zeros.
pub fn world(side: u64, mut is_alive: impl FnMut(u64, u64) -> bool) -> serde_json::Value {
    (0..side).map(|y| (0..side).map(|x| u64::from(is_alive(x, y))).collect::<serde_json::Value>()).collect()
}

pub struct Rule {
    kernel: Box<dyn Kernel>,
    inputs: [InputIndex; 3],
    lives: OutputIndex,
}

impl Rule {
    pub fn new(engine: Engine) -> Result<Rule, Error> {
        let kernel = Compiler::new().engine(engine).compile(RULE)?.kernel();
        let inputs = [kernel.input_index("world")?, kernel.input_index("x")?, kernel.input_index("y")?];
        Ok(Rule { inputs, lives: kernel.output_index("lives")?, kernel })
    }

    /// Whether a cell is alive in the next generation. Passing the same world again costs nothing.
    pub fn lives(&mut self, world: &Value, x: u64, y: u64) -> Result<bool, Error> {
        for (input, value) in self.inputs.into_iter().zip([world.clone(), x.into(), y.into()]) {
            self.kernel.set_input_at(input, value)?;
        }
        Ok(self.kernel.pull_at(self.lives)?.as_bool() == Some(true))
    }
}
