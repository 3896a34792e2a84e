//! Inlining a call of a module as a private copy of its body.

use super::Lowerer;
use super::arguments::{NodeCall, ParamName};
use super::expression::Overflow;
use super::frame::FrameKind;
use super::outputs::Wanted;
use super::site::{Location, Owner};
use crate::diagnostics::{Diagnostic, Result, Span, bail, halt};
use crate::dsl::modules::{Found, ModuleKind};
use crate::dsl::syntax::ast::{Expr, Module, Name, ParamDecl, Statement};
use crate::ir::Wire;
use crate::library::Outputs;
use crate::value::Type;
use std::rc::Rc;

const MAX_DEPTH: usize = 500;
const NESTED_KINDS: [&str; 3] = ["list", "record", "map"];

/// A call whose module is being inlined.
pub(super) struct Call {
    pub found: Found,
    pub span: Span,
}

impl Lowerer<'_> {
    pub(super) fn call_module(
        &mut self,
        found: &Found,
        call: &NodeCall<'_>,
        number: u32,
        wanted: Wanted<'_>,
    ) -> Result<Outputs> {
        let (module, &NodeCall { name, ref subject, arguments, span, .. }) = (&found.module, call);
        if let Some(first) = self.inlining.iter().position(|outer| Rc::ptr_eq(&outer.found.module, module)) {
            let modules = self.inlining[first..].iter().map(|call| &call.found.module).chain([module]);
            let path: Vec<_> = modules.map(|module| self.text(module.name)).collect();
            bail!(name.span => "the module {subject} calls itself: {}", path.join(" → "));
        }
        if self.inlining.len() >= MAX_DEPTH {
            halt!(name.span => "modules call each other more than {MAX_DEPTH} deep");
        }
        self.spend(module.body.len() + module.params.len(), span)?;
        let matched = self.module_arguments(module, call).map_err(|error| self.refuse_call(error, arguments))?;
        let mut given = foldhash::HashMap::default();
        self.each(module.params.iter().zip(matched), |this, (param, expr)| {
            let wire = this.module_argument(found, call, param, expr)?;
            if given.insert(param.name.symbol, wire).is_some() {
                bail!(param.name.span => "{subject} has two parameters named `{}`", this.text(param.name));
            }
            Ok(())
        })?;
        let outputs: Vec<_> = module.outputs.iter().map(|output| self.text(output.name)).collect();
        // After a module's one output, a name that is not its own may be that of a field.
        let field = match (wanted, &outputs[..]) {
            (Wanted::Named(field), &[only]) if only != self.text(field) && self.may_be_record(module) => Some(field),
            _ => None,
        };
        let places = self.output_places(name, (&outputs, outputs.len()), field.map_or(wanted, |_| Wanted::First))?;
        let kind = match found.kind {
            ModuleKind::Standard => FrameKind::Standard(self.standard_call().unwrap_or(span)),
            _ => FrameKind::Module,
        };
        self.log_event(|_| format!("inlined the module {subject}"));
        self.trace_module(found, span);
        self.inlining.push(Call { found: found.clone(), span });
        let outer = self.open_frame(kind, None);
        self.frames[self.frame].given = given;
        let (owner, key) = (Owner::Call(Rc::new(self.location.clone()), number), self.location.key.clone());
        self.frames[self.frame].location = Location { item: None, owner, key };
        let outputs = self.recover(|this| this.module_body(found, subject, places));
        self.close_frame(outer);
        self.inlining.pop();
        let Some(field) = field else { return outputs };
        Ok(smallvec::smallvec![self.field_of(outputs?[0], field)?])
    }

    fn may_be_record(&self, module: &Module) -> bool {
        module.outputs[0].ty.is_none_or(|ty| self.text(ty) == "record")
    }

    /// The type in a signature, which may also be any `list`, `record` or `map`.
    fn signature_type(&self, name: Name) -> Result<Type> {
        if NESTED_KINDS.contains(&self.text(name)) { Ok(Type::Json) } else { self.type_named(name) }
    }

    pub(super) fn module_arguments<'e>(&self, module: &Module, call: &NodeCall<'e>) -> Result<Vec<Option<&'e Expr>>> {
        let unlabelled = call.arguments.iter().find(|argument| argument.label.is_none());
        if let Some(argument) = unlabelled.filter(|_| self.is_strict()) {
            let error = Diagnostic::new(format!("strict mode needs a label on each argument of {}", call.subject));
            return Err(error.at(argument.value.span).help(self.usage(module)));
        }
        let names: Vec<_> = module.params.iter().map(|param| self.text(param.name)).collect();
        self.match_arguments(&call.subject, (&names, false), call.arguments, || self.usage(module))
    }

    fn usage(&self, module: &Module) -> String {
        let names: Vec<_> = module.params.iter().map(|param| self.text(param.name)).collect();
        format!("its parameters are ({})", names.join(", "))
    }

    fn module_argument(
        &mut self,
        found: &Found,
        written: &NodeCall<'_>,
        param: &ParamDecl,
        expr: Option<&Expr>,
    ) -> Result<Wire> {
        let (name, call) = (self.text(param.name).to_owned(), written.span);
        let what = ParamName { function: &written.subject, name: &name };
        let Some(expr) = expr else {
            if found.kind == ModuleKind::Binding && !self.is_strict() {
                return self
                    .wire_named(Name { span: call, ..param.name })
                    .map_err(|error| error.within(format_args!("{what} is left out")));
            }
            return Err(Diagnostic::new(format!("{what} is missing")).at(call).help(self.usage(&found.module)));
        };
        let ty = param.ty.map(|ty| self.signature_type(ty)).transpose()?;
        let overflow = if ty == Some(Type::U64) && !param.constant { written.overflow } else { Overflow::Fails };
        let wire = self.argument(expr, overflow)?;
        let wire = self.wrapped(wire, overflow);
        match param.ty.zip(ty) {
            Some((_, ty)) if param.constant => {
                self.constant_argument(what, wire, ty, expr.span).map(|value| self.build().constant(value))
            }
            Some((name, _)) => self.declared(what, wire, name, expr.span),
            None => Ok(wire),
        }
    }

    /// Converts a value to the type in a module's signature. That has no places, so the value keeps its own.
    fn declared(&mut self, what: impl std::fmt::Display, wire: Wire, name: Name, span: Span) -> Result<Wire> {
        let (ty, kind) = (self.signature_type(name)?, self.text(name));
        if NESTED_KINDS.contains(&kind) {
            let own = crate::diagnostics::cut(&self.column_type(wire).to_string(), 200);
            if !own.starts_with(kind) {
                bail!(span => "{what} needs a {kind}, but this is of type {own}");
            }
        }
        let wire = if ty.is_decimal() { self.as_spelt(wire) } else { wire };
        if ty == Type::Json && self.graph[wire].is_document {
            return Ok(wire);
        }
        if self.type_of(wire).is_written_as(ty) {
            return Ok(self.graph.plain_text(wire));
        }
        self.check_not_child_key(wire, span)?;
        self.wire_argument(what, wire, ty, span)
    }

    fn module_body(&mut self, found: &Found, subject: &str, places: Vec<usize>) -> Result<Outputs> {
        let Module { body, outputs, .. } = &*found.module;
        let types = self.each(outputs.iter().filter_map(|output| output.ty), |this, ty| this.signature_type(ty));
        if let Some(item) = body.iter().find(|item| matches!(item.statement, Statement::Traversal { .. })) {
            bail!(item.statement.span() => "a traversal cannot stand in a module");
        }
        let has_effect = |&number: &usize| {
            body[number].statement.is_definition() || matches!(body[number].statement, Statement::Pragma(_))
        };
        self.body(body, (0..body.len()).filter(has_effect));
        types?;
        let wires = self.each(places, |this, place| this.module_output(&outputs[place], subject))?;
        let assertions = std::mem::take(&mut self.frames[self.frame].assertions);
        self.asserts |= !assertions.is_empty();
        let b = self.build();
        let checked =
            |wire| assertions.iter().filter(|&&check| check != wire).rfold(wire, |rest, &check| b.after(check, rest));
        Ok(wires.into_iter().map(checked).collect())
    }

    fn module_output(&mut self, output: &ParamDecl, subject: &str) -> Result<Wire> {
        if self.frames[self.frame].poisoned.contains(&output.name.symbol) {
            return Err(Diagnostic::reported());
        }
        let what = format!("the output `{}` of {subject}", self.text(output.name));
        let unbound = |this: &Self| {
            let error = Diagnostic::new(format!("{what} is not bound in the module's body")).at(output.name.span);
            error.help(format!("bind it there: `{} := …`", this.text(output.name)))
        };
        let &(number, place) = self.frames[self.frame].defined.get(&output.name.symbol).ok_or_else(|| unbound(self))?;
        let wire = *self.statement_outputs(self.frame, number)?.get(place).ok_or_else(|| unbound(self))?;
        let Some(ty) = output.ty else { return Ok(wire) };
        let span = match &self.frames[self.frame].items[number].statement {
            Statement::Binding { value, .. } => value.span,
            _ => output.name.span,
        };
        self.declared(what, wire, ty, span)
    }
}
