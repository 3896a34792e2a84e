//! Comprehensions: clauses, unions, filters, orders and producers.

use super::Lowerer;
use super::frame::Resolution;
use super::source::{Wiring, common_type};
use crate::comprehension::{Binding, Clause, Element, MAX_SOBOL_AXES, Source, Space, Strategy};
use crate::diagnostics::{Diagnostic, Result, Span, bail, halt};
use crate::dsl::syntax::ast::{self, Base, Name, Statement, Symbol};
use crate::ir::{Domain, Loop, Op, Wire, deeper};
use crate::value::{ColumnType, Type};
use std::sync::Arc;

/// How deep loops may nest, and how long a chain of derived producers may be.
const MAX_DEPTH: u32 = 200;
/// How deep unions and producers may nest in one comprehension, counted together.
const MAX_NESTING: u32 = 400;
/// The most axes of a product.
const MAX_CLAUSES: usize = 1000;

/// A loop that was entered.
pub(super) struct Entered {
    pub head: Loop,
    pub elements: Vec<(Name, Wire)>,
    /// The names of the elements, if the space failed.
    pub poisoned: Vec<Symbol>,
}

struct TypedSpace {
    space: Space,
    elements: Vec<(Name, Wire)>,
    /// A continuous element that no order has sampled yet.
    unsampled: Option<Name>,
}

