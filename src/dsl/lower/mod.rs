//! From the syntax tree to the graph: names are resolved, types checked, modules inlined and conversions made explicit.

mod arms;
mod call;
mod cursor;
mod exact;
mod expression;
mod frame;
mod look_up;
mod module;
mod operator;
mod outline;
mod site;
mod source;
mod space;
mod statement;
mod table;
mod tile;
mod tracing;
mod traversal;

use super::modules::Files;
use super::syntax::ast::{Module, Name, Statement, Symbol};
use super::{Body, Compiled, Named, Options, Role, Table, TopCursor};
use crate::error::{Diagnostic, Result, bail};
use crate::graph::{Evaluator, Facts, Graph, Scope};
use crate::library::{Build, Op, Setup, Traits};
use crate::source::{Site, Span};
use crate::value::{Type, Value, Wire};
use foldhash::{HashMap, HashSet};
use frame::{Frame, FrameId, FrameKind};
use std::rc::Rc;
use std::sync::Arc;

/// How many expressions and parts of templates may be lowered, beyond one for each byte of source.
const EXPANSION_LIMIT: usize = 1_000_000;
const MOST_WARNINGS: usize = 200;
const MOST_EVENTS: usize = 1000;

pub(super) struct Lowerer<'a> {
    pub files: Files,
    options: &'a Options,
    setup: Setup,
    graph: Graph,
    evaluator: Evaluator,
    /// The frames that are open, the top level first, and the one that names are looked up in.
    frames: Vec<Frame>,
    frame: FrameId,
    modules: HashMap<Symbol, Rc<Module>>,
    /// The modules that are being inlined, outermost first.
    inlining: Vec<Rc<Module>>,
    /// The inputs that were inferred, if the program declares none. Each has whether a wire reads it, or only a producer.
    inferred: Option<Vec<(Name, Wire, bool)>>,
    producer_depth: u32,
    /// The tile whose holes are being lowered.
    tile: Option<Name>,
    standing: site::Standing,
    sites: site::Sites,
    tracing: Option<Box<tracing::Tracing>>,
    tables: table::Tables,
    cursors: Vec<TopCursor>,
    assigned: HashSet<&'a str>,
    /// The values of `const` and `volatile` bindings, which may read non-deterministic nodes in strict mode.
    marked: Vec<Wire>,
    expansion: usize,
    warnings: Vec<Diagnostic>,
    events: Vec<String>,
}

