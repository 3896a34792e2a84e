//! Declared types, and keeping track of which wires have a type that says more than the graph's.

use super::Lowerer;
use super::formula::Formula;
use super::origin::Marks;
use crate::diagnostics::{Result, Span, bail};
use crate::dsl::syntax::ast::{DeclaredType, Name};
use crate::ir::{Build, Wire, deeper};
use crate::value::{ColumnType, Member, Type};
use foldhash::HashMap;
use std::cell::RefCell;

/// The types that wires were given, and those that choices were found to inherit. It stays empty if a program has none.
#[derive(Default)]
pub(super) struct ColumnTypes(RefCell<HashMap<Wire, Option<ColumnType>>>);

impl Lowerer<'_> {
    /// The type of a wire, unless that is plain.
    pub(super) fn declared_type(&self, wire: Wire) -> Option<ColumnType> {
        let known = &self.column_types.0;
        if known.borrow().is_empty() {
            return None;
        } else if let Some(ty) = known.borrow().get(&wire) {
            return ty.clone();
        }
        let inherited = deeper(|| self.shared_type(self.alternatives(wire)));
        known.borrow_mut().insert(wire, inherited.clone());
        inherited
    }

    /// The declared type that some wires have between them, without any conversion.
    pub(super) fn shared_type(&self, wires: impl Iterator<Item = Wire>) -> Option<ColumnType> {
        let types: Vec<_> =
            wires.filter(|&wire| !self.is_none(wire)).map(|wire| self.declared_type(wire)).collect::<Option<_>>()?;
        let common = types.iter().try_fold(ColumnType::Unknown, |common, ty| common.common_with(ty))?;
        (!types.is_empty() && !common.is_plain() && types.iter().all(|ty| ty.is_held_as(&common))).then_some(common)
    }

    pub(super) fn column_type(&self, wire: Wire) -> ColumnType {
        self.declared_type(wire).unwrap_or(ColumnType::Plain(self.type_of(wire)))
    }

    pub(super) fn is_nested(&self, wire: Wire) -> bool {
        self.declared_type(wire).is_some_and(|ty| ty.is_nested())
    }

    /// What a wire would be as a part of a nested value.
    pub(super) fn member(&self, wire: Wire) -> Member {
        let ty = if self.graph[wire].is_document { ColumnType::Document } else { self.column_type(wire) };
        Member { ty, nullable: self.graph[wire].nullable }
    }

    /// Gives a type to a wire that was just made.
    pub(super) fn set_type(&mut self, wire: Wire, ty: Option<ColumnType>) -> Wire {
        let ty = ty.filter(|ty| !ty.is_plain() && *ty != ColumnType::Unknown);
        if ty != self.declared_type(wire) {
            self.column_types.0.get_mut().insert(wire, ty);
        }
        wire
    }

    /// The same value with this type. A wire that has another keeps it, since others may read that wire.
    pub(super) fn typed(&mut self, wire: Wire, ty: ColumnType) -> Wire {
        if self.column_type(wire) == ty || self.is_none(wire) && ty.is_plain() {
            return wire;
        }
        let b = self.build();
        let alias = b.after(b.constant(true), wire);
        self.set_type(alias, Some(ty))
    }

    /// A plain value that shows as this one should. With `keeps_json`, one that is JSON anyway stays as it is.
    pub(super) fn as_shown(&mut self, wire: Wire, keeps_json: bool) -> Wire {
        match self.declared_type(wire) {
            Some(ty) if !keeps_json || self.type_of(wire) != Type::Json => self.graph.as_written(wire, &ty),
            _ => wire,
        }
    }

    /// The value of `name: TYPE := value`.
    pub(super) fn declare_value(&mut self, name: Name, written: &DeclaredType, wire: Wire, at: Span) -> Result<Wire> {
        let what = format!("`{}`", self.text(name));
        let declared = self.parse_type(written)?;
        let ty = declared.as_ref().map_or_else(|| self.type_named(written.name), |ty| Ok(ty.value_type()))?;
        self.check_not_child_key(wire, at)?;
        let wire = self.as_declared(&what, wire, ty, at)?;
        let to = match declared {
            Some(declared) => declared,
            None => ColumnType::Plain(self.with_scale_of(ty, wire, at)?),
        };
        self.blame(&what, at);
        let from = match self.column_type(wire) {
            ColumnType::Document => ColumnType::Plain(Type::Str),
            from => from,
        };
        let (fitted, ty) = match to {
            ColumnType::Text(most) if self.is_text_within(wire, most as usize) => (wire, to),
            _ => self.graph.declared_as(wire, &from, &to).map_err(|error| error.within(&what).at(at))?,
        };
        // A time of day starts again at midnight.
        if !matches!(ty, ColumnType::Time { .. }) {
            self.note_formula(fitted, Formula::Cast(wire));
        }
        let fitted = self.typed(fitted, ty);
        let marks = self.marks(wire) & Marks::RANDOM;
        Ok(if self.type_of(fitted) == Type::U64 { self.mark(fitted, marks) } else { fitted })
    }

    /// The value of `name: TYPE := null`.
    pub(super) fn declare_null(&mut self, written: &DeclaredType) -> Result<Wire> {
        let ty = match self.parse_type(written)? {
            Some(declared) => declared,
            None => ColumnType::Plain(self.type_named(written.name)?),
        };
        let none = Build::new(&mut self.graph).none(ty.value_type());
        Ok(self.set_type(none, Some(ty)))
    }

    fn parse_type(&self, written: &DeclaredType) -> Result<Option<ColumnType>> {
        let name = self.text(written.name);
        if let Some(meant) = super::advice::usual_type(name) {
            let error = crate::diagnostics::Diagnostic::new(format!("unknown type `{name}`"));
            return Err(error.at(written.name.span).respell(name, meant));
        } else if matches!(name, "list" | "record" | "map") {
            bail!(written.span => "a {name} takes its type from its parts";
                help "declare those, as in `sizes: i16 := [1, 2]`, or a column before it is gathered");
        }
        ColumnType::parse(name, &written.arguments).map_err(|error| error.at(written.span))
    }

    /// Whether a wire is a choice among a few texts that are all short enough, which then needs no check.
    fn is_text_within(&self, wire: Wire, most: usize) -> bool {
        let texts = (self.type_of(wire) == Type::Str).then(|| self.choices(wire)).flatten();
        texts.is_some_and(|texts| texts.iter().all(|text| text.to_string().chars().count() <= most))
    }
}
