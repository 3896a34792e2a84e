//! The built-in nodes, by topic.

mod control;
mod files;
mod json;
mod lists;
mod numbers;
mod people;
mod random;
mod text;
mod time;
