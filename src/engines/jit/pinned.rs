//! The closures and tables whose addresses are compiled into native code.

use super::runtime::PinnedClosure;
use crate::ir::AsciiText;
use foldhash::HashMap;

/// Each is on the heap and never moves. A table's key is the address of its source, which many steps may share.
#[derive(Default)]
pub(crate) struct Pinned {
    #[allow(clippy::vec_box)]
    pub callees: Vec<Box<PinnedClosure>>,
    pub lookups: HashMap<usize, Box<[u64]>>,
    pub picks: HashMap<usize, PickTable>,
}

impl Pinned {
    /// The address of a text of the plan, from anywhere in which `LOAD_BYTES` may be loaded, and its length.
    pub fn text(&mut self, text: &AsciiText) -> (*const u64, usize) {
        if text.is_padded() {
            return (text.as_ptr().cast(), text.len());
        }
        let padded = || words(&[text.as_bytes(), &[0; AsciiText::LOAD_BYTES]].concat());
        (self.lookups.entry(text.as_ptr().addr()).or_insert_with(padded).as_ptr(), text.len())
    }
}

/// The texts of a `Pick`, each padded to `stride` bytes and with its length in the last.
pub(crate) struct PickTable {
    pub words: Box<[u64]>,
    pub longest: usize,
    /// Whether all are that long. The ones that fill the table up then count as zeros of that length.
    pub is_even: bool,
    pub stride: usize,
    /// Keeps any index within the table, which is filled up to a power of two with empty texts.
    pub mask: usize,
}

impl PickTable {
    pub fn new(texts: &[String]) -> PickTable {
        let longest = texts.iter().map(String::len).max().unwrap_or(0);
        let stride = (longest + 1).next_power_of_two().max(8);
        let entries = texts.len().next_power_of_two();
        let mut bytes = vec![0; stride * entries];
        for (entry, text) in bytes.chunks_mut(stride).zip(texts) {
            entry[..text.len()].copy_from_slice(text.as_bytes());
            entry[stride - 1] = text.len() as u8;
        }
        PickTable {
            words: words(&bytes),
            longest,
            is_even: texts.iter().all(|text| text.len() == longest),
            stride,
            mask: entries - 1,
        }
    }
}

fn words(bytes: &[u8]) -> Box<[u64]> {
    bytes.chunks(8).map(|word| u64::from_ne_bytes(padded(word))).collect()
}

/// The first bytes of a text, with zeros after them.
pub(super) fn padded<const N: usize>(text: &[u8]) -> [u8; N] {
    std::array::from_fn(|index| text.get(index).copied().unwrap_or(0))
}
