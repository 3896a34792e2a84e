//! What a path says about the files that are wanted.

use super::compress::Codec;
use crate::emit::Format;
use crate::error::{Diagnostic, Result, bail};
use std::path::{Path, PathBuf};

/// The path of a file or a folder, with the format and the compression of what goes there.
pub(crate) struct Target {
    pub(super) path: PathBuf,
    pub format: Format,
    pub(super) codec: Option<Codec>,
    /// Whether the path ends in an extension of that format.
    pub(super) names_format: bool,
}

impl Target {
    /// Without a format, the extension chooses one.
    pub fn new(path: &Path, format: Option<Format>) -> Result<Target> {
        let extension = |path: &Path| path.extension().and_then(|text| text.to_str()).unwrap_or("").to_owned();
        let codec = Codec::ALL.into_iter().find(|codec| extension(path).eq_ignore_ascii_case(codec.extension()));
        let named = Format::named(&extension(&if codec.is_some() { path.with_extension("") } else { path.to_owned() }));
        let Some(format) = format.or(named) else {
            let error = Diagnostic::new(format!("the name `{}` does not tell the format", path.display()));
            let known = Format::NAMED.iter().map(|format| format!(".{}", format.name())).collect::<Vec<_>>();
            return Err(error.help(format!(
                "end it in one of {}; on the command line, --emit can choose it too",
                known.join(", ")
            )));
        };
        if let Some(named) = named.filter(|named| named.is_binary() && ![*named, Format::Text].contains(&format)) {
            bail!("`{}` is named as a file of {}, so it cannot hold {}", path.display(), named.name(), format.name());
        }
        if let Some(codec) = codec.filter(|_| format.is_binary()) {
            bail!("`.{}` compresses only text, and {} is a binary format", codec.extension(), format.name());
        }
        Ok(Target { path: path.to_owned(), format, codec, names_format: named == Some(format) })
    }

    pub(super) fn ends_in_slash(&self) -> bool {
        self.path.to_string_lossy().ends_with(std::path::is_separator)
    }

    /// What ends the name of each file in a folder.
    pub(super) fn suffix(&self) -> String {
        let codec = self.codec.map_or(String::new(), |codec| format!(".{}", codec.extension()));
        format!(".{}{codec}", self.format.name())
    }
}
