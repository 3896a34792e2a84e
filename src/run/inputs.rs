//! What a program was made from: the files that a run must not replace, and all that its rows depend on.

use super::options::Request;
use super::parts::Parts;
use super::sink::FileId;
use crate::diagnostics::{Diagnostic, Error, ErrorKind};
use crate::dsl::{CompileOptions, Compiled};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_128;

pub(crate) struct ProgramInputs {
    /// The working directory of the compile, from which the paths of its files start. A host may leave it.
    folder: PathBuf,
    /// The options that change rows, but for the assignments, whose values are in the graph.
    options: serde_json::Value,
}

impl ProgramInputs {
    pub fn new(options: &CompileOptions) -> ProgramInputs {
        let delimiters = &options.delimiters;
        let tiles = [&delimiters.open, &delimiters.close, &delimiters.sigil];
        let options = serde_json::json!([options.seed.unwrap_or(0), options.partition, tiles]);
        ProgramInputs { folder: std::env::current_dir().unwrap_or_default(), options }
    }

    /// Refuses to write to the program's file, a module file or a data file.
    pub(super) fn protect<'p>(
        &self,
        program: &Compiled,
        outputs: impl IntoIterator<Item = &'p Path>,
    ) -> Result<(), Error> {
        let is_from_stdin = program.sources.files().next().is_some_and(|(name, ..)| name == "<stdin>");
        let stdin = is_from_stdin.then_some(Path::new("/dev/stdin"));
        let inputs = program.snapshot.files.keys().map(PathBuf::as_path).chain(stdin);
        let inputs: foldhash::HashMap<_, _> =
            inputs.filter_map(|input| Some((FileId::of(&self.folder.join(input))?, input))).collect();
        for output in outputs {
            if let Some(input) = FileId::of(output).and_then(|id| inputs.get(&id)) {
                let (output, input) = (output.display(), input.display());
                let message = format!("cannot write `{output}`: it would replace `{input}`, which this run reads");
                return Err(Error::new(ErrorKind::Usage, Diagnostic::new(message).help("write to another path")));
            }
        }
        Ok(())
    }

    /// A digest of all that the rows depend on. It knows no folder, so it is the same on every machine.
    pub(super) fn digest(&self, program: &Compiled) -> u128 {
        let digest = |text: &str| format!("{:x}", xxh3_128(text.as_bytes()));
        let (source, snapshot) = (program.sources.files().next().map(|(_, text, _)| digest(text)), &program.snapshot);
        // A program may be renamed, but two data files may not change places.
        let name = |path: &Path| {
            let is_data = path.extension().is_none_or(|extension| extension != "polydat");
            path.file_name().filter(|_| is_data).map(|name| name.to_string_lossy().into_owned())
        };
        let files = snapshot.files.iter().map(|(path, text)| (name(path), digest(text)));
        let mut files: Vec<_> = files.filter(|(_, text)| Some(text) != source.as_ref()).collect();
        files.sort();
        let starts = program.graph.inputs.iter().map(|input| input.start.as_ref());
        let starts: Vec<_> =
            starts.map(|start| start.map(|start| (start.view().is_none(), start.to_string()))).collect();
        let all = serde_json::json!([
            crate::VERSION,
            self.options,
            source,
            files,
            starts,
            snapshot.variables,
            snapshot.temp_dir
        ]);
        xxh3_128(all.to_string().as_bytes())
    }
}

/// A digest of all that the files of a table depend on, given that of the program.
pub(super) fn run_digest(program: u128, request: &Request, parts: Option<Parts>, suffix: &str) -> u128 {
    let style = &request.style;
    let mut run = serde_json::json!([
        format!("{program:x}"),
        [request.start, request.cycles, parts.unwrap_or(Parts::WHOLE).count],
        (&request.selection, &request.filter),
        (suffix, &style.null, style.spreadsheet, format!("{:?}", style.dialect)),
    ]);
    // These count only if they are used, so that the markers of other runs stay valid.
    let compression = style.compression.unwrap_or_default();
    if request.is_split() || compression != Default::default() {
        run = serde_json::json!([run, request.partition_by, request.file_size, format!("{compression:?}")]);
    }
    if style.data_only {
        run = serde_json::json!([run, "data only"]);
    }
    xxh3_128(run.to_string().as_bytes())
}
