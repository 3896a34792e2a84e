//! Files and folders: the same bytes however they are made, and all of them or none.

use crate::engines;
use crate::sandbox::Sandbox;
use polydat::Engine;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

/// A thousand rows of `orders` make over half a MiB, so a few thousand span pages, statements and compressed blocks.
const SHOP: &str = r#"
extern orders_count: u64 = 50
extern last_good: u64 = 1M
table orders rows orders_count {
    id := cycle + 1
    note := awkward_text(hash(cycle))
    pad := bytes_from_hash(cycle % 7, 300)
}
table lines per orders rows orders.id % 4 {
    order_id := in_range(orders.id, 0, 1000000)
    line := div_wire(index, if orders.id > last_good { 0 } else { 1 })
}"#;

/// Every file below a folder by its path, and every folder with no bytes.
pub fn tree(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            found.extend(tree(&entry.path()).into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
            found.insert(name + "/", Vec::new());
        } else {
            found.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    found
}

/// Runs `case.polydat`, which must succeed in silence, and gives its stdout.
pub fn run(sandbox: &Sandbox, arguments: &str, engine: Engine) -> String {
    let outcome = sandbox.run(&format!("run case.polydat {arguments}"), engine);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""), "{arguments}");
    outcome.stdout
}

/// As by a reader that takes only the first member or frame, and needs to be told the size of that.
fn decoded(name: &str, bytes: &[u8]) -> String {
    let mut text = String::new();
    match name.rsplit('.').next() {
        Some("gz") => flate2::read::GzDecoder::new(bytes).read_to_string(&mut text),
        Some("zst") => {
            let size = zstd::zstd_safe::get_frame_content_size(bytes).unwrap().unwrap();
            let read = zstd::Decoder::new(bytes).unwrap().single_frame().read_to_string(&mut text);
            assert_eq!(text.len() as u64, size);
            read
        }
        _ => { bytes }.read_to_string(&mut text),
    }
    .unwrap();
    text
}

#[test]
fn bytes_depend_on_no_engine_or_thread_count() {
    let sandbox = Sandbox::new(SHOP);
    for (name, options) in
        [("a.csv.gz", "--emit csv"), ("a.sql.zst", "--emit sql --dialect sqlite"), ("a.tsv", "--emit tsv")]
    {
        let options = format!("orders_count=4K --table orders {options}");
        let (text, mut first) = (run(&sandbox, &options, Engine::Closures), None);
        assert!(text.len() > 2 << 20);
        for (engine, work) in engines().flat_map(|engine| [(engine, "1"), (engine, "3 --chunk 70")]) {
            run(&sandbox, &format!("{options} --out {name} --threads {work}"), engine);
            let bytes = std::fs::read(sandbox.path(name)).unwrap();
            assert!(decoded(name, &bytes) == text, "{name} on {engine}");
            assert!(*first.get_or_insert_with(|| bytes.clone()) == bytes, "{name} on {engine}");
        }
    }
}

#[test]
fn an_empty_compressed_file_is_valid() {
    let sandbox = Sandbox::new("n := cycle");
    for (engine, name) in engines().flat_map(|engine| [(engine, "a.jsonl.gz"), (engine, "a.jsonl.zst")]) {
        run(&sandbox, &format!("--cycles 0 --out {name}"), engine);
        let bytes = std::fs::read(sandbox.path(name)).unwrap();
        assert!(!bytes.is_empty() && decoded(name, &bytes).is_empty());
    }
}

#[test]
fn a_zstd_frame_is_the_same_on_any_threads_however_its_text_ends() {
    // Rows of 1 KiB, so that the text ends before, on and after the end of one of zstd's jobs.
    let sandbox = Sandbox::new(r#"row := "{to_hex(bytes_from_hash(cycle % 99, 511))}.""#);
    for cycles in [2047, 2048, 2049, 4096, 7000] {
        let files = [1, 2, 5].map(|threads| {
            let arguments = format!("--emit tile:row --cycles {cycles} --threads {threads} --out a.txt.zst");
            run(&sandbox, &arguments, Engine::Closures);
            std::fs::read(sandbox.path("a.txt.zst")).unwrap()
        });
        assert_eq!(decoded("zst", &files[0]).len(), cycles << 10);
        assert!(files.iter().all(|file| *file == files[0]), "{cycles}");
    }
}

#[test]
fn a_json_file_is_one_array() {
    let sandbox = Sandbox::new(SHOP);
    for engine in engines() {
        for (options, name) in [("--cycles 0", "a.json"), ("--cycles 1", "a.json"), ("orders_count=1K", "a.json.gz")] {
            let lines = run(&sandbox, &format!("--table orders {options} --emit json"), engine);
            let rows: Vec<serde_json::Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            run(&sandbox, &format!("--table orders {options} --threads 3 --out {name}"), engine);
            let text = decoded(name, &std::fs::read(sandbox.path(name)).unwrap());
            assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&text).unwrap(), rows);
        }
    }
}

