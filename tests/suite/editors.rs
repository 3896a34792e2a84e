//! `polydat lsp` as an editor meets it, and the grammar in `editors/`.

use crate::sandbox::{Sandbox, project_file};
use lsp_server::{Message, Notification, Request};
use polydat::Engine;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    sandbox: Sandbox,
}

impl Editor {
    fn start() -> Editor {
        let sandbox = Sandbox::new("");
        let mut server =
            sandbox.command("lsp", Engine::Auto).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, uri) = (
            BufReader::new(server.stdout.take().unwrap()),
            format!("file://{}", sandbox.path("case.polydat").display()),
        );
        let mut editor = Editor { server, output, uri, sandbox };
        assert_eq!(editor.ask("initialize", json!({}))["capabilities"]["positionEncoding"], "utf-16");
        editor
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::to_value(Message::read(&mut self.output).unwrap().unwrap()).unwrap()
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri});
        self.send(Request::new(1.into(), method.to_owned(), params));
        self.receive()["result"].take()
    }

    fn at(&mut self, method: &str, line: u32, character: u32) -> Value {
        self.ask(&format!("textDocument/{method}"), json!({"position": {"line": line, "character": character}}))
    }

    /// Gives the diagnostics.
    fn open(&mut self, text: &str) -> Value {
        let params = json!({"textDocument": {"uri": self.uri, "version": 1, "text": text}});
        self.send(Notification::new("textDocument/didOpen".to_owned(), params));
        self.receive()["params"]["diagnostics"].take()
    }

    fn quit(mut self) {
        self.ask("shutdown", json!({}));
        self.send(Notification::new("exit".to_owned(), ()));
        assert!(self.server.wait().unwrap().success());
    }
}

fn range(line: u32, from: u32, to: u32) -> Value {
    json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": to}})
}

fn labels(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["label"].as_str().unwrap()).collect()
}

#[test]
fn a_mistake_has_its_place_and_its_fix() {
    let mut editor = Editor::start();
    assert_eq!(editor.open("weight := 2\r\ns := \"😀\" + wieght\r\n")[0]["range"], range(1, 12, 18));
    let actions = editor.ask("textDocument/codeAction", json!({"range": range(1, 13, 13)}));
    assert_eq!(actions[0]["edit"]["changes"][&editor.uri], json!([{"range": range(1, 12, 18), "newText": "weight"}]));
    assert_eq!(editor.open("a:=1"), json!([]));
    assert_eq!(
        editor.ask("textDocument/formatting", json!({})),
        json!([{"range": range(0, 0, 4), "newText": "a := 1\n"}])
    );
    editor.quit();
}

#[test]
fn names_are_known_while_the_text_is_broken() {
    let mut editor = Editor::start();
    editor.sandbox.write("lib.polydat", "\ntwice(x: u64) -> (y: u64) := { y := 2 * x }");
    editor.open("table a rows 3 { id: i32 := twice(cycle) }\ntable b rows 3 {\nx := a[hash(cycle) % 3].id\ny := a[0].\nz := x\n}");
    assert_eq!(labels(&editor.at("completion", 3, 10)), ["id", "cycle"]);
    let all = editor.at("completion", 2, 5);
    assert!(
        ["x", "a", "twice", "between"].iter().all(|name| labels(&all).contains(name)) && !labels(&all).contains(&"id")
    );
    assert_eq!(editor.at("hover", 2, 25)["contents"]["value"], "```polydat\nid: i32\n```");
    assert!(editor.at("hover", 2, 8)["contents"]["value"].as_str().unwrap().contains("hash("));
    assert_eq!(editor.at("definition", 2, 25)["range"], range(0, 17, 19));
    assert_eq!(editor.at("definition", 2, 5)["range"], range(0, 6, 7));
    let module = editor.at("definition", 0, 30);
    assert!(module["uri"].as_str().unwrap().ends_with("/lib.polydat") && module["range"] == range(1, 0, 5), "{module}");
    editor.quit();
}

#[test]
fn no_rows_are_computed_and_no_pipe_is_read() {
    let mut editor = Editor::start();
    assert_eq!(editor.open("table t rows 900M { x := 1 / (cycle % 2) }\nconst total := sum_of(t.x)"), json!([]));
    if cfg!(unix) {
        assert!(editor.open("x := file_line_at(cycle, \"/dev/stdin\")").to_string().contains("no regular file"));
    }
    editor.quit();
}

#[test]
fn a_bad_header_is_an_error() {
    for header in ["hello\n", "Content-Length: 18446744073709551615\r\n\r\n"] {
        let mut editor = Editor::start();
        editor.server.stdin.take().unwrap().write_all(header.as_bytes()).unwrap();
        assert_eq!(editor.server.wait().unwrap().code(), Some(1));
    }
}

#[test]
fn the_grammar_has_the_keywords_of_the_parser() {
    let parsed = |path: &str| project_file(&format!("editors/vscode/{path}")).parse::<Value>().unwrap();
    let added = parsed("package.json")["contributes"].take();
    assert!(parsed(added["languages"][0]["configuration"].as_str().unwrap()).is_object());
    let grammar = parsed(added["grammars"][0]["path"].as_str().unwrap());
    let pattern = grammar["repository"]["keyword"]["match"].as_str().unwrap();
    let listed: BTreeSet<_> = pattern.split(['(', ')']).nth(1).unwrap().split('|').collect();

    let files = ["parser", "statement", "table", "space", "expression"];
    let source = files.map(|name| project_file(&format!("src/dsl/syntax/{name}.rs"))).concat();
    let asked =
        r#"(?:eat_word\(|keyword\(|header_clause\(|word\(\) == Some\(|RESERVED: .* = \[)((?:"[a-z_]+"(?:, )?)+)"#;
    let asked = regex::Regex::new(asked).unwrap();
    let words =
        asked.captures_iter(&source).flat_map(|found| found.get(1).unwrap().as_str().split('"').skip(1).step_by(2));
    // `outer` is the value of an argument, and `unique` is told by a `match`.
    assert_eq!(listed, words.filter(|word| *word != "outer").chain(["unique"]).collect());
}
