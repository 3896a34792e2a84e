//! `cargo run --release --example load_driver`

mod driver;

fn main() -> Result<(), polydat::Error> {
    let program = driver::compile(polydat::Engine::Auto)?;
    for threads in [1, 4] {
        let started = std::time::Instant::now();
        let bytes = driver::drive_on(threads, &program, 0..1_000_000)?;
        println!("{threads} threads made a million requests, {bytes} bytes, in {:.0?}", started.elapsed());
    }
    Ok(())
}
