//! Expressions.

use super::ast::{Argument, Binary, CallRef, Expr, ExprKind, Link, Selector, Unary};
use super::lex::Token;
use super::parser::Parser;
use crate::diagnostics::{Result, bail};
use crate::library::{self, Param};
use crate::value::Fraction;
use smallvec::SmallVec;

pub(super) const ROUND: [u8; 2] = *b"()";
pub(super) const SQUARE: [u8; 2] = *b"[]";
pub(super) const CURLY: [u8; 2] = *b"{}";

impl Parser<'_, '_> {
    pub fn expression(&mut self) -> Result<Expr> {
        let first = self.operand()?;
        self.continue_from(first, 1)
    }

    /// An expression that is all of the text.
    pub fn whole_expression(&mut self) -> Result<Expr> {
        let expr = self.expression()?;
        self.expect(Token::End, "an operator").map(|()| expr)
    }

    fn operator(&self) -> Option<Binary> {
        match self.peek() {
            Token::Operator(operator) => Some(operator),
            _ => (self.mode.predicate && self.word() == Some("in")).then_some(Binary::In),
        }
    }

    /// Takes the casts after an operand, and then the operators that bind at least as tightly as `loosest`.
    fn continue_from(&mut self, mut left: Expr, loosest: u8) -> Result<Expr> {
        let (start, mut types) = (left.span, Vec::new());
        // `as := …` starts the next statement.
        while self.word() == Some("as") && self.second() == Token::Word {
            self.bump();
            types.push(self.name("a type")?);
        }
        if !types.is_empty() {
            left = Expr { kind: ExprKind::Cast(Box::new(left), types), span: self.since(start) };
        }
        while let Some(level) = self.operator().map(Binary::precedence).filter(|&level| level >= loosest) {
            let mut links = Vec::with_capacity(1);
            while let Some(operator) = self.operator().filter(|operator| operator.precedence() == level) {
                let span = self.bump();
                let first = self.operand()?;
                let operand = match operator {
                    Binary::Pow => self.nested(|this| this.continue_from(first, level))?,
                    _ => self.continue_from(first, level + 1)?,
                };
                links.push(Link { operator, span, operand });
            }
            left = Expr { kind: ExprKind::Chain(Box::new(left), links), span: self.since(start) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Integer(n) => {
                self.bump();
                ExprKind::Integer(n)
            }
            Token::Float(x) => {
                let spelt = Fraction::of_literal(self.spelling(&self.next));
                self.bump();
                ExprKind::Float(x, spelt.map(Box::new))
            }
            Token::Duration => {
                let spelling = self.spelling(&self.next).into();
                self.bump();
                ExprKind::Duration(spelling)
            }
            Token::Quoted | Token::Heredoc => ExprKind::Text(Box::new(self.string()?)),
            Token::Operator(Binary::Sub) | Token::Mark(b'!') => {
                let operator = if self.peek() == Token::Mark(b'!') { Unary::Flip } else { Unary::Negate };
                self.bump();
                ExprKind::Unary(operator, Box::new(self.nested(Self::operand)?))
            }
            Token::Mark(b'(') => self.between(ROUND, Self::expression)?.kind,
            Token::Mark(b'[') => ExprKind::List(self.list(SQUARE, Self::expression)?),
            Token::Mark(b'{') if self.mode.braces && self.second() == Token::Word => {
                self.between(CURLY, Self::named)?
            }
            Token::Word if self.word() == Some("if") => self.nested(Self::conditional)?,
            _ => self.named()?,
        };
        self.selectors(Expr { kind, span: self.since(start) })
    }

    /// Takes the fields and indices after an operand.
    fn selectors(&mut self, base: Expr) -> Result<Expr> {
        use ExprKind::*;
        if matches!(base.kind, Integer(_) | Float(..) | Duration(_) | Text(_)) {
            return Ok(base);
        }
        let mut selectors = Vec::new();
        loop {
            if let Some(index) = self.index()? {
                selectors.push(Selector::Index(index));
            } else if self.peek() == Token::Mark(b'.') && self.second() == Token::Word {
                self.bump();
                selectors.push(Selector::Field(self.name("the name of a field")?));
            } else {
                break;
            }
        }
        let span = self.since(base.span);
        Ok(if selectors.is_empty() { base } else { Expr { kind: Select(Box::new(base), selectors), span } })
    }

    /// A name, a call, a look-up or a field.
    fn named(&mut self) -> Result<ExprKind> {
        if self.peek() == Token::Word && self.second() == Token::Define {
            return Err(self.missing("an expression"));
        }
        let name = self.name("an expression")?;
        // `(a, b) := …` starts the next statement.
        let is_call = self.peek() == Token::Mark(b'(')
            && Self::after_names(self.ahead()).is_none_or(|after| after.token != Token::Define);
        if is_call {
            let number = self.context.calls.len() as u32;
            self.context.calls.push(CallRef { name, has_arguments: self.second() != Token::Mark(b')') });
            let params = library::find(&self.context.names[name.symbol]).map_or(&[][..], |node| node.params);
            let kind = ExprKind::Call(name, self.arguments_for(params)?, number);
            if self.peek() != Token::Mark(b'.') || self.second() != Token::Word {
                return Ok(kind);
            }
            let call = Expr { kind, span: self.since(name.span) };
            self.bump();
            return Ok(ExprKind::Output(Box::new(call), self.name("the name of an output")?));
        }
        self.context.reads.push(name.symbol);
        if !matches!(self.peek(), Token::Mark(b'[' | b'.')) {
            return Ok(ExprKind::Name(name.symbol));
        }
        let mut path = vec![(name, self.index()?)];
        while self.eat_mark(b'.') {
            let is_look_up = path.iter().any(|(_, row)| row.is_some());
            let name = self.name(if is_look_up { "the name of a column" } else { "the name of a field" })?;
            path.push((name, self.index()?));
        }
        Ok(match &path[..] {
            [(_, None), rest @ ..] if rest.iter().all(|(_, row)| row.is_none()) => {
                ExprKind::Field(name, rest.iter().map(|&(field, _)| field).collect())
            }
            _ => ExprKind::Path(path),
        })
    }

    /// The number of a row or an item in brackets, if that is next.
    fn index(&mut self) -> Result<Option<Expr>> {
        (self.peek() == Token::Mark(b'[')).then(|| self.between(SQUARE, Self::expression)).transpose()
    }

    pub fn arguments(&mut self) -> Result<Vec<Argument>> {
        self.arguments_for(&[])
    }

    /// A literal for a constant parameter stands as written, so the names in its braces are not read.
    fn arguments_for(&mut self, params: &[Param]) -> Result<Vec<Argument>> {
        let mut waiting: SmallVec<[_; 8]> = params.iter().collect();
        self.list(ROUND, |this| {
            let labelled = this.peek() == Token::Word && this.second() == Token::Mark(b':');
            let label = labelled.then(|| this.name("a label")).transpose()?;
            if labelled {
                this.bump();
            }
            let before = this.context.checkpoint();
            let value = this.expression()?;
            let is_its_own =
                |param: &&Param| label.is_none_or(|label| param.label() == &this.context.names[label.symbol]);
            let place = waiting.iter().position(is_its_own);
            let param = place.map(|place| if waiting[place].repeats { waiting[place] } else { waiting.remove(place) });
            if param.is_some_and(|param| param.constant) && matches!(value.kind, ExprKind::Text(_)) {
                this.context.roll_back(before);
            }
            Ok(Argument { label, value })
        })
    }

    fn conditional(&mut self) -> Result<ExprKind> {
        let mut arms = Vec::with_capacity(1);
        loop {
            let start = self.bump();
            let condition = if self.peek() == Token::Mark(b'(') {
                let arguments = self.arguments()?;
                arguments.iter().try_for_each(|argument| argument.unlabelled("if").map(drop))?;
                let mut inside = arguments.into_iter().map(|argument| argument.value);
                match (inside.next(), inside.next(), inside.next(), inside.next()) {
                    (Some(first), None, ..) => self.continue_from(first, 1)?,
                    (Some(condition), Some(then), Some(otherwise), None) => {
                        arms.push((condition, then));
                        return Ok(ExprKind::If(arms, Box::new(otherwise)));
                    }
                    _ => bail!(self.since(start) => "`if(…)` takes three arguments: a condition and two values"),
                }
            } else {
                self.expression()?
            };
            arms.push((condition, self.between(CURLY, Self::expression)?));
            if !self.eat_word("else") {
                let error = self.unexpected("`else`");
                let help = "an `if` gives a value, so it needs both arms";
                return Err(if error.advice().is_some() { error } else { error.help(help) });
            }
            if self.word() != Some("if") {
                return Ok(ExprKind::If(arms, Box::new(self.between(CURLY, Self::expression)?)));
            }
        }
    }
}
