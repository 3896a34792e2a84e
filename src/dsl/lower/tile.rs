//! Tiles: types the holes, expands the splices, and passes the result to `tile::compile`.

use super::Lowerer;
use super::frame::Resolution;
use super::space::Entered;
use crate::diagnostics::{Diagnostic, Result, Site, bail, quoted};
use crate::dsl::syntax::ast::{self, ExprKind, Statement, TemplatePart, TileDecl};
use crate::encode::HoleFormat;
use crate::ir::{Wire, deeper};
use crate::tile::{self, Encoding, Hole, Part};
use crate::value::Type;
use std::sync::Arc;

/// How deep directives and splices may nest, together.
const MAX_DEPTH: usize = 120;

/// The tiles whose templates are being read, outermost first, by the numbers of their statements.
struct TileStack {
    tiles: Vec<usize>,
    depth: usize,
    /// Whether any of them has the option `compact`.
    is_compact: bool,
}

impl Lowerer<'_> {
    /// Lowers the tile that is statement `number` of the current frame.
    pub(super) fn tile(&mut self, tile: &TileDecl, number: usize) -> Result<Wire> {
        let name = self.text(tile.name).to_owned();
        let subject = format!("tile `{name}`");
        let mut parts = Vec::new();
        let mut stack = TileStack { tiles: vec![number], depth: 0, is_compact: false };
        self.template(tile, &mut stack, &mut parts).map_err(|error| error.at(tile.name.span))?;
        // The checks recurse as deep as the directives do.
        let writes =
            stacker::maybe_grow(1 << 20, 4 << 20, || tile::compile(&name, &parts, tile.encoding, tile.in_string));
        let writes = writes.map_err(|error| error.at(tile.name.span))?;
        self.trace_tile(tile, &parts, &writes);
        self.log_event(|_| format!("compiled {subject} to {} pieces", writes.len()));
        self.graph.site = Some(Arc::new(Site { subject, span: tile.name.span, is_tile: true }));
        let text = self.build().render(writes);
        if tile.encoding == Encoding::Json && !tile.in_string {
            self.graph.mark_document(text);
        }
        Ok(text)
    }

    fn template(&mut self, tile: &TileDecl, stack: &mut TileStack, out: &mut Vec<Part>) -> Result<()> {
        if !tile.compact {
            return self.parts(tile, &tile.parts, stack, out);
        }
        let outer = std::mem::replace(&mut stack.is_compact, true);
        let parts = self.inner_parts(tile, &tile.parts, stack);
        stack.is_compact = outer;
        parts.map(|parts| out.push(Part::Compact(parts)))
    }

    fn parts(
        &mut self,
        tile: &TileDecl,
        parts: &[TemplatePart],
        stack: &mut TileStack,
        out: &mut Vec<Part>,
    ) -> Result<()> {
        if stack.depth > MAX_DEPTH {
            let error = Diagnostic::new(format!("its directives and splices are nested more than {MAX_DEPTH} deep"));
            return Err(error.at(self.tile.unwrap_or(tile.name).span).fatal());
        }
        stack.depth += 1;
        let lowered = deeper(|| self.each(parts, |this, part| this.part(tile, part, stack, out)));
        stack.depth -= 1;
        lowered.map(drop)
    }

    fn inner_parts(&mut self, tile: &TileDecl, parts: &[TemplatePart], stack: &mut TileStack) -> Result<Vec<Part>> {
        let mut out = Vec::new();
        self.parts(tile, parts, stack, &mut out).map(|()| out)
    }

    fn part(&mut self, tile: &TileDecl, part: &TemplatePart, stack: &mut TileStack, out: &mut Vec<Part>) -> Result<()> {
        let part = match part {
            TemplatePart::Text(text, span) => {
                self.spend(1 + text.len() / 16, *span).map(|()| Part::Text(text.clone(), *span))?
            }
            TemplatePart::Hole(hole) if self.splice(tile, hole, stack, out)? => return Ok(()),
            TemplatePart::Hole(hole) => {
                let mut hole = self.hole(hole, tile.strict || self.options.strict)?;
                if stack.is_compact {
                    hole.document = hole.document.map(|document| self.graph.compact(document));
                }
                Part::Hole(hole)
            }
            TemplatePart::Branch { condition, then, otherwise, span } => {
                let condition = self.recover(|this| this.condition(condition));
                let [then, otherwise] = [then, otherwise].map(|parts| self.inner_parts(tile, parts, stack));
                Part::Branch { condition: condition?, then: then?, otherwise: otherwise?, span: *span }
            }
            TemplatePart::Projection { space, separator, body, span } => {
                let Entered { mut head, elements, poisoned } = self.enter_space(space)?;
                self.note_projection(head.index, elements.iter().map(|&(_, wire)| wire));
                let outer =
                    self.open_elements(self.frame, elements.into_iter().map(|(name, wire)| (name.symbol, wire)));
                self.frames[self.frame].poisoned.extend(poisoned);
                let key = self.location.key.within(head.index);
                let key = std::mem::replace(&mut self.location.key, key);
                let body = self.in_projection(&mut head, |this| this.inner_parts(tile, body, stack))?;
                self.location.key = key;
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
        stack: &mut TileStack,
        out: &mut Vec<Part>,
    ) -> Result<bool> {
        let (ExprKind::Name(symbol), None, None) = (&hole.value.kind, hole.ty, &hole.format) else { return Ok(false) };
        let Some(Resolution::Statement(frame, number, _)) = self.resolve_name(*symbol) else { return Ok(false) };
        let items = self.frames[frame].items.clone();
        let Statement::Tile(spliced) = &items[number].statement else { return Ok(false) };
        if spliced.encoding != tile.encoding || frame != self.body_frame() {
            return Ok(false);
        }
        if self.has_failed(frame, number) {
            return Err(Diagnostic::reported());
        }
        if let Some(first) = stack.tiles.iter().position(|&outer| outer == number) {
            let numbers = stack.tiles[first..].iter().chain([&number]);
            let path = numbers.map(|&number| self.text(items[number].statement.names()[0]));
            bail!(hole.span => "these tiles splice each other without end: {}", path.collect::<Vec<_>>().join(" → "));
        }
        self.spend(1, hole.span)?;
        self.trace_read(*symbol);
        stack.tiles.push(number);
        let location = self.move_to(frame, number);
        let lowered = self.template(spliced, stack, out);
        self.location = location;
        stack.tiles.pop();
        lowered.map(|()| true)
    }

    fn hole(&mut self, hole: &ast::HoleExpr, strict: bool) -> Result<Hole> {
        let declared = hole.ty.map(|ty| self.type_named(ty)).transpose()?;
        let mut value = self.expression(&hole.value)?;
        if matches!(declared, None | Some(Type::Str | Type::Json)) {
            self.blame("this hole", hole.span);
            value = self.growing(hole.span, |this| this.as_shown(value, false))?;
        }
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
        let format = match &hole.format {
            Some((text, span)) => HoleFormat::parse(text, ty).map_err(|error| error.at(*span))?,
            None => HoleFormat::default(),
        };
        if ty.is_fixed_point() {
            self.blame("this hole", hole.span);
        }
        let (value, format) = self.build().with_places(value, format).map_err(|error| error.at(hole.span))?;
        self.log_event(|this| {
            let ty = declared.unwrap_or(ty);
            format!("typed the hole {} as {ty}", quoted(this.files.sources.text(hole.span)))
        });
        let is_nullable = self.graph[value].nullable;
        let text = self.graph[value].constant().and_then(|constant| constant.as_ref().as_str());
        let is_spaces = text.is_some_and(|text| !text.is_empty() && text.bytes().all(|byte| byte == b' '));
        let document = (is_document && format.width == 0).then_some(value);
        Ok(Hole { value, document, ty, is_nullable, is_spaces, format, as_str, raw: hole.raw, span: hole.span })
    }
}
