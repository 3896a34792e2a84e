//! Comprehensions.

use super::ast::{Base, ClauseExpr, Expr, ExprKind, RangeExpr, SourceExpr, SourceKind, SpaceExpr, Unary};
use super::expression::{ROUND, SQUARE};
use super::lex::{Lexeme, Token, is_word_start, lex, word_len};
use super::parser::Parser;
use super::pieces::Part;
use crate::comprehension::{Combinator, Generator, Measure, Order, Strategy, Zip};
use crate::diagnostics::{Diagnostic, Result, bail};

/// The length of the `{name}` that `text` starts with, if it does.
pub(super) fn braced_name_len(text: &str) -> Option<usize> {
    let name = text.strip_prefix('{')?;
    let is_word = name.bytes().next().is_some_and(is_word_start);
    let len = if is_word { word_len(name) } else { crate::text::backticked_len(name.as_bytes())? };
    name[len..].starts_with('}').then_some(len + 2)
}

impl Parser<'_, '_> {
    pub fn space(&mut self) -> Result<SpaceExpr> {
        let start = self.span();
        let base = match self.peek() {
            Token::Mark(b'[') => Base::Union(self.between(SQUARE, Self::members)?),
            Token::Word if !self.starts_clause(self.next.range.start) => {
                let producer = self.name("a clause such as `k in 0..10`")?;
                self.context.reads.push(producer.symbol);
                Base::Producer(producer)
            }
            _ => {
                let mut clauses = vec![self.clause()?];
                while self.peek() == Token::Mark(b',') && self.starts_clause(self.next.range.end) {
                    self.bump();
                    clauses.push(self.clause()?);
                }
                Base::Clauses(clauses)
            }
        };
        let predicate = self.eat_word("where").then(|| self.predicate()).transpose()?;
        let order = self.eat_word("order").then(|| self.order()).transpose()?;
        Ok(SpaceExpr { base, predicate, order, span: self.since(start) })
    }

    fn members(&mut self) -> Result<Vec<SpaceExpr>> {
        let mut members = Vec::new();
        while self.eat_word("for") {
            members.push(self.space()?);
            self.eat_mark(b',');
        }
        if members.is_empty() { Err(self.unexpected("`for` and the union's first member")) } else { Ok(members) }
    }

    /// Whether `name in` or `(names) in` follows the byte `from`.
    fn starts_clause(&self, from: usize) -> bool {
        let lex = |from| lex(self.text, from, self.comments);
        let mut tokens = std::iter::successors(Some(lex(from)), |last| Some(lex(last.range.end)));
        let after = if lex(from).token == Token::Word { tokens.nth(1) } else { Self::after_names(tokens) };
        after.is_some_and(|Lexeme { range, .. }| &self.text[range] == "in")
    }

    fn clause(&mut self) -> Result<ClauseExpr> {
        let (start, is_zip) = (self.span(), self.peek() == Token::Mark(b'('));
        let element = |this: &mut Self| this.name("a clause such as `k in 0..10`");
        let names = if is_zip { self.list(ROUND, element)? } else { vec![element(self)?] };
        if !self.eat_word("in") {
            return Err(self.unexpected("`in`"));
        }
        if !is_zip {
            return Ok(ClauseExpr { bindings: vec![(names[0], self.whole_source()?)], zip: Zip::Exact });
        }
        let kinds = [("zip_truncate", Zip::Truncate), ("zip_cycle", Zip::Cycle)];
        let zip = kinds.into_iter().find(|(word, _)| self.eat_word(word)).map_or(Zip::Exact, |(_, zip)| zip);
        let sources = self.list(ROUND, Self::source)?;
        if names.len() != sources.len() || names.len() < 2 {
            bail!(self.since(start) => "a zip pairs two or more names with as many sources, but this has {} and {}", names.len(), sources.len());
        }
        Ok(ClauseExpr { bindings: names.into_iter().zip(sources).collect(), zip })
    }

