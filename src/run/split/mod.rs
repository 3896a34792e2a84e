//! Splitting a table among the folders of its partitions, and among files of a size.
//!
//! A row is a function of its keys, so no row is ever held. A first pass computes only the wires that name the folders,
//! and puts each row's keys in the list of its partition. Then each file is written from a stretch of one list, as any
//! other file is: so its row groups are whole, every format will do, and a thread has one file open.

mod files;
mod finder;
mod hive;
mod options;
mod sizing;

pub(crate) use files::SplitFiles;
pub(crate) use finder::Finder;
pub(crate) use options::{check_split, partitions_of};
