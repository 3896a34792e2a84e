//! Math.

nodes! {}
