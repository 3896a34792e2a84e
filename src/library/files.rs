//! Data files.

nodes! {}
