//! Regular expressions.

nodes! {}
