//! The tests from outside the crate, in one binary, since each binary is a link.

mod allocations;
mod bounds;
mod calendar;
#[cfg(feature = "cli")]
mod cases;
#[cfg(feature = "arrow")]
mod columnar;
#[cfg(feature = "cli")]
mod command;
mod data_files;
#[cfg(feature = "cli")]
mod databases;
mod diagnostics;
#[cfg(feature = "cli")]
mod draft_samples;
#[cfg(feature = "cli")]
mod draft_schemas;
#[cfg(feature = "cli")]
mod editors;
#[cfg(feature = "cli")]
mod environment;
mod everyday;
#[cfg(feature = "cli")]
mod examples;
#[cfg(all(feature = "cli", feature = "jit", target_os = "linux"))]
mod executable_memory;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod folders;
#[cfg(feature = "cli")]
mod formatting;
#[cfg(feature = "cli")]
mod guides;
mod host;
mod incremental;
#[cfg(feature = "cli")]
mod inspecting;
mod kernel;
#[cfg(all(feature = "cli", feature = "arrow"))]
mod lakehouse;
mod layers;
#[cfg(all(feature = "cli", unix))]
mod live;
#[cfg(feature = "cli")]
mod loading;
mod markup;
#[cfg(all(feature = "cli", feature = "jit", feature = "arrow"))]
mod passes;
mod realistic;
mod samplers;
#[cfg(feature = "cli")]
mod sandbox;
mod size;
mod snapshot;
#[cfg(feature = "cli")]
mod streams;
#[cfg(all(feature = "cli", feature = "arrow", target_os = "linux"))]
mod survival;
#[cfg(all(feature = "cli", feature = "jit"))]
mod tpch;

use polydat::Engine;

/// Every engine of this build.
fn engines() -> impl Iterator<Item = Engine> {
    [Engine::Interpreter, Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native))
}
