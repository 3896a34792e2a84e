//! A scene of a thousand shapes, each a module call. `zoom` moves them all, and `slider` every hundredth.

use polydat::{Compiler, Engine, Error, Program};

const SHAPE: &str = r##"
    input (zoom: f64, slider: f64)

    hexagon(n: u64, zoom: f64, turn: f64) -> (svg: str) := {
        x := (n % 40 * 20 + 10) * zoom
        y := (n / 40 * 20 + 10) * zoom
        tile svg : xml := <<<
<polygon fill="#${hash(n) % 0x1000000 | 06x}" points="@for corner in 0..6 sep " " {
    ${x + 9 * zoom * cos(turn + corner * 1.0472) | .2},${y + 9 * zoom * sin(turn + corner * 1.0472) | .2}
}"/>
>>>
    }
"##;

pub fn compile(engine: Engine) -> Result<Program, Error> {
    // Every shape reads the slider. Most weigh it by 0, which only evaluating them can show.
    let shape = |n| format!("${{hexagon({n}, zoom, {n} * 0.1 + slider * ({n} % 100 == 0))!}}\n");
    let shapes: String = (0..1000).map(shape).collect();
    let scene = format!("tile scene : xml := <<<<svg xmlns=\"http://www.w3.org/2000/svg\">\n{shapes}</svg>>>>");
    Compiler::new().engine(engine).compile(&format!("{SHAPE}\n{scene}"))
}
