//! Nodes that are skeletons: `printf`, `str_concat` and `tile_encode`.

use crate::diagnostics::Diagnostic;
use crate::encode::{HoleContext, HoleFormat, Notation};
use crate::ir::{WriteOp, push_text};
use crate::library::field::FieldFormat;
use crate::library::operators::joined;
use crate::library::prelude::*;
use crate::text::Escape;
use crate::tile::Encoding;

fn printf(b: &Build<'_>, mut text: &str, values: &[Wire]) -> Result<Wire> {
    let (mut writes, mut unused) = (Vec::new(), values.iter());
    while let Some(at) = text.find(['{', '}']) {
        let (before, rest) = text.split_at(at);
        push_text(&mut writes, before);
        let doubled = rest.starts_with("{{") || rest.starts_with("}}");
        if doubled || rest.starts_with('}') {
            push_text(&mut writes, &rest[..1]);
            text = &rest[1 + usize::from(doubled)..];
            continue;
        }
        let Some((field, after)) = rest[1..].split_once('}') else {
            bail!("the field {} is never closed", quoted(rest))
        };
        let Some(spec) = field.strip_prefix(':').or(field.is_empty().then_some("")) else {
            bail!("the field {} is neither `{{}}` nor `{{:format}}`", quoted(&rest[..field.len() + 2]));
        };
        let Some(&value) = unused.next() else { bail!("the format has more fields than the {} values", values.len()) };
        writes.push(FieldFormat::parse(spec)?.write_op(b, value)?);
        text = after;
    }
    push_text(&mut writes, text);
    if unused.len() > 0 {
        let error = Diagnostic::new(format!("the format has no field for the last {} of the values", unused.len()));
        return Err(error.help("write `{}` in the format for each value; `%d` and `%s` are plain text"));
    }
    Ok(b.text(writes))
}

fn tile_encode(b: &Build<'_>, mut value: Wire, spec: &str) -> Result<Wire> {
    let mut parts = spec.split('|').map(str::trim);
    let [encoding, position, declared, format, flags] = std::array::from_fn(|_| parts.next().unwrap_or(""));
    if parts.next().is_some() || flags.contains(|flag| !"rc".contains(flag)) {
        bail!("{} has an unknown flag, or too many parts", quoted(spec);
            help "write `encoding|position|type|format|flags`, where the flags are `r` and `c`");
    }
    let encoding = if encoding.is_empty() { Encoding::Text } else { Encoding::parse(encoding)? };
    if b.type_of(value).is_ext() {
        bail!("a partition cannot be encoded");
    }
    let truth = |value| b.condition(value).expect("only an `ext` is no condition");
    if flags.contains('c') {
        return Ok(b.branch(truth(value), b.constant("1"), b.constant("0")));
    }
    let position = match (encoding, position) {
        _ if flags.contains('r') => HoleContext::RAW,
        (Encoding::Json, "value") => HoleContext::JsonValue,
        (Encoding::Json, "string") => HoleContext::Inside(Escape::JsonTile),
        (Encoding::Sql, "value") => HoleContext::SqlValue,
        (Encoding::Sql, "string") => HoleContext::Inside(Escape::Apostrophes),
        (Encoding::Json | Encoding::Sql, _) => {
            let error = Diagnostic::new(format!(
                "{} does not say where the value stands, so it cannot be escaped",
                quoted(spec)
            ));
            return Err(
                error.help("after the encoding, write `|value` for a whole value, or `|string` for the inside of one")
            );
        }
        (Encoding::Csv, _) => HoleContext::Inside(Escape::CsvField),
        (Encoding::Xml, _) => HoleContext::Inside(Escape::Xml),
        _ => HoleContext::RAW,
    };
    let declared = (!declared.is_empty()).then(|| Type::parse(declared)).transpose()?;
    if declared == Some(Type::Bool) {
        value = b.unless_none(&[value], b.branch(truth(value), b.constant(true), b.constant(false)));
    }
    let (value, format) = b.with_places(value, HoleFormat::parse(format, b.type_of(value))?)?;
    let as_str = (declared == Some(Type::Str)).then_some(Notation::Content);
    Ok(b.render(vec![WriteOp::Hole(value, position.encoder(b.type_of(value), format, as_str))]))
}

nodes! {
    #![family("Formatting")]
    #![topic(Text, 6)]

    /// The format with each field, `{}` or `{:format}`, replaced by the next value.
    /// See [Interpolation](language.md#interpolation-and-printf).
    #[example(r#"printf("{:04x} {:.2}", cycle + 254, cycle / 8.0)"#)]
    #[rules(SHOWS)]
    fn printf(const format: String, values: Many<View>) using b -> String { printf(b, &format, &values)? }

    /// The texts of the values, joined with nothing between. An f64 has no exponent and no `.0`, and bytes are read as
    /// UTF-8, which they must be.
    #[example(r#"str_concat("n", cycle, "/", 2.0)"#)]
    #[rules(SHOWS)]
    fn str_concat(values: Many<View>) using b -> String { joined(b, &values) }

    /// One value, written as a tile's hole would write it. See [`tile_encode`](tiles.md#tile_encode).
    #[example(r#"tile_encode("a,{cycle}", "csv")"#)]
    fn tile_encode(value: View, const spec: String) using b -> String { tile_encode(b, value, &spec)? }
}
