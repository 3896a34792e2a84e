//! The texts that an editor has open, each analysed when it is first asked about.

use super::lines::Lines;
use super::uri::{path_of, uri_of};
use crate::diagnostics::Span;
use crate::dsl::analysis::Analysis;
use crate::dsl::scopes::Scopes;
use crate::dsl::{CompileOptions, with_lf};
use crate::library::Setup;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct Workspace {
    options: CompileOptions,
    open: BTreeMap<String, OpenText>,
}

struct OpenText {
    written: Arc<str>,
    version: Option<i64>,
    analysed: OnceCell<Rc<Document>>,
}

pub(super) struct Document {
    pub uri: String,
    pub version: Option<i64>,
    /// The text as the editor has it. `lines` has it as the compiler does.
    pub written: Arc<str>,
    pub lines: Lines,
    pub scopes: Scopes,
    pub analysis: Analysis,
}

impl Workspace {
    pub fn new(libraries: &[PathBuf]) -> Workspace {
        let libraries = libraries.iter().map(|folder| std::path::absolute(folder).unwrap_or_default()).collect();
        Workspace { options: CompileOptions { libraries, ..CompileOptions::default() }, open: BTreeMap::new() }
    }

    pub fn set(&mut self, uri: &str, text: &str, version: Option<i64>) {
        self.open.insert(uri.to_owned(), OpenText { written: text.into(), version, analysed: OnceCell::new() });
    }

    pub fn close(&mut self, uri: &str) {
        self.open.remove(uri);
    }

    /// Gives the URI of each document.
    pub fn forget_analyses(&mut self) -> impl Iterator<Item = &String> {
        self.open.values_mut().for_each(|open| _ = open.analysed.take());
        self.open.keys()
    }

    pub fn document(&self, uri: &str) -> Option<Rc<Document>> {
        let OpenText { written, version, analysed } = self.open.get(uri)?;
        Some(analysed.get_or_init(|| Rc::new(Document { version: *version, ..self.analyse(uri, written) })).clone())
    }

    /// The document that `uri` would be with this text. Modules come from open documents rather than from their files.
    pub fn analyse(&self, uri: &str, written: &str) -> Document {
        let (path, text, mut setup) = (path_of(uri), as_compiled(written), Setup::default());
        let others = self.open.iter().filter_map(|(uri, open)| Some((path_of(uri)?, as_compiled(&open.written))));
        setup.loader.read.files.extend(others.chain(path.clone().zip(Some(text.clone()))));
        setup.loader.home = path.as_deref().and_then(Path::parent).map(Path::to_owned);
        let name = path.map_or_else(|| uri.to_owned(), |path| path.display().to_string());
        let analysis = Analysis::new(&name, text.clone(), &self.options, setup);
        let scopes = Scopes::new(&text);
        Document {
            uri: uri.to_owned(),
            version: None,
            written: written.into(),
            lines: Lines::new(text),
            scopes,
            analysis,
        }
    }
}

/// A space takes the place of a byte-order mark, so that the positions after it hold.
fn as_compiled(written: &str) -> Arc<str> {
    with_lf(written.strip_prefix('\u{feff}').map_or_else(|| written.into(), |rest| format!(" {rest}").into()))
}

impl Document {
    /// Whether a span is in this text, and not in a file of modules.
    pub fn holds(&self, span: Span) -> bool {
        span.start as usize <= self.lines.text.len()
    }

    pub fn range(&self, span: Span) -> Value {
        self.lines.range(span.start as usize..span.end as usize)
    }

    /// The name and the text of the file that a span is in, and the span within that.
    pub fn file_of(&self, span: Span) -> (&str, &str, Span) {
        let files = self.analysis.sources.files().take_while(|&(.., offset)| offset <= span.start);
        let (name, text, offset) = files.last().unwrap_or_default();
        (name, text, Span { start: span.start - offset, end: span.end.max(span.start) - offset })
    }

    pub fn location(&self, span: Span) -> Value {
        if self.holds(span) {
            return json!({"uri": self.uri, "range": self.range(span)});
        }
        let (name, text, Span { start, end }) = self.file_of(span);
        json!({"uri": uri_of(Path::new(name)), "range": Lines::new(text.into()).range(start as usize..end as usize)})
    }
}
