//! Assertions and diagnostics.

nodes! {}
