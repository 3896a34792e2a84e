//! Context and non-deterministic nodes.

nodes! {}
