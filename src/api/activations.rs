//! Stepping through a traversal from a host. Its loops are opened, so that its body is a kernel like any other.

use crate::comprehension::{Element, Enumerator, Expression, Host};
use crate::diagnostics::{Diagnostic, Error, ErrorKind, Result};
use crate::dsl::{Compiled, CompiledBody, Traversal};
use crate::engines;
use crate::engines::{InputIndex, Interface, Kernel, Pulls, Settings};
use crate::ir::{Domain, Effects, Evaluator, Graph, Input, Op, Wire};
use crate::value::Value;
use indexmap::{IndexMap, IndexSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A place in a traversal: each [`advance`](Activations::advance) moves to its next tuple, which is computed only then.
///
/// ```
/// let program = polydat::compile(r#"
///     input cycle: u64
///     for k in 1..3 {
///         cursor rows = range(0, 2)
///         id := k * 100 + cycle
///         for tag in ["a", "b"] { label := "{id}{tag}" }
///     }
/// "#)?;
/// assert_eq!(program.traversals(), 1);
///
/// let (mut outer, mut labels) = (program.activations(0)?, Vec::new());
/// assert_eq!(outer.traversals(), 1);
/// while outer.advance()? {
///     for cycle in 0..outer.cycles() {
///         outer.kernel().set_input("cycle", cycle.into())?;
///         let mut inner = outer.activations(0)?;
///         while inner.advance()? {
///             labels.push(inner.kernel().pull("label")?.to_string());
///         }
///     }
/// }
/// assert_eq!(labels, ["100a", "100b", "101a", "101b", "200a", "200b", "201a", "201b"]);
/// # Ok::<(), polydat::Error>(())
/// ```
pub struct Activations<'p> {
    compiled: &'p Compiled,
    settings: Settings,
    traversal: &'p Traversal,
    opened: &'p OpenedTraversal,
    driver: Driver<'p>,
    tuples: TupleCursor<'p>,
    kernel: Box<dyn Kernel>,
    /// The kernel's input for each of `opened.given`.
    inputs: Vec<InputIndex>,
    cycles: u64,
}

enum TupleCursor<'p> {
    Counted(Range<u64>),
    /// With the number of the next.
    Enumerated(Box<Enumerator<'p>>, u64),
}

impl<'p> Activations<'p> {
    pub(crate) fn of_top(
        compiled: &'p Compiled,
        settings: Settings,
        top: &'p BodyScope,
        index: usize,
    ) -> Result<Self, Error> {
        let mut evaluator = Evaluator::default();
        Activations::open(compiled, settings, (&compiled.top, top), index, |wire| {
            evaluator.value(&compiled.graph, wire).cloned().map_err(|failure| failed(compiled, &failure))
        })
    }

    fn open(
        compiled: &'p Compiled,
        settings: Settings,
        (body, outer): (&'p CompiledBody, &'p BodyScope),
        index: usize,
        mut outer_value: impl FnMut(Wire) -> Result<Value, Error>,
    ) -> Result<Self, Error> {
        let Some(traversal) = body.traversals.get(index) else {
            return Err(Error::usage(format!("there is no traversal {index} here, among {}", body.traversals.len())));
        };
        let opened = outer.traversals[index].get_or_init(|| OpenedTraversal::new(compiled, settings, outer, traversal));
        let mut kernel = opened.pulls.clone().kernel(opened.interface.clone());
        let inputs = opened.input_names.iter().map(|name| kernel.input_index(name)).collect::<Result<Vec<_>, _>>()?;
        let mut driver = Driver { opened, evaluator: Evaluator::default(), expressions: &[], elements: &[] };
        for (number, &wire) in outer.handed_down.iter().enumerate() {
            let value = outer_value(wire)?;
            kernel.set_input_at(inputs[number], value.clone())?;
            driver.set(wire, value);
        }
        let tuples = match &traversal.activations.domain {
            Domain::Count(count) => driver.value(*count).map(|count| TupleCursor::Counted(0..count.view().bits())),
            Domain::Space { space, expressions, elements } => {
                (driver.expressions, driver.elements) = (expressions, elements);
                Enumerator::open(space, &mut driver).map(|tuples| TupleCursor::Enumerated(Box::new(tuples), 0))
            }
        };
        let tuples = tuples.map_err(|failure| failed(compiled, &failure))?;
        Ok(Activations { compiled, settings, traversal, opened, driver, tuples, kernel, inputs, cycles: 0 })
    }

