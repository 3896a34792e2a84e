//! The words of messages, and how many of them one compile gives. The wrong programs of tests/mistakes are model-written.

use crate::engines;
use polydat::tile::{Encoding, Tile};
use polydat::{Compiler, Error, ErrorKind, Format};
use std::fmt::Write;

/// The programs of a file, each after a line `=== title`.
fn programs(file: &str) -> impl Iterator<Item = (&str, &str)> {
    file["=== ".len()..].split("\n=== ").map(|entry| entry.split_once('\n').unwrap())
}

/// The warnings and the error of a program that is compiled and run, which are the same on every engine.
fn messages(source: &str) -> String {
    let mut said = engines().map(|engine| {
        let mut messages = Vec::new();
        let outcome = Compiler::new().engine(engine).compile(source).and_then(|program| {
            messages.extend(program.warnings());
            match program.tables().last() {
                Some(table) => program.rows().table(table.name()).write(Format::Csv, std::io::sink()),
                None => program.rows().range(0..5).write(Format::Csv, std::io::sink()),
            }
        });
        messages.extend(outcome.err().map(|error| error.to_string()));
        messages.join("\n")
    });
    let first = said.next().unwrap();
    said.for_each(|other| assert_eq!(other, first));
    assert!(!first.is_empty(), "nothing is said of {source}");
    first
}

fn transcript(file: &str) -> String {
    programs(file).map(|(title, source)| format!("=== {title}\n{}\n\n", messages(source))).collect()
}

