//! Copying many short texts of varying length.

pub(crate) const OVERCOPIED_BYTES: usize = 48;

/// Appends the first `len` bytes of `from`. A short text is copied with what follows it, since a copy of a fixed size
/// has no branch on the length, which no processor could predict.
#[inline(always)]
pub(crate) fn append_prefix(out: &mut Vec<u8>, from: &[u8], len: usize) {
    match from.first_chunk::<OVERCOPIED_BYTES>() {
        Some(ahead) if len <= OVERCOPIED_BYTES => {
            out.extend_from_slice(ahead);
            out.truncate(out.len() - OVERCOPIED_BYTES + len);
        }
        _ => out.extend_from_slice(&from[..len]),
    }
}
