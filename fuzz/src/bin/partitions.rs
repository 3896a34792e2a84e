//! A partition spec, over frames from empty to the largest.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use polydat_fuzz::{between, check, start};

fuzz_target!(
    init: start("partitions", |program| [between(program, "partitions(\"", "\""), between(program, "over \"", "\"")].concat()),
    |spec: &str| -> Corpus {
        check(&format!(
            "input cycle: u64
            __list := partitions({spec:?}, if cycle == 0 {{ 1000 }} else if cycle == 2 {{ 0 }} else {{ 0 - cycle }})
            count := partition_count(__list)
            last := partition_at(__list, count - 1)
            inside := random_in(last, cycle)"
        ))
    }
);
