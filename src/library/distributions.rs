//! Distributions.

nodes! {}
