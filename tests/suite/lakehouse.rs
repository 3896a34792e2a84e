//! `--partition-by`, `--file-size` and `--compression`. `python/tests/test_lakehouse.py` has other software read the folders.

use crate::engines;
use crate::files::{run, tree};
use crate::folders::refused;
use crate::sandbox::Sandbox;
use parquet::basic::Compression as Codec;
use parquet::file::reader::{FileReader, SerializedFileReader};
use polydat::{Compiler, Compression, Engine, Format};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::io::Read;

const SHOP: &str = r#"
extern count: u64 = 300
extern last_good: u64 = 1M
extern regions: u64 = 3
table customers rows 5 { id := cycle + 1  name := "customer {id}" }
table orders rows count {
    id := cycle + 1
    region := "r{below(draw(), regions)}"
    year := nullable(draw(), 0.1, between(draw(), 2023, 2024))
    note := awkward_text(draw())
    checked := div_wire(id, if id > last_good { 0 } else { 1 })
    large := id % 3 == 0
}
table lines per orders rows below(draw(), 4) { order_id := orders.id  region := orders.region  line := row_number() }"#;

/// The visible files below a folder.
fn files(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let mut files = tree(&sandbox.path(folder));
    files.retain(|name, _| !name.ends_with('/') && !name.starts_with('.'));
    files
}

fn text_of(name: &str, bytes: &[u8]) -> String {
    let mut text = String::new();
    match name.rsplit('.').next() {
        Some("gz") => flate2::read::GzDecoder::new(bytes).read_to_string(&mut text),
        Some("zst") => zstd::Decoder::new(bytes).unwrap().read_to_string(&mut text),
        _ => { bytes }.read_to_string(&mut text),
    }
    .unwrap();
    text
}

fn parquet(bytes: &[u8]) -> SerializedFileReader<bytes::Bytes> {
    SerializedFileReader::new(bytes.to_vec().into()).unwrap()
}

/// The rows of a file as text, whatever its format, and without a header.
fn rows_of(name: &str, bytes: &[u8]) -> Vec<String> {
    if name.ends_with(".parquet") {
        return parquet(bytes).get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect();
    }
    let text = text_of(name, bytes);
    match name.contains(".csv") {
        true => csv::Reader::from_reader(text.as_bytes()).records().map(|row| format!("{:?}", row.unwrap())).collect(),
        false => text.lines().map(str::to_owned).collect(),
    }
}

/// Checks that each partition has just its rows of the whole table, in their order and without the columns `by`.
fn check_partitions(source: &str, options: &str, by: &str, more: &str) {
    let sandbox = Sandbox::new(source);
    let mut wanted = BTreeMap::<String, Vec<Map<String, Value>>>::new();
    for line in run(&sandbox, &format!("{options} --emit jsonl"), Engine::Interpreter).lines() {
        let mut row: Map<String, Value> = serde_json::from_str(line).unwrap();
        let folder = |column| match row.shift_remove(column).unwrap() {
            Value::Null => format!("{column}=__HIVE_DEFAULT_PARTITION__/"),
            value => format!("{column}={}/", value.to_string().trim_matches('"')),
        };
        wanted.entry(by.split(',').map(folder).collect()).or_default().push(row);
    }
    assert!(wanted.len() > 1);
    for engine in engines() {
        run(&sandbox, &format!("{options} {more} --emit jsonl --partition-by {by} --out {engine}"), engine);
        let mut read = BTreeMap::<String, Vec<Map<String, Value>>>::new();
        for (name, bytes) in files(&sandbox, &engine.to_string()) {
            let folder = &name[name.find('/').unwrap() + 1..=name.rfind('/').unwrap()];
            let rows = rows_of(&name, &bytes).into_iter().map(|row| serde_json::from_str(&row).unwrap());
            read.entry(folder.to_owned()).or_default().extend(rows);
        }
        assert!(read == wanted, "{options} {more} on {engine}");
    }
}

