//! From the syntax tree to the graph: names are resolved, types checked, modules inlined and conversions made explicit.

mod advice;
mod analysis;
mod arguments;
mod arms;
mod call;
mod carried;
mod cursor;
mod declared;
mod exact;
mod expression;
mod family;
mod formula;
mod frame;
mod gather;
mod inference;
mod integers;
mod keys;
mod literal;
mod load_order;
mod look_up;
mod module;
mod money;
mod nested;
mod numbering;
mod operator;
mod order;
mod origin;
mod outline;
mod outputs;
mod recover;
mod series;
mod shared;
mod site;
mod source;
mod space;
mod statement;
mod table;
mod tile;
mod time;
mod totals;
mod tracing;
mod traversal;
mod unset;
mod walk;

use super::mistakes::Mistakes;
use super::modules::Files;
use super::syntax::ast::{Item, Module, Name, Statement, Symbol};
use super::{CompileOptions, Compiled, CompiledBody, CompiledTable, Named, Runner, TopCursor};
use crate::diagnostics::{Diagnostic, Error, Result, Site, Span, halt, quoted};
use crate::ir::{Build, Effects, Evaluator, Flags, Graph, Op, Scope, Wire};
use crate::library::Setup;
use crate::value::{Type, Value};
use foldhash::{HashMap, HashSet};
use formula::Formula;
use frame::{Frame, FrameId, FrameKind};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// How many expressions and parts of templates may be lowered, beyond one for each byte of source.
const EXPANSION_LIMIT: usize = 1_000_000;
/// Compile-time evaluation stops after this many failures, since each may be costly.
const MOST_FAILURES: usize = 16;
const MOST_WARNINGS: usize = 200;
const MOST_EVENTS: usize = 1000;

pub(super) struct Lowerer<'a> {
    files: Files,
    options: &'a CompileOptions,
    setup: Setup,
    graph: Graph,
    evaluator: Evaluator,
    /// The open frames, top level first, and the current one.
    frames: Vec<Frame>,
    frame: FrameId,
    /// The statements that are being lowered, outermost first, by frame and number.
    lowering: Vec<(FrameId, usize)>,
    /// The program's modules. A poisoned one is `None`.
    modules: HashMap<Symbol, Option<Rc<Module>>>,
    /// The modules that are being inlined, outermost first.
    inlining: Vec<module::Call>,
    /// Whether `cycle` is an implicit input, and that input once it is read.
    implies_cycle: bool,
    implied_cycle: Option<Named>,
    producer_depth: u32,
    /// The tile whose holes are being lowered.
    tile: Option<Name>,
    location: site::Location,
    sites: site::Sites,
    origins: origin::Origins,
    column_types: declared::ColumnTypes,
    overlong_products: money::OverlongProducts,
    series: series::Series,
    unset: unset::Unset,
    /// Whether the statement that is being lowered holds an assertion.
    asserts: bool,
    tracing: Option<Box<tracing::Tracing>>,
    /// The types that names have, if an editor asks.
    types: Option<super::analysis::Types>,
    tables: table::Tables,
    walks: walk::Walks,
    trial: Option<inference::Trial>,
    runner: &'a dyn Runner,
    cursors: Vec<TopCursor>,
    assigned: HashSet<&'a str>,
    /// The values of `const` and `volatile` bindings, which may read non-deterministic nodes in strict mode.
    marked: Vec<Wire>,
    expansion: usize,
    mistakes: Mistakes,
    failures: usize,
    /// The work spent on suggestions.
    searched: Cell<usize>,
    warnings: Vec<Diagnostic>,
    events: Vec<String>,
}

