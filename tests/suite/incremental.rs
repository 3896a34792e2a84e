//! A host's call costs what changed. These tests count work; they never time it.

#[path = "../../examples/game_rule/life.rs"]
mod life;
#[path = "../../examples/scene/shapes.rs"]
mod shapes;

use crate::engines;
use polydat::{Compiler, Engine, Kernel, Value};
use std::sync::{Arc, Mutex};

/// A kernel whose host nodes note each call as `name(arguments)`.
struct Watched {
    kernel: Box<dyn Kernel>,
    calls: Arc<Mutex<Vec<String>>>,
}

impl Watched {
    fn new(source: &str, engine: Engine) -> Watched {
        let calls = Arc::<Mutex<Vec<String>>>::default();
        let [slow, loud, odd] = [(); 3].map(|()| calls.clone());
        let compiler = Compiler::new()
            .engine(engine)
            .node("slow", move |n: u64| {
                slow.lock().unwrap().push(format!("slow({n})"));
                n / 2
            })
            .node("loud", move |text: &str| {
                loud.lock().unwrap().push(format!("loud({text:.12})"));
                text.to_uppercase()
            })
            .node("odd", move |n: u64| {
                odd.lock().unwrap().push(format!("odd({n})"));
                if n % 2 == 1 { Ok(n) } else { Err(format!("{n} is even")) }
            });
        Watched { kernel: compiler.compile(source).unwrap().kernel(), calls }
    }

