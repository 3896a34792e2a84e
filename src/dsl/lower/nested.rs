//! Lists and records as they are written, and reading the parts of any nested value.

use super::Lowerer;
use super::arms::Arm;
use super::expression::{Overflow, Term};
use crate::diagnostics::{Diagnostic, Result, Span, bail, cut};
use crate::dsl::syntax::ast::{Argument, Expr, Name, Selector};
use crate::ir::Wire;
use crate::value::{ColumnType, Member, Type};
use std::sync::Arc;

/// A name of a path, and the index that follows it, if one does.
pub(super) type Step<'e> = (Name, Option<&'e Expr>);

const NULL: Member = Member { ty: ColumnType::Unknown, nullable: true };

impl Lowerer<'_> {
    /// A list or a record of wires that have the types of its members.
    pub(super) fn compose(&mut self, ty: ColumnType, parts: &[Wire], what: &str, span: Span) -> Result<Wire> {
        self.check_nested_type(&ty, span)?;
        self.blame(what, span);
        let value = self.graph.composed(&ty, parts);
        Ok(self.set_type(value, Some(ty)))
    }

    pub(super) fn check_nested_type(&mut self, ty: &ColumnType, span: Span) -> Result<()> {
        if ty.members().iter().any(|member| member.ty.value_type().is_ext()) {
            bail!(span => "a list, record or map cannot hold a partition"; help "put its fields in it, or its text");
        }
        ty.check_size().map_err(|error| error.at(span))?;
        self.spend(ty.measure().0, span)
    }

    /// A part of a list or a record, or nothing for `null`.
    fn part_value(&mut self, expr: &Expr) -> Result<Arm> {
        let arm = self.arm(expr, Overflow::Fails)?;
        arm.map(|term| self.check_not_child_key(term.wire, term.span)).transpose()?;
        Ok(arm)
    }

    /// `[a, b]`
    pub(super) fn list(&mut self, items: &[Expr], span: Span) -> Result<Wire> {
        let arms = self.each(items, Self::part_value)?;
        let (wires, item) = if arms.iter().any(Option::is_some) {
            let wires = self.unified(&arms, "the items of this list", span)?;
            let mut present = wires.iter().filter(|&&wire| !self.is_none(wire)).peekable();
            let ty = match present.peek().is_some() && present.all(|&wire| self.graph[wire].is_document) {
                true => ColumnType::Document,
                false => self.shared_type(wires.iter().copied()).unwrap_or(ColumnType::Plain(self.type_of(wires[0]))),
            };
            let nullable = wires.iter().any(|&wire| self.graph[wire].nullable);
            let plain = |wire| if ty == ColumnType::Document { wire } else { self.graph.plain_text(wire) };
            (wires.into_iter().map(plain).collect(), Member { ty, nullable })
        } else {
            (vec![self.build().none(Type::Str); arms.len()], Member { nullable: !arms.is_empty(), ..NULL })
        };
        self.compose(ColumnType::List(item.into()), &wires, "the list", span)
    }

    /// `record(name: value, …)`
    pub(super) fn record(&mut self, arguments: &[Argument], span: Span) -> Result<Wire> {
        if arguments.is_empty() {
            bail!(span => "a record needs at least one field"; help "write it as `record(city: c, zip: z)`");
        }
        let mut names = foldhash::HashMap::default();
        let fields = self.each(arguments, |this, Argument { label, value }| {
            let Some(label) = *label else {
                bail!(value.span => "a field of a record needs a name"; help "write it as `record(city: c, zip: z)`")
            };
            if let Some(first) = names.insert(this.bare(label).into_owned(), label) {
                return Err(this.defined_twice("the field ", first, label).help("give this one another name"));
            }
            let name: Arc<str> = this.bare(label).into();
            Ok(match this.part_value(value)? {
                Some(Term { wire, .. }) => ((name, this.member(wire)), wire),
                None => ((name, NULL), this.build().none(Type::Str)),
            })
        })?;
        let (fields, wires): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        self.compose(ColumnType::Record(fields.into()), &wires, "`record`", span)
    }

    /// Converts arms, of which at least one is nested, to their common type.
    pub(super) fn unified_nested(&mut self, arms: &[Arm], what: &str, span: Span) -> Result<Vec<Wire>> {
        let mut common = ColumnType::Unknown;
        for term in arms.iter().flatten() {
            let own = self.column_type(term.wire);
            common = common.common_with(&own).ok_or_else(|| {
                let [a, b] = [&common, &own].map(|ty| cut(&ty.to_string(), 200));
                let error = Diagnostic::new(format!("{what} have the types {a} and {b}, which have none in common"));
                error.at(span).help("records need the same fields in the same order; unlike values can meet `as json`")
            })?;
        }
        self.check_nested_type(&common, span)?;
        self.blame(what, span);
        let convert = |arm: &Arm| {
            let Some(term) = arm else { return Ok(self.build().none(Type::Json)) };
            let own = self.column_type(term.wire);
            let wire = self.graph.widened_to(term.wire, &own, &common).map_err(|error| error.at(term.span))?;
            Ok(self.typed(wire, common.clone()))
        };
        arms.iter().map(convert).collect()
    }

    /// `base.field[index]…`
    pub(super) fn select(&mut self, base: &Expr, selectors: &[Selector]) -> Result<Wire> {
        let base = self.expression(base)?;
        selectors.iter().try_fold(base, |value, selector| match selector {
            Selector::Field(name) => self.field_of(value, *name),
            Selector::Index(index) => self.item_of(value, index),
        })
    }

    /// Follows a path from the value that its first name stands for.
    pub(super) fn follow_parts(&mut self, mut value: Wire, path: &[Step<'_>]) -> Result<Wire> {
        for (place, &(name, index)) in path.iter().enumerate() {
            if place > 0 {
                value = self.field_of(value, name)?;
            }
            if let Some(index) = index {
                value = self.item_of(value, index)?;
            }
        }
        Ok(value)
    }

    pub(super) fn field_of(&mut self, record: Wire, name: Name) -> Result<Wire> {
        let (ty, text) = (self.column_type(record), self.text(name));
        let ColumnType::Record(fields) = &ty else {
            let error = Diagnostic::new(format!("a value of type {} has no field `{text}`", cut(&ty.to_string(), 200)));
            return Err(error.at(name.span).help(match ty {
                ColumnType::List(_) => format!("take an item first, as in `xs[0].{text}`"),
                ColumnType::Map(_) => format!("look a key up as in `m[\"{text}\"]`"),
                _ if ty.value_type() == Type::Json => {
                    format!("for a member of JSON, write `json_field(x, \"{text}\")`")
                }
                _ => "only a record has fields; there are no methods, so call a function on the value".to_owned(),
            }));
        };
        let Some(place) = fields.iter().position(|(own, _)| **own == *self.bare(name)) else {
            let known = fields.iter().map(|(own, _)| &**own);
            let help = cut(&format!("its fields are: {}", known.clone().collect::<Vec<_>>().join(", ")), 400);
            let error = Diagnostic::new(format!("the record has no field `{text}`")).at(name.span).help(help);
            return Err(self.suggest(error, name, known));
        };
        let member = &fields[place].1;
        let field = self.growing(name.span, |this| this.graph.field(record, place, member))?;
        Ok(self.typed_part(field, member))
    }

    fn item_of(&mut self, whole: Wire, index: &Expr) -> Result<Wire> {
        let (ty, span) = (self.column_type(whole), index.span);
        let key = self.expression(index)?;
        if let ColumnType::Map(entry) = &ty {
            let key = self.wire_argument("the key", key, entry[0].ty.value_type(), span)?;
            self.blame("the look-up in a map", span);
            let value = self.graph.value_at(whole, key, entry);
            return Ok(self.typed_part(value, &entry[1]));
        }
        let of_vector = ty.value_type().vector_item();
        if !matches!(ty, ColumnType::List(_)) && of_vector.is_none() {
            let error = Diagnostic::new(format!("a value of type {} has no items", cut(&ty.to_string(), 200)));
            return Err(error.at(span).help(match ty.value_type() {
                _ if ty.is_nested() => "read a field by its name, as in `x.city`",
                Type::Json => "for an item of JSON, write `json_at(x, i)`, and for a member `json_get(x, key)`",
                Type::Str => "for a part of a text, write `substring(x, start, length)`; in a string, `{{` is a brace",
                _ => "only a list, a map, a vector or a table takes `[…]`",
            }));
        }
        let place = self.wire_argument("an index", key, Type::U64, span)?;
        self.blame("the index", span);
        let ColumnType::List(member) = &ty else {
            return Ok(self.graph.vector_item(whole, place, of_vector.expect("it is no list")));
        };
        let item = self.growing(span, |this| this.graph.item(whole, place, member))?;
        Ok(self.typed_part(item, member))
    }

    /// Item `index` of a list that is known to have it.
    pub(super) fn known_item(&mut self, list: Wire, index: Wire, span: Span) -> Result<Wire> {
        let ColumnType::List(member) = self.column_type(list) else { unreachable!("the caller made sure of a list") };
        let item = self.growing(span, |this| this.graph.known_item(list, index, &member))?;
        Ok(self.typed_part(item, &member))
    }

    /// Counts the nodes that `build` adds against the limit on expansion, as they grow with the choices behind a value.
    pub(super) fn growing<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let before = self.graph.len();
        let built = build(self);
        self.spend((self.graph.len() - before) / 4, span).map(|()| built)
    }

    fn typed_part(&mut self, part: Wire, member: &Member) -> Wire {
        match member.ty {
            ColumnType::Document | ColumnType::Unknown => part,
            _ => self.typed(part, member.ty.clone()),
        }
    }

    /// A constant list as the text that a `by_` parameter reads: its items, with commas between them.
    pub(super) fn list_as_text(&mut self, what: impl std::fmt::Display, list: Wire, span: Span) -> Result<Wire> {
        let text = self.constant(&what, list, span)?.to_string();
        if text == "[]" {
            bail!(span => "{what} is an empty list"; help "fill it, or leave it out");
        }
        Ok(self.build().constant(text.trim_start_matches('[').trim_end_matches(']')))
    }
}
