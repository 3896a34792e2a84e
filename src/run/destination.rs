//! What a path says about the files that are wanted.

use super::format::Format;
use crate::diagnostics::{Diagnostic, Result};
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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Gzip,
    Zstd,
}

impl Codec {
    const ALL: [Codec; 2] = [Codec::Gzip, Codec::Zstd];

    fn extension(self) -> &'static str {
        match self {
            Codec::Gzip => "gz",
            Codec::Zstd => "zst",
        }
    }
}

/// The path of a file or a folder, with the format and the compression of what goes there.
pub(crate) struct Destination {
    pub path: PathBuf,
    pub format: Format,
    pub codec: Option<Codec>,
    /// The extension before that of the compression, in lower case.
    extension: String,
}

impl Destination {
    /// Without a format, the extension chooses one. A name that promises other bytes is refused.
    pub fn new(path: &Path, format: Option<Format>) -> Result<Destination> {
        let (extension, codec) = extensions(path);
        let (name, word) = (path.display(), extension.as_str());
        if PACKED.contains(&word) {
            let error = Diagnostic::new(format!("`{name}` is named as a `.{word}` file, which cannot be written"));
            return Err(error.help("to compress text, put just `.gz` or `.zst` after the extension of its format"));
        }
        let named = format_of(word);
        let Some(format) = format.or(named) else {
            let error = Diagnostic::new(format!("the name `{name}` does not tell the format"));
            let known: Vec<_> = Format::NAMED.iter().map(|format| format!(".{}", format.name())).collect();
            return Err(error.help(format!(
                "end it in one of {}, .json; on the command line, --emit can choose it too",
                known.join(", ")
            )));
        };
        let promises_binary = named.is_some_and(Format::is_binary) || FOREIGN_BINARY.contains(&word);
        let is_known = promises_binary || named.is_some() || FOREIGN_TEXT.contains(&word);
        let fits = if format == Format::Text { !promises_binary } else { !is_known || named == Some(format) };
        if !fits {
            return Err(misnamed(path, word, format));
        }
        if let Some(codec) = codec.filter(|_| format.is_binary()).map(Codec::extension) {
            let message = format!("`.{codec}` compresses only text, and {} is a binary format", format.name());
            return Err(Diagnostic::new(message).help(format!("leave out the `.{codec}`")));
        }
        Ok(Destination { path: path.to_owned(), format, codec, extension })
    }

    /// Whether the name promises one JSON value.
    pub(super) fn names_json(&self) -> bool {
        self.extension == "json"
    }

    /// Whether the JSON lines are to be the items of an array.
    pub fn is_json_array(&self) -> bool {
        self.names_json() && self.format == Format::Jsonl
    }

    /// Refuses the name for a run that must write JSON lines.
    pub fn check_holds_lines(&self) -> Result<()> {
        if self.is_json_array() { Err(misnamed(&self.path, &self.extension, self.format)) } else { Ok(()) }
    }

    /// Whether several tables go to one file.
    pub(super) fn is_script(&self) -> bool {
        self.format == Format::Sql && self.extension == "sql"
    }

    pub(super) fn ends_in_slash(&self) -> bool {
        self.path.to_string_lossy().ends_with(std::path::is_separator)
    }

    /// What ends the name of each file in a folder.
    pub(super) fn suffix(&self) -> String {
        let format = if self.is_json_array() { "json" } else { self.format.name() };
        let codec = self.codec.map_or(String::new(), |codec| format!(".{}", codec.extension()));
        format!(".{format}{codec}")
    }
}

fn extensions(path: &Path) -> (String, Option<Codec>) {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    match Codec::ALL.into_iter().find(|codec| last(path) == codec.extension()) {
        Some(codec) => (last(&path.with_extension("")), Some(codec)),
        None => (last(path), None),
    }
}

fn format_of(extension: &str) -> Option<Format> {
    Format::named(match extension {
        "feather" | "ipc" => "arrow",
        "parq" | "pq" => "parquet",
        other => other,
    })
}

fn misnamed(path: &Path, extension: &str, format: Format) -> Diagnostic {
    let (path, own) = (path.display(), format.name());
    let error = Diagnostic::new(format!("`{path}` is named as a file of {extension}, so it cannot hold {own}"));
    let other = format_of(extension).map_or("", |_| ", or leave out --emit");
    error.help(format!("write `.{own}` in place of `.{extension}`{other}"))
}
