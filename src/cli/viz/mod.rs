//! `polydat viz`

mod diagram;
mod svg;

use super::console::report;
use super::options::SourceOptions;
use super::outline::Outline;
use crate::diagnostics::Error;
use clap::{Args, ValueEnum};
use diagram::Diagram;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat viz shop.polydat --format svg > shop.svg
  polydat viz shop.polydat | dot -Tpng > shop.png
  polydat viz shop.polydat --format mermaid        for a Markdown page";

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct Viz {
    /// The kind of document
    #[arg(long, value_enum, default_value = "dot", ignore_case = true)]
    format: DiagramFormat,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiagramFormat {
    Dot,
    Mermaid,
    Svg,
}

impl Viz {
    pub fn execute(&self) -> Result<(), Error> {
        let program = self.source.trace()?;
        let diagram = Diagram::new(&Outline::new(program.compiled()))?;
        let document = match self.format {
            DiagramFormat::Dot => diagram.dot(),
            DiagramFormat::Mermaid => diagram.mermaid(),
            DiagramFormat::Svg => svg::draw(&diagram)?,
        };
        report(&document, false)
    }
}
