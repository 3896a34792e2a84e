//! Help and fixes for unknown names and mismatched types.

use super::Lowerer;
use super::frame::{FrameKind, Resolution};
use super::look_up::FORMS;
use crate::diagnostics::{Diagnostic, Span};
use crate::dsl::syntax::ast::{Argument, ExprKind, Name, Statement, Symbol};
use crate::ir::Wire;
use crate::library::{self, NodeDef, Rules};
use crate::value::Type;
use std::fmt::Display;

/// The budget for spelling suggestions in one compile, in pairs of bytes compared.
const MAX_SEARCH: usize = 20_000_000;

impl Lowerer<'_> {
    /// `Diagnostic::suggest` within `MAX_SEARCH`, so that many misspellings do not take quadratic time.
    pub(super) fn suggest<'n>(
        &self,
        error: Diagnostic,
        name: Name,
        known: impl Iterator<Item = &'n str>,
    ) -> Diagnostic {
        let name = self.text(name);
        let count = |known: &&str| self.searched.update(|work| work + 100 + known.len() * name.len());
        if self.searched.get() > MAX_SEARCH { error } else { error.suggest(name, known.inspect(count)) }
    }

    pub(super) fn texts<'s>(&'s self, symbols: impl Iterator<Item = &'s Symbol>) -> impl Iterator<Item = &'s str> {
        symbols.map(|&symbol| &self.files.names[symbol])
    }

    pub(super) fn defined_twice(&self, what: &str, first: Name, second: Name) -> Diagnostic {
        crate::dsl::modules::defined_twice(what, &self.files.names, first, second)
    }

    pub(super) fn unknown(&self, what: &str, name: Name) -> Diagnostic {
        let text = self.text(name);
        let error = Diagnostic::new(format!("unknown {what} `{}`", self.bare(name))).at(name.span);
        let in_module = self.frames[self.body_frame()].kind == FrameKind::Module;
        if let Some(literal) = usual_literal(text) {
            return error.respell(text, literal);
        } else if in_module && self.frames[0].defined.contains_key(&name.symbol) {
            return error.help("a module sees only its parameters and its own bindings; pass it as an argument");
        } else if !in_module && self.tables.written.contains_key(&name.symbol) {
            return error.help(format!("it is a table: write `rows({text})` or `{text}[k].x`"));
        } else if !in_module && !self.tables.is_empty() && matches!(text, "cycle" | "index") {
            return error.help("only the rows of a table have a `cycle`, and only those of a child table an `index`");
        } else if let Some(&table) = self.tables.owners.get(&name.symbol).filter(|_| !in_module) {
            let owner = self.table_name(table);
            let read =
                if self.row_in(table).is_some() { format!("{owner}.{text}") } else { format!("{owner}[k].{text}") };
            return error.help(format!("it is a column of `{owner}`: write `{read}`"));
        }
        let error = match library::find(text) {
            _ if in_module => error.help("a module sees only its parameters and its own bindings"),
            Some(node) if node.rules.contains(Rules::IMPLICIT_KEY) => {
                error.help(format!("it is a function: write `{text}()`")).patch([(name.span.after(), "()")])
            }
            Some(_) => error.help(format!("it is a function: write `{text}(…)`")),
            None if text.starts_with('`') => error
                .help("backticks hold a name; a string is written in quotes, with its values in braces: \"id-{n}\""),
            None if text == "row_number" && !self.tables.is_empty() => {
                error.help("it is a function: write `row_number()`").patch([(name.span.after(), "()")])
            }
            None if matches!(text, "i" | "row" | "index" | "rownum" | "row_number") => {
                error.help("the number of the row is `cycle`")
            }
            None => error.help(format!("define it with `{text} := …`, or put it in quotes if it is text")),
        };
        self.suggest_visible(error, name)
    }

    fn suggest_visible(&self, error: Diagnostic, name: Name) -> Diagnostic {
        let frames = self.visible_frames().map(|frame| &self.frames[frame]);
        let known = frames.flat_map(|frame| frame.given.keys().chain(frame.defined.keys()));
        // A binding cannot have meant to read itself.
        let own = self.location.statement().and_then(|statement| statement.names().first()).map(|own| own.symbol);
        let implied =
            (self.implies_cycle && self.frames[self.body_frame()].kind != FrameKind::Module).then_some("cycle");
        self.suggest(error, name, self.texts(known.filter(|&&symbol| Some(symbol) != own)).chain(implied))
    }

    pub(super) fn unknown_function(&mut self, name: Name, arguments: &[Argument]) -> Diagnostic {
        if FORMS.contains(&self.text(name)) {
            let table = arguments.first().and_then(|argument| match argument.value.kind {
                ExprKind::Name(symbol) => Some(Name { symbol, span: argument.value.span }),
                ExprKind::Field(table, _) => Some(table),
                _ => None,
            });
            let form = match self.text(name) {
                "rows" => "TABLE",
                "map_of" => "TABLE.key, TABLE.value",
                "join_of" => "TABLE.column, separator",
                _ => "TABLE.column",
            };
            let misused = Diagnostic::new(format!("this is written `{}({form})`, outside any module", self.text(name)));
            let table = table.filter(|table| {
                self.resolve_name(table.symbol).is_none_or(|found| matches!(found, Resolution::Poisoned))
            });
            return table.and_then(|table| self.table_named(table).err()).unwrap_or(misused.at(name.span));
        }
        let standard: Vec<_> = self.files.standard().keys().copied().collect();
        let text = self.text(name);
        if matches!(text, "polytile" | "polytile_json") {
            return Diagnostic::new(format!("`{text}` can only be the whole right side of a plain binding"))
                .at(name.span);
        }
        let error = Diagnostic::new(format!("unknown function `{text}`")).at(name.span);
        let lower = text.to_ascii_lowercase();
        if let Some(node) = usual_node(&lower) {
            return error.respell(text, node);
        } else if let Some(help) = usual_way(&lower) {
            return error.help(help);
        }
        let error = error.help("no node or module has this name; a folder of modules is added with `--lib`");
        let nodes = library::all_nodes().flat_map(NodeDef::names);
        let known = self.texts(standard.iter().chain(self.modules.keys())).chain(nodes.map(|name| -> &str { name }));
        self.suggest(error, name, known.chain(self.options.nodes.keys().map(String::as_str)).chain(FORMS))
    }

    pub(super) fn mismatch(&self, what: impl Display, wire: Wire, to: Type) -> Diagnostic {
        let from = self.type_of(wire);
        if self.is_nested(wire) {
            let own = crate::diagnostics::cut(&self.column_type(wire).to_string(), 200);
            let error = Diagnostic::new(format!("{what} needs type {}, but this is of type {own}", to.described()));
            return error.help(match to {
                Type::Str => "for its JSON text, write `as str`",
                _ if to.vector_item().is_some() => "only a list of numbers, of which none can be None, is a vector",
                _ => "take a part of it, as in `xs[0]` or `home.city`",
            });
        }
        let error =
            Diagnostic::new(format!("{what} needs type {}, but this is of type {}", to.described(), from.described()));
        match conversion(from, to) {
            Some((help, ..)) => error.help(help),
            None if to.is_duration() && (from.is_number() || from.is_decimal()) => {
                error.help("give the number a unit, as in `30s` or `x * 1s`")
            }
            None if from.is_duration() && (to.is_number() || to.is_decimal()) => {
                error.help("its seconds are `d as f64` or `to_decimal(d, 3)`, and its milliseconds `d as i64`")
            }
            None => error,
        }
    }

    /// Adds a fix to a type mismatch at `span`.
    pub(super) fn with_conversion(&self, error: Diagnostic, wire: Wire, to: Type, span: Span) -> Diagnostic {
        let (from, text) = (self.type_of(wire), self.files.sources.text(span));
        let is_number = text.parse::<f64>().is_ok();
        match conversion(from, to) {
            _ if to == Type::Str && is_number => with_quotes(error, span),
            _ if to == Type::U64 && is_number && text.starts_with('-') => error.help("a u64 cannot be negative"),
            // No cast makes a number of a word.
            _ if text.starts_with(['"', '\'']) && to.is_number() => match text.trim_matches(['"', '\'']) {
                digits if digits.parse::<f64>().is_ok() => {
                    error.help("write it without quotes").patch([(span, digits)])
                }
                _ => error,
            },
            Some((_, "", _)) => self.with_cast(error, to, span),
            Some((_, function, rest)) => {
                error.patch([(span.before(), format!("{function}(")), (span.after(), rest + ")")])
            }
            None => error,
        }
    }

    /// Suggests `as` after the expression at `span`, in parentheses if it has an operator.
    pub(super) fn with_cast(&self, error: Diagnostic, to: Type, span: Span) -> Diagnostic {
        let mut depth = 0;
        let has_operator = self.files.sources.text(span).bytes().skip(1).any(|byte| {
            depth += i64::from(b"([".contains(&byte)) - i64::from(b")]".contains(&byte));
            depth <= 0 && b" +-*/%<>=&|^".contains(&byte)
        });
        match has_operator {
            true => error.patch([(span.before(), "(".to_owned()), (span.after(), format!(") as {to}"))]),
            false => error.patch([(span.after(), format!(" as {to}"))]),
        }
    }

    /// Suggests moving the expression at `span` to a `const` on the line above, if its statement starts a line.
    pub(super) fn with_const(&self, error: Diagnostic, span: Span) -> Diagnostic {
        let (Some(Statement::Binding { name, .. }), FrameKind::Top | FrameKind::Row(_)) =
            (self.location.statement(), self.frames[self.frame].kind)
        else {
            return error;
        };
        let text = self.files.sources.text(span);
        let lead = self.files.sources.text(Span { start: name.span.start.saturating_sub(40), end: name.span.start });
        let indent = lead.rsplit('\n').next().unwrap_or("");
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let constant = format!("__{}", if is_name { text } else { "fixed" });
        if !indent.trim().is_empty() || text.contains('\\') || self.is_wire(&constant) {
            return error;
        }
        let line = Span { start: name.span.start - indent.len() as u32, ..name.span }.before();
        error.patch([(line, format!("{indent}const {constant} := {text}\n")), (span, constant)])
    }
}

