//! The compiler's errors and warnings, and the fixes that come with them.

use super::document::Document;
use crate::diagnostics::{Diagnostic, Span, cut};
use serde_json::{Value, json};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
/// Nobody reads more, and a file that is no program may have one for each line.
const MOST_SHOWN: usize = 500;

pub(super) fn all(document: &Document) -> Vec<Value> {
    found(document).map(|(diagnostic, severity)| shown(document, diagnostic, severity)).collect()
}

/// The code actions of the diagnostics that touch a range, if that is one.
pub(super) fn fixes(document: &Document, range: &Value) -> Option<Vec<Value>> {
    let (start, end) = (document.lines.offset(&range["start"])?, document.lines.offset(&range["end"])?);
    let action = |(diagnostic, severity): (&Diagnostic, u8)| {
        diagnostic.span().filter(|span| span.start as usize <= end && start <= span.end as usize)?;
        let edit = |(span, text): (Span, String)| {
            document.holds(span).then(|| json!({"range": document.range(span), "newText": text}))
        };
        let edits = document.analysis.sources.edits(diagnostic)?.into_iter().map(edit).collect::<Option<Vec<_>>>()?;
        Some(json!({
            "title": diagnostic.advice().unwrap_or(diagnostic.message()),
            "kind": "quickfix",
            "diagnostics": [shown(document, diagnostic, severity)],
            "edit": {"changes": {&document.uri: edits}},
        }))
    };
    Some(found(document).filter_map(action).collect())
}

fn found(document: &Document) -> impl Iterator<Item = (&Diagnostic, u8)> {
    let errors = document.analysis.mistakes.iter().map(|mistake| (mistake, ERROR));
    errors.chain(document.analysis.warnings.iter().map(|warning| (warning, WARNING))).take(MOST_SHOWN)
}

/// One that lies in a file of modules is shown at the call, or failing that at the start.
fn shown(document: &Document, diagnostic: &Diagnostic, severity: u8) -> Value {
    let notes = diagnostic.notes().iter().map(|(note, span)| (note.as_str(), *span));
    let mut places = diagnostic.span().into_iter().chain(notes.clone().map(|(_, span)| span));
    let span = places.find(|&span| document.holds(span)).unwrap_or_default();
    let elsewhere = diagnostic.span().filter(|&own| own != span);
    let related = elsewhere.map(|own| ("it is here", own)).into_iter().chain(notes);
    let related = related.map(|(note, span)| json!({"location": document.location(span), "message": note}));

    let mut message = elsewhere.map_or(String::new(), |own| format!("{}: ", document.analysis.sources.position(own)));
    message += &cut(diagnostic.message(), 1000);
    message.extend(diagnostic.advice().map(|help| format!("\nhelp: {}", cut(help, 600))));
    json!({
        "range": document.range(span),
        "severity": severity,
        "source": "polydat",
        "message": message,
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}
