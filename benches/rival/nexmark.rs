//! `nexmark EVENTS` writes the events of the crate `nexmark` as JSON lines. Its own command does not buffer them.

use std::io::{self, BufWriter, Write};

fn main() -> io::Result<()> {
    let events = std::env::args().nth(1).and_then(|count| count.parse().ok()).expect("the number of events");
    let mut out = BufWriter::with_capacity(1 << 18, io::stdout().lock());
    for event in nexmark::EventGenerator::default().take(events) {
        serde_json::to_writer(&mut out, &event)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}
