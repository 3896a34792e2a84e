//! A template after type checking.

use crate::diagnostics::{Result, Span, bail, quoted};
use crate::encode::{Encoder, HoleContext, HoleFormat, Notation};
use crate::ir::{Loop, Wire, WriteOp};
use crate::value::Type;

/// The language of a tile's text, which decides how its holes are quoted and escaped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// `text`
    #[default]
    Text,
    /// `json`
    Json,
    /// `csv`
    Csv,
    /// `sql`
    Sql,
    /// `xml`
    Xml,
}

impl Encoding {
    pub(crate) fn parse(name: &str) -> Result<Encoding> {
        Ok(match name {
            "text" => Encoding::Text,
            "json" => Encoding::Json,
            "csv" => Encoding::Csv,
            "sql" => Encoding::Sql,
            "xml" => Encoding::Xml,
            _ => bail!("unknown encoding {}", quoted(name); help "the encodings are text, json, csv, sql and xml"),
        })
    }
}

/// A part of a template whose expressions are lowered to wires, and whose splices are expanded.
pub(crate) enum Part {
    Text(String, Span),
    Hole(Hole),
    Branch {
        condition: Wire,
        then: Vec<Part>,
        otherwise: Vec<Part>,
        span: Span,
    },
    /// `separator` still has its escapes. None is the encoding's default.
    Repeat {
        head: Loop,
        separator: Option<String>,
        body: Vec<Part>,
        span: Span,
    },
    /// The template of a tile with the option `compact`, which holds wherever it is spliced.
    Compact(Vec<Part>),
}

#[derive(Clone, Copy)]
pub(crate) struct Hole {
    pub value: Wire,
    pub ty: Type,
    pub is_nullable: bool,
    /// Whether it is a constant of spaces, as is `${" "}` at the edge of a body.
    pub is_spaces: bool,
    pub format: HoleFormat,
    /// If the value is the text of a JSON tile: the wire to write where a JSON value is expected.
    pub document: Option<Wire>,
    /// A number that was declared `str`.
    pub as_str: bool,
    pub raw: bool,
    pub span: Span,
}

impl Hole {
    pub(super) fn is_signed(&self) -> bool {
        matches!(self.ty, Type::I64 | Type::F64 | Type::Decimal { .. } | Type::Duration { .. })
    }

    pub(super) fn encoder(&self, position: HoleContext) -> Encoder {
        let position = if self.raw { HoleContext::RAW } else { position };
        position.encoder(self.ty, self.format, self.as_str.then_some(Notation::Plain))
    }

    pub(super) fn write_op(&self, position: HoleContext) -> WriteOp {
        match self.document.filter(|_| position == HoleContext::JsonValue && !self.raw) {
            Some(document) => WriteOp::Hole(document, Encoder::document()),
            None => WriteOp::Hole(self.value, self.encoder(position)),
        }
    }
}
