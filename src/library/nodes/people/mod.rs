//! Names, addresses, companies and other realistic text.

mod internet;
mod locales;
mod realistic;
mod words;
