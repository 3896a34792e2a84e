//! Statements and bodies.

use super::ast::{Body, Cursor, DeclaredType, Item, Modifiers, Module, Name, ParamDecl, Statement};
use super::expression::ROUND;
use super::lex::Token;
use super::parser::{Mode, Parser, RESERVED};
use super::pieces::Part;
use crate::diagnostics::{Diagnostic, Result, bail};
use std::mem::take;
use std::rc::Rc;

impl Parser<'_, '_> {
    pub fn program(&mut self) -> Vec<Rc<Item>> {
        let mut items = self.items();
        while !self.context.is_halted && self.peek() != Token::End {
            let brace = self.bump();
            self.context.report(Diagnostic::new("this `}` closes nothing").at(brace));
            items.extend(self.items());
        }
        items
    }

    /// Statements in braces.
    pub fn body(&mut self) -> Result<Body> {
        let (opening, start) = (self.span(), self.next.range.start);
        self.expect_mark(b'{')?;
        let outer = (take(&mut self.context.reads), take(&mut self.context.calls), self.body_start);
        let body = self.nested(|this| Ok(this.items()))?;
        (self.context.reads, self.context.calls, self.body_start) = outer;
        self.note(Part::Body, start..self.next.range.start);
        if !self.eat_mark(b'}') {
            let error = Diagnostic::new("this `{` is never closed").at(opening);
            self.context.report(match self.peek() {
                // It is not known which of the statements were meant to be outside.
                Token::End => error.help("the file ends before its `}`").fatal(),
                _ => error
                    .help("close it before the next table; a child table is written `table NAME per PARENT rows …`"),
            });
        }
        Ok(body.into())
    }

    /// Makes an item of a statement and the reads and calls since the last item.
    pub fn finish_item(&mut self, statement: Statement) -> Rc<Item> {
        let (reads, calls) = (self.context.reads[..].into(), self.context.calls[..].into());
        self.context.roll_back((0, 0));
        Rc::new(Item { statement, reads, calls })
    }

    fn items(&mut self) -> Vec<Rc<Item>> {
        let (mut items, depth) = (Vec::<Rc<Item>>::new(), self.context.depth);
        self.body_start = self.next.range.start;
        while !self.ends_body() {
            let first = self.next.clone();
            self.note(Part::Statement, first.range.clone());
            if let Err(mistake) = self.add_item(&mut items) {
                self.context.depth = depth;
                self.context.roll_back((0, 0));
                let (mut broken, is_rest) = self.recover(first, mistake);
                // Only a part of its value was read.
                let partial = items.pop_if(|item| is_rest && matches!(item.statement, Statement::Binding { .. }));
                broken.names.extend(partial.iter().flat_map(|item| item.statement.names()));
                items.push(self.finish_item(Statement::Broken(broken)));
            }
            while self.peek() == Token::Mark(b';') {
                let span = self.bump();
                let error = Diagnostic::new("a statement does not end in `;`");
                self.context.report(error.at(span).help("remove it").patch([(span, "")]));
                self.body_start = self.next.range.start;
            }
        }
        items
    }

    /// Appends the next statement, which is several if it declares several inputs.
    fn add_item(&mut self, items: &mut Vec<Rc<Item>>) -> Result<()> {
        if self.starts_key() {
            return self.key();
        }
        let statement = match self.keyword("input") {
            true if self.peek() == Token::Mark(b'(') => {
                items.extend(self.names(Self::input)?.into_iter().map(|input| self.finish_item(input)));
                return Ok(());
            }
            true => self.input()?,
            false if self.peek() == Token::Mark(b'(') => self.destructuring(items)?,
            false => self.statement()?,
        };
        items.push(self.finish_item(statement));
        Ok(())
    }

    /// An unindented `table` ends any body, whose `}` must have been forgotten.
    fn ends_body(&self) -> bool {
        let is_at_margin = || self.text[..self.next.range.start].ends_with('\n');
        self.context.is_halted
            || matches!(self.peek(), Token::End | Token::Mark(b'}'))
            || self.context.depth > 0 && self.word() == Some("table") && self.second() == Token::Word && is_at_margin()
    }

