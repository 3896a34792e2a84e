//! Tiles: their holes are typed and their splices made, and the result goes to `tile::compile`.

use super::Lowerer;
use super::frame::Meaning;
use super::space::Entered;
use crate::diagnostics::{Diagnostic, Result, Site, bail, quoted};
use crate::dsl::syntax::ast;
use crate::dsl::syntax::ast::{ExprKind, Statement, TileDecl};
use crate::encode::HoleFormat;
use crate::ir::Wire;
use crate::ir::deeper;
use crate::tile;
use crate::tile::{Encoding, Hole, Part};
use crate::value::Type;
use std::sync::Arc;

/// How deep directives and splices may nest, together.
const MAX_DEPTH: usize = 120;

/// The tiles whose templates are being read, outermost first, by the numbers of their statements.
struct Reading {
    tiles: Vec<usize>,
    depth: usize,
    /// Whether any of them has the option `compact`.
    is_compact: bool,
}

impl Lowerer<'_> {
    /// Lowers the tile that is statement `number` of the present frame.
    pub(super) fn tile(&mut self, tile: &TileDecl, number: usize) -> Result<Wire> {
        let name = self.text(tile.name).to_owned();
        let subject = format!("tile `{name}`");
        let mut parts = Vec::new();
        let pieces = self
            .template(tile, &mut Reading { tiles: vec![number], depth: 0, is_compact: false }, &mut parts)
            .and_then(|()| {
                // The checks recurse as deep as the directives do.
                stacker::maybe_grow(1 << 20, 4 << 20, || tile::compile(&name, &parts, tile.encoding, tile.in_string))
            });
        let pieces = pieces.map_err(|error| error.at(tile.name.span))?;
        self.trace_tile(tile, &parts, &pieces);
        self.note(|_| format!("compiled {subject} to {} pieces", pieces.len()));
        self.graph.site = Some(Arc::new(Site { subject, span: tile.name.span, is_tile: true }));
        let text = self.build().render(pieces);
        if tile.encoding == Encoding::Json && !tile.in_string {
            self.graph.mark_document(text);
        }
        Ok(text)
    }

    fn template(&mut self, tile: &TileDecl, reading: &mut Reading, out: &mut Vec<Part>) -> Result<()> {
        if !tile.compact {
            return self.parts(tile, &tile.parts, reading, out);
        }
        let outer = std::mem::replace(&mut reading.is_compact, true);
        let parts = self.inner_parts(tile, &tile.parts, reading);
        reading.is_compact = outer;
        parts.map(|parts| out.push(Part::Compact(parts)))
    }

    fn parts(
        &mut self,
        tile: &TileDecl,
        parts: &[ast::TemplatePart],
        reading: &mut Reading,
        out: &mut Vec<Part>,
    ) -> Result<()> {
        if reading.depth > MAX_DEPTH {
            let error = Diagnostic::new(format!("its directives and splices are nested more than {MAX_DEPTH} deep"));
            return Err(error.at(self.tile.unwrap_or(tile.name).span).fatal());
        }
        reading.depth += 1;
        let lowered = deeper(|| self.each(parts, |this, part| this.part(tile, part, reading, out)));
        reading.depth -= 1;
        lowered.map(drop)
    }

    fn inner_parts(
        &mut self,
        tile: &TileDecl,
        parts: &[ast::TemplatePart],
        reading: &mut Reading,
    ) -> Result<Vec<Part>> {
        let mut out = Vec::new();
        self.parts(tile, parts, reading, &mut out).map(|()| out)
    }

    fn part(
        &mut self,
        tile: &TileDecl,
        part: &ast::TemplatePart,
        reading: &mut Reading,
        out: &mut Vec<Part>,
    ) -> Result<()> {
        let part = match part {
            ast::TemplatePart::Text(text, span) => {
                self.spend(1 + text.len() / 16, *span).map(|()| Part::Text(text.clone(), *span))?
            }
            ast::TemplatePart::Hole(hole) if self.splice(tile, hole, reading, out)? => return Ok(()),
            ast::TemplatePart::Hole(hole) => {
                let mut hole = self.hole(hole, tile.strict || self.options.strict)?;
                if reading.is_compact {
                    hole.document = hole.document.map(|document| self.graph.compact(document));
                }
                Part::Hole(hole)
            }
            ast::TemplatePart::Branch { condition, then, otherwise, span } => {
                let condition = self.recover(|this| this.condition(condition));
                let [then, otherwise] = [then, otherwise].map(|parts| self.inner_parts(tile, parts, reading));
                Part::Branch { condition: condition?, then: then?, otherwise: otherwise?, span: *span }
            }
            ast::TemplatePart::Projection { space, separator, body, span } => {
                let Entered { head, elements, poisoned } = self.enter_space(space)?;
                self.note_projection(head.index, elements.iter().map(|&(_, wire)| wire));
                let outer =
                    self.open_elements(self.frame, elements.into_iter().map(|(name, wire)| (name.symbol, wire)));
                self.frames[self.frame].poisoned.extend(poisoned);
                let key = self.standing.key.within(head.index);
                let key = std::mem::replace(&mut self.standing.key, key);
                let body = self.inner_parts(tile, body, reading)?;
                self.standing.key = key;
                self.close_frame(outer);
                self.graph.leave_loop();
                Part::Repeat { head, separator: separator.clone(), body, span: *span }
            }
        };
        out.push(part);
        Ok(())
    }

    /// Appends the template of the tile that a hole names, if the hole is a splice.
    fn splice(
        &mut self,
        tile: &TileDecl,
        hole: &ast::HoleExpr,
        reading: &mut Reading,
        out: &mut Vec<Part>,
    ) -> Result<bool> {
        let (ExprKind::Name(symbol), None, None) = (&hole.value.kind, hole.ty, &hole.format) else { return Ok(false) };
        let Some(Meaning::Statement(frame, number, _)) = self.meaning(*symbol) else { return Ok(false) };
        let items = self.frames[frame].items.clone();
        let Statement::Tile(spliced) = &items[number].statement else { return Ok(false) };
        if spliced.encoding != tile.encoding || frame != self.body_frame() {
            return Ok(false);
        }
        if self.has_failed(frame, number) {
            return Err(Diagnostic::reported());
        }
        if let Some(first) = reading.tiles.iter().position(|&outer| outer == number) {
            let path = reading.tiles[first..]
                .iter()
                .chain([&number])
                .map(|&number| self.text(items[number].statement.names()[0]));
            bail!(hole.span => "these tiles splice each other without end: {}", path.collect::<Vec<_>>().join(" → "));
        }
        self.spend(1, hole.span)?;
        self.trace_read(*symbol);
        reading.tiles.push(number);
        let standing = self.stand_in(frame, number);
        let lowered = self.template(spliced, reading, out);
        self.standing = standing;
        reading.tiles.pop();
        lowered.map(|()| true)
    }

    fn hole(&mut self, hole: &ast::HoleExpr, strict: bool) -> Result<Hole> {
        let declared = hole.ty.map(|ty| self.type_named(ty)).transpose()?;
        let mut value = self.expression(&hole.value)?;
        let own = self.type_of(value);
        let is_document = self.graph[value].is_document && matches!(declared, None | Some(Type::Json));
        let declared = declared.filter(|_| !is_document);
        self.trace_hole(hole, own, declared);
        if own.is_ext() {
            bail!(hole.span => "a hole cannot hold a partition; show one of its fields, or interpolate it");
        }
        // A number that is declared `str` is still a number to its format.
        let as_str = declared == Some(Type::Str) && (own.is_number() || own.is_decimal());
        match declared.filter(|&ty| !ty.is_written_as(own)) {
            Some(ty) if strict => {
                bail!(hole.span => "the tile is strict, and this hole is declared {ty} but is of type {own}")
            }
            Some(ty) if !as_str => value = self.convert_for("this hole", value, ty, hole.span)?,
            _ => {}
        }
        let ty = self.type_of(value);
        let format = hole
            .format
            .as_ref()
            .map(|(text, span)| HoleFormat::parse(text, ty).map_err(|error| error.at(*span)))
            .transpose()?;
        if ty.is_decimal() {
            self.blame("this hole", hole.span);
        }
        let (value, format) =
            self.build().with_places(value, format.unwrap_or_default()).map_err(|error| error.at(hole.span))?;
        self.note(|this| {
            let ty = declared.unwrap_or(ty);
            format!("typed the hole {} as {ty}", quoted(this.files.sources.text(hole.span)))
        });
        let node = &self.graph[value];
        let text = node.constant().and_then(|constant| constant.as_ref().as_str());
        let is_spaces = text.is_some_and(|text| !text.is_empty() && text.bytes().all(|byte| byte == b' '));
        let document = (is_document && format.width == 0).then_some(value);
        Ok(Hole {
            value,
            document,
            ty,
            is_nullable: node.nullable,
            is_spaces,
            format,
            as_str,
            raw: hole.raw,
            span: hole.span,
        })
    }
}
