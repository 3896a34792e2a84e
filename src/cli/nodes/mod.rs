//! `polydat nodes`

pub(super) mod catalog;

use super::console::report;
use super::text::{NAME, brief, heading, styled, table, wrapped};
use crate::api::examples;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, quoted};
use crate::engines::Engine;
use crate::run::Format;
use catalog::{Callable, Example};
use clap::Args;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat nodes             all, by topic
  polydat nodes uuid        those that mention a word
  polydat nodes between     one, with an example";

#[derive(Args)]
pub(super) struct Nodes {
    /// The name of a node or standard module, or a word to look for in names and descriptions
    word: Option<String>,
}

impl Nodes {
    pub fn execute(&self) -> Result<(), Error> {
        let all = catalog::all();
        let Some(word) = &self.word else { return report(&overview(&all), false) };
        let lower = word.to_lowercase();
        let holds = |text: &str| text.to_lowercase().contains(&lower);
        let text = match all.iter().find(|callable| callable.names.contains(&word.as_str())) {
            Some(callable) => {
                let others =
                    all.iter().map(|other| other.names[0]).filter(|name| holds(name) && *name != callable.names[0]);
                let others = wrapped("  ", others);
                page(callable)?
                    + &if others.is_empty() { others } else { format!("\n{}{others}", heading("Similar names")) }
            }
            None => {
                let mentions = |one: &&Callable| {
                    one.names.iter().any(|name| holds(name)) || holds(&one.description.join(" ")) || holds(&one.family)
                };
                let found: Vec<_> = all.iter().filter(mentions).collect();
                if found.is_empty() {
                    let error = Diagnostic::new(format!("no node or standard module mentions {}", quoted(word)));
                    let names = all.iter().flat_map(|callable| callable.names.iter().copied());
                    let error = error.help("`polydat nodes` lists them all").suggest(word, names);
                    return Err(Error::new(ErrorKind::Usage, error));
                }
                let row = |one: &&Callable| [one.names[0].to_owned(), summary(one)];
                let families = found.chunk_by(|a, b| a.family == b.family);
                families.map(|family| heading(&family[0].family) + &table(family.iter().map(row))).collect()
            }
        };
        report(&text, false)
    }
}

fn overview(all: &[Callable]) -> String {
    let family = |family: &[Callable]| {
        let Callable { topic, family: title, .. } = &family[0];
        let title = title.strip_prefix(&format!("{topic}: ")).unwrap_or(title);
        let label = (title != *topic).then(|| format!("{title}:"));
        let lines = wrapped("    ", label.as_deref().into_iter().chain(family.iter().map(|one| one.names[0])));
        // All lines but the first hang.
        lines[2..].to_owned()
    };
    let topic = |topic: &[Callable]| {
        heading(topic[0].topic) + &topic.chunk_by(|a, b| a.family == b.family).map(family).collect::<String>()
    };
    let topics: String = all.chunk_by(|a, b| a.topic == b.topic).map(topic).collect();
    topics + "\n`polydat nodes NAME` describes one, and `polydat nodes WORD` searches them.\n"
}

/// The start of the first sentence.
fn summary(callable: &Callable) -> String {
    let text = plain(&callable.description.join(" "));
    brief(text.split_inclusive(". ").next().unwrap_or_default(), 72)
}

/// Markdown with each link as its text and the page that it leads to.
pub(super) fn plain(markdown: &str) -> String {
    let link = regex::Regex::new(r"\[([^\[\]]+)\]\((?:([\w-]+\.md))?(?:#[\w-]+)?\)").expect("it is well formed");
    let text = link.replace_all(markdown, |link: &regex::Captures<'_>| match link.get(2) {
        Some(page) => format!("{} in guides/{}", &link[1], page.as_str()),
        None => link[1].to_owned(),
    });
    text.into_owned()
}

fn page(callable: &Callable) -> Result<String, Error> {
    let Callable { family, names, signature, description, example, .. } = callable;
    let mut text = format!("{}\n  {family}", styled(&std::io::stdout(), NAME, signature));
    text.extend((names.len() > 1).then(|| format!("; also named {}", names[1..].join(", "))));
    text += "\n\n";
    // A paragraph or an item of a list is wrapped again, and a row of a table stays as it is.
    let continues = |last: &&str, next: &&str| {
        !last.is_empty() && !next.is_empty() && !next.starts_with(['|']) && !next.starts_with("- ")
    };
    for block in description.chunk_by(continues).map(|lines| plain(&lines.join(" "))) {
        text += &if block.is_empty() { "\n".to_owned() } else { wrapped("  ", block.split_whitespace()) };
    }

    text.extend(signature.contains('#').then_some("\n  #  marks a parameter that needs a constant\n"));

    let (title, shown) = match example {
        Example::Expression(call) => {
            let files = examples::FILES.iter().filter(|(path, _)| call.contains(path));
            let files: String = files
                .map(|(path, text)| format!("\nwhere {path} holds\n  {}\n", text.trim_end().replace('\n', "\n  ")))
                .collect();
            let results = examples::results(call, Engine::Auto);
            let results = results.map_or_else(
                |error| format!("  fails here: {}\n", error.message()),
                |results| examples::result_lines(&results),
            );
            ("Example, in cycles 0, 1 and 2", format!("{call}\n{results}{files}"))
        }
        Example::Tables(source) => {
            let program = crate::compile(source)?;
            let mut rows = Vec::new();
            let last = program.tables().last().map_or("", |table| table.name());
            program.rows().table(last).write(Format::Map, &mut rows)?;
            let rows: Vec<_> = String::from_utf8_lossy(&rows).lines().map(str::to_owned).collect();
            ("Example", format!("{source}\n{}", examples::result_lines(&rows)))
        }
    };
    text += &format!("\n{}", heading(title));
    text.extend(shown.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n"));
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_has_a_description_and_an_example_that_runs() {
        for callable in catalog::all() {
            let text = page(&callable).unwrap();
            let example = text.split_once("Example").unwrap().1;
            assert!(
                !callable.description.is_empty() && example.contains("\n    →") && !text.contains(".md)"),
                "{text}"
            );
        }
    }
}
