//! Where a stream's rows go.

use crate::diagnostics::Result;
use crate::encode::Page;

/// How much text a page collects before it is handed over: little enough to stay in a core's own cache.
pub(crate) const PAGE_BYTES: usize = 128 << 10;

/// Takes pages of whole rows from an engine. An error from it ends the engine's work.
pub(crate) trait Outlet {
    /// Takes the text of a full page, and leaves the page empty.
    fn drain(&mut self, page: &mut Page) -> Result<()>;

    /// Comes before each `Piece::Row`, and tells whether this thread is to write it. It may drain the page.
    fn claim(&mut self, page: &mut Page, heading: Option<u32>) -> Result<bool>;

    /// Comes after each `Piece::Row` that was written.
    fn end_row(&mut self, page: &mut Page) -> Result<()>;
}

/// For what is no stream: everything stays on the page.
pub(crate) struct NoOutlet;

impl Outlet for NoOutlet {
    fn drain(&mut self, _: &mut Page) -> Result<()> {
        Ok(())
    }

    fn claim(&mut self, _: &mut Page, _: Option<u32>) -> Result<bool> {
        Ok(true)
    }

    fn end_row(&mut self, _: &mut Page) -> Result<()> {
        Ok(())
    }
}
