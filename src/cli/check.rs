//! `polydat check`, and the reports that `run` shares with it.

use super::console::report;
use super::options::SourceOptions;
use crate::api::{Column, Program, Table};
use crate::diagnostics::{Error, visible};
use crate::dsl::{Compiled, CompiledTable, ForeignKey, Modifiers, Named, Role, TableRows};
use crate::engines::Summary;
use crate::ir::Effects;
use crate::run::{Length, Request, RunOptions};
use crate::text::as_word;
use clap::{Args, ValueEnum};
use serde_json::json;
use std::time::Instant;

pub(super) const EXAMPLES: &str = "\
Examples:
  polydat check shop.polydat --strict
  polydat check shop.polydat --manifest             the tables, their columns and keys
  polydat check shop.polydat --stats --format json";

#[derive(Args)]
#[command(args_override_self = true)]
pub(super) struct Check {
    /// List each named wire with its type and modifiers
    #[arg(long)]
    manifest: bool,
    #[command(flatten)]
    reports: Reports,
    /// The form of the report
    #[arg(long, value_enum, default_value = "text")]
    format: ReportFormat,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Args)]
pub(super) struct Reports {
    /// Report the program's counts and the engine's plan
    #[arg(long)]
    stats: bool,
    /// Report what the compiler did
    #[arg(long)]
    events: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum ReportFormat {
    Text,
    Json,
}

impl Check {
    pub fn execute(&self) -> Result<(), Error> {
        let started = Instant::now();
        let program = self.source.compile()?;
        // Only a report of the plan is worth compiling as for a long run.
        let cycles = if self.reports.stats { u64::MAX } else { 1 };
        let request = Request { selection: self.source.kept(), is_dry: true, ..Request::default() };
        let summary = program
            .prepare(&RunOptions { request, length: Length::Cycles(cycles), ..RunOptions::default() })?
            .summary();
        let compile_ns = started.elapsed().as_nanos() as u64;
        let stats = stats(&program, &summary);
        let compiled = program.compiled();
        let (wires, tables) = (&compiled.top.wires, || program.tables().zip(&compiled.tables));
        let text = if self.format == ReportFormat::Json {
            let mut object = json!({"ok": true, "compile_ns": compile_ns, "stats": stats});
            if self.manifest {
                object["manifest"] = wires.iter().map(manifest_entry).collect();
                object["tables"] = tables().map(|(table, own)| table_entry(compiled, table, own)).collect();
            }
            if self.reports.events {
                object["events"] = events(&program).collect();
            }
            format!("{object}\n")
        } else {
            let lines = wires
                .iter()
                .map(|named| manifest_line(&program, named))
                .chain(tables().map(|(table, own)| table_lines(compiled, table, own)));
            let manifest: String = lines.filter(|_| self.manifest).collect();
            let tables = if stats["tables"] == 0 { String::new() } else { format!(", {} tables", stats["tables"]) };
            let [nodes, inputs, outputs] = ["nodes", "inputs", "outputs"].map(|name| &stats[name]);
            let counts = format!("ok: {nodes} nodes, {inputs} inputs, {outputs} outputs{tables}\n");
            counts + &manifest + &self.reports.text(&program, &summary)
        };
        report(&text, false)
    }
}

impl Reports {
    pub fn text(&self, program: &Program, summary: &Summary) -> String {
        let mut text = String::new();
        if self.stats {
            let stats = stats(program, summary);
            let objects = stats.as_object().into_iter().chain(stats["plan"].as_object());
            let flat = objects.flatten().filter(|(_, value)| !value.is_object());
            text.extend(flat.map(|(name, value)| {
                format!("{name:<18} {}\n", value.as_str().map_or(value.to_string(), str::to_owned))
            }));
        }
        text.extend(events(program).filter(|_| self.events).map(|event| visible(&event) + "\n"));
        text
    }
}

pub(super) fn plan(summary: &Summary) -> serde_json::Value {
    let Summary { native_segments, column_passes, closure_steps, interpreted_nodes, .. } = summary;
    json!({"native_segments": native_segments, "column_passes": column_passes, "closure_steps": closure_steps, "interpreted_nodes": interpreted_nodes})
}

fn stats(program: &Program, summary: &Summary) -> serde_json::Value {
    let compiled = program.compiled();
    json!({
        "nodes": compiled.graph.len(),
        "wires": compiled.top.wires.len() + compiled.tables.iter().map(|table| table.body.wires.len()).sum::<usize>(),
        "inputs": program.inputs().count(),
        "outputs": program.outputs().count() + program.tables().flat_map(|table| table.columns()).count(),
        "tables": compiled.tables.len(),
        "deterministic": program.is_deterministic(),
        "warnings": compiled.warnings.len(),
        "engine": summary.engine.to_string(),
        "plan": plan(summary),
    })
}

fn events(program: &Program) -> impl Iterator<Item = String> {
    let compiled = program.compiled();
    let warnings = compiled.warnings.iter().map(|warning| format!("warning: {}", warning.message()));
    compiled.events.iter().cloned().chain(warnings)
}

fn modifiers(named: &Named) -> Modifiers {
    if let Role::Binding(modifiers) = named.role { modifiers } else { Modifiers::default() }
}

fn manifest_entry(named: &Named) -> serde_json::Value {
    let Modifiers { constant, shared, volatile } = modifiers(named);
    json!({"name": named.name, "type": named.ty.to_string(), "const": constant, "shared": shared, "volatile": volatile})
}

fn manifest_line(program: &Program, named: &Named) -> String {
    let node = &program.compiled().graph[named.wire];
    let Modifiers { constant, shared, volatile } = modifiers(named);
    let is_set = named.role == Role::Input;
    let words = [
        (is_set && node.effects.contains(Effects::INPUT), "input "),
        (is_set && node.effects.contains(Effects::EXTERN), "extern "),
        (named.role == Role::Tile, "tile "),
        (constant, "const "),
        (shared, "shared "),
        (volatile, "volatile "),
    ];
    let prefix: String = words.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect();
    format!("  {prefix}{}\n", visible(&format!("{}: {}", as_word(&named.name), named.ty)))
}

fn table_entry(program: &Compiled, table: Table<'_>, own: &CompiledTable) -> serde_json::Value {
    let column =
        |column: Column<'_>| json!({"name": column.name, "type": column.type_name, "nullable": column.nullable});
    let columns: Vec<_> = table.columns().map(column).collect();
    let foreign =
        |key: &ForeignKey| json!({"columns": key.columns, "table": program.tables[key.table].name, "key": key.key});
    let foreign: Vec<_> = own.keys.foreign.iter().map(foreign).collect();
    json!({
        "name": table.name(), "parent": table.parent(), "rows": table.row_count(), "columns": columns,
        "primary_key": own.keys.primary, "unique": own.keys.unique, "foreign_keys": foreign,
    })
}

fn table_lines(program: &Compiled, table: Table<'_>, own: &CompiledTable) -> String {
    let rows = match own.rows {
        TableRows::Root(rows) => format!("rows {rows}"),
        TableRows::Per { parent, .. } => format!("per {}", program.tables[parent].spelling()),
    };
    let column = |column: Column<'_>| {
        format!("    {}: {}{}", as_word(column.name), column.type_name, if column.nullable { ", nullable" } else { "" })
    };
    let keys = super::outline::keys(program, own).into_iter().map(|(kind, _, text)| format!("    {kind} {text}"));
    let lines = [format!("  table {} {rows}", own.spelling())].into_iter().chain(table.columns().map(column));
    lines.chain(keys).map(|line| visible(&line) + "\n").collect()
}
