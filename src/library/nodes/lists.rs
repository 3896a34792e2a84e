//! Lists, records and maps. They are built and read by forms of the language, which `library/nested/` serves.

use crate::library::prelude::*;

fn count(value: View<'_>) -> Result<usize> {
    Ok(match value {
        View::Str(text) => text.chars().count(),
        View::Bytes(bytes) => bytes.len(),
        View::Json(Json::Array(items)) => items.len(),
        View::Json(Json::Object(members)) => members.len(),
        View::VecF32(items) => items.len(),
        View::VecF64(items) => items.len(),
        View::VecI32(items) => items.len(),
        View::VecI64(items) => items.len(),
        View::Partitions(items) => items.len(),
        _ => bail!("the JSON value {} is no array or object", quoted(&value.shown());
            help "for the length of a string, write `len(json_text(…))`"),
    })
}

nodes! {
    #![family("Lists", yields_to_modules)]
    #![topic(Lists, 1)]

    /// How many items a list, vector or JSON array has, how many entries a map or JSON object, how many characters a
    /// text, or how many bytes. See [Lists, records and maps](nested.md).
    #[example("len([cycle, 7, 9])")]
    #[rules(MEASURES)]
    fn len(value: View) using b -> u64 {
        let ty = b.type_of(value);
        if ty.is_scalar() || ty == Type::Partition {
            bail!("a value of type {ty} has no length"; help "for that of its text, write `len(x as str)`");
        }
        b.call(func!((value: View) -> Result<u64> { Ok(count(value)? as u64) }), &[value])
    }
}
