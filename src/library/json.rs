//! JSON.

use super::Meaning;
use super::prelude::*;
use super::strings::xxh3;
use crate::text::{Escape, write_plain, write_shown};
use crate::value::Members;
use std::sync::Arc;

/// One object of the members of all `parts` that are objects. A later member replaces an earlier one in its place.
fn merged<'a>(parts: impl Iterator<Item = View<'a>> + Clone) -> Result<Json> {
    let objects =
        parts.filter_map(|part| if let View::Json(Json::Object(object)) = part { Some(object) } else { None });
    let (count, largest) =
        objects.clone().fold((0, 0), |(count, largest), object| (count + 1, object.len().max(largest)));
    let mut members = Members::with_capacity_and_hasher(largest.max(count), Default::default());
    for (key, member) in objects.flat_map(|object| object.iter()) {
        members.insert(key.clone(), member.clone());
    }
    Json::object(members)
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
    match *json {
        Json::U64(n) => Some(n.try_into().unwrap_or(i32::MAX)),
        Json::I64(n) => Some(n.try_into().unwrap_or(i32::MIN)),
        Json::F64(x) => Some(x as i32),
        Json::Decimal(units, scale) => Some(crate::value::decimal_as_float(units, scale) as i32),
        Json::Str(ref text) => text.trim().parse().ok(),
        _ => None,
    }
}

