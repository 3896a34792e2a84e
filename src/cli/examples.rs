//! `polydat examples`

use super::console::report;
use super::text::{TextTable, counted};
use crate::diagnostics::{Diagnostic, Error, ErrorKind, quoted};
use clap::{Args, ValueHint};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat examples                        all, with a line each
  polydat examples shop > shop.polydat
  polydat examples tpch --out tpch/       one that has several files";

/// The path and the text of each file, the program first.
struct Example(&'static [(&'static str, &'static str)]);

macro_rules! example {
    ($name:literal) => {
        example!($name in "":)
    };
    ($name:literal in $folder:literal: $($path:expr),*) => {
        Example(&[example!(@ $folder, concat!($name, ".polydat")), $(example!(@ $folder, $path)),*])
    };
    (@ $folder:literal, $path:expr) => {
        ($path, include_str!(concat!("../../examples/", $folder, $path)))
    };
}

const ALL: [Example; 10] = [
    example!("shop"),
    example!("access_log"),
    example!("auctions"),
    example!("changes"),
    example!("clickstream"),
    example!("devices"),
    example!("events"),
    example!("ledger"),
    example!("time_series"),
    example!("tpch" in "tpch/":
        "lists/README.md", "lists/adjectives.csv", "lists/adverbs.csv", "lists/auxiliaries.csv", "lists/colors.csv",
        "lists/containers.csv", "lists/nations.csv", "lists/noun_phrases.csv", "lists/nouns.csv",
        "lists/prepositions.csv", "lists/priorities.csv", "lists/regions.csv", "lists/return_flags.csv",
        "lists/segments.csv", "lists/sentences.csv", "lists/ship_instructions.csv", "lists/ship_modes.csv",
        "lists/terminators.csv", "lists/types.csv", "lists/verb_phrases.csv", "lists/verbs.csv"
    ),
];

#[derive(Args)]
pub(super) struct Examples {
    /// The example to print
    name: Option<String>,
    /// Write its files to this folder instead, replacing none
    #[arg(long, value_name = "DIR", requires = "name", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
}

impl Examples {
    pub fn execute(&self) -> Result<(), Error> {
        let Some(name) = &self.name else {
            let rows = ALL.iter().map(|example| [example.name(), example.summary()].map(str::to_owned));
            let list = TextTable::default().table("", rows);
            return report(&(list + "\n`polydat examples NAME > NAME.polydat` saves one.\n"), false);
        };
        let name = name.strip_suffix(".polydat").unwrap_or(name);
        let Some(example) = ALL.iter().find(|example| example.name() == name) else {
            let names = ALL.each_ref().map(Example::name);
            let error = Diagnostic::new(format!("unknown example {}", quoted(name)));
            return Err(usage(error.help(format!("the examples are {}", names.join(", "))).suggest(name, names)));
        };
        match (&self.out, example.0) {
            (Some(folder), _) => example.save(folder),
            (None, [(_, program)]) => report(program, false),
            (None, files) => {
                let error = Diagnostic::new(format!("the example `{name}` has {}", counted(files.len(), "file")));
                Err(usage(error.help(format!("`polydat examples {name} --out {name}/` writes them to a folder"))))
            }
        }
    }
}

impl Example {
    fn name(&self) -> &'static str {
        self.0[0].0.trim_end_matches(".polydat")
    }

    /// The first sentence of its first comment.
    fn summary(&self) -> &'static str {
        let line = self.0[0].1.lines().next().unwrap_or_default().trim_start_matches("// ");
        line.split(". ").next().unwrap_or(line).trim_end_matches('.')
    }

    /// Writes all of its files, or none.
    fn save(&self, folder: &Path) -> Result<(), Error> {
        let paths: Vec<_> = self.0.iter().map(|(path, _)| folder.join(path)).collect();
        if let Some(path) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
            let error = Diagnostic::new(format!("{} exists already", quoted(&path.display().to_string())));
            return Err(usage(error.help("nothing was written; name another folder")));
        }
        let mut made = Vec::new();
        for (path, (_, text)) in paths.iter().zip(self.0) {
            let file = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| File::create_new(path));
            if let Err(error) = file.inspect(|_| made.push(path)).and_then(|mut file| file.write_all(text.as_bytes())) {
                made.iter().for_each(|path| _ = fs::remove_file(path));
                return Err(Error::io(&format!("write {}", quoted(&path.display().to_string())), &error));
            }
        }
        Ok(())
    }
}

fn usage(error: Diagnostic) -> Error {
    Error::new(ErrorKind::Usage, error)
}
