//! What a path says about the files that are wanted.

use super::format::{JSON_ARRAY, JSONL, OutputFormat, TEXT};
use super::schema::Schema;
use super::sink::Codec;
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

/// The extensions of archives and of compressed files. Only a last `.gz` or `.zst` is written.
const PACKED: &[&str] = &[
    "7z", "br", "bz", "bz2", "bzip2", "deflate", "gz", "gzip", "lz", "lz4", "lzma", "lzo", "rar", "snappy", "sz",
    "tar", "tbz2", "tgz", "txz", "xz", "z", "zip", "zlib", "zst", "zstd",
];
/// Those of formats that are not written. A tile can spell the ones that are text.
const FOREIGN_BINARY: &[&str] = &[
    "avro", "bson", "cbor", "db", "duckdb", "h5", "hdf5", "msgpack", "npy", "npz", "ods", "orc", "pdf", "pickle",
    "pkl", "sqlite", "sqlite3", "xls", "xlsx",
];
const FOREIGN_TEXT: &[&str] = &["htm", "html", "toml", "xml", "yaml", "yml"];

/// The path of a file or a folder, with the format and the compression of what goes there.
pub(crate) struct Destination {
    pub path: PathBuf,
    pub format: &'static OutputFormat,
    pub codec: Option<Codec>,
    /// The extension before that of the compression, in lower case.
    extension: String,
}

impl Destination {
    /// Without a format, the extension chooses one. A name that promises other bytes is refused.
    pub fn new(path: &Path, format: Option<&'static OutputFormat>) -> Result<Destination> {
        let (extension, codec) = extensions(path);
        let (name, word) = (path.display(), extension.as_str());
        if PACKED.contains(&word) {
            let error = Diagnostic::new(format!("`{name}` is named as a `.{word}` file, which cannot be written"));
            return Err(error.help("to compress text, put just `.gz` or `.zst` after the extension of its format"));
        }
        let named = OutputFormat::of_extension(word);
        let Some(format) = format.or(named) else {
            let error = Diagnostic::new(format!("the name `{name}` does not tell the format"));
            if matches!(word, "db" | "sqlite" | "sqlite3") {
                return Err(error.help("to make a database, pipe `--emit sql --dialect sqlite` into `sqlite3 FILE`"));
            }
            let known = OutputFormat::names(".");
            return Err(
                error.help(format!("end it in one of {known}, .json; on the command line, --emit can choose it too"))
            );
        };
        let promises_binary = named.is_some_and(|named| named.is_binary) || FOREIGN_BINARY.contains(&word);
        let is_known = promises_binary || named.is_some() || FOREIGN_TEXT.contains(&word);
        let fits = if format == &TEXT { !promises_binary } else { !is_known || named == Some(format) };
        if !fits {
            return Err(misnamed(path, word, format));
        }
        if let Some(codec) = codec.filter(|_| format.is_binary).map(Codec::extension) {
            let message = format!("`.{codec}` compresses only text, and {} is a binary format", format.name);
            return Err(Diagnostic::new(message).help(format!("leave out the `.{codec}`")));
        }
        let format = if format == &JSONL && extension == "json" { &JSON_ARRAY } else { format };
        Ok(Destination { path: path.to_owned(), format, codec, extension })
    }

    /// Whether the name promises one JSON value.
    pub(super) fn names_json(&self) -> bool {
        self.extension == "json"
    }

    /// Refuses the name for a run that must write JSON lines.
    pub fn check_holds_lines(&self) -> Result<()> {
        if self.format == &JSON_ARRAY { Err(misnamed(&self.path, &self.extension, &JSONL)) } else { Ok(()) }
    }

    /// Whether several tables go to one file.
    pub(super) fn holds_tables(&self) -> bool {
        self.format.holds_tables && self.extension == self.format.name
    }

    pub(super) fn has_extension(&self) -> bool {
        !self.extension.is_empty()
    }

    pub(super) fn ends_in_slash(&self) -> bool {
        self.path.to_string_lossy().ends_with(std::path::is_separator)
    }

    /// What ends the name of each file of these columns in a folder. A hidden tile is a format of the program's own.
    pub(super) fn suffix(&self, schema: &Schema) -> String {
        let hidden = schema.fields.first().and_then(|field| field.name.strip_prefix('_'));
        let is_word = |name: &&str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let own = hidden.filter(|_| self.format == &TEXT).filter(is_word);
        let codec = self.codec.map_or(String::new(), |codec| format!(".{}", codec.extension()));
        format!(".{}{codec}", own.unwrap_or(self.format.name))
    }
}

fn extensions(path: &Path) -> (String, Option<Codec>) {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match Codec::ALL.into_iter().find(|codec| last(path) == codec.extension()) {
        Some(codec) => (last(&path.with_extension("")), Some(codec)),
        None => (last(path), None),
    }
}

fn misnamed(path: &Path, extension: &str, format: &'static OutputFormat) -> Diagnostic {
    let (path, own) = (path.display(), format.name);
    let error = Diagnostic::new(format!("`{path}` is named as a file of {extension}, so it cannot hold {own}"));
    let other = OutputFormat::of_extension(extension).map_or("", |_| ", or leave out --emit");
    error.help(format!("write `.{own}` in place of `.{extension}`{other}"))
}

pub(crate) fn refuse_terminal(format: &OutputFormat, out: &impl std::io::IsTerminal) -> Result<(), Error> {
    if !format.is_binary || !out.is_terminal() {
        return Ok(());
    }
    let error = Diagnostic::new(format!("{} is a binary format, so it is not written to a terminal", format.name));
    Err(Error::new(ErrorKind::Usage, error.help("name a file with --out, or send it through a pipe")))
}