/// The items of a list in text. What is no list has none.
fn list_items(text: &str) -> impl Iterator<Item = &str> {
    let inside = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.filter(|inside| !inside.is_empty()).into_iter().flat_map(|inside| inside.split(',')).map(str::trim)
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
    /// `J(v)`. A string is not parsed, and None gives `null`.
    #[example("to_json(bytes_from_hash(cycle, 4))")]
    #[traits(COSTLY, SEES_NONE)]
    #[means(Meaning::JsonOf)]
    fn to_json(v: View) -> Result<Json> { Json::of(v) }

    /// The object whose one member is `key: J(v)`. None gives a `null` member.
    #[example(r#"json_with("id", cycle)"#)]
    #[traits(COSTLY, SEES_NONE)]
    #[means(Meaning::JsonMember(key.clone()))]
    fn json_with(const key: String, v: View) -> Result<Json>
    where { let key: Arc<str> = key.into(); }
    { Json::object(Members::from_iter([(key.clone(), Json::of(v)?)])) }

    /// The object with the members of all parts that are JSON objects; other parts are ignored. A key keeps its first
    /// place and its last value.
    #[example(r#"json_object(json_with("id", cycle), json_with("tag", "t{cycle}"))"#)]
    #[traits(COSTLY)]
    #[means(Meaning::JsonObject)]
    fn json_object(part: Many<View>) -> Result<Json> { merged(part) }

    /// The array of each `J(v)`.
    #[example(r#"json_array(cycle, 0.5, "x")"#)]
    #[traits(COSTLY)]
    #[means(Meaning::JsonArray)]
    fn json_array(v: Many<View>) -> Result<Json> {
        // Measured first, since each item is copied.
        checked_len(v.clone().map(|item| item.size() as u64).sum(), 1)?;
        Json::array(v.map(Json::of).collect::<Result<_>>()?)
    }

    /// `a` with each top-level member of `b` set, if both are objects. Otherwise it is `a`.
    #[example(r#"json_merge(json_with("id", cycle), json_with("live", true))"#)]
    #[traits(COSTLY)]
    fn json_merge(a: &Json, b: &Json) -> Result<Json> {
        match (a, b) {
            (Json::Object(_), Json::Object(_)) => merged([View::Json(a), View::Json(b)].into_iter()),
            _ => Ok(a.clone()),
        }
    }

    /// The member named `key`, which is no path or index. It is `null` if there is none, or `j` is no object.
    #[example(r#"json_field(json_with("id", cycle), "id")"#)]
    fn json_field(j: &Json, const key: String) -> &Json { member(j, &key).unwrap_or(&Json::Null) }

    /// Item number `i`, from 0, shared rather than copied. It is `null` if there is none, or `j` is no array.
    #[example("json_at(json_array(10, 20), cycle)")]
    fn json_at(j: &Json, i: u64) -> Json {
        let Json::Array(items) = j else { return Json::Null };
        usize::try_from(i).ok().and_then(|i| items.get(i)).cloned().unwrap_or_default()
    }

    /// As `json_field`, for a key that need not be a constant.
    #[example(r#"json_get(json_with("k1", 7), "k{cycle}")"#)]
    fn json_get(j: &Json, key: &str) -> Json { member(j, key).cloned().unwrap_or_default() }

    /// The number of items of an array or members of an object, and 0 for anything else.
    #[example("json_len(json_array(cycle, 0.5))")]
    fn json_len(j: &Json) -> u64 {
        match j {
            Json::Array(items) => items.len() as u64,
            Json::Object(members) => members.len() as u64,
            _ => 0,
        }
    }

    /// The parsed text, or `null` if it is not valid JSON or is nested 128 or more deep.
    #[example(r#"str_to_json("[{cycle}, 2.50]")"#)]
    #[traits(COSTLY)]
    fn str_to_json(s: &str) -> Result<Json> { Json::from_serde(&serde_json::from_str(s).unwrap_or_default()) }

    /// The compact text.
    #[example(r#"json_to_str(json_array(cycle, "x"))"#)]
    #[traits(COSTLY)]
    #[means(Meaning::JsonText)]
    fn json_to_str(j: &Json) into out -> String { j.write(out) }

    /// The text with one item on each line, indented by two spaces. Empty containers are `[]` and `{}`.
    #[example(r#"json_to_str_pretty(json_with("id", cycle))"#)]
    #[traits(COSTLY)]
    fn json_to_str_pretty(j: &Json) into out -> Result<String> { write_pretty(out, j, 0) }

    /// The strings (unquoted), numbers and bools of a JSON value, in order and joined by LF. Keys and nulls are left
    /// out. Any other value gives `shown(v)`, so None gives the empty string.
    #[example(r#"json_text(json_with("name", "n{cycle}"))"#)]
    #[traits(COSTLY, SEES_NONE)]
    fn json_text(v: View) into out -> String {
        let View::Json(json) = v else { return v.write_shown(out) };
        write_leaves(out, json);
        out.pop();
    }

    /// What stands between the quotes of the JSON string for `s`. Only `"`, `\` and characters below U+0020 change.
    #[example(r#"escape_json("say \"{cycle}\"\n")"#)]
    fn escape_json(s: &str) into out -> String { Escape::Json.write(out, s) }

    /// `shown` of the one scalar in `v`, and it fails unless there is just one. A JSON string, number or bool may stand
    /// in an array, in an object, or in an object in an array. An element of a `vec_f32` is widened to f64 first.
    #[example(r#"exactly_one_value(json_array(json_with("total", cycle)))"#)]
    fn exactly_one_value(v: View) into out -> Result<String> { write_only_value(out, v) }

    /// The member `key` of each row. The rows are the elements of the array `j`, or of the array in its member `rows`;
    /// any other object is one row. A number is truncated and saturated, a string counts if it is an i32 once trimmed,
    /// and other rows are left out.
    #[example(r#"body_column_i32(json_array(json_with("k", cycle), json_with("k", "-7")), "k")"#)]
    #[traits(COSTLY)]
    fn body_column_i32(j: View, const key: String) into out -> Vec<i32> {
        let View::Json(body) = j else { return };
        out.extend(body_rows(body).iter().filter_map(|row| as_i32(member(row, &key)?)));
    }

    /// The number of items in a list written as text, `[a, b]`, and 0 for `[]` or any other text. Items are split at
    /// every comma, whatever the quotes or nesting.
    #[example(r#"array_len("[7, 8, {cycle}]")"#)]
    fn array_len(s: &str) -> u64 { list_items(s).count() as u64 }

    /// Item number `i mod count` of a list as `array_len` reads it, trimmed but with its quotes. Without items it is
    /// empty.
    #[example(r#"array_at("[10, 20, 30]", cycle)"#)]
    fn array_at(s: &str, i: u64) -> &str {
        let index = i.checked_rem(list_items(s).count() as u64);
        index.and_then(|index| list_items(s).nth(index as usize)).unwrap_or("")
    }

    /// The text `[v1,v2,…]` of `n` numbers, each `plain(lo + (hi − lo) × U(h))`, where `h` is `X(x)`, `X(X(x))` and so
    /// on. It is deterministic, despite its name.
    #[example("random_vector(cycle, 2, -1, 1)")]
    #[traits(COSTLY)]
    fn random_vector(x: u64, n: u64, const lo: f64 = 0.0, const hi: f64 = 1.0) into out -> Result<String> {
        let hashes = std::iter::successors(Some(xxh3(x)), |&h| Some(xxh3(h))).take(checked_len(n, 2)?);
        write_number_list(out, hashes.map(|h| lo + (hi - lo) * (h as f64 / u64::MAX as f64)))
    }

    /// The numbers of a list as `array_len` reads it, each divided by the Euclidean length and written as `plain`.
    /// Other items are dropped. `s` stays as it is if it is no list, or that length is below 1e-15.
    #[example(r#"normalize_vector("[{cycle}, 4]")"#)]
    #[traits(COSTLY)]
    fn normalize_vector(s: &str) into out -> Result<String> {
        let numbers: Vec<f64> = list_items(s).filter_map(|item| item.parse().ok()).collect();
        let length = numbers.iter().map(|v| v * v).sum::<f64>().sqrt();
        if length < 1e-15 {
            out.push_str(s);
            return Ok(());
        }
        write_number_list(out, numbers.iter().map(|v| v / length))
    }
}