    fn each(source: &str) -> impl Iterator<Item = Watched> {
        engines().map(move |engine| Watched::new(source, engine))
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Watched {
        self.kernel.set_input(name, value.into()).unwrap();
        self
    }

    /// The value or the error, the host's calls, and the costly steps of one pull.
    fn pull(&mut self, name: &str) -> (String, String, u64) {
        let before = self.kernel.counts().steps;
        let value = self.kernel.pull(name).map_or_else(|error| error.message().to_owned(), |value| value.to_string());
        (value, std::mem::take(&mut *self.calls.lock().unwrap()).join(" "), self.kernel.counts().steps - before)
    }

    #[track_caller]
    fn expect(&mut self, name: &str, value: &str, calls: &str, steps: u64) -> &mut Watched {
        assert_eq!(self.pull(name), (value.to_owned(), calls.to_owned(), steps));
        self
    }
}

#[test]
fn a_pull_runs_what_its_output_reads_and_shares_it() {
    for mut host in Watched::each("input (a, b) __s := slow(a) x := __s + 1 y := __s + slow(b) z := slow(a + 100)") {
        host.set("a", 8u64).expect("x", "5", "slow(8)", 1).expect("y", "4", "slow(0)", 1).expect("x", "5", "", 0);
        host.set("b", 6u64).expect("y", "7", "slow(6)", 1);
        assert_eq!(host.kernel.counts().pulls, 4);
    }
}

#[test]
fn a_change_in_an_arm_not_taken_reruns_nothing() {
    let source = r#"input (on, a, b)
        x := slow(if on { slow(a) } else { b })
        tile t := "@if on { ${a} ${slow(a + 20)} } @else { ${b} } @for k in 0..on { ${odd(a) + k} }""#;
    for mut host in Watched::each(source) {
        host.expect("x", "0", "slow(0)", 1).expect("t", "0 ", "", 1);
        host.set("a", 9u64).expect("x", "0", "", 0).expect("t", "0 ", "", 0);
        host.set("on", 2u64).expect("x", "2", "slow(9) slow(4)", 2).expect("t", "9 14 910", "slow(29) odd(9)", 3);
        host.set("b", 5u64).expect("x", "2", "", 0).expect("t", "9 14 910", "", 0);
    }
}

#[test]
fn a_kept_none_stays_none_after_its_operand_had_a_value() {
    for mut host in Watched::each(r#"extern n: u64  text := printf("{}", n)  x := loud(text)"#) {
        assert!(host.kernel.pull("x").unwrap().is_none());
        host.set("n", 1u64).expect("text", "1", "", 0).set("n", Value::NONE);
        assert!(host.kernel.pull("x").unwrap().is_none());
    }
}

#[test]
fn a_constant_call_waits_until_it_is_needed_and_runs_once() {
    for mut host in Watched::each("input n  x := if n { slow(8) + n } else { 0 }  unused := odd(2)") {
        host.expect("x", "0", "", 0);
        host.set("n", 1u64).expect("x", "5", "slow(8)", 1).set("n", 2u64).expect("x", "6", "", 0);
    }
}

#[test]
fn a_slider_reruns_only_the_shapes_that_it_moves() {
    for engine in engines() {
        let mut kernel = shapes::compile(engine).unwrap().kernel();
        let steps = [("zoom", 1.0), ("slider", 0.5)].map(|(input, value)| {
            kernel.set_input(input, value.into()).unwrap();
            assert_eq!(kernel.pull("scene").unwrap().as_str().unwrap().matches("<polygon").count(), 1000);
            kernel.counts().steps
        });
        assert_eq!(steps, [1001, 1001 + 11]);
    }
}

#[test]
fn a_rule_reads_a_held_world_without_copying_it() {
    let world = Value::from(life::world(1024, |x, y| x == 500 && (499..=501).contains(&y)));
    for engine in engines() {
        let mut rule = life::Rule::new(engine).unwrap();
        let mut row = |y| [498, 499, 500, 501, 1023].map(|x| rule.lives(&world, x, y).unwrap());
        assert_eq!([row(0), row(499)], [[false; 5]; 2]);
        let heap = allocation_counter::measure(|| assert_eq!(row(500), [false, true, true, true, false]));
        assert_eq!(heap.count_total, 0, "on {engine}");
    }
}

#[test]
fn an_equal_value_stops_a_change() {
    let source = r#"input cycle extern name: str = "a" extern x: f64 = 0
        day := cycle / 100
        label := loud("day {slow(day)}")
        echo := loud(loud(name))
        tile t : json := {"label": ${label}, "x": ${x}}"#;
    for mut host in Watched::each(source) {
        host.expect("t", r#"{"label": "DAY 0", "x": 0.0}"#, "slow(0) loud(day 0)", 3);
        host.set("cycle", 99u64).set("x", 0.0).expect("t", r#"{"label": "DAY 0", "x": 0.0}"#, "", 0);
        host.set("cycle", 100u64).expect("t", r#"{"label": "DAY 0", "x": 0.0}"#, "slow(1)", 1);
        host.set("x", -0.0).expect("t", r#"{"label": "DAY 0", "x": -0.0}"#, "", 1);
        host.expect("echo", "A", "loud(a) loud(A)", 2).set("name", "a").expect("echo", "A", "", 0);
        host.set("name", "A").expect("echo", "A", "loud(A)", 1);
    }
}

#[test]
fn each_call_of_a_module_keeps_its_own_results() {
    let calls: Vec<_> =
        (0..1000).map(|n| format!("${{part({n}, if chosen == {n} {{ size }} else {{ 0 }})}}")).collect();
    let source = format!(
        "input (chosen, size) part(n: u64, size: u64) -> (t: str) := {{ tile t := \"${{slow(n * 1000 + size)}};\" }} tile all := <<<{}>>>",
        calls.concat()
    );
    for mut host in Watched::each(&source) {
        assert_eq!(host.set("chosen", 7u64).pull("all").2, 2001);
        let (text, calls, steps) = host.set("size", 2u64).pull("all");
        assert_eq!((text.split(';').nth(7), calls.as_str(), steps), (Some("3501"), "slow(7002)", 3));
    }
}

#[test]
fn a_large_value_is_known_by_identity_and_text_in_scratch_is_not() {
    let large = || Value::from("x".repeat(100_000));
    for mut host in Watched::each(
        r#"input (big: str, n) a := loud(if n % 2 { "" } else { big }) == "" b := loud(big + n / 4) == """#,
    ) {
        let held = large();
        host.set("big", held.clone()).expect("a", "false", "loud(xxxxxxxxxxxx)", 1).expect(
            "b",
            "false",
            "loud(xxxxxxxxxxxx)",
            1,
        );
        host.set("big", held).set("n", 2u64).expect("a", "false", "", 0).expect("b", "false", "", 0);
        host.set("big", large()).expect("a", "false", "loud(xxxxxxxxxxxx)", 1).expect("b", "false", "", 0);
        host.set("n", 4u64).expect("b", "false", "loud(xxxxxxxxxxxx)", 1);
    }
}

#[test]
fn random_calls_give_what_a_fresh_kernel_does_for_the_same_host_calls() {
    let source = r#"input (a, b, c) extern s: str
        twice(n: u64) -> (m: u64) := { m := slow(n) + slow(n + 1) }
        __risky := odd(a + b / 2)
        w := if c % 2 { __risky } else { twice(b) }
        x := default_or(loud(s), loud("n{slow(a)}"))
        y := w + twice(c) + (a && odd(c))
        tile t : json := {"x": ${x}, "k": [@for k in 0..c { @if k != b { ${slow(k + a)} } }], @if a > 1 { "r": ${__risky} }}
        z := loud(t)"#;
    for seed in 0..40 {
        let (mut random, mut hosts) = (fastrand::Rng::with_seed(seed), Watched::each(source).collect::<Vec<_>>());
        let mut sets = Vec::<(&str, Value)>::new();
        for _ in 0..60 {
            let (name, text) = (
                random.choice(["a", "b", "c", "s"]).unwrap(),
                random.choice([Value::NONE, "p".into(), "P".into()]).unwrap(),
            );
            let value = if name == "s" { text } else { random.u64(..4).into() };
            hosts.iter_mut().for_each(|host| _ = host.set(name, value.clone()));
            sets.push((name, value));
            for _ in 0..random.u8(..3) {
                let (output, mut fresh) =
                    (random.choice(["w", "x", "y", "t", "z"]).unwrap(), Watched::new(source, Engine::Interpreter));
                sets.iter().for_each(|(name, value)| _ = fresh.set(name, value.clone()));
                let mut pulled: Vec<_> = hosts.iter_mut().map(|host| host.pull(output)).collect();
                pulled.dedup();
                assert!(
                    matches!(&pulled[..], [(value, ..)] if *value == fresh.pull(output).0),
                    "seed {seed}, {output}: {pulled:?}"
                );
            }
        }
    }
}

#[test]
fn warm_calls_allocate_nothing() {
    let source = concat!(
        include_str!("../../benches/programs/projected.polydat"),
        r#"extern who: str = ""
        tile list : csv := "${who},@for k in 0..cycle % 5 { ${format_f64(weight_kg * k, 3)} },${str_upper(who)},${weight_kg}"
        hosted := double(cycle)"#
    );
    for engine in engines().filter(|&engine| engine != Engine::Interpreter) {
        let program = Compiler::new().engine(engine).node("double", |n: u64| n * 2).compile(source).unwrap();
        let (mut kernel, names) = (program.kernel(), [Value::from("Ann"), Value::from("Smith, Jo")]);
        let [cycle, who] = ["cycle", "who"].map(|name| kernel.input_index(name).unwrap());
        let outputs: Vec<_> = program.outputs().map(|(name, _)| kernel.output_index(name).unwrap()).collect();
        let mut call = || {
            for n in 0..200u64 {
                kernel.set_input_at(cycle, n.into()).unwrap();
                kernel.set_input_at(who, names[n as usize % 2].clone()).unwrap();
                outputs.iter().for_each(|&output| _ = kernel.pull_at(output).unwrap());
            }
        };
        assert!(allocation_counter::measure(&mut call).count_total > 0);
        assert_eq!(allocation_counter::measure(call).count_total, 0, "on {engine}");
    }
}

#[test]
#[cfg(all(feature = "jit", target_os = "linux"))]
fn native_code_is_freed_with_its_last_owner() {
    // Other tests run beside this one, so only memory that holds code is measured.
    let code_bytes = || {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let anonymous_code = maps
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>())
            .filter(|fields| fields[1] == "r-xp" && fields.len() == 5);
        let address = |text| u64::from_str_radix(text, 16).unwrap();
        anonymous_code
            .map(|fields| fields[0].split_once('-').map_or(0, |(start, end)| address(end) - address(start)))
            .sum::<u64>()
    };
    let cycle = |n: u64| {
        let mut kernel = Compiler::new().engine(Engine::Native).compile(&format!("x := cycle + {n}")).unwrap().kernel();
        assert_eq!(kernel.pull("x").unwrap().as_u64(), Some(n));
        kernel
    };
    assert!((cycle(1), code_bytes()).1 > 0);
    let heap = allocation_counter::measure(|| (0..10_000).for_each(|n| drop(cycle(n))));
    // Each program takes a page of code, so a leak would be 40 MB.
    assert!(code_bytes() < 16 << 20 && heap.bytes_current < 10_000, "{} bytes of code, {heap:?}", code_bytes());
}

#[test]
fn a_pull_that_fails_has_run_nothing_that_comes_later() {
    let source = r#"raw := bytes_from_hash(cycle, 3)  tile t := "@if cycle > 0 { ${raw} } ${odd(cycle)} ${raw}""#;
    for mut kernel in Watched::each(source) {
        kernel.expect("t", "`odd` in tile `t` failed: 0 is even", "odd(0)", 1);
    }
}

#[test]
fn a_choice_between_equal_arms_reads_nothing() {
    let source = r#"input cycle  extern maybe: u64  cent := decimal("0.01")
        tile t := "@for k in 0..cycle + 1 order shuffle {${if maybe != cycle { cent } else { cent }}}""#;
    for mut kernel in Watched::each(source) {
        kernel.expect("t", "0.01", "", 1).set("maybe", 2u64).expect("t", "0.01", "", 0);
    }
}
