//! JSON.

use super::text::xxh3;
use crate::diagnostics::Diagnostic;
use crate::ir::Intrinsic;
use crate::library::node::Setup;
use crate::library::prelude::*;
use crate::text::{Escape, write_plain, write_shown};
use crate::value::Members;
use std::sync::Arc;

/// One object of the members of all `parts`. A later member replaces an earlier one in its place.
fn merged<'a>(parts: impl Iterator<Item = &'a Json> + Clone) -> Result<Json> {
    let size = |part: &Json| if let Json::Object(object) = part { object.len() } else { 0 };
    let (count, largest) = parts.clone().fold((0, 0), |(count, largest), part| (count + 1, size(part).max(largest)));
    let mut members = Members::with_capacity_and_hasher(largest.max(count), Default::default());
    for part in parts {
        let Json::Object(object) = part else {
            bail!("{} has no members to take", described(part);
                help "give it a key, as in `json_with(\"name\", value)`");
        };
        for (key, member) in object.iter() {
            members.insert(key.clone(), member.clone());
        }
    }
    Json::object(members)
}

/// A value as a message names it. An array or object may be huge, so it is not shown.
fn described(json: &Json) -> String {
    match json {
        Json::Array(_) => "a JSON array".to_owned(),
        Json::Object(_) => "a JSON object".to_owned(),
        _ => format!("the JSON value {}", quoted(&View::Json(json).shown())),
    }
}

fn one_member(key: Arc<str>, value: View<'_>) -> Result<Json> {
    Json::object(Members::from_iter([(key, Json::of(value)?)]))
}

fn repeated_key(key: &str) -> Diagnostic {
    Diagnostic::new(format!("the key {} is given twice, so one value would be dropped", quoted(key)))
        .help("give each value a key of its own")
}

/// `json_object`, as the merger of objects, one for each key and its value.
fn object(b: &Build<'_>, setup: &mut Setup, parts: &[Wire]) -> Result<Wire> {
    let json_with = crate::library::registry::find("json_with").expect("it is declared here");
    let (mut objects, mut keys) = (Vec::new(), Vec::new());
    let mut known = foldhash::HashSet::default();
    let mut parts = parts.iter().copied().enumerate();
    while let Some((place, part)) = parts.next() {
        let ty = b.type_of(part);
        if ty == Type::Json {
            objects.push(part);
            continue;
        }
        let Some((_, value)) = parts.next().filter(|_| ty == Type::Str) else {
            let problem =
                if ty == Type::Str { "a key without a value".to_owned() } else { format!("a {ty} without a key") };
            bail!("argument {} is {problem}", place + 1;
                help "write keys and values in turn, as in `json_object(\"id\", 1, \"name\", \"x\")`");
        };
        keys.push(part);
        objects.push(match b.known(part).filter(|key| !key.view().is_none()) {
            Some(key) if !known.insert(key.clone()) => return Err(repeated_key(&key.to_string())),
            Some(key) => (json_with.build)(b, setup, &[key], &[value])?[0],
            None => {
                let value =
                    b.call(func!(Flags::SEES_NONE, (value: View) -> Result<Json> { Json::of(value) }), &[value]);
                let with =
                    func!(Flags::COSTLY, (key: &str, value: View) -> Result<Json> { one_member(key.into(), value) });
                b.call(with, &[part, value])
            }
        });
    }
    let merge = setup.prepared("json_object", &[], |_, _| {
        let merge = func!(Flags::COSTLY, (parts: Many<&Json>) -> Result<Json> { merged(parts) });
        Ok(merge.intrinsic(Some(Intrinsic::JsonObject)))
    })?;
    let object = b.call(merge, &objects);
    if keys.len() <= known.len().max(1) {
        return Ok(object);
    }
    let check = func!((keys: Many<&str>) -> Result<bool> {
        let mut seen = foldhash::HashSet::default();
        keys.into_iter().find(|&key| !seen.insert(key)).map_or(Ok(true), |key| Err(repeated_key(key)))
    });
    Ok(b.after(b.call(check, &keys), object))
}