    /// Moves to the next activation, computes its `const` bindings and sets `cycle` to 0. Gives false if there is
    /// none. After an error there are no more.
    pub fn advance(&mut self) -> Result<bool, Error> {
        self.cycles = 0;
        let advanced = self.activate();
        if !matches!(advanced, Ok(true)) {
            self.tuples = TupleCursor::Counted(0..0);
        }
        advanced
    }

    fn activate(&mut self) -> Result<bool, Error> {
        let failed = |failure| failed(self.compiled, &failure);
        let index = match &mut self.tuples {
            TupleCursor::Counted(indices) => indices.next(),
            TupleCursor::Enumerated(tuples, next) => {
                tuples.advance(&mut self.driver).map_err(failed)?.then(|| std::mem::replace(next, *next + 1))
            }
        };
        let Some(index) = index else { return Ok(false) };
        self.driver.set(self.traversal.activations.index, index.into());
        for &constant in &self.traversal.constants {
            self.driver.value(constant).map_err(failed)?;
        }
        for (&wire, &input) in self.opened.given.iter().zip(&self.inputs).skip(self.opened.inherited) {
            self.kernel.set_input_at(input, self.driver.value(wire).map_err(failed)?)?;
        }
        self.cycles = self.driver.value(self.traversal.cycles).map_err(failed)?.view().bits();
        Ok(true)
    }

    /// How many cycles the present activation has: the size of its smallest cursor, or else 1. Without a present
    /// activation it is 0.
    pub fn cycles(&self) -> u64 {
        self.cycles
    }

    /// The body, on the program's engine. It is the same kernel for all activations, so its indices stay good.
    ///
    /// Its outputs are the elements, the body's outputs and the outer wires that the body can see. Its input `cycle` is
    /// the body's own count. Other inputs and externs may be set too, but the tuples, the `const` bindings and the outer
    /// wires that are not deterministic keep to the values that there were when the traversal was started.
    pub fn kernel(&mut self) -> &mut dyn Kernel {
        &mut *self.kernel
    }

    /// How many traversals the body has.
    pub fn traversals(&self) -> usize {
        self.traversal.body.traversals.len()
    }

    /// Starts to step through a traversal of the body, in the present activation and under the kernel's present inputs.
    pub fn activations(&mut self, index: usize) -> Result<Activations<'p>, Error> {
        Activations::open(self.compiled, self.settings, (&self.traversal.body, &self.opened.body), index, |wire| {
            self.kernel.pull(&hidden_name(wire)).map(|value| value.to_value())
        })
    }
}

impl std::fmt::Debug for Activations<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Activations").field("cycles", &self.cycles).finish_non_exhaustive()
    }
}

fn failed(compiled: &Compiled, failure: &Diagnostic) -> Error {
    compiled.sources.error(ErrorKind::Runtime, failure)
}

/// A name for a kernel's input or output that no program can write.
fn hidden_name(wire: Wire) -> String {
    format!("<wire {}>", wire.index())
}

/// The top level or a body, as the traversals in it see it.
pub(crate) struct BodyScope {
    visible: IndexMap<String, Wire>,
    /// What they cannot compute for themselves: inputs, elements, constants, and wires that would come out otherwise.
    handed_down: IndexSet<Wire>,
    traversals: Vec<OnceLock<OpenedTraversal>>,
}

impl BodyScope {
    pub fn top(Compiled { graph, top, .. }: &Compiled) -> BodyScope {
        let inputs = graph.wires().filter(|&wire| matches!(graph[wire].op, Op::Input(_)));
        BodyScope::new(graph, top, IndexMap::new(), inputs.collect())
    }

