//! Short constant texts, which are appended without a call of `memcpy`.

pub(crate) struct Short {
    padded: [u8; Short::MOST],
    len: usize,
}

impl Short {
    pub const MOST: usize = 32;

    /// `text` has at most `MOST` bytes.
    pub fn new(text: &str) -> Short {
        let mut padded = [0; Short::MOST];
        padded[..text.len()].copy_from_slice(text.as_bytes());
        Short { padded, len: text.len() }
    }

    #[inline]
    pub fn append_to(&self, out: &mut String) {
        // SAFETY: there is room for all of the padding, and the bytes that are kept are those of a `str`.
        unsafe {
            let bytes = out.as_mut_vec();
            bytes.reserve(Short::MOST);
            bytes.as_mut_ptr().add(bytes.len()).cast::<[u8; Short::MOST]>().write(self.padded);
            bytes.set_len(bytes.len() + self.len);
        }
    }
}
