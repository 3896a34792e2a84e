//! Round numbers.

nodes! {}
