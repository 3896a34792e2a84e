//! Calls: finding what a name calls, and the arguments of nodes.

use super::Lowerer;
use super::frame::FrameKind;
use super::look_up::TABLE_FUNCTIONS;
use crate::dsl::modules::{Found, Kind as ModuleKind};
use crate::dsl::syntax::ast::{Argument, Expr, Kind, Name, Unary};
use crate::error::{Diagnostic, Result, bail};
use crate::library::{self, Build, HostNode, Node, Op, Outputs, Param};
use crate::source::Span;
use crate::value::{Type, Value, View, Wire};
use smallvec::smallvec;
use std::fmt::Display;

/// What a name calls.
pub(super) enum Callee<'a> {
    Host(&'a HostNode),
    Node(&'static Node),
    Module(Found),
}

impl<'a> Lowerer<'a> {
    /// Lowers call `number` of the present statement, and gives its first `wanted` outputs, or all if it has fewer.
    pub(super) fn call(
        &mut self,
        (name, number): (Name, u32),
        arguments: &[Argument],
        wanted: usize,
        span: Span,
    ) -> Result<Outputs> {
        if let Some(wire) = self.table_call(name, arguments, span)? {
            return Ok(smallvec![wire]);
        }
        match self.resolve(name)?.ok_or_else(|| self.unknown_function(name, arguments))? {
            Callee::Host(node) => self.call_host_node(node, name, arguments, span).map(|output| smallvec![output]),
            Callee::Module(found) => self.call_module(&found, (name, number), arguments, wanted, span),
            Callee::Node(node) if node.name == "draw" && arguments.is_empty() => {
                let (label, key) = (self.label(number, span)?, self.key_wire(&self.standing.key.clone(), span)?);
                self.build_node(node, "`draw`", &[label.into()], &[key], span)
            }
            Callee::Node(node) => {
                let outputs = self.call_node(node, (name, number), arguments, span)?;
                Ok(outputs.into_iter().take(wanted).collect())
            }
        }
    }

    pub(super) fn resolve(&mut self, name: Name) -> Result<Option<Callee<'a>>> {
        let node = library::find(self.text(name));
        if let FrameKind::Standard(_) = self.frames[self.frame].kind {
            let module = self.files.standard().get(&name.symbol).cloned();
            return Ok(node
                .map(Callee::Node)
                .or(module.map(|module| Callee::Module(Found { module, kind: ModuleKind::Standard }))));
        }
        if let Some(module) = self.modules.get(&name.symbol) {
            return Ok(Some(Callee::Module(Found { module: module.clone(), kind: ModuleKind::Defined })));
        }
        if let Some(node) = self.options.nodes.get(self.text(name)) {
            return Ok(Some(Callee::Host(node)));
        }
        if let Some(node) = node.filter(|node| !library::yields_to_modules(node.name)) {
            return Ok(Some(Callee::Node(node)));
        }
        let folders: Vec<_> = self.setup.loader.home.iter().chain(&self.options.libraries).cloned().collect();
        let found = self.files.find(name, node.is_some(), &folders, &mut self.setup.loader)?;
        Ok(found.map(Callee::Module).or(node.map(Callee::Node)))
    }

    fn unknown_function(&mut self, name: Name, arguments: &[Argument]) -> Diagnostic {
        if TABLE_FUNCTIONS.contains(&self.text(name)) {
            let table = arguments.first().and_then(|argument| match argument.value.kind {
                Kind::Name(symbol) => Some(Name { symbol, span: argument.value.span }),
                Kind::Field(table, _) => Some(table),
                _ => None,
            });
            let form = if self.text(name) == "rows" { "TABLE" } else { "TABLE.column" };
            let misused = Diagnostic::new(format!("this is written `{}({form})`, outside any module", self.text(name)));
            return table.and_then(|table| self.table_named(table).err()).unwrap_or(misused.at(name.span));
        }
        let modules: Vec<_> = self.files.standard().keys().chain(self.modules.keys()).copied().collect();
        let nodes = library::FAMILIES.iter().flat_map(|(_, nodes)| *nodes).flat_map(Node::names);
        let known = modules.iter().map(|&symbol| &self.files.names[symbol]).chain(nodes.map(|name| -> &str { name }));
        let known = known.chain(self.options.nodes.keys().map(String::as_str)).chain(TABLE_FUNCTIONS);
        match self.text(name) {
            tile @ ("polytile" | "polytile_json") => {
                Diagnostic::new(format!("`{tile}` can only be the whole right side of a plain binding"))
            }
            unknown => Diagnostic::new(format!("unknown function `{unknown}`")).suggest(unknown, known),
        }
        .at(name.span)
    }

    /// The constant arguments and the wire arguments of a call, each of its parameter's type.
    fn node_arguments(
        &mut self,
        params: &[Param],
        name: Name,
        subject: &str,
        arguments: &[Argument],
        span: Span,
    ) -> Result<(Vec<Value>, Vec<Wire>)> {
        let least = params.iter().filter(|param| param.default.is_none() && !param.repeats).count();
        let repeated = params.last().filter(|param| param.repeats);
        if arguments.len() < least || arguments.len() > params.len() && repeated.is_none() {
            let (problem, at) = arguments.get(params.len()).map_or(("few", span), |extra| ("many", extra.value.span));
            let error =
                Diagnostic::new(format!("too {problem} arguments for {subject}: it was given {}", arguments.len()));
            return Err(error.at(at).help(format!("it is called as `{}({})`", self.text(name), Param::list(params))));
        }
        let (mut constants, mut wires) = (Vec::new(), Vec::new());
        for (place, (param, argument)) in params.iter().chain(repeated.into_iter().cycle()).zip(arguments).enumerate() {
            let is_condition = arguments.len().is_multiple_of(2) && place < arguments.len() / 2;
            let wanted = param.ty.or((self.text(name) == "pick" && is_condition).then_some(Type::Bool));
            if wanted.is_none() && self.joint_arguments(name, &arguments[place..], &mut wires, span)? {
                break;
            }
            let what = Parameter { function: subject, name: param.name.trim_start_matches('_') };
            let (expr, at) = (&argument.value, argument.value.span);
            let wire = match &expr.kind {
                Kind::Text(literal) if param.constant => self.as_written(literal, at),
                _ => self.argument(expr, wanted)?,
            };
            match wanted {
                Some(ty) if param.constant => constants.push(self.constant_argument(what, wire, ty, at)?),
                Some(ty) => wires.push(self.wire_argument(what, wire, ty, at)?),
                None => wires.push(wire),
            }
        }
        for param in params.iter().skip(arguments.len()) {
            let Some(default) = param.default else { continue };
            if param.constant { constants.push(default()) } else { wires.push(self.build().constant(default())) }
        }
        Ok((constants, wires))
    }

    /// Lowers the last arguments of the nodes whose types depend on each other, and tells whether this is such a one.
    fn joint_arguments(&mut self, name: Name, rest: &[Argument], wires: &mut Vec<Wire>, span: Span) -> Result<bool> {
        if self.options.nodes.contains_key(self.text(name)) {
            return Ok(false);
        }
        match (self.text(name), rest) {
            ("default_or", [fallback]) => *wires = self.with_fallback(wires[0], &fallback.value)?.into(),
            ("between", [lo, hi]) => wires.extend(self.bounds_between([&lo.value, &hi.value], span)?),
            ("choose", _) => {
                let arms = rest.iter().map(|argument| self.arm(&argument.value)).collect::<Result<Vec<_>>>()?;
                wires.extend(self.unified(&arms, "the values of `choose`", span)?);
            }
            ("choose_weighted", _) => {
                let (mut arms, mut weights) = (Vec::new(), Vec::new());
                for pair in rest.chunks(2) {
                    let [value, Argument { value: weight, .. }] = pair else {
                        bail!(pair[0].value.span => "`choose_weighted` needs a weight after each value")
                    };
                    arms.push(self.arm(&value.value)?);
                    let wire = self.argument(weight, Some(Type::F64))?;
                    let weight =
                        self.constant_argument("a weight of `choose_weighted`", wire, Type::F64, weight.span)?;
                    weights.push(self.build().constant(weight));
                }
                let values = self.unified(&arms, "the values of `choose_weighted`", span)?;
                wires.extend(values.into_iter().zip(weights).flat_map(<[Wire; 2]>::from));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn call_host_node(&mut self, node: &HostNode, name: Name, arguments: &[Argument], span: Span) -> Result<Wire> {
        let subject = format!("`{}`", self.text(name));
        let (_, wires) = self.node_arguments(&node.params, name, &subject, arguments, span)?;
        self.blame(subject, span);
        Ok(self.build().call(node.func.clone(), &wires))
    }

    fn call_node(
        &mut self,
        node: &'static Node,
        (name, number): (Name, u32),
        arguments: &[Argument],
        span: Span,
    ) -> Result<Outputs> {
        let subject = format!("`{}`", self.text(name));
        let (constants, wires) = self.node_arguments(node.params, name, &subject, arguments, span)?;
        if self.frames[self.frame].strict_values && matches!(node.name, "div_wire" | "mod_wire") {
            let at = arguments[1].value.span;
            if self.variation(wires[1]).is_none()
                && self.starting_value(wires[1], at).is_ok_and(|divisor| divisor == 0u64.into())
            {
                bail!(at => "the divisor of {subject} is always 0");
            }
        }
        if let Some(&first) = wires.first().filter(|_| library::expects_hash(node))
            && (self.is_cycle(first) || self.tables.child_cycles.contains(&first))
        {
            let warning =
                format!("{subject} expects hashed input, and rows that count up would get much the same value");
            self.warn(Diagnostic::new(warning).at(arguments[0].value.span).help("pass it `draw()`, or `hash(…)`"));
        }
        if node.name == "permute" {
            self.setup.label = self.label(number, span)?;
        }
        self.build_node(node, &subject, &constants, &wires, span)
    }

    fn is_cycle(&self, wire: Wire) -> bool {
        matches!(self.graph[wire].op, Op::Input(index) if self.graph.inputs[index].start.is_none())
    }

    pub(super) fn build_node(
        &mut self,
        node: &Node,
        subject: &str,
        constants: &[Value],
        wires: &[Wire],
        span: Span,
    ) -> Result<Outputs> {
        self.blame(subject, span);
        let outputs = (node.build)(&Build::new(&mut self.graph), &mut self.setup, constants, wires);
        for warning in std::mem::take(&mut self.setup.warnings) {
            self.warn(Diagnostic::new(warning).within(subject).at(span));
        }
        outputs.map_err(|error| error.within(subject).at(span))
    }

    /// An argument of any call, for a parameter of this type.
    pub(super) fn argument(&mut self, expr: &Expr, wanted: Option<Type>) -> Result<Wire> {
        match &expr.kind {
            Kind::List(_) => {
                bail!(expr.span => "a list is text, and cannot be an argument; pass the values one by one, or bind it first")
            }
            // Only here is `-0.0` the negative zero.
            Kind::Unary(Unary::Negate, operand) if matches!(operand.kind, Kind::Float(0.0)) => {
                Ok(self.build().constant(-0.0))
            }
            _ => self.expression_for(expr, wanted),
        }
    }

    pub(super) fn wire_argument(&mut self, what: impl Display, wire: Wire, ty: Type, span: Span) -> Result<Wire> {
        let from = self.type_of(wire);
        if from == ty {
            return Ok(wire);
        }
        let converted = self.convert_for(&what, wire, ty, span)?;
        if self.options.strict && !matches!(self.frames[self.frame].kind, FrameKind::Standard(_)) {
            let error =
                Diagnostic::new(format!("strict mode refuses the implicit conversion from {from} to {ty} for {what}"));
            return Err(error.at(span).help(format!("write `as {ty}`")));
        }
        self.note(|_| format!("converted {from} to {ty} for {what}"));
        Ok(converted)
    }

    pub(super) fn constant_argument(&mut self, what: impl Display, wire: Wire, ty: Type, span: Span) -> Result<Value> {
        let value = self.constant(&what, wire, span)?;
        match (value.view(), ty) {
            (View::None, _) => bail!(span => "{what} needs a constant, but this is None"),
            (View::U64(n), Type::F64) => Ok((n as f64).into()),
            (View::I64(n), Type::F64) => Ok((n as f64).into()),
            _ if self.type_of(wire) == ty => Ok(value),
            _ => Err(self.mismatch(what, wire, ty).at(span)),
        }
    }
}

/// A parameter, as a message names it.
#[derive(Clone, Copy)]
pub(super) struct Parameter<'a> {
    pub function: &'a str,
    pub name: &'a str,
}

impl Display for Parameter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the argument `{}` of {}", self.name, self.function)
    }
}
