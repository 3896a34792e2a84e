//! `rival PROGRAM ROWS` writes what `polydat run PROGRAM.polydat --emit tile:doc --cycles ROWS` does.

#[expect(dead_code, reason = "`ladder` has no tile")]
#[path = "../by_hand/mod.rs"]
mod by_hand;

use by_hand::{Out, ROOM};
use std::hint::black_box;
use std::io::{self, Write};

fn stream(cycles: u64, document: impl Fn(u64, &mut Out)) -> io::Result<()> {
    const CHUNK: usize = 1 << 18;
    let (mut buffer, mut len, mut stdout) = (vec![0; CHUNK + ROOM], 0, io::stdout().lock());
    for cycle in 0..cycles {
        len += Out::write(buffer[len..].first_chunk_mut().expect("there is room for a row"), |out| {
            document(black_box(cycle), out);
            out.put(b"\n");
        });
        if len >= CHUNK || cycle + 1 == cycles {
            stdout.write_all(&buffer[..std::mem::take(&mut len)])?;
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let mut arguments = std::env::args().skip(1);
    match (arguments.next().as_deref(), arguments.next().and_then(|rows| rows.parse().ok())) {
        (Some("one_hole"), Some(rows)) => stream(rows, by_hand::one_hole),
        (Some("flat"), Some(rows)) => stream(rows, by_hand::scan::<false>),
        (Some("projected"), Some(rows)) => stream(rows, by_hand::scan::<true>),
        (Some("wide"), Some(rows)) => stream(rows, by_hand::wide),
        _ => Err(io::Error::other("usage: rival one_hole|flat|projected|wide ROWS")),
    }
}
