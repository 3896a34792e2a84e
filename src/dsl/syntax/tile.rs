//! Tile statements: `tile`, `polytile` and `polytile_json`, their options and their bodies.

use super::Delimiters;
use super::ast::{Interner, Item, Name, Statement, TileDecl};
use super::excerpt::{Excerpt, Origin};
use super::expression::ROUND;
use super::lex::{Token, quoted_len};
use super::parser::{ParseContext, Parser};
use super::pieces::Part;
use super::template::Template;
use crate::diagnostics::{Diagnostic, Result, bail, halt};
use crate::tile::Encoding;

struct Options {
    encoding: Encoding,
    delimiters: Delimiters,
    strict: bool,
    in_string: bool,
    compact: bool,
}

fn check_compact(compact: bool, encoding: Encoding) -> Result<()> {
    if compact && encoding != Encoding::Json {
        let refusal = Diagnostic::new("the option `compact` is only for the encoding json");
        return Err(refusal.help("in the other encodings white space is part of the text"));
    }
    Ok(())
}

/// The statement that a host's tile stands for, and the mistakes of its holes.
/// The first byte of its `text` has the given offset.
pub(in crate::dsl) fn host_tile(
    tile: &crate::tile::Tile,
    text: &str,
    offset: u32,
    names: &mut Interner,
    defaults: &Delimiters,
) -> Result<(Item, Vec<Diagnostic>)> {
    let body = Excerpt { text: text.to_owned(), origin: Origin::file(offset) };
    let name = Name { symbol: names.intern(&tile.name), span: body.origin.span(0..text.len()) };
    let (open, close) = tile.delimiters.clone().unwrap_or_else(|| (defaults.open.clone(), defaults.close.clone()));
    let delimiters = Delimiters { open, close, sigil: tile.sigil.as_ref().unwrap_or(&defaults.sigil).clone() };
    delimiters.check()?;
    check_compact(tile.compact, tile.encoding)?;
    let mut context = ParseContext::new(names, defaults, false);
    let parts = match tile.is_structural {
        true => super::structural::parts(&body, &delimiters, &mut context)?,
        false => Template::new(&body, &delimiters, &mut context).whole()?,
    };
    let crate::tile::Tile { encoding, strict, in_string, compact, .. } = *tile;
    let tile = TileDecl { name, encoding, strict, in_string, compact, parts };
    let item = Item { statement: Statement::Tile(tile), reads: context.reads.into(), calls: context.calls.into() };
    Ok((item, context.mistakes))
}

impl Parser<'_, '_> {
    pub fn tile(&mut self) -> Result<TileDecl> {
        self.bump();
        let name = self.name("the tile's name")?;
        self.naming(name, |this, options| {
            if this.eat_mark(b':') {
                let encoding = this.name("an encoding")?;
                options.encoding =
                    Encoding::parse(&this.context.names[encoding.symbol]).map_err(|error| error.at(encoding.span))?;
            }
            if this.peek() == Token::Mark(b'(') {
                this.between(ROUND, |this| this.tile_options(options))?;
            }
            this.define()?;
            let body = match this.peek() {
                Token::Mark(b'{' | b'[') => this.block()?,
                Token::Quoted | Token::Heredoc => this.literal()?,
                _ => return Err(this.unexpected("a body: a string, a heredoc or a block in `{}` or `[]`")),
            };
            Template::new(&body, &options.delimiters, this.context).whole()
        })
    }

    pub fn polytile(&mut self, name: Name) -> Result<TileDecl> {
        let is_structural = self.word() == Some("polytile_json");
        self.bump();
        self.naming(name, |this, options| {
            let body = this.between(ROUND, |this| {
                options.encoding = Encoding::Json;
                if !is_structural {
                    let span = this.span();
                    options.encoding = Encoding::parse(&this.literal()?.text).map_err(|error| error.at(span))?;
                    this.expect_mark(b',')?;
                }
                let body = this.literal()?;
                while this.eat_mark(b',') && this.peek() != Token::Mark(b')') {
                    this.polytile_option(options)?;
                }
                Ok(body)
            })?;
            match is_structural {
                true => super::structural::parts(&body, &options.delimiters, this.context),
                false => Template::new(&body, &options.delimiters, this.context).whole(),
            }
        })
    }