    /// Takes a word that is a keyword only at the start of a statement, unless the statement binds it.
    fn keyword(&mut self, word: &str) -> bool {
        self.word() == Some(word) && !matches!(self.second(), Token::Define | Token::Mark(b':')) && self.eat_word(word)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.keyword("cursor") {
            return self.cursor();
        }
        match self.word() {
            Some(word) if RESERVED.contains(&word) && matches!(self.second(), Token::Define | Token::Mark(b':')) => {
                let error = Diagnostic::new(format!("`{word}` is a reserved word, and cannot be a name"));
                Err(error.at(self.span()).help(format!("choose another, such as `{word}_`")))
            }
            Some(word @ ("const" | "shared" | "volatile")) if self.second() == Token::Mark(b'(') => {
                bail!(self.span() => "`{word}` goes before a single name, not before several in parentheses")
            }
            Some(word @ ("let" | "var")) if self.second() == Token::Word => {
                let span = self.bump().to(self.span().before());
                let error = Diagnostic::new(format!("a binding has no `{word}`")).at(span);
                let mut edits = vec![(span, "")];
                if self.second() == Token::Mark(b'=') {
                    edits.push((self.origin.span(self.after(&self.next).range).before(), ":"));
                }
                self.context.report(error.help("write `name := value`").patch(edits));
                self.binding(true)
            }
            Some("extern") => {
                self.bump();
                let name = self.name("the extern's name")?;
                self.expect(Token::Mark(b':'), "`:` and the extern's type")?;
                let ty = self.name("a type")?;
                if self.peek() == Token::Define {
                    return Err(self.unexpected("`=`"));
                }
                let default = self.eat_mark(b'=').then(|| self.expression()).transpose()?;
                Ok(Statement::Extern { name, ty, default })
            }
            Some("pragma") => {
                self.bump();
                self.name("the name of a pragma").map(Statement::Pragma)
            }
            Some("table") if self.second() == Token::Word => self.table(),
            Some("tile") => self.tile().map(Statement::Tile),
            Some("for") => {
                let space = self.header()?;
                if self.next.starts_line {
                    return Err(self.unexpected("`{` on the line where the comprehension ends"));
                }
                Ok(Statement::Traversal { space, body: self.body()? })
            }
            Some(_) if self.second() == Token::Mark(b'(') => self.module(),
            _ => self.binding(false),
        }
    }

    /// `(a, _, b) := call(…)`, after the `earlier` statements of its body.
    fn destructuring(&mut self, earlier: &[Rc<Item>]) -> Result<Statement> {
        let written = self.names(|this| this.name("a name"))?;
        let pattern: Vec<_> =
            written.iter().map(|&name| (&self.context.names[name.symbol] != "_").then_some(name)).collect();
        let names: Vec<_> = pattern.iter().copied().flatten().collect();
        let Some(&first) = names.first() else { bail!(written[0].span => "expected at least one name besides `_`") };
        // No two statements may share a label, so `_` labels only one.
        let has_blank = |item: &Rc<Item>| item.statement.label().is_some_and(|label| label.symbol == written[0].symbol);
        let label = if pattern[0].is_none() && earlier.iter().any(has_blank) { first } else { written[0] };
        self.define()?;
        Ok(Statement::Destructuring { pattern, names, label, value: self.expression()? })
    }

