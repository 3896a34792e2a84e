//! JSON.

nodes! {}
