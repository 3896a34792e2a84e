//! Sites: calls that get a label and a key from their location, so that each is a separate random stream.

use super::Lowerer;
use super::call::Callee;
use crate::diagnostics::{Diagnostic, Result, Span};
use crate::dsl::modules::ModuleKind;
use crate::dsl::syntax::ast::{CallRef, Item, Module, Name, Statement, Symbol};
use crate::ir::{Wire, deeper};
use crate::library::Rules;
use crate::value::Type;
use foldhash::HashMap;
use std::rc::Rc;

/// Where an expression is. A label or key is computed from it only for a site.
#[derive(Clone, Default)]
pub(super) struct Location {
    /// The enclosing statement.
    pub item: Option<Rc<Item>>,
    pub owner: Owner,
    pub key: Key,
}

impl Location {
    pub fn statement(&self) -> Option<&Statement> {
        self.item.as_ref().map(|item| &item.statement)
    }

    /// The location outside all modules from which this one was reached.
    pub fn outermost(&self) -> &Location {
        let mut location = self;
        while let Owner::Call(outer, _) = &location.owner {
            location = outer;
        }
        location
    }
}

#[derive(Clone, Default)]
pub(super) enum Owner {
    #[default]
    Top,
    Table(Symbol),
    /// A module's call, with its number among the calls of its statement.
    Call(Rc<Location>, u32),
}

#[derive(Clone, Default)]
pub(super) enum Key {
    #[default]
    Top,
    Row(Wire),
    /// The outer key, and the number of a repetition, activation or cycle, or an element in a `where`.
    Within(Rc<Key>, Wire),
}

impl Key {
    pub fn within(&self, number: Wire) -> Key {
        Key::Within(Rc::new(self.clone()), number)
    }

    /// The `cycle` of the enclosing table row, if any.
    pub fn row_cycle(&self) -> Option<Wire> {
        let mut key = self;
        while let Key::Within(outer, _) = key {
            key = outer;
        }
        if let Key::Row(cycle) = *key { Some(cycle) } else { None }
    }
}

/// Caches.
#[derive(Default)]
pub(super) struct Sites {
    /// For each call of a statement, how many sites precede it. The `Rc` keeps the address from being reused.
    earlier: HashMap<*const Item, (Rc<Item>, Vec<u32>)>,
    has_sites: HashMap<*const Module, bool>,
    top_key: Option<Wire>,
}

impl Lowerer<'_> {
    /// The label of call number `call` of the statement that is being lowered.
    pub(super) fn label(&mut self, call: u32, span: Span) -> Result<String> {
        let (mut parts, mut location, mut call) = (Vec::new(), self.location.clone(), call);
        loop {
            let item = location.item.clone().expect("every expression is in a statement");
            let name = item.statement.label().map_or("#for", |name| self.text(name)).to_owned();
            parts.push(match self.sites_before(&item, call) {
                0 => name,
                earlier => format!("{name}#{}", earlier + 1),
            });
            match location.owner {
                Owner::Call(outer, number) => (location, call) = (Location::clone(&outer), number),
                Owner::Table(table) => break parts.push(self.files.names[table].to_owned()),
                Owner::Top => break,
            }
        }
        parts.reverse();
        let label = parts.join(".");
        self.spend(label.len() / 16, span).map(|()| label)
    }

    fn sites_before(&mut self, item: &Rc<Item>, call: u32) -> u32 {
        if !self.sites.earlier.contains_key(&Rc::as_ptr(item)) {
            let mut count = 0;
            let before = |&call: &CallRef| {
                let next = count + u32::from(self.is_site(call));
                std::mem::replace(&mut count, next)
            };
            let earlier = item.calls.iter().map(before).collect();
            self.sites.earlier.insert(Rc::as_ptr(item), (item.clone(), earlier));
        }
        self.sites.earlier[&Rc::as_ptr(item)].1.get(call as usize).copied().unwrap_or(0)
    }

    /// An unresolved call is no site. Its error comes when it is lowered.
    fn is_site(&mut self, CallRef { name, has_arguments }: CallRef) -> bool {
        let module = match self.resolve_callee(name) {
            Ok(Some(Callee::Node(node))) => {
                return node.rules.contains(Rules::PERMUTES)
                    || node.rules.contains(Rules::IMPLICIT_KEY) && !has_arguments;
            }
            Ok(Some(Callee::Module(found))) if found.kind != ModuleKind::Standard => found.module,
            _ => return false,
        };
        // A recursive call sees `false`, which ends the search.
        if let Some(&holds) = self.sites.has_sites.get(&Rc::as_ptr(&module)) {
            return holds;
        }
        self.sites.has_sites.insert(Rc::as_ptr(&module), false);
        let mut calls = module.body.iter().flat_map(|item| &item.calls);
        let holds = deeper(|| calls.any(|&call| self.is_site(call)));
        self.sites.has_sites.insert(Rc::as_ptr(&module), holds);
        holds
    }

    /// The key of a `draw()` that stands here.
    pub(super) fn key_of_draw(&mut self, span: Span) -> Result<Wire> {
        let outermost = self.location.outermost();
        let statement = outermost.statement();
        let is_fixed =
            matches!(statement, Some(Statement::Binding { modifiers, .. }) if modifiers.constant || modifiers.shared);
        if matches!(outermost.owner, Owner::Top) && !self.tables.is_empty() && !is_fixed {
            let error =
                Diagnostic::new("beside tables, `draw()` is drawn once for the whole run, not for each row").at(span);
            let error = error.help("move it into a table, or say that one value is meant with `const`");
            return Err(match statement {
                Some(Statement::Binding { name, modifiers, .. }) if !modifiers.volatile => {
                    error.patch([(name.span.before(), "const ")])
                }
                _ => error,
            });
        }
        self.key_wire(&self.location.key.clone(), span)
    }

    pub(super) fn key_wire(&mut self, key: &Key, span: Span) -> Result<Wire> {
        self.spend(1, span)?;
        match key {
            Key::Row(cycle) => Ok(*cycle),
            Key::Within(outer, number) => {
                let outer = deeper(|| self.key_wire(outer, span))?;
                let b = self.build();
                Ok(b.add(b.hash(outer), b.as_key(*number)))
            }
            Key::Top if self.tables.is_empty() => {
                let wire = self.sites.top_key.map_or_else(|| self.first_input(span), Ok)?;
                Ok(*self.sites.top_key.insert(wire))
            }
            Key::Top => Ok(self.build().constant(0u64)),
        }
    }

    /// The first input that is declared, or else `cycle`.
    fn first_input(&mut self, span: Span) -> Result<Wire> {
        let cycle = self.files.names.intern("cycle");
        let items = self.frames[0].items.clone();
        if let Some(number) = items.iter().position(|item| matches!(item.statement, Statement::Input { .. })) {
            let name = items[number].statement.names()[0];
            let wire = self.statement_outputs(0, number)?[0];
            if self.type_of(wire) == Type::U64 {
                return Ok(wire);
            }
            let (name, ty) = (self.text(name), self.type_of(wire));
            let error = Diagnostic::new(format!("`draw()` needs the first input to be a u64, but `{name}` is a {ty}"));
            return Err(error.at(span).help("declare `input cycle: u64` first, or write `draw(x, \"label\")`"));
        }
        if self.frames[0].defined.contains_key(&cycle) {
            return Ok(self.hidden_input(Type::U64, None));
        }
        let outer = std::mem::replace(&mut self.frame, 0);
        let wire = self.wire_named(Name { symbol: cycle, span });
        self.frame = outer;
        wire
    }
}
