//! The examples of the README and the guides.
//!
//! A `polydat` block is the file `example.polydat` from there on, or the file that follows the word. In a `console`
//! block, each line that starts with `$ polydat` is run, and the lines after it are its output, stderr first.

use crate::sandbox::Sandbox;
use std::path::{Path, PathBuf};

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
}

/// Runs a page's commands, and gives how many there are.
fn check(page: &Path) -> usize {
    let (sandbox, text, mut count) = (Sandbox::new(""), std::fs::read_to_string(page).unwrap(), 0);
    for folder in ["examples", "guides/data"] {
        files_in(folder).iter().for_each(|path| {
            sandbox.write(&format!("{folder}/{}", path.file_name().unwrap().display()), std::fs::read(path).unwrap())
        });
    }
    for block in text.split("\n```").skip(1).step_by(2) {
        let (label, body) = block.split_once('\n').unwrap_or((block, ""));
        match label.split_once(' ').unwrap_or((label, "")) {
            ("polydat", "") => sandbox.write("example.polydat", format!("{body}\n")),
            ("console", _) => {
                for session in format!("\n{body}").split("\n$ polydat ").skip(1) {
                    let (arguments, wanted) = session.split_once('\n').unwrap_or((session, ""));
                    for engine in crate::engines() {
                        let outcome = sandbox.run(arguments, engine);
                        let got = outcome.stderr + &outcome.stdout;
                        assert_eq!(
                            got.trim_end(),
                            wanted.trim_end(),
                            "{}: `polydat {arguments}` on {engine}",
                            page.display()
                        );
                    }
                    count += 1;
                }
            }
            (_, "") => {}
            (_, name) => sandbox.write(name, format!("{body}\n")),
        }
    }
    count
}

#[test]
fn examples_print_what_the_pages_say() {
    assert!(check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md")) > 0);
    assert!(files_in("guides").iter().map(|page| check(page)).sum::<usize>() > 20);
}
