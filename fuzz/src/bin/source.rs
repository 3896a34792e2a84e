//! Whole programs.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use polydat_fuzz::{check, start};

const READERS: [&str; 3] = [
    "a := file_line_at(cycle, \"data.txt\")\0one\r\ntwo\n",
    "a := csv_field(cycle, \"data.csv\", \"b\")\0a,b\n1,\"x\"\"y\"\n",
    "a := jsonl_field(cycle, \"data.jsonl\", \"a.b\")\0{\"a\": {\"b\": [1]}}\n",
];

fuzz_target!(
    init: start("source", |program| if program.contains("csv_field") { READERS.into() } else { vec![program] }),
    |source: &str| -> Corpus { check(source) }
);
