//! A space, as a traversal and as a projection.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};
use polydat_fuzz::{between, check, start};

fuzz_target!(
    init: start("comprehension", |program| [between(program, "for ", " {"), between(program, "@for ", " sep ")].concat()),
    |space: &str| -> Corpus {
        let first = space.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or("cycle");
        let projection = format!("input cycle: u64\np := for {space}\ntile t := \"@for p order lex/50 {{${{{first}}} }}\"");
        match check(&format!("input cycle: u64\nfor {space} {{\n}}")) {
            Corpus::Keep => check(&projection),
            slow => slow,
        }
    }
);
