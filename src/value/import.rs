//! Converting a host's `serde_json::Value`, however deep it is.

use super::json::{Json, Members, check_depth, check_weight};
use crate::diagnostics::{Diagnostic, Result};
use serde_json::Value as Serde;

impl TryFrom<Serde> for Json {
    type Error = Diagnostic;

    fn try_from(mut value: Serde) -> Result<Json> {
        let json = take(&mut value, None, 0).inspect_err(|_| dismantle(value))?;
        check_weight(json.weight()).map(|()| json)
    }
}

/// Converts a value, freeing each part while it is still in the cache.
/// `sibling` is the previous item of the array, whose keys are reused.
fn take(value: &mut Serde, sibling: Option<&Json>, depth: u32) -> Result<Json> {
    let json = match value {
        Serde::Null => return Ok(Json::Null),
        Serde::Bool(b) => return Ok(Json::Bool(*b)),
        Serde::Number(n) => return Ok(Json::number(n)),
        Serde::String(text) => return Ok(Json::text(std::mem::take(text))),
        Serde::Array(items) => {
            check_depth(depth + 1)?;
            let mut taken = Vec::with_capacity(items.len());
            for item in items {
                let item = match item {
                    Serde::Number(n) => Json::number(n),
                    _ => take(item, taken.last(), depth + 1)?,
                };
                taken.push(item);
            }
            Json::array(taken)?
        }
        Serde::Object(members) => {
            check_depth(depth + 1)?;
            let mut known = if let Some(Json::Object(like)) = sibling { like.iter() } else { Default::default() };
            let mut taken = Members::with_capacity_and_hasher(members.len(), Default::default());
            for (key, member) in members {
                let like = known.next().filter(|(known, _)| ***known == **key);
                let key = like.map_or_else(|| key.as_str().into(), |(known, _)| known.clone());
                taken.insert(key, take(member, like.map(|(_, like)| like), depth + 1)?);
            }
            Json::object(taken)?
        }
    };
    *value = Serde::Null;
    Ok(json)
}

/// Drops a value without the recursion of its own `Drop`.
fn dismantle(value: Serde) {
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match value {
            Serde::Array(items) => pending.extend(items),
            Serde::Object(members) => pending.extend(members.into_values()),
            _ => {}
        }
    }
}
