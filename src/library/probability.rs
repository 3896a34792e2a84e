//! Probability.

nodes! {}