#[test]
fn each_partition_has_its_rows_in_order() {
    check_partitions(SHOP, "--table orders count=20K", "year,region", "--threads 3");
    check_partitions(SHOP, "--table orders --where large --start 7 --cycles 200", "region", "--parts 3");
    check_partitions(SHOP, "--table lines count=5K", "region", "--file-size 20KB --parts 2");
    let kinds = r#"n := cycle  d := date("2024-02-28") + n % 3  b := n % 2 == 0  m := decimal("-0.25") * (n % 2)"#;
    check_partitions(kinds, "--cycles 50", "d,b", "");
    check_partitions("x := cycle  k := x % 2", "--start 18446744073709551610 --cycles 12", "k", "");
    check_partitions("for a in 0..40, b in 0..9 where a != b { k := b % 4  n := a * b }", "", "k", "");
    let families = "table a rows 2 { n := cycle }  table b per a rows 9000 { k := index % 3  n := a.n + index }";
    check_partitions(families, "--table b", "k", "--threads 2");
    let nested = "table a rows 20 { k: u8 := cycle % 2  f: f32 := 0.1 * (cycle % 3)  all := list_of(b) }
        table b per a rows 2 { x := record(n: index) }";
    check_partitions(nested, "--table a", "k,f", "");
}

#[test]
fn carried_values_and_the_order_of_time_go_into_partitions() {
    let source = r#"
        table users rows 200 { start := between(draw(), 0, 1000)  total := prev(total, 0) + start }
        table visits per users rows below(draw(), 30) order by at {
            at := prev(at, users.start) + below(draw(), 50)
            path := prev(path, "") + choose(draw(), "a", "é")
            seen := json_array(prev(seen, json_array()), index)
            kind := if prev(kind, "new") == "new" { "old" } else { "new" }
            total := users.total
        }"#;
    check_partitions(source, "--table visits", "kind", "--threads 2");
    check_partitions(&source.replace("order by at", ""), "--table visits", "kind", "--file-size 50KB");
}

#[test]
fn every_format_has_the_same_bytes_on_any_engine_and_threads() {
    let sandbox = Sandbox::new(SHOP);
    for suffix in ["parquet", "csv", "csv.gz", "jsonl.zst"] {
        let options = "count=3000 --table orders";
        run(&sandbox, &format!("{options} --outputs id,note --out whole.{suffix}"), Engine::Closures);
        let mut whole =
            rows_of(&format!(".{suffix}"), &std::fs::read(sandbox.path(&format!("whole.{suffix}"))).unwrap());
        whole.sort();
        let write = |(engine, threads)| {
            let split = "--outputs id,note --partition-by region --file-size 3KB";
            run(&sandbox, &format!("{options} {split} --threads {threads} --out {engine}.{suffix}"), engine);
            tree(&sandbox.path(&format!("{engine}.{suffix}")))
        };
        let trees: Vec<_> = engines().zip([1, 2, 8]).map(write).collect();
        assert!(trees.iter().all(|tree| *tree == trees[0]), "{suffix}");
        let written = files(&sandbox, &format!("closures.{suffix}"));
        let mut rows: Vec<_> = written.iter().flat_map(|(name, bytes)| rows_of(name, bytes)).collect();
        rows.sort();
        assert!(written.len() > 3 && rows == whole, "{suffix}");
    }
}

#[test]
fn files_end_near_their_size() {
    // The later rows are far longer than the first.
    let sandbox = Sandbox::new(
        "n := cycle  text := bytes_from_hash(draw(), 8)  more := if n >= 6000 { bytes_from_hash(draw(), 200) } else { null }",
    );
    for (engine, suffix) in engines().flat_map(|engine| ["parquet", "csv", "jsonl.gz"].map(|suffix| (engine, suffix))) {
        run(&sandbox, &format!("--cycles 7500 --file-size 40KiB --out {engine}.{suffix}"), engine);
        run(&sandbox, &format!("--cycles 7500 --out whole.{suffix}"), engine);
        let written = files(&sandbox, &format!("{engine}.{suffix}"));
        for (number, (name, bytes)) in written.iter().enumerate() {
            assert_eq!(*name, format!("case/part-00000-{number:05}.{suffix}"));
            let least = if number + 1 < written.len() { 36_864 } else { 0 };
            assert!((least..=45_056).contains(&bytes.len()), "{name} has {} bytes", bytes.len());
        }
        let whole = rows_of(&format!(".{suffix}"), &std::fs::read(sandbox.path(&format!("whole.{suffix}"))).unwrap());
        assert!(written.len() > 5 && written.iter().flat_map(|(name, bytes)| rows_of(name, bytes)).eq(whole));
    }
}