fn member<'a>(json: &'a Json, key: &str) -> Option<&'a Json> {
    if let Json::Object(members) = json { members.get(key) } else { None }
}

fn write_pretty(out: &mut String, json: &Json, depth: usize) -> Result<()> {
    match json {
        Json::Array(items) if !items.is_empty() => {
            write_indented(out, ['[', ']'], items.iter().map(|item| (None, item)), depth)
        }
        Json::Object(members) if !members.is_empty() => {
            write_indented(out, ['{', '}'], members.iter().map(|(key, member)| (Some(&**key), member)), depth)
        }
        _ => {
            json.write(out);
            Ok(())
        }
    }
}

fn write_indented<'a>(
    out: &mut String,
    [open, close]: [char; 2],
    entries: impl Iterator<Item = (Option<&'a str>, &'a Json)>,
    depth: usize,
) -> Result<()> {
    let start_line = |out: &mut String, depth| {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", depth));
    };
    for (index, (key, entry)) in entries.enumerate() {
        out.push(if index == 0 { open } else { ',' });
        start_line(out, depth + 1);
        if let Some(key) = key {
            out.push('"');
            Escape::Json.write(out, key);
            out.push_str("\": ");
        }
        write_pretty(out, entry, depth + 1)?;
        checked_len(out.len() as u64, 1)?;
    }
    start_line(out, depth);
    out.push(close);
    Ok(())
}

/// Writes each string, number and bool, followed by LF.
fn write_leaves(out: &mut String, json: &Json) {
    match json {
        Json::Null => {}
        Json::Array(items) => items.iter().for_each(|item| write_leaves(out, item)),
        Json::Object(members) => members.values().for_each(|member| write_leaves(out, member)),
        Json::Str(text) => out.extend([text, "\n"]),
        _ => {
            json.write(out);
            out.push('\n');
        }
    }
}

/// The one entry of a container, or an error that shows `whole`.
fn only<T>(whole: View<'_>, mut entries: impl ExactSizeIterator<Item = T>) -> Result<T> {
    match (entries.len(), entries.next()) {
        (1, Some(entry)) => Ok(entry),
        (count, _) => bail!("it needs exactly one value, but finds {count} in {}", quoted(&whole.shown())),
    }
}

fn write_only_value(out: &mut String, value: View<'_>) -> Result<()> {
    match value {
        View::Json(mut json) => {
            if let Json::Array(items) = json {
                json = only(value, items.iter())?;
            }
            if let Json::Object(members) = json {
                json = only(value, members.values())?;
            }
            match json {
                Json::Str(text) => out.push_str(text),
                Json::F64(x) => write_shown(out, *x),
                Json::Bool(_) | Json::U64(_) | Json::I64(_) | Json::Decimal(..) => json.write(out),
                _ => bail!("the value in {} is no string, number or bool", quoted(&value.shown())),
            }
        }
        View::VecF32(items) => write_shown(out, f64::from(*only(value, items.iter())?)),
        View::VecF64(items) => write_shown(out, *only(value, items.iter())?),
        View::VecI32(items) => View::I64(i64::from(*only(value, items.iter())?)).write_shown(out),
        View::VecI64(items) => View::I64(*only(value, items.iter())?).write_shown(out),
        _ => value.write_shown(out),
    }
    Ok(())
}

fn body_rows(body: &Json) -> &[Json] {
    match (body, member(body, "rows")) {
        (Json::Array(rows), _) | (_, Some(Json::Array(rows))) => rows,
        _ => std::slice::from_ref(body),
    }
}

