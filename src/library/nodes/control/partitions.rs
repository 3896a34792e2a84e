//! Partitions, and the calls that a cursor is made of.

use crate::comprehension::{PartitionFrame, subdivide};
use crate::diagnostics::Diagnostic;
use crate::library::prelude::*;
use crate::value::Partition;

impl Build<'_> {
    /// The first ordinal of a partition, and its size. The rest of a formula can then be primitives.
    pub fn start_and_size(&self, partition: Wire) -> [Wire; 2] {
        let start = func!((p: &Partition) -> u64 { p.start });
        let size = func!((p: &Partition) -> u64 { p.size() });
        [self.call(start, &[partition]), self.call(size, &[partition])]
    }

    /// A field of a cursor's slice.
    pub fn slice_field(&self, slice: Wire, name: &str) -> Result<Wire> {
        let integer = |read: fn(&Partition) -> u64| func!((p: &Partition) -> u64 { read(p) });
        let float = |read: fn(&Partition) -> f64| func!((p: &Partition) -> f64 { read(p) });
        let fields = [
            ("idx", integer(|p| p.idx)),
            ("partition_count", integer(|p| p.count)),
            ("start_ordinal", integer(|p| p.start)),
            ("end_ordinal", integer(|p| p.end)),
            ("start_pct", float(|p| p.start_pct)),
            ("end_pct", float(|p| p.end_pct)),
        ];
        let help = format!("its fields are {}", fields.each_ref().map(|(known, _)| *known).join(", "));
        match fields.into_iter().find(|(known, _)| *known == name) {
            Some((_, read)) => Ok(self.call(read, &[slice])),
            None => Err(Diagnostic::new(format!("a cursor's slice has no field {}", quoted(name))).help(help)),
        }
    }

    /// The partitions that a cursor may select from, given its bounds and any spec, partition or list that it is over.
    pub fn cursor_partitions(&self, operands: &[Wire], rescales: bool) -> Wire {
        let list = func!(Flags::SEES_NONE | Flags::COSTLY, (lo: View, hi: View, over: Many<View>) into out -> Result<Vec<Partition>> {
            let (View::U64(lo), View::U64(hi)) = (lo, hi) else { bail!("a bound is None") };
            let frame = PartitionFrame { origin: lo, extent: hi.saturating_sub(lo) };
            let given = match over.last() {
                None => &[frame.whole()],
                Some(View::Str(spec)) => return frame.cut(spec, out),
                Some(View::Partition(partition)) => std::slice::from_ref(partition),
                Some(View::Partitions(list)) => list,
                Some(_) => bail!("what it is over is None"),
            };
            for partition in given {
                out.push(if rescales { frame.adopt(partition)? } else { *partition });
            }
            Ok(())
        });
        self.call(list, operands)
    }

    /// The only partition of a list, or else the one at `choice`. `advice` says how else to come by one.
    pub fn cursor_slice(&self, list: Wire, choice: Option<u64>, advice: fn(usize) -> String) -> Wire {
        let slice = func!((list: &[Partition]) -> Result<Partition> {
            match (list, choice) {
                ([only], _) => Ok(*only),
                (_, Some(index)) => item(list, index),
                (_, None) => {
                    let error = Diagnostic::new(format!("it is over {} partitions, and needs exactly one", list.len()));
                    Err(error.help(advice(list.len())))
                }
            }
        });
        self.call(slice, &[list])
    }
}

/// The first ordinal of a partition, and its size, which fails if it is 0.
fn ordinals(b: &Build<'_>, partition: Wire) -> [Wire; 2] {
    let refuse = func!((_size: u64) -> Result<u64> {
        bail!("the partition is empty, so it has no ordinal to give"; help "test it first, with `cardinality(partition) > 0`")
    });
    let [start, size] = b.start_and_size(partition);
    [start, b.after(b.require(size, refuse, &[size]), size)]
}

fn item(list: &[Partition], index: u64) -> Result<Partition> {
    match usize::try_from(index).ok().and_then(|index| list.get(index)) {
        Some(partition) => Ok(*partition),
        None => bail!("there is no partition {index} among {}, which are numbered from 0", list.len()),
    }
}

