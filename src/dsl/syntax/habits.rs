//! Help for mistakes that come from Python, SQL and JavaScript. It runs only after an error.

use super::ast::Binary;
use super::lex::{Lexeme, Token};
use super::parser::Parser;
use crate::diagnostics::Diagnostic;

const CONDITIONAL: &str = "a choice is written `if condition { a } else { b }`";

impl Parser<'_, '_> {
    /// Adds help to the mistake of an unexpected next token, if it and the text before it suggest any.
    pub fn with_habit(&self, error: Diagnostic, wanted: &str) -> Diagnostic {
        let (span, start) = (self.span(), self.next.range.start);
        let (found, after) = (self.spelling(&self.next).to_ascii_lowercase(), &self.text[self.next.range.end..]);
        let near = &self.text[self.text.floor_char_boundary(self.end.saturating_sub(200))..self.end];
        let before = near.rsplit('\n').next().unwrap_or(near);
        let stem = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let (last_word, touches) = (before[stem.len()..].to_ascii_lowercase(), self.end == start);
        let replace = |error: Diagnostic, from: usize, text: &str| {
            error.help(format!("write `{text}`")).patch([(self.origin.span(from..self.next.range.end), text)])
        };
        let help = match (found.as_str(), last_word.as_str()) {
            _ if before.contains("-- ") || found == "-" && after.starts_with('-') => {
                "a comment starts with `#` or `//`"
            }
            ("and", _) => return replace(error, start, "&&"),
            ("or", _) => return replace(error, start, "||"),
            ("elif" | "elsif" | "elseif", _) => return replace(error, start, "else if"),
            (">", _) if touches && before.ends_with('<') => return replace(error, start - 1, "!="),
            ("=", _) if touches && (before.ends_with("==") || before.ends_with("!=")) => {
                return replace(error, start - 2, &before[before.len() - 2..]);
            }
            ("=", _) if wanted.contains("`,`") => "compare with `==`; an argument's label is written `name: value`",
            ("=", _) if !wanted.starts_with("`:") => return replace(error, start, "=="),
            (":=", _) if wanted == "`=`" => return replace(error, start, "="),
            ("+" | "-" | "*" | "/", _) if after.starts_with(['=', '+']) => {
                "a name has one value in each row, and is never changed; the number of the row is `cycle`"
            }
            (".", _) if after.starts_with(|c: char| c.is_ascii_digit()) => {
                return error.help("a number starts with a digit").patch([(span.before(), "0")]);
            }
            (_, "f") if touches && self.next.token == Token::Quoted => {
                let prefix = self.origin.span(start - 1..start);
                return error.help("every string fills in its `{…}`, and needs no `f`").patch([(prefix, "")]);
            }
            ("?" | "if" | "then" | "else", _) | (_, "case") => CONDITIONAL,
            (_, "not") => "to negate a condition, write `!(…)`",
            ("is", _) => "test for null with `is_null(x)`",
            ("in", _) if wanted.starts_with("an operator") || wanted == "`{`" => {
                "compare with each value: `x == 1 || x == 2`"
            }
            ("$", _) => "`${…}` belongs in a tile; elsewhere write the name alone",
            (":", _) if after.starts_with(':') => "convert with `as`, as in `x as str`",
            (":", _) if wanted == "`{`" => "a body stands between `{` and `}`",
            ("(", _) if touches && stem.ends_with('.') => {
                "there are no methods or packages: call a function, as in `str_upper(name)` or `between(draw(), 1, 6)`"
            }
            (".", _) if touches && before.ends_with([')', '"', '\'']) => {
                "there are no methods: call a function, as in `str_upper(name)`"
            }
            ("[", _) if touches => "only a table, a list or a map has an index; for a part of a text, use `substring`",
            ("{", _) if wanted == "an expression" => "JSON is written as a tile: `tile doc : json := {\"id\": ${id}}`",
            (",", _) if wanted == "`:=`" => "several names stand in parentheses: `(a, b) := …`",
            (",", _) if touches && after.starts_with(|c: char| c.is_ascii_digit()) => {
                "a number has no commas: write `1_000` or `1K`, and `1.5`"
            }
            (",", _) if wanted.starts_with("an operator or") => {
                return error.help("nothing stands between statements").patch([(span, "")]);
            }
            ("-", _) if touches && wanted == "`:=`" => "a name has only letters, digits and `_`",
            _ if wanted.contains("`,`") && self.starts_operand() => {
                return error.help("put a comma between them").patch([(self.origin.span(self.end..self.end), ",")]);
            }
            _ => return self.with_habit_of_ending(error, wanted),
        };
        error.help(help)
    }

    /// Adds the help that follows from what was wanted, whatever came instead.
    pub fn with_habit_of_ending(&self, error: Diagnostic, wanted: &str) -> Diagnostic {
        let help = match wanted {
            "an expression" if self.text[..self.end].ends_with('%') => {
                "`%` is the remainder; a share is written `0.05`"
            }
            "`:=`" => "a binding is written `name := value`",
            _ if wanted.starts_with("`rows`") => {
                "a table starts `table NAME rows 100 {`, or `table NAME per PARENT rows 3 {`"
            }
            _ if wanted.contains("extern's type") => "an extern is written `extern NAME: u64 = 10`",
            _ => return error,
        };
        error.help(help)
    }

    fn starts_operand(&self) -> bool {
        matches!(self.next.token, Token::Word | Token::Integer(_) | Token::Float(_) | Token::Duration | Token::Quoted)
    }

    /// The help for a statement that starts as one of another language does.
    pub fn foreign_statement(&self, first: &Lexeme) -> Option<&'static str> {
        if matches!(self.after(first).token, Token::Define | Token::Mark(b'=' | b':') | Token::Operator(Binary::Sub)) {
            return None;
        }
        Some(match self.spelling(first).to_ascii_lowercase().as_str() {
            "def" | "fn" | "func" | "function" => {
                "a function is a module: `twice(x: u64) -> (y: u64) := { y := x * 2 }`"
            }
            "import" | "from" | "use" | "include" => {
                "nothing is imported: modules are found by name, in the program's folder"
            }
            "print" | "console" | "echo" | "select" => "every binding is a column of the output: write `name := value`",
            "return" => "a module gives its outputs by binding their names",
            "create" => "a table is written `table users rows 100 { id := cycle + 1 }`",
            "if" | "else" => "`if` gives a value: write `name := if condition { a } else { b }`",
            "while" => "a program describes one row; `--cycles` says how many are written",
            _ => return None,
        })
    }
}
