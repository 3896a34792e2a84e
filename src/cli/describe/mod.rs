//! `polydat describe`

mod histogram;
mod print;
mod profile;
mod sketch;

use super::check::ReportFormat;
use super::console::report;
use super::options::SourceOptions;
use super::outline::Outline;
use super::values::Emit;
use super::{values, withheld};
use crate::api::Program;
use crate::diagnostics::Error;
use crate::run::format::TEXT;
use crate::run::{Length, Request, RunOptions, Sampled, Sampler};
use clap::Args;
use profile::{Profile, TableProfile};
use sketch::Sketch;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat describe shop.polydat scale=1000
  polydat describe shop.polydat --table orders --sample 1M
  polydat describe events.polydat --cycles 1G --emit tile:event    how large would that be?
  polydat describe shop.polydat --format json";

const USUAL_SAMPLE: u64 = 100_000;
/// The default sample shrinks if `TRIAL_ROWS` rows suggest that it would be larger than this.
const USUAL_BYTES: u64 = 256 << 20;
const TRIAL_ROWS: u64 = 8;

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct Describe {
    /// How many rows of each table to look at [default: 100K, or fewer if they are large]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    sample: Option<u64>,
    /// How many cycles the run has, or rows of each root table [default: as many as the sample; of a table, all]
    #[arg(long, value_name = "N", value_parser = values::count)]
    cycles: Option<u64>,
    /// A table to describe; repeatable [default: all]
    #[arg(long, value_name = "NAME")]
    table: Vec<String>,
    /// The text format whose size is estimated
    #[arg(long, value_name = "FORMAT", default_value = "csv", value_parser = text_format)]
    emit: Emit,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: ReportFormat,
    #[command(flatten)]
    source: SourceOptions,
}

fn text_format(text: &str) -> Result<Emit, String> {
    let emit = values::emit(text)?;
    if emit.format.is_binary { Err("only the size of a text format can be estimated".to_owned()) } else { Ok(emit) }
}

impl Describe {
    pub fn execute(&self) -> Result<(), Error> {
        let program = self.source.trace()?;
        let mut all = Vec::new();
        let withheld = withheld::names(&Outline::new(program.compiled()));
        let format = if self.emit.format == &TEXT { "text" } else { self.emit.format.name };
        Sampler::for_each(program.compiled(), &self.options(&program), program.settings(), |sampler| {
            let mut table = self.describe(&program, &sampler)?;
            let is_withheld = |column: &&mut Profile| withheld.contains(&(sampler.table(), &column.name));
            table.columns.iter_mut().filter(is_withheld).for_each(Profile::withhold);
            if self.format == ReportFormat::Text {
                let gap = if all.is_empty() { "" } else { "\n" };
                report(&(gap.to_owned() + &print::text(&table, format)), false)?;
            }
            all.push(table);
            Ok(())
        })?;
        match self.format {
            ReportFormat::Json => report(&format!("{}\n", print::json(&all, format)), false),
            ReportFormat::Text if all.len() > 1 => report(&print::total(&all, format), false),
            ReportFormat::Text => Ok(()),
        }
    }

    fn options(&self, program: &Program) -> RunOptions {
        let has_own_length = program.tables().next().is_some() || program.traversals() > 0;
        let usual = if has_own_length { Length::Usual } else { Length::Cycles(self.sample.unwrap_or(USUAL_SAMPLE)) };
        let selection = self.emit.tile.clone().map(|name| vec![name]).or_else(|| self.source.kept());
        let request = Request { selection, format: Some(self.emit.format), ..Request::default() };
        RunOptions {
            request,
            tables: self.table.clone(),
            length: self.cycles.map_or(usual, Length::Cycles),
            parts: None,
        }
    }

    fn describe(&self, program: &Program, sampler: &Sampler<'_>) -> Result<TableProfile, Error> {
        let usual =
            |trial: Sampled| (USUAL_BYTES * trial.seen.max(1) / trial.bytes.max(1)).clamp(TRIAL_ROWS, USUAL_SAMPLE);
        let wanted = self.sample.map_or_else(|| sampler.sample(TRIAL_ROWS, &mut |_, _| ()).map(usual), Ok)?;
        let fields = &sampler.schema.fields;
        let mut sketches: Vec<_> = fields.iter().map(|field| Sketch::new(field.ty, fields.len())).collect();
        let sampled = sampler.sample(wanted, &mut |column, value| sketches[column].add(value))?;
        let columns = fields.iter().zip(sketches).map(|(field, sketch)| Profile::new(field, sketch)).collect();
        let sources = &program.compiled().sources;
        let name = match sampler.traversal {
            Some(span) => format!("for {}", super::text::brief(sources.text(span), 60)),
            None => sampler.schema.name.clone(),
        };
        Ok(TableProfile { name, sampled, header: sampler.header, columns })
    }
}
