//! What a host's calls cost through `dyn Kernel`, each beside the figure that it is judged by.

#[expect(dead_code, reason = "the other rivals race the tiles")]
#[path = "../by_hand/mod.rs"]
mod by_hand;
#[path = "../../examples/load_driver/driver.rs"]
mod driver;
#[path = "../../examples/game_rule/life.rs"]
mod life;
#[path = "../../examples/scene/shapes.rs"]
mod shapes;

use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use polydat::{Compiler, Engine, Kernel, Value};
use std::hint::black_box;

fn engines() -> impl Iterator<Item = Engine> {
    [Engine::Interpreter, Engine::Closures].into_iter().chain(cfg!(feature = "jit").then_some(Engine::Native))
}

fn kernel(engine: Engine, source: &str) -> Box<dyn Kernel> {
    Compiler::new().engine(engine).compile(source).unwrap().kernel()
}

/// Times a call that is given a new number each time.
fn counting<T>(bencher: &mut criterion::Bencher<'_>, mut call: impl FnMut(u64) -> T) {
    let mut n = 0;
    bencher.iter(|| {
        n += 1;
        call(black_box(n))
    });
}

/// The engine ladder: three sets and four pulls.
fn ladder(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("ladder");
    group.bench_function("by_hand", |bencher| counting(bencher, |n| by_hand::ladder(black_box([n; 3]))));
    for engine in engines() {
        let mut kernel = kernel(engine, include_str!("../programs/ladder.polydat"));
        let inputs = ["cycle", "region", "client"].map(|name| kernel.input_index(name).unwrap());
        let outputs = ["account", "node", "opcode", "trace"].map(|name| kernel.output_index(name).unwrap());
        let mut call = |n: u64| {
            inputs.into_iter().for_each(|input| kernel.set_input_at(input, n.into()).unwrap());
            outputs.map(|output| kernel.pull_at(output).unwrap().as_u64().unwrap())
        };
        assert_eq!(call(7), by_hand::ladder([7; 3]));
        group.bench_function(engine.to_string(), |bencher| counting(bencher, &mut call));
        let mut results = outputs.map(|output| (output, Value::NONE));
        let mut batched = |n: u64| {
            kernel.set_and_pull(&inputs.map(|input| (input, n.into())), &mut results).unwrap();
            results.each_ref().map(|(_, value)| value.as_ref().as_u64().unwrap())
        };
        assert_eq!(batched(7), by_hand::ladder([7; 3]));
        group.bench_function(format!("{engine}, batched"), |bencher| counting(bencher, &mut batched));
    }
}

/// Times one set and one pull.
fn set_and_pull(
    bencher: &mut criterion::Bencher<'_>,
    kernel: &mut dyn Kernel,
    [input, output]: [&str; 2],
    value: fn(u64) -> Value,
) {
    let (input, output) = (kernel.input_index(input).unwrap(), kernel.output_index(output).unwrap());
    counting(bencher, |n| {
        kernel.set_input_at(input, value(n)).unwrap();
        black_box(kernel.pull_at(output).unwrap());
    });
}

fn flat(criterion: &mut Criterion) {
    let (mut group, mut buffer) = (criterion.benchmark_group("flat"), [0; by_hand::ROOM]);
    let flat = |n, buffer: &mut _| by_hand::Out::write(buffer, |out| by_hand::scan::<false>(n, out));
    group.bench_function("by_hand", |bencher| counting(bencher, |n| flat(n, black_box(&mut buffer))));
    for engine in engines() {
        let mut kernel = kernel(engine, include_str!("../programs/flat.polydat"));
        for n in 0..2000u64 {
            kernel.set_input("cycle", n.into()).unwrap();
            let len = flat(n, &mut buffer);
            assert_eq!(kernel.pull("doc").unwrap().as_str().unwrap().as_bytes(), &buffer[..len]);
        }
        group.bench_function(engine.to_string(), |bencher| {
            set_and_pull(bencher, &mut *kernel, ["cycle", "doc"], Value::from)
        });
    }
}

fn world(side: u64) -> serde_json::Value {
    let mut random = fastrand::Rng::with_seed(side);
    life::world(side, |_, _| random.u8(..3) == 0)
}

fn game_rule(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rule");
    for (side, engine) in [16, 1024].into_iter().flat_map(|side| engines().map(move |engine| (side, engine))) {
        let (mut rule, world) = (life::Rule::new(engine).unwrap(), Value::from(world(side)));
        // A cell at a time along the diagonal, so that every call has new rows to find.
        group.bench_function(BenchmarkId::new(engine.to_string(), side), |bencher| {
            counting(bencher, |n| rule.lives(&world, 1 + n % (side - 2), 1 + n % (side - 2)).unwrap())
        });
    }
}

fn held_world(criterion: &mut Criterion) {
    let (mut group, world) = (criterion.benchmark_group("world"), world(1024));
    group.sample_size(20);
    group.bench_function("clone", |bencher| bencher.iter_batched(|| (), |()| world.clone(), BatchSize::PerIteration));
    group.bench_function("value", |bencher| {
        bencher.iter_batched(|| world.clone(), Value::from, BatchSize::PerIteration)
    });
}

fn scene(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scene");
    group.sample_size(20);
    for engine in engines() {
        let mut kernel = shapes::compile(engine).unwrap().kernel();
        // A full evaluation needs a change to all that a shape reads.
        let mut pull = |moved: &[&str], n: u64| {
            moved.iter().for_each(|name| kernel.set_input(name, (1.0 + (n % 64) as f64 / 64.0).into()).unwrap());
            black_box(kernel.pull("scene").unwrap());
        };
        group.bench_function(BenchmarkId::new(engine.to_string(), "all"), |bencher| {
            counting(bencher, |n| pull(&["zoom", "slider"], n))
        });
        group.bench_function(BenchmarkId::new(engine.to_string(), "slider"), |bencher| {
            counting(bencher, |n| pull(&["slider"], n))
        });
    }
}

/// One output of a program of independent chains.
fn chains(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("chains");
    for (count, engine) in [1, 64].into_iter().flat_map(|count| engines().map(move |engine| (count, engine))) {
        let chain = |n| format!("input in{n} out{n} := {}in{n}{}\n", "hash(1 + ".repeat(8), ")".repeat(8));
        let mut kernel = kernel(engine, &(0..count).map(chain).collect::<String>());
        group.bench_function(BenchmarkId::new(engine.to_string(), count), |bencher| {
            set_and_pull(bencher, &mut *kernel, ["in0", "out0"], Value::from)
        });
    }
}

fn load_driver(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("driver");
    group.sample_size(20).throughput(criterion::Throughput::Elements(20_000));
    for (threads, engine) in [1, 2].into_iter().flat_map(|threads| engines().map(move |engine| (threads, engine))) {
        let program = driver::compile(engine).unwrap();
        group.bench_function(BenchmarkId::new(engine.to_string(), threads), |bencher| {
            bencher.iter(|| driver::drive_on(threads, &program, 0..20_000).unwrap())
        });
    }
}

criterion_group!(embedding, ladder, flat, game_rule, held_world, scene, chains, load_driver);
criterion_main!(embedding);
