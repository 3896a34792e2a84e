//! Calls: finding what a name calls, and the arguments of nodes.

use super::Lowerer;
use super::frame::FrameKind;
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
        match self.callee(name, arguments).map_err(|error| self.refuse_call(error, arguments))? {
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

    /// What a name calls. If that is a module of a file with mistakes, those are reported.
    fn callee(&mut self, name: Name, arguments: &[Argument]) -> Result<Callee<'a>> {
        let failure = match self.resolve(name) {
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

    pub(super) fn resolve(&mut self, name: Name) -> Result<Option<Callee<'a>>> {
        let node = library::find(self.text(name));
        if let FrameKind::Standard(_) = self.frames[self.frame].kind {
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
        let found = self.files.find(name, node.is_some(), &folders, &mut self.setup.loader)?;
        Ok(found.map(Callee::Module).or(node.map(Callee::Node)))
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
            let error = error.at(at).help(format!("it is called as `{}({})`", self.text(name), Param::list(params)));
            let error = if arguments.len() + 1 == least { lacking_draw(error, params, arguments, span) } else { error };
            return Err(self.refuse_call(error, arguments));
        }
        if let [first, ..] = arguments
            && matches!(first.value.kind, Kind::Text(_) | Kind::List(_))
            && takes_draw(params)
        {
            let error = Diagnostic::new(format!("the first argument of {subject} must be a random u64"));
            return Err(self.refuse_call(lacking_draw(error.at(first.value.span), params, arguments, span), arguments));
        }
        let (mut constants, mut wires, mut outcome) = (Vec::new(), Vec::new(), Ok(()));
        for (place, (param, argument)) in params.iter().chain(repeated.into_iter().cycle()).zip(arguments).enumerate() {
            let is_condition = arguments.len().is_multiple_of(2) && place < arguments.len() / 2;
            let wanted = param.ty.or((self.text(name) == "pick" && is_condition).then_some(Type::Bool));
            if wanted.is_none() && self.joint_arguments(name, place, arguments, &mut wires, span)? {
                break;
            }
            let what = Parameter { function: subject, name: param.name.trim_start_matches('_') };
            let (expr, at) = (&argument.value, argument.value.span);
            let lowered = self.recover(|this| {
                let wire = match &expr.kind {
                    Kind::Text(literal) if param.constant => this.as_written(literal, at),
                    // A negated integer literal would lose digits as a float.
                    _ if wanted.is_none() && this.text(name) == "to_decimal" => this.argument(expr, Some(Type::I64))?,
                    _ => this.argument(expr, wanted)?,
                };
                match wanted {
                    Some(ty) if param.constant => constants.push(this.constant_argument(what, wire, ty, at)?),
                    Some(ty) => wires.push(this.wire_argument(what, wire, ty, at)?),
                    None => wires.push(wire),
                }
                Ok(())
            });
            outcome = outcome.and(lowered);
        }
        outcome?;
        for param in params.iter().skip(arguments.len()) {
            let Some(default) = param.default else { continue };
            if param.constant { constants.push(default()) } else { wires.push(self.build().constant(default())) }
        }
        Ok((constants, wires))
    }

    /// Lowers the last arguments of the nodes whose types depend on each other, and tells whether this is such a one.
    fn joint_arguments(
        &mut self,
        name: Name,
        from: usize,
        arguments: &[Argument],
        wires: &mut Vec<Wire>,
        span: Span,
    ) -> Result<bool> {
        if self.options.nodes.contains_key(self.text(name)) {
            return Ok(false);
        }
        let rest = &arguments[from..];
        match (self.text(name), rest) {
            ("default_or", [_]) if from == 1 && wires.is_empty() => {
                return Err(self.refuse_call(Diagnostic::reported(), rest));
            }
            ("default_or", [fallback]) => *wires = self.with_fallback(wires[0], &fallback.value)?.into(),
            ("between", [lo, hi]) => wires.extend(self.bounds_between([&lo.value, &hi.value], span)?),
            ("choose", _) => {
                if let [Argument { value: Expr { kind: Kind::List(_), span }, .. }] = rest {
                    let warning = Diagnostic::new("a list is one text, so `choose` always gives all of it").at(*span);
                    self.warn(warning.help("pass the values one by one, without `[` and `]`"));
                }
                let arms = self.each(rest, |this, argument| this.arm(&argument.value))?;
                wires.extend(self.unified(&arms, "the values of `choose`", span)?);
            }
            ("choose_weighted", _) => {
                let pairs = self.each(rest.chunks(2), |this, pair| {
                    let [value, Argument { value: weight, .. }] = pair else {
                        bail!(pair[0].value.span => "`choose_weighted` needs a weight after each value")
                    };
                    let arm = this.recover(|this| this.arm(&value.value));
                    let wire = this.argument(weight, Some(Type::F64))?;
                    let weight =
                        this.constant_argument("a weight of `choose_weighted`", wire, Type::F64, weight.span)?;
                    Ok((arm?, this.build().constant(weight)))
                })?;
                let (arms, weights): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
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
        if let ("date" | "timestamp", [Argument { value, .. }]) = (node.name, arguments)
            && matches!(&value.kind, Kind::Chain(year, _) if matches!(year.kind, Kind::Integer(_)))
        {
            let warning = Diagnostic::new(format!("this is arithmetic, not a {}", node.name)).at(value.span);
            self.warn(
                warning.help("write it in quotes").patch([(value.span.before(), "\""), (value.span.after(), "\"")]),
            );
        }
        if matches!(
            node.name.trim_start_matches("u64_").trim_end_matches("_wire"),
            "add" | "sub" | "mul" | "div" | "mod"
        ) {
            self.check_arithmetic(wires.iter().map(|&wire| super::expression::Term::computed(wire, span)));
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
        let converted =
            self.convert_for(&what, wire, ty, span).map_err(|error| self.with_conversion(error, wire, ty, span))?;
        if self.options.strict && !matches!(self.frames[self.frame].kind, FrameKind::Standard(_)) {
            let error =
                Diagnostic::new(format!("strict mode refuses the implicit conversion from {from} to {ty} for {what}"));
            return Err(self.with_cast(error.at(span).help(format!("write `as {ty}`")), ty, span));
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
            _ => Err(self.with_conversion(self.mismatch(what, wire, ty).at(span), wire, ty, span)),
        }
    }
}

/// Whether a node's first parameter is a random number, which is named `r`.
fn takes_draw(params: &[Param]) -> bool {
    params.first().is_some_and(|param| param.name == "r" && param.ty == Some(Type::U64))
}

/// Suggests `draw()` as the first argument of the call at `span`, if it takes one and seems to have none.
fn lacking_draw(error: Diagnostic, params: &[Param], arguments: &[Argument], span: Span) -> Diagnostic {
    let edit = match arguments.first() {
        _ if !takes_draw(params) => return error,
        Some(Argument { value: Expr { kind: Kind::Call(_, own, _), .. }, .. }) if own.is_empty() => return error,
        Some(first) => (first.label.map_or(first.value.span, |label| label.span).before(), "draw(), "),
        None => (Span { start: span.end - 1, end: span.end - 1 }, "draw()"),
    };
    let list = arguments.first().filter(|first| matches!(first.value.kind, Kind::List(_)));
    match list {
        Some(_) => error.help("pass `draw()` first, and then the values one by one, without `[` and `]`"),
        None => error.help("pass `draw()` first, which gives the randomness").patch([edit]),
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
