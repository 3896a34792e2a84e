//! What a format is given to write.

use crate::run::schedule::ScheduledRows;
use crate::run::schema::Schema;

pub(crate) struct TableOutput<'a> {
    pub schema: Schema,
    /// The format's `header`. It is empty if each traversal writes its own.
    pub header: String,
    pub rows: ScheduledRows<'a>,
}
