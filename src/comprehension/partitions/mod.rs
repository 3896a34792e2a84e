//! Cutting a frame of ordinals into partitions.

mod count;
mod recipes;
mod spec;

use super::random::{GOLDEN_GAMMA, splitmix64};
use crate::diagnostics::{Result, bail, quoted};
use crate::value::Partition;
use count::checked_count;
use spec::{Amount, Arrangement, Cut, Entry, Spec, rounded};

/// The `extent` ordinals from `origin`, all of which fit a u64.
#[derive(Clone, Copy)]
pub(crate) struct PartitionFrame {
    pub origin: u64,
    pub extent: u64,
}

impl PartitionFrame {
    /// The only partition of the whole frame.
    pub fn whole(self) -> Partition {
        self.partition(0, 1, [0, self.extent])
    }

    /// Fills an empty list with the partitions that a spec describes.
    pub fn cut(self, text: &str, out: &mut Vec<Partition>) -> Result<()> {
        self.cut_unlabelled(text, out).map_err(|error| error.within(format_args!("the spec {}", quoted(text))))
    }

    fn cut_unlabelled(self, text: &str, out: &mut Vec<Partition>) -> Result<()> {
        let spec = Spec::parse(text)?;
        let [start, end] = spec.window.map_or([0, self.extent], |ends| ends.map(|end| end.offset(self.extent)));
        let Some(domain) = end.checked_sub(start) else { bail!("the window {start}..{end} is reversed") };
        let parts = match &spec.cut {
            Cut::Range(ends) => match ends.map(|end| end.offset(domain)) {
                [from, to] if from < to => vec![[from, to]],
                [from, to] => bail!("the range {from}..{to} is empty or reversed"),
            },
            Cut::List(entries) => lay_out(entries, domain)?,
        };
        let partition =
            |(idx, part): (u64, &[u64; 2])| self.partition(idx, parts.len() as u64, part.map(|at| start + at));
        out.extend((0..).zip(&parts).map(partition));
        match spec.arrangement {
            Arrangement::Unchanged => {}
            Arrangement::SmallestFirst => out.sort_by_key(Partition::size),
            Arrangement::LargestFirst => out.sort_by_key(|partition| std::cmp::Reverse(partition.size())),
            Arrangement::Random => {
                let seed = spec.seed();
                for (draw, last) in (0u64..).zip((1..out.len()).rev()) {
                    let random = splitmix64(seed.wrapping_add(draw.wrapping_mul(GOLDEN_GAMMA)));
                    out.swap(last, (random % (last as u64 + 1)) as usize);
                }
            }
        }
        Ok(())
    }

    fn partition(self, idx: u64, count: u64, offsets: [u64; 2]) -> Partition {
        let PartitionFrame { origin, extent } = self;
        let percent = |offset| if extent == 0 { 0.0 } else { offset as f64 * 100.0 / extent as f64 };
        let [start, end] = offsets.map(|offset| origin + offset);
        let [start_pct, end_pct] = offsets.map(percent);
        Partition { idx, count, start, end, start_pct, end_pct, origin, extent }
    }

    /// The same share of this frame as a partition has of its own.
    pub fn adopt(self, partition: &Partition) -> Result<Partition> {
        let PartitionFrame { origin, extent } = self;
        let [start, end] = match extent == partition.extent || extent == 0 {
            true => [partition.start, partition.end].map(|ordinal| ordinal - partition.origin),
            false => [partition.start_pct, partition.end_pct].map(|percent| Amount::Percent(percent).offset(extent)),
        };
        let Some(end) = origin.checked_add(end.max(start)) else {
            bail!("the offset {end} from {origin} does not fit a u64")
        };
        Ok(Partition { start: origin + start, end, origin, extent, ..*partition })
    }
}

/// Fills an empty list with `count` even parts of a partition.
pub(crate) fn subdivide(whole: &Partition, count: u64, out: &mut Vec<Partition>) -> Result<()> {
    let percent = |offset| whole.start_pct + offset as f64 / whole.size() as f64 * (whole.end_pct - whole.start_pct);
    out.extend((0..).zip(even_parts(whole.size(), count)?).map(|(idx, offsets)| {
        let [start, end] = offsets.map(|offset| whole.start + offset);
        let [start_pct, end_pct] = offsets.map(percent);
        Partition { idx, count, start, end, start_pct, end_pct, ..*whole }
    }));
    Ok(())
}

fn even_parts(size: u64, count: u64) -> Result<impl Iterator<Item = [u64; 2]>> {
    if count == 0 || count > size {
        bail!("{size} ordinals cannot be cut into {count} parts");
    }
    checked_count(count)?;
    let start =
        move |part: u64| ((u128::from(part) * u128::from(size) + u128::from(count / 2)) / u128::from(count)) as u64;
    Ok((0..count).map(move |part| [start(part), start(part + 1)]))
}

/// The offsets of the partitions of a list.
fn lay_out(entries: &[Entry], domain: u64) -> Result<Vec<[u64; 2]>> {
    let amounts = entries.iter().filter_map(|entry| match entry {
        Entry::Part(amount) | Entry::Gap(amount) => Some(amount.size(domain)),
        _ => None,
    });
    let (claimed, available) = (amounts.sum::<f64>(), domain as f64);
    if claimed > available + 1e-6 * available.max(1.0) {
        bail!("its amounts add up to {claimed} ordinals, but there are only {domain}");
    }
    let (mut parts, mut position) = (Vec::new(), 0.0);
    let mut take = |size: f64| {
        let start = rounded(position, domain);
        position += size;
        [start, rounded(position, domain)]
    };
    for entry in entries {
        let [start, _] = take(0.0);
        let remaining = domain - start;
        match entry {
            Entry::Part(amount) => parts.push(take(amount.size(domain))),
            Entry::Gap(amount) => _ = take(amount.size(domain)),
            Entry::Rest => parts.push(take((available - claimed).max(0.0))),
            Entry::Fill(amount) => {
                let (size, mut end) = (amount.size(domain), start);
                if size < 1.0 {
                    bail!("`...` repeats a size of {size}, which is less than one ordinal");
                }
                while end < domain {
                    checked_count(parts.len() as u64 + 1)?;
                    let part = take(size);
                    end = part[1];
                    parts.push(part);
                }
            }
            Entry::Split(count) => parts.extend(even_parts(remaining, *count)?.map(|part| part.map(|at| start + at))),
            Entry::Shaped(percentages) => {
                let (mut sum, mut from) = (0.0, start);
                for percent in percentages {
                    sum += percent;
                    let to = start + Amount::Percent(sum).offset(remaining);
                    if to == from {
                        bail!("its recipe leaves a part of the remaining {remaining} ordinals empty");
                    }
                    parts.push([std::mem::replace(&mut from, to), to]);
                }
            }
        }
    }
    checked_count(parts.len() as u64).map(|_| parts)
}