impl<'a> Lowerer<'a> {
    pub fn new(options: &'a Options, setup: Setup) -> Lowerer<'a> {
        Lowerer {
            files: Files::default(),
            options,
            setup,
            graph: Graph::default(),
            evaluator: Evaluator::default(),
            frames: Vec::new(),
            frame: 0,
            modules: HashMap::default(),
            inlining: Vec::new(),
            inferred: None,
            producer_depth: 0,
            tile: None,
            standing: Default::default(),
            sites: Default::default(),
            tracing: options.traces.then(Box::default),
            tables: Default::default(),
            cursors: Vec::new(),
            assigned: HashSet::default(),
            marked: Vec::new(),
            expansion: 0,
            warnings: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn program(&mut self, name: &str, text: Arc<str>) -> Result<(Body, Vec<Table>)> {
        self.options.nodes.keys().try_for_each(|name| super::syntax::check_name(name, "a node"))?;
        self.options.delimiters.check()?;
        let mut items = self.files.parse(name, text, &self.options.delimiters)?;
        for tile in &self.options.tiles {
            items.push(Rc::new(self.files.parse_tile(tile, &self.options.delimiters)?));
        }
        let items: Rc<[_]> = items.into();
        self.modules = self.files.definitions(&items)?;
        self.declare_tables(&items)?;
        if self.tables.is_empty() && !items.iter().any(|item| matches!(item.statement, Statement::Input { .. })) {
            if self.options.strict {
                bail!(Span::default() => "strict mode needs an `input` statement, such as `input cycle: u64`");
            }
            self.inferred = Some(Vec::new());
        }
        self.open_frame(FrameKind::Top, None);
        let mut wires = self.body(&items, 0..items.len())?;
        for (name, wire, is_read) in self.inferred.take().unwrap_or_default() {
            if !is_read {
                bail!(name.span => "unknown name `{}`", self.text(name));
            }
            wires.push(Named { name: self.text(name).to_owned(), wire, role: Role::Input, span: name.span });
        }
        let (traversals, mut tables) = (self.traversals(&items)?, self.lower_tables()?);
        self.check_assignments()?;
        if let Some(seed) = self.options.seed.filter(|_| !self.setup.is_seeded) {
            self.warn(Diagnostic::new(format!("the seed {seed} changes nothing, as the program has no draw")));
        }
        if self.options.strict {
            self.check_determinism()?;
        }
        let mut top = Body { wires, traversals };
        self.trace_outline(&items, &top, &tables);
        if !self.options.kept.is_empty() {
            Body::keep_only(
                tables.iter_mut().map(|table| &mut table.body).chain([&mut top]).collect(),
                &self.options.kept,
            )?;
        }
        Ok((top, tables))
    }

    pub fn finish(self, top: Body, tables: Vec<Table>) -> Compiled {
        Compiled {
            graph: self.graph,
            top,
            tables,
            cursors: self.cursors,
            sources: Arc::new(self.files.sources),
            warnings: self.warnings,
            events: self.events,
            trace: self.tracing.map(|tracing| tracing.trace).unwrap_or_default(),
        }
    }

    fn check_assignments(&self) -> Result<()> {
        let Some(name) = self.options.assignments.keys().find(|name| !self.assigned.contains(name.as_str())) else {
            return Ok(());
        };
        let known = self.graph.inputs.iter().map(|input| input.name.as_str()).filter(|name| !name.is_empty());
        let help = match known.clone().collect::<Vec<_>>().join(", ") {
            list if list.is_empty() => "the program has no extern, `shared` binding or input".to_owned(),
            list => format!("these can be assigned: {list}"),
        };
        let message =
            format!("cannot assign {}: it is no extern, `shared` binding or input", crate::error::quoted(name));
        Err(Diagnostic::new(message).help(help).suggest(name, known))
    }

    fn check_determinism(&self) -> Result<()> {
        let uses = self.graph.uses(&self.marked);
        for wire in self.graph.wires().filter(|wire| uses[wire.index()] == 0) {
            if let (Op::Call(func), Some(site)) = (&self.graph[wire].op, &self.graph[wire].site)
                && func.traits.contains(Traits::NONDETERMINISTIC)
            {
                bail!(site.span => "{} is not deterministic, so strict mode needs a `volatile` or `const` binding that reads it", site.subject);
            }
        }
        Ok(())
    }

    fn text(&self, name: Name) -> &str {
        &self.files.names[name.symbol]
    }

    fn type_of(&self, wire: Wire) -> Type {
        self.graph[wire].ty
    }

    fn type_named(&self, name: Name) -> Result<Type> {
        Type::parse(self.text(name)).map_err(|error| error.at(name.span))
    }

    /// Adds nodes that cannot fail.
    fn build(&mut self) -> Build<'_> {
        Build::new(&mut self.graph)
    }

    /// Says what a failure of the nodes that are added next is blamed on.
    fn blame(&mut self, subject: impl Into<String>, span: Span) {
        let span = if let FrameKind::Standard(call) = self.frames[self.frame].kind { call } else { span };
        let mut subject = subject.into();
        subject.extend(self.tile.map(|tile| format!(" in tile `{}`", self.text(tile))));
        self.graph.site = Some(Arc::new(Site { subject, span, is_tile: false }));
    }

    /// The implicit conversion of a value, if there is one.
    fn convert(&mut self, wire: Wire, to: Type, span: Span) -> Option<Wire> {
        if self.type_of(wire) == to {
            return Some(wire);
        }
        self.trace_conversion(wire, to, span);
        self.blame(format!("the conversion to {to}"), span);
        self.build().convert(wire, to)
    }

    /// The implicit conversion of the value of `what`.
    fn convert_for(&mut self, what: impl std::fmt::Display, wire: Wire, to: Type, span: Span) -> Result<Wire> {
        self.convert(wire, to, span).ok_or_else(|| self.mismatch(what, wire, to).at(span))
    }

    fn mismatch(&self, what: impl std::fmt::Display, wire: Wire, to: Type) -> Diagnostic {
        let from = self.type_of(wire);
        let error =
            Diagnostic::new(format!("{what} needs type {}, but this is of type {}", to.described(), from.described()));
        match (from, to) {
            (Type::F64, Type::U64) => {
                error.help("say how to round it: `floor_to_u64`, `round_to_u64` or `ceil_to_u64`")
            }
            (Type::F64 | Type::Decimal { .. }, Type::Decimal { scale }) => {
                error.help(format!("round it with `to_decimal(x, {scale})`"))
            }
            (Type::Str, _) if to.is_time() => error.help(format!("to read the text, write `{to}(…)`")),
            (Type::Decimal { .. }, Type::F64)
            | (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp | Type::I64) => {
                error.help(format!("convert it with `as {to}`"))
            }
            (Type::Str, _) if to.is_scalar() => error.help(format!("to read a number from text, use `as {to}`")),
            (Type::I64, Type::U64) | (Type::F64, Type::I64) => error.help(format!("convert it with `as {to}`")),
            _ => error,
        }
    }

    /// What keeps a value from being a constant, if anything does.
    fn variation(&self, wire: Wire) -> Option<&'static str> {
        let node = &self.graph[wire];
        let causes = [
            (Facts::INPUT, "an input"),
            (Facts::VOLATILE, "a `volatile` binding or a cursor"),
            (Facts::EXTERN, "an extern or a `shared` binding"),
            (Facts::NONDETERMINISTIC, "a non-deterministic node"),
        ];
        let cause = causes.into_iter().find(|(fact, _)| node.facts.contains(*fact)).map(|(_, cause)| cause);
        cause.or((node.scope != Scope::CYCLE).then_some("an element or the cycle of a `for`"))
    }

    /// The value that `what` needs at compile time.
    fn constant(&mut self, what: impl std::fmt::Display, wire: Wire, span: Span) -> Result<Value> {
        if let Some(cause) = self.variation(wire) {
            let error = Diagnostic::new(format!("{what} needs a constant, but this depends on {cause}")).at(span);
            let can_be_fixed = self.graph[wire].scope == Scope::CYCLE && !self.graph[wire].facts.contains(Facts::INPUT);
            return Err(if can_be_fixed {
                error.help("bind it with `const` first, which fixes its value at the start")
            } else {
                error
            });
        }
        self.starting_value(wire, span)
    }

    /// The value of a wire before the first cycle.
    fn starting_value(&mut self, wire: Wire, span: Span) -> Result<Value> {
        self.evaluator.value(&self.graph, wire).cloned().map_err(|error| error.at(span))
    }

    /// Counts work against the limit that keeps modules, splices and look-ups from multiplying without end.
    fn spend(&mut self, work: usize, span: Span) -> Result<()> {
        self.expansion += work;
        if self.expansion > EXPANSION_LIMIT + self.files.sources.len() {
            bail!(span => "the modules, splices, look-ups and producers expand to more than {EXPANSION_LIMIT} expressions and pieces");
        }
        Ok(())
    }

    fn warn(&mut self, warning: Diagnostic) {
        let in_standard = matches!(self.frames[self.frame].kind, FrameKind::Standard(_));
        if !in_standard && self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn note(&mut self, event: impl FnOnce(&Self) -> String) {
        match self.events.len() {
            ..MOST_EVENTS => self.events.push(event(self)),
            MOST_EVENTS => self.events.push("further events are left out".to_owned()),
            _ => {}
        }
    }
}
