//! Partitions.

nodes! {}