    /// At least one name or declaration, in parentheses.
    pub fn names<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let start = self.span();
        let items = self.list(ROUND, item)?;
        if items.is_empty() {
            bail!(self.since(start) => "expected at least one name");
        }
        Ok(items)
    }

    pub fn define(&mut self) -> Result<()> {
        if self.peek() != Token::Mark(b'=') {
            return self.expect(Token::Define, "`:=`");
        }
        let span = self.bump();
        let error = Diagnostic::new("expected `:=`, found `=`");
        self.context.report(error.at(span).help("a binding is written `name := value`").patch([(span.before(), ":")]));
        Ok(())
    }

    fn input(&mut self) -> Result<Statement> {
        Ok(Statement::Input { name: self.name("the input's name")?, ty: self.stated_type()? })
    }

    fn stated_type(&mut self) -> Result<Option<Name>> {
        self.eat_mark(b':').then(|| self.name("a type")).transpose()
    }

    fn declared_type(&mut self) -> Result<Box<DeclaredType>> {
        let name = self.name("a type")?;
        let arguments = if self.peek() == Token::Mark(b'(') { self.list(ROUND, Self::integer)? } else { Vec::new() };
        Ok(Box::new(DeclaredType { name, arguments, span: self.since(name.span) }))
    }

    /// `for` and a space that ends with its line.
    fn header(&mut self) -> Result<Box<super::ast::SpaceExpr>> {
        self.bump();
        self.mode = Mode { braces: true, predicate: false, one_line: true };
        let space = self.space();
        self.mode = Mode::default();
        space.map(Box::new)
    }

    /// With `fix_shown`, an `=` in place of `:=` was already reported.
    fn binding(&mut self, fix_shown: bool) -> Result<Statement> {
        let (mut modifiers, mut first) = (Modifiers::default(), None);
        while let Some(word @ ("const" | "shared" | "volatile")) = self.word() {
            let flag = match word {
                "const" => &mut modifiers.constant,
                "shared" => &mut modifiers.shared,
                _ => &mut modifiers.volatile,
            };
            if std::mem::replace(flag, true) {
                bail!(self.span() => "`{word}` is repeated");
            }
            if let Some(first) = first.replace(word).filter(|_| modifiers.constant) {
                bail!(self.span() => "`{first}` cannot be combined with `{word}`");
            }
            self.bump();
        }
        let name = self.name("a statement")?;
        if self.peek() == Token::Mark(b':') && !modifiers.shared && !Self::declares_type(self.ahead().skip(1)) {
            let colon = self.bump();
            let error =
                Diagnostic::new("expected `:=`, found `:`").at(colon).help("a binding is written `name := value`");
            return Err(error.patch([(colon.after(), "=")]));
        }
        let ty = self.eat_mark(b':').then(|| self.declared_type()).transpose()?;
        if !(fix_shown && self.eat_mark(b'=')) {
            self.define()?;
        }
        let is_tile = matches!(self.word(), Some("polytile" | "polytile_json")) && self.second() == Token::Mark(b'(');
        if let Some(modifier) = first.filter(|_| is_tile || self.word() == Some("for")) {
            bail!(name.span => "a tile or producer cannot be `{modifier}`");
        }
        if let Some(ty) = ty.as_ref().filter(|_| is_tile || self.word() == Some("for")) {
            bail!(ty.span => "a tile or producer has no declared type"; help "give it a name, and declare a binding of that");
        }
        Ok(match self.word() {
            Some("for") => Statement::Producer { name, space: self.header()? },
            _ if is_tile => Statement::Tile(self.polytile(name)?),
            _ => Statement::Binding { name, modifiers, ty, value: self.expression()? },
        })
    }

    fn cursor(&mut self) -> Result<Statement> {
        let name = self.name("the cursor's name")?;
        self.expect_mark(b'=')?;
        let constructor = self.name("`range`")?;
        let arguments = self.arguments()?;
        let over = self.keyword("over").then(|| self.expression()).transpose()?;
        Ok(Statement::Cursor(Cursor { name, constructor, arguments, over }))
    }

    fn module(&mut self) -> Result<Statement> {
        let name = self.name("a statement")?;
        let as_definition = |error: Diagnostic| {
            error.help("a statement that starts `name(` defines a module, as in `f(x: u64) -> (y: u64) := { y := x }`; to call one, bind its result")
        };
        let params = self.signature().map_err(as_definition)?;
        self.expect(Token::Arrow, "`->` and the module's outputs").map_err(as_definition)?;
        let outputs = self.signature()?;
        if outputs.is_empty() {
            bail!(name.span => "a module needs at least one output");
        }
        self.define()?;
        Ok(Statement::Module(Rc::new(Module { name, params, outputs, body: self.body()? })))
    }

    fn signature(&mut self) -> Result<Vec<ParamDecl>> {
        self.between(ROUND, |this| {
            let mut params = Vec::new();
            while this.peek() != Token::Mark(b')') {
                let constant = this.context.standard && this.eat_word("const");
                let name = this.name("a name with its type")?;
                this.expect(Token::Mark(b':'), "`:` and a type")?;
                params.push(ParamDecl { name, ty: Some(this.name("a type")?), constant });
                this.eat_mark(b',');
            }
            Ok(params)
        })
    }
}