    /// The source of a lone clause, which may be a list without brackets.
    fn whole_source(&mut self) -> Result<SourceExpr> {
        let start = self.span();
        if let Some(end) = self.word_list_end().filter(|_| self.peek() != Token::End) {
            let words = self.text[self.next.range.start..end].to_owned();
            self.note(Part::Verbatim, self.next.range.start..end);
            self.seek(end);
            return Ok(SourceExpr { kind: SourceKind::Words(words), span: self.since(start) });
        }
        let mut items = vec![self.item()?];
        while self.peek() == Token::Mark(b',') && !self.starts_clause(self.next.range.end) {
            if self.ahead().nth(1).is_some_and(|after| matches!(&self.text[after.range], "for" | "]")) {
                break;
            }
            self.bump();
            items.push(self.item()?);
        }
        match items.as_slice() {
            [(_, false)] => Ok(items.remove(0).0),
            _ => Ok(SourceExpr { kind: SourceKind::List(items), span: self.since(start) }),
        }
    }

    /// Where the word list that starts here ends, if one does.
    fn word_list_end(&self) -> Option<usize> {
        let start = self.next.range.start;
        let (bytes, mut at) = (self.text.as_bytes(), start);
        while at < bytes.len() {
            let starts_word = at == start || bytes[at - 1].is_ascii_whitespace();
            match bytes[at..] {
                [b'\n' | b'\r', ..] if self.mode.one_line => break,
                [b'#', ..] | [b'/', b'/' | b'*', ..] if self.comments => break,
                [b',', ..] if self.starts_clause(at + 1) => break,
                [b'{', ..]
                    if self.text[..at].trim_end().ends_with(',') && braced_name_len(&self.text[at..]).is_some() =>
                {
                    return None;
                }
                [b'{' | b']', ..] => break,
                [b'.', b'.', ..] => return None,
                [b'`', ..] if starts_word || bytes[at - 1] == b'.' => return None,
                [byte, ..] if b"()[}'\"+*/%=<>!&|~^?".contains(&byte) => return None,
                _ if starts_word
                    && matches!(&self.text[at..at + word_len(&self.text[at..])], "where" | "order" | "for") =>
                {
                    break;
                }
                _ => at += 1,
            }
        }
        let mut words = self.text[start..at].trim_end();
        // In a union, the last comma belongs between two members.
        if &self.text[lex(self.text, at, self.comments).range] == "for" && !self.mode.one_line {
            words = words.strip_suffix(',').unwrap_or(words);
        }
        words.contains(',').then_some(start + words.len())
    }

    fn item(&mut self) -> Result<(SourceExpr, bool)> {
        Ok((self.source()?, self.eat(Token::Ellipsis)))
    }

    fn source(&mut self) -> Result<SourceExpr> {
        let start = self.span();
        let called = self.word().filter(|_| self.second() == Token::Mark(b'(')).unwrap_or("");
        let kind = if self.peek() == Token::Mark(b'[') {
            SourceKind::List(self.list(SQUARE, Self::item)?)
        } else if let Some(generator) = Generator::named(called) {
            self.bump();
            SourceKind::Generator(generator, self.arguments()?)
        } else if let Some(combinator) = Combinator::named(called) {
            self.bump();
            SourceKind::Combinator(combinator, self.list(ROUND, Self::source)?)
        } else if let Some(measure) = Measure::named(called) {
            self.bump();
            let arguments = self.arguments()?;
            let interval =
                self.eat_word("on").then(|| self.expression().and_then(|from| self.range(from))).transpose()?;
            SourceKind::Measure(measure, arguments, interval)
        } else {
            let value = self.expression()?;
            if matches!(self.peek(), Token::Dots | Token::DotsEqual) {
                SourceKind::Range(self.range(value)?)
            } else {
                SourceKind::Value(value)
            }
        };
        Ok(SourceExpr { kind, span: self.since(start) })
    }

    fn range(&mut self, from: Expr) -> Result<Box<RangeExpr>> {
        let inclusive = self.eat(Token::DotsEqual);
        if !inclusive {
            self.expect(Token::Dots, "`..`")?;
        }
        let to = self.expression()?;
        let step = (self.eat_word("step") || self.eat(Token::Dots)).then(|| self.expression()).transpose()?;
        Ok(Box::new(RangeExpr { from, to, inclusive, step }))
    }

