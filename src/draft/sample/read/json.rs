//! JSON objects one after another, or in one array.

use super::window::Window;
use crate::diagnostics::{Result, bail};
use crate::draft::sample::profile::{Cell, Table};
use crate::sheet::lines::{BYTE_ORDER_MARK, LINE_ENDS};
use serde_json::Value;

pub(super) fn read(mut window: Window, table: &mut Table) -> Result<()> {
    let is_array = next_mark(&mut window)? == Some('[');
    window.advance(usize::from(is_array));
    loop {
        match next_mark(&mut window)? {
            None if !is_array => return Ok(()),
            Some(']') if is_array => break,
            Some('{') => table.add_object(members(object(&mut window)?)),
            None => bail!("the array is still open where the file ends, on line {}", window.line()),
            Some(_) => bail!("line {} has something other than an object for a row", window.line()),
        }
        if is_array {
            match next_mark(&mut window)? {
                Some(',') => window.advance(1),
                Some(']') | None => {}
                Some(_) => bail!("line {} is not valid JSON: expected `,` or `]`", window.line()),
            }
        }
    }
    window.advance(1);
    if next_mark(&mut window)?.is_some() {
        bail!("line {} goes on after the array of rows", window.line());
    }
    Ok(())
}

/// What follows white space, comments and Markdown code fences.
fn next_mark(window: &mut Window) -> Result<Option<char>> {
    loop {
        let mark = window.skip(|c| c.is_whitespace() || c == BYTE_ORDER_MARK)?;
        if !window.rest().starts_with("//") && !window.rest().starts_with("```") {
            return Ok(mark);
        }
        window.skip(|c| !LINE_ENDS.contains(&c))?;
    }
}

fn object(window: &mut Window) -> Result<serde_json::Map<String, Value>> {
    loop {
        let mut values = serde_json::Deserializer::from_str(window.rest()).into_iter();
        match values.next().expect("it starts with a brace") {
            Ok(object) => {
                window.advance(values.byte_offset());
                return Ok(object);
            }
            Err(error) if error.is_eof() && !window.is_last => window.grow()?,
            Err(error) => {
                let cause = error.to_string();
                let cause = cause.split(" at line ").next().unwrap_or_default();
                let line = window.line() + if error.is_eof() { 0 } else { error.line().saturating_sub(1) };
                bail!("line {line} is not valid JSON: {cause}");
            }
        }
    }
}

fn members(object: serde_json::Map<String, Value>) -> Vec<(String, Cell)> {
    object
        .into_iter()
        .map(|(name, value)| (if name.is_empty() { "unnamed".to_owned() } else { name }, cell(value)))
        .collect()
}

fn cell(value: Value) -> Cell {
    match value {
        Value::Null => Cell::None,
        Value::Bool(_) | Value::Number(_) => Cell::Bare(value.to_string()),
        Value::String(text) => Cell::Quoted(text),
        Value::Array(items) => Cell::List(items.into_iter().map(cell).collect()),
        Value::Object(object) => Cell::Object(members(object)),
    }
}
