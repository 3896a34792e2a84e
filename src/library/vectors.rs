//! Vectors.

nodes! {}