nodes! {
    #![family("Partitions")]
    #![topic(Partitions, 1)]

    /// The list of partitions that a spec cuts the ordinals `0..extent` into. A bad spec fails.
    #[example(r#"partitions("10%,*/{cycle + 1}", 1000)"#)]
    #[flags(COSTLY)]
    fn partitions(spec: &str, extent: u64 = 100) into out -> Result<Vec<Partition>> {
        PartitionFrame { origin: 0, extent }.cut(spec, out)
    }

    /// The list of `parts` even parts of `partition`, numbered anew, in the same frame.
    /// It fails unless `parts` is from 1 to the size of `partition`.
    #[example(r#"subdivide(partition_at(partitions("*/2"), 0), cycle + 1)"#)]
    #[flags(COSTLY)]
    fn subdivide(partition: &Partition, parts: u64) into out -> Result<Vec<Partition>> { subdivide(partition, parts, out) }

    /// The length of a list of partitions.
    #[example(r#"partition_count(partitions("30,..."))"#)]
    fn partition_count(partitions: &[Partition]) -> u64 { partitions.len() as u64 }

    /// Item `index` of a list of partitions, from 0. It fails past the end.
    #[example(r#"partition_at(partitions("*/3"), cycle % 3)"#)]
    fn partition_at(partitions: &[Partition], index: u64) -> Result<Partition> { item(partitions, index) }

    /// The first ordinal of `partition`.
    #[example(r#"start_of(partition_at(partitions("*/3"), cycle % 3))"#)]
    fn start_of(partition: &Partition) -> u64 { partition.start }

    /// The ordinal after the last of `partition`.
    #[example(r#"end_of(partition_at(partitions("*/3"), cycle % 3))"#)]
    fn end_of(partition: &Partition) -> u64 { partition.end }

    /// How many ordinals `partition` has.
    #[example(r#"cardinality(partition_at(partitions("*/3"), cycle % 3))"#)]
    fn cardinality(partition: &Partition) -> u64 { partition.size() }

    /// The number of `partition` among its siblings, from 0, as they were before any reordering.
    #[example(r#"idx_of(partition_at(partitions("20,30,* largest_first"), cycle % 3))"#)]
    fn idx_of(partition: &Partition) -> u64 { partition.idx }

    /// How many siblings `partition` has, itself included.
    #[example(r#"count_of(partition_at(partitions("*/3"), 0))"#)]
    fn count_of(partition: &Partition) -> u64 { partition.count }

    /// Ordinal number `index` of `partition`, from 0. It fails past the end.
    #[example(r#"at(partition_at(partitions("40..60"), 0), cycle % 20)"#)]
    fn at(partition: &Partition, index: u64) -> Result<u64> {
        if index < partition.size() { Ok(partition.start + index) } else { bail!("the index {index} is past the end of a partition of {} ordinals", partition.size()) }
    }

    /// `x` wrapped into `partition`: `start + x mod size`. An empty one fails.
    #[example(r#"mod_in(cycle, partition_at(partitions("40..42"), 0))"#)]
    fn mod_in(x: u64, partition: &Partition) using b -> u64 {
        let [start, size] = ordinals(b, partition);
        b.add(b.rem(x, size), start)
    }

    /// An ordinal of `partition` that `key` picks: `start + hash(key) mod size`. An empty one fails.
    #[example(r#"random_in(partition_at(partitions("40..60"), 0), cycle)"#)]
    fn random_in(partition: &Partition, key: u64) using b -> u64 {
        let [start, size] = ordinals(b, partition);
        b.add(start, b.rem(b.hash(key), size))
    }

    /// The ordinal of `partition` that is nearest to `x`. An empty one fails.
    #[example(r#"clamp_in(cycle * 50, partition_at(partitions("40..60"), 0))"#)]
    fn clamp_in(x: u64, partition: &Partition) using b -> u64 {
        let [start, size] = ordinals(b, partition);
        b.min(b.max(x, start), b.add(start, b.sub(size, 1)))
    }
}
