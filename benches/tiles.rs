//! The tile ladder: what rendering costs on each engine as tiles grow, both pulled and streamed.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use polydat::{Compiler, Engine, Format, Program};
use std::hint::black_box;

use std::time::Instant;

/// Sets the cycle and pulls the tile, or without one every output.
fn pull(bencher: &mut criterion::Bencher<'_>, program: &Program, tile: Option<&str>) {
    let mut kernel = program.kernel();
    let wanted = program.outputs().filter(|(name, _)| tile.is_none_or(|tile| tile == *name));
    let outputs: Vec<_> = wanted.map(|(name, _)| kernel.output_index(name).unwrap()).collect();
    let (input, mut cycle) = (kernel.input_index("cycle").unwrap(), 0u64);
    bencher.iter(|| {
        cycle += 1;
        kernel.set_input_at(input, cycle.into()).unwrap();
        outputs.iter().for_each(|&output| _ = black_box(kernel.pull_at(output).unwrap()));
    });
}

/// One run of all the iterations, so that compiling it, about a millisecond, is spread over them.
fn stream(bencher: &mut criterion::Bencher<'_>, program: &Program, tile: Option<&str>) {
    let (rows, format) = tile.map_or((program.rows(), Format::Csv), |tile| (program.rows().tile(tile), Format::Text));
    bencher.iter_custom(|iterations| {
        let started = Instant::now();
        rows.clone().range(0..iterations).threads(1).write(format, std::io::sink()).unwrap();
        started.elapsed()
    });
}

fn path(name: &str) -> String {
    format!("{}/benches/programs/{name}.polydat", env!("CARGO_MANIFEST_DIR"))
}

fn tile_ladder(criterion: &mut Criterion) {
    for name in ["reading", "one_hole", "flat", "projected", "wide"] {
        // `reading` has the wires of `flat` and no tile.
        let tile = (name != "reading").then_some("doc");
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(1));
        for engine in
            [Engine::Interpreter, Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native))
        {
            let program = Compiler::new().engine(engine).compile_file(path(name)).unwrap();
            group.bench_function(BenchmarkId::new("pull", engine), |bencher| pull(bencher, &program, tile));
            group.bench_function(BenchmarkId::new("stream", engine), |bencher| stream(bencher, &program, tile));
        }
    }
}

criterion_group!(tiles, tile_ladder);
criterion_main!(tiles);
