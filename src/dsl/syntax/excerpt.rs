//! Edited source text, with a map back to the source.

use crate::diagnostics::Span;
use smallvec::SmallVec;
use std::ops::Range;

/// Where each byte of some text came from.
#[derive(Clone)]
pub(super) enum Origin {
    /// Positions in the text with their source offsets. The bytes between two are contiguous in the source.
    Anchored(SmallVec<[(usize, u32); 1]>),
    /// Somewhere in this span.
    Within(Span),
}

impl Origin {
    pub fn file(offset: u32) -> Origin {
        Origin::Anchored([(0, offset)].into())
    }

    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span {
        let anchors = match self {
            Origin::Anchored(anchors) if let [(0, offset)] = anchors[..] => {
                return Span { start: offset + range.start as u32, end: offset + range.end.max(range.start) as u32 };
            }
            Origin::Anchored(anchors) => anchors,
            Origin::Within(span) => return *span,
        };
        let offset = |at: usize| {
            let (place, offset) = anchors[anchors.partition_point(|&(place, _)| place <= at) - 1];
            offset + (at - place) as u32
        };
        let start = offset(range.start);
        Span { start, end: if range.is_empty() { start } else { offset(range.end - 1) + 1 } }
    }
}

pub(super) struct Excerpt {
    pub text: String,
    pub origin: Origin,
}

impl Excerpt {
    /// The bytes `range` of a text, with each of `edits`, which are in order, replaced.
    pub fn edited<'a>(
        text: &str,
        origin: &Origin,
        range: Range<usize>,
        edits: impl IntoIterator<Item = (Range<usize>, &'a str)>,
    ) -> Excerpt {
        let (mut out, mut anchors, mut from) = (String::with_capacity(range.len()), SmallVec::new(), range.start);
        for (replaced, replacement) in edits.into_iter().chain([(range.end..range.end, "")]) {
            anchors.push((out.len(), origin.span(from..from).start));
            if let Origin::Anchored(inner) = origin {
                let within = inner[inner.partition_point(|&(at, _)| at <= from)..]
                    .iter()
                    .take_while(|&&(at, _)| at < replaced.start);
                anchors.extend(within.map(|&(at, offset)| (out.len() + at - from, offset)));
            }
            out.push_str(&text[from..replaced.start]);
            out.push_str(replacement);
            from = replaced.end;
        }
        let origin = if let Origin::Within(_) = origin { origin.clone() } else { Origin::Anchored(anchors) };
        Excerpt { text: out, origin }
    }
}
