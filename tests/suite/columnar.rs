//! Parquet, Arrow and record batches, read back and compared with the text formats.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::{Compression, Encoding};
use polydat::{Compiler, Engine, Error, ErrorKind, Format, Rows};
use serde_json::{Value, json};
use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const FORMATS: [Format; 3] = [Format::Parquet, Format::Arrow, Format::ArrowStream];
const END_OF_STREAM: [u8; 8] = [255, 255, 255, 255, 0, 0, 0, 0];

const EVERY_TYPE: [(&str, &str); 14] = [
    ("big", "hash(cycle)"),
    ("signed", "between(draw(), -5, 5)"),
    ("float", "cycle * 0.25"),
    ("flag", "flip(draw(), 0.5)"),
    ("day", r#"between(draw(), date("1960-01-01"), date("1980-01-01"))"#),
    ("moment", r#"between(draw(), timestamp("1960-01-01"), timestamp("1980-01-01"))"#),
    ("money", r#"between(draw(), decimal("-9.99"), decimal("9.99"))"#),
    ("text", "awkward_text(draw())"),
    ("raw", r#""b{cycle}" as bytes"#),
    ("floats", "hash_vec(cycle, cycle % 3 + 1)"),
    ("doubles", r#"str_to_vec_f64("[{cycle}.5, 2]")"#),
    ("ints", r#"str_to_vec_i32(if cycle % 2 == 0 { "[]" } else { "[-1, {cycle}]" })"#),
    ("longs", r#"str_to_vec_i64("[{cycle}, -9000000000]")"#),
    ("constant", "7"),
];

const SHOP: &str = r#"
    table orders rows 300 { id := cycle + 1 }
    table lines per orders rows between(draw(), 0, 12) {
        order := orders.id
        note := nullable(draw(), 0.2, "line {index}")
        kept := flip(draw(), 0.5)
    }
"#;

fn rows(source: &str, engine: Engine) -> Rows {
    Compiler::new().engine(engine).compile(source).unwrap().rows()
}

fn bytes(rows: &Rows, format: Format) -> Vec<u8> {
    let mut out = Vec::new();
    rows.write(format, &mut out).unwrap();
    out
}

fn open_parquet(bytes: &[u8]) -> ParquetRecordBatchReaderBuilder<std::fs::File> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap()
}

fn open(bytes: Vec<u8>, format: Format) -> Box<dyn RecordBatchReader> {
    match format {
        Format::Parquet => Box::new(open_parquet(&bytes).build().unwrap()),
        Format::Arrow => Box::new(FileReader::try_new(Cursor::new(bytes), None).unwrap()),
        _ => Box::new(StreamReader::try_new(Cursor::new(bytes), None).unwrap()),
    }
}

/// A cell as `jsonl` has it.
fn cell(array: &dyn Array, row: usize) -> Value {
    let moment = |milliseconds| jiff::Timestamp::from_millisecond(milliseconds).unwrap();
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::UInt64 => json!(array.as_primitive::<UInt64Type>().value(row)),
        DataType::Int64 => json!(array.as_primitive::<Int64Type>().value(row)),
        DataType::Int32 => json!(array.as_primitive::<Int32Type>().value(row)),
        DataType::Float64 => json!(array.as_primitive::<Float64Type>().value(row)),
        DataType::Float32 => json!(f64::from(array.as_primitive::<Float32Type>().value(row))),
        DataType::Boolean => json!(array.as_boolean().value(row)),
        DataType::Date32 => {
            let days = i64::from(array.as_primitive::<Date32Type>().value(row));
            json!(moment(days * 86_400_000).strftime("%F").to_string())
        }
        DataType::Timestamp(..) => {
            json!(format!("{:.3}", moment(array.as_primitive::<TimestampMillisecondType>().value(row))))
        }
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row).parse().unwrap(),
        DataType::Utf8 => json!(array.as_string::<i32>().value(row)),
        DataType::Binary => json!(data_encoding::HEXLOWER.encode(array.as_binary::<i32>().value(row))),
        DataType::List(_) => {
            let items = array.as_list::<i32>().value(row);
            (0..items.len()).map(|item| cell(&items, item)).collect()
        }
        other => panic!("no column should be of type {other}"),
    }
}

fn objects(batch: RecordBatch) -> impl Iterator<Item = Value> {
    (0..batch.num_rows()).map(move |row| {
        let columns = batch.schema_ref().fields.iter().zip(batch.columns());
        columns.map(|(field, array)| (field.name().clone(), cell(array, row))).collect()
    })
}

fn read(reader: impl RecordBatchReader) -> Vec<Value> {
    reader.flat_map(|batch| objects(batch.unwrap())).collect()
}

fn parse_lines(text: Vec<u8>) -> Vec<Value> {
    String::from_utf8(text).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

/// Checks that every form holds the rows of `jsonl` and has the same bytes on every engine. Gives their number.
fn agree(source: &str, narrow: impl Fn(Rows) -> Rows) -> usize {
    let reference = narrow(rows(source, Engine::Interpreter));
    let wanted = parse_lines(bytes(&reference, Format::Jsonl));
    for format in FORMATS {
        let written = bytes(&reference, format);
        for engine in crate::engines() {
            assert!(bytes(&narrow(rows(source, engine)), format) == written, "{format:?} on {engine}");
        }
        assert_eq!(read(open(written, format)), wanted, "{format:?}");
    }
    for engine in crate::engines() {
        assert_eq!(read(narrow(rows(source, engine)).record_batches().unwrap()), wanted, "{engine}");
    }
    wanted.len()
}

fn every_type(wrap: impl Fn(&str) -> String) -> String {
    EVERY_TYPE.iter().map(|(name, value)| format!("{name} := {}\n", wrap(value))).collect()
}

fn types(reader: &dyn RecordBatchReader) -> Vec<(DataType, bool)> {
    reader.schema().fields.iter().map(|field| (field.data_type().clone(), field.is_nullable())).collect()
}

#[test]
fn every_type_comes_back_with_and_without_nulls() {
    assert_eq!(agree(&every_type(str::to_owned), |rows| rows.range(3..203)), 200);
    assert_eq!(agree(&every_type(|value| format!("nullable(draw(), 0.3, {value})")), |rows| rows.range(0..200)), 200);
    assert_eq!(agree(&every_type(|value| format!("nullable(draw(), 1.0, {value})")), |rows| rows.range(0..3)), 3);
}

#[test]
fn schemas_follow_the_types() {
    use DataType::*;
    let scalars = [UInt64, Int64, Float64, Boolean, Date32, Timestamp(TimeUnit::Millisecond, Some("UTC".into()))];
    let lists = [Float32, Float64, Int32, Int64].map(|item| DataType::new_list(item, false));
    let all = scalars.into_iter().chain([Decimal128(18, 2), Utf8, Binary]).chain(lists).chain([UInt64]);
    let wanted: Vec<_> = all.map(|ty| (ty, false)).collect();
    for engine in crate::engines() {
        let every = rows(&every_type(str::to_owned), engine);
        assert_eq!(types(&every.record_batches().unwrap()), wanted);
        let lines = rows(SHOP, engine).table("lines");
        for format in FORMATS {
            let read = types(&open(bytes(&every, format), format));
            assert!(read.iter().zip(&wanted).all(|(read, wanted)| read.0.equals_datatype(&wanted.0) && !read.1));
            assert_eq!(types(&open(bytes(&lines, format), format)), [(Int64, false), (Utf8, true), (Boolean, false)]);
        }
    }
}

#[test]
fn json_is_its_text() {
    for engine in crate::engines() {
        let rows =
            rows(r#"doc := if cycle == 1 { null } else { str_to_json("[{cycle}, \"a\"]") }"#, engine).range(0..2);
        assert_eq!(read(rows.record_batches().unwrap()), [json!({"doc": "[0,\"a\"]"}), json!({"doc": null})]);
    }
}

#[test]
fn no_rows_give_a_valid_file() {
    assert_eq!(agree(&every_type(str::to_owned), |rows| rows.range(0..0)), 0);
    assert_eq!(agree("n := cycle  never := cycle > 99", |rows| rows.filter("never")), 0);
}

#[test]
fn children_filters_shards_and_counters_are_as_in_text() {
    let all = agree(SHOP, |rows| rows.table("lines"));
    assert!((1..all).contains(&agree(SHOP, |rows| rows.table("lines").filter("kept"))));
    assert!((1..all).contains(&agree(SHOP, |rows| rows.table("lines").shard(1, 3))));
    assert_eq!(agree("ticket := counter(5)", |rows| rows.range(0..100)), 100);
}

#[test]
fn traversals_share_one_schema() {
    let source = r#"
        for i in 0..50 { n := i  s := "a{i}" }
        for j in 0..3 { for k in 0..j { n := k  s := if k == 0 { null } else { "b" } } }
    "#;
    assert_eq!(agree(source, |rows| rows), 53);
    assert_eq!(agree("for i in 0..5000 { n := i * 2 }", |rows| rows), 5000);
}

#[test]
fn what_has_no_schema_is_refused() {
    let refusals = [
        (rows("a := cycle", Engine::Auto).outputs(["a", "a"]), "`a` is selected twice"),
        (rows("for i in 0..2 { a := i }  for j in 0..2 { b := j }", Engine::Auto), "different columns"),
        (rows(SHOP, Engine::Auto), "several tables"),
    ];
    for (rows, wanted) in refusals {
        let mut out = Vec::new();
        for error in [rows.write(Format::Parquet, &mut out).unwrap_err(), rows.record_batches().unwrap_err()] {
            assert!(error.kind() == ErrorKind::Usage && error.message().contains(wanted), "{error}");
        }
        assert!(out.is_empty());
    }
}

#[test]
fn many_row_groups_have_the_same_bytes_on_any_threads() {
    // The sample misleads, so units are cut further.
    let source = "table a rows 40K { n := cycle }
                  table b per a rows if cycle == 9000 { 400K } else { 8 } { n := a.n * 1M + index }";
    let wanted = (0..40_000).flat_map(|a| (0..if a == 9000 { 400_000 } else { 8 }).map(move |b| a * 1_000_000 + b));
    for format in [Format::Parquet, Format::Arrow] {
        let written = bytes(&rows(source, Engine::Closures).table("b").threads(1), format);
        for (engine, threads) in crate::engines().zip([2, 3, 8]) {
            assert!(bytes(&rows(source, engine).table("b").threads(threads), format) == written, "{engine}");
        }
        if format == Format::Parquet {
            let file = open_parquet(&written);
            let groups: Vec<_> = file.metadata().row_groups().iter().map(|group| group.num_rows()).collect();
            assert_eq!(groups, [393_216, 268_920, 57_856]);
        }
        let columns = open(written, format).map(|batch| batch.unwrap().column(0).clone());
        assert!(columns.flat_map(|column| column.as_primitive::<Int64Type>().values().to_vec()).eq(wanted.clone()));
    }
}

#[test]
fn a_large_first_parent_does_not_make_the_later_batches_tiny() {
    let source = "table a rows 1000 { n := cycle }  table b per a rows if cycle == 0 { 70K } else { 1 } { n := index }";
    for engine in crate::engines() {
        let batches = rows(source, engine).table("b").record_batches().unwrap();
        assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).collect::<Vec<_>>(), [65_536, 5463]);
    }
}

#[test]
fn rows_that_suddenly_grow_end_their_batch() {
    let source = "n := cycle * 3  text := pad(if cycle >= 990 && cycle < 1000 { 3Mi } else { 1 })";
    for engine in crate::engines() {
        let compiler = Compiler::new().engine(engine).node("pad", |n: u64| "x".repeat(n as usize));
        let reader = compiler.compile(source).unwrap().rows().range(0..1100).record_batches().unwrap();
        let batches: Vec<_> = reader.map(Result::unwrap).collect();
        assert_eq!(batches.iter().map(RecordBatch::num_rows).collect::<Vec<_>>(), [993, 3, 3, 101]);
        let numbers = batches.iter().flat_map(|batch| batch.column(0).as_primitive::<UInt64Type>().values());
        assert!(numbers.copied().eq((0..1100).map(|n| n * 3)));
    }
}

#[test]
fn parquet_chooses_encodings_and_keeps_statistics() {
    let source = r#"id := cycle + 5  key := hash(cycle)  tenant := hash(hash(cycle) % 9)
                    mode := choose(draw(), "air", "sea")  name := "user {cycle}""#;
    let (plain, delta, dictionary) = (Encoding::PLAIN, Encoding::DELTA_BINARY_PACKED, Encoding::RLE_DICTIONARY);
    for engine in crate::engines() {
        let file = open_parquet(&bytes(&rows(source, engine).range(0..2000), Format::Parquet));
        let chunks = file.metadata().row_group(0).columns();
        for (chunk, wanted) in chunks.iter().zip([delta, plain, dictionary, dictionary, plain]) {
            let used = [dictionary, delta, plain].into_iter().find(|&one| chunk.encodings().any(|used| used == one));
            assert_eq!((used, chunk.compression()), (Some(wanted), Compression::SNAPPY), "{}", chunk.column_path());
        }
        let statistics = chunks[0].statistics().unwrap();
        assert_eq!(statistics.min_bytes_opt().unwrap(), 5u64.to_le_bytes());
        assert_eq!(statistics.max_bytes_opt().unwrap(), 2004u64.to_le_bytes());
    }
}

#[test]
fn text_comes_back_from_dictionaries_of_every_size() {
    // `late` outgrows its dictionary, and the values of `padded` differ only past their first 32 bytes or by a zero byte.
    let source = r#"one := "x"  none := if cycle < 1M { null } else { "x" }  few := nullable(draw(), 0.3, "v{draw() % 700}")
        late := if cycle < 5000 { "same" } else { "{cycle:060}" }  sparse := nullable(draw(), 0.9, "{cycle}")
        padded := from_hex(choose(draw(), "", "00", "0000", "{cycle % 3:064}", "{cycle % 3:066}"))"#;
    assert_eq!(agree(source, |rows| rows.range(0..30_011)), 30_011);
}

#[test]
fn the_bounds_of_text_hold_every_value() {
    let long = |start: &str, filler: &str| format!("{start}{}", filler.repeat(80));
    let cases = [
        (["pear".to_owned(), String::new(), "pea".to_owned()], Some((String::new(), "pear".to_owned())), true),
        (["1", "3", "2"].map(|end| "x".repeat(20) + end), Some(("x".repeat(20) + "1", "x".repeat(20) + "3")), true),
        (["m", "z", "a"].map(|start| long(start, "é")), Some((format!("a{}", "é".repeat(31)), "{".to_owned())), false),
        (["ö", "ü", "ä"].map(|start| long(start, "é")), None, false),
    ];
    for (values, bounds, are_exact) in cases {
        let source = format!("text := if cycle == 1 {{ null }} else {{ fixed_values_str(cycle, {}) }}", json!(values));
        // Five rows are plain, and a hundred have a dictionary.
        for (engine, count) in crate::engines().flat_map(|engine| [(engine, 5), (engine, 100)]) {
            let file =
                open_parquet(&bytes(&rows(&source.replace(['[', ']'], ""), engine).range(0..count), Format::Parquet));
            let statistics = file.metadata().row_group(0).column(0).statistics().unwrap();
            let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
            assert_eq!(statistics.min_bytes_opt().map(text).zip(statistics.max_bytes_opt().map(text)), bounds);
            let flags = (statistics.min_is_exact(), statistics.max_is_exact(), statistics.null_count_opt());
            assert_eq!(flags, (are_exact, are_exact, Some(1)));
        }
    }
}

#[test]
fn a_failure_follows_all_earlier_rows_and_leaves_no_footer() {
    let big = "big := if cycle == 33_000 { 0x8000000000000000 } else { cycle }";
    for (engine, first) in crate::engines().flat_map(|engine| [(engine, "cycle"), (engine, r#""t{cycle}""#)]) {
        let rows =
            rows(&format!("table t rows 70K {{ first := {first}  {big}  last := cycle + 1 }}"), engine).threads(3);
        let mut items: Vec<_> = rows.record_batches().unwrap().collect();
        let Some(Err(ArrowError::ExternalError(error))) = items.pop() else { panic!("the last item is no error") };
        let error = error.downcast::<Error>().unwrap();
        assert!(error.kind() == ErrorKind::Runtime && error.to_string().contains("as i64"), "{error}");
        assert!(error.to_string().contains("row 33000 of `t`"), "{error}");
        let last = items.iter().map(|batch| batch.as_ref().unwrap().column(2).as_primitive::<Int64Type>());
        assert!(last.flat_map(|column| column.values()).copied().eq(1..=33_000));

        for (format, ending) in FORMATS.into_iter().zip([&b"PAR1"[..], b"ARROW1", &END_OF_STREAM]) {
            let mut out = Vec::new();
            assert_eq!(rows.write(format, &mut out).unwrap_err().to_string(), error.to_string());
            assert!(!out.ends_with(ending), "{format:?} on {engine}");
            assert!(bytes(&rows.clone().range(0..9), format).ends_with(ending));
        }
    }
}

#[test]
fn a_failing_writer_ends_the_run() {
    for (engine, format) in crate::engines().zip(FORMATS) {
        let error = rows("n := hash(cycle)", engine).range(0..u64::MAX).write(format, &mut [0; 100][..]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::WriteZero));
    }
}

#[test]
fn a_reader_runs_only_a_little_ahead_and_stops_when_dropped() {
    fn is_owned(_: &(impl RecordBatchReader + Send + 'static)) {}
    for (engine, threads) in crate::engines().zip([1, 2, 1]) {
        let calls = Arc::new(AtomicU64::new(0));
        let counted = calls.clone();
        let compiler = Compiler::new().engine(engine).node("seen", move |n: u64| {
            counted.fetch_add(1, Relaxed);
            n
        });
        let rows = compiler.compile("n := seen(cycle)").unwrap().rows().range(0..u64::MAX).threads(threads);
        let mut reader = rows.record_batches().unwrap();
        drop((compiler, rows));
        is_owned(&reader);
        assert_eq!((reader.schema().field(0).name().as_str(), calls.load(Relaxed)), ("n", 0));
        assert_eq!(objects(reader.next().unwrap().unwrap()).nth(7), Some(json!({"n": 7})));
        drop(reader);
        assert!(calls.load(Relaxed) < 2_000_000);
        assert_eq!(Arc::strong_count(&calls), 1, "a thread still holds the program");
    }
}

#[cfg(feature = "cli")]
#[test]
fn the_command_writes_files_folders_and_the_stream() {
    let sandbox = crate::sandbox::Sandbox::new(SHOP);
    let wanted = parse_lines(bytes(&rows(SHOP, Engine::Auto).table("lines"), Format::Jsonl));
    let saved = |name: &str, format| read(open(std::fs::read(sandbox.path(name)).unwrap(), format));
    for engine in crate::engines() {
        let run = |arguments: &str| {
            let output = sandbox.command(&format!("run case.polydat {arguments}"), engine).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        assert_eq!(read(open(run("--table lines --emit arrow"), Format::ArrowStream)), wanted);
        assert_eq!(read(open(run("--table lines --emit arrow --rate 200K"), Format::ArrowStream)), wanted);
        assert!(run("--table lines --emit parquet --rate 200K") == run("--table lines --emit parquet"));
        run("--table lines --out lines.arrow");
        assert_eq!(saved("lines.arrow", Format::Arrow), wanted);
        run("--emit parquet --parts 2 --out data");
        let parts = [0, 1].map(|part| saved(&format!("data/lines/part-0000{part}.parquet"), Format::Parquet));
        assert_eq!(parts.concat(), wanted);
    }
}

#[cfg(feature = "cli")]
#[test]
fn a_run_that_ends_in_time_has_its_footer() {
    let sandbox = crate::sandbox::Sandbox::new("n := cycle");
    for engine in crate::engines() {
        let outcome = sandbox.run("run case.polydat --duration 0.1s --threads 3 --out n.parquet", engine);
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        let batches = open(std::fs::read(sandbox.path("n.parquet")).unwrap(), Format::Parquet).map(Result::unwrap);
        let numbers = batches.flat_map(|batch| batch.column(0).as_primitive::<UInt64Type>().values().to_vec());
        assert!(numbers.zip(0..).all(|(n, wanted)| n == wanted));
    }
}

#[cfg(feature = "cli")]
#[test]
fn a_paced_stream_sends_the_rows_that_are_due() {
    for source in ["n := cycle", "t := \"t{cycle}\"", "for k in 0..9 where k < 5 { n := k }"] {
        let sandbox = crate::sandbox::Sandbox::new(source);
        for engine in crate::engines() {
            let output =
                sandbox.command("run case.polydat --emit arrow --rate 0.001 --duration 0.1s", engine).output().unwrap();
            let batches = open(output.stdout, Format::ArrowStream).map(|batch| batch.unwrap().num_rows());
            assert_eq!(batches.collect::<Vec<_>>(), [1], "{source}");
        }
    }
}

#[test]
fn every_nan_is_written_with_the_same_bits() {
    let source = r#"x := sqrt(-1.0 - cycle)  a := -x  b := x * -x  c := (0.0 - x) + x  v := floats(cycle)"#;
    for engine in crate::engines() {
        let program = Compiler::new().engine(engine).node("floats", |_: u64| vec![-f32::NAN]).compile(source).unwrap();
        let batch = program.rows().range(0..100).record_batches().unwrap().next().unwrap().unwrap();
        for column in &batch.columns()[..4] {
            let floats = column.as_primitive::<arrow_array::types::Float64Type>();
            assert!(floats.values().iter().all(|x| x.to_bits() == 0x7ff8_0000_0000_0000), "{engine}");
        }
        let items = batch.column(4).as_list::<i32>().values().as_primitive::<arrow_array::types::Float32Type>();
        assert!(items.values().iter().all(|x| x.to_bits() == 0x7fc0_0000), "{engine}");
    }
}

#[test]
fn parquet_declares_the_order_of_each_type_and_bounds_floats_by_it() {
    let source = "id := cycle  up := cycle * 0.5  down := cycle * -0.5  some := sqrt(up - 1.0)";
    for engine in crate::engines() {
        let file = open_parquet(&bytes(&rows(source, engine).range(0..9), Format::Parquet));
        let orders = file.metadata().file_metadata().column_orders().unwrap();
        assert!(orders.iter().all(|order| matches!(order, parquet::basic::ColumnOrder::TYPE_DEFINED_ORDER(_))));
        let bounds = |column| {
            let statistics = file.metadata().row_group(0).column(column).statistics().unwrap();
            [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|bound| bound.map(<[u8]>::to_vec))
        };
        let floats = |bounds: [f64; 2]| bounds.map(|bound| Some(bound.to_le_bytes().to_vec()));
        assert_eq!([1, 2, 3].map(bounds), [floats([-0.0, 4.0]), floats([-4.0, 0.0]), [None, None]]);
    }
}

#[test]
fn parquet_packs_no_wide_differences() {
    let source = "narrow := hash(cycle) >> 38  wide := hash(cycle) >> 36  late := cycle + ((cycle / 8192) << 40)";
    for engine in crate::engines() {
        let file = open_parquet(&bytes(&rows(source, engine).range(0..30_000), Format::Parquet));
        let packed = |group: &parquet::file::metadata::RowGroupMetaData| {
            let is_packed = |column| group.column(column).encodings().any(|used| used == Encoding::DELTA_BINARY_PACKED);
            (group.num_rows(), [0, 1, 2].map(is_packed))
        };
        let groups: Vec<_> = file.metadata().row_groups().iter().map(packed).collect();
        assert_eq!(groups, [(8192, [true, false, true]), (21_808, [true, false, false])]);
    }
}
