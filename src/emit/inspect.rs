//! What `explain` asks of a run.

use super::layout::{Layout, lay_out};
use super::order::TableRun;
use crate::engines::{Steps, Summary};
use crate::graph::{Graph, Passes, Use, specialise};
use crate::value::Wire;

impl TableRun<'_> {
    pub fn plan(&self) -> (Summary, Steps) {
        (self.first.summary(), self.first.source.row.steps())
    }

    /// The graph and its row, before and after the passes that every engine has.
    pub fn graphs(&self) -> [(Graph, Wire); 2] {
        let Layout { graph, row, .. } = lay_out(self.first.program, &self.whole).expect("its job was made so");
        let (rewritten, roots) = specialise(&graph, &[row], Use::Stream(&self.first.source.bounds), Passes::Usual);
        [(graph, row), (rewritten, roots[0])]
    }
}
