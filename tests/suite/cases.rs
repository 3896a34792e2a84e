//! The cases of tests/cases, each on every engine. The README there describes them.

use crate::sandbox::{Outcome, Sandbox};
use polydat::Engine;
use sha2::{Digest, Sha256};
use toml::{Table, Value};

/// What is wrong with the outcome of a case, if anything.
fn fault(case: &Value, Outcome { status, stdout, stderr }: &Outcome) -> Option<String> {
    let is_right = match (case.get("fails"), case.get("sha256")) {
        (Some(words), _) => {
            assert!(!words.as_array().unwrap().is_empty(), "{}: an empty `fails` accepts any error", case["name"]);
            let is_named = |word: &Value| stderr.contains(word.as_str().unwrap());
            matches!(status, Some(1 | 2))
                && !stderr.contains("panicked")
                && words.as_array().unwrap().iter().all(is_named)
        }
        (_, Some(digest)) => {
            *status == Some(0) && Some(format!("{:x}", Sha256::digest(stdout)).as_str()) == digest.as_str()
        }
        _ => *status == Some(0) && Some(stdout.as_str()) == case["stdout"].as_str(),
    };
    (!is_right).then(|| format!("status {status:?}\n{}\n{stderr}", stdout.chars().take(2000).collect::<String>()))
}

fn run_all(engine: Engine) {
    let (mut count, mut faults, only) = (0, Vec::new(), std::env::var_os("POLYDAT_CASES"));
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let is_chosen = only.as_deref().is_none_or(|stem| path.file_stem() == Some(stem));
        if !is_chosen || path.extension().is_none_or(|extension| extension != "toml") {
            continue;
        }
        for case in std::fs::read_to_string(&path).unwrap().parse::<Table>().unwrap()["case"].as_array().unwrap() {
            let sandbox = Sandbox::new(case["program"].as_str().unwrap());
            for (name, text) in case.get("files").and_then(Value::as_table).into_iter().flatten() {
                sandbox.write(name, text.as_str().unwrap());
            }
            let outcome = sandbox.run(&format!("run case.polydat {}", case["args"].as_str().unwrap()), engine);
            faults.extend(fault(case, &outcome).map(|fault| format!("{}: {}: {fault}", path.display(), case["name"])));
            count += 1;
        }
    }
    assert!(count > if only.is_some() { 0 } else { 600 }, "only {count} cases were found");
    assert!(faults.is_empty(), "{} of {count} cases fail:\n\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn on_the_interpreter() {
    run_all(Engine::Interpreter);
}

#[test]
fn on_closures() {
    run_all(Engine::Closures);
}

#[test]
#[cfg(feature = "jit")]
fn on_native_code() {
    run_all(Engine::Native);
}
