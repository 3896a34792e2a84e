//! Names, addresses, companies and other realistic text.

mod internet;
mod realistic;
mod words;
