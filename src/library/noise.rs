//! Noise.

nodes! {}
