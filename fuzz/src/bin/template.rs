//! The body of a tile, in each encoding and as a structural template.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use polydat_fuzz::{between, check, start};

const WIRES: &str = r#"input cycle: u64  extern none: u64  n := cycle + 1  x := n / 3.0  s := "a,\"'{n}"  b := n > 1"#;

fuzz_target!(
    init: start("template", |program| [between(program, "<<<", ">>>"), between(program, "json := ", "\n")].concat()),
    |body: &str| -> Corpus {
        let tiles = ["text", "json", "csv", "sql"].map(|encoding| format!("tile t : {encoding} := <<<{body}>>>"));
        let mut verdict = Corpus::Keep;
        for tile in tiles.into_iter().chain([format!("t := polytile_json(<<<{body}>>>)")]) {
            if let Corpus::Reject = check(&format!("{WIRES}\n{tile}")) {
                verdict = Corpus::Reject;
            }
        }
        verdict
    }
);
