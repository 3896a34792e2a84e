//! Dates, timestamps, time zones and the times of events.

mod calendar;
mod dates;
mod epoch;
mod events;
mod local;
mod strftime;
mod week;
mod zones;
