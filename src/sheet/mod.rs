//! Lines and CSV records as people save them, for the nodes that read data files and for drafts from samples.

pub(crate) mod layout;
pub(crate) mod lines;
pub(crate) mod record;
pub(crate) mod summary;