#[test]
fn timing_alone_writes_no_rows() {
    for engine in engines() {
        let report = run(&Sandbox::new("n := cycle"), "--timing json", engine);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["cycles"], 10);
    }
}

#[test]
fn inserts_are_cut_by_rows_and_by_bytes() {
    let sandbox = Sandbox::new(
        "extern long: bool = false  b := if long { bytes_from_hash(cycle, 50K) } else { from_hex(\"00\") }",
    );
    for engine in engines() {
        for (options, sizes) in [("--cycles 1001", [500, 500, 1]), ("--cycles 9 long=true", [3, 3, 3])] {
            let script = run(&sandbox, &format!("--emit sql --dialect sqlite {options}"), engine);
            let statements = script.split(";\n").filter(|statement| statement.starts_with("INSERT"));
            assert_eq!(statements.map(|statement| statement.lines().count() - 1).collect::<Vec<_>>(), sizes);
        }
    }
}

#[test]
fn parts_and_shards_make_up_the_whole() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        run(&sandbox, "--start 3 --emit tsv --out whole", engine);
        run(&sandbox, "--start 3 --emit tsv --parts 7 --out parts", engine);
        (0..7).for_each(|shard| {
            _ = run(&sandbox, &format!("--start 3 --emit tsv --shard {shard}/7 --out shards"), engine)
        });
        let [whole, parts, shards] = ["whole", "parts", "shards"].map(|name| tree(&sandbox.path(name)));
        assert_eq!(whole.keys().collect::<Vec<_>>(), ["lines.tsv", "orders.tsv"]);
        assert_eq!(parts, shards);
        for table in ["lines", "orders"] {
            let joined: Vec<_> =
                (0..7).flat_map(|part| parts[&format!("{table}/part-{part:05}.tsv")].clone()).collect();
            assert_eq!(joined, whole[&format!("{table}.tsv")]);
        }
        // Part 2 of 47 rows starts at row ⌊2 × 47 / 7⌋ = 13 of them.
        assert!(parts["orders/part-00002.tsv"].starts_with(b"17\t"));
    }
}

#[test]
fn the_path_tells_what_is_written() {
    for engine in engines() {
        for (program, options, names) in [
            (SHOP, "--out shop.sql", &["shop.sql"][..]),
            (SHOP, "--emit sql --out d", &["d/", "d/lines.sql", "d/orders.sql"]),
            (
                SHOP,
                "--out a/b.json.gz",
                &["a/", "a/b.json.gz/", "a/b.json.gz/lines.json.gz", "a/b.json.gz/orders.json.gz"],
            ),
            (SHOP, "--table lines --shard 1/2 --out l.csv", &["l.csv"]),
            (SHOP, "--table lines --emit csv --out d/", &["d/", "d/lines.csv"]),
            ("n := cycle", "--emit tile:n --parts 1 --out d", &["d/", "d/case/", "d/case/part-00000.txt"]),
        ] {
            let sandbox = Sandbox::new(program);
            run(&sandbox, options, engine);
            let files = tree(&sandbox.path(""));
            let is_written = |name: &&String| *name != "case.polydat" && !name.contains(".run-v");
            assert_eq!(files.keys().filter(is_written).collect::<Vec<_>>(), names);
        }
    }
}

#[test]
fn a_failure_in_the_last_file_leaves_all_as_it_was() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        run(&sandbox, "orders_count=9 --emit csv --parts 3 --out old", engine);
        let before = tree(&sandbox.path(""));
        for out in ["old", "new/inner"] {
            let outcome =
                sandbox.run(&format!("run case.polydat last_good=48 --emit csv --parts 3 --out {out}"), engine);
            assert!(outcome.status == Some(1) && outcome.stderr.contains("row 48"), "{}", outcome.stderr);
            assert_eq!(tree(&sandbox.path("")), before);
        }
        for dialect in ["postgres", "sqlite"] {
            let outcome = sandbox.run(&format!("run case.polydat last_good=48 --emit sql --dialect {dialect}"), engine);
            assert!(
                outcome.stdout.contains("BEGIN;") && !outcome.stdout.contains("COMMIT") && outcome.status == Some(1)
            );
        }
    }
}

