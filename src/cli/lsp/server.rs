//! The conversation with an editor.

use super::document::{Document, Workspace};
use super::{completion, diagnostics, names};
use crate::cli::nodes::catalog::{self, Callable};
use crate::diagnostics::{Error, quoted};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Serving,
    ShutDown,
}

pub(super) struct Server {
    stage: Stage,
    workspace: Workspace,
    callables: Vec<Callable>,
    /// Their completions, which take too long to make at each key.
    nodes: Vec<Value>,
    /// The documents whose diagnostics are out of date.
    stale: BTreeSet<String>,
}

type Answer = Result<Value, (ErrorCode, String)>;

impl Server {
    pub fn new(libraries: &[PathBuf]) -> Server {
        let (workspace, callables) = (Workspace::new(libraries), catalog::all());
        Server { stage: Stage::New, workspace, nodes: completion::nodes(&callables), callables, stale: BTreeSet::new() }
    }

    pub fn handle(&mut self, message: Message) -> Result<ControlFlow<()>, Error> {
        match message {
            Message::Request(Request { id, method, params }) => send(match self.answer(&method, &params) {
                Ok(result) => Response::new_ok(id, result),
                Err((code, message)) => Response::new_err(id, code as i32, message),
            })?,
            Message::Notification(Notification { method, .. }) if method == "exit" => {
                return Ok(ControlFlow::Break(()));
            }
            Message::Notification(Notification { method, params }) if self.stage == Stage::Serving => {
                self.take_note(&method, &params)
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    /// The protocol asks for status 1 unless there was a `shutdown`.
    pub fn finish(&self) -> Result<(), Error> {
        if self.stage == Stage::ShutDown { Ok(()) } else { Err(Error::usage("the editor left without a `shutdown`")) }
    }

    /// Sends the diagnostics that are due. A document that was closed has none.
    pub fn publish(&mut self) -> Result<(), Error> {
        for uri in std::mem::take(&mut self.stale).into_iter().filter(|_| self.stage == Stage::Serving) {
            let params = match self.workspace.document(&uri) {
                Some(open) => json!({"uri": uri, "version": open.version, "diagnostics": diagnostics::all(&open)}),
                None => json!({"uri": uri, "diagnostics": []}),
            };
            send(Notification::new("textDocument/publishDiagnostics".to_owned(), params))?;
        }
        Ok(())
    }

    fn take_note(&mut self, method: &str, params: &Value) {
        let named = &params["textDocument"];
        let Some(uri) = named["uri"].as_str() else { return };
        let text = match method {
            "textDocument/didOpen" => named["text"].as_str(),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().and_then(|all| all.last()?["text"].as_str())
            }
            "textDocument/didClose" | "textDocument/didSave" => None,
            _ => return,
        };
        if let Some(text) = text {
            self.workspace.set(uri, text, named["version"].as_i64());
        } else {
            // The others may take modules from it.
            self.stale.extend(self.workspace.forget_analyses().cloned());
        }
        if method == "textDocument/didClose" {
            self.workspace.close(uri);
        }
        self.stale.insert(uri.to_owned());
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer {
        let invalid = |what: &str| (ErrorCode::InvalidParams, format!("the request names no {what}"));
        let document = || {
            let uri = params["textDocument"]["uri"].as_str();
            uri.and_then(|uri| self.workspace.document(uri)).ok_or_else(|| invalid("open document"))
        };
        let place = || {
            let document = document()?;
            document.lines.offset(&params["position"]).map(|at| (document, at)).ok_or_else(|| invalid("position"))
        };
        Ok(match (self.stage, method) {
            (Stage::New, "initialize") => {
                self.stage = Stage::Serving;
                json!({"capabilities": capabilities(), "serverInfo": {"name": "polydat", "version": crate::VERSION}})
            }
            (Stage::New, _) => return Err((ErrorCode::ServerNotInitialized, "`initialize` comes first".to_owned())),
            (Stage::ShutDown, _) | (_, "initialize") => {
                return Err((ErrorCode::InvalidRequest, format!("it is too late for {}", quoted(method))));
            }
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                Value::Null
            }
            (_, "textDocument/completion") => {
                place().map(|(document, at)| completion::items(&self.workspace, &document, at, &self.nodes))?.into()
            }
            (_, "textDocument/hover") => {
                place().map(|(document, at)| names::hover(&document, at, &self.callables))?.into()
            }
            (_, "textDocument/definition") => place().map(|(document, at)| names::definition(&document, at))?.into(),
            (_, "textDocument/codeAction") => {
                diagnostics::fixes(&*document()?, &params["range"]).ok_or_else(|| invalid("range"))?.into()
            }
            (_, "textDocument/formatting") => formatting(&*document()?),
            _ => return Err((ErrorCode::MethodNotFound, format!("unknown method {}", quoted(method)))),
        })
    }
}

fn capabilities() -> Value {
    json!({
        "positionEncoding": "utf-16",
        // Each change is the whole text.
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "completionProvider": {"triggerCharacters": ["."]},
        "hoverProvider": true,
        "definitionProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "documentFormattingProvider": true,
    })
}

/// A text that does not parse gets no edit and no error, since many editors ask at each save.
fn formatting(document: &Document) -> Value {
    match crate::dsl::laid_out(&document.uri, &document.written) {
        Ok(new) if new == *document.written => json!([]),
        Ok(new) => json!([{"range": document.lines.range(0..document.lines.text.len()), "newText": new}]),
        Err(_) => Value::Null,
    }
}

fn send(message: impl Into<Message>) -> Result<(), Error> {
    message.into().write(&mut std::io::stdout().lock()).map_err(|error| Error::io("write to the editor", &error))
}
