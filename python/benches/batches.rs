//! The Rust rival of `compare.py`: `batches FILE TABLE SCALE THREADS` reads all the record batches of a table, and
//! prints the rows and the seconds.

use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [file, table, scale, threads] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: batches FILE TABLE SCALE THREADS".into());
    };
    let program = polydat::Compiler::new().assign("scale", scale.as_str()).compile_file(file)?;
    let (start, mut rows) = (Instant::now(), 0);
    for batch in program.rows().table(table).threads(threads.parse()?).record_batches()? {
        rows += batch?.num_rows();
    }
    println!("{rows} {}", start.elapsed().as_secs_f64());
    Ok(())
}
