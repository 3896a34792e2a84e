//! Frames, which map a body's names to values. A statement is lowered on first use, so their order is free.

use super::Lowerer;
use super::origin::Marks;
use super::site::{Key, Location};
use super::table::Row;
use crate::diagnostics::{Diagnostic, Result, Span, bail};
use crate::dsl::syntax::ast::{Body, Name, Statement, Symbol};
use crate::dsl::{Named, Role};
use crate::ir::{Scope, Wire, deeper};
use crate::library::Outputs;
use foldhash::{HashMap, HashSet};
use std::rc::Rc;

pub(super) type FrameId = usize;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FrameKind {
    Top,
    Traversal,
    Row(Row),
    Module,
    /// A standard module, with the user's call that led to it.
    Standard(Span),
    /// Only the elements of a comprehension.
    Elements,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub kind: FrameKind,
    /// The enclosing frame, which is searched next.
    pub parent: Option<FrameId>,
    pub scope: Scope,
    pub strict_values: bool,
    /// The owner and key of its statements.
    pub location: Location,
    /// The frame of the row that it belongs to, in a table or a header.
    pub row: Option<FrameId>,
    /// Parameters and elements, which hide the statements' names.
    pub given: HashMap<Symbol, Wire>,
    /// For each name, the number of its statement and its index among that statement's names.
    pub defined: Rc<HashMap<Symbol, (usize, usize)>>,
    /// The names whose definition did not parse, or that are defined twice.
    pub poisoned: HashSet<Symbol>,
    pub items: Body,
    /// The values of the statements that hold an assertion.
    pub assertions: Vec<Wire>,
    /// Only for the statements that were needed, since a look-up needs few of a table's.
    states: HashMap<usize, Progress>,
}

#[derive(Clone)]
enum Progress {
    /// With its index in `Lowerer::lowering`.
    Lowering(usize),
    Done(Outputs),
    Failed,
}

pub(super) enum Resolution {
    Wire(Wire),
    /// A frame, the number of a statement in it, and an index among that statement's names.
    Statement(FrameId, usize, usize),
    Poisoned,
}

