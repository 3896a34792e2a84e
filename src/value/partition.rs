//! A partition, and its two written forms.

use crate::text::{write_fixed, write_json_float, write_u64};

/// The ordinals `start..end` of a frame of `extent` ordinals: number `idx` among `count` siblings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Partition {
    pub idx: u64,
    pub count: u64,
    pub start: u64,
    pub end: u64,
    pub start_pct: f64,
    pub end_pct: f64,
    /// The first ordinal of the frame, which is 0 unless that is a cursor's.
    pub origin: u64,
    pub extent: u64,
}

impl Partition {
    pub fn size(&self) -> u64 {
        self.end - self.start
    }

    /// `[50..100)`
    pub(super) fn write_ordinals(&self, out: &mut String) {
        write_fields(out, [("[", self.start), ("..", self.end)]);
        out.push(')');
    }

    pub(super) fn write_shown(&self, out: &mut String) {
        write_fields(out, [("Partition(", self.idx), ("/", self.count)]);
        out.push(' ');
        self.write_ordinals(out);
        for (before, percent) in [(" [", self.start_pct), ("%..", self.end_pct)] {
            out.push_str(before);
            write_fixed(out, percent, 2);
        }
        out.push_str("%))");
    }

    pub(super) fn write_json(&self, out: &mut String) {
        write_fields(out, [("{\"idx\":", self.idx), (",\"count\":", self.count)]);
        write_fields(out, [(",\"start_ord\":", self.start), (",\"end_ord\":", self.end)]);
        for (before, percent) in [(",\"start_pct\":", self.start_pct), (",\"end_pct\":", self.end_pct)] {
            out.push_str(before);
            write_json_float(out, percent);
        }
        write_fields(out, [(",\"base_extent\":", self.extent), (",\"cardinality\":", self.size())]);
        out.push('}');
    }
}

fn write_fields<const N: usize>(out: &mut String, fields: [(&str, u64); N]) {
    for (before, number) in fields {
        out.push_str(before);
        write_u64(out, number);
    }
}
