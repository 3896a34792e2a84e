//! The report of `--timing`.

use super::check::{ReportFormat, plan};
use crate::engines::Summary;
use crate::run::Report;
use std::time::Duration;

pub(super) fn describe(format: ReportFormat, compile: Duration, summary: &Summary, report: &Report) -> String {
    let Report { rows, wall, busy } = report;
    let nanos = |time: &Duration| time.as_nanos() as u64;
    let per_cycle = |time: Duration| if *rows == 0 { 0.0 } else { nanos(&time) as f64 / *rows as f64 };
    let (wall_each, busy_each) = (per_cycle(*wall), per_cycle(busy.iter().sum()));
    let throughput = if wall_each > 0.0 { 1e9 / wall_each } else { 0.0 };
    if format == ReportFormat::Json {
        let object = serde_json::json!({
            "compile_ns": nanos(&compile),
            "engine": summary.engine.to_string(),
            "plan": plan(summary),
            "cycles": rows,
            "fibers": busy.len(),
            "wall_ns": nanos(wall),
            "cycles_per_second": throughput,
            "wall_ns_per_cycle": wall_each,
            "fiber_ns_per_cycle": busy_each,
            "fiber_busy_ns": busy.iter().map(nanos).collect::<Vec<_>>(),
        });
        return format!("{object}\n");
    }
    let lines = [
        ("compile", format!("{compile:.2?}")),
        ("engine", summary.engine.to_string()),
        ("cycles", rows.to_string()),
        ("fibers", busy.len().to_string()),
        ("wall", format!("{wall:.2?}")),
        ("throughput", format!("{throughput:.0} cycles/s")),
        ("wall/cycle", format!("{wall_each:.1} ns")),
        ("fiber/cycle", format!("{busy_each:.1} ns")),
    ];
    let mut text = String::from("\n");
    text.extend(lines.iter().map(|(label, value)| format!("{label:<12} {value}\n")));
    text.extend(busy.iter().enumerate().map(|(number, time)| format!("fiber {number:<6} {time:.2?} busy\n")));
    text
}
