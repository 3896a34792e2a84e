//! `polydat fmt`

use crate::sandbox::{ROOT, Sandbox, files_under, project_file};
use polydat::{Compiler, Draft, Engine, Format};
use std::fs::{File, read, read_to_string};

const UNTIDY: &str = "\n\nf(x:u64)->(y:u64):={\ny:=-x*2 // twice\n  long:=x #same\n}\n\n\n\
for k in a ,b,j in 0 .. 3 where{j}>0 order halton / 2{\nv:=max( j,\n1 )\n+2\ntile t:json:={ \"k\" :${k} }\n}";
const TIDY: &str = r#"f(x: u64) -> (y: u64) := {
    y    := -x * 2  // twice
    long := x       #same
}

for k in a ,b, j in 0..3 where {j} > 0 order halton/2 {
    v := max(j,
             1)
         + 2
    tile t : json := { "k" :${k} }
}
"#;

#[test]
fn a_file_keeps_its_line_ends_and_its_encoding() {
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let sandbox = Sandbox::new("");
        sandbox.write("a.polydat", form(UNTIDY));
        let checked = sandbox.run("fmt --check case.polydat a.polydat", Engine::Auto);
        assert_eq!((checked.status, checked.stdout.as_str()), (Some(1), "a.polydat\n"));
        assert_eq!(read(sandbox.path("a.polydat")).unwrap(), form(UNTIDY));
        let input = File::open(sandbox.path("a.polydat")).unwrap();
        assert_eq!(sandbox.command("fmt -", Engine::Auto).stdin(input).output().unwrap().stdout, form(TIDY));
        assert_eq!(sandbox.run("fmt a.polydat", Engine::Auto).status, Some(0));
        assert_eq!(read(sandbox.path("a.polydat")).unwrap(), form(TIDY));
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_alone() {
    let sandbox = Sandbox::new("a:=(1+\n");
    let outcome = sandbox.run("fmt case.polydat", Engine::Auto);
    assert_eq!((outcome.status, outcome.stderr), (Some(1), sandbox.run("check case.polydat", Engine::Auto).stderr));
    assert_eq!(read(sandbox.path("case.polydat")).unwrap(), b"a:=(1+\n");
}

#[test]
fn examples_and_drafts_are_laid_out() {
    let sandbox = Sandbox::new("");
    let mut paths: Vec<_> = files_under("examples", ".polydat").iter().map(|path| format!("'{ROOT}/{path}'")).collect();
    for path in files_under("tests/schemas", ".sql") {
        sandbox.write(&path, Draft::from_schema(&project_file(&path), None).unwrap().source());
        paths.push(path);
    }
    let outcome = sandbox.run(&format!("fmt --check {}", paths.join(" ")), Engine::Auto);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(0), ""));
}

/// The first rows of a program or of each of its tables, unless they vary. Each is cut short, as is one that fails.
fn rows(source: &str) -> Option<Vec<Vec<u8>>> {
    let program = Compiler::new().engine(Engine::Closures).compile(source).ok().filter(|one| one.is_deterministic())?;
    let tables = program.tables().map(|table| program.rows().table(table.name()));
    let written = |rows: polydat::Rows| {
        let mut bytes = vec![0; 4096];
        _ = rows.range(0..2).write(Format::Map, &mut bytes[..]);
        bytes
    };
    Some(tables.chain([program.rows()]).map(written).collect())
}

#[test]
fn every_case_keeps_its_text_and_its_rows() {
    let (sandbox, mut cases) = (Sandbox::new(""), Vec::new());
    for path in files_under("tests/cases", ".toml") {
        cases.extend(project_file(&path).parse::<toml::Table>().unwrap()["case"].as_array().unwrap().clone());
    }
    let program = |case: &toml::Value| case["program"].as_str().unwrap().to_owned();
    cases.iter().enumerate().for_each(|(number, case)| sandbox.write(&number.to_string(), program(case)));
    let names = Vec::from_iter((0..cases.len()).map(|number| number.to_string())).join(" ");
    let refusals = sandbox.run(&format!("fmt {names}"), Engine::Auto).stderr;
    assert!(!refusals.contains("read differently") && !refusals.contains("panicked"), "{refusals}");
    assert_eq!(sandbox.run(&format!("fmt --check {names}"), Engine::Auto).stdout, "");
    let mut compared = 0;
    for (number, case) in cases.iter().enumerate() {
        let (old, new) = (program(case), read_to_string(sandbox.path(&number.to_string())).unwrap());
        assert_eq!(old.replace(char::is_whitespace, ""), new.replace(char::is_whitespace, ""));
        if old != new && case.get("stdout").is_some() {
            let wanted = rows(&old);
            assert!(wanted == rows(&new), "{}:\n{new}", case["name"]);
            compared += usize::from(wanted.is_some());
        }
    }
    assert!(compared > 200, "only {compared} cases were compared");
}
