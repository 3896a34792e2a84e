//! Calls: finding what a name calls, and the arguments of nodes.

use super::Lowerer;
use super::frame::FrameKind;
use crate::dsl::modules::{Found, Kind as ModuleKind};
use crate::dsl::syntax::ast::{Argument, Expr, Kind, Name, Unary};
use crate::error::{Diagnostic, Result, bail};
use crate::library::{self, Build, HostNode, Node, Outputs, Param};
use crate::source::Span;
use crate::value::{Type, Value, View, Wire};
use smallvec::smallvec;
use std::fmt::Display;

impl Lowerer<'_> {
    /// Lowers a call, and gives its first `wanted` outputs, or all if it has fewer.
    pub(super) fn call(&mut self, name: Name, arguments: &[Argument], wanted: usize, span: Span) -> Result<Outputs> {
        let in_standard = matches!(self.frames[self.frame].kind, FrameKind::Standard(_));
        let host_node = self.options.nodes.get(self.text(name)).filter(|_| !in_standard);
        if let Some(node) = host_node.filter(|_| !self.modules.contains_key(&name.symbol)) {
            return self.call_host_node(node, name, arguments, span).map(|output| smallvec![output]);
        }
        let found = match (self.modules.get(&name.symbol), library::find(self.text(name))) {
            (Some(module), _) if !in_standard => Found { module: module.clone(), kind: ModuleKind::Defined },
            (_, Some(node)) => {
                return self
                    .call_node(node, name, arguments, span)
                    .map(|outputs| outputs.into_iter().take(wanted).collect());
            }
            _ if in_standard => match self.files.standard().get(&name.symbol) {
                Some(module) => Found { module: module.clone(), kind: ModuleKind::Standard },
                None => return Err(self.unknown_function(name)),
            },
            _ => {
                let folders: Vec<_> = self.setup.loader.home.iter().chain(&self.options.libraries).cloned().collect();
                self.files.find(name, &folders, &mut self.setup.loader)?.ok_or_else(|| self.unknown_function(name))?
            }
        };
        self.call_module(&found, name, arguments, wanted, span)
    }

    fn unknown_function(&mut self, name: Name) -> Diagnostic {
        let modules: Vec<_> = self.files.standard().keys().chain(self.modules.keys()).copied().collect();
        let nodes = library::FAMILIES.iter().flat_map(|(_, nodes)| *nodes).flat_map(Node::names);
        let known = modules.iter().map(|&symbol| &self.files.names[symbol]).chain(nodes.map(|name| -> &str { name }));
        let known = known.chain(self.options.nodes.keys().map(String::as_str));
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

    fn call_node(&mut self, node: &'static Node, name: Name, arguments: &[Argument], span: Span) -> Result<Outputs> {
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
        self.build_node(node, &subject, &constants, &wires, span)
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