    fn new(
        graph: &Graph,
        body: &CompiledBody,
        mut visible: IndexMap<String, Wire>,
        mut handed_down: IndexSet<Wire>,
    ) -> BodyScope {
        let public = body.wires.iter().filter(|named| !named.is_private());
        visible.extend(public.map(|named| (named.name.clone(), named.wire)));
        let wires = body.wires.iter().map(|named| named.wire);
        handed_down.extend(wires.filter(|&wire| graph[wire].effects.intersects(Effects::IMPURE)));
        BodyScope { visible, handed_down, traversals: body.traversals.iter().map(|_| OnceLock::new()).collect() }
    }
}

/// A traversal, compiled.
struct OpenedTraversal {
    /// The kernel's inputs: first those handed down, then the loops' own wires, and last the constants.
    given: IndexSet<Wire>,
    inherited: usize,
    input_names: Vec<String>,
    /// The graph that tuples and constants are computed in. It has the same inputs, up to the constants.
    steering: Graph,
    pulls: Arc<dyn Pulls>,
    interface: Arc<Interface>,
    body: BodyScope,
}

impl OpenedTraversal {
    fn new(
        Compiled { graph, sources, .. }: &Compiled,
        settings: Settings,
        outer: &BodyScope,
        traversal: &Traversal,
    ) -> OpenedTraversal {
        let (mut given, index) = (outer.handed_down.clone(), traversal.activations.index);
        given.extend([index, traversal.cycle]);
        if let Domain::Space { elements, .. } = &traversal.activations.domain {
            given.extend(elements);
        }
        let steering = graph.opened(given.iter().map(|&wire| (wire, Input::replacing(&graph[wire], String::new()))));
        given.extend(traversal.constants.iter().filter(|&&wire| graph[wire].scope == graph[index].scope));

        let body = BodyScope::new(graph, &traversal.body, outer.visible.clone(), given.clone());
        let input_name = |&wire: &Wire| match graph[wire].op {
            _ if wire == traversal.cycle => "cycle".to_owned(),
            Op::Input(number) if body.visible.get(&graph.inputs[number].name) == Some(&wire) => {
                graph.inputs[number].name.clone()
            }
            _ => hidden_name(wire),
        };
        let input_names: Vec<_> = given.iter().map(input_name).collect();
        let mut outputs = body.visible.clone();
        if !body.traversals.is_empty() {
            outputs.extend(body.handed_down.iter().map(|&wire| (hidden_name(wire), wire)));
        }
        let input = |(&wire, name): (&Wire, &String)| (wire, Input::replacing(&graph[wire], name.clone()));
        let graph = graph.opened(given.iter().zip(&input_names).map(input));
        let pulls = engines::compile_pulls(&graph, &outputs.values().copied().collect::<Vec<_>>(), settings);
        let interface = Arc::new(Interface::new(&graph.inputs, outputs.keys().map(String::as_str), sources.clone()));
        OpenedTraversal { given, inherited: outer.handed_down.len(), input_names, steering, pulls, interface, body }
    }
}

/// Evaluates what is computed once for each activation, or less often.
struct Driver<'p> {
    opened: &'p OpenedTraversal,
    evaluator: Evaluator,
    expressions: &'p [Wire],
    elements: &'p [Wire],
}

impl Driver<'_> {
    fn value(&mut self, wire: Wire) -> Result<Value> {
        self.evaluator.value(&self.opened.steering, wire).cloned()
    }

    fn set(&mut self, wire: Wire, value: Value) {
        self.evaluator.set(self.opened.given.get_index_of(&wire).expect("only what is given is set"), value);
    }
}

impl Host for Driver<'_> {
    fn evaluate(&mut self, expression: Expression) -> Result<Value> {
        self.value(self.expressions[expression.0])
    }

    fn bind(&mut self, element: Element, value: Value) {
        self.set(self.elements[element.0], value);
    }
}
