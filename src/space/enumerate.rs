//! Stepping through the tuples of a space.

use super::{Host, Space};
use crate::error::{Result, bail};

pub(crate) struct Enumerator<'a>(&'a Space);

impl<'a> Enumerator<'a> {
    pub fn open(space: &'a Space, _host: &mut dyn Host) -> Result<Enumerator<'a>> {
        Ok(Enumerator(space))
    }

    /// Binds the space's elements to its next tuple, or gives false when there is none.
    pub fn advance(&mut self, _host: &mut dyn Host) -> Result<bool> {
        bail!("this comprehension cannot be enumerated yet: {:?}", self.0)
    }
}
