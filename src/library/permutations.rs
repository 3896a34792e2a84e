//! Permutations and PCG.

nodes! {}
