//! What `explain` asks of a run.

use super::execute::TableRun;
use super::layout::{RowLayout, lay_out};
use crate::engines::{Steps, Summary};
use crate::ir::Graph;
use crate::ir::Wire;
use crate::opt::{OptLevel, Usage, specialise};

impl TableRun<'_> {
    pub fn plan(&self) -> (Summary, Steps) {
        (self.first.summary(), self.first.source.row.steps())
    }

    /// The graph and its row, before and after the passes that every engine has.
    pub fn graphs(&self) -> [(Graph, Wire); 2] {
        let RowLayout { graph, row, .. } = lay_out(self.first.program, &self.whole).expect("its job was made so");
        let (rewritten, roots) = specialise(&graph, &[row], Usage::Stream(&self.first.source.bounds), OptLevel::Usual);
        [(graph, row), (rewritten, roots[0])]
    }
}