fn as_i32(json: &Json) -> Option<i32> {
    let whole = |x: f64| Some(x as i32).filter(|&n| f64::from(n) == x);
    match *json {
        Json::U64(n) => n.try_into().ok(),
        Json::I64(n) => n.try_into().ok(),
        Json::F64(x) => whole(x),
        Json::Decimal(units, scale) => whole(crate::value::decimal_as_float(units, scale)),
        Json::Str(ref text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn write_column(out: &mut Vec<i32>, body: &Json, key: &str) -> Result<()> {
    for (number, row) in body_rows(body).iter().enumerate() {
        let cell = member(row, key);
        out.push(cell.and_then(as_i32).ok_or_else(|| {
            let found = cell.map_or("nothing".to_owned(), described);
            Diagnostic::new(format!("row {number} has {found} under {}, which is no i32", quoted(key)))
                .help("read a single row with `json_at` and `json_field`, which give `null` for what is missing")
        })?);
    }
    Ok(())
}

/// The items of a list in text. A comma in brackets or in double quotes is no separator.
fn list_items(text: &str) -> Result<impl Iterator<Item = &str> + Clone> {
    let Some(inside) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        let error = Diagnostic::new(format!("{} is no list in `[` and `]`", quoted(text)));
        return Err(error.help("put the items in brackets, as in \"[1, 2]\" or \"[{items}]\""));
    };
    let mut rest = Some(inside).filter(|inside| !inside.trim().is_empty());
    Ok(std::iter::from_fn(move || {
        let text = rest?;
        let end = item_len(text.as_bytes());
        rest = text.get(end + 1..);
        Some(text[..end].trim())
    }))
}

fn item_len(bytes: &[u8]) -> usize {
    let (mut depth, mut in_string, mut is_escaped, mut previous) = (0usize, false, false, b',');
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            _ if in_string => (in_string, is_escaped) = (byte != b'"', byte == b'\\'),
            // The `"` of `5" disk` opens nothing.
            b'"' => in_string = b",:[{".contains(&previous),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => return at,
            _ => {}
        }
        previous = if byte.is_ascii_whitespace() { previous } else { byte };
    }
    bytes.len()
}

fn write_normalized(out: &mut String, list: &str) -> Result<()> {
    let number = |item: &str| {
        item.parse::<f64>().ok().filter(|x| x.is_finite()).ok_or_else(|| {
            Diagnostic::new(format!("the item {} is no finite number", quoted(item)))
                .help("pass a list like \"[3, 4]\"")
        })
    };
    let numbers = list_items(list)?.map(number).collect::<Result<Vec<_>>>()?;
    let length = numbers.iter().map(|v| v * v).sum::<f64>().sqrt();
    if !numbers.is_empty() && !length.is_normal() {
        bail!("the length of {} comes to {length}, so it has no direction", quoted(list);
            help "pass a vector whose largest item lies between 1e-150 and 1e150 in size");
    }
    write_number_list(out, numbers.iter().map(|v| v / length))
}

fn write_number_list(out: &mut String, numbers: impl Iterator<Item = f64>) -> Result<()> {
    out.push('[');
    for (index, number) in numbers.enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_plain(out, number);
        checked_len(out.len() as u64, 1)?;
    }
    out.push(']');
    Ok(())
}

