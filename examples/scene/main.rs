//! `cargo run --release --example scene > scene.svg`

mod shapes;

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut kernel = shapes::compile(polydat::Engine::Auto)?.kernel();
    for (input, value) in [("zoom", 1.0), ("slider", 0.3), ("slider", 0.3), ("zoom", 1.5)] {
        let (before, started) = (kernel.counts().steps, std::time::Instant::now());
        kernel.set_input(input, value.into())?;
        kernel.pull("scene")?;
        eprintln!("{input} = {value}: {} costly steps in {:.0?}", kernel.counts().steps - before, started.elapsed());
    }
    Ok(writeln!(std::io::stdout(), "{}", kernel.pull("scene")?)?)
}
