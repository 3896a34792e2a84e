//! Date and time.

nodes! {}