    /// Parses the rest of a tile, and names the tile in any error.
    fn naming(
        &mut self,
        name: Name,
        parse: impl FnOnce(&mut Self, &mut Options) -> Result<Vec<super::ast::TemplatePart>>,
    ) -> Result<TileDecl> {
        let mut options = Options {
            encoding: Encoding::Text,
            delimiters: self.context.delimiters.clone(),
            strict: false,
            in_string: false,
            compact: false,
        };
        let (before, subject) = (self.context.mistakes.len(), format!("tile `{}`", &self.context.names[name.symbol]));
        let parts = parse(self, &mut options);
        let own = self.context.mistakes.split_off(before);
        self.context.mistakes.extend(own.into_iter().map(|mistake| mistake.within(&subject)));
        let parts = parts.map_err(|error| error.within(&subject))?;
        let Options { encoding, strict, in_string, compact, .. } = options;
        Ok(TileDecl { name, encoding, strict, in_string, compact, parts })
    }

    fn tile_options(&mut self, options: &mut Options) -> Result<()> {
        while let Some(word) = self.word() {
            let span = self.bump();
            match word {
                "delims" => {
                    options.delimiters.open = self.delimiter()?;
                    options.delimiters.close = self.delimiter()?;
                }
                "sigil" => options.delimiters.sigil = self.delimiter()?,
                "strict" => options.strict = true,
                "instring" => options.in_string = true,
                "compact" => options.compact = true,
                _ => {
                    let error = Diagnostic::new(format!("unknown option `{word}`")).at(span);
                    return Err(error.help("the options are delims, sigil, strict, instring and compact"));
                }
            }
            check_compact(options.compact, options.encoding).map_err(|error| error.at(span))?;
            self.eat_mark(b',');
        }
        Ok(())
    }

    fn polytile_option(&mut self, options: &mut Options) -> Result<()> {
        let Some(word @ ("open" | "close" | "sigil" | "strict" | "instring" | "compact")) = self.word() else {
            return Err(self.unexpected("one of the options open, close, sigil, strict, instring and compact"));
        };
        let span = self.bump();
        self.expect_mark(b':')?;
        match word {
            "open" => options.delimiters.open = self.delimiter()?,
            "close" => options.delimiters.close = self.delimiter()?,
            "sigil" => options.delimiters.sigil = self.delimiter()?,
            "strict" => options.strict = self.flag()?,
            "instring" => options.in_string = self.flag()?,
            _ => options.compact = self.flag()?,
        }
        check_compact(options.compact, options.encoding).map_err(|error| error.at(span))
    }

    fn flag(&mut self) -> Result<bool> {
        let flag = [true, false].into_iter().find(|flag| self.eat_word(&flag.to_string()));
        flag.ok_or_else(|| self.unexpected("`true` or `false`"))
    }

    fn delimiter(&mut self) -> Result<String> {
        let span = self.span();
        let text = self.literal()?.text;
        if text.is_empty() {
            bail!(span => "a delimiter or sigil cannot be empty");
        }
        Ok(text)
    }

    /// Takes a body in brackets, and gives it without its common indentation.
    fn block(&mut self) -> Result<Excerpt> {
        let (bytes, start) = (self.text.as_bytes(), self.next.range.start);
        let (mut end, mut depth) = (start, 0usize);
        while end == start || depth > 0 {
            match bytes.get(end) {
                Some(b'{' | b'[') => depth += 1,
                Some(b'}' | b']') => depth -= 1,
                Some(b'"') => match quoted_len(&bytes[end..]) {
                    Some(len) => end += len - 1,
                    None => halt!(self.origin.span(end..end + 1) => "a `\"` in this block is never closed"),
                },
                Some(_) => {}
                None => halt!(self.span() => "this block is never closed"),
            }
            end += 1;
        }
        let lines = self.text[start..end].match_indices('\n').map(|(at, _)| start + at + 1);
        let indent = |line: usize| bytes[line..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let filled = lines.clone().filter(|&line| !matches!(bytes[line + indent(line)], b'\n' | b'\r'));
        let common = filled.map(indent).min().unwrap_or(0);
        let indents = lines.map(|line| (line..line + indent(line).min(common), ""));
        let excerpt = Excerpt::edited(self.text, self.origin, start..end, indents);
        self.note(Part::Verbatim, start..end);
        self.seek(end);
        Ok(excerpt)
    }
}
