//! Inlining a call of a module as a private copy of its body.

use super::Lowerer;
use super::call::Parameter;
use super::frame::FrameKind;
use super::site::{Owner, Standing};
use crate::dsl::modules::{Found, Kind};
use crate::dsl::syntax::ast::{Argument, Expr, Module, Name, Param, Statement};
use crate::error::{Diagnostic, Result, bail, halt};
use crate::library::Outputs;
use crate::source::Span;
use crate::value::{Type, Wire};
use std::rc::Rc;

const MAX_DEPTH: usize = 500;

/// A call whose module is being inlined.
pub(super) struct Call {
    pub found: Found,
    pub span: Span,
}

impl Lowerer<'_> {
    pub(super) fn call_module(
        &mut self,
        found: &Found,
        (name, number): (Name, u32),
        arguments: &[Argument],
        wanted: usize,
        span: Span,
    ) -> Result<Outputs> {
        let (module, subject) = (&found.module, format!("`{}`", self.text(name)));
        if let Some(first) = self.inlining.iter().position(|outer| Rc::ptr_eq(&outer.found.module, module)) {
            let path: Vec<_> = self.inlining[first..]
                .iter()
                .map(|call| &call.found.module)
                .chain([module])
                .map(|module| self.text(module.name))
                .collect();
            bail!(name.span => "the module {subject} calls itself: {}", path.join(" → "));
        }
        if self.inlining.len() >= MAX_DEPTH {
            halt!(name.span => "modules call each other more than {MAX_DEPTH} deep");
        }
        self.spend(module.body.len() + module.params.len(), span)?;
        let matched =
            self.match_arguments(module, &subject, arguments).map_err(|error| self.refuse_call(error, arguments))?;
        let mut given = foldhash::HashMap::default();
        self.each(module.params.iter().zip(matched), |this, (param, expr)| {
            let wire = this.module_argument(found, &subject, param, expr, span)?;
            if given.insert(param.name.symbol, wire).is_some() {
                bail!(param.name.span => "{subject} has two parameters named `{}`", this.text(param.name));
            }
            Ok(())
        })?;
        let kind = match (&found.kind, self.frames[self.frame].kind) {
            (Kind::Standard, outer @ FrameKind::Standard(_)) => outer,
            (Kind::Standard, _) => FrameKind::Standard(span),
            _ => FrameKind::Module,
        };
        self.note(|_| format!("inlined the module {subject}"));
        self.trace_module(found, span);
        self.inlining.push(Call { found: found.clone(), span });
        let outer = self.open_frame(kind, None);
        self.frames[self.frame].given = given;
        let (owner, key) = (Owner::Call(Rc::new(self.standing.clone()), number), self.standing.key.clone());
        self.frames[self.frame].standing = Standing { item: None, owner, key };
        let outputs = self.recover(|this| this.module_body(found, &subject, wanted));
        self.close_frame(outer);
        self.inlining.pop();
        outputs
    }

    /// The argument of each parameter, if it has one.
    fn match_arguments<'e>(
        &self,
        module: &Module,
        subject: &str,
        arguments: &'e [Argument],
    ) -> Result<Vec<Option<&'e Expr>>> {
        let is_strict = self.is_strict_about_modules();
        let places: foldhash::HashMap<_, _> =
            module.params.iter().enumerate().map(|(place, param)| (param.name.symbol, place)).collect();
        let (mut matched, mut unlabelled) = (vec![None; module.params.len()], 0..module.params.len());
        for Argument { label, value } in arguments {
            let place = match label {
                Some(label) => *places.get(&label.symbol).ok_or_else(|| {
                    let error =
                        Diagnostic::new(format!("{subject} has no parameter `{}`", self.text(*label))).at(label.span);
                    self.suggest(
                        error.help(self.usage(module)),
                        *label,
                        module.params.iter().map(|param| self.text(param.name)),
                    )
                })?,
                None if is_strict => {
                    return Err(Diagnostic::new(format!("strict mode needs a label on each argument of {subject}"))
                        .at(value.span)
                        .help(self.usage(module)));
                }
                None => unlabelled.next().ok_or_else(|| {
                    Diagnostic::new(format!("too many arguments for {subject}")).at(value.span).help(self.usage(module))
                })?,
            };
            if matched[place].replace(value).is_some() {
                bail!(value.span => "the parameter `{}` of {subject} is given twice", self.text(module.params[place].name));
            }
        }
        Ok(matched)
    }

    fn is_strict_about_modules(&self) -> bool {
        self.options.strict && !matches!(self.frames[self.frame].kind, FrameKind::Standard(_))
    }

    fn usage(&self, module: &Module) -> String {
        format!(
            "its parameters are ({})",
            module.params.iter().map(|param| self.text(param.name)).collect::<Vec<_>>().join(", ")
        )
    }

    fn module_argument(
        &mut self,
        found: &Found,
        subject: &str,
        param: &Param,
        expr: Option<&Expr>,
        call: Span,
    ) -> Result<Wire> {
        let name = self.text(param.name).to_owned();
        let what = Parameter { function: subject, name: &name };
        let Some(expr) = expr else {
            if found.kind == Kind::Binding && !self.is_strict_about_modules() {
                return self
                    .wire_named(Name { span: call, ..param.name })
                    .map_err(|error| error.within(format_args!("{what} is left out")));
            }
            return Err(Diagnostic::new(format!("{what} is missing")).at(call).help(self.usage(&found.module)));
        };
        let ty = param.ty.map(|ty| self.type_named(ty)).transpose()?;
        let wire = self.argument(expr, ty)?;
        match ty {
            Some(ty) if param.constant => {
                self.constant_argument(what, wire, ty, expr.span).map(|value| self.build().constant(value))
            }
            Some(ty) if found.kind == Kind::Standard => self.wire_argument(what, wire, ty, expr.span),
            Some(ty) => self
                .check_declared(what, wire, ty, expr.span)
                .map_err(|error| self.with_conversion(error, wire, ty, expr.span)),
            None => Ok(wire),
        }
    }

    /// A declared type checks, but only an i64 is converted to.
    fn check_declared(&mut self, what: impl std::fmt::Display, wire: Wire, ty: Type, span: Span) -> Result<Wire> {
        let own = self.type_of(wire);
        if own.is_written_as(ty) {
            return Ok(wire);
        }
        let converted = self.convert_for(&what, wire, ty, span)?;
        if ty == Type::I64 {
            return Ok(converted);
        }
        self.untrace_conversion(span);
        self.warn(
            Diagnostic::new(format!("{what} is declared {ty}, but keeps its type {own}"))
                .at(span)
                .help(format!("to convert it, write `as {ty}`")),
        );
        Ok(wire)
    }

    fn module_body(&mut self, found: &Found, subject: &str, wanted: usize) -> Result<Outputs> {
        let Module { body, outputs, .. } = &*found.module;
        let types = self.each(outputs.iter().filter_map(|output| output.ty), |this, ty| this.type_named(ty));
        if let Some(Statement::Traversal { space, .. }) =
            body.iter().map(|item| &item.statement).find(|statement| matches!(statement, Statement::Traversal { .. }))
        {
            bail!(space.span => "a traversal cannot stand in a module");
        }
        let has_effect = |&number: &usize| {
            body[number].statement.is_definition() || matches!(body[number].statement, Statement::Pragma(_))
        };
        self.body(body, (0..body.len()).filter(has_effect));
        types?;
        self.each(outputs.iter().take(wanted), |this, output| this.module_output(output, subject))
            .map(Outputs::from_vec)
    }

    fn module_output(&mut self, output: &Param, subject: &str) -> Result<Wire> {
        if self.frames[self.frame].poisoned.contains(&output.name.symbol) {
            return Err(Diagnostic::reported());
        }
        let what = format!("the output `{}` of {subject}", self.text(output.name));
        let place = self.frames[self.frame].defined.get(&output.name.symbol).copied();
        let outputs = place.map(|(number, _)| self.statement_outputs(self.frame, number)).transpose()?;
        let Some(wire) = place.zip(outputs).and_then(|((_, place), outputs)| outputs.get(place).copied()) else {
            let error = Diagnostic::new(format!("{what} is not bound in the module's body")).at(output.name.span);
            return Err(error.help(format!("bind it there: `{} := …`", self.text(output.name))));
        };
        match output.ty.map(|ty| self.type_named(ty)).transpose()? {
            Some(ty) if ty == Type::I64 => self.check_declared(what, wire, ty, output.name.span),
            Some(ty) if !ty.is_written_as(self.type_of(wire)) => {
                self.warn(
                    Diagnostic::new(format!("{what} is declared {ty}, but keeps its type {}", self.type_of(wire)))
                        .at(output.name.span),
                );
                Ok(wire)
            }
            _ => Ok(wire),
        }
    }
}
