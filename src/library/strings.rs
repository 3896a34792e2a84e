//! Strings.

nodes! {}
