//! The phase that tells how each tile is written.

use crate::cli::outline::Outline;
use crate::cli::text::{TextTable, counted};
use crate::diagnostics::cut;
use crate::dsl::trace::{TracedTile, WrittenHole};
use crate::encode::{Encoder, Fill, Notation, Radix};
use crate::text::Escape;
use crate::tile::Encoding;
use crate::value::Type;

const COLUMNS: [&str; 6] = ["hole", "type", "declared", "format", "position", "encoder"];

pub(super) fn tiles(outline: &Outline<'_>) -> String {
    let mut tiles: Vec<_> = outline.trace.tiles.iter().collect();
    tiles.sort_by_key(|(span, _)| span.start);
    let texts = tiles.into_iter().map(|(span, tile)| {
        let TracedTile { name, encoding, static_runs, static_bytes, branches, projections, holes } = tile;
        let encoding = format!("{encoding:?}").to_lowercase();
        let (runs, bytes) = (counted(static_runs, "static run"), counted(static_bytes, "byte"));
        let parts = [counted(holes.len(), "hole"), counted(branches, "branch"), counted(projections, "projection")];
        let name = cut(name, 100);
        let place = outline.position(*span);
        let title = format!("  {name} : {encoding}, at {place}\n    {runs} of {bytes}, {}\n", parts.join(", "));
        let rows: Vec<_> = holes.iter().map(|(hole, encoder)| row(outline, tile.encoding, hole, encoder)).collect();
        let is_used = |column: usize| rows.iter().any(|row| !row[column].is_empty());
        let names = std::array::from_fn(|column| if is_used(column) { COLUMNS[column] } else { "" }.to_owned());
        let rows = (!holes.is_empty()).then_some(names).into_iter().chain(rows);
        title + &TextTable::default().table("    ", rows)
    });
    texts.collect::<Vec<_>>().join("\n")
}

fn row(outline: &Outline<'_>, encoding: Encoding, hole: &WrittenHole, encoder: &Encoder) -> [String; 6] {
    let declared = hole.declared.filter(|declared| !declared.is_written_as(hole.ty));
    // A number that is declared `str` is written straight from the number.
    let converted = declared.filter(|&ty| ty != Type::Str || !hole.ty.is_number() && !hole.ty.is_decimal());
    let conversion = converted.map_or(String::new(), |ty| format!("converted to {ty}, "));
    [
        outline.source(hole.span, 40),
        hole.ty.to_string(),
        hole.declared.map_or(String::new(), |ty| ty.to_string()),
        hole.format.map_or(String::new(), |span| outline.source(span, 20)),
        if hole.raw { "raw" } else { position(encoding, encoder) }.to_owned(),
        conversion + &steps(converted.unwrap_or(hole.ty), encoder).join(", "),
    ]
}

/// Where a hole stands in its document, inferred from its encoder.
fn position(encoding: Encoding, encoder: &Encoder) -> &'static str {
    match (encoding, encoder.escape) {
        (Encoding::Json, _) if !encoder.null.is_empty() => "a value",
        (Encoding::Json, Escape::None) => "in a number",
        (Encoding::Json, _) => "in a string",
        (Encoding::Sql, _) if !encoder.null.is_empty() => "a value",
        (Encoding::Sql, Escape::Quotes) => "in a name",
        (Encoding::Sql, _) => "in a string",
        (Encoding::Csv, Escape::Quotes) => "in a quoted field",
        (Encoding::Csv, _) => "in a field",
        (Encoding::Xml, Escape::None) => "in a name",
        (Encoding::Xml, Escape::Cdata) => "in CDATA",
        _ => "text",
    }
}

fn steps(ty: Type, encoder: &Encoder) -> Vec<String> {
    let Encoder { notation, format, escape, quotes, .. } = *encoder;
    let text = match (ty, format.places, format.radix) {
        (_, Some(places), _) => &counted(places, "place"),
        (Type::Bytes, ..) | (_, _, Radix::Hex | Radix::UpperHex) => "hex",
        (_, _, Radix::Binary) => "binary",
        (_, _, Radix::Octal) => "octal",
        (Type::U64 | Type::I64, ..) => "digits",
        (Type::F64, ..) if notation == Notation::Plain => "plain float",
        (Type::F64, ..) => "shortest float",
        (Type::Decimal { .. } | Type::Duration { .. }, ..) => "exact digits",
        (Type::Bool, ..) if notation == Notation::Sql => "TRUE or FALSE",
        (Type::Bool, ..) => "true or false",
        _ if ty.is_time() => "ISO 8601",
        (Type::Json, ..) if notation == Notation::Content => "compact JSON or a string's content",
        (Type::Json, ..) => "compact JSON",
        (Type::Str, ..) => "copied",
        _ => "list",
    };
    let padding = if format.fill == Fill::Zeros { "zero-padded" } else { "padded" };
    let escaping = match escape {
        _ if ty.is_scalar() || ty == Type::Bytes => None,
        Escape::None => None,
        Escape::Json | Escape::JsonTile => Some("JSON-escaped"),
        Escape::Apostrophes => Some("' doubled"),
        Escape::Quotes => Some("\" doubled"),
        Escape::CsvField => Some("quoted if needed"),
        Escape::Xml => Some("XML-escaped"),
        _ => Some("escaped"),
    };
    let steps = [
        Some(text.to_owned()),
        (format.width > 0).then(|| format!("{padding} to {}", format.width)),
        escaping.map(str::to_owned),
        (!quotes[0].is_empty()).then(|| format!("in {}…{}", quotes[0], quotes[1])),
        (encoder.finite_only && ty == Type::F64).then(|| format!("{} unless finite", encoder.null)),
    ];
    steps.into_iter().flatten().collect()
}
