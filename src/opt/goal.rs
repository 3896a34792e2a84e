//! What a graph is optimised for.

/// How a graph is going to be run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage<'a> {
    /// A host sets inputs and pulls outputs.
    Pull,
    /// Externs keep their starting values. The inputs are the keys of a row, each within these bounds, and the first
    /// root is the row's skeleton.
    Stream(&'a [(u64, u64)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OptLevel {
    /// Nothing is changed, so that tests have a true reference.
    None,
    /// The passes that every engine gains by.
    Usual,
    /// Also those that only native code gains by.
    Native,
}

#[derive(Clone, Copy)]
pub(super) struct Goal<'a> {
    pub usage: Usage<'a>,
    pub level: OptLevel,
}

impl Goal<'_> {
    pub fn is_stream(self) -> bool {
        matches!(self.usage, Usage::Stream(_))
    }
}
