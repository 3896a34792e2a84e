//! The names that can stand at a place. The editor narrows them to what is typed.

use super::document::{Document, Workspace};
use super::names::{entry, markdown, modules, type_of};
use super::reference::Reference;
use crate::cli::nodes::catalog::Callable;
use crate::dsl::scopes::{Definition, Meaning, Place};
use foldhash::HashSet;
use serde_json::{Value, json};

/// The protocol's kinds of item.
const FUNCTION: u8 = 3;
const FIELD: u8 = 5;
const VARIABLE: u8 = 6;
const STRUCT: u8 = 22;

pub(super) fn items(workspace: &Workspace, document: &Document, at: usize, nodes: &[Value]) -> Vec<Value> {
    let (text, scopes) = (&document.lines.text, &document.scopes);
    let reference = Reference::at(text, at);
    let is_code = match scopes.place(at.saturating_sub(1)) {
        Place::Code => true,
        Place::Comment => false,
        // A hole that is being typed does not parse yet.
        Place::Text(start) => text[start..at].rmatches(['{', '}']).next() == Some("{"),
    };
    if !is_code {
        return Vec::new();
    }
    if let Some(path) = &reference.path {
        // Without a name after it, the dot would take the one that starts the next statement.
        let mended =
            reference.name.is_empty().then(|| workspace.analyse(&document.uri, &[&text[..at], &text[at..]].join("_")));
        let document = mended.as_ref().unwrap_or(document);
        return document.scopes.members(path).iter().map(|member| item(document, member, FIELD)).collect();
    }
    let (mut wires, mut functions) = (HashSet::default(), HashSet::default());
    // What is being typed looks like the start of a definition.
    let visible = scopes.visible(at).filter(|one| one.span.start as usize != reference.bytes.start);
    let mut items: Vec<_> =
        visible.filter(|one| wires.insert(&one.name)).map(|one| item(document, one, VARIABLE)).collect();
    items.extend(
        modules(document).filter(|one| functions.insert(one.name.clone())).map(|one| item(document, &one, FUNCTION)),
    );
    let is_hidden = |node: &Value| node["label"].as_str().is_some_and(|name| functions.contains(name));
    items.extend(nodes.iter().filter(|node| !is_hidden(node)).cloned());
    items
}

/// The items that are the same in every document.
pub(super) fn nodes(callables: &[Callable]) -> Vec<Value> {
    let item = |(name, callable): (&&str, &Callable)| {
        json!({
            "label": name,
            "kind": FUNCTION,
            "detail": callable.signature,
            "documentation": markdown(entry(callable)),
            "sortText": format!("1{name}"),
        })
    };
    let named = callables.iter().flat_map(|callable| callable.names.iter().map(move |name| (name, callable)));
    // The catalog also has forms, such as `TABLE[k].column`.
    named.filter(|(name, _)| !name.contains('.')).map(item).collect()
}

/// The program's own names come before the nodes.
fn item(document: &Document, defined: &Definition, kind: u8) -> Value {
    let (kind, detail) = match defined.meaning {
        Meaning::Table(_) => (STRUCT, "table".to_owned()),
        Meaning::Module => (kind, "module".to_owned()),
        Meaning::Wire | Meaning::Key => (kind, type_of(document, defined).unwrap_or_default()),
    };
    json!({"label": defined.name, "kind": kind, "detail": detail, "sortText": format!("0{}", defined.name)})
}
