//! The names whose values no report shows, since they come from the environment, where secrets are kept.

use super::outline::Outline;

/// What a report says in place of such a value.
pub(super) const NOTE: &str = "from the environment, not shown";

/// For each entry of the trace, whether it reads a variable, itself or through others.
pub(super) fn entries(outline: &Outline<'_>) -> Vec<bool> {
    let entries = &outline.trace.entries;
    let mut is_withheld = vec![false; entries.len()];
    if outline.compiled.snapshot.variables.is_empty() {
        return is_withheld;
    }
    let mut readers = vec![Vec::new(); entries.len()];
    for (number, entry) in entries.iter().enumerate() {
        entry.reads.iter().for_each(|&read| readers[read].push(number));
    }
    let mut pending: Vec<_> = (0..entries.len()).filter(|&number| entries[number].reads_environment).collect();
    while let Some(number) = pending.pop() {
        is_withheld[number] = true;
        pending.append(&mut readers[number]);
    }
    is_withheld
}

/// The same names, each with its table if it stands in one.
pub(super) fn names<'a>(outline: &Outline<'a>) -> foldhash::HashSet<(Option<&'a str>, &'a str)> {
    let table = |group| outline.table_of(group).map(|table| outline.compiled.tables[table].name.as_str());
    let withheld = outline.trace.entries.iter().zip(entries(outline)).filter(|&(_, is_withheld)| is_withheld);
    withheld.map(|(entry, _)| (table(entry.group), entry.name.as_str())).collect()
}
