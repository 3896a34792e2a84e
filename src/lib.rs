//! A compiler for a small dataflow language in which row N of a data set or workload is a pure function of N.
//!
//! [`compile`] a program, and then either write its [`Rows`] or call it through a [`Kernel`]:
//!
//! ```
//! let program = polydat::compile(r#"
//!     input cycle: u64
//!     tile doc : json := {"id": ${cycle}, "shard": ${hash(cycle) % 16}}
//! "#)?;
//!
//! let mut lines = Vec::new();
//! program.rows().range(0..2).tile("doc").write(polydat::Format::Text, &mut lines)?;
//! assert_eq!(lines, b"{\"id\": 0, \"shard\": 15}\n{\"id\": 1, \"shard\": 1}\n");
//!
//! let mut kernel = program.kernel();
//! kernel.set_input("cycle", 1u64.into())?;
//! assert_eq!(kernel.pull("doc")?.as_str(), Some(r#"{"id": 1, "shard": 1}"#));
//! # Ok::<(), polydat::Error>(())
//! ```
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]
// Reports and tuning options serve only the command line.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "cli")]
mod cli;
mod comprehension;
mod diagnostics;
#[cfg(test)]
mod differential;
mod draft;
mod dsl;
mod encode;
mod engines;
mod ir;
mod library;
mod loader;
mod opt;
mod plan;
mod run;
mod sheet;
mod text;
pub mod tile;
mod value;

pub use api::Activations;
pub use api::Draft;
pub use api::Program;
#[cfg(feature = "arrow")]
pub use api::RecordBatches;
pub use api::Rows;
pub use api::{Column, Table};
pub use api::{Compiler, compile};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use diagnostics::{Error, ErrorKind, Position};
pub use engines::{Counts, Engine, InputIndex, Kernel, OutputIndex};
pub use loader::Snapshot;
pub use run::{Compression, Dialect, Format};
pub use value::{Type, Value, ValueRef};

/// The release of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg(doctest)]
#[doc = include_str!("../guides/embedding.md")]
struct EmbeddingGuide;
