//! Encodings, digests and bytes.

nodes! {}