    fn predicate(&mut self) -> Result<Expr> {
        self.mode.predicate = true;
        let mut predicate = self.expression()?;
        self.mode.predicate = false;
        make_negation_logical(&mut predicate);
        Ok(predicate)
    }

    pub fn integer(&mut self) -> Result<u64> {
        let Token::Integer(n) = self.peek() else { return Err(self.unexpected("an integer")) };
        self.bump();
        Ok(n)
    }

    fn strategy(&mut self, among: &[Strategy]) -> Result<Strategy> {
        let Some(word) = self.word() else { return Err(self.unexpected("the name of an order")) };
        let names = among.iter().map(|strategy| strategy.name());
        let span = self.bump();
        Strategy::named(word).filter(|strategy| among.contains(strategy)).ok_or_else(|| {
            let help = format!("the orders are {}", names.clone().collect::<Vec<_>>().join(", "));
            Diagnostic::new(format!("unknown order `{word}`")).at(span).help(help).suggest(word, names)
        })
    }

    fn order(&mut self) -> Result<Order> {
        let span = self.span();
        let is_filling = self.eat_word("space_filling");
        let strategy = if is_filling { Strategy::Halton } else { self.strategy(Strategy::ALL)? };
        let mut order = Order { strategy, count: None, seed: None, span };
        if is_filling || self.peek() == Token::Mark(b'(') {
            let mut names_strategy = is_filling;
            self.list(ROUND, |this| match std::mem::take(&mut names_strategy) {
                true => this
                    .strategy(&[Strategy::Halton, Strategy::Sobol, Strategy::Lhs])
                    .map(|strategy| order.strategy = strategy),
                false => this.order_argument(&mut order),
            })?;
            if names_strategy {
                bail!(span => "`space_filling` needs a strategy: halton, sobol or lhs");
            }
        } else if self.eat(Token::Operator(super::ast::Binary::Div)) {
            order.count = Some(self.integer()?);
        }
        Ok(Order { span: self.since(span), ..order })
    }

    fn order_argument(&mut self, order: &mut Order) -> Result<()> {
        let (count, other) = match order.strategy {
            Strategy::Extrema => ("strata", None),
            Strategy::Shells => ("depth", Some("origin")),
            Strategy::Shuffle | Strategy::Lhs => ("count", Some("seed")),
            _ => ("count", None),
        };
        let Some(key) = self.word() else { return Err(self.unexpected(&format!("an argument such as `{count}=10`"))) };
        if key != count && Some(key) != other {
            let known = other.map_or(format!("`{count}`"), |other| format!("`{count}` and `{other}`"));
            bail!(self.span() => "the order `{}` has no argument `{key}`; it takes {known}", order.strategy.name());
        }
        self.bump();
        self.expect_mark(b'=')?;
        match key {
            "origin" if self.eat_word("outer") => {}
            "origin" => return Err(self.unexpected("`outer`, the only origin")),
            "seed" => order.seed = Some(self.integer()?),
            _ => order.count = Some(self.integer()?),
        }
        Ok(())
    }
}

/// In a predicate `!` means "not", unless it stands in a call or under an arithmetic or bit operator.
fn make_negation_logical(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Unary(operator @ Unary::Flip, operand) => {
            *operator = Unary::Not;
            make_negation_logical(operand);
        }
        ExprKind::Cast(operand, _) => make_negation_logical(operand),
        ExprKind::List(items) => items.iter_mut().for_each(make_negation_logical),
        ExprKind::Chain(first, links) if links[0].operator.is_logical() => {
            links.iter_mut().map(|link| &mut link.operand).chain([&mut **first]).for_each(make_negation_logical);
        }
        ExprKind::If(arms, otherwise) => {
            let parts = arms.iter_mut().flat_map(|(condition, arm)| [condition, arm]);
            parts.chain([&mut **otherwise]).for_each(make_negation_logical);
        }
        _ => {}
    }
}
