//! Names and words.

nodes! {}
