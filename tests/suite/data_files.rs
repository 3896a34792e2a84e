//! Data files that no case can hold: those that are not UTF-8, and large ones.

use crate::engines;
use polydat::{Compiler, Format, Snapshot};
use std::fmt::Write;

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str, bytes: fn(u16) -> [u8; 2]| {
        let marked: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
        std::fs::write(folder.path().join(name), marked).unwrap();
    };
    write("main.polydat", "city := csv_field(cycle, \"cities.csv\", \"city\")\r\n", u16::to_be_bytes);
    write("cities.csv", "city\tland\r\nSão Paulo\tBR\r\n𠮷野\tJP\r\n", u16::to_le_bytes);
    for engine in engines() {
        let program = Compiler::new().engine(engine).compile_file(folder.path().join("main.polydat")).unwrap();
        let mut out = Vec::new();
        program.rows().range(0..2).write(Format::Csv, &mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "city\nSão Paulo\n𠮷野\n");
    }
}

/// Copies of the rows and of all columns would take twice the file's size, so some are read in place.
#[test]
fn many_calls_on_a_large_file_take_bounded_memory() {
    const ROWS: u64 = 1100;
    let cell = |row: u64, column: u64| format!("{}", row * 8 + column).repeat(500);
    let mut text = "a;b;c;d;e;f;g;h\n".to_owned();
    for row in 0..ROWS {
        writeln!(text, "{}", (0..8).map(|column| cell(row, column)).collect::<Vec<_>>().join(";")).unwrap();
    }
    let mut source = "row := csv_row(cycle, \"wide.csv\")".to_owned();
    (0..8).for_each(|column| write!(source, "  c{column} := csv_field(cycle, \"wide.csv\", \"{column}\")").unwrap());
    let (size, mut snapshot) = (text.len() as u64, Snapshot::default());
    snapshot.files.insert("wide.csv".into(), text.into());
    for engine in engines() {
        let (compiler, mut program) = (Compiler::new().engine(engine).snapshot(snapshot.clone()), None);
        let heap = allocation_counter::measure(|| program = Some(compiler.compile(&source).unwrap()));
        assert!((heap.bytes_current as u64) < size * 3 / 2, "{} bytes beside the file's {size}", heap.bytes_current);
        let mut out = Vec::new();
        program.unwrap().rows().range(ROWS - 1..ROWS + 1).header(false).write(Format::Csv, &mut out).unwrap();
        let line = |row| (0..8).map(|column| cell(row, column)).collect::<Vec<_>>().join(",");
        assert!(out == [ROWS - 1, 0].map(|row| format!("\"{0}\",{0}\n", line(row))).concat().as_bytes());
    }
}

#[test]
fn none_is_kept_for_more_rows_than_a_table_holds() {
    let line = |row: u64| if row.is_multiple_of(7) { "{}\n".to_owned() } else { format!("{{\"n\":\"{row}\"}}\n") };
    let mut snapshot = Snapshot::default();
    snapshot.files.insert("many.jsonl".into(), (0..20_000).map(line).collect::<String>().into());
    let wanted: String = (0..20_100).map(|row| line(row % 20_000).replace("{}", "{\"n\":null}")).collect();
    for engine in engines() {
        let compiler = Compiler::new().engine(engine).snapshot(snapshot.clone());
        let (program, mut out) =
            (compiler.compile(r#"n := jsonl_field(cycle, "many.jsonl", "n")"#).unwrap(), Vec::new());
        program.rows().range(0..20_100).write(Format::Jsonl, &mut out).unwrap();
        assert!(out == wanted.as_bytes());
    }
}

#[test]
fn rows_are_saved_and_read_back_without_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    for engine in crate::engines() {
        let compile = |source: &str| polydat::Compiler::new().engine(engine).compile(source).unwrap();
        compile("n := cycle * 7").rows().range(0..3).save(&path).unwrap();
        let mut kernel = compile(&format!("n := csv_field(2, {path:?}, \"n\")")).kernel();
        assert_eq!(kernel.pull("n").unwrap().as_str(), Some("14"));
    }
}
