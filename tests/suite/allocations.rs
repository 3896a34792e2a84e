//! A stream allocates nothing for a row once it is warm.

use polydat::{Compiler, Engine, Format, Rows};
use std::io::{self, Write};

/// Counts lines, and fails once it has taken enough.
struct Lines {
    taken: usize,
    wanted: usize,
}

impl Write for Lines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.taken += memchr::memchr_iter(b'\n', bytes).count();
        if self.taken < self.wanted { Ok(bytes.len()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The lines and the allocations of a run that is cut short. Wherever that is, the same plan is compiled.
fn measure(rows: &Rows, format: Format, wanted: usize) -> (usize, usize) {
    let (rows, mut lines) = (rows.clone().range(0..1_000_000).threads(1), Lines { taken: 0, wanted });
    let heap = allocation_counter::measure(|| _ = rows.write(format, &mut lines));
    (lines.taken, heap.count_total as usize)
}

#[test]
fn no_benchmark_program_allocates_for_a_row() {
    let mut checked = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/programs")).unwrap() {
        let path = entry.unwrap().path();
        let carries = std::fs::read_to_string(&path).unwrap().contains("prev(");
        // The interpreter makes a `Value` of every text.
        for engine in crate::engines().filter(|&engine| engine != Engine::Interpreter) {
            let program = Compiler::new().engine(engine).compile_file(&path).unwrap();
            let mut runs: Vec<_> = program.tables().map(|table| program.rows().table(table.name())).collect();
            runs.extend(runs.is_empty().then(|| program.rows()));
            for (rows, format) in runs.iter().flat_map(|rows| [(rows, Format::Csv), (rows, Format::Jsonl)]) {
                // The first run also pays for what a program or a process does once.
                let [_, few, many] = [1, 10_000, 30_000].map(|wanted| measure(rows, format, wanted));
                // Rows that carry values are listed and sorted by batches, each of which takes a few. Else a buffer
                // may still grow once or twice, for a batch that is larger than all before, and each unit of
                // work within a large family takes a few.
                let allowed = if carries { (many.0 - few.0) / 20 } else { 2.max((many.0 - few.0) / 2000) };
                assert!(many.1 <= few.1 + allowed, "{many:?} against {few:?} in {path:?}, {format:?}, {engine}");
                checked += usize::from(many.0 > few.0);
            }
        }
    }
    assert!(checked >= 20);
}

#[test]
fn nor_do_zones_locales_and_everyday_values() {
    let source = r#"input cycle: u64
        tz := choose(draw(), "Europe/Berlin", "Asia/Kathmandu", "-03:30")
        at := arrival(cycle, timestamp("2024-03-01", zone: "Europe/Berlin"), 50, by_weekday: [1, 1, 1, 1, 1, 0, 0], zone: "Europe/Berlin")
        shown := format_time(add_months(at, cycle % 9, zone: tz), "%c %Z %:z", zone: tz)
        week := start_of_period(timestamp("2024-03-31 02:{cycle % 60:02}", zone: tz), "week", zone: tz)
        (first, last, email, phone) := person(cycle, locale: choose(draw(), "en_US", "de_DE", "ja_JP"))
        (street, city, region, code) := address(draw(), locale: "pt_BR")
        size := round(normal(draw(), cycle, 2, min: 0), 2) + poisson(draw(), 3, min: 1)
        account := iban("DE", unique_match(cycle, "\d{18}"))
        edited := pad(trim(replace(account, "1", " ")), 30) + luhn_digit(cycle)
        vector := normal_vector(draw(), 2)"#;
    for engine in crate::engines().filter(|&engine| engine != Engine::Interpreter) {
        let rows = Compiler::new().engine(engine).compile(source).unwrap().rows();
        let [_, few, many] = [10_000, 10_000, 30_000].map(|wanted| measure(&rows, Format::Jsonl, wanted));
        // The compile's own count can differ by one from run to run.
        assert!(many.0 > few.0 && many.1 <= few.1 + 5, "{many:?} against {few:?} on {engine}");
    }
}