impl Lowerer<'_> {
    /// Enters a loop over a space, and gives its elements. The caller leaves the loop.
    /// If the space fails, an empty loop stands in, so that the body is still checked.
    pub(super) fn enter_space(&mut self, space: &ast::SpaceExpr) -> Result<Entered> {
        match self.recover(|this| this.enter_sound_space(space)) {
            Ok((head, elements)) => Ok(Entered { head, elements, poisoned: Vec::new() }),
            Err(failure) if !space.writes_its_names() => Err(failure),
            Err(_) => {
                let domain = Domain::Count(self.build().constant(0u64));
                let head = Loop::new(self.graph.enter_loop(), domain);
                Ok(Entered { head, elements: Vec::new(), poisoned: space.element_names() })
            }
        }
    }

    fn enter_sound_space(&mut self, space: &ast::SpaceExpr) -> Result<(Loop, Vec<(Name, Wire)>)> {
        if self.graph.depth(self.graph.scope) >= MAX_DEPTH {
            halt!(space.span => "loops are nested more than {MAX_DEPTH} deep");
        }
        let mut wiring = Wiring::default();
        if let Some((name, expr)) = lone_value(space) {
            let context = format!("the source of `{}`", self.text(name));
            let value = self.expression(expr).map_err(|error| error.at(expr.span).within(context))?;
            if matches!(self.column_type(value), ColumnType::List(_)) {
                return self.enter_list(name, value, space.span);
            }
            wiring.lowered = Some(value);
        }
        self.blame("the loop", space.span);
        let index = self.graph.enter_loop();
        let typed = self.space(space, &mut wiring)?;
        self.check_sampled(&typed)?;
        let is_given = wiring.elements.first() == typed.elements.first().map(|(_, wire)| wire);
        if let Some((count, element)) = is_given.then(|| self.as_count(&typed.space, &wiring, index)).flatten() {
            return Ok((Loop::new(index, Domain::Count(count)), vec![(typed.elements[0].0, element)]));
        }
        let domain =
            Domain::Space { space: Arc::new(typed.space), expressions: wiring.expressions, elements: wiring.elements };
        Ok((Loop::new(index, domain), typed.elements))
    }

    /// A list needs no enumerator: it is a count, and an item that follows from the index.
    fn enter_list(&mut self, name: Name, list: Wire, span: Span) -> Result<(Loop, Vec<(Name, Wire)>)> {
        let count = self.graph.list_len(list);
        let count = self.build().or_zero(count);
        self.blame("the loop", span);
        let index = self.graph.enter_loop();
        Ok((Loop::new(index, Domain::Count(count)), vec![(name, self.walked_item(list, index, span)?)]))
    }

    /// An item of a list that is being walked, and so is not None.
    fn walked_item(&mut self, list: Wire, index: Wire, span: Span) -> Result<Wire> {
        let (ty, b) = (self.column_type(list), self.build());
        let list = if b.is_nullable(list) { b.push(Op::Unwrap, &[list], Type::Json) } else { list };
        let list = self.typed(list, ty);
        self.known_item(list, index, span)
    }

    /// A plain range of u64 needs no enumerator: it is a count, and an element that follows from the index.
    fn as_count(&mut self, space: &Space, wiring: &Wiring, index: Wire) -> Option<(Wire, Wire)> {
        let Space::Product { clauses, .. } = space else { return None };
        let [Clause { bindings, .. }] = &clauses[..] else { return None };
        let [Binding { source: Source::Range { bounds, step: None, ty: Type::U64, .. }, .. }] = &bindings[..] else {
            return None;
        };
        let (from, to) = (wiring.expressions[bounds.from.0], wiring.expressions[bounds.to.0]);
        let scope = self.graph.scope;
        if [from, to].into_iter().any(|bound| self.graph[bound].nullable || self.graph[bound].scope == scope) {
            return None;
        }
        let b = self.build();
        Some((b.range_len(from, to, bounds.inclusive, 1), b.add(from, index)))
    }

    /// Checks a producer where it is written, whether or not it is used.
    pub(super) fn check_producer(&mut self, space: &ast::SpaceExpr) -> Result<()> {
        self.graph.enter_loop();
        self.producer_depth += 1;
        self.space(space, &mut Wiring::default())?;
        self.producer_depth -= 1;
        self.graph.leave_loop();
        Ok(())
    }

    fn check_sampled(&self, typed: &TypedSpace) -> Result<()> {
        let Some(name) = typed.unsampled else { return Ok(()) };
        let message = format!("`{}` is continuous, so it has no tuples until an order samples it", self.text(name));
        Err(Diagnostic::new(message).at(name.span).help("add a `step`, or one of the orders halton, sobol, shuffle, lhs and extrema with a count: `order halton/100`"))
    }

    fn space(&mut self, written: &ast::SpaceExpr, wiring: &mut Wiring) -> Result<TypedSpace> {
        self.spend(1, written.span)?;
        wiring.nesting += 1;
        if wiring.nesting > MAX_NESTING {
            halt!(written.span => "unions and producers are nested more than {MAX_NESTING} deep");
        }
        let mut typed = deeper(|| match &written.base {
            Base::Producer(name) => self.producer(*name, wiring),
            Base::Union(members) => {
                let members = members.iter().map(|member| self.space(member, wiring)).collect::<Result<_>>()?;
                self.union(members, wiring)
            }
            Base::Clauses(clauses)
                if clauses.len() > 1 && clauses.iter().all(|clause| binds_the_same(clause, &clauses[0])) =>
            {
                let members = clauses.chunks(1).map(|clause| self.product(clause, wiring)).collect::<Result<_>>()?;
                self.union(members, wiring)
            }
            Base::Clauses(clauses) => self.product(clauses, wiring),
        })?;
        wiring.nesting -= 1;
        if let Some(predicate) = &written.predicate {
            let outer = self.open_elements(self.frame, typed.elements.iter().map(|&(name, wire)| (name.symbol, wire)));
            let key = typed.elements.iter().fold(self.location.key.clone(), |key, &(_, wire)| key.within(wire));
            let key = std::mem::replace(&mut self.location.key, key);
            let predicate = wiring.expression(self.condition(predicate)?);
            self.location.key = key;
            self.close_frame(outer);
            typed.space = Space::Filter { base: Box::new(typed.space), predicate };
        }
        if let Some(order) = written.order {
            use Strategy::*;
            if order.count.is_some() && matches!(order.strategy, Halton | Sobol | Shuffle | Lhs | Extrema) {
                typed.unsampled = None;
            }
            self.check_sampled(&typed)?;
            if order.strategy == Sobol
                && let (Space::Product { clauses, dependent: false }, _) = typed.space.grid_for(Sobol)
                && clauses.len() > MAX_SOBOL_AXES
            {
                bail!(order.span => "the order `sobol` takes at most {MAX_SOBOL_AXES} axes, but there are {}", clauses.len());
            }
            typed.space = Space::Ordered { base: Box::new(typed.space), order };
        }
        Ok(typed)
    }

    /// A fresh copy of a producer, with its names resolved where it is defined.
    fn producer(&mut self, name: Name, wiring: &mut Wiring) -> Result<TypedSpace> {
        let (frame, number) = match self.resolve_name(name.symbol) {
            Some(Resolution::Statement(frame, number, _))
                if matches!(self.frames[frame].items[number].statement, Statement::Producer { .. }) =>
            {
                (frame, number)
            }
            Some(Resolution::Poisoned) => return Err(Diagnostic::reported()),
            Some(_) => {
                bail!(name.span => "`{0}` is no producer; to go through a value, write `for item in {0}`", self.text(name))
            }
            None => return Err(self.unknown("producer", name)),
        };
        if self.producer_depth >= MAX_DEPTH {
            halt!(name.span => "producers derive from each other more than {MAX_DEPTH} deep");
        }
        self.trace_read(name.symbol);
        self.statement_outputs(frame, number)?;
        let items = self.frames[frame].items.clone();
        let Statement::Producer { space, .. } = &items[number].statement else { unreachable!("checked above") };
        let outer = (std::mem::replace(&mut self.frame, frame), self.move_to(frame, number));
        self.producer_depth += 1;
        let typed = self.space(space, wiring)?;
        self.producer_depth -= 1;
        (self.frame, self.location) = outer;
        Ok(typed)
    }

    fn element(&mut self, ty: Type, wiring: &mut Wiring) -> (Element, Wire) {
        wiring.elements.push(self.build().push(Op::Element, &[], ty));
        (Element(wiring.elements.len() - 1), wiring.elements[wiring.elements.len() - 1])
    }

    fn product(&mut self, written: &[ast::ClauseExpr], wiring: &mut Wiring) -> Result<TypedSpace> {
        if let Some(extra) = written.get(MAX_CLAUSES) {
            bail!(extra.bindings[0].0.span => "a comprehension has at most {MAX_CLAUSES} clauses");
        }
        let outer = self.open_elements(self.frame, []);
        let (first_expression, first_element) = (wiring.expressions.len(), wiring.elements.len());
        let (mut clauses, mut elements, mut unsampled) = (Vec::new(), Vec::<(Name, Wire)>::new(), None);
        let mut outcome = Ok(());
        for clause in written {
            let mut bindings = Vec::new();
            for (name, written) in &clause.bindings {
                let text = self.text(*name).to_owned();
                (wiring.indexed, wiring.listed) = (None, Vec::new());
                let source = self.recover(|this| {
                    let source = this.source(written, clause.bindings.len() == 1, wiring);
                    source.map_err(|error| error.within(format_args!("the source of `{text}`")))
                });
                let Ok((source, ty)) = source.map_err(|failure| outcome = Err(failure)) else {
                    self.frames[self.frame].poisoned.insert(name.symbol);
                    continue;
                };
                unsampled = unsampled.or(matches!(source, Source::Continuous { .. }).then_some(*name));
                let (element, mut wire) = self.element(ty, wiring);
                if let Some(list) = wiring.indexed.take() {
                    wire = self.walked_item(list, wire, written.span)?;
                } else if is_listed(&source) {
                    let declared = self.shared_type(wiring.listed.iter().copied());
                    self.set_type(wire, declared.filter(|declared| declared.value_type() == ty));
                }
                bindings.push(Binding { element, name: text, span: written.span, source });
                elements.push((*name, wire));
            }
            for &(name, wire) in &elements[elements.len() - bindings.len()..] {
                if self.frames[self.frame].given.insert(name.symbol, wire).is_some() {
                    bail!(name.span => "the element `{}` is bound twice; only clauses that all bind the same name make a union", self.text(name));
                }
            }
            clauses.push(Clause { bindings, zip: clause.zip });
        }
        outcome?;
        self.close_frame(outer);
        let dependent = self.reads_any(&wiring.expressions[first_expression..], &wiring.elements[first_element..]);
        if let Some(name) = unsampled.filter(|_| dependent) {
            bail!(name.span => "`{}` is continuous, so no clause beside it may read another's element", self.text(name));
        }
        Ok(TypedSpace { space: Space::Product { clauses, dependent }, elements, unsampled })
    }

    /// Whether any of the expressions reads one of the elements, which belong to the current scope.
    fn reads_any(&self, expressions: &[Wire], elements: &[Wire]) -> bool {
        let (mut pending, mut seen) = (expressions.to_vec(), foldhash::HashSet::default());
        while let Some(wire) = pending.pop() {
            if wire >= elements[0] && seen.insert(wire) {
                self.graph[wire].visit_reads(|read| pending.push(read));
            }
        }
        elements.iter().any(|wire| seen.contains(wire))
    }

    fn union(&mut self, members: Vec<TypedSpace>, wiring: &mut Wiring) -> Result<TypedSpace> {
        let names = |member: &TypedSpace| {
            member.elements.iter().map(|&(name, _)| self.text(name)).collect::<Vec<_>>().join(", ")
        };
        for member in &members {
            self.check_sampled(member)?;
            if let Some((name, _)) = member.elements.iter().find(|(_, wire)| !wiring.elements.contains(wire)) {
                bail!(name.span => "only a list that is written in brackets, without None, can be part of a union";
                    help "walk its places, `0..len(xs)`, and read `xs[i]`");
            }
            if names(member) != names(&members[0]) {
                bail!(member.elements[0].0.span => "the members of a union must bind the same names, but one binds ({}) and this ({})", names(&members[0]), names(member));
            }
        }
        let (mut elements, mut named) = (Vec::new(), Vec::new());
        for (place, &(name, _)) in members[0].elements.iter().enumerate() {
            let ty = common_type(members.iter().map(|member| self.type_of(member.elements[place].1)));
            let ty =
                ty.map_err(|error| error.within(format_args!("the element `{}`", self.text(name))).at(name.span))?;
            let (element, wire) = self.element(ty, wiring);
            self.set_type(wire, self.shared_type(members.iter().map(|member| member.elements[place].1)));
            elements.push((element, ty));
            named.push((name, wire));
        }
        let members = members.into_iter().map(|member| member.space).collect();
        Ok(TypedSpace { space: Space::Union { members, elements }, elements: named, unsampled: None })
    }
}

/// The name and the value of a space that is nothing but `name in value`.
fn lone_value(space: &ast::SpaceExpr) -> Option<(Name, &ast::Expr)> {
    let Base::Clauses(clauses) = &space.base else { return None };
    let [ast::ClauseExpr { bindings, .. }] = &clauses[..] else { return None };
    let [(name, ast::SourceExpr { kind: ast::SourceKind::Value(expr), .. })] = &bindings[..] else { return None };
    (space.predicate.is_none() && space.order.is_none()).then_some((*name, expr))
}

/// Whether all the elements of a source are single values.
fn is_listed(source: &Source) -> bool {
    match source {
        Source::Combined { sources, .. } => sources.iter().all(|source| deeper(|| is_listed(source))),
        _ => matches!(source, Source::One(_) | Source::Values(_)),
    }
}

fn binds_the_same(clause: &ast::ClauseExpr, other: &ast::ClauseExpr) -> bool {
    matches!((&clause.bindings[..], &other.bindings[..]), ([(a, _)], [(b, _)]) if a.symbol == b.symbol)
}
