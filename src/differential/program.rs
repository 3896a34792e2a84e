//! Growing a well-typed program a statement at a time. The compiler is the judge: what it refuses is left out.

use crate::ir::Effects;
use crate::library::NodeDef;
use crate::value::Type;
use fastrand::Rng;

const PRELUDE: &str = r#"input cycle: u64
extern unset: u64 = null
extern note: str = null
extern gain: f64 = 1.5
seed := hash(cycle)
signed := u64_sub(seed >> (cycle % 64), 5) as i64
real := unit_interval(seed) * 50 - gain
flag := (seed % 3) as bool
text := fixed_values_str(seed, "", "plain", "a,b", "q\"t'", "two\nlines", "né<&>", "12", "-", "[1,2]")
raw := bytes_from_hash(cycle, 3)
tree := json_with("k", json_array(text, real, cycle))
ints := str_to_vec_i32("[-1, {cycle % 100}]")
longs := ints as vec_i64
floats := hash_vec(cycle, 2)
doubles := floats as vec_f64
parts := partitions("*/3", 10 + cycle % 50)
part := partition_at(parts, cycle % 3)
day := between(draw(), date("0001-01-01"), date("9999-12-31"))
moment := timestamp("1969-12-31T23:59:00") + seed % 100_000
instant := moment + seed % 1_000_003 * 1001ns
gap := between(draw(), -2s, 90min + 1us)
price := between(draw(), decimal("-20.00"), decimal("2000000.00"))
"#;

pub(super) struct Generator<'a> {
    pub random: Rng,
    pub source: String,
    pub nodes: &'a [&'static NodeDef],
    /// The names in scope.
    pub wires: Vec<(String, Type)>,
    /// The modules, which each take a u64 and a str.
    pub modules: Vec<(String, Type)>,
    /// The tiles that are promised to be valid documents.
    pub documents: Vec<(String, DocumentShape)>,
    pub tiles: Vec<(String, &'static str)>,
    names: usize,
}

impl<'a> Generator<'a> {
    /// A program of one wire of each type.
    pub fn new(seed: u64, nodes: &'a [&'static NodeDef]) -> Generator<'a> {
        let (wires, modules, documents, tiles) = Default::default();
        let mut generator = Generator {
            random: Rng::with_seed(seed),
            source: PRELUDE.to_owned(),
            nodes,
            wires,
            modules,
            documents,
            tiles,
            names: 0,
        };
        let prelude = super::setup::compile(PRELUDE, super::setup::reference()).unwrap();
        generator.wires = prelude.inputs().chain(prelude.outputs()).map(|(name, ty)| (name.to_owned(), ty)).collect();

        generator
    }

    /// A program that calls `node`, if that can be compared at all, and ends in a tile.
    pub fn program(seed: u64, nodes: &'a [&'static NodeDef], node: &NodeDef) -> Generator<'a> {
        let mut generator = Generator::new(seed, nodes);
        let example = super::setup::compile(&format!("x := {}", node.example), super::setup::reference()).unwrap();
        if is_comparable(&example) && !(0..20).any(|_| generator.bind_with(|generator| generator.call(node, 1))) {
            assert!(
                (0..50).any(|_| generator.bind_with(|_| node.example.to_owned())),
                "`{}` is never called",
                node.name
            );
        }
        for _ in 0..generator.random.usize(4..14) {
            match generator.random.u8(..10) {
                0 => generator.module(),
                1 | 2 => _ = generator.tile(),
                3 | 4 => _ = generator.bind_with(|generator| generator.any_call(2)),
                5 => _ = generator.bind_with(|generator| generator.exact(3)),
                _ => _ = generator.bind_with(|generator| generator.scalar_or_text(3)),
            }
        }
        assert!((0..50).any(|_| generator.tile()), "no tile compiles");
        generator
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn one_of<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.random.usize(..choices.len())]
    }

    /// Adds statements that end by binding `name`, if they compile and its value is small, and gives its type.
    pub fn add(&mut self, name: &str, statements: &str) -> Option<Type> {
        let source = format!("{}{statements}\n", self.source);
        let program = super::setup::compile(&source, super::setup::reference()).ok().filter(is_comparable)?;
        let (_, ty) = program.outputs().find(|(output, _)| *output == name)?;
        // Texts that hold texts in loops grow exponentially, and large ones show nothing more.
        let (mut kernel, may_fail) = (program.kernel(), self.random.u8(..4) == 0);
        for cycle in 1..6u64 {
            kernel.set_input("cycle", cycle.into()).unwrap();
            // A failure ends a stream, so only some may overflow in their first rows.
            if kernel.pull(name).map_or(!may_fail && name.starts_with('w'), |value| value.0.size() > 1500) {
                return None;
            }
        }
        self.source = source;
        self.wires.push((name.to_owned(), ty));
        Some(ty)
    }

    fn bind_with(&mut self, expression: impl FnOnce(&mut Self) -> String) -> bool {
        let (name, value) = (self.name("w"), expression(self));
        self.add(&name, &format!("{name} := {value}")).is_some()
    }

    fn module(&mut self) {
        let (module, name, ty) =
            (self.name("m"), self.name("w"), self.random.choice([Type::U64, Type::F64, Type::Str]).unwrap());
        let outer = std::mem::replace(&mut self.wires, vec![("a".to_owned(), Type::U64), ("s".to_owned(), Type::Str)]);
        let tiles = std::mem::take(&mut self.tiles);
        let inner = self.expression(Type::U64, 2);
        self.wires.push(("inner".to_owned(), Type::U64));
        let result = match ty {
            Type::Str if self.random.bool() => format!("tile y := <<<{}>>>", self.text(2)),
            _ => format!("y := {}", self.expression(ty, 3)),
        };
        (self.wires, self.tiles) = (outer, tiles);
        let definition = format!("{module}(a: u64, s: str) -> (y: {ty}) := {{\n    {result}\n    inner := {inner}\n}}");
        if let Some(ty) = self.add(&name, &format!("{definition}\n{name} := {module}(seed, text)")) {
            self.modules.push((module, ty));
        }
    }
}

/// Whether a program gives the same every time, and in silence. Of the impure nodes only `counter` does.
pub(super) fn is_comparable(program: &crate::Program) -> bool {
    let graph = &program.compiled().graph;
    let is_excused = |subject: &str| subject.starts_with("`counter`") || subject.starts_with("`log_");
    graph.wires().map(|wire| &graph[wire]).all(|node| match &node.op {
        crate::ir::Op::Call(func)
            if node.effects.intersects(Effects::IMPURE) && func.flags.intersects(crate::ir::Flags::IMPURE) =>
        {
            node.site.as_ref().is_some_and(|site| is_excused(&site.subject))
        }
        _ => true,
    })
}

/// What a tile's text must read back as.
pub(super) enum DocumentShape {
    Json,
    Csv { fields: usize },
}
