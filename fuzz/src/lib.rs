//! What the fuzz targets share: their seeds, and the check of one program.

use libfuzzer_sys::Corpus;
use polydat::{Compiler, Engine, Error, Format, Program};
use std::path::Path;
use std::time::{Duration, Instant};

const HOME: &str = env!("CARGO_MANIFEST_DIR");
const FORMATS: [Format; 5] = [Format::Map, Format::Csv, Format::Jsonl, Format::Tsv, Format::Sql];
/// The only files that a program may read. Each holds what follows the first NUL of the input.
const DATA_FILES: [&str; 3] = ["data.txt", "data.csv", "data.jsonl"];
const OUTSIDE_NODES: [&str; 10] = [
    "env",
    "env_or",
    "tmp_dir",
    "file_line_at",
    "csv_row_count",
    "csv_row",
    "csv_field",
    "jsonl_row_count",
    "jsonl_row",
    "jsonl_field",
];
const VARYING_NODES: [&str; 7] =
    ["random_range", "random_f64", "random_bool", "random_bytes", "random_string", "current_epoch_millis", "thread_id"];

/// Adds what `cut` finds in each program of tests/cases to the target's corpus, and moves to a temporary folder.
pub fn start(target: &str, cut: impl Fn(&str) -> Vec<&str>) {
    let corpus = Path::new(HOME).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).unwrap();
    for entry in std::fs::read_dir(Path::new(HOME).join("../tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let cases: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
            let seeds =
                cases["case"].as_array().unwrap().iter().flat_map(|case| cut(case["program"].as_str().unwrap()));
            for (number, seed) in seeds.enumerate() {
                std::fs::write(corpus.join(format!("{}-{number}", path.file_stem().unwrap().display())), seed).unwrap();
            }
        }
    }
    let folder = std::env::temp_dir().join(format!("polydat-fuzz-{target}"));
    std::fs::create_dir_all(&folder).unwrap();
    std::env::set_current_dir(folder).unwrap();
}

/// Adds each paragraph of the schemas in tests/schemas to the corpus of the target `schema`.
pub fn start_from_schemas() {
    start("schema", |_| Vec::new());
    for entry in std::fs::read_dir(Path::new(HOME).join("../tests/schemas")).unwrap() {
        let path = entry.unwrap().path();
        for (number, seed) in std::fs::read_to_string(&path).unwrap().split("\n\n").enumerate() {
            let name = format!("corpus/schema/{}-{number}", path.file_stem().unwrap().display());
            std::fs::write(Path::new(HOME).join(name), seed).unwrap();
        }
    }
}

/// Each stretch of a text that follows `open`, up to the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    text.split(open).skip(1).filter_map(|rest| Some(rest.split_once(close)?.0)).collect()
}

/// Panics unless every engine gives the same rows and pulls, or the same short error.
pub fn check(input: &str) -> Corpus {
    let (began, (source, data)) = (Instant::now(), input.split_once('\0').unwrap_or((input, "")));
    if source.contains("\"data.") {
        DATA_FILES.iter().for_each(|name| std::fs::write(name, data).unwrap());
    }
    let hidden = OUTSIDE_NODES.into_iter().filter(|node| !reads_only_data_files(source, node));
    let compiler = hidden.fold(Compiler::new(), |compiler, node| compiler.node(node, || "hidden"));
    let outcome = |engine| {
        let program = compiler.clone().engine(engine).compile(source).map_err(shown)?;
        Ok::<_, String>((rows(&program, FORMATS[source.len() % FORMATS.len()]), pulls(&program)))
    };
    let reference = outcome(Engine::Interpreter);
    let others = [Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native));
    // An escape could spell the name of a node that varies.
    let may_vary = source.contains("\\u") || VARYING_NODES.iter().any(|node| source.contains(node));
    for engine in others.filter(|_| reference.is_ok()) {
        let other = outcome(engine);
        assert!(may_vary || other == reference, "the interpreter gives\n{reference:?}\nbut {engine} gives\n{other:?}");
    }
    // The offspring of a slow input would take all the time.
    if began.elapsed() > Duration::from_millis(200) { Corpus::Reject } else { Corpus::Keep }
}

fn reads_only_data_files(source: &str, node: &str) -> bool {
    let is_harmless = |rest: &str| {
        let path = rest.strip_prefix("(cycle, \"").or(rest.strip_prefix("(\"").filter(|_| node.ends_with("_count")));
        let ends = |name| path?.strip_prefix(name)?.strip_prefix('"')?.strip_prefix([',', ')']);
        DATA_FILES.into_iter().any(|name| ends(name).is_some())
    };
    let is_file_node = !node.starts_with("env") && node != "tmp_dir";
    is_file_node && !source.contains('\\') && source.contains(node) && source.split(node).skip(1).all(is_harmless)
}

fn shown(error: Error) -> String {
    let text = error.to_string();
    assert!(text.len() < 4096, "a message of {} bytes", text.len());
    text
}

/// The start of the first rows of each table, or of the program.
fn rows(program: &Program, format: Format) -> Vec<(String, Option<String>)> {
    let all = program.rows().range(0..3).threads(1);
    let mut runs: Vec<_> = program.tables().take(4).map(|table| all.clone().table(table.name())).collect();
    runs.extend(runs.is_empty().then_some(all));
    let write = |run: &polydat::Rows| {
        let mut bytes = [0; 2048];
        let mut room = &mut bytes[..];
        let (failure, left) = (run.write(format, &mut room).err().map(shown), room.len());
        (String::from_utf8_lossy(&bytes[..bytes.len() - left]).into_owned(), failure.filter(|_| left > 0))
    };
    runs.iter().map(write).collect()
}

fn pulls(program: &Program) -> Vec<Result<String, String>> {
    let (mut kernel, mut pulled) = (program.kernel(), Vec::new());
    for cycle in [1u64, 7] {
        _ = kernel.set_input("cycle", cycle.into());
        for (name, _) in program.outputs().take(8) {
            pulled.push(kernel.pull(name).map(|value| value.to_string()).map_err(shown));
        }
    }
    pulled
}
