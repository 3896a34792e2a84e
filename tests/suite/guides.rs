//! The examples of the README and the guides.
//!
//! A `polydat` block is the file `example.polydat` from there on, or the file that follows the word. In a `console`
//! block, each line that starts with `$ polydat` is run, and the lines after it are its output, stderr first.

use crate::sandbox::{ROOT, Sandbox, files_under, project_file, takes_engine};
use regex::Regex;
use std::path::Path;

/// Runs a page's commands, and gives how many there are.
fn check(page: &str) -> usize {
    let (sandbox, text, mut count) = (Sandbox::new(""), project_file(page), 0);
    for path in ["examples", "guides/data"].into_iter().flat_map(|folder| files_under(folder, "")) {
        sandbox.write(&path, std::fs::read(Path::new(ROOT).join(&path)).unwrap());
    }
    for block in text.split("\n```").skip(1).step_by(2) {
        let (label, body) = block.split_once('\n').unwrap_or((block, ""));
        match label.split_once(' ').unwrap_or((label, "")) {
            ("polydat", "") => sandbox.write("example.polydat", format!("{body}\n")),
            ("console", _) => {
                for session in format!("\n{body}").split("\n$ polydat ").skip(1) {
                    let (arguments, wanted) = session.split_once('\n').unwrap_or((session, ""));
                    for engine in crate::engines().take(if takes_engine(arguments) { usize::MAX } else { 1 }) {
                        let outcome = sandbox.run(arguments, engine);
                        let got = outcome.stderr + &outcome.stdout;
                        assert_eq!(got.trim_end(), wanted.trim_end(), "{page}: `polydat {arguments}` on {engine}");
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
    assert!(check("README.md") > 0);
    assert!(files_under("guides", ".md").iter().map(|page| check(page)).sum::<usize>() > 20);
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |c: &char| c.is_alphanumeric() || "_- ".contains(*c);
    let anchor_of = |title: &str| title.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-");
    let text = prose(page);
    let mut titles = text.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    titles.any(|title| anchor_of(title) == anchor)
}

#[test]
fn links_lead_to_files_and_headings() {
    let (link, mut count, mut broken) = (Regex::new(r"\]\(([^)\s]+)\)").unwrap(), 0, Vec::new());
    for name in files_under("guides", ".md").into_iter().chain(["README.md".to_owned()]) {
        let page = Path::new(ROOT).join(&name);
        for found in link.captures_iter(&prose(&page)).filter(|found| !found[1].contains("://")) {
            let (file, anchor) = found[1].split_once('#').unwrap_or((&found[1], ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let names_heading = !anchor.is_empty() && target.extension().is_some_and(|extension| extension == "md");
            if !target.exists() || names_heading && !has_heading(&target, anchor) {
                broken.push(format!("{name}: {}", &found[1]));
            }
            count += 1;
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links, these lead nowhere:\n{}", broken.join("\n"));
}
