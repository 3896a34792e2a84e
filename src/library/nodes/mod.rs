//! The built-in nodes, by topic.

mod control;
mod files;
mod json;
mod numbers;
mod people;
mod random;
mod text;
mod time;
