//! `polydat fmt`

use super::console::{notify, report};
use super::text::{counted, printable};
use crate::diagnostics::{Diagnostic, Error, ErrorKind, quoted};
use crate::dsl::laid_out;
use crate::loader::{MAX_FILE_BYTES, read_text};
use crate::run::Staging;
use clap::{Args, ValueHint};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat fmt shop.polydat
  polydat fmt --check *.polydat     name the files that would change
  polydat fmt - < shop.polydat      print it instead";

#[derive(Args)]
pub(super) struct Fmt {
    /// The programs to replace; `-` reads standard input and writes standard output
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Write nothing, name the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn execute(&self) -> Result<(), Error> {
        let (mut errors, mut changed) = (Vec::new(), Vec::new());
        for path in &self.files {
            let name = if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() };
            match self.format(path, &name) {
                Ok(differs) => changed.extend(differs.then(|| printable(&name) + "\n")),
                Err(error) => errors.push(error),
            }
        }
        if self.check && !changed.is_empty() {
            // The status must tell of them even if nobody reads their names.
            _ = report(&changed.concat(), false);
            let error = Diagnostic::new(format!("{} would change", counted(changed.len(), "file")));
            errors.push(Error::new(ErrorKind::Usage, error.help("run `polydat fmt` without `--check`")));
        }
        let last = errors.pop();
        errors.iter().for_each(notify);
        last.map_or(Ok(()), Err)
    }

    /// Gives whether the layout was another.
    fn format(&self, path: &Path, name: &str) -> Result<bool, Error> {
        let old = read(path).map_err(|error| Error::io(&format!("read {}", quoted(name)), &error))?;
        let text = read_text(&old[..], name).map_err(|error| Error::new(ErrorKind::Compile, error))?;
        let new = encoded_like(&old, &laid_out(name, &text)?);
        let unwritten = |error| Error::io(&format!("write {}", quoted(name)), &error);
        if !self.check && path == "-" {
            let mut out = io::stdout();
            out.write_all(&new).and_then(|()| out.flush()).map_err(|error| Error::io("write the program", &error))?;
        } else if !self.check && new != old {
            let staging = Staging::default();
            staging.scope(|| {
                let mut file = staging.file(path)?.file;
                file.write_all(&new).and_then(|()| file.sync_all()).map_err(unwritten)?;
                drop(file);
                staging.commit()
            })?;
        }
        Ok(new != old)
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> = match path {
        _ if path == "-" => Box::new(io::stdin()),
        _ if path.metadata()?.is_file() => Box::new(File::open(path)?),
        _ => return Err(io::Error::other("it is no regular file")),
    };
    let mut bytes = Vec::new();
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
}

/// The text with the byte-order mark of `old`, if that has one, and in the encoding that it stands for.
fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let units = || [0xfeff].into_iter().chain(text.encode_utf16());
    match old {
        [0xff, 0xfe, ..] => units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
        _ => text.into(),
    }
}
