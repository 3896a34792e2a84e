//! String literals and their placeholders.

use super::Lowerer;
use crate::diagnostics::{Diagnostic, Result, Span, quoted};
use crate::dsl::syntax::ast::{Literal, Name, Segment, Suspect, Symbol};
use crate::ir::{Wire, push_text};
use crate::library::FieldFormat;

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, literal: &Literal, span: Span) -> Result<Wire> {
        self.spend(literal.text.len() / 64, span)?;
        let Some(segments) = &literal.segments else {
            self.check_formats(literal)?;
            let help = "one `{` of the text opens no placeholder; write `{{` and `}}` for the braces that are text";
            return Ok(self.unchanged(literal, help));
        };
        let mut writes = Vec::new();
        self.each(segments, |this, segment| {
            match segment {
                Segment::Text(text) => push_text(&mut writes, text),
                Segment::Placeholder(expr, field) => {
                    let wire = this.expression(expr)?;
                    this.blame("the interpolation", span);
                    let wire = this.as_shown(wire, false);
                    writes.push(field.write_op(&this.build(), wire).map_err(|error| error.at(expr.span))?);
                }
            }
            Ok(())
        })?;
        self.blame("the interpolation", span);
        Ok(self.build().text(writes))
    }

    pub(super) fn is_wire(&self, name: &str) -> bool {
        self.files.names.find(name).and_then(|symbol| self.resolve_name(symbol)).is_some()
    }

    /// A literal for a constant parameter, which is never interpolated.
    pub(super) fn as_written(&mut self, literal: &Literal) -> Wire {
        let help = "a literal that is a constant argument is never interpolated; bind it to a name first, \
                    or write `\\u{7b}` for a `{` that is text";
        self.unchanged(literal, help)
    }

    fn are_in_scope(&self, names: &[Symbol], span: Span) -> bool {
        let is_known = |name: Name| {
            self.resolve_name(name.symbol).is_some()
                || self.sees_table(name)
                || self.tables.schemas.contains(&name.symbol)
                || self.text(name) == "cycle"
        };
        names.iter().all(|&symbol| is_known(Name { symbol, span }))
    }

    /// Refuses `{x:format}` with an unknown format if `x` is a wire. Otherwise it is text, such as CSS.
    fn check_formats(&self, literal: &Literal) -> Result<()> {
        for suspect in &literal.suspects {
            if let Suspect::Format { reads, format, span } = suspect
                && self.are_in_scope(reads, *span)
            {
                let error = Diagnostic::new(format!("unknown format {}", quoted(format))).at(*span);
                return Err(error.help(format!("{}; for a `{{` that is text, write `\\u{{7b}}`", FieldFormat::HELP)));
            }
        }
        Ok(())
    }

    /// A literal that is not interpolated. Reports what looks like a placeholder for a wire in it.
    fn unchanged(&mut self, literal: &Literal, help: &str) -> Wire {
        let placeholders = literal.suspects.iter().filter_map(|suspect| match *suspect {
            Suspect::Placeholder { ref reads, span, may_be_template } if self.are_in_scope(reads, span) => {
                Some((may_be_template, span))
            }
            _ => None,
        });
        if let Some((may_be_template, span)) = placeholders.min_by_key(|&(may_be_template, _)| may_be_template) {
            let suspect = Diagnostic::new("this would not be replaced by its value").at(span).help(help);
            if may_be_template { self.warn(suspect) } else { _ = self.report(suspect) }
        }
        self.build().constant(literal.text.as_str())
    }
}