pub(super) fn with_quotes(error: Diagnostic, span: Span) -> Diagnostic {
    error.help("write it in quotes").patch([(span.before(), "\""), (span.after(), "\"")])
}

/// The help for an explicit conversion, its function, and its further arguments. Both are empty for `as`.
fn conversion(from: Type, to: Type) -> Option<(String, &'static str, String)> {
    let by_cast = |help| Some((help, "", String::new()));
    match (from, to) {
        (Type::F64, Type::U64) => {
            let help = "say how to round it: `floor_to_u64`, `round_to_u64` or `ceil_to_u64`";
            Some((help.into(), "floor_to_u64", String::new()))
        }
        (Type::F64 | Type::Decimal { .. }, Type::Decimal { scale }) => {
            Some((format!("round it with `to_decimal(x, {scale})`"), "to_decimal", format!(", {scale}")))
        }
        (Type::Str, Type::Duration { .. }) => by_cast("to read the text, write `as duration`".into()),
        (Type::Duration { .. }, Type::F64) => by_cast("for its seconds, write `as f64`".into()),
        (Type::Duration { .. }, Type::I64) => by_cast("for its milliseconds, write `as i64`".into()),
        (Type::Str, _) if to.is_exact() => {
            let function = match to {
                Type::Date => "date",
                Type::Timestamp | Type::FineTimestamp { .. } => "timestamp",
                _ => "decimal",
            };
            Some((format!("to read the text, write `{function}(…)`"), function, String::new()))
        }
        (Type::Decimal { .. }, Type::U64) => {
            Some(("make it a float and round that: `round_to_u64(x as f64)`".into(), "round_to_u64", " as f64".into()))
        }
        (Type::Str, _) if to.is_scalar() => by_cast(format!("to read a number from text, use `as {to}`")),
        (Type::Decimal { .. }, Type::F64) | (Type::F64, Type::I64) => by_cast(format!("convert it with `as {to}`")),
        _ if from.is_time() && (to.is_time() || to == Type::I64) && !from.is_written_as(to) => {
            by_cast(format!("convert it with `as {to}`"))
        }
        _ => None,
    }
}

