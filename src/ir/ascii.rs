//! A constant text that excerpts are cut from.

use crate::text::Escape;
use parking_lot::Mutex;
use std::sync::Arc;

/// It is ASCII without NUL, so it may be cut at any byte. It may be large, so it is shared, and scanned once for each question.
pub(crate) struct AsciiText {
    text: Arc<String>,
    is_kept: Mutex<foldhash::HashMap<Escape, bool>>,
}

impl AsciiText {
    /// The most bytes that native code loads from the start of an excerpt.
    pub const LOAD_BYTES: usize = 256;

    pub fn new(text: Arc<String>) -> Option<Arc<AsciiText>> {
        let bits = text.bytes().fold(0, |bits, byte| bits | byte | byte.wrapping_sub(1));
        bits.is_ascii().then(|| Arc::new(AsciiText { text, is_kept: Mutex::default() }))
    }

    pub fn is_kept_by(&self, escape: Escape) -> bool {
        *self.is_kept.lock().entry(escape).or_insert_with(|| escape.keeps(&self.text))
    }

    /// Whether it is too large to stay in a core's cache.
    pub fn is_large(&self) -> bool {
        self.text.len() > 1 << 20
    }

    /// Whether its memory goes on for `LOAD_BYTES` after its end.
    #[cfg(feature = "jit")]
    pub fn is_padded(&self) -> bool {
        self.text.capacity() - self.text.len() >= AsciiText::LOAD_BYTES
    }
}

impl std::ops::Deref for AsciiText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Debug for AsciiText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a text of {} bytes", self.len())
    }
}