nodes! {
    #![family("JSON")]
    #![topic(Lists, 2)]

    /// Any value as JSON. A string is not parsed, and None gives `null`.
    #[example("to_json(bytes_from_hash(cycle, 4))")]
    #[rules(SHOWS)]
    #[flags(COSTLY, SEES_NONE)]
    #[intrinsic(Intrinsic::JsonOf)]
    fn to_json(value: View) -> Result<Json> { Json::of(value) }

    /// The object with one member, named `key`, which holds the value as JSON. None gives a `null` member.
    #[example(r#"json_with("id", cycle)"#)]
    #[rules(SHOWS)]
    #[flags(COSTLY, SEES_NONE)]
    #[intrinsic(Intrinsic::JsonMember(key.clone()))]
    fn json_with(const key: String, value: View) -> Result<Json>
    where { let key: Arc<str> = key.into(); }
    { one_member(key.clone(), value) }

    /// The object of keys and values in turn, each value as JSON. In place of such a pair may stand a JSON object,
    /// which gives all its members. A key may come again only in that way, and keeps its first place and its last
    /// value.
    #[example(r#"json_object("id", cycle, "tag", "t{cycle}")"#)]
    #[rules(SHOWS)]
    fn json_object(parts: Many<View>) using b -> &Json where setup {} { object(b, setup, &parts)? }

    /// The array of the items, each as JSON.
    #[example(r#"json_array(cycle, 0.5, "x")"#)]
    #[rules(SHOWS)]
    #[flags(COSTLY)]
    #[intrinsic(Intrinsic::JsonArray)]
    fn json_array(items: Many<View>) -> Result<Json> {
        // Measured first, since each item is copied.
        checked_len(items.clone().map(|item| item.size() as u64).sum(), 1)?;
        Json::array(items.map(Json::of).collect::<Result<_>>()?)
    }

    /// Two objects merged: `a`, with each top-level member of `b` set. It fails unless both are objects.
    #[example(r#"json_merge(json_with("id", cycle), json_with("live", true))"#)]
    #[flags(COSTLY)]
    fn json_merge(a: &Json, b: &Json) -> Result<Json> { merged([a, b].into_iter()) }

    /// The member named `key`, which is no path or index. It is `null` if there is none, or `json` is no object.
    #[example(r#"json_field(json_with("id", cycle), "id")"#)]
    fn json_field(json: &Json, const key: String) -> &Json { member(json, &key).unwrap_or(&Json::Null) }

    /// Item number `index`, from 0, shared rather than copied. It is `null` if there is none, or `json` is no array.
    #[example("json_at(json_array(10, 20), cycle)")]
    fn json_at(json: &Json, index: u64) -> Json {
        let Json::Array(items) = json else { return Json::Null };
        usize::try_from(index).ok().and_then(|index| items.get(index)).cloned().unwrap_or_default()
    }

    /// As `json_field`, for a key that need not be a constant.
    #[example(r#"json_get(json_with("k1", 7), "k{cycle}")"#)]
    fn json_get(json: &Json, key: &str) -> Json { member(json, key).cloned().unwrap_or_default() }

    /// The number of items of an array or members of an object. `null` has none, and any other value fails.
    #[example("json_len(json_array(cycle, 0.5))")]
    fn json_len(json: &Json) -> Result<u64> {
        match json {
            Json::Array(items) => Ok(items.len() as u64),
            Json::Object(members) => Ok(members.len() as u64),
            Json::Null => Ok(0),
            _ => Err(Diagnostic::new(format!("{} is no array or object", described(json)))
                .help("for the length of a string, write `str_len(json_text(…))`")),
        }
    }

    /// The parsed text. It fails if that is not valid JSON, or is nested 128 or more deep.
    #[example(r#"str_to_json("[{cycle}, 2.50]")"#)]
    #[flags(COSTLY)]
    fn str_to_json(text: &str) -> Result<Json> { Json::parse(text) }

    /// The compact text.
    #[example(r#"json_to_str(json_array(cycle, "x"))"#)]
    #[flags(COSTLY)]
    #[intrinsic(Intrinsic::JsonText)]
    fn json_to_str(json: &Json) into out -> String { json.write(out) }

    /// The text with one item on each line, indented by two spaces. Empty containers are `[]` and `{}`.
    #[example(r#"json_to_str_pretty(json_with("id", cycle))"#)]
    #[flags(COSTLY)]
    fn json_to_str_pretty(json: &Json) into out -> Result<String> { write_pretty(out, json, 0) }

    /// The strings (unquoted), numbers and bools of a JSON value, in order and joined by LF. Keys and nulls are left
    /// out. Any other value gives its text, so None gives the empty string.
    #[example(r#"json_text(json_with("name", "n{cycle}"))"#)]
    #[flags(COSTLY, SEES_NONE)]
    fn json_text(value: View) into out -> String {
        let View::Json(json) = value else { return value.write_shown(out) };
        write_leaves(out, json);
        out.pop();
    }

    /// What stands between the quotes of the JSON string for `text`. Only `"`, `\` and characters below U+0020 change.
    #[example(r#"escape_json("say \"{cycle}\"\n")"#)]
    fn escape_json(text: &str) into out -> String { Escape::Json.write(out, text) }

    /// The text of the one scalar in `value`. It fails unless there is just one. A JSON string, number or bool may
    /// stand in an array, in an object, or in an object in an array. An element of a `vec_f32` is widened to f64 first.
    #[example(r#"exactly_one_value(json_array(json_with("total", cycle)))"#)]
    fn exactly_one_value(value: View) into out -> Result<String> { write_only_value(out, value) }

    /// The member `key` of each row. The rows are the elements of the array `json`, or of the array in its member `rows`;
    /// any other object is one row. It fails unless each row has an i32 there, as a number or in a string.
    #[example(r#"body_column_i32(json_array(json_with("k", cycle), json_with("k", "-7")), "k")"#)]
    #[flags(COSTLY)]
    fn body_column_i32(json: &Json, const key: String) into out -> Result<Vec<i32>> { write_column(out, json, &key) }

    /// The number of items in a list written as text, `[a, b]`. Any other text fails. Commas part the items, but for
    /// those in double quotes or inner brackets.
    ///
    /// Prefer a real [list](nested.md), and [`len`](#len).
    #[example(r#"array_len("[7, 8, {cycle}]")"#)]
    fn array_len(list: &str) -> Result<u64> { Ok(list_items(list)?.count() as u64) }

    /// An item of a list as `array_len` reads it, trimmed but with its quotes: number `index mod count`. It fails
    /// without items.
    ///
    /// Prefer a real [list](nested.md), and `list[index]`.
    #[example(r#"array_at("[10, 20, 30]", cycle)"#)]
    fn array_at(list: &str, index: u64) -> Result<&str> {
        let mut items = list_items(list)?;
        let index = index.checked_rem(items.clone().count() as u64);
        index.and_then(|index| items.nth(index as usize))
            .ok_or_else(|| Diagnostic::new("the list is empty").help("test `array_len(…) > 0` first"))
    }

    /// A list of `len` numbers between `lo` and `hi`, as the text `[v1,v2,…]`. It is deterministic, despite its name.
    /// Each number is `lo + (hi − lo) × unit_interval(h)`, written with no exponent and no `.0`, where `h` is
    /// `xxh3(key)`, `xxh3(xxh3(key))` and so on.
    ///
    /// Prefer [`normal_vector`](#normal_vector) or [`hash_vec`](#hash_vec), which give a vector rather than text.
    #[example("random_vector(cycle, 2, -1, 1)")]
    #[flags(COSTLY)]
    fn random_vector(key: u64, len: u64, const lo: f64 = 0.0, const hi: f64 = 1.0) into out -> Result<String> {
        let hashes = std::iter::successors(Some(xxh3(key)), |&h| Some(xxh3(h))).take(checked_len(len, 2)?);
        write_number_list(out, hashes.map(|h| lo + (hi - lo) * (h as f64 / u64::MAX as f64)))
    }

    /// A list as `array_len` reads it, scaled to length 1. Each number is divided by the Euclidean length, and written
    /// with no exponent and no `.0`. It fails for an item that is no number, and if all are 0.
    ///
    /// Prefer [`vec_norm`](#vec_norm), which works on a vector rather than text.
    #[example(r#"normalize_vector("[{cycle}, 4]")"#)]
    #[flags(COSTLY)]
    fn normalize_vector(list: &str) into out -> Result<String> { write_normalized(out, list) }
}
