//! Dates, timestamps and the times of events.

mod dates;
mod epoch;
mod events;
mod strftime;
mod week;
