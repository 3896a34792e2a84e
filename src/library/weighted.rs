//! Weighted choice.

nodes! {}