#[test]
fn parts_of_a_longer_run_are_not_mixed_in() {
    for engine in engines() {
        let sandbox = Sandbox::new(SHOP);
        run(&sandbox, "--emit csv --parts 3 --out d", engine);
        let before = tree(&sandbox.path(""));
        for cut in ["--parts 2", "--shard 0/2"] {
            let outcome = sandbox.run(&format!("run case.polydat --emit csv {cut} --out d"), engine);
            assert!(outcome.status == Some(1) && outcome.stderr.contains("d/orders/part-*"), "{}", outcome.stderr);
            assert_eq!(tree(&sandbox.path("")), before);
        }
        run(&sandbox, "--emit csv --parts 4 --out d", engine);
    }
}

/// Runs `case.polydat` after a shell has set limits.
#[cfg(unix)]
fn run_limited(sandbox: &Sandbox, limits: &str, arguments: &str, engine: Engine) -> std::process::Output {
    let script = format!("{limits}; exec \"$0\" run case.polydat --engine {engine} {arguments}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_polydat")]).current_dir(sandbox.path("")).output().unwrap()
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_all_as_it_was() {
    for (engine, out) in engines().flat_map(|engine| [(engine, "d.csv"), (engine, "d.csv.gz")]) {
        let sandbox = Sandbox::new("table small rows 1 { n := 1 }  table large rows 5K { n := hash(cycle) }");
        sandbox.write(&format!("{out}/small.{}", &out[2..]), "old");
        let before = tree(&sandbox.path(""));
        let output = run_limited(&sandbox, "trap '' XFSZ; ulimit -f 8", &format!("--out {out}"), engine);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && stderr.contains("large.csv"), "{stderr}");
        assert_eq!(tree(&sandbox.path("")), before);
    }
}

#[test]
#[cfg(unix)]
fn many_parts_need_few_descriptors() {
    for engine in engines() {
        let sandbox = Sandbox::new("n := cycle");
        assert!(
            run_limited(&sandbox, "ulimit -n 20", "--cycles 60 --emit csv --parts 60 --out d", engine).status.success()
        );
        assert_eq!(tree(&sandbox.path("d/case"))["part-00059.csv"], b"n\n59\n");
    }
}

#[test]
fn cutting_short_a_table_that_is_looked_up_is_refused_but_in_shards() {
    let sandbox = Sandbox::new("table a rows 9 { id := cycle }  table b rows 9 { a_id := a[8 - cycle].id }");
    for engine in engines() {
        let outcome = sandbox.run("run case.polydat --emit sql --cycles 2 -q", engine);
        assert!(outcome.stderr.starts_with("error: only 2 of the 9 rows of `a`") && outcome.stdout.is_empty());
        for harmless in ["--cycles 9", "--cycles 0", "--cycles 2 --table b", "--shard 0/2"] {
            run(&sandbox, &format!("--emit sql {harmless}"), engine);
        }
    }
}

#[test]
fn a_host_gets_what_the_command_writes() {
    use polydat::{Compiler, Dialect, Format, Type};
    let sandbox = Sandbox::new(SHOP);
    for engine in engines() {
        let program = Compiler::new().engine(engine).compile(SHOP).unwrap();
        let tables: Vec<_> = program.tables().map(|table| (table.name(), table.parent(), table.row_count())).collect();
        assert_eq!(tables, [("orders", None, Some(50)), ("lines", Some("orders"), None)]);
        let columns =
            program.tables().next().unwrap().columns().map(|column| (column.name, column.ty, column.nullable));
        assert!(columns.eq([("id", Type::U64, false), ("note", Type::Str, false), ("pad", Type::Bytes, false)]));

        let mut script = Vec::new();
        program.rows().dialect(Dialect::DuckDb).write(Format::Sql, &mut script).unwrap();
        assert_eq!(script, run(&sandbox, "--emit sql --dialect duckdb", engine).as_bytes());

        let rows = program.rows().table("lines").shard(1, 3).filter("line").header(false).null("1").spreadsheet(true);
        rows.save(sandbox.path("lines.csv.gz")).unwrap();
        let wanted = run(&sandbox, "--emit csv --table lines --shard 1/3 --where line --no-header --null 1", engine);
        assert_eq!(decoded("gz", &std::fs::read(sandbox.path("lines.csv.gz")).unwrap()), wanted);
        assert!(wanted.starts_with("18,\"1\"\n"), "{wanted}");
        assert!(rows.shard(3, 3).write(Format::Csv, Vec::new()).unwrap_err().message().contains("no shard 3"));
    }
}
