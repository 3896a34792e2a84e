//! Bindings, inputs and externs.

use super::Lowerer;
use super::expression::Overflow;
use super::frame::FrameKind;
use super::origin::Marks;
use super::outputs::Wanted;
use crate::diagnostics::{Diagnostic, Result, Span, bail, quoted};
use crate::dsl::syntax::ast::{DeclaredType, Expr, Modifiers, Name, Statement};
use crate::dsl::syntax::count;
use crate::ir::{Input, Op, Wire};
use crate::library::Outputs;
use crate::value::{Type, Value, View, parse_decimal};
use smallvec::smallvec;
use std::fmt::Display;

impl Lowerer<'_> {
    /// Lowers statement `number` of the current frame to the wires that it defines.
    pub(super) fn statement(&mut self, statement: &Statement, number: usize) -> Result<Outputs> {
        let kind = self.frames[self.frame].kind;
        if self.is_misplaced(statement, matches!(kind, FrameKind::Row(_))) {
            return Err(Diagnostic::reported());
        }
        if let Statement::Binding { name, value, .. } = statement {
            self.check_first_output(*name, value)?;
        }
        Ok(match statement {
            Statement::Input { name, .. } if kind == FrameKind::Traversal => smallvec![self.body_cycle(*name)?],
            Statement::Input { name, ty } => {
                let ty = ty.map_or(Ok(Type::U64), |ty| self.type_named(ty))?;
                smallvec![self.input(*name, ty)?]
            }
            Statement::Extern { name, ty, default } => {
                smallvec![self.external(*name, self.type_named(*ty)?, default.as_ref())?]
            }
            Statement::Binding { name, modifiers, ty, value }
                if matches!(kind, FrameKind::Top | FrameKind::Traversal | FrameKind::Row(_)) =>
            {
                smallvec![self.binding(*name, *modifiers, ty.as_deref(), value)?]
            }
            Statement::Binding { name, ty, value, .. } => smallvec![self.bound_value(*name, ty.as_deref(), value)?],
            Statement::Destructuring { pattern, value, .. } => {
                self.call(value, Wanted::Pattern(pattern), Overflow::Fails)?
            }
            Statement::Tile(tile) => smallvec![self.tile(tile, number)?],
            Statement::Producer { space, .. } => self.check_producer(space).map(|()| Outputs::new())?,
            Statement::Cursor(cursor) => self.cursor(cursor)?,
            Statement::Broken(_) => return Err(Diagnostic::reported()),
            Statement::Traversal { .. } | Statement::Module(_) | Statement::Table(_) | Statement::Pragma(_) => {
                Outputs::new()
            }
        })
    }

    fn add_input(&mut self, name: Name, ty: Type, start: Option<Value>, nullable: bool) -> Wire {
        self.graph.add_input(Input { name: self.bare(name).into_owned(), ty, start, nullable, key: 0 })
    }

    pub(super) fn input(&mut self, name: Name, ty: Type) -> Result<Wire> {
        let start = self.assignment(name, ty)?;
        Ok(self.add_input(name, ty, start, false))
    }

    fn external(&mut self, name: Name, mut ty: Type, default: Option<&Expr>) -> Result<Wire> {
        let mut start = Value::NONE;
        if ty.is_decimal() && default.is_none_or(|expr| self.is_null(expr)) {
            bail!(name.span => "a decimal extern takes its scale from its default, such as `= decimal(\"0.00\")`");
        }
        if let Some(expr) = default.filter(|expr| !self.is_null(expr)) {
            let what = format!("the default of `{}`", self.text(name));
            let wire = self.expression(expr)?;
            let wire = self.as_declared(&what, wire, ty, expr.span)?;
            ty = self.with_scale_of(ty, wire, expr.span)?;
            let wire = self.fit(&what, wire, ty, expr.span)?;
            start = self.constant(&what, wire, expr.span)?;
        }
        let nullable = start.view().is_none();
        let start = self.assignment(name, ty)?.unwrap_or(start);
        let is_unset = default.is_none() && start.view().is_none();
        let wire = self.add_input(name, ty, Some(start), nullable);
        self.unset.externs.extend(is_unset.then_some((wire, name)));
        Ok(wire)
    }

    /// Prepares a value for its declared type: a float literal becomes a decimal, and an f64 passes `check_float`.
    pub(super) fn as_declared(&mut self, what: impl Display, wire: Wire, ty: Type, span: Span) -> Result<Wire> {
        match ty {
            Type::F64 => self.check_float(what, wire, span).map(|()| wire),
            Type::Decimal { .. } => Ok(self.as_spelt(wire)),
            _ => Ok(wire),
        }
    }

    /// `ty`, but with the places of the value.
    pub(super) fn with_scale_of(&mut self, ty: Type, wire: Wire, span: Span) -> Result<Type> {
        if ty.places().is_some() {
            return Ok(self.build().with_places_of(ty, wire));
        }
        match self.graph[wire].constant().and_then(|value| value.as_ref().as_str()) {
            Some(text) if ty.is_decimal() => {
                Ok(parse_decimal(text, None).map_err(|error| error.at(span))?.ty().unwrap_or(ty))
            }
            _ => Ok(if ty.is_decimal() && self.type_of(wire).is_decimal() { self.type_of(wire) } else { ty }),
        }
    }

    /// Converts a default or an assigned value to `ty`. A str is cast.
    fn fit(&mut self, what: &str, wire: Wire, ty: Type, span: Span) -> Result<Wire> {
        self.blame(what, span);
        if self.is_nested(wire) {
            return self.convert_for(what, wire, ty, span);
        }
        let fitted =
            if self.type_of(wire) == Type::Str { self.build().cast(wire, ty) } else { self.build().convert(wire, ty) };
        fitted.ok_or_else(|| self.mismatch(what, wire, ty).at(span))
    }

    /// The value that the user assigned to a name, if any.
    fn assignment(&mut self, name: Name, ty: Type) -> Result<Option<Value>> {
        let Some((key, value)) = self.options.assignments.get_key_value(&*self.bare(name)) else { return Ok(None) };
        self.assigned.insert(key);
        if let Some(reason) = value.refusal() {
            bail!(name.span => "cannot assign to `{key}`: {}", reason.message());
        }
        if value.view().is_none() {
            bail!(name.span => "cannot assign None to `{key}`");
        }
        let meant = match value.view() {
            View::Str(text) if ty.is_integer() => plain_digits(text).map(Value::from),
            View::Str("now") if ty.is_time() => Some(self.now(ty).map_err(|error| error.at(name.span))?),
            _ => None,
        };
        if let Some(reason) = meant.as_ref().and_then(Value::refusal) {
            bail!(name.span => "cannot assign to `{key}`: {}", reason.message());
        }
        let wire = self.build().constant(meant.unwrap_or_else(|| value.clone()));
        let wire = self.fit(&format!("assigning {} to `{key}`", quoted(&value.to_string())), wire, ty, name.span)?;
        self.starting_value(wire, name.span).map(Some)
    }

    /// The value of a binding, as the type that it declares.
    pub(super) fn bound_value(&mut self, name: Name, ty: Option<&DeclaredType>, value: &Expr) -> Result<Wire> {
        match ty {
            Some(ty) if self.is_null(value) => self.declare_null(ty),
            Some(ty) => {
                self.operand(value, Overflow::Fails).and_then(|wire| self.declare_value(name, ty, wire, value.span))
            }
            None => self.operand(value, Overflow::Fails),
        }
    }

    /// The starting value of a `shared` binding. A host may set any value of its type, so that must be a plain one.
    fn shared_value(&mut self, name: Name, ty: Option<&DeclaredType>, value: &Expr) -> Result<Wire> {
        let help = "a host can set it to any value of a plain type; declare another binding that reads it";
        if let Some(ty) = ty.filter(|ty| !ty.arguments.is_empty()) {
            return Err(Diagnostic::new("a `shared` binding has no column type").at(ty.span).help(help));
        }
        let ty = ty.map(|ty| self.type_named(ty.name)).transpose()?;
        let wire = self.operand(value, Overflow::Fails)?;
        let Some(ty) = ty else {
            if self.is_nested(wire) {
                bail!(value.span => "a `shared` binding cannot be a list or a record, as a host could set any JSON";
                    help "write `as json` or `as vec_f64` after it, or make it a text such as \"1, 2\"");
            }
            return Ok(wire);
        };
        let what = format!("`{}`", self.text(name));
        let wire = self.as_declared(&what, wire, ty, value.span)?;
        let ty = self.with_scale_of(ty, wire, value.span)?;
        self.convert_for(what, wire, ty, value.span)
    }

    fn binding(&mut self, name: Name, modifiers: Modifiers, ty: Option<&DeclaredType>, value: &Expr) -> Result<Wire> {
        if modifiers.constant && self.frames[self.frame].kind == FrameKind::Traversal {
            return self.activation_constant(name, ty, value);
        }
        let mut wire =
            if modifiers.shared { self.shared_value(name, ty, value) } else { self.bound_value(name, ty, value) }?;
        if modifiers.constant || modifiers.volatile {
            self.marked.push(wire);
        }
        let ty = self.type_of(wire);
        if modifiers.constant || modifiers.shared {
            let word = if modifiers.shared { "shared" } else { "const" };
            if !self.is_fixed(wire) {
                let message = format!(
                    "`{}` is `{word}`, so it is computed before the first cycle and cannot depend on an input or element",
                    self.text(name)
                );
                return Err(Diagnostic::new(message)
                    .at(name.span)
                    .help(format!("remove `{word}`, and it is computed for each row")));
            }
            let assigned = if modifiers.shared { self.assignment(name, ty)? } else { None };
            let start = assigned.map_or_else(|| self.starting_value(wire, value.span), Ok)?;
            self.note_folded(name, &start);
            let computed = wire;
            if modifiers.shared {
                let marks = self.marks(computed) & Marks::RANDOM;
                wire = self.add_input(name, ty, Some(start.clone()), start.view().is_none());
                self.mark(wire, marks);
            } else {
                wire = self.build().push(Op::Const(start), &[], ty);
                self.copy_origin(computed, wire);
                if self.graph[computed].is_document {
                    self.graph.mark_document(wire);
                }
            }
        }
        Ok(if modifiers.volatile { self.build().push(Op::Volatile, &[wire], ty) } else { wire })
    }
}

/// Rewrites an integer with `_` or a suffix as plain digits, which a cast can read.
fn plain_digits(text: &str) -> Option<String> {
    match text.strip_prefix('-') {
        Some(magnitude) if !magnitude.starts_with('+') => Some(format!("-{}", count(magnitude)?)),
        _ => Some(count(text)?.to_string()),
    }
}