#[test]
fn a_row_that_is_larger_than_a_file_gets_one_and_no_rows_get_a_header() {
    for engine in engines() {
        let sandbox = Sandbox::new("k := cycle  text := bytes_from_hash(cycle, 9000)");
        run(&sandbox, "--cycles 3 --file-size 1KB --out large.csv", engine);
        assert!(files(&sandbox, "large.csv").iter().map(|(name, bytes)| rows_of(name, bytes).len()).eq([1; 3]));
        run(&sandbox, "--cycles 0 --file-size 1KB --out none.csv", engine);
        assert_eq!(Vec::from_iter(files(&sandbox, "none.csv").into_values()), [b"k,text\n"]);
        run(&sandbox, "--cycles 0 --partition-by k --out empty.csv", engine);
        assert!(files(&sandbox, "empty.csv").is_empty());
    }
}

#[test]
fn values_are_escaped_as_by_hive_and_stay_inside() {
    let names = [
        ("..", ".."),
        ("../../up", "..%2F..%2Fup"),
        ("/root", "%2Froot"),
        ("C:\\a", "C%3A%5Ca"),
        ("a=b 100%", "a%3Db 100%25"),
        ("\"#'*?[]^{}", "%22%23%27%2A%3F%5B%5D%5E%7B}"),
        ("\0\t\n\x7f", "%00%09%0A%7F"),
        ("日本+é", "日本+é"),
        ("Null", "%4Eull"),
        ("%2F", "%252F"),
    ];
    for engine in engines() {
        let sandbox = Sandbox::new("");
        let choices = (0..names.len()).map(|row| format!("if cycle == {row} {{ v{row} }} else ")).collect::<String>();
        let externs = (0..names.len()).map(|row| format!("extern v{row}: str = null\n")).collect::<String>();
        let assign = |compiler: Compiler, (row, (value, _))| compiler.assign(&format!("v{row}"), value);
        let compiler = names.into_iter().enumerate().fold(Compiler::new().engine(engine), assign);
        let program = compiler.compile(&format!("{externs} k := {choices}{{ v0 }}  n := cycle")).unwrap();
        program.rows().range(0..10).partition_by(["k"]).header(false).save(sandbox.path("d.csv")).unwrap();
        let file = |(row, (_, name))| (format!("rows/k={name}/part-00000.csv"), format!("{row}\n").into_bytes());
        assert_eq!(files(&sandbox, "d.csv"), names.into_iter().enumerate().map(file).collect());
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    }
}

#[test]
fn each_table_takes_the_columns_that_it_has_and_shards_make_up_the_parts() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        let options = "regions=1 --emit parquet --partition-by region,year";
        run(&sandbox, &format!("{options} --out whole"), engine);
        let names = [
            "customers/part-00000.parquet",
            "lines/region=r0/part-00000.parquet",
            "orders/region=r0/year=2023/part-00000.parquet",
            "orders/region=r0/year=2024/part-00000.parquet",
            "orders/region=r0/year=__HIVE_DEFAULT_PARTITION__/part-00000.parquet",
        ];
        assert_eq!(Vec::from_iter(files(&sandbox, "whole").into_keys()), names);
        run(&sandbox, &format!("{options} --file-size 4KB --parts 3 --out parts"), engine);
        for shard in [2, 0, 1, 0] {
            run(&sandbox, &format!("{options} --file-size 4KB --shard {shard}/3 --out shards"), engine);
        }
        assert!(tree(&sandbox.path("parts")) == tree(&sandbox.path("shards")));
    }
}