/// What other languages call a literal.
fn usual_literal(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" | "TRUE" => "true",
        "False" | "FALSE" => "false",
        "None" | "NULL" | "Null" | "nil" | "undefined" => "null",
        _ => return None,
    })
}

/// What other languages call a type.
pub(super) fn usual_type(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "int" | "integer" | "long" | "bigint" => "i64",
        "uint" | "usize" => "u64",
        "float" | "double" | "real" | "number" => "f64",
        "string" | "text" | "varchar" => "str",
        "boolean" => "bool",
        "jsonb" => "json",
        "smallint" => "i16",
        "tinyint" => "i8",
        "datetime" => "timestamp",
        "interval" | "timedelta" => "duration",
        "numeric" | "money" => "decimal",
        _ => return None,
    })
}

/// What other languages call a node that takes the same arguments.
fn usual_node(name: &str) -> Option<&'static str> {
    Some(match name {
        "length" | "strlen" | "size" => "len",
        "upper" | "uppercase" => "str_upper",
        "lower" | "lowercase" => "str_lower",
        "concat" => "str_concat",
        "substr" => "substring",
        "coalesce" | "ifnull" | "nvl" => "default_or",
        "floor" => "floor_to_u64",
        "ceil" | "ceiling" => "ceil_to_u64",
        "log" => "ln",
        "strip" => "trim",
        "octet_length" => "byte_len",
        "format" => "printf",
        "strftime" | "to_char" => "format_time",
        "datetime" => "timestamp",
        _ => return None,
    })
}

/// How to do what a function of other languages does.
fn usual_way(name: &str) -> Option<&'static str> {
    Some(match name {
        "random" | "rand" | "uniform" => "for a random float, write `between(draw(), 0.0, 1.0)`",
        "randint" | "randrange" | "random_int" => "for a random integer, write `between(draw(), 1, 6)`",
        "choice" => "for one of some values, write `choose(draw(), \"a\", \"b\")`",
        "uuid" | "uuid4" | "gen_random_uuid" => "write `hashed_uuid(draw())`",
        "now" | "today" => {
            "declare `extern start: timestamp`, and assign `start=now`; `current_epoch_millis()` reads the clock"
        }
        "lpad" | "rpad" | "zfill" => "write `pad(text, 8, \"0\")`, and add `side: \"right\"` to fill the end",
        "date_trunc" => "write `start_of_period(t, \"month\")`",
        "int" => "convert with `as`, as in `x as i64`",
        "float" => "convert with `as`, as in `x as f64`",
        "str" | "string" | "to_string" | "cast" => "convert with `as`, as in `x as str`",
        "count" => "`rows(TABLE)` counts a table's rows, or a row's children",
        "list" | "array" => "a list is written `[a, b]`, or gathered by `list_of(TABLE.column)`",
        "struct" | "object" | "dict" => "write `record(city: c, zip: z)`",
        "range" => "a range is written `0..10`",
        _ => return None,
    })
}