fn refusal(source: &str) -> Error {
    let error = polydat::compile(source).unwrap_err();
    assert!(error.to_string().len() < 4096, "{error}");
    error
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn newcomers() {
    insta::assert_snapshot!(transcript(include_str!("../mistakes/newcomers.txt")));
}

#[test]
fn several() {
    insta::assert_snapshot!(transcript(include_str!("../mistakes/several.txt")));
}

#[test]
fn everyday() {
    insta::assert_snapshot!(transcript(include_str!("../mistakes/everyday.txt")));
}

#[test]
fn running() {
    insta::assert_snapshot!(transcript(include_str!("../mistakes/running.txt")));
}

#[test]
#[cfg(unix)]
fn files() {
    let folder = tempfile::tempdir().unwrap();
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let files: [(&str, &[u8]); 9] = [
        ("helpers", b"twice(x: u64) -> (y: u64) := {\n    y := x * tow\n    z := 1 +\n}\nunused := (\n"),
        ("own", b"own = cycle + 1\n"),
        ("calls", b"a := twice(1) + twice(2)\nb := own(cycle)\nc := nope(1)\n"),
        ("itself", b"f := cycle * \"x\"\ng := f(1)\n"),
        ("marked", b"\xff\xfea\0\n\0\0\xd8a\0"),
        ("little", &utf16("a := 1", u16::to_le_bytes)),
        ("big", &utf16("a := 1", u16::to_be_bytes)),
        ("latin", b"a := 1\nb := \"caf\xe9\"\n"),
        ("cut", b"b := \"caf\xc3"),
    ];
    let path = |name: &str| folder.path().join(format!("{name}.polydat"));
    files.iter().for_each(|(name, bytes)| std::fs::write(path(name), bytes).unwrap());
    let mut text = String::new();
    for (name, _) in &files[2..] {
        write!(text, "=== {name}\n{}\n\n", Compiler::new().compile_file(path(name)).unwrap_err()).unwrap();
    }
    insta::assert_snapshot!(text.replace(&format!("{}/", folder.path().display()), ""));
}

#[test]
fn a_host_lists_the_mistakes_and_the_error_is_the_first() {
    let compiler = Compiler::new().tile(Tile::new("t", Encoding::Text, "${1 +} ${nope}"));
    let error = compiler.compile("input n: u64\na := b + one\nb := two").unwrap_err();
    let places: Vec<_> = error.mistakes().map(|mistake| mistake.position().unwrap().to_string()).collect();
    assert_eq!(places, ["<source>:2:10", "<source>:3:6", "<tile t>:1:6", "<tile t>:1:10"]);
    assert_eq!((error.kind(), error.message()), (ErrorKind::Compile, "unknown name `one`"));
    assert_eq!(error.position(), error.mistakes().next().unwrap().position());
    for mistake in error.mistakes() {
        assert!(error.to_string().contains(&mistake.to_string()) && mistake.mistakes().len() == 1);
    }
}

#[test]
fn tens_of_thousands_of_mistakes_are_counted() {
    const COUNT: usize = 20_000;
    let kinds: [fn(usize) -> String; 7] = [
        |n| format!("column_{n} := colunm_{n}"),
        |n| format!("a{n} := function_{n}(cycle)"),
        |n| format!("a{n} := (1 + * 2)"),
        |n| format!("a{n} := a{n}"),
        |n| format!("a{n} = 1"),
        |n| format!("tile a{n} := \"${{1 +}}\""),
        |n| format!("m{n}(x: u64) -> (y: u64) := {{ y := nope }} a{n} := m{n}(1) + m{n}(2)"),
    ];
    for kind in kinds {
        let error = refusal(&format!("input cycle: u64\n{}", lines(COUNT, kind)));
        let (text, last) = (error.to_string(), error.mistakes().last().unwrap());
        let left_out = COUNT - text.matches("-->").count();
        assert!(text.ends_with(&format!("{COUNT} mistakes in all, {left_out} of them not shown")), "{text}");
        assert_eq!(last.position().unwrap().line(), COUNT + 1);
    }
}

#[test]
fn a_long_chain_on_one_mistake_adds_none() {
    let chain = lines(20_000, |n| format!("a{} := a{n} + 1", n + 1));
    assert_eq!(refusal(&format!("a0 := nope()\n{chain}")).mistakes().len(), 1);
    assert_eq!(refusal(&format!("a0 := a20000\n{chain}")).mistakes().len(), 1);
}

#[test]
fn a_limit_ends_the_compile() {
    let modules = lines(40, |n| format!("m{}(x: u64) -> (y: u64) := {{ y := m{n}(x) + m{n}(x) }}", n + 1));
    let calls = lines(1000, |n| format!("a{n} := m40(cycle)"));
    let expanding = format!("m0(x: u64) -> (y: u64) := {{ y := x }}\n{modules}{calls}");
    let nested = lines(3, |n| format!("a{n} := {}1", "(".repeat(600)));
    for (source, word) in [(expanding, "expand"), (nested, "deep")] {
        let error = refusal(&format!("{source}last := nope()"));
        assert!(error.message().contains(word) && error.mistakes().len() == 1, "{error}");
    }
}

#[test]
fn text_that_is_cut_off_anywhere_has_its_mistake_at_the_cut() {
    let source = "extern n: u64 = 2\n/* rows */ table t rows 5 * n {\n  a := if cycle < 1 { \"x\" } else { <<<y>>> }\n  \
                  tile b : json := {\"k\": [${min(cycle, 2)}]}\n}";
    polydat::compile(source).unwrap();
    let body = source.find("{\n").unwrap();
    for end in 1..source.len() {
        let Err(error) = polydat::compile(&source[..end]) else {
            assert!(end < body, "{}", &source[..end]);
            continue;
        };
        let names_the_cause =
            ["never closed", "the end of the file"].iter().any(|words| error.to_string().contains(words));
        assert!(error.position().is_some() && (names_the_cause || end < body), "{}\n{error}", &source[..end]);
    }
}

#[test]
fn users_text_does_not_drive_the_terminal() {
    for c in [
        '\0', '\x07', '\x1b', '\r', '\x7f', '\u{85}', '\u{9b}', '\u{61c}', '\u{200f}', '\u{2028}', '\u{202e}',
        '\u{2066}',
    ] {
        for source in ["a := \"@\" * 2", "a = \"@\"", "a := (\"@x\" + cycle) as u64", "a := \"@\" a := 1", "a := 1 $@"]
        {
            let text = messages(&source.replace('@', &c.to_string()));
            assert!(!text.contains(c), "{text:?}");
        }
    }
}

#[test]
fn a_message_stays_short_whatever_it_quotes() {
    for filler in ["\u{202e}", "\t", "😀", "\x1b"] {
        let long = filler.repeat(5000);
        refusal(&format!("p := \"{long}\" a := \"{long}\" q := \"{long}\" a = \"{long}\" b := 1 \"{long}\""));
        let text = messages(&format!("p := \"{long}\" a := (\"x{long}\" + cycle) as u64 q := \"{long}\""));
        assert!(text.len() < 4096 && text.contains("(in cycle 0)"), "{text}");
    }
}