#[test]
fn a_failed_run_replaces_nothing() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        let options = "--emit parquet --partition-by region --file-size 4KB --out d";
        let first = refused(&sandbox, &format!("{options} last_good=280 --threads 1"), engine);
        assert!(first.contains("of `orders`"), "{first}");
        run(&sandbox, options, engine);
        assert_eq!(refused(&sandbox, &format!("{options} last_good=280 --threads 4"), engine), first);
        let in_the_first_pass = refused(&sandbox, "last_good=9 --emit csv --partition-by checked --out e", engine);
        assert!(in_the_first_pass.contains("in row 9 of `orders`"), "{in_the_first_pass}");
    }
}

#[test]
fn a_folder_never_mixes_runs() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        let options = "--table orders --emit parquet";
        run(&sandbox, &format!("{options} --partition-by region --out d/"), engine);
        for other in ["", "--parts 1", "--partition-by year", "--partition-by region,year", "--file-size 1MB"] {
            let message = refused(&sandbox, &format!("{options} {other} --out d/"), engine);
            assert!(message.contains("remove `d/orders/region=*`"), "{message}");
        }
        let fewer = refused(&sandbox, &format!("{options} --partition-by region regions=2 --out d/"), engine);
        assert!(fewer.contains("region=r2") && fewer.contains("has no rows"), "{fewer}");
        // All the old files are replaced.
        run(&sandbox, &format!("{options} --partition-by region regions=4 --seed 1 --out d/"), engine);

        run(&sandbox, &format!("{options} count=2000 --file-size 4KB --out sized"), engine);
        assert!(refused(&sandbox, &format!("{options} --file-size 1MB --out sized"), engine).contains("-00001"));
        assert!(refused(&sandbox, &format!("{options} --partition-by year --out sized"), engine).contains("part-*"));

        run(&sandbox, &format!("{options} --partition-by region --shard 0/2 --out shards"), engine);
        for other in ["--seed 1", "--compression zstd", "--file-size 1MB"] {
            refused(&sandbox, &format!("{options} --partition-by region --shard 1/2 {other} --out shards"), engine);
        }
        sandbox.write("theirs/orders/region=r0/data_0.parquet", "");
        assert!(refused(&sandbox, &format!("{options} --partition-by region --out theirs"), engine).contains("data_0"));
    }
}