impl Lowerer<'_> {
    /// Opens and enters a frame in the graph's current scope. Returns the previous frame.
    pub(super) fn open_frame(&mut self, kind: FrameKind, parent: Option<FrameId>) -> FrameId {
        let strict_values =
            parent.map_or(kind == FrameKind::Top && self.options.strict, |parent| self.frames[parent].strict_values);
        self.frames.push(Frame {
            kind,
            parent,
            scope: self.graph.scope,
            strict_values,
            location: Location::default(),
            row: None,
            given: HashMap::default(),
            defined: Rc::default(),
            poisoned: HashSet::default(),
            items: Body::default(),
            assertions: Vec::new(),
            states: HashMap::default(),
        });
        std::mem::replace(&mut self.frame, self.frames.len() - 1)
    }

    /// Returns to `outer`. The current frame is freed unless a row's frame was opened after it.
    pub(super) fn close_frame(&mut self, outer: FrameId) {
        self.frames.truncate(self.frames.len() - usize::from(self.frame + 1 == self.frames.len()));
        self.frame = outer;
    }

    pub(super) fn open_elements(
        &mut self,
        parent: FrameId,
        elements: impl IntoIterator<Item = (Symbol, Wire)>,
    ) -> FrameId {
        let outer = self.open_frame(FrameKind::Elements, Some(parent));
        self.frames[self.frame].given.extend(elements);
        outer
    }

    /// Lowers something once for each activation, in a copy of the current body in which `cycle` is 0.
    pub(super) fn at_first_cycle<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let body = &self.frames[self.frame];
        let (cycles, mut copy) = (body.scope, Frame { scope: self.graph.parent(body.scope), ..body.clone() });
        copy.states.retain(|_, state| !matches!(state, Progress::Done(wires) if wires.iter().any(|&wire| self.graph[wire].scope == cycles)));
        self.graph.scope = copy.scope;
        let zero = self.build().constant(0u64);
        copy.given.insert(self.files.names.intern("cycle"), zero);
        if let Key::Within(_, cycle) = &mut copy.location.key {
            *cycle = zero;
        }
        let key = std::mem::replace(&mut self.location.key, copy.location.key.clone());
        self.frames.push(copy);
        let outer = std::mem::replace(&mut self.frame, self.frames.len() - 1);
        let lowered = lower(self)?;
        self.close_frame(outer);
        (self.graph.scope, self.location.key) = (cycles, key);
        Ok(lowered)
    }

    /// Lowers the statements with these numbers in the current frame, and gives the wires of those that do not fail.
    pub(super) fn body(&mut self, items: &Body, numbers: impl Iterator<Item = usize> + Clone) -> Vec<Named> {
        self.declare(items, numbers.clone());
        self.declared_body(items, numbers)
    }

    pub(super) fn declared_body(&mut self, items: &Body, numbers: impl Iterator<Item = usize> + Clone) -> Vec<Named> {
        let (frame, mut wires) = (self.frame, Vec::new());
        for number in self.in_order_of_need(items, numbers.clone()) {
            _ = self.statement_outputs(frame, number);
        }
        for number in numbers {
            let statement = &items[number].statement;
            let role = match statement {
                Statement::Input { .. } | Statement::Extern { .. } => Role::Input,
                Statement::Binding { modifiers, .. } => Role::Binding(*modifiers),
                Statement::Destructuring { .. } => Role::Binding(Default::default()),
                Statement::Tile(_) => Role::Tile,
                _ => continue,
            };
            let named = statement.names().iter().zip(self.statement_outputs(frame, number).unwrap_or_default());
            for (&name, wire) in named {
                wires.push(self.named(self.text(name).to_owned(), wire, role, name.span));
            }
        }
        self.check_distinct(&wires);
        wires
    }

    /// Reports two outputs such as `index` with and without backticks, which would have one name in a file.
    fn check_distinct(&mut self, wires: &[Named]) {
        let is_written = if self.row_of(self.frame).is_some() { Named::is_column } else { Named::is_output };
        let quoted: HashMap<_, _> = wires
            .iter()
            .filter(|named| named.is_quoted && is_written(named))
            .map(|own| (&own.name, own.span))
            .collect();
        for plain in wires.iter().filter(|named| !named.is_quoted && is_written(named)) {
            if let Some(&other) = quoted.get(&plain.name) {
                let error = Diagnostic::new(format!("two columns would be written as `{}`", plain.name));
                self.report(error.at(plain.span).note("the other is", other).help("give one of them another name"));
            }
        }
    }

    pub(super) fn named(&mut self, spelling: String, wire: Wire, role: Role, span: Span) -> Named {
        self.note_type(&spelling, wire, span);
        let (name, is_quoted) = (crate::text::without_backticks(&spelling).into_owned(), spelling.starts_with('`'));
        let refusal = self.check_not_child_key(wire, span).err();
        let is_random = self.has(wire, Marks::RANDOM);
        Named { name, is_quoted, wire, ty: self.column_type(wire), role, span, is_random, refusal }
    }

    pub(super) fn declare(&mut self, items: &Body, numbers: impl Iterator<Item = usize>) {
        let frame = self.frame;
        self.frames[frame].items = items.clone();
        for number in numbers {
            let statement = &items[number].statement;
            if let Statement::Pragma(name) = *statement {
                match self.text(name) {
                    "strict" | "strict_values" => self.frames[frame].strict_values = true,
                    unknown => {
                        let warning = Diagnostic::new(format!("unknown pragma `{unknown}`")).at(name.span);
                        self.warn(warning.help("remove it; the pragmas are `strict` and `strict_values`"));
                    }
                }
            }
            if let Statement::Broken(broken) = statement {
                self.frames[frame].poisoned.extend(broken.names.iter().map(|name| name.symbol));
            }
            for (place, &name) in statement.names().iter().enumerate() {
                let first =
                    *Rc::make_mut(&mut self.frames[frame].defined).entry(name.symbol).or_insert((number, place));
                if first != (number, place) {
                    let error = self.defined_twice("", items[first.0].statement.names()[first.1], name);
                    self.report(error.help("a name has one value in each row; give this one another name"));
                    self.frames[frame].poisoned.insert(name.symbol);
                }
            }
        }
    }

    /// Copies the declarations of another frame into the current one.
    pub(super) fn declare_as_in(&mut self, other: FrameId) {
        let Frame { items, defined, poisoned, strict_values, .. } = &self.frames[other];
        let declared = (items.clone(), defined.clone(), poisoned.clone(), *strict_values);
        let own = &mut self.frames[self.frame];
        (own.items, own.defined, own.poisoned, own.strict_values) = declared;
    }

    /// The statements in dependency order, so that lowering never recurses along a chain of them.
    fn in_order_of_need(&self, items: &Body, numbers: impl Iterator<Item = usize> + Clone) -> Vec<usize> {
        let defined = &self.frames[self.frame].defined;
        // Inputs come first, so that they are numbered as they are written.
        let inputs = numbers.clone().filter(|&number| matches!(items[number].statement, Statement::Input { .. }));
        let (mut order, mut seen, mut path) = (Vec::new(), vec![false; items.len()], Vec::new());
        for number in inputs.chain(numbers) {
            let mut next = Some(number);
            loop {
                if let Some(number) = next.filter(|&number| !std::mem::replace(&mut seen[number], true)) {
                    path.push((number, items[number].reads.iter()));
                }
                let Some((number, reads)) = path.last_mut() else { break };
                next = reads.find_map(|read| defined.get(read)).map(|&(number, _)| number);
                if next.is_none() {
                    order.push(*number);
                    path.pop();
                }
            }
        }
        order
    }

    /// The wires of a statement, which is lowered on first use.
    pub(super) fn statement_outputs(&mut self, frame: FrameId, number: usize) -> Result<Outputs> {
        if frame == 0 && self.trial.is_some() {
            return self.outside_trial(|this| this.statement_outputs(frame, number));
        }
        let table = self.row_of(frame).map(|row| row.table);
        match self.frames[frame].states.get(&number) {
            Some(Progress::Done(outputs)) => return Ok(outputs.clone()),
            Some(Progress::Failed) => return Err(Diagnostic::reported()),
            Some(&Progress::Lowering(place)) => {
                // The cycle may lead through other tables.
                table.map_or(Ok(()), |table| self.enter_column(table, number))?;
                return Err(self.depends_on_itself(place));
            }
            None => _ = self.frames[frame].states.insert(number, Progress::Lowering(self.lowering.len())),
        }
        let items = self.frames[frame].items.clone();
        let statement = &items[number].statement;
        let outer = (self.frame, self.graph.scope, self.producer_depth);
        (self.frame, self.graph.scope, self.producer_depth) = (frame, self.frames[frame].scope, 0);
        let own = if let Statement::Tile(tile) = statement { Some(tile.name) } else { None };
        let outer_tile = std::mem::replace(&mut self.tile, own);
        let location = self.move_to(frame, number);
        self.lowering.push((frame, number));
        let outer_asserts = std::mem::take(&mut self.asserts);

        let lower = |this: &mut Self| deeper(|| this.statement(statement, number));
        let outputs = match table {
            Some(table) => self.in_column(table, number, lower),
            None => self.recover(lower),
        };
        self.lowering.pop();
        if std::mem::replace(&mut self.asserts, outer_asserts) {
            self.frames[frame].assertions.extend(outputs.iter().flatten());
        }
        (self.tile, self.location) = (outer_tile, location);
        (self.frame, self.graph.scope, self.producer_depth) = outer;
        let state = outputs.as_ref().map_or(Progress::Failed, |outputs| Progress::Done(outputs.clone()));
        self.frames[frame].states.insert(number, state);
        outputs
    }

    pub(super) fn has_failed(&self, frame: FrameId, number: usize) -> bool {
        matches!(self.frames[frame].states.get(&number), Some(Progress::Failed))
    }

    /// Moves to a statement, and returns the previous location.
    pub(super) fn move_to(&mut self, frame: FrameId, number: usize) -> Location {
        let Frame { items, location, .. } = &self.frames[frame];
        std::mem::replace(&mut self.location, Location { item: Some(items[number].clone()), ..location.clone() })
    }

    /// The error for a dependency cycle that starts at `self.lowering[place]`.
    fn depends_on_itself(&self, place: usize) -> Diagnostic {
        let (own, _) = self.lowering[place];
        let names = self.lowering[place..].iter().take(9).filter(|&&(frame, _)| frame == own);
        let names: Vec<_> =
            names.flat_map(|&(frame, number)| self.frames[frame].items[number].statement.names().first()).collect();
        let mut others: Vec<_> = names[1..].iter().map(|&&name| format!("`{}`", self.text(name))).collect();
        if let Some(first) = others.first_mut() {
            first.insert_str(0, ", through ");
        }
        let error = Diagnostic::new(format!("`{}` depends on itself{}", self.text(*names[0]), others.join(", ")));
        error.at(names[0].span).help(match others.is_empty() {
            true => "compute the value from `cycle`, the number of the row; in a table, `prev(x, first)` reads the row before",
            false => "compute one of them without the others",
        })
    }

    /// Within a standard module, the user's call that led to it.
    pub(super) fn standard_call(&self) -> Option<Span> {
        if let FrameKind::Standard(call) = self.frames[self.frame].kind { Some(call) } else { None }
    }

    /// Whether strict mode applies here. The standard modules are exempt.
    pub(super) fn is_strict(&self) -> bool {
        self.options.strict && self.standard_call().is_none()
    }

    pub(super) fn row_of(&self, frame: FrameId) -> Option<Row> {
        if let FrameKind::Row(row) = self.frames[frame].kind { Some(row) } else { None }
    }

    /// `row_of` for a frame that is known to be of a row.
    pub(super) fn row_at(&self, frame: FrameId) -> Row {
        self.row_of(frame).expect("the frame was opened for a row")
    }

    pub(super) fn visible_frames(&self) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(self.frame), |&frame| self.frames[frame].parent)
    }

    pub(super) fn resolve_name(&self, symbol: Symbol) -> Option<Resolution> {
        self.visible_frames().find_map(|id| {
            let frame = &self.frames[id];
            let defined =
                || frame.defined.get(&symbol).map(|&(number, place)| Resolution::Statement(id, number, place));
            let poisoned = || frame.poisoned.contains(&symbol).then_some(Resolution::Poisoned);
            frame.given.get(&symbol).map(|&wire| Resolution::Wire(wire)).or_else(poisoned).or_else(defined)
        })
    }

    /// The innermost frame that has statements.
    pub(super) fn body_frame(&self) -> FrameId {
        self.visible_frames().find(|&frame| self.frames[frame].kind != FrameKind::Elements).unwrap_or(0)
    }

    pub(super) fn wire_named(&mut self, name: Name) -> Result<Wire> {
        self.trace_read(name.symbol);
        match self.resolve_name(name.symbol) {
            Some(Resolution::Wire(wire)) => Ok(wire),
            Some(Resolution::Statement(frame, number, place)) => match self.frames[frame].items[number].statement {
                Statement::Producer { .. } => {
                    bail!(name.span => "`{0}` is a producer, which has no value; use it as `for {0}`", self.text(name))
                }
                Statement::Cursor(_) => {
                    bail!(name.span => "`{0}` is a cursor; read `{0}.ordinal` or `{0}.cursor`", self.text(name))
                }
                _ => Ok(self.statement_outputs(frame, number)?[place]),
            },
            Some(Resolution::Poisoned) => Err(Diagnostic::reported()),
            None => match self.text(name).parse::<bool>() {
                Ok(literal) => Ok(self.build().constant(literal)),
                Err(_) if self.text(name) == "null" => Err(super::arms::untyped_null(name.span)),
                Err(_) if self.implies_cycle && self.text(name) == "cycle" && self.body_frame() == 0 => {
                    self.imply_cycle(name)
                }
                Err(_) => Err(self.unknown("name", name)),
            },
        }
    }

    fn imply_cycle(&mut self, name: Name) -> Result<Wire> {
        let wire = self.input(name, crate::value::Type::U64)?;
        self.frames[0].given.insert(name.symbol, wire);
        self.implied_cycle = Some(self.named("cycle".to_owned(), wire, Role::Input, name.span));
        Ok(wire)
    }
}