impl<'a> Lowerer<'a> {
    pub fn new(options: &'a CompileOptions, setup: Setup, runner: &'a dyn Runner) -> Lowerer<'a> {
        Lowerer {
            files: Files::default(),
            options,
            setup,
            graph: Graph::default(),
            evaluator: Evaluator::default(),
            frames: Vec::new(),
            frame: 0,
            lowering: Vec::new(),
            modules: HashMap::default(),
            inlining: Vec::new(),
            implies_cycle: false,
            implied_cycle: None,
            producer_depth: 0,
            tile: None,
            location: Default::default(),
            sites: Default::default(),
            origins: Default::default(),
            column_types: Default::default(),
            overlong_products: Default::default(),
            series: Default::default(),
            unset: Default::default(),
            asserts: false,
            tracing: options.traces.then(Box::default),
            types: None,
            tables: Default::default(),
            walks: Default::default(),
            trial: None,
            runner,
            cursors: Vec::new(),
            assigned: HashSet::default(),
            marked: Vec::new(),
            expansion: 0,
            mistakes: Mistakes::default(),
            failures: 0,
            searched: Cell::new(0),
            warnings: Vec::new(),
            events: Vec::new(),
        }
    }

    pub fn program(&mut self, name: &str, text: Arc<str>) -> Result<(CompiledBody, Vec<CompiledTable>)> {
        self.options.nodes.keys().try_for_each(|name| super::syntax::check_name(name, "a node"))?;
        self.options.delimiters.check()?;
        let items = self.parse(name, text)?;
        self.open_frame(FrameKind::Top, None);
        self.declare(&items, 0..items.len());
        self.declare_tables(&items)?;
        if self.tables.is_empty() && !items.iter().any(|item| matches!(item.statement, Statement::Input { .. })) {
            if self.options.strict && self.mistakes.is_empty() {
                let error = Diagnostic::new("strict mode needs an `input` statement, such as `input cycle: u64`");
                self.report(error.at(Span::default()));
            }
            self.implies_cycle = true;
        }
        if items.is_empty() {
            let warning = Diagnostic::new(format!("`{name}` is empty: it has no statement"));
            self.warn(warning.help("write a binding, such as `id := cycle + 1`"));
        }
        let mut wires = self.declared_body(&items, 0..items.len());
        let traversals = if self.tables.is_empty() { self.traversals(&items) } else { Vec::new() };
        wires.extend(self.implied_cycle.take());
        let mut tables = self.lower_tables()?;
        // The remaining checks need a program without mistakes.
        if !self.mistakes.is_empty() {
            return Err(Diagnostic::reported());
        }
        self.find_foreign_keys(&mut tables);
        self.refuse_overlong_products();
        self.check_assignments();
        if let Some(seed) = self.options.seed.filter(|_| !self.setup.is_seeded) {
            self.warn(Diagnostic::new(format!("the seed {seed} changes nothing, as the program has no draw")));
        }
        if self.options.strict {
            self.check_determinism();
        }
        let mut top = CompiledBody { wires, assertions: std::mem::take(&mut self.frames[0].assertions), traversals };
        self.refuse_unset_externs(tables.iter_mut().map(|table| &mut table.body).chain([&mut top]).collect());
        self.trace_outline(&items, &top, &tables);
        if !self.options.kept.is_empty() {
            let bodies = tables.iter_mut().map(|table| &mut table.body).chain([&mut top]);
            CompiledBody::keep_only(bodies.collect(), &self.options.kept)?;
        }
        Ok((top, tables))
    }

    /// The statements of the program's file, and then the host's tiles.
    fn parse(&mut self, name: &str, text: Arc<str>) -> Result<Rc<[Rc<Item>]>> {
        let file = self.files.parse(name, text, &self.options.delimiters)?;
        self.mistakes.extend(file.mistakes.into_iter().chain(file.duplicates));
        self.modules = file.modules;
        let mut items = file.body.to_vec();
        for tile in &self.options.tiles {
            let (item, mistakes) = self.files.parse_tile(tile, &self.options.delimiters)?;
            self.mistakes.extend(mistakes);
            items.push(Rc::new(item));
        }
        if self.mistakes.is_final() { Err(Diagnostic::reported()) } else { Ok(items.into()) }
    }

    pub fn finish(mut self, program: Result<(CompiledBody, Vec<CompiledTable>)>) -> Result<Compiled, Error> {
        match program.map_err(|mistake| self.mistakes.add(mistake)) {
            Ok((top, tables)) if self.mistakes.is_empty() => Ok(Compiled {
                graph: self.graph,
                top,
                table_numbers: tables.iter().map(|table| table.name.clone()).zip(0..).collect(),
                tables,
                cursors: self.cursors,
                sources: Arc::new(self.files.sources),
                warnings: self.warnings,
                events: self.events,
                snapshot: self.setup.loader.read,
                trace: self.tracing.map(|tracing| tracing.trace).unwrap_or_default(),
            }),
            _ => Err(Error::refusal(self.files.sources, self.mistakes.in_source_order())),
        }
    }

    fn check_assignments(&mut self) {
        let known = self.graph.inputs.iter().map(|input| input.name.as_str()).filter(|name| !name.is_empty());
        let unused = self.options.assignments.keys().filter(|name| !self.assigned.contains(name.as_str()));
        for (count, name) in unused.enumerate() {
            let message = format!("cannot assign {}: it is no extern, `shared` binding or input", quoted(name));
            let mut error = Diagnostic::new(message);
            if count < MOST_FAILURES {
                let help = match known.clone().collect::<Vec<_>>().join(", ") {
                    list if list.is_empty() => "the program has no extern, `shared` binding or input".to_owned(),
                    list => format!("these can be assigned: {list}"),
                };
                error = error.help(help).suggest(name, known.clone());
            }
            self.mistakes.add(error);
        }
    }

    fn check_determinism(&mut self) {
        let uses = self.graph.uses(&self.marked);
        for wire in self.graph.wires().filter(|wire| uses[wire.index()] == 0) {
            if let (Op::Call(func), Some(site)) = (&self.graph[wire].op, &self.graph[wire].site)
                && func.flags.contains(Flags::NONDETERMINISTIC)
            {
                let needs = "so strict mode needs a `volatile` or `const` binding that reads it";
                self.mistakes
                    .add(Diagnostic::new(format!("{} is not deterministic, {needs}", site.subject)).at(site.span));
            }
        }
    }

    fn text(&self, name: Name) -> &str {
        &self.files.names[name.symbol]
    }

    /// A name without its backticks, as the output has it.
    fn bare(&self, name: Name) -> std::borrow::Cow<'_, str> {
        crate::text::without_backticks(self.text(name))
    }

    fn type_of(&self, wire: Wire) -> Type {
        self.graph[wire].ty
    }

    fn type_named(&self, name: Name) -> Result<Type> {
        let text = self.text(name);
        Type::parse(text).map_err(|error| match advice::usual_type(text) {
            Some(meant) => error.at(name.span).respell(text, meant),
            None => error.at(name.span),
        })
    }

    /// Adds nodes that cannot fail.
    fn build(&mut self) -> Build<'_> {
        Build::new(&mut self.graph)
    }

    /// Sets what a run-time failure of the next nodes is blamed on.
    fn blame(&mut self, subject: impl Into<String>, span: Span) {
        let span = self.standard_call().unwrap_or(span);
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
        let wire = match self.declared_type(wire) {
            Some(list) if list.is_nested() => return self.graph.as_vector(wire, &list, to),
            Some(_) if matches!(to, Type::Str | Type::Json) => self.as_shown(wire, to == Type::Json),
            _ => wire,
        };
        self.build().convert(wire, to).inspect(|&converted| self.note_formula(converted, Formula::Cast(wire)))
    }

    /// The implicit conversion of the value of `what`.
    fn convert_for(&mut self, what: impl std::fmt::Display, wire: Wire, to: Type, span: Span) -> Result<Wire> {
        if (self.type_of(wire), to) == (Type::I64, Type::U64) {
            self.trace_conversion(wire, to, span);
            self.blame(what.to_string(), span);
            let unsigned = self.build().checked_unsigned(wire);
            self.note_formula(unsigned, Formula::Cast(wire));
            return Ok(unsigned);
        }
        self.convert(wire, to, span).ok_or_else(|| self.mismatch(what, wire, to).at(span))
    }

    /// Why a value is not a constant, in the words of a message.
    fn variation(&self, wire: Wire) -> Option<&'static str> {
        let node = &self.graph[wire];
        let causes = [
            (Effects::INPUT, "an input"),
            (Effects::VOLATILE, "a `volatile` binding or a cursor"),
            (Effects::EXTERN, "an extern or a `shared` binding"),
            (Effects::NONDETERMINISTIC, "a non-deterministic node"),
        ];
        let cause = causes.into_iter().find(|(effect, _)| node.effects.contains(*effect)).map(|(_, cause)| cause);
        cause.or((node.scope != Scope::CYCLE).then_some("an element or the cycle of a `for`"))
    }

    /// Whether a value is known before the first cycle: it reads no input, and stands in no loop.
    fn is_fixed(&self, wire: Wire) -> bool {
        self.graph[wire].scope == Scope::CYCLE && !self.graph[wire].effects.contains(Effects::INPUT)
    }

    /// The value that `what` needs at compile time.
    fn constant(&mut self, what: impl std::fmt::Display, wire: Wire, span: Span) -> Result<Value> {
        if let Some(cause) = self.variation(wire) {
            let error = Diagnostic::new(format!("{what} needs a constant, but this depends on {cause}")).at(span);
            let help = "bind it with `const` first, which fixes its value at the start";
            return Err(if self.is_fixed(wire) { self.with_const(error.help(help), span) } else { error });
        }
        self.starting_value(wire, span)
    }

    /// The value of a wire before the first cycle.
    fn starting_value(&mut self, wire: Wire, span: Span) -> Result<Value> {
        // The evaluator takes memory for every node of the graph.
        if let Some(value) = self.graph[wire].constant() {
            return Ok(value.clone());
        }
        if self.failures >= MOST_FAILURES
            && !self.mistakes.is_empty()
            && self.graph[wire].effects.contains(Effects::FAILS)
        {
            return Err(Diagnostic::reported());
        }
        let value = self.evaluator.value(&self.graph, wire).cloned();
        self.failures += usize::from(value.is_err());
        value.map_err(|error| error.at(span))
    }

    /// Counts work against `EXPANSION_LIMIT`, which bounds modules, splices and look-ups.
    fn spend(&mut self, work: usize, span: Span) -> Result<()> {
        self.expansion += work;
        if self.expansion > EXPANSION_LIMIT + self.files.sources.len() {
            halt!(span => "the modules, splices, look-ups and producers expand to more than {EXPANSION_LIMIT} expressions and pieces");
        }
        Ok(())
    }

    fn warn(&mut self, warning: Diagnostic) {
        if self.standard_call().is_none() && self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn log_event(&mut self, event: impl FnOnce(&Self) -> String) {
        match self.events.len() {
            ..MOST_EVENTS => self.events.push(event(self)),
            MOST_EVENTS => self.events.push("further events are left out".to_owned()),
            _ => {}
        }
    }
}