#[test]
#[cfg(unix)]
fn no_partition_replaces_another_or_what_the_run_reads() {
    for engine in engines() {
        let sandbox = Sandbox::new("k := cycle % 2  n := cycle");
        sandbox.write("d/case/k=0/.keep", "");
        std::os::unix::fs::symlink("k=0", sandbox.path("d/case/k=1")).unwrap();
        assert!(refused(&sandbox, "--emit csv --partition-by k --out d", engine).contains("are one folder"));

        let sandbox = Sandbox::new(r#"k := 0  word := file_line_at(cycle, "d/case/k=0/part-00000.csv")"#);
        sandbox.write("d/case/k=0/part-00000.csv", "a\n");
        assert!(refused(&sandbox, "--emit csv --partition-by k --out d", engine).contains("which this run reads"));
    }
}

#[test]
fn what_cannot_be_split_is_refused_with_help() {
    let plain = r#"n := cycle  k := n % 2  _h := k  raw := "a" as bytes  e := if n == 4 { "" } else { "a" }"#;
    for (source, options, words) in [
        (plain, "--partition-by kk", "did you mean `k`?"),
        (SHOP, "--partition-by regoin", "did you mean `region`?"),
        (plain, "--partition-by k,k", "twice"),
        (plain, "--partition-by raw", "of type bytes"),
        ("n := 1  k := [n, 2]", "--partition-by k", "of type list"),
        ("n := 1  k: u8 := cycle * 100", "--partition-by k", "300 does not fit"),
        (plain, "--partition-by _h", "pass over"),
        (plain, "--partition-by e", "in cycle 4"),
        ("n := 1  k := \"__HIVE_DEFAULT_PARTITION__\"", "--partition-by k", "cannot tell from None"),
        (plain, "--partition-by k --outputs k", "none in the files"),
        (plain, "--partition-by n --cycles 1T", "more than 10000 partitions"),
        (plain, "--partition-by k --forever", "leave out --forever"),
        (plain, "--file-size 1MB --rate 5", "leave out --forever"),
        (plain, "--file-size 256", "give it a unit"),
        (plain, "--partition-by k --emit sql", "a database"),
        (plain, "--partition-by k --out -", "one stream"),
        (plain, "--compression zstd", "only for Parquet"),
        ("n := cycle  k := \"{bytes_from_hash(n, 200)}\"", "--partition-by k", "over 255 bytes"),
        ("n := cycle  k := counter()", "--partition-by k", "not deterministic"),
        ("n := counter()", "--file-size 1MB", "cannot be cut into files"),
        ("for a in 0..2 { k := a  n := 1 }  for a in 0..2 { k := a  n := 2 }", "--partition-by k", "plain traversal"),
    ] {
        for engine in engines() {
            let message = refused(&Sandbox::new(source), &format!("--emit csv --out d/ {options}"), engine);
            assert!(message.contains(words) && message.contains("help"), "{options}: {message}");
        }
    }
    for options in
        ["--file-size 5XB --out d", "--file-size -1MB --out d", "--partition-by k, --out d", "--partition-by k"]
    {
        let outcome = Sandbox::new(plain).run(&format!("run case.polydat --emit csv {options}"), Engine::Closures);
        assert_eq!(outcome.status, Some(2), "{options}");
    }
    let rows = polydat::compile(plain).unwrap().rows().partition_by(["k"]);
    for error in [rows.write(Format::Csv, Vec::new()).unwrap_err(), rows.record_batches().unwrap_err()] {
        assert!(error.message().contains("one stream"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn two_thousand_partitions_take_little_memory_and_few_open_files() {
    // The rows come to 600 MB.
    let sandbox = Sandbox::new("k := below(draw(), 2000)  n := cycle  wide := bytes_from_hash(0, 15K)");
    for engine in engines() {
        let options = format!("--cycles 40K --threads 2 --emit parquet --partition-by k --out {engine}");
        let plain = sandbox.command(&format!("run case.polydat {options}"), engine);
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", "ulimit -d 131072; ulimit -n 32; exec \"$0\" \"$@\""]).arg(plain.get_program());
        assert!(capped.args(plain.get_args()).current_dir(sandbox.path("")).status().unwrap().success());
        let written = files(&sandbox, &engine.to_string());
        let groups = written.values().flat_map(|bytes| parquet(bytes).metadata().row_groups().to_vec());
        let rows: Vec<_> = groups.map(|group| group.num_rows()).collect();
        assert_eq!((written.len(), rows.len(), rows.iter().sum()), (2000, 2000, 40_000));
    }
}

#[test]
fn each_compression_holds_the_same_rows() {
    for engine in engines() {
        let rows =
            Compiler::new().engine(engine).assign("count", 5000u64).compile(SHOP).unwrap().rows().table("orders");
        let write = |rows: polydat::Rows| {
            let mut bytes = Vec::new();
            rows.write(Format::Parquet, &mut bytes).map(|()| bytes).unwrap()
        };
        let [zstd, snappy, none] = [Compression::Zstd, Compression::Snappy, Compression::None]
            .map(|compression| write(rows.clone().compression(compression)));
        assert!(zstd.len() < snappy.len() && snappy.len() < none.len() && snappy == write(rows));
        let codecs = [Codec::ZSTD(Default::default()), Codec::SNAPPY, Codec::UNCOMPRESSED];
        for (bytes, codec) in [&zstd, &snappy, &none].into_iter().zip(codecs) {
            assert!(
                parquet(bytes).metadata().row_group(0).columns().iter().all(|column| column.compression() == codec)
            );
            assert!(rows_of(".parquet", bytes) == rows_of(".parquet", &snappy));
        }
    }
}
