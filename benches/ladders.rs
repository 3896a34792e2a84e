//! Two ladders, on each engine: what a host's call costs, and what rendering costs as tiles grow.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use polydat::{Compiler, Engine, Format, Program};
use std::hint::black_box;
use std::time::Instant;

/// Each engine of this build, with one of the programs in benches/programs.
fn programs(name: &str) -> impl Iterator<Item = (Engine, Program)> {
    let path = format!("{}/benches/programs/{name}.polydat", env!("CARGO_MANIFEST_DIR"));
    let engines =
        [Engine::Interpreter, Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native));
    engines.map(move |engine| (engine, Compiler::new().engine(engine).compile_file(&path).unwrap()))
}

/// Sets every input and pulls some outputs, or else all, through `dyn Kernel`.
fn call(bencher: &mut criterion::Bencher<'_>, program: &Program, only: Option<&str>) {
    let mut kernel = program.kernel();
    let inputs: Vec<_> = program.inputs().map(|(name, _)| kernel.input_index(name).unwrap()).collect();
    let wanted =
        program.outputs().filter(|(name, _)| only.is_none_or(|only| only.split(',').any(|wanted| wanted == *name)));
    let outputs: Vec<_> = wanted.map(|(name, _)| kernel.output_index(name).unwrap()).collect();
    let mut cycle = 0u64;
    bencher.iter(|| {
        cycle += 1;
        for &input in &inputs {
            kernel.set_input_at(input, cycle.into()).unwrap();
        }
        for &output in &outputs {
            black_box(kernel.pull_at(output).unwrap());
        }
    });
}

fn engine_ladder(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ladder");
    for (engine, program) in programs("ladder") {
        group.bench_function(engine.to_string(), |bencher| call(bencher, &program, Some("account,node,opcode,trace")));
    }
}

fn tile_ladder(criterion: &mut Criterion) {
    for name in ["reading", "one_hole", "flat", "projected", "wide"] {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(1));
        // `reading` has the wires of `flat` and no tile.
        let tile = (name != "reading").then_some("doc");
        for (engine, program) in programs(name) {
            group.bench_function(BenchmarkId::new("pull", engine), |bencher| call(bencher, &program, tile));
            let (rows, format) =
                tile.map_or((program.rows(), Format::Csv), |tile| (program.rows().tile(tile), Format::Text));
            // One run of all the iterations, so that compiling it, about a millisecond, is spread over them.
            group.bench_function(BenchmarkId::new("stream", engine), |bencher| {
                bencher.iter_custom(|iterations| {
                    let started = Instant::now();
                    rows.clone().range(0..iterations).threads(1).write(format, std::io::sink()).unwrap();
                    started.elapsed()
                });
            });
        }
    }
}

criterion_group!(ladders, engine_ladder, tile_ladder);
criterion_main!(ladders);
