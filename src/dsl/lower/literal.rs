//! String literals and their placeholders.

use super::Lowerer;
use crate::dsl::syntax::ast::{Literal, Segment};
use crate::error::{Diagnostic, Result};
use crate::library::printf_hole;
use crate::source::Span;
use crate::tile::push_text;
use crate::value::Wire;

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, literal: &Literal, span: Span) -> Result<Wire> {
        self.spend(literal.text.len() / 64, span)?;
        let Some(segments) = &literal.segments else { return Ok(self.as_written(literal, span)) };
        let mut pieces = Vec::new();
        self.each(segments, |this, segment| {
            match segment {
                Segment::Text(text) => push_text(&mut pieces, text),
                Segment::Placeholder(expr, format) => {
                    let wire = this.expression(expr)?;
                    if this.type_of(wire).is_decimal() {
                        this.blame("the interpolation", span);
                    }
                    pieces.push(printf_hole(&this.build(), wire, *format).map_err(|error| error.at(expr.span))?);
                }
            }
            Ok(())
        })?;
        self.blame("the interpolation", span);
        Ok(self.build().text(pieces))
    }

    pub(super) fn is_wire(&self, name: &str) -> bool {
        self.files.names.find(name).and_then(|symbol| self.meaning(symbol)).is_some()
    }

    /// A literal that is not interpolated.
    pub(super) fn as_written(&mut self, literal: &Literal, span: Span) -> Wire {
        let mut braced = literal.text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        if let Some(name) = braced.find(|name| self.is_wire(name)) {
            let help = match literal.segments {
                Some(_) => "a literal that is a constant argument is never interpolated; bind it to a name first",
                None => "one `{` of the text opens no placeholder; write `{{` and `}}` for the braces that are text",
            };
            self.warn(Diagnostic::new(format!("`{{{name}}}` stands as written here")).at(span).help(help));
        }
        self.build().constant(literal.text.as_str())
    }
}
