//! Resolving a call, and building a node under its [`Rules`].

use super::Lowerer;
use super::advice::with_quotes;
use super::arguments::{Lowered, NodeCall};
use super::expression::Overflow;
use super::formula::Formula;
use super::look_up::FORMS;
use super::origin::Marks;
use super::outputs::Wanted;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::modules::{Found, ModuleKind};
use crate::dsl::syntax::ast::{Argument, Expr, ExprKind, Name};
use crate::ir::{Build, Wire};
use crate::library::{self, HostNode, NodeDef, Outputs, Rules};
use crate::value::{ColumnType, Value};
use smallvec::smallvec;

/// What a name calls.
pub(super) enum Callee<'a> {
    Host(&'a HostNode),
    Node(&'static NodeDef),
    Module(Found),
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: &Expr, wanted: Wanted<'_>, overflow: Overflow) -> Result<Outputs> {
        let (&ExprKind::Call(name, ref arguments, number), span) = (&call.kind, call.span) else {
            bail!(call.span => "only a call has outputs to take apart")
        };
        let subject = format!("`{}`", self.text(name));
        let mut call =
            NodeCall { name, subject, params: &[], rules: Rules::empty(), built_in: "", arguments, span, overflow };
        let (names, outputs): (&[&str], Outputs) = match self.form(name, arguments, span)? {
            Some(wire) => (&[], smallvec![wire]),
            None => match self.callee(name, arguments).map_err(|error| self.refuse_call(error, arguments))? {
                Callee::Module(found) => return self.call_module(&found, &call, number, wanted),
                Callee::Host(node) => {
                    call.params = &node.params;
                    let wires = self.node_arguments(&call)?.wires;
                    self.blame(call.subject, span);
                    (&[], smallvec![self.build().call(node.func.clone(), &wires)])
                }
                Callee::Node(node) => {
                    (call.params, call.rules, call.built_in) = (node.params, node.rules, node.name);
                    let fits = !library::yields_to_any_module(node.name) || self.ordered(&call).is_ok();
                    let outputs = fits.then(|| self.call_node(node, &call, number));
                    if outputs.as_ref().is_none_or(|outputs| outputs.as_ref().is_err_and(|error| !error.is_reported()))
                        && let Some(found) = self.binding_in_place_of(&call)
                    {
                        return self.call_module(&found, &call, number, wanted);
                    }
                    (node.outputs, outputs.unwrap_or_else(|| self.call_node(node, &call, number))?)
                }
            },
        };
        if let (Wanted::Named(field), [], &[value]) = (wanted, names, &outputs[..])
            && self.is_nested(value)
        {
            return Ok(smallvec![self.field_of(value, field)?]);
        }
        let places = self.output_places(name, (names, outputs.len()), wanted)?;
        Ok(places.into_iter().map(|place| outputs[place]).collect())
    }

    /// The binding beside the program that is meant by a call which a node of the same name cannot take.
    fn binding_in_place_of(&mut self, call: &NodeCall<'_>) -> Option<Found> {
        let may_yield = library::yields_to_any_module(call.built_in) && self.standard_call().is_none();
        let found = may_yield.then(|| self.files.find_binding(call.name, &mut self.setup.loader))??;
        self.module_arguments(&found.module, call).is_ok().then_some(found)
    }

    /// Resolves a name, and reports the mistakes of the file that defines it, if any.
    fn callee(&mut self, name: Name, arguments: &[Argument]) -> Result<Callee<'a>> {
        let failure = match self.resolve_callee(name) {
            Ok(Some(callee)) => return Ok(callee),
            Ok(None) => None,
            Err(failure) if failure.is_reported() => return Err(failure),
            Err(failure) => Some(failure),
        };
        let Some((mistakes, found)) = self.files.salvage(name) else {
            return Err(failure.unwrap_or_else(|| self.unknown_function(name, arguments)));
        };
        let note = format!("the file is read for the call of `{}`", self.text(name));
        for (count, mistake) in mistakes.into_iter().enumerate() {
            self.mistakes.add(if count == 0 { mistake.note(&note, name.span) } else { mistake });
        }
        found.map(Callee::Module).ok_or_else(Diagnostic::reported)
    }

    pub(super) fn resolve_callee(&mut self, name: Name) -> Result<Option<Callee<'a>>> {
        let node = library::find(self.text(name));
        if self.standard_call().is_some() {
            let module = self.files.standard().get(&name.symbol).cloned();
            return Ok(node
                .map(Callee::Node)
                .or(module.map(|module| Callee::Module(Found { module, kind: ModuleKind::Standard }))));
        }
        if let Some(module) = self.modules.get(&name.symbol) {
            let module = module.clone().ok_or_else(Diagnostic::reported)?;
            return Ok(Some(Callee::Module(Found { module, kind: ModuleKind::Defined })));
        }
        if let Some(node) = self.options.nodes.get(self.text(name)) {
            return Ok(Some(Callee::Host(node)));
        }
        if let Some(node) = node.filter(|node| !library::yields_to_modules(node.name)) {
            return Ok(Some(Callee::Node(node)));
        }
        let folders: Vec<_> = self.setup.loader.home.iter().chain(&self.options.libraries).cloned().collect();
        let yields = library::yields_to_any_module(self.text(name)) || FORMS.contains(&self.text(name));
        let found = self.files.find(name, node.is_some(), yields, &folders, &mut self.setup.loader)?;
        Ok(found.map(Callee::Module).or(node.map(Callee::Node)))
    }

    /// Lowers call `number` of the current statement.
    fn call_node(&mut self, node: &'static NodeDef, call: &NodeCall<'_>, number: u32) -> Result<Outputs> {
        let mut lowered = if node.rules.contains(Rules::IMPLICIT_KEY) && call.arguments.is_empty() {
            let label = self.label(number, call.span)?;
            Lowered { constants: vec![label.into()], wires: vec![self.key_of_draw(call.span)?], spans: Vec::new() }
        } else {
            self.node_arguments(call)?
        };
        self.check_call(call, &lowered)?;
        if node.rules.contains(Rules::READS_ENVIRONMENT) {
            self.trace_environment_read();
        }
        if node.rules.contains(Rules::COMPARES) {
            self.spell_beside_decimals(&mut lowered.wires);
        }
        if node.rules.contains(Rules::PERMUTES) {
            if lowered.spans[2].is_none() {
                lowered.wires[2] = self.key_around(lowered.wires[0], call.span)?.unwrap_or(lowered.wires[2]);
            }
            self.setup.label = self.label(number, call.span)?;
        }
        let Lowered { constants, wires, .. } = lowered;
        if node.rules.contains(Rules::ROUNDS_EXACTLY) {
            self.blame(&call.subject, call.span);
            let rounded = self.rounded(wires[0], constants[0].view().bits(), call.span);
            let rounded = rounded.map_err(|error| error.within(&call.subject).at(call.span))?;
            self.note_formula(rounded, Formula::Call(node.rules, wires));
            return Ok(smallvec![rounded]);
        }
        if node.rules.contains(Rules::MEASURES) && matches!(self.column_type(wires[0]), ColumnType::List(_)) {
            return Ok(smallvec![self.growing(call.span, |this| this.graph.list_len(wires[0]))?]);
        }
        let mut outputs = self.build_node(node, &call.subject, &constants, &wires, call.span)?;
        if let Some(ty) = self.shared_type(choices(node, &wires)) {
            outputs[0] = self.typed(outputs[0], ty);
        }
        let marks = self.marks_of_result(node, &wires, outputs[0]);
        self.mark(outputs[0], marks);
        self.note_formula(outputs[0], Formula::Call(node.rules, wires.clone()));
        self.asserts |= node.rules.contains(Rules::ASSERTS);
        self.unset.tested.extend(wires.first().filter(|_| node.rules.contains(Rules::TESTS_NONE)));
        Ok(outputs)
    }

    fn marks_of_result(&mut self, node: &NodeDef, wires: &[Wire], result: Wire) -> Marks {
        if node.rules.contains(Rules::RANDOM) {
            return Marks::RANDOM;
        } else if node.rules.contains(Rules::WRAPS) {
            return self.wrapping_marks(wires);
        }
        let shared = choices(node, wires).map(|arm| self.marks(arm)).reduce(Marks::intersection);
        shared.filter(|_| !wires.contains(&result)).unwrap_or_default()
    }

    /// Refuses arguments that each fit their parameter, but cannot have been meant.
    fn check_call(&mut self, call: &NodeCall<'_>, lowered: &Lowered) -> Result<()> {
        let span_of = |place: usize| lowered.spans[place].unwrap_or(call.span);
        if call.rules.contains(Rules::RISES) {
            self.check_constant_rate(call, lowered)?;
        }
        if call.rules.contains(Rules::SERIES) {
            self.check_own_series(call, lowered)?;
        }
        if call.rules.contains(Rules::ROUNDS_EXACTLY) {
            self.check_not_truncated(&call.subject, lowered.wires[0], span_of(0))?;
        }
        if call.rules.contains(Rules::DIVIDES)
            && self.frames[self.frame].strict_values
            && self.variation(lowered.wires[1]).is_none()
            && self.starting_value(lowered.wires[1], span_of(1)).is_ok_and(|n| n == 0u64.into())
        {
            bail!(span_of(1) => "the divisor of {} is always 0", call.subject);
        }
        if call.rules.contains(Rules::PARSES_TIME)
            && let [Argument { value: Expr { kind: ExprKind::Chain(year, _), span }, .. }] = call.arguments
            && matches!(year.kind, ExprKind::Integer(_))
            && self.files.sources.text(*span).matches('-').count() == 2
        {
            let error = Diagnostic::new(format!("this is arithmetic, not a {}", call.built_in)).at(*span);
            return Err(with_quotes(error, *span));
        }
        Ok(())
    }

    pub(super) fn build_node(
        &mut self,
        node: &NodeDef,
        subject: &str,
        constants: &[Value],
        wires: &[Wire],
        span: Span,
    ) -> Result<Outputs> {
        self.blame(subject, span);
        let outputs = (node.build)(&Build::new(&mut self.graph), &mut self.setup, constants, wires);
        outputs.map_err(|error| error.within(subject).at(span))
    }
}

/// The values that a node chooses among. Constants become a table, which passes on neither their marks nor their types.
fn choices<'w>(node: &NodeDef, wires: &'w [Wire]) -> impl Iterator<Item = Wire> + use<'w> {
    let skipped = if node.rules.intersects(Rules::CHOOSES | Rules::CHOOSES_BY_WEIGHT) { 1 } else { wires.len() };
    wires.iter().copied().skip(skipped).step_by(if node.rules.contains(Rules::CHOOSES) { 1 } else { 2 })
}
